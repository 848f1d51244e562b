//! Lineage that is worked out from SQL: views' and models' at each sync, and the query history's.

use serde_json::json;

use super::*;

/// Each edge between columns, and each indirect one, as `from KIND to`.
pub(crate) fn column_edges(project: &Project, of: &str) -> Vec<String> {
    let end = |end: &Value| {
        let table = end["entry"].as_str().unwrap().rsplit('/').next().unwrap();
        end["column"].as_str().map_or(table.to_owned(), |column| format!("{table}.{column}"))
    };
    let lineage = project.json(&["lineage", of]);
    let edges = lineage["edges"].as_array().unwrap().iter().filter(|edge| edge["kind"] != "TABLE");
    let spelled = |edge: &Value| {
        format!("{} {} {}", end(&edge["from"]), edge["kind"].as_str().unwrap(), end(&edge["to"]))
    };
    let mut all: Vec<String> = edges.map(spelled).collect();
    all.sort();
    all
}

const SHOP: &str = "
    CREATE TABLE customer (id INT, nickname TEXT);
    CREATE TABLE orders (id INT, customer_id INT, total INT);
    CREATE TABLE report (who TEXT, spent INT);";

#[test]
fn a_view_has_lineage_after_a_sync_and_it_follows_the_definition() {
    let project = Project::sqlite(SHOP);
    project.sql(
        "CREATE VIEW spend (who, spent) AS SELECT upper(nickname), sum(total)
         FROM customer c JOIN orders ON customer_id = c.id GROUP BY 1",
    );
    project.sync(0);
    assert_eq!(
        column_edges(&project, "db"),
        [
            "customer.id INDIRECT spend",
            "customer.nickname TRANSFORM spend.who",
            "orders.customer_id INDIRECT spend",
            "orders.total AGGREGATE spend.spent",
        ]
    );
    let events = project.events();
    project.sync(0);
    project.run(&["sync", "--dry-run", "--fail-on", "change"]).exits(0);
    assert_eq!(project.events(), events);

    project.sql("DROP VIEW spend; CREATE VIEW spend AS SELECT nickname AS who FROM customer");
    project.sync(0);
    assert_eq!(column_edges(&project, "db"), ["customer.nickname COPY spend.who"]);
    assert_eq!(project.dependencies(), ["main.spend -> main.customer"]);
    project.sql("DROP VIEW spend; CREATE TABLE spend (who TEXT)");
    project.sync(0);
    assert_eq!(project.dependencies(), NO_LINKS);
}

