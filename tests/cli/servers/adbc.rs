//! The real ADBC drivers of PostgreSQL, SQLite and DuckDB.

use std::process::Command;

use serde_json::json;

use super::{Postgres, as_user, setting};
use crate::project::{Project, Ran};

const SHOP: &str = r#"
    CREATE SCHEMA s_1; CREATE SCHEMA sx1; CREATE SCHEMA empty; CREATE SCHEMA "it's";
    CREATE TABLE s_1.parts (maker int, number int, name varchar(20) NOT NULL UNIQUE, price decimal(8,2) DEFAULT 1,
        tags text[], PRIMARY KEY (number, maker));
    CREATE TABLE s_1.lines (a int, b int, FOREIGN KEY (b, a) REFERENCES s_1.parts (number, maker));
    CREATE TABLE sx1.other (x int); CREATE TABLE "it's"."100% o'dd" (x int);
    CREATE VIEW s_1.names AS SELECT name FROM s_1.parts;
    COMMENT ON TABLE s_1.parts IS 'What we sell.'; COMMENT ON COLUMN s_1.parts.name IS 'As printed.';
    INSERT INTO s_1.parts VALUES (1, 2, 'bolt', 3, NULL), (1, 3, 'nut', 5, NULL)"#;
const ODD: &str = r#"CREATE SCHEMA "odd\"; CREATE TABLE "odd\".t (x int)"#;

fn settings(library: &str) -> String {
    format!(
        "trusted = true\ndriver = '{}/{library}'\ninsights.sample_rows = 100",
        setting("TEST_DRIVERS")
    )
}

fn packaged(name: &str) -> String {
    settings(&format!("adbc_driver_{name}/libadbc_driver_{name}.so"))
}

/// Each column here with the one that it refers to, in any order.
fn pairs(project: &Project) -> Vec<(String, String)> {
    let links = project.exported("entryLink");
    let join = &crate::project::aspect(&links[0], "schema-join")["joins"][0];
    let fields =
        |side: &str| crate::project::strings(&join[side]["fields"]).into_iter().map(String::from);
    let mut pairs: Vec<_> = fields("source").zip(fields("target")).collect();
    pairs.sort();
    pairs
}

fn assert_shop(project: &Project, database: &str, change: impl Fn(&str)) {
    project.run(&["check"]).exits(0).says("through ADBC");
    project.sync(0);
    let tables = ["it's.100% o'dd", "s_1.lines", "s_1.names", "s_1.parts", "sx1.other"];
    assert_eq!(project.tables(), tables.map(|table| format!("{database}.{table}")));
    let schema = project.aspect("parts", "schema");
    assert_eq!(schema["primaryKey"]["fields"], json!(["number", "maker"]));
    assert_eq!(schema["uniqueConstraints"][0]["fields"], json!(["name"]));
    assert_eq!(pairs(project), [("a".into(), "maker".into()), ("b".into(), "number".into())]);
    assert_eq!(project.description("parts").unwrap(), "What we sell.");
    assert_eq!(project.description("parts@name").unwrap(), "As printed.");
    assert!(
        project.aspect("names", "view-definition")["sql"].as_str().unwrap().contains("s_1.parts")
    );
    project.run(&["connector", "test", "--calls", "12"]).exits(0);

    project.run(&["insights", "parts", "--publish"]).exits(0).never_says("warning");
    let profile = project.aspect("parts", "data-profile");
    assert_eq!(profile["fields"]["price"]["numeric"]["max"], 5.0, "{profile}");
    change("DROP TABLE sx1.other; DROP SCHEMA empty");
    assert!(project.sync(0).starts_with("removed 2, "));
}

#[test]
#[ignore = "needs servers"]
fn postgresql_comes_out_with_its_keys() {
    let (server, project) = Postgres::create("adbc", SHOP);
    project.source(
        &as_user(&server.url, "postgres"),
        &format!("{}\npassword = 'test'", packaged("postgresql")),
    );
    assert_shop(&project, "adbc", |sql| server.sql(sql));
    // The two sides of this key are not in the same order in their tables.
    server.sql("ALTER TABLE s_1.lines ADD FOREIGN KEY (a, b) REFERENCES s_1.parts (number, maker)");
    project.sync(0);
    let joins = ["a,b", "b,a"]
        .map(|columns| format!("adbc.s_1.lines({columns}) -> adbc.s_1.parts(number,maker)"));
    assert_eq!(project.joins(), joins.into());
    assert_eq!(
        project.columns("parts")[2..],
        [
            "name character varying(20) STRING REQUIRED",
            "price numeric(8,2) NUMBER NULLABLE = 1",
            "tags text[] STRING REPEATED"
        ]
    );
    // This driver takes the name for a pattern, and fails on it.
    server.sql(ODD);
    project.run(&["sync"]).exits(3).says("db.adbc.odd\\: its contents can't be listed");
    assert_eq!(project.tables().len(), 4);

    for url in
        [as_user(&server.url, "postgres:hunter2"), as_user(&server.url, "postgres:hunter2%zz")]
    {
        project.source(&url, &packaged("postgresql"));
        project
            .run(&["sync"])
            .exits(1)
            .says("can't connect to postgres@127.0.0.1")
            .never_says("hunter2");
    }
}

