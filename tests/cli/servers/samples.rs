//! A sample comes from all over its table.

use serde_json::Value;

use super::{Mysql, Postgres, setting};
use crate::project::Project;

const SETTINGS: &str = "insights.sample_rows = 2000";
/// The numbers from 0 to 399,999, as `n`, given a table `digits`.
const NUMBERS: &str = "
    (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d + 100000 * f.d AS n
     FROM digits a, digits b, digits c, digits d, digits e, digits f WHERE f.d < 4) numbers";

/// Each table has its rows in the order of four years. The keys of `gaps` leave wide gaps, and are
/// 1,000 times as far apart in its first year. `small` is scanned, and `keyless` has to be.
fn estate() -> String {
    let year = "CASE WHEN n < 100000 THEN 2021 WHEN n < 200000 THEN 2022 WHEN n < 300000 THEN 2023 ELSE 2024 END";
    let scattered = "CASE WHEN n < 100000 THEN n * 1000 WHEN n < 399999 THEN n + 500000000000 ELSE 9000000000000000000 END";
    format!(
        "CREATE TABLE digits (d int); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
         CREATE TABLE dense (id INTEGER PRIMARY KEY, year int); INSERT INTO dense SELECT n, {year} FROM {NUMBERS} ORDER BY n;
         CREATE TABLE keyless (year int); INSERT INTO keyless SELECT year FROM dense ORDER BY id;
         CREATE TABLE small (year int); INSERT INTO small SELECT year FROM dense WHERE id % 50 = 0 ORDER BY id;
         CREATE TABLE gaps (id BIGINT PRIMARY KEY, year int);
         INSERT INTO gaps SELECT {scattered}, year FROM (SELECT id AS n, year FROM dense) numbers ORDER BY n;"
    )
}

#[track_caller]
fn assert_spread(project: &Project, tables: &[&str]) {
    project.sync(0);
    for table in tables {
        let profile = project.json(&["insights", table])["profile"].take();
        let about = &profile["sourceDataInfo"];
        assert!(about["scope"] == "SAMPLED" && about["scannedRows"] == 2000, "{table}: {about}");
        let expected = if *table == "small" { 25.0 } else { 0.5 };
        assert!(
            (about["samplingPercentage"].as_f64().unwrap() / expected - 1.0).abs() < 0.2,
            "{table}: {about}"
        );
        let years = profile["fields"]["year"]["topN"].as_array().unwrap();
        let is_a_quarter = |year: &Value| (0.19..0.31).contains(&year["ratio"].as_f64().unwrap());
        assert!(years.len() == 4 && years.iter().all(is_a_quarter), "{table}: {years:?}");
    }
}

#[test]
#[ignore = "needs servers"]
fn each_year_is_a_quarter_on_postgres_whatever_its_estimate() {
    let more = "
        CREATE TABLE grown (year int) WITH (autovacuum_enabled = false); INSERT INTO grown VALUES (2021); ANALYZE grown, dense;
        INSERT INTO grown TABLE keyless;
        CREATE TABLE parted (year int) PARTITION BY LIST (year); CREATE TABLE early PARTITION OF parted FOR VALUES IN (2021);
        CREATE TABLE late PARTITION OF parted DEFAULT; INSERT INTO parted TABLE keyless";
    let (server, project) = Postgres::create("spread", &(estate() + more));
    project.source(&server.url, SETTINGS);
    assert_spread(&project, &["dense", "keyless", "small", "grown", "parted"]);
}

#[test]
#[ignore = "needs servers"]
fn each_year_is_a_quarter_on_mysql_and_mariadb() {
    for server in Mysql::both() {
        let project = server.create("spread", &estate());
        project.source(&format!("{}/spread", server.url), SETTINGS);
        assert_spread(&project, &["dense", "gaps", "keyless", "small"]);
    }
}

#[test]
fn each_year_is_a_quarter_on_sqlite() {
    let without_rowid = "CREATE TABLE named (code TEXT PRIMARY KEY, year int) WITHOUT ROWID;
                         INSERT INTO named SELECT printf('%06d', id), year FROM dense";
    let project = Project::sqlite(&(estate().replace("BIGINT", "INTEGER") + without_rowid));
    project.source("sqlite:db.sqlite", SETTINGS);
    assert_spread(&project, &["dense", "gaps", "keyless", "small", "named"]);
    project
        .run(&["insights", "dense"])
        .says("Profile of a sample of 2000 rows (0.5% of the table)");
}

