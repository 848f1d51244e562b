//! What must follow a write is recorded with it, so no door forgets it and no crash loses it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::receiver::{Receiver, SECRET, briefly};
use super::{Daemon, L, SHOP, silent_server, table};
use crate::fake::http::{Server, reply};
use crate::project::Project;

const MARK: &str = r#"{"kind": "OTHER"}"#;

fn published_shop() -> Project {
    let project = Project::shop();
    project.run(&["insights", "shop", "--publish"]).exits(0);
    assert!(queries_with_status(&project) > 0);
    project
}

/// How many published queries, of any entry, use `orders.status`.
fn queries_with_status(project: &Project) -> usize {
    let entries = project.exported("entry");
    let lists =
        entries.iter().map(|entry| &entry["aspects"]["dataplex-types.global.queries"]["data"]);
    let queries = lists.flat_map(|data| data["queries"].as_array().into_iter().flatten());
    let uses_it = |sql: &&str| sql.contains("\"status\"") && sql.contains("\"orders\"");
    queries.filter_map(|query| query["sql"].as_str()).filter(uses_it).count()
}

fn marked_orders() -> Value {
    let aspect = json!({ "data": serde_json::from_str::<Value>(MARK).unwrap() });
    json!({ "name": table("orders"), "aspects": { "dataplex-types.global.sensitivity@Schema.status": aspect } })
}

fn write_import(project: &Project) -> String {
    project.write("mark.jsonl", json!({ "entry": marked_orders() }).to_string());
    project.path("mark.jsonl").display().to_string()
}

#[test]
fn a_mark_takes_its_column_out_of_published_queries_whichever_command_writes_it() {
    let aspect = format!("sensitivity@status={MARK}");
    for by_import in [false, true] {
        let (project, daemon) = (published_shop(), Daemon::start(published_shop()));
        let file = write_import(&project);
        let command: &[&str] = if by_import {
            &["import", "--mode", "none", &file]
        } else {
            &["entry", "update", "orders", "--aspect", &aspect]
        };
        project.run(command).exits(0);
        assert_eq!(queries_with_status(&project), 0, "{command:?}");
        daemon.anyone().run(command).exits(0);
        daemon.until(|| queries_with_status(&daemon.project) == 0);
    }
}

#[test]
fn so_does_a_mark_that_a_metadata_job_imports() {
    let project = published_shop();
    write_import(&project);
    project.configure("[serve]\njobs_dir = \".\"");
    let daemon = Daemon::start(project);
    let spec = json!({ "sourceStorageUri": "gs://mark.jsonl", "entrySyncMode": "NONE" });
    daemon.anyone().post(&format!("{L}/metadataJobs"), json!({ "importSpec": spec }));
    daemon.until(|| queries_with_status(&daemon.project) == 0);
}

#[test]
fn a_mark_that_a_daemon_takes_just_before_it_dies_is_followed_up_by_the_next() {
    let project = published_shop();
    let plain = project.read("catalog.toml");
    // A model that never answers keeps the first daemon from redoing anything.
    let (_model, port) = silent_server();
    project
        .configure(&format!("[insights.model]\nurl = 'http://127.0.0.1:{port}/v1'\nmodel = 'm'"));
    let mut daemon = Daemon::start(project);
    daemon.anyone().call("PATCH", &table("orders"), &marked_orders()).is(200);
    daemon.stop("KILL");
    assert!(queries_with_status(&daemon.project) > 0);
    daemon.project.write("catalog.toml", plain);
    daemon.start_again();
    daemon.until(|| queries_with_status(&daemon.project) == 0);
}

#[test]
fn a_mark_is_heeded_where_syncs_leave_insights_alone() {
    let project = published_shop();
    project.configure("[defaults]\ninsights.publish = false");
    project.run(&["aspect", "set", "orders@status", "sensitivity", MARK]).exits(0);
    assert_eq!(queries_with_status(&project), 0);
    assert!(!project.aspect("orders", "queries").is_null());
}

#[test]
fn what_else_was_outdated_there_is_redone_once_syncs_may() {
    let project = Project::shop();
    let plain = project.read("catalog.toml");
    project.run(&["aspect", "set", "orders@status", "sensitivity", MARK]).exits(0);
    project.run(&["insights", "shop", "--publish"]).exits(0);
    project.configure("[defaults]\ninsights.publish = false");
    project.run(&["aspect", "rm", "orders@status", "sensitivity"]).exits(0);
    project.run(&["aspect", "set", "categories@name", "sensitivity", MARK]).exits(0);
    let uses_status = || project.aspect("orders", "queries").to_string().contains("status");
    assert!(!uses_status());
    project.write("catalog.toml", plain);
    project.sync(0);
    assert!(uses_status());
}

#[test]
fn a_mark_is_heeded_by_queries_that_a_scan_published_alone() {
    for target in ["shop.orders", "shop"] {
        let daemon = Daemon::shop("");
        let user = daemon.anyone();
        let spec = json!({ "catalogPublishingEnabled": true, "generationScopes": ["SQL_QUERIES"] });
        let scan = json!({ "data": { "resource": target }, "dataDocumentationSpec": spec });
        user.post(&format!("{L}/dataScans?dataScanId=queries"), scan);
        user.ended(&user.post(&format!("{L}/dataScans/queries:run"), json!({}))["job"]);
        assert!(queries_with_status(&daemon.project) > 0);
        user.call("PATCH", &table("orders"), &marked_orders()).is(200);
        daemon.until(|| queries_with_status(&daemon.project) == 0);
        assert!(!daemon.project.aspect("orders", "queries").is_null());
        assert!(daemon.project.aspect("orders", "descriptions").is_null());
    }
}

