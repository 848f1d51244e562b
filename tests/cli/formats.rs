//! Stores as released versions wrote them. Their files in `tests/fixtures` never change.

use std::path::Path;

use serde_json::{Value, json};

use crate::daemon::receiver::{Receiver, briefly};
use crate::daemon::{Daemon, L, table};
use crate::project::{Project, STORE};

fn kept(name: &str) -> Vec<u8> {
    std::fs::read(Path::new("tests/fixtures/store-1").join(name)).unwrap()
}

fn text(name: &str) -> String {
    String::from_utf8(kept(name)).unwrap()
}

/// A project with a store of format 1 that nothing has opened yet, and the receiver of its feed.
fn format_1() -> (Project, Receiver) {
    let (mut project, receiver) = (Project::empty(), Receiver::start());
    project.env.push(("HOOK", receiver.server.url.clone()));
    project.write("catalog.toml", kept("catalog.toml"));
    project.write("shop.db", std::fs::read("examples/shop.db").unwrap());
    if project.database.is_some() {
        project.tamper(&text("postgres.sql"));
    } else {
        std::fs::create_dir(project.path(".tributary")).unwrap();
        project.write(STORE, kept("catalog.db"));
    }
    (project, receiver)
}

#[test]
fn a_store_that_format_1_left_unreadable_or_unsound_recovers() {
    let (project, _receiver) = format_1();
    let deep = "{\"child\":".repeat(122) + "{}" + &"}".repeat(122);
    let diff = format!(
        r#","diff":{{"aspects":[{{"key":"local.global.tree","change":"CREATE","fields":[{{"field":"child","from":null,"to":{deep}}}]}}]}}}}"#
    );
    project.tamper(&format!(
        "INSERT INTO published SELECT entry_group, 9999, revision FROM published LIMIT 1;
         UPDATE changes SET detail = substr(detail, 1, length(detail) - 1) || '{diff}'
         WHERE detail LIKE '{{\"change\":\"CREATE\",\"resource\":\"entry\"%tables/orders\"%' AND detail NOT LIKE '%\"diff\"%'"
    ));
    project.run(&["verify"]).exits(0);
    project.run(&["changes"]).exits(0).never_says("damaged");
    project.run(&["history", "orders", "-n", "1000"]).exits(0).says("tree child");
}

#[test]
fn the_views_of_format_1_have_lineage_after_a_sync_that_leaves_them_alone() {
    let (project, _receiver) = format_1();
    project.sync(0);
    project.run(&["lineage", "customer_revenue@revenue"]).exits(0).says("orders@");
}

#[test]
fn a_description_that_a_person_wrote_in_format_1_outlasts_the_next_run() {
    let (project, _receiver) = format_1();
    // Format 1 kept it in the layer of insights. Only a column's text, so the index is not affected.
    project.tamper(
        r#"UPDATE layers SET data = '{"fields":[{"description":"Mine","name":"id"}]}'
           WHERE aspect_type LIKE '%.descriptions' AND entry IN (SELECT key FROM entries WHERE leaf = 'reviews')"#,
    );
    project.sync(0);
    assert_eq!(project.description("reviews@id").unwrap(), "Mine");
    let generated = project.json(&["show", "products@id"]);
    assert_eq!(generated["descriptions"][0]["writer"], "insights");
}

/// Changes a generated aspect of `products` as a person did in format 1: in the layer of insights,
/// and with the old value of `field` in the log.
fn edit_in_format_1(project: &Project, aspect: &str, [old, new]: [&str; 2], logged: (&str, Value)) {
    let change = json!({"field": logged.0, "from": logged.1, "to": null});
    let aspects = json!([{"key": format!("dataplex-types.global.{aspect}"), "change": "UPDATE", "fields": [change]}]);
    let detail = json!({"change": "UPDATE", "resource": "entry", "name": table("products"), "diff": {"aspects": aspects}});
    project.tamper(&format!(
        "UPDATE layers SET data = replace(data, '{old}', '{new}')
         WHERE aspect_type LIKE '%.{aspect}' AND entry IN (SELECT key FROM entries WHERE leaf = 'products');
         INSERT INTO changes SELECT (SELECT max(sequence) + 1 FROM changes), (SELECT max(time) FROM changes),
           'user:ann', NULL, entry_group, key, NULL, '{detail}' FROM entries WHERE leaf = 'products'"
    ));
}

