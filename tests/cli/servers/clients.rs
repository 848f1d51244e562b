//! Flight, MCP and feeds, with the clients that their users have.

use std::process::Command;

use serde_json::json;

use super::{python, setting};
use crate::daemon::{Daemon, principal, token};
use crate::fake::http::{Server, reply};
use crate::project::{Project, Ran};

/// The sample shop with its insights, for `admin` and for `outsider`, who may see nothing.
fn guarded(more: &str) -> Daemon {
    let project = Project::shop();
    project.configure(&format!(
        "{}{}{more}",
        principal("admin", &["admin"]),
        principal("outsider", &[])
    ));
    project.run(&["insights", "shop", "--publish"]).exits(0);
    Daemon::start(project)
}

#[test]
#[ignore = "needs servers"]
fn pyarrow_reads_every_flight_and_pushes_over_tls() {
    let folder = setting("TEST_CERTIFICATES");
    let daemon = guarded(&format!(
        "[sources.lake]\nconnector = \"push\"\n[serve]\nflight = \"127.0.0.1:0\"\ntls = {{ cert = \"{folder}/server.pem\", key = \"{folder}/server.key\" }}"
    ));
    let urls = [&daemon.flight, &daemon.url].map(|url| url.replace("127.0.0.1", "localhost"));
    let mut client = python("flight_client.py");
    client.args(urls).args(["admin", "outsider"].map(token)).arg(format!("{folder}/ca.pem"));
    Ran::of(&mut client).exits(0).says("every flight landed");
}

#[test]
#[ignore = "needs servers"]
fn the_audit_in_the_manual_finds_personal_columns() {
    let project = Project::shop();
    project.configure("[serve]\nflight = \"127.0.0.1:0\"");
    project.run(&["insights", "shop", "--publish"]).exits(0);
    let (daemon, manual) =
        (Daemon::start(project), std::fs::read_to_string("docs/guides/flight.md").unwrap());
    let audit = manual.split("```python\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(audit.lines().count(), 5);
    let audit = audit.replace("grpc://127.0.0.1:8815", &daemon.flight);
    let mut python = Command::new(setting("TEST_PYTHON"));
    Ran::of(python.args(["-c", &audit]).env("no_proxy", "127.0.0.1"))
        .exits(0)
        .says("shop.main.customers")
        .says("EMAIL");
}

#[test]
#[ignore = "needs servers"]
fn the_python_mcp_client_uses_every_tool_on_each_transport() {
    let daemon = guarded("[glossaries.words.terms.purchase]\ndisplay_name = \"Purchase\"");
    daemon.project.describe("orders", "What was bought");
    daemon.project.run(&["link", "add", "definition", "orders", "term:words/purchase"]).exits(0);
    let mut client = python("mcp_client.py");
    client
        .args([env!("CARGO_BIN_EXE_tributary"), &daemon.url])
        .args(["admin", "outsider"].map(token));
    Ran::of(client.current_dir(daemon.project.path(""))).exits(0).says("every tool answered");
}

#[test]
#[ignore = "needs servers"]
fn the_standard_webhooks_library_verifies_a_message() {
    const SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZmdoaWprbG1u";
    let (receiver, mut requests) = (Server::start(|_| reply(200, "")), Vec::new());
    let daemon =
        Daemon::shop(&format!("[feeds.it]\nwebhook = \"{}\"\nsecret = \"{SECRET}\"", receiver.url));
    daemon.project.describe("orders", "New");
    daemon.until(|| {
        requests = receiver.requests();
        !requests.is_empty()
    });
    let verify = "import json, sys, standardwebhooks as it; print(it.Webhook(sys.argv[1]).verify(sys.argv[2], json.loads(sys.argv[3])))";
    let (body, headers) = (&requests[0].body, json!(requests[0].headers).to_string());
    let verify = |body: &str| {
        Ran::of(Command::new(setting("TEST_PYTHON")).args(["-c", verify, SECRET, body, &headers]))
    };
    verify(body).exits(0).says("tables/orders");
    verify(&body.replace("orders", "others")).exits(1).says("signature");
}

#[test]
#[ignore = "needs servers"]
fn googles_pubsub_client_gets_each_change_from_the_emulator() {
    let (mut project, emulator) = (Project::shop(), setting("TEST_PUBSUB"));
    project.env.push(("PUBSUB_EMULATOR_HOST", emulator.clone()));
    project.configure("[feeds.declared]\npubsub_topic = \"projects/test/topics/declared\"\n[serve.feeds]\nallow_topics = [\"projects/test/topics/*\"]");
    let daemon = Daemon::start(project);
    let mut client = python("pubsub_client.py");
    Ran::of(client.arg(&daemon.url).env("PUBSUB_EMULATOR_HOST", emulator))
        .exits(0)
        .says("every message came");
}