/// A language model that keeps its callers waiting while it is held, and then refuses them.
struct SlowModel {
    server: Server,
    is_asked: Arc<AtomicBool>,
    is_held: Arc<AtomicBool>,
}

impl SlowModel {
    fn start() -> Self {
        let is_held = Arc::new(AtomicBool::new(true));
        let is_asked = Arc::new(AtomicBool::new(false));
        let (held, asked) = (is_held.clone(), is_asked.clone());
        let server = Server::start(move |_| {
            asked.store(true, Ordering::Relaxed);
            while held.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(10));
            }
            reply(400, "")
        });
        Self { server, is_asked, is_held }
    }

    fn configuration(&self) -> String {
        format!("[insights.model]\nurl = '{}/v1'\nmodel = 'm'", self.server.url)
    }
}

#[test]
fn a_sync_that_outlasts_the_wait_of_a_mark_follows_it_up() {
    let project = published_shop();
    let model = SlowModel::start();
    project.configure(&model.configuration());
    let shop = rusqlite::Connection::open(project.path("shop.db")).unwrap();
    shop.execute_batch("ALTER TABLE orders ADD COLUMN note TEXT").unwrap();
    std::thread::scope(|scope| {
        let sync = scope.spawn(|| project.run(&["sync"]));
        while !model.is_asked.load(Ordering::Relaxed) && !sync.is_finished() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let mark = project.run(&["aspect", "set", "orders@status", "sensitivity", MARK]);
        model.is_held.store(false, Ordering::Relaxed);
        mark.exits(0).says("until a run that is under way ends");
    });
    assert_eq!(queries_with_status(&project), 0);
}

#[test]
fn a_mark_that_is_made_while_insights_run_is_not_overwritten_by_them() {
    let model = SlowModel::start();
    let SlowModel { is_asked, is_held, .. } = &model;
    let daemon = Daemon::shop(&model.configuration());
    std::thread::scope(|scope| {
        scope.spawn(|| daemon.project.run(&["insights", "shop", "--publish"]));
        daemon.until(|| is_asked.load(Ordering::Relaxed));
        daemon.anyone().call("PATCH", &table("orders"), &marked_orders()).is(200);
        is_held.store(false, Ordering::Relaxed);
    });
    assert!(!daemon.project.aspect("orders", "queries").is_null());
    daemon.until(|| queries_with_status(&daemon.project) == 0);
}

/// The shop, with a feed and a scan that were made through the API and name their source.
fn with_feed_and_scan(receiver: &Receiver) -> Daemon {
    let host = receiver.server.url.trim_start_matches("http://");
    let daemon =
        Daemon::shop(&format!("[serve.feeds]\nallow_hosts = [\"{host}\"]\nsecret = \"{SECRET}\""));
    let feed = json!({ "scope": { "entryGroups": [SHOP] }, "webhook": receiver.server.url });
    daemon.anyone().post(&format!("{L}/metadataFeeds?metadataFeedId=shop"), feed);
    let scan = json!({ "data": { "resource": "shop.orders" }, "dataDocumentationSpec": {} });
    daemon.anyone().post(&format!("{L}/dataScans?dataScanId=orders"), scan);
    daemon
}

#[test]
fn feeds_and_scans_follow_a_renamed_source() {
    let receiver = Receiver::start();
    let mut daemon = with_feed_and_scan(&receiver);
    daemon.stop("TERM");
    daemon.project.run(&["source", "rename", "shop", "store"]).exits(0);
    let configuration = String::from_utf8(daemon.project.read("catalog.toml")).unwrap();
    daemon.project.write("catalog.toml", configuration.replace("sources.shop", "sources.store"));
    daemon.project.describe("orders", "New");
    daemon.start_again();
    let user = daemon.anyone();
    daemon.until(|| briefly(&receiver.taken()).contains(&"UPDATE orders".into()));
    user.ask(&format!("{L}/metadataFeeds/shop")).says("@store").never_says("@shop");
    user.ask(&format!("{L}/dataScans/orders")).says("@store/entries");
    let job = user.post(&format!("{L}/dataScans/orders:run"), json!({}));
    assert_eq!(user.ended(&job["job"])["state"], "SUCCEEDED");
}

#[test]
fn a_source_keeps_its_name_if_its_feeds_cannot_follow() {
    let mut daemon = with_feed_and_scan(&Receiver::start());
    daemon.stop("TERM");
    daemon.project.may_be_damaged = true;
    daemon.project.tamper("UPDATE documents SET data = '{}' WHERE collection = 'metadataFeeds'");
    daemon.project.run(&["source", "rename", "shop", "store"]).exits(1).says("damaged");
    assert_eq!(daemon.project.json(&["show", "orders"])["name"], table("orders"));
}