#[test]
fn of_insights_that_a_person_edited_in_format_1_only_the_edits_become_theirs() {
    let (project, _receiver) = format_1();
    let unique = "No two rows have the same value.";
    let fields = json!([
        {"description": "Identifies each row. Joined by order_items.product_id and reviews.product_id.", "name": "id"},
        {"description": unique, "name": "sku"},
        {"description": "Refers to categories.id.", "name": "category_id"},
    ]);
    edit_in_format_1(&project, "descriptions", [unique, "My text"], ("fields", fields));
    let question = "How many rows does products have?";
    let first = json!({"description": question, "source": "AGENT", "sql": "SELECT count(*) AS \"row_count\"\nFROM \"products\""});
    let cut = format!(r#"[{first},{{"description":"What do…"#);
    edit_in_format_1(&project, "queries", [question, "My question"], ("queries", cut.into()));
    project.tamper(
        r#"UPDATE links SET claims = replace(claims, '"inferenceSource":"AGENT"', '"description":"My join","inferenceSource":"AGENT"')
           WHERE claims NOT LIKE '%"writer":"source"%' AND claims NOT LIKE '%"writer":"person"%'"#,
    );
    project.sync(0);
    project.publish("shop");
    project.run(&["verify"]).exits(0);
    let writer = |name| project.json(&["show", name])["descriptions"][0]["writer"].clone();
    assert_eq!(project.description("products@sku").unwrap(), "My text");
    assert_eq!(["products@sku", "products@id"].map(writer), ["person", "insights"]);
    let queries = project.aspect("products", "queries");
    let own = queries["queries"].as_array().unwrap().iter().filter(|one| one["source"] == "USER");
    assert_eq!(Vec::from_iter(own.map(|one| &one["description"])), ["My question"]);
    assert!(project.export().contains("My join"));
}

#[test]
fn the_descriptions_that_a_source_gave_in_format_1_do_not_become_a_persons() {
    let (project, _receiver) = format_1();
    // The upgrade looks at `reviews` for its `queries`, which lose their stamp here.
    project.tamper(
        r#"UPDATE layers SET data = replace(data, '"job":{', '"job": {') WHERE aspect_type LIKE '%.queries';
           UPDATE layers SET writer = 1, data = '{"fields":[{"description":"Theirs","name":"id"}]}'
           WHERE aspect_type LIKE '%.descriptions' AND entry IN (SELECT key FROM entries WHERE leaf = 'reviews')"#,
    );
    let shown = project.json(&["show", "reviews@id"]);
    assert_eq!(project.description("reviews@id").unwrap(), "Theirs");
    assert_ne!(shown["descriptions"][0]["writer"], "person");
    // The generated texts come back, which the search index still has.
    project.sync(0);
}

#[test]
fn the_credentials_that_format_1_kept_are_masked_when_it_is_opened() {
    let (project, _receiver) = format_1();
    // No sync would replace these: the first entry is removed, and the second out of scope.
    project.tamper(
        r#"UPDATE entries SET entry_source = '{"description":"pwd=Sup3r",' || substr(entry_source, 2)
           WHERE state = 1 OR leaf = 'left_out'"#,
    );
    project.tamper(
        r#"UPDATE layers SET data = replace(data, '"name":"body"', '"name":"body","defaultValue":"Sup3r"')
           WHERE aspect_type LIKE '%.schema';
           UPDATE layers SET data = replace(data, '"name":"body"', '"name":"body_secret"') WHERE aspect_type LIKE '%.schema'"#,
    );
    let export = project.export();
    assert!(export.matches("pwd=***").count() > 1 && !export.contains("Sup3r"));
    assert!(export.contains(r#""defaultValue":"***""#));
    project.run(&["changes"]).never_says("Sup3r");
    project.run(&["history", "left_out"]).says("upgrade").never_says("Sup3r");
}

#[test]
fn the_sampled_values_that_format_1_published_go_with_the_first_sync() {
    let (project, _receiver) = format_1();
    // The profile of `reviews` becomes one that was published alone, which no sync redoes.
    project.tamper(
        "DELETE FROM published WHERE entry IN (SELECT key FROM entries WHERE leaf = 'reviews')",
    );
    let commonest = |table: &str, column: &str| {
        project.aspect(table, "data-profile")["fields"][column]["topN"].is_array()
    };
    assert!(commonest("orders", "customer_id"));
    project.sync(0);
    let columns = [("orders", "status"), ("orders", "customer_id"), ("reviews", "body")];
    assert_eq!(columns.map(|(table, column)| commonest(table, column)), [true, false, false]);
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let (project, receiver) = format_1();
    project.run(&["verify"]).exits(0);
    assert!(project.export() == text("export.jsonl"));
    assert!(project.run(&["changes"]).out == text("changes.jsonl"));
    assert_eq!(project.search("aspect:pii.level=HIGH"), ["customers"]);
    assert_eq!(project.json(&["runs"])["runs"].as_array().unwrap().len(), 2);
    assert_eq!(project.json(&["show", "left_out"])["outOfScope"], true);

    let daemon = Daemon::start(project);
    daemon.user("sam").get(&table("orders"));
    daemon.user("ops").get(&format!("{L}/dataScans/orders"));
    daemon.until(|| !receiver.taken().is_empty());
    assert_eq!(briefly(&receiver.taken()[..1]), ["UPDATE orders"]);
    assert_eq!(daemon.project.sync(0), "outOfScope 1, unchanged 9");
}

#[test]
fn the_scans_jobs_and_operations_of_earlier_formats_read_as_they_did() {
    let fixture = |name| std::fs::read_to_string(format!("tests/fixtures/documents-2/{name}"));
    let (project, _receiver) = format_1();
    project.tamper(&fixture("documents.sql").unwrap());
    let daemon = Daemon::start(project);
    let ops = daemon.user("ops");
    for line in fixture("replies.jsonl").unwrap().lines() {
        let expected: Value = serde_json::from_str(line).unwrap();
        let path = expected["path"].as_str().unwrap();
        let mut replies = [ops.get(path), expected["reply"].clone()];
        // An import's result now has the time at which its job ended, and no time of its own.
        for job in replies.iter_mut().filter_map(|reply| reply.get_mut("metadataJobs")) {
            job[1]["importResult"]["updateTime"].take();
        }
        assert_eq!(replies[0], replies[1], "{path}");
    }
    let nightly = ops.get(&format!("{L}/dataScans/nightly"));
    assert_eq!(
        nightly["executionSpec"]["trigger"]["schedule"]["cron"],
        "CRON_TZ=Europe/Paris 0 3 29 2 *"
    );
    ops.post(&format!("{L}/dataScans/profile:run"), json!({}));
    daemon.until(|| {
        ops.get(&format!("{L}/dataScans/profile?view=FULL"))["dataProfileResult"]["scope"]
            .is_string()
    });
}

#[test]
fn a_damaged_document_of_an_earlier_format_does_not_keep_the_daemon_from_starting() {
    for damage in ["{}", "not JSON"] {
        let (project, _receiver) = format_1();
        project.tamper(&format!("UPDATE documents SET data = '{damage}', expire_time = NULL WHERE collection = 'operations'"));
        let daemon = Daemon::start(project);
        daemon.user("ops").get(&format!("{L}/dataScans/orders"));
        assert!(daemon.log().contains("a damaged document is left out"), "{}", daemon.log());
    }
}
