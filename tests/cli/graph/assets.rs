//! A table and its describers, read as one by every door.

use serde_json::{Value, json};

use super::*;
use crate::daemon::{Daemon, L};
use crate::project::aspect;

const PAYMENTS: &str = "wh.dw.marts.payments";

fn found(project: &Project, query: &str) -> Vec<String> {
    let results = project.json(&["search", query])["results"].take();
    let mut names: Vec<String> =
        results.as_array().unwrap().iter().map(|hit| dotted(&hit["name"])).collect();
    names.sort();
    names
}

pub(super) fn full_name(source: &str, name: &str) -> String {
    format!("{L}/entryGroups/@{source}/entries/{}", id(name))
}

#[test]
fn a_bare_name_means_the_table_which_shows_its_describers_words_keys_and_links() {
    let project = warehouse();
    project
        .run(&["show", "payments"])
        .exits(0)
        .says("wh.dw.marts.payments (table)\n  One row for each settled payment. (from models)\n  The source says: Built nightly.")
        .says("models.project.payments")
        .says("owner, finance@example.com (from models)")
        .says("Primary key   (ID)")
        .says("After refunds.")
        .says("(buyer) -> wh.dw.marts.people (id) (from models)")
        .says("Depends on\n  wh.dw.raw.charges (from models)")
        .says("Used by\n  bi.revenue");
    let net = project.json(&["show", "payments@net"])["descriptions"].take();
    let from = full_name("models", "project.payments");
    assert_eq!(
        net,
        json!([{ "writer": "source", "text": "After refunds.", "from": from }, { "writer": "source", "text": "In cents." }])
    );
    project
        .run(&["show", "raw_charges"])
        .says("wh.dw.raw.charges (table)")
        .says("Used by\n  wh.dw.marts.payments");
    project
        .run(&["show", "models.payments"])
        .says("models.project.payments (table)\n  One row for each settled payment.\n  Built nightly. (from wh)")
        .says("(buyer) -> wh.dw.marts.people (id)")
        .says("Used by\n  bi.revenue");

    // A dataset that only reads the table does not make its name ambiguous. A second table does.
    push(&project, "bi", &[dashboard("payments").reads("postgresql://wh/dw.marts.payments")])
        .exits(0);
    project.run(&["show", "payments"]).exits(0).says(PAYMENTS);
    push(&project, "bi", &[table("copy.payments", &["id"])]).exits(0);
    project.run(&["show", "payments"]).exits(1).says("ambiguous").never_says("models");

    push(&project, "models", &[]).exits(0);
    project
        .run(&["show", PAYMENTS])
        .never_says("settled")
        .never_says("models")
        .never_says("Primary");
}

#[test]
fn search_gives_one_result_for_what_either_entry_matches() {
    let project = warehouse();
    for query in [
        "payments",
        "settled",
        "settled nightly",
        "label=gold nightly",
        "refunds system=postgresql",
        "finance",
        "which payments are settled?",
    ] {
        assert_eq!(found(&project, query), [PAYMENTS], "{query}");
    }
    assert_eq!(found(&project, "payments -settled"), [""; 0]);
    assert_eq!(found(&project, "raw_charges"), ["wh.dw.raw.charges"]);
    assert_eq!(
        found(&project, "type=table described=false"),
        ["wh.dw.marts.people", "wh.dw.raw.charges"]
    );
    let all = project.json(&["search", "type=table"]);
    assert_eq!(all["counts"]["sources"], json!({ "models": 3, "wh": 3 }));
    assert_eq!([&all["totalSize"], &all["counts"]["types"]["table"]], [3, 3]);
    let hit = &project.json(&["search", "nightly"])["results"][0];
    assert_eq!(hit["description"], "One row for each settled payment.");
}

#[test]
fn curation_on_either_entry_shows_on_both_and_is_edited_and_removed_through_either() {
    let project = warehouse();
    project.run(&["glossary", "add", "words"]).exits(0);
    project.run(&["glossary", "add", "words/receipt"]).exits(0);
    for (one, other) in
        [("models.payments@id", "wh.payments@ID"), ("wh.payments@ID", "models.payments@id")]
    {
        project.describe(one, "First");
        assert_eq!(project.description(other).unwrap(), "First");
        project.describe(other, "Second");
        assert_eq!([one, other].map(|it| project.description(it).unwrap()), ["Second", "Second"]);
        project.run(&["aspect", "rm", other, "overview"]).exits(0);
        assert_eq!(project.description(one), None);

        project.run(&["link", "add", "definition", one, "term:words/receipt"]).exits(0);
        project.run(&["show", other]).says("term:words/receipt");
        project
            .run(&["link", "add", "definition", other, "term:words/receipt"])
            .exits(1)
            .says("already exists");
        let hit = &project.json(&["search", "receipt type=table"])["results"];
        assert_eq!((hit.as_array().unwrap().len(), &hit[0]["matchedColumns"]), (1, &json!(["ID"])));
        project.run(&["link", "rm", "definition", other, "term:words/receipt"]).exits(0);
        project.run(&["show", one]).never_says("receipt");
    }
}

