//! The rules by which joins, queries and descriptions from several writers are merged.

use serde_json::{Value, json};

use super::{SAMPLED, SHOP, rows, synced};
use crate::project::{Project, aspect};

const JOIN: &str = "orders(customer_id) -> customers(id)";
const SIDES: [&str; 2] = ["orders@customer_id", "customers@id"];
const DECLARED: &str = "DROP TABLE orders; CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT REFERENCES customers, coupon TEXT)";
const UNDECLARED: &str =
    "DROP TABLE orders; CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT, coupon TEXT)";
/// Syncs leave what is published alone, so that each step below is one writer's.
const BY_HAND: &str = "insights = { publish = false, history_file = 'log.sql' }";

fn shop() -> Project {
    let project = synced(SHOP, BY_HAND);
    project.write("log.sql", "");
    project.publish("db");
    project
}

fn join(source: &str, target: &str, known: &str) -> Value {
    json!({"inferenceSource": known, "source": {"fields": [source], "name": "main.orders"}, "target": {"fields": [target], "name": "main.customers"}})
}

impl Project {
    fn alter(&self, sql: &str) {
        self.sql(sql);
        self.sync(0);
    }

    #[track_caller]
    fn judge(&self, verdict: &str) {
        self.run(&[&["join", verdict], &SIDES[..]].concat()).exits(0);
    }

    #[track_caller]
    fn write_joins(&self, data: &Value) {
        self.run(&[
            "link",
            "update",
            "schema-join",
            "orders",
            "customers",
            "--aspect",
            &format!("schema-join={data}"),
        ])
        .exits(0);
    }

    fn joins_aspect(&self) -> Value {
        aspect(&self.exported("entryLink")[0], "schema-join").clone()
    }

    #[track_caller]
    fn set(&self, aspect_type: &str, data: &Value) {
        self.run(&["aspect", "set", "orders", aspect_type, &data.to_string()]).exits(0);
    }
}

#[test]
fn without_publish_nothing_is_stored() {
    let project = synced(SHOP, SAMPLED);
    let before = (project.export(), project.events());
    assert_eq!(project.found("db"), [format!("{JOIN} AGENT")]);
    assert_eq!((project.export(), project.events()), before);
}

#[test]
fn a_run_that_finds_nothing_new_changes_nothing() {
    let project = Project::shop();
    project.write("catalog.toml", [&project.read("catalog.toml"), SAMPLED.as_bytes()].concat());
    project.publish("shop");
    let before = project.export();
    assert_eq!(
        project.publish("shop")["published"],
        json!({"entries": 0, "links": {"created": 0, "removed": 0, "updated": 0}})
    );
    assert_eq!(project.export(), before);
}

#[test]
fn the_strongest_evidence_shows_and_when_it_goes_the_next_does() {
    let project = shop();
    let shows = |known: &str| assert_eq!(project.stored(), [format!("{JOIN} {known}")]);
    shows("AGENT");
    project.write("log.sql", "select 1 from customers c join orders o on c.id = o.customer_id");
    project.publish("db");
    shows("QUERY_HISTORY");
    project.alter(DECLARED);
    shows("TABLE_CONSTRAINTS");
    project.judge("confirm");
    project.publish("db");
    shows("USER");

    let mut data = project.joins_aspect();
    data["joins"][0]["inferenceSource"] = "TABLE_CONSTRAINTS".into();
    project.write_joins(&data);
    shows("TABLE_CONSTRAINTS");
    project.alter(UNDECLARED);
    shows("QUERY_HISTORY");
    project.write("log.sql", "");
    project.publish("db");
    shows("AGENT");
}

#[test]
fn a_join_in_the_other_direction_is_the_same_relationship() {
    let project = shop();
    project.run(&["join", "add", SIDES[1], SIDES[0]]).exits(0);
    assert_eq!(project.stored(), ["customers(id) -> orders(customer_id) USER"]);
}

#[test]
fn an_inferred_join_goes_only_with_a_run_that_covered_both_ends_and_could_read_them() {
    let project = synced(
        &format!(
            "{SHOP}{}{}",
            rows("customers", 20, "n, 'c', NULL"),
            rows("orders", 20, "n, n, NULL, 1")
        ),
        SAMPLED,
    );
    project.publish("db");
    project.sql("UPDATE orders SET customer_id = customer_id + 900");
    project.publish("orders");
    assert_eq!(project.stored().len(), 1);

    project.sql("ALTER TABLE customers RENAME TO hidden");
    project
        .run(&["insights", "db", "--publish"])
        .exits(3)
        .says("db.main.customers can't be profiled");
    assert_eq!(project.stored().len(), 1);

    project.sql("ALTER TABLE hidden RENAME TO customers");
    project.publish("db");
    assert_eq!(project.exported("entryLink"), [] as [Value; 0]);
    assert_eq!(project.exported("hiddenLink"), [] as [Value; 0]);
}

#[test]
fn a_join_marked_user_survives_every_run_and_waits_for_its_column() {
    let project = shop();
    project.run(&["join", "add", "orders@coupon", "customers@code"]).exits(0);
    project.alter("ALTER TABLE customers RENAME code TO gone");
    project.publish("db");
    assert_eq!(project.stored(), [format!("{JOIN} AGENT")]);
    project.alter("ALTER TABLE customers RENAME gone TO code");
    assert_eq!(
        project.stored(),
        ["orders(coupon) -> customers(code) USER".into(), format!("{JOIN} AGENT")]
    );
}

