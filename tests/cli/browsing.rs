//! Naming entries, listing, showing and searching.

use serde_json::json;

use crate::project::Project;
use crate::script::{listing, schema, table, table_with};

#[test]
fn an_entry_is_named_by_any_tail_that_is_unique() {
    let project = Project::scripted(json!([
        schema("a"),
        schema("b"),
        table("a.orders"),
        table("b.orders"),
        table("b.items"),
        table("b.db")
    ]));
    project.sync(0);
    let full = "projects/local/locations/global/entryGroups/@db/entries/schemas/b/tables/items";
    for name in ["items", "b.items", "db.items", "db.b.items", full, &format!("{full}@id")] {
        assert_eq!(project.json(&["show", name])["name"], full);
    }
    project.run(&["show", "db"]).exits(0).says("db (source)");
    project.run(&["show", "orders"]).exits(1).says("ambiguous").says("db.a.orders\n  db.b.orders");
    project.run(&["show", "Items"]).exits(1).says("did you mean `db.b.items`?");
    project.run(&["show", "itmes"]).exits(1).says("did you mean `items`?");
    project.run(&["show", "items@idd"]).exits(1).says("did you mean `id`?");
    project.run(&["show", "a..b"]).exits(2);
}

#[test]
fn awkward_names_are_kept_and_can_be_typed() {
    let project = Project::sqlite(
        r#"CREATE TABLE "a/b%" ("x.y@z" PRIMARY KEY); CREATE TABLE "c.d`" (ref REFERENCES "a/b%"); CREATE TABLE "" ("")"#,
    );
    project.sync(0);
    assert!(
        project.json(&["show", "a/b%"])["name"].as_str().unwrap().ends_with("/tables/a%2Fb%25")
    );
    project.describe("a/b%@`x.y@z`", "odd");
    assert_eq!(project.aspect("a/b%", "overview@Schema.`x.y@z`"), json!({"content": "odd"}));
    project.run(&["show", "`c.d```"]).exits(0).says("(ref) -> db.main.a/b% (x.y@z)");
    project.run(&["show", "``@``"]).exits(0);
}

#[test]
fn a_sources_text_cannot_command_the_terminal() {
    let evil = "\u{1b}[2J\u{9b}\u{202e}\u{7}";
    let entry = table_with(
        &format!("s.t{evil}\nforged"),
        json!({"description": evil, "aspects": {"schema": evil}}),
    );
    let project = Project::empty();
    project.script(listing([entry]), "");
    for command in [
        &["sync", "--dry-run"][..],
        &["sync"],
        &["ls", "db"],
        &["search", "forged"],
        &["history", "db"],
        &["runs", "1"],
    ] {
        let ran = project.run(command).says("\\u{1b}[2J").never_says("\nforged");
        assert!(
            !(ran.out + &ran.err).contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{7}']),
            "{command:?}"
        );
    }
}

#[test]
fn ls_goes_from_sources_down_to_columns() {
    let project = Project::sqlite(
        "CREATE TABLE b (x INT NOT NULL); CREATE TABLE a (x); CREATE TABLE gone (x)",
    );
    project.sync(0);
    project.sql("DROP TABLE gone");
    project.sync(0);
    project.run(&["ls"]).says("db      2       succeeded");
    project.run(&["ls", "db"]).says("db.main.a  table     1\ndb.main.b").never_says("gone");
    project.run(&["ls", "main", "--removed"]).says("db.main.gone  table  1        removed");
    assert_eq!(project.run(&["ls", "b"]).out, "COLUMN  TYPE  NULL\nx       INT   not null\n");
}

#[test]
fn search_ranks_names_before_columns_before_descriptions() {
    let project = Project::sqlite(
        "CREATE TABLE notes (body); CREATE TABLE orders (customerId); CREATE TABLE bigcustomer (x); CREATE TABLE customers (x);
         CREATE TABLE customer_tiers (x); CREATE TABLE Customer (x); CREATE TABLE 注文明細 (\"Numéro\")",
    );
    project.sync(0);
    project.describe("notes@body", "What a customer said");
    assert_eq!(
        project.search("customer"),
        ["Customer", "customer_tiers", "customers", "bigcustomer", "orders", "notes"]
    );
    for (query, found) in [
        ("customer id", "orders"),
        ("CUSTOMER_ID", "orders"),
        ("numero", "注文明細"),
        ("明細", "注文明細"),
        ("SAID", "notes"),
    ] {
        assert_eq!(project.search(query), [found], "{query}");
    }
    for query in ["%", "name:x", "zzz"] {
        assert!(project.search(query).is_empty(), "{query}");
    }
    project.run(&["search", &"x ".repeat(300)]).exits(2).says("over the limit");
}

#[test]
fn search_filters_by_an_aspects_value() {
    let project = Project::shop();
    assert_eq!(project.search("aspect:properties.kind=VIEW"), ["customer_revenue"]);
    assert_eq!(project.search("full_name aspect:properties.kind=table"), ["customers"]);
    project.run(&["search", "aspect:properties.ownr=x"]).exits(2).says("did you mean `owner`?");
    project.run(&["search", "aspect:nope=x"]).exits(2).says("aspect:TYPE.FIELD=VALUE");
}

#[test]
fn a_columns_history_holds_only_its_own_changes() {
    let project = Project::sqlite("CREATE TABLE t (x)");
    project.sync(0);
    project.sql("ALTER TABLE t ADD y INT; ALTER TABLE t ADD z INT");
    project.sync(0);
    project.describe("t@y", "why");
    project
        .run(&["history", "t@y"])
        .says("+ column y INT")
        .says("user:tester")
        .says("why")
        .never_says("column z");
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let project = Project::shop();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command(&["export"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn completions_need_no_configuration() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::empty().run(&["completions", shell]).exits(0).says("allow-mass-delete");
    }
}