#[test]
fn a_describers_join_can_be_rejected_on_the_tables_and_shows_once_beside_their_own() {
    let project = warehouse();
    let joins = |entry: &str| {
        shown_links(&project, entry).iter().filter(|it| it.contains("schema-join")).count()
    };
    project.run(&["join", "reject", "payments@buyer", "people@id"]).exits(0);
    assert_eq!([joins("payments"), joins("models.payments"), joins("people")], [0, 0, 0]);
    project.run(&["join", "unreject", "models.payments@buyer", "models.people@id"]).exits(0);
    assert_eq!(joins("people"), 1);
    let mut tables = warehouse_tables();
    tables[0] = tables[0].clone().refers("buyer", &id("dw.marts.people"), "id");
    push(&project, "wh", &tables).exits(0);
    let shown = project.run(&["show", "payments"]).out;
    assert_eq!(shown.matches("(buyer) -> wh.dw.marts.people (id)").count(), 1, "{shown}");
}

fn queries(shown: &Value) -> String {
    let all = aspect(shown, "queries")["queries"].as_array().into_iter().flatten();
    all.map(|query| format!("{}\n", query["sql"].as_str().unwrap())).collect()
}

#[test]
fn insights_use_a_describers_keys_joins_and_marks_and_follow_their_changes() {
    let project = sources(&WAREHOUSE);
    push(&project, "wh", &warehouse_tables()).exits(0);
    project.run(&["insights", "wh", "--publish"]).exits(0);
    let generated = || queries(&project.json(&["show", "wh.people"]));
    assert!(!generated().contains("JOIN"));
    push(&project, "models", &models()).exits(0);
    assert!(
        generated().contains(r#"JOIN "marts"."people""#) && generated().contains("nickname"),
        "{}",
        generated()
    );
    assert_eq!(queries(&project.json(&["show", "models.people"])), generated());

    project
        .run(&["aspect", "set", "models.people@nickname", "sensitivity", r#"{"kind": "OTHER"}"#])
        .exits(0);
    assert!(!generated().contains("nickname"), "{}", generated());
    let mut without_join = models();
    without_join[0] = model("payments", "dw.marts.payments", &["id", "buyer"]);
    push(&project, "models", &without_join).exits(0);
    assert!(!generated().contains("JOIN"), "{}", generated());
}

#[test]
fn without_describes_a_models_sql_has_its_tables_name_and_an_inlined_one_gets_none() {
    let project = sources(&[("models", "")]);
    let mut all = models();
    all.push(model("inlined", "", &["id", "person_id"]).addresses(&[]).refers(
        "person_id",
        &id("project.people"),
        "id",
    ));
    push(&project, "models", &all).exits(0);
    project.run(&["insights", "models", "--publish"]).exits(0);
    let sql = queries(&project.json(&["show", "people"]));
    assert!(
        sql.contains(r#"FROM "marts"."payments""#)
            && !sql.contains("project")
            && !sql.contains("inlined"),
        "{sql}"
    );
    assert_eq!(queries(&project.json(&["show", "inlined"])), "");
    project.run(&["show", "people"]).says("Referred to by\n  models.project.inlined");
}

#[test]
fn the_api_the_console_and_mcp_show_the_same_and_what_is_sent_back_stays_where_it_was() {
    let daemon = Daemon::start(warehouse());
    let user = daemon.anyone();
    let table = full_name("wh", "dw.marts.payments");
    let entry = user.get(&format!("{table}?view=ALL"));
    let shown = daemon.project.json(&["show", "payments"]);
    assert_eq!(entry["entrySource"]["description"], "One row for each settled payment.");
    for id in ["schema", "contacts"] {
        assert_eq!(aspect(&entry, id), aspect(&shown, id));
    }
    assert_eq!(aspect(&entry, "schema")["fields"][2]["description"], "After refunds.");
    let mut listed = Vec::new();
    let mut token = String::new();
    loop {
        let page =
            user.get(&format!("{L}:lookupEntryLinks?entry={table}&pageSize=3&pageToken={token}"));
        listed.extend(page["entryLinks"].as_array().unwrap().iter().map(spelled));
        let Some(next) = page["nextPageToken"].as_str() else { break };
        token = next.into();
    }
    listed.sort();
    let mut links = shown_links(&daemon.project, "payments");
    links.sort();
    assert_eq!((listed.len(), &listed), (4, &links));

    let before = daemon.project.export();
    user.call("PATCH", &format!("{table}?aspectKeys=*@*&deleteMissingAspects=true"), &entry)
        .is(200);
    assert_eq!(daemon.project.export(), before);

    user.ask(&format!("/{table}"))
        .is(200)
        .says("One row for each settled payment.")
        .says("From models")
        .says("Described by");
    user.ask(&format!("/{table}?tab=relationships")).says("people");
    user.ask(&format!("/{L}/entryGroups/@wh?tab=relationships")).says("buyer");
    let looked_up = user.tool("lookup_entry", json!({ "entry": "payments" }));
    assert_eq!(looked_up["description"], "One row for each settled payment.");
    assert_eq!(looked_up["describedBy"], json!(["models.project.payments"]));
    let path = user.tool("find_join_path", json!({ "from": "models.payments", "to": "people" }));
    assert!(
        path["fromClause"].as_str().unwrap().starts_with(r#"FROM "marts"."payments""#),
        "{path}"
    );
    let model = full_name("models", "project.payments");
    let context = user.post(&format!("{L}:lookupContext"), json!({ "resources": [model] }));
    assert!(context.to_string().contains("sqlName: dw.marts.payments"), "{context}");
}