#[test]
#[ignore = "needs servers"]
fn a_query_through_a_driver_is_bounded_and_leaves_no_write() {
    let (server, project) =
        Postgres::create("adbc_queries", "CREATE TABLE t (x int); INSERT INTO t VALUES (1)");
    let query = |statement: &str, more: &str| {
        let settings = format!("url = '{}'\n{}\n{more}", server.url, packaged("postgresql"));
        project.script(json!([{"sql": [null, statement]}]), &settings);
        project.run(&["sync"])
    };
    query("DELETE FROM t", "").exits(1).says("may only read its source");
    query("WITH gone AS (DELETE FROM t RETURNING x) SELECT x FROM gone", "").exits(0);
    assert_eq!(server.number("SELECT count(*) FROM t"), 1);
    query("SELECT pg_sleep(600)::text", "limits.query_timeout = '200ms'")
        .says("`limits.query_timeout`");
}

#[test]
#[ignore = "needs the drivers"]
fn duckdb_comes_out_with_its_keys() {
    let (mut project, folder) = (Project::empty(), format!("{}/duckdb", setting("TEST_DRIVERS")));
    project.env.push(("LD_PRELOAD", format!("{folder}/lib/libstdc++.so.6")));
    let file = project.path("shop.duckdb");
    let change = |sql: &str| {
        Ran::of(Command::new(format!("{folder}/bin/duckdb")).arg(&file).arg(sql)).exits(0);
    };
    project.source("duckdb:shop.duckdb", &settings("duckdb/lib/libduckdb.so"));
    project.run(&["sync"]).exits(1).says("shop.duckdb does not exist");
    change(SHOP);
    assert_shop(&project, "shop", change);
    assert_eq!(
        project.columns("parts")[2..],
        [
            "name VARCHAR STRING REQUIRED",
            "price DECIMAL(8,2) NUMBER NULLABLE = 1",
            "tags VARCHAR[] STRING REPEATED"
        ]
    );

    change("CREATE TABLE nested (s STRUCT(a int, b text[]), m MAP(text, int), e ENUM('x', 'y'))");
    change(ODD);
    let before = project.read("shop.duckdb");
    project.sync(0);
    assert!(project.tables().contains(&"shop.odd\\.t".into()));
    assert_eq!(project.columns("nested")[0], "s STRUCT(a INTEGER, b VARCHAR[]) STRUCT NULLABLE");
    assert_eq!(project.read("shop.duckdb"), before);

    change("CREATE TABLE large AS SELECT range / 3e6 AS amount FROM range(3000000)");
    project.sync(0);
    let profile = project.json(&["insights", "large"])["profile"].take();
    assert_eq!(profile["sourceDataInfo"]["scope"], "SAMPLED");
    assert!(
        (0.35..0.65).contains(&profile["fields"]["amount"]["numeric"]["avg"].as_f64().unwrap())
    );
}

#[test]
#[ignore = "needs the drivers"]
fn sqlite_comes_out_as_it_does_without_a_driver() {
    let sql = "CREATE TABLE a (id INT NOT NULL PRIMARY KEY, code TEXT NOT NULL DEFAULT 'x', anything);
        CREATE TABLE b (x INT, y INT, a_id INT REFERENCES A, PRIMARY KEY (y, x)); CREATE INDEX i ON b (a_id);
        CREATE TABLE c (x INT, y INT, FOREIGN KEY (y, x) REFERENCES b (Y, X)); CREATE VIEW v AS SELECT id FROM a; ANALYZE";
    let (direct, driven) = (Project::sqlite(sql), Project::sqlite(sql));
    std::fs::rename(driven.path("db.sqlite"), driven.path("100% #1?.db")).unwrap();
    driven.source("sqlite:100% #1?.db", &packaged("sqlite"));
    assert_eq!(driven.sync(0), direct.sync(0));
    assert_eq!((driven.tables(), driven.joins()), (direct.tables(), direct.joins()));
    for table in direct.tables() {
        assert_eq!(driven.aspect(&table, "schema"), direct.aspect(&table, "schema"));
    }
    driven.run(&["connector", "test"]).exits(0);
    driven.run(&["insights", "a"]).exits(0).never_says("warning");
}

#[test]
#[ignore = "needs servers"]
fn postgresql_through_its_driver_leaves_out_extensions_and_unenforced_not_null() {
    let more = "; CREATE FOREIGN DATA WRAPPER w; CREATE SERVER far FOREIGN DATA WRAPPER w;
                CREATE FOREIGN TABLE remote (c int NOT NULL) SERVER far; CREATE ROLE adbc_reader LOGIN PASSWORD 'x'";
    let (server, project) =
        Postgres::create("adbc_extended", &[super::postgres::EXTENDED, more].concat());
    project.source(&server.url, &packaged("postgresql"));
    project.sync(0);
    assert_eq!(project.tables(), ["adbc_extended.public.metrics", "adbc_extended.public.remote"]);
    assert_eq!(project.columns("remote"), ["c integer NUMBER NULLABLE"]);

    // A role with no right at all is still shown every table, so absence from the listing is proof.
    server.sql("REVOKE ALL ON SCHEMA public FROM PUBLIC");
    project.source(&as_user(&server.url, "adbc_reader:x"), &packaged("postgresql"));
    assert_eq!(project.sync(0), "unchanged 4");
}
