//! Joins and usage from a file of SQL, and from views.

use super::{SHOP, synced};

/// No name here suggests a join.
const SCHEMA: &str = "
    CREATE TABLE a (k INTEGER PRIMARY KEY, p INT, q INT, shared INT);
    CREATE TABLE b (j INTEGER PRIMARY KEY, x INT, y INT, shared INT);";
const FILE: &str = "insights.history_file = 'log.sql'";

#[test]
fn joins_are_found_however_a_statement_spells_them() {
    let project = synced(SCHEMA, FILE);
    for (sql, expected) in [
        ("SELECT * FROM a AS one JOIN main.B two ON one.K = two.x", "b(x) -> a(k)"),
        ("select 1 from a, b where (k = cast(x as int)) and y > 3", "b(x) -> a(k)"),
        ("select 1 from a join b on p = x where q = y", "b(x,y) -> a(p,q)"),
        ("select 1 from a join b on k = x and p = y", "b(x) -> a(k)"),
        ("select 1 from a join b on p = j or q = j", "a(p) -> b(j); a(q) -> b(j)"),
        ("select shared from a left join b using (shared)", "b(shared) -> a(shared)"),
        ("select 1 from a natural join b", "b(shared) -> a(shared)"),
        ("with b (n) as (select x from main.b) select 1 from b join a on n = k", "b(x) -> a(k)"),
        (
            "with t as (select * from a) select 1 from t up join t down on up.k = down.p",
            "a(p) -> a(k)",
        ),
        ("select 1 from (select y as z from b group by y) s join a on s.z = a.k", "b(y) -> a(k)"),
        ("select 1 from a where k in (select x from b)", "b(x) -> a(k)"),
        ("select (select max(y) from b where b.x = a.k) from a", "b(x) -> a(k)"),
        (
            "select 1 from a where not exists (select 1 from b where x = k) union select 2",
            "b(x) -> a(k)",
        ),
        ("update b set y = ? from a where a.k = b.x and a.p = :p", "b(x) -> a(k)"),
        ("insert into b select * from a join b on k = y", "b(y) -> a(k)"),
        ("select 1 from a join b on k = x + 1 or k < y where p = q", ""),
        ("select 1 from (select max(x) as x from b) s join a on s.x = k", ""),
        ("select 1 from (select x from b union select p from a) s join a on s.x = k", ""),
        ("select 1 from a join elsewhere e on e.x = k join b on b.missing = k", ""),
    ] {
        project.write("log.sql", sql);
        assert_eq!(project.found("db").join("; ").replace(" QUERY_HISTORY", ""), expected, "{sql}");
    }
}

#[test]
fn a_statement_that_will_not_parse_is_counted_and_costs_no_other() {
    let project = synced(SCHEMA, FILE);
    let deep = format!("select {}1{};", "(".repeat(5000), ")".repeat(5000));
    let long = format!("select 1{};", "+1".repeat(200_000));
    let lines = [
        "\\timing on",
        "-- it's a note; really",
        "select ';' from a join b on k = x;",
        "selekt oops;",
        &deep,
        &long,
        "select 'unclosed;",
        "select 1 from a join b on k = y",
    ];
    for text in [
        lines.join("\n").into_bytes(),
        format!("\u{feff}{}", lines.join("\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    ] {
        project.write("log.sql", text);
        let report = project
            .run(&["insights", "db", "--json"])
            .exits(0)
            .says("4 statements were skipped")
            .says("log.sql:4")
            .json();
        assert_eq!(
            (&report["history"]["parsed"], &report["history"]["skipped"]),
            (&2.into(), &4.into())
        );
        assert_eq!(report["joins"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_file_fills_usage_once_and_one_that_cannot_be_read_removes_nothing() {
    let project = synced(SCHEMA, FILE);
    project.write(
        "log.sql",
        "select 1 from a join b on k = x;\n".repeat(3) + "select * from a where p = 'a secret'",
    );
    project.publish("db");
    project.publish("db");
    let queries =
        |table| project.aspect(table, "usage")["metrics"][0]["timeSeries"][2]["value"].clone();
    assert_eq!((queries("a"), queries("b")), (4.into(), 3.into()));
    assert!(!project.stores("a secret"));

    std::fs::remove_file(project.path("log.sql")).unwrap();
    project
        .run(&["insights", "db", "--publish"])
        .exits(3)
        .says("the query history can't be read")
        .says("log.sql");
    assert_eq!(project.stored(), ["b(x) -> a(k) QUERY_HISTORY"]);
}

#[test]
fn a_views_joins_count_for_as_long_as_it_exists() {
    let project = synced(
        &format!("{SCHEMA} CREATE VIEW v AS SELECT p FROM a JOIN b ON x = k"),
        "insights.publish = true",
    );
    assert_eq!(project.stored(), ["b(x) -> a(k) QUERY_HISTORY"]);
    project.run(&["insights", "b"]).says("It is in the definition of the view v.");
    assert!(project.description("v").unwrap().contains("It is built from a and b."));
    project.sql("DROP VIEW v");
    project.sync(0);
    assert_eq!(project.stored(), [] as [String; 0]);
}

#[test]
fn running_a_generated_query_does_not_prove_its_join() {
    let project = synced(SHOP, FILE);
    project.write("log.sql", "");
    project.write("log.sql", project.all_queries().join(";\n"));
    assert_eq!(project.found("db"), ["orders(customer_id) -> customers(id) AGENT"]);
}

#[test]
fn matching_columns_that_are_no_key_is_not_called_a_reference() {
    let project = synced(SCHEMA, FILE);
    project.write("log.sql", "select 1 from a join b using (shared)");
    project.run(&["insights", "b"]).says("Queries match it with a").never_says("efers to");
}