/// Tables of so many rows whose keys come in clumps. The first half of each has the status `a`. In
/// `tenants`, it is the first half of each tenant's rows.
fn clumped(rows: u32, tables: &[&str]) -> String {
    let half = rows / 2;
    let runs =
        |length: u32, apart: u64| format!("(n - n % {length}) / {length} * {apart} + n % {length}");
    let old_and_new =
        |old: String, new: &str| format!("CASE WHEN n < {half} THEN {old} ELSE {new} END");
    let mut sql = format!(
        "CREATE TABLE digits (d int); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
         CREATE TABLE thousand AS SELECT a.d + 10 * b.d + 100 * c.d AS d FROM digits a, digits b, digits c;
         CREATE TABLE numbers AS SELECT a.d + 1000 * b.d + 1000000 * c.d AS n FROM thousand a, thousand b, digits c
         WHERE 1000 * b.d + 1000000 * c.d < {rows};"
    );
    for table in tables {
        let key = match *table {
            "daily" => format!("20200101000000 + {}", runs(200, 1_000_000)),
            "tenants" => runs(rows / 16, 1_000_000),
            "snowflakes" => {
                old_and_new(runs(150, 4_194_304_000), "1500000000000000000 + n * 4194304000")
            }
            _ => old_and_new(runs(200, 2000), &format!("n + {}", rows * 5)),
        };
        let is_first = if *table == "tenants" {
            format!("n % {} < {}", rows / 16, rows / 32)
        } else {
            format!("n < {half}")
        };
        sql += &format!(
            "CREATE TABLE {table} (id BIGINT PRIMARY KEY, status char(1));
             INSERT INTO {table} SELECT {key}, CASE WHEN {is_first} THEN 'a' ELSE 'b' END FROM numbers ORDER BY n;"
        );
    }
    sql
}

const CLUMPED: [&str; 4] = ["daily", "tenants", "snowflakes", "purged"];
/// More rows than are counted.
const UNCOUNTED: u32 = 1_100_000;

/// Asserts that `a` is within `error` of half of each sample. Gives each `samplingPercentage`.
#[track_caller]
fn assert_halves(project: &Project, tables: &[&str], error: f64) -> Vec<Option<f64>> {
    project.sync(0);
    let percentage = |table: &&str| {
        let profile = project.json(&["insights", table])["profile"].take();
        let (about, status) = (&profile["sourceDataInfo"], &profile["fields"]["status"]["topN"]);
        println!("{table}: {about} {status}");
        assert!(about["scope"] == "SAMPLED" && about["scannedRows"] == 2000);
        assert!((status[0]["ratio"].as_f64().unwrap() - 0.5).abs() < error);
        assert_eq!(profile["fields"]["id"]["uniqueness"], 1.0);
        about["samplingPercentage"].as_f64()
    };
    tables.iter().map(percentage).collect()
}

#[test]
fn clumped_keys_are_counted_and_sampled_evenly_on_sqlite() {
    let project = Project::sqlite(&clumped(160_000, &CLUMPED).replace("BIGINT", "INTEGER"));
    project.source("sqlite:db.sqlite", SETTINGS);
    assert_eq!(assert_halves(&project, &CLUMPED, 0.03), [Some(1.25); 4]);
}

#[test]
#[ignore = "needs servers"]
fn clumped_keys_are_counted_and_sampled_evenly_on_mysql_and_mariadb() {
    for server in Mysql::both() {
        let project = server.create("clumped", &clumped(160_000, &CLUMPED));
        project.source(&format!("{}/clumped", server.url), SETTINGS);
        assert_eq!(assert_halves(&project, &CLUMPED, 0.03), [Some(1.25); 4]);
    }
}

#[test]
fn a_table_too_large_to_count_is_sampled_evenly_and_given_no_size_on_sqlite() {
    let project =
        Project::sqlite(&clumped(UNCOUNTED, &["snowflakes"]).replace("BIGINT", "INTEGER"));
    project.source("sqlite:db.sqlite", SETTINGS);
    assert_eq!(assert_halves(&project, &["snowflakes"], 0.05), [None]);
}

#[test]
#[ignore = "needs servers"]
fn a_table_too_large_to_count_is_sampled_evenly_and_keeps_its_estimate_on_mysql_and_mariadb() {
    for server in Mysql::both() {
        let sql = clumped(UNCOUNTED, &["snowflakes"]) + "ANALYZE TABLE snowflakes";
        let project = server.create("uncounted", &sql);
        project.source(&format!("{}/uncounted", server.url), SETTINGS);
        let percentages = assert_halves(&project, &["snowflakes"], 0.05);
        let estimate = project.aspect("snowflakes", "statistics")["rowCount"].as_f64().unwrap();
        assert!((percentages[0].unwrap() * estimate / 100.0 - 2000.0).abs() < 0.01);
    }
}

#[test]
#[ignore = "needs servers"]
fn a_standby_passes_quietly_over_an_unlogged_table() {
    let project = Project::empty();
    project.source(&format!("{}/postgres", setting("TEST_STANDBY")), SETTINGS);
    project.sync(0);
    project.run(&["insights", "db", "--publish"]).exits(0).never_says("warning");
    assert_eq!(project.aspect("kept", "data-profile")["sourceDataInfo"]["scannedRows"], 1);
    assert_eq!(project.aspect("scratch", "data-profile"), Value::Null);
}
