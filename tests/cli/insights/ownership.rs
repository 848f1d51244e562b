//! What people write over insights outlasts every run, and each verdict can be taken back.

use serde_json::{Value, json};

use super::{SHOP, synced};
use crate::project::Project;

const JOIN: &str = "orders(customer_id) -> customers(id)";

fn published() -> Project {
    let project = synced(SHOP, "");
    project.publish("db");
    project
}

fn set(project: &Project, aspect: &str, data: &Value) {
    project.run(&["aspect", "set", "orders", aspect, &data.to_string()]).exits(0);
}

/// Changes the table, so that the sync redoes its insights.
fn add_column(project: &Project, name: &str) {
    project.sql(&format!("ALTER TABLE orders ADD {name} DATE"));
    project.sync(0);
}

fn judge(project: &Project, verdict: &str, column: &str) -> crate::project::Ran {
    project.run(&["join", verdict, &format!("orders@{column}"), "customers@id"])
}

#[test]
fn a_description_that_a_person_wrote_outlasts_every_run() {
    let project = published();
    set(&project, "descriptions", &json!({"description": "Mine"}));
    add_column(&project, "shipped_on");
    project.publish("db");
    let texts = project.aspect("orders", "descriptions");
    assert_eq!(texts["description"], "Mine");
    assert!(texts["fields"].to_string().contains("customer_id"), "{texts}");
    assert_eq!(project.json(&["show", "orders"])["descriptions"][0]["writer"], "person");
    assert_eq!(project.json(&["insights", "orders"])["description"], "Mine");
    // Sending it back does not give it away.
    set(&project, "descriptions", &texts);
    add_column(&project, "paid_on");
    assert_eq!(project.description("orders").unwrap(), "Mine");
}

#[test]
fn only_the_texts_that_a_person_changed_are_theirs() {
    let project = published();
    let mut texts = project.aspect("orders", "descriptions");
    let generated = texts["description"].clone();
    texts["fields"][0]["description"] = "Mine".into();
    set(&project, "descriptions", &texts);
    assert_eq!(project.aspect("orders", "descriptions"), texts);
    project.sql("ALTER TABLE orders DROP customer_id");
    project.sync(0);
    texts["job"]["runTime"] = "2020-01-01T00:00:00Z".into();
    let outdated = ["aspect", "set", "orders", "descriptions", &texts.to_string()];
    project.run(&outdated).exits(1).says("read it again");
    let texts = project.aspect("orders", "descriptions");
    assert_eq!(texts["fields"][0]["description"], "Mine");
    assert_ne!(texts["description"], generated);
}

#[test]
fn a_generated_query_or_join_that_a_person_changed_is_theirs() {
    let project = published();
    let mut queries = project.aspect("orders", "queries");
    queries["queries"][0]["sql"] = "SELECT 'mine'".into();
    set(&project, "queries", &queries);
    let link = project.exported("entryLink").pop().unwrap();
    let mut joins = crate::project::aspect(&link, "schema-join").clone();
    joins["joins"][0]["description"] = "Who ordered".into();
    let aspect = format!("schema-join={joins}");
    project
        .run(&["link", "update", "schema-join", "orders", "customers", "--aspect", &aspect])
        .exits(0);
    add_column(&project, "shipped_on");
    project.publish("db");
    let kept = project.aspect("orders", "queries");
    let own = kept["queries"].as_array().unwrap().iter().filter(|one| one["source"] == "USER");
    assert_eq!(own.map(|one| &one["sql"]).collect::<Vec<_>>(), ["SELECT 'mine'"]);
    assert!(project.export().contains("Who ordered"));
}

#[test]
fn taking_back_a_rejection_leaves_each_kind_of_join_as_it_was() {
    for (verdict, column) in
        [(None, "customer_id"), (Some("confirm"), "customer_id"), (Some("add"), "total")]
    {
        let project = published();
        verdict.map(|verdict| judge(&project, verdict, column).exits(0));
        let before = project.exported("entryLink");
        judge(&project, "reject", column).exits(0);
        project.publish("db");
        assert!(project.stored().iter().all(|join| !join.contains(column)));
        assert_eq!(project.json(&["show", "orders"])["dormantLinks"], json!([]));
        // No run may follow, so it must come back by itself.
        project.source("sqlite:db.sqlite", "insights.publish = false");
        judge(&project, "unreject", column).exits(0);
        assert_eq!(project.exported("entryLink"), before, "{verdict:?}");
    }
}

#[test]
fn a_confirmation_or_an_added_join_can_be_taken_back() {
    let project = published();
    judge(&project, "unconfirm", "customer_id").exits(1).says("nobody has added or confirmed it");
    judge(&project, "confirm", "customer_id").exits(0);
    judge(&project, "add", "total").exits(0);
    project.publish("db");
    project.source("sqlite:db.sqlite", "insights.publish = false");
    judge(&project, "unconfirm", "customer_id").exits(0);
    judge(&project, "unconfirm", "total").exits(0);
    assert_eq!(project.stored(), [format!("{JOIN} AGENT")]);
}
