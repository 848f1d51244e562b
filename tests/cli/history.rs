//! What `history` shows of each kind of change.

use serde_json::json;

use crate::project::Project;

#[test]
fn a_change_shows_wherever_it_is_in_a_long_text() {
    let project = Project::shop();
    project.sync(0);
    for (before, after) in [(25, 0), (250, 0), (250, 250)] {
        for word in ["daily", "hourly"] {
            let filler = "One row of an order. ";
            let text = format!("{}Loaded {word}. {}", filler.repeat(before), filler.repeat(after));
            project.describe("orders", &text);
        }
        project.run(&["history", "orders", "-n", "1"]).says("Loaded daily").says("Loaded hourly");
    }
}

#[test]
fn each_change_in_a_long_text_shows() {
    let project = Project::shop();
    project.sync(0);
    for (table, words) in [("orders", 120), ("reviews", 500)] {
        for (total, days) in [("gross", 30), ("net", 90)] {
            let text = format!("Total is {total}. {}Kept {days} days.", "word ".repeat(words));
            let data = json!({ "content": text }).to_string();
            project.run(&["aspect", "set", table, "overview", &data]).exits(0);
        }
        project
            .run(&["history", table])
            .says("content: \"Total is gross. word")
            .says("Kept 30 days.\" -> \"Total is net. word")
            .says("Kept 90 days.\"");
    }
    let history = project.json(&["history", "reviews"]);
    let logged = history["changes"][0]["diff"]["aspects"][0]["fields"][0]["to"].as_str().unwrap();
    assert!(logged.starts_with("Total is net.") && logged.ends_with("Kept 90 days."), "{logged}");
    assert!(logged.len() < 200, "{logged}");
}

#[test]
fn the_log_keeps_the_items_that_changed_in_a_long_list() {
    let project = Project::shop();
    project.sync(0);
    let link = |number| json!({ "url": format!("https://example.com/{number}") });
    for last in [200, 201] {
        let links: Vec<_> = (0..200).chain([last]).map(link).collect();
        let data = json!({ "content": "Orders", "links": links }).to_string();
        project.run(&["aspect", "set", "orders", "overview", &data]).exits(0);
    }
    assert_eq!(
        project.json(&["history", "orders"])["changes"][0]["diff"]["aspects"][0]["fields"],
        json!([{ "field": "links", "from": [link(200), "…"], "to": [link(201), "…"] }])
    );
}

#[test]
fn a_join_is_shown_in_words() {
    let project = Project::shop();
    project.sync(0);
    project.run(&["insights", "shop", "--publish"]).exits(0);
    project.run(&["join", "confirm", "reviews@customer_id", "customers@id"]).exits(0);
    project
        .run(&["history", "reviews"])
        .says("+ join main.reviews (customer_id) -> main.customers (id)")
        .never_says("{")
        .says("~ descriptions");
}

#[test]
fn a_glossary_has_the_changes_to_its_terms_and_not_to_others() {
    let project = Project::shop();
    for name in ["sales", "sales/revenue", "sales-eu", "sales-eu/vat"] {
        project.run(&["glossary", "add", name]).exits(0);
    }
    project.run(&["glossary", "rm", "sales/revenue"]).exits(0);
    project.run(&["history", "glossary:sales"]).says("- term:sales/revenue").never_says("vat");
}
