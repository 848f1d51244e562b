//! A profile's figures are right or absent, at the extremes of each server's types.

use serde_json::{Value, json};

use super::{Mysql, Postgres};
use crate::database::RUNTIME;
use crate::insights::SAMPLED;
use crate::project::Project;

const ALL: &str = "min max avg stdDev";

/// A column's type, its values, and which of its figures must be there.
type Case = (&'static str, &'static str, &'static str);

/// The types that PostgreSQL, MySQL and MariaDB share.
const SHARED: &[Case] = &[
    ("smallint", "-32768, 32767, 32767", ALL),
    ("bigint", "9007199254740989, 9007199254740990, 9007199254740991", ALL),
    ("bigint", "1234567890123456790, 1234567890123456791, 1234567890123457789", ""),
    ("bigint", "-9223372036854775808, 0, 9223372036854775807", ""),
    ("decimal(10,5)", "0.00001, 0.0004, 0.0002", ALL),
    ("decimal(10,1)", "0.1, 0.2, -0.3", "min max stdDev"),
    ("decimal(40,20)", "1.33333333333333333333, 2.5, 7", ALL),
    (
        "decimal(40,20)",
        "1.00000000000000000001, 1.00000000000000000002, 1.0000000000000003",
        "min max avg",
    ),
    ("decimal(40,2)", "1234567890123456790.01, 1234567890123456790.02", ""),
    ("double precision", "1e-100, 3e-100, 8e-100", ALL),
    ("double precision", "1e100, 3e100, -1e99", ALL),
];

/// One table for each case, named `t0` and so on.
fn tables(cases: &[Case]) -> String {
    let table = |(at, (data_type, values, _)): (usize, &Case)| {
        let rows = values.replace(", ", "), (");
        format!(
            "CREATE TABLE t{at} (amount {data_type}); INSERT INTO t{at} VALUES ({rows}), (NULL);"
        )
    };
    cases.iter().enumerate().map(table).collect()
}

fn profile(project: &Project, table: &str) -> Value {
    project.json(&["insights", table])["profile"]["fields"].take()
}

/// `computed` gives what the server makes of a figure, by its name, for a table.
fn assert_figures(project: &Project, cases: &[Case], computed: impl Fn(&str, &str) -> f64) {
    project.sync(0);
    for (at, case) in cases.iter().enumerate() {
        let table = format!("t{at}");
        let found = profile(project, &table)["amount"]["numeric"].take();
        let present: Vec<_> = ALL.split(' ').filter(|name| !found[name].is_null()).collect();
        assert_eq!(present.join(" "), case.2, "{case:?}: {found}");
        for name in present {
            let (ours, theirs) = (found[name].as_f64().unwrap(), computed(name, &table));
            assert!(
                (ours - theirs).abs() <= theirs.abs() * 1e-7,
                "{case:?}: {name} is {ours}, not {theirs}"
            );
        }
    }
}

fn function(figure: &str) -> &str {
    if figure == "stdDev" { "stddev_samp" } else { figure }
}

#[test]
#[ignore = "needs servers"]
fn postgres_computes_the_same_figures() {
    let own: &[Case] = &[
        ("double precision", "1e308, 1.7e308, 1.5e308", ALL),
        ("double precision", "1e-300, 3e-300, 8e-300", ALL),
        ("double precision", "1, 2, 'Infinity'", ""),
        ("real", "1, 2, 'NaN'", ""),
        ("real", "0.1, 3.4e38", ALL),
        ("numeric", "1, 2, 1e400", ""),
        ("numeric", "1e-400, 1", ""),
        ("numeric", "1234567890123456790, 1234567890123456791", ""),
        ("money", "-1234.5, 99999999.99", ALL),
        ("bit(3)", "B'101', B'110'", ""),
    ];
    let cases = [SHARED, own].concat();
    let others = "
        CREATE TYPE pair AS (a int, b int);
        CREATE TABLE mixed (scale numeric, valid_to timestamptz, open_to date, ancient date, pair pair, essay text);
        INSERT INTO mixed VALUES (5, '2024-01-01 02:00+02', '2024-01-01', '0044-03-15 BC', (NULL, NULL), repeat('x', 300) || 'a'),
                                 (5.00, '9999-12-31 23:59:59+00', 'infinity', '2024-01-01', NULL, repeat('x', 300) || 'b');
        ALTER DATABASE figures SET extra_float_digits = -10";
    let (server, project) = Postgres::create("figures", &(tables(&cases) + others));
    project.source(&server.url, SAMPLED);
    assert_figures(&project, &cases, |figure, table| {
        // As `numeric` the arithmetic is exact. The factor keeps the digits of the smallest numbers.
        let exact = "translate(amount::text, '$,', '')::numeric * 1e400";
        let sql = format!("SELECT ({}({exact}) * 1e-400)::text FROM {table}", function(figure));
        RUNTIME
            .block_on(server.client.query_one(&sql, &[]))
            .unwrap()
            .get::<_, &str>(0)
            .parse()
            .unwrap()
    });
    project.publish("mixed");
    let mixed = project.aspect("mixed", "data-profile")["fields"].take();
    assert_eq!(mixed["scale"]["uniqueness"], 0.5);
    assert_eq!(
        mixed["valid_to"]["datetime"],
        json!({"min": "2024-01-01T00:00:00Z", "max": "9999-12-31T23:59:59Z"})
    );
    assert_eq!([&mixed["open_to"]["datetime"], &mixed["ancient"]["datetime"]], [&Value::Null; 2]);
    assert_eq!(mixed["pair"], json!({"nullness": 0.5}));
    let length = json!({"min": 301.0, "max": 301.0, "avg": 301.0});
    assert_eq!(mixed["essay"], json!({"nullness": 0.0, "string": {"length": length}}));
}

#[test]
#[ignore = "needs servers"]
fn mysql_and_mariadb_compute_the_same_figures() {
    let own: &[Case] = &[
        ("bigint unsigned", "1, 18446744073709551615", ""),
        ("int(8) zerofill", "7, 4294967295", ALL),
        ("decimal(8,2) zerofill", "0, 1.5", ALL),
        ("float", "0.5, 1e30", ALL),
    ];
    let cases = [SHARED, own].concat();
    let others = "
        SET sql_mode = '', time_zone = '+02:00';
        CREATE TABLE mixed (seen_at timestamp NULL, valid_to datetime(6), never_at date, word varchar(9) CHARSET latin1);
        INSERT INTO mixed VALUES ('2024-01-01 02:00', '1000-01-01', '0000-00-00', 'é:é'), (NULL, '9999-12-31 23:59:59.999999', '2024-01-01', '')";
    for server in Mysql::both() {
        let project = server.create("figures", &(tables(&cases) + others));
        project.source(&format!("{}/figures", server.url), SAMPLED);
        assert_figures(&project, &cases, |figure, table| {
            // The servers round a decimal's deviation, and work it out in doubles.
            let value = match figure {
                "stdDev" => format!("(amount - (SELECT min(amount) FROM figures.{table})) * 1e0"),
                "avg" => "amount * 1e0".into(),
                _ => "amount".into(),
            };
            server
                .sql(&format!("SELECT concat({}({value})) FROM figures.{table}", function(figure)))
                .parse()
                .unwrap()
        });
        let mixed = profile(&project, "mixed");
        assert_eq!(mixed["seen_at"]["datetime"]["max"], "2024-01-01T00:00:00Z");
        assert_eq!(
            mixed["valid_to"]["datetime"],
            json!({"min": "1000-01-01T00:00:00Z", "max": "9999-12-31T23:59:59.999999Z"})
        );
        assert_eq!(mixed["never_at"]["datetime"], Value::Null);
        assert_eq!(mixed["word"]["string"]["length"], json!({"min": 0.0, "max": 3.0, "avg": 1.5}));
    }
}

#[test]
fn sqlite_computes_the_same_figures() {
    let cases: &[Case] = &[
        ("INTEGER", "1234567890123456790, 1234567890123456791", ""),
        ("INTEGER", "1, 2.5, 4", ALL),
        ("INTEGER", "1, 2, 'three'", ""),
        ("REAL", "0.00001, 0.0004, 0.0002", ALL),
        ("REAL", "1, 9e999", ""),
        ("REAL", "1e100, 3e100", ALL),
        ("", "1, 2.5", ALL),
    ];
    let project = Project::sqlite(&tables(cases));
    project.source("sqlite:db.sqlite", SAMPLED);
    let database = rusqlite::Connection::open(project.path("db.sqlite")).unwrap();
    assert_figures(&project, cases, |figure, table| {
        let ask = |value: &str| -> f64 {
            let sql =
                format!("SELECT {value} FROM {table}, (SELECT avg(amount) AS mean FROM {table})");
            database.query_row(&sql, [], |row| row.get(0)).unwrap()
        };
        match figure {
            "stdDev" => ask("sum((amount - mean) * (amount - mean)) / (count(amount) - 1)").sqrt(),
            _ => ask(&format!("{figure}(amount)")),
        }
    });
    project.run(&["insights", "t3"]).says("0.00001 to 0.0004");
}

#[test]
fn the_texts_of_a_wide_table_have_their_whole_lengths() {
    let columns: Vec<_> = (0..900).map(|at| format!("c{at} TEXT")).collect();
    let project = Project::sqlite(&format!(
        "CREATE TABLE wide ({}); INSERT INTO wide (c0) VALUES (printf('%.999c', 'x'))",
        columns.join(", ")
    ));
    project.source("sqlite:db.sqlite", SAMPLED);
    project.sync(0);
    assert_eq!(profile(&project, "wide")["c0"]["string"]["length"]["max"], 999.0);
}