#[test]
fn a_column_with_a_dot_in_its_name_is_followed_as_an_edge_spells_it() {
    let project =
        Project::sqlite(&format!(r#"{SHOP} CREATE VIEW v AS SELECT id AS "a.b" FROM orders"#));
    project.sync(0);
    for start in ["v@a.b", "v@`a.b`"] {
        assert_eq!(column_edges(&project, start), ["orders.id COPY v.a.b"]);
    }
}

fn view(name: &str, columns: &[&str], sql: &str) -> Line {
    let mut line =
        table(name, columns).aspect("view-definition", json!({ "sql": sql, "dialect": "spark" }));
    line.0["entry"]["entryType"] = "view".into();
    line
}

#[test]
fn a_view_is_traced_again_when_a_table_that_it_names_appears_or_changes() {
    let project = sources(&[("lake", "")]);
    let all = view("sales.everything", &["id", "note"], "SELECT * FROM sales.orders");
    let first = push(&project, "lake", std::slice::from_ref(&all));
    first.exits(0).says("the lineage of 1 view or model is not known in full");
    let why = "lake.sales.everything: the table `sales.orders` is not in the catalog";
    project.run(&["runs", "1"]).exits(0).says(why);

    push(&project, "lake", &[all.clone(), table("sales.orders", &["id"])])
        .exits(0)
        .never_says("not known");
    assert_eq!(column_edges(&project, "lake"), ["orders.id COPY everything.id"]);
    push(&project, "lake", &[all, table("sales.orders", &["id", "note"])]).exits(0);
    assert_eq!(
        column_edges(&project, "lake"),
        ["orders.id COPY everything.id", "orders.note COPY everything.note"]
    );
}

#[test]
fn a_view_that_cannot_be_parsed_has_its_tables_and_is_named_in_each_report() {
    let project = sources(&[("lake", "")]);
    let odd = view("sales.odd", &["id"], "SELECT TRANSFORM (id) USING 'cat' AS id FROM orders");
    let lines = [odd, table("sales.orders", &["id"]), table("other.orders", &["id"])];
    for _ in 0..2 {
        let report = push_with(&project, "lake", &lines, &["--json"]).exits(0).json();
        let unfollowed = json!([{ "entry": "sales.odd", "message": "it can't be parsed" }]);
        assert_eq!(report["runs"][0]["unfollowed"], unfollowed);
    }
    assert_eq!(project.dependencies(), ["sales.odd -> sales.orders"]);
    assert_eq!(column_edges(&project, "lake"), NO_LINKS);
}

#[test]
fn what_a_crash_or_an_upgrade_left_undone_is_done_by_the_next_sync() {
    let project =
        Project::sqlite(&format!("{SHOP} CREATE VIEW names AS SELECT nickname FROM customer"));
    project.sync(0);
    project.tamper(
        "DELETE FROM links; DELETE FROM changes WHERE other_entry IS NOT NULL;
         DELETE FROM sql_names; UPDATE defining_sql SET is_stale = 1",
    );
    project.sync(0);
    assert_eq!(column_edges(&project, "db"), ["customer.nickname COPY names.nickname"]);
}

/// A dbt project whose models have these compiled SQL and checksums. It documents no column.
fn write_manifest(project: &Project, models: &[(&str, Option<&str>, &str)]) {
    let mut nodes = json!({});
    for (name, sql, checksum) in models {
        nodes[format!("model.shop.{name}")] = json!({
            "resource_type": "model", "package_name": "shop", "name": name, "language": "sql",
            "database": "dw", "schema": "marts", "compiled_code": sql, "checksum": { "checksum": checksum },
            "depends_on": { "nodes": ["source.shop.till.charges"] },
        });
    }
    let manifest = json!({
        "metadata": {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "adapter_type": "postgres", "invocation_id": fastrand::u64(..).to_string(),
        },
        "nodes": nodes,
        "sources": { "source.shop.till.charges": {
            "resource_type": "source", "package_name": "shop", "source_name": "till", "name": "charges",
            "database": "dw", "schema": "raw",
        }},
        "exposures": { "exposure.shop.board": {
            "resource_type": "exposure", "package_name": "shop", "name": "board",
            "depends_on": { "nodes": ["model.shop.payments"] },
        }},
    });
    project.write("manifest.json", manifest.to_string());
}

#[test]
fn a_model_has_the_columns_of_the_warehouse_whichever_is_synced_first() {
    let project = sources(&[("wh", "")]);
    project
        .configure("[sources.dbt]\nconnector = 'dbt'\npath = 'manifest.json'\ndescribes = 'wh'\n");
    let sql =
        r#"with c as (select * from "dw"."raw"."charges") select *, cents / 100 as net from c"#;
    write_manifest(&project, &[("payments", Some(sql), "a")]);
    project.run(&["sync", "dbt"]).exits(0).says("1 view or model is not known in full");

    let payments = table_on("wh", "dw.marts.payments", &["net", "id"]);
    push(&project, "wh", &[payments.clone(), table_on("wh", "dw.raw.charges", &["cents"])])
        .exits(0);
    assert_eq!(column_edges(&project, "wh"), ["charges.cents TRANSFORM payments.net"]);
    push(&project, "wh", &[payments, table_on("wh", "dw.raw.charges", &["id", "cents"])]).exits(0);
    let both = ["charges.cents TRANSFORM payments.net", "charges.id COPY payments.id"];
    assert_eq!(column_edges(&project, "wh"), both);
    project.run(&["lineage", "wh.dw.raw.charges@cents", "--down"]).exits(0).says("board");

    // A manifest that dbt has only parsed keeps the SQL of a model, until the model's file changes.
    write_manifest(&project, &[("payments", None, "a")]);
    project.run(&["sync", "dbt"]).exits(0);
    assert_eq!(column_edges(&project, "wh"), both);
    write_manifest(&project, &[("payments", None, "b")]);
    project.run(&["sync", "dbt"]).exits(0);
    assert_eq!(column_edges(&project, "wh"), NO_LINKS);
}

#[test]
fn a_history_file_gives_lineage_through_a_temporary_table_and_keeps_no_value() {
    let project = Project::sqlite(SHOP);
    project.source("sqlite:db.sqlite", "insights = { history_file = 'log.sql' }");
    project.write(
        "log.sql",
        "CREATE TEMP TABLE t AS SELECT customer_id AS k, sum(total) AS spent FROM orders GROUP BY 1;
         INSERT INTO report SELECT nickname, spent FROM t JOIN customer ON id = k /* hush_a */
           WHERE nickname NOT IN ('hush_b', \"hush_c\", 7654321);
         INSERT INTO report (who) SELECT name FROM elsewhere;",
    );
    project.sync(0);
    project.run(&["insights", "db"]).exits(0);
    assert_eq!(column_edges(&project, "db"), NO_LINKS);

    let report = project.publish("db");
    assert_eq!(report["history"], json!({ "parsed": 3, "skipped": 0, "unfollowed": 1 }));
    let why = "log.sql:4 is not followed in full: the table `elsewhere` is not in the catalog";
    assert_eq!(report["warnings"], json!([why]));
    assert_eq!(
        column_edges(&project, "db"),
        [
            "customer.id INDIRECT report",
            "customer.nickname COPY report.who",
            "orders.customer_id INDIRECT report",
            "orders.total AGGREGATE report.spent",
        ]
    );
    project.run(&["lineage", "report", "--json"]).exits(0).says("NOT IN (?, ?, ?)");
    assert!(!project.stores("hush_") && !project.stores("7654321"));
    assert_eq!(
        project.publish("db")["published"]["links"],
        json!({ "created": 0, "updated": 0, "removed": 0 })
    );

    project.write("log.sql", "SELECT 1 FROM report;");
    project.publish("db");
    assert_eq!(project.dependencies(), NO_LINKS);
}

#[test]
fn a_column_that_is_selected_and_also_filters_bears_on_all_that_reads_its_view() {
    let project = Project::sqlite(SHOP);
    project.sql(
        "CREATE VIEW large AS SELECT id, customer_id, total FROM orders WHERE total > 9;
         CREATE VIEW ids AS SELECT id FROM large",
    );
    project.sync(0);
    project
        .run(&["lineage", "orders@total"])
        .says("db.main.ids  [any column")
        .never_says("indirect");
    project.run(&["lineage", "orders@customer_id"]).says("large@customer_id").never_says("ids");
}

#[test]
fn a_files_statements_heed_its_search_path_and_follow_their_tables_through_renames() {
    let project = sources(&[("db", "insights = { history_file = \"history.sql\" }")]);
    project.write(
        "history.sql",
        "SET search_path = s1, public; INSERT INTO b SELECT * FROM a;
         RESET search_path; PREPARE load (int) AS INSERT INTO s1.c SELECT x FROM a WHERE x > $1;
         CREATE TABLE s1.d AS TABLE s1.c;",
    );
    let tables = |names: &str| -> Vec<Line> {
        let one = |(name, id): (&str, u8)| {
            table_on("h", &format!("d.{name}"), &["x"]).stable_id(&id.to_string())
        };
        names.split(' ').zip(1..).map(one).collect()
    };
    let inputs = |table: &str| {
        let edges =
            project.json(&["lineage", &format!("{table}@x"), "--up", "--depth", "1"])["edges"]
                .take();
        Vec::from_iter(edges.as_array().unwrap().iter().map(|edge| dotted(&edge["from"]["entry"])))
    };
    push(&project, "db", &tables("public.a s1.a s1.b s1.c s1.d")).exits(0);
    project.run(&["insights", "db", "--publish"]).exits(0);
    assert_eq!(
        ["b", "c", "d"].map(|it| inputs(&format!("s1.{it}")).concat()),
        ["db.d.s1.a", "db.d.public.a", "db.d.s1.c"]
    );

    push(&project, "db", &tables("public.a2 s1.a s1.b2 s1.c s1.d")).exits(0).says("2 renamed");
    let renamed = || ["b2", "c"].map(|it| inputs(it).concat());
    assert_eq!(renamed(), ["db.d.s1.a", "db.d.public.a2"]);
    project.run(&["insights", "db", "--publish"]).exits(0);
    assert_eq!(renamed(), ["db.d.s1.a", "db.d.public.a2"]);
}
