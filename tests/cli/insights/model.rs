//! A language model that is scripted to lie, and to fail.

use serde_json::{Value, json};

use super::{SAMPLED, SHOP, rows, synced};
use crate::fake::http::{Reply, Server, reply};
use crate::project::Project;

fn completion(content: impl ToString) -> Reply {
    reply(200, json!({"choices": [{"message": {"content": content.to_string()}}]}))
}

fn configure(project: &Project, server: &Server, more: &str) {
    let model = format!(
        "[insights.model]\nurl = '{}/v1'\nmodel = 'm'\napi_key = 'sk-hunter2'\nconcurrency = 1\n{more}",
        server.url
    );
    project.source("sqlite:db.sqlite", &format!("{SAMPLED}\n{model}"));
}

fn shop(server: &Server, more: &str) -> Project {
    let filled = rows("customers", 20, "n, 'Ann Example', 'gold'")
        + &rows("orders", 20, "n, n, 'SPRING', 5");
    let project = synced(&format!("{SHOP}{filled}"), "");
    configure(&project, server, more);
    project
}

#[test]
fn only_what_holds_up_of_a_reply_is_kept() {
    let sound = "select c.code, sum(total) as spent from orders o join customers c on c.id = o.customer_id /*! x */ group by code order by spent";
    let lies = [
        "DROP TABLE orders",
        "SELECT 1 FROM orders; DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT id FROM gone",
        "SELECT id INTO copy FROM orders",
        "SELECT id FROM orders FOR UPDATE",
        "SELECT id FROM invoices",
        "SELECT discount FROM orders",
        "SELECT id FROM orders WHERE EXISTS (SELECT 1 FROM customers WHERE tier = 1)",
        "SELECT o.name FROM orders o, customers c",
        "SELECT id FROM orders, customers",
        "SELECT id FROM orders ORDER BY missing",
        "SELECT load_extension('x') FROM orders",
        "SELECT name FROM orders, pragma_table_info('orders')",
        "SELECT id FROM orders WHERE id = ?",
        "SELECT upper(name) AS who FROM customers",
        "SELECT 1",
        "not SQL",
    ];
    let queries: Vec<_> =
        [sound].iter().chain(&lies).map(|sql| json!({"question": "What?", "sql": sql})).collect();
    let columns = [
        ("total", "What was charged."),
        ("coupon", "The coupon of the order."),
        ("invented", "Not there."),
    ];
    let columns =
        columns.map(|(name, description)| json!({"name": name, "description": description}));
    let server = Server::start(move |_| {
        completion(
            json!({"description": "Checkouts.\u{1b}", "columns": columns, "queries": queries}),
        )
    });
    let project = shop(&server, "");
    let report = project
        .run(&["insights", "orders", "--json"])
        .exits(0)
        .says("dropped 17 of the model's queries")
        .json();

    assert!(report["description"].as_str().unwrap().starts_with("Checkouts. A fact table"));
    let text = report["columns"].to_string();
    assert!(
        text.contains("What was charged.")
            && !text.contains("The coupon")
            && !text.contains("invented"),
        "{text}"
    );
    let kept: Vec<&Value> = report["queries"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|query| query["description"] == "What?")
        .collect();
    assert_eq!(kept.len(), 1);
    assert_eq!(
        kept[0]["sql"],
        r#"SELECT c.code, sum(total) AS spent FROM "orders" o JOIN "customers" c ON c.id = o.customer_id GROUP BY code ORDER BY spent"#
    );
    let request = server.requests().remove(0);
    assert_eq!(
        (request.path(), request.header("authorization")),
        ("/v1/chat/completions", "Bearer sk-hunter2")
    );
    assert!(request.body.contains(r#""type":"json_schema""#));
}

#[test]
fn values_go_to_the_model_only_by_opt_in_and_personal_ones_never() {
    let server = Server::start(|_| completion(json!({"description": "Words."})));
    for (more, is_sent) in [("", false), ("send_values = true", true)] {
        shop(&server, more).publish("db");
        let sent: String = server.requests().into_iter().map(|request| request.body).collect();
        assert_eq!(
            ["SPRING", "gold", "Ann Example"].map(|value| sent.contains(value)),
            [false, is_sent, false]
        );
    }
}

#[test]
fn a_wide_tables_schema_has_no_bounds_for_gemini_to_refuse() {
    let server = Server::start(|request| match request.body.contains("\"max") {
        true => reply(400, json!([{"error": {"message": "too many states for serving"}}])),
        false => completion(json!({"description": "Words."})),
    });
    let columns: Vec<String> = (0..120).map(|n| format!("c{n} TEXT")).collect();
    let project = synced(&format!("CREATE TABLE wide ({})", columns.join(", ")), "");
    configure(&project, &server, "");
    let report = project.json(&["insights", "wide"]);
    assert!(report["description"].as_str().unwrap().starts_with("Words."), "{report}");
}

#[test]
fn an_unchanged_table_is_not_asked_about_again() {
    let server = Server::start(|_| completion(json!({"description": "Words."})));
    let project = shop(&server, "");
    project.found("db");
    assert_eq!(server.requests().len(), 3);
    project.sql("DELETE FROM orders WHERE id > 5");
    project.publish("db");
    assert_eq!(server.requests().len(), 0);
    assert!(project.description("orders").unwrap().starts_with("Words."));

    project.sql("ALTER TABLE orders ADD COLUMN note TEXT");
    project.sync(0);
    assert_eq!(server.requests().len(), 2, "the table, and its namespace");
    assert!(project.description("customers").unwrap().starts_with("Words."));
}

#[test]
fn when_the_model_fails_the_built_in_results_stand() {
    let idle = Server::start(|_| Reply::Hang);
    let project = shop(&idle, "");
    project.source("sqlite:db.sqlite", SAMPLED);
    let built_in = project.json(&["insights", "orders"]);
    for (answer, why) in [
        (
            reply(400, json!({"error": {"message": "no such model, sk-hunter2"}})),
            "status 400: no such model, ***",
        ),
        (reply(401, ""), "check `api_key`"),
        (reply(200, "<html>"), "its reply is no chat completion"),
        (completion("{\"description\": \"cut sh"), "not the JSON that was asked for"),
        (Reply::Hang, "`insights.model.timeout`"),
    ] {
        let server = Server::start(move |_| answer.clone());
        configure(&project, &server, "timeout = '1s'");
        let report = project
            .run(&["insights", "orders", "--json"])
            .exits(0)
            .says("warning: the model failed")
            .says(why)
            .json();
        assert_eq!(
            (&report["description"], &report["queries"]),
            (&built_in["description"], &built_in["queries"])
        );
    }
}