#[test]
fn user_managed_freezes_joins_against_sync_and_insights_which_go_on_beneath_it() {
    let project = shop();
    let frozen = json!({"joins": [join("coupon", "code", "AGENT")], "userManaged": true});
    project.write_joins(&frozen);
    project.alter(DECLARED);
    project.publish("db");
    assert_eq!(project.joins_aspect(), frozen);
    assert_eq!(project.found("db"), ["orders(coupon) -> customers(code) AGENT"]);
    project.run(&["link", "rm", "schema-join", "orders", "customers"]).exits(0);
    assert_eq!(project.stored(), [format!("{JOIN} TABLE_CONSTRAINTS")]);
}

#[test]
fn a_persons_write_replaces_the_whole_aspect_until_each_writer_runs_again() {
    let project = shop();
    project.alter(DECLARED);
    let sent = json!({"joins": [join("id", "id", "USER"), join("coupon", "code", "AGENT")], "userManaged": false});
    project.write_joins(&sent);
    assert_eq!(project.joins_aspect(), sent);
    project.publish("db");
    assert_eq!(
        project.stored(),
        ["orders(id) -> customers(id) USER".into(), format!("{JOIN} AGENT")]
    );
    project.sync(0);
    assert_eq!(
        project.stored(),
        ["orders(id) -> customers(id) USER".into(), format!("{JOIN} TABLE_CONSTRAINTS")]
    );
}

#[test]
fn a_rejection_holds_against_everything_until_it_is_taken_back() {
    let project = shop();
    project.judge("reject");
    project.write("log.sql", "select 1 from customers c join orders o on c.id = o.customer_id");
    project.alter(DECLARED);
    project.run(&["join", "add", "orders@coupon", "customers@code"]).exits(0);
    project.write_joins(&json!({"joins": [join("id", "id", "USER")]}));
    project.run(&["link", "rm", "schema-join", "orders", "customers"]).exits(0);
    project.publish("db");
    assert_eq!((project.stored().len(), project.found("db").len()), (0, 0));
    project.run(&["show", "orders"]).says("Rejected joins").never_says("Dormant");

    let copy = Project::of("sqlite:db.sqlite");
    copy.write("all.jsonl", project.export());
    copy.run(&["import", "all.jsonl"]).exits(0);
    assert_eq!(copy.export(), project.export());
    copy.judge("unreject");
    assert_eq!(copy.stored(), [format!("{JOIN} TABLE_CONSTRAINTS")]);
    copy.run(&[&["join", "unreject"], &SIDES[..]].concat()).exits(1).says("it is not rejected");
}

#[test]
fn a_join_that_makes_no_sense_is_refused() {
    let project = shop();
    let before = project.export();
    for (source, target, code, why) in [
        ("orders", "customers@id", 2, "TABLE@COLUMN"),
        ("orders@id,total", "customers@id", 1, "one side has 2 columns, and the other 1"),
        ("orders@custmer_id", "customers@id", 1, "did you mean `customer_id`?"),
        ("orders@id", "orders@id", 1, "its two sides are the same"),
        ("orders@id", "main@id", 1, "has no columns"),
    ] {
        project.run(&["join", "add", source, target]).exits(code).says(why);
    }
    assert_eq!(project.export(), before);
}

#[test]
fn a_users_query_survives_a_run_and_an_agents_is_replaced() {
    let project = shop();
    let generated = project.aspect("orders", "queries")["queries"].as_array().unwrap().clone();
    let mut mine = generated[0].clone();
    (mine["source"], mine["sql"]) = ("USER".into(), "SELECT 'mine'".into());
    let sent = json!({"queries": [generated[1], mine]});
    project.set("queries", &sent);
    assert_eq!(project.aspect("orders", "queries"), sent);

    let expected = json!([&[mine], &generated[1..]].concat());
    assert_eq!(project.publish("orders")["queries"], expected);
    assert_eq!(project.aspect("orders", "queries")["queries"], expected);
}

#[test]
fn user_managed_keeps_a_whole_set_of_queries() {
    let project = shop();
    let frozen = json!({"queries": [{"source": "AGENT", "sql": "SELECT 1"}], "userManaged": true});
    project.set("queries", &frozen);
    project.publish("db");
    assert_eq!(project.aspect("orders", "queries"), frozen);
}

#[test]
fn user_managed_keeps_the_descriptions_and_an_overview_comes_first() {
    let project = shop();
    project.set("descriptions", &json!({"description": "Kept.", "userManaged": true}));
    assert_eq!(project.publish("orders")["description"], "Kept.");
    assert_eq!(project.description("orders").unwrap(), "Kept.");
    project.describe("orders", "Mine.");
    project.publish("db");
    assert_eq!(project.description("orders").unwrap(), "Mine.");
}

#[test]
fn what_insights_wrote_does_not_stand_in_the_way_of_a_purge() {
    let project = shop();
    project.run(&["purge", "db", "--all"]).exits(0);
    assert_eq!(project.export().lines().count(), 1);
}
