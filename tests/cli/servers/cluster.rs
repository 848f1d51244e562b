//! Several daemons on one PostgreSQL store.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::relay::Relay;
use super::{Postgres, python, setting};
use crate::daemon::receiver::Receiver;
use crate::daemon::{Daemon, L, SHOP, principal, silent_server, table, token};
use crate::database::Database;
use crate::project::Project;

const SOURCES: usize = 30;

fn shared() -> Project {
    let mut project = Project::embedded();
    project.database = Some(Database::create(&setting("TEST_POSTGRES")));
    project
}

fn items(mut page: Value, key: &str) -> Vec<Value> {
    serde_json::from_value(page[key].take()).unwrap()
}

/// Its counts of syncs that have ended, if it has one under way.
fn ended_while_syncing(daemon: &Daemon) -> Option<BTreeSet<String>> {
    let metrics = daemon.anyone().ask("/metrics").text;
    let ended = metrics.lines().filter(|line| line.starts_with("tributary_sync_runs"));
    (!metrics.contains("tributary_syncs_running 0")).then(|| ended.map(String::from).collect())
}

/// Whether each is stuck in a sync, and not just about to begin or end one.
fn are_stuck(daemons: &[Daemon]) -> bool {
    let counts = || daemons.iter().map(ended_while_syncing).collect::<Option<Vec<_>>>();
    let before = counts();
    std::thread::sleep(Duration::from_secs(2));
    before.is_some() && before == counts()
}

/// Reads the change log on from where `read` ends.
fn follow(daemon: &Daemon, read: &mut Vec<Value>) {
    let after = read.last().map_or(0.into(), |last| last["sequence"].clone());
    read.extend(items(
        daemon.anyone().get(&format!("changes?pageSize=1000&after={after}")),
        "changes",
    ));
}

/// Gives every source a new table, and waits until each has been synced since.
fn stay_fresh(server: &Postgres, daemon: &Daemon, table: &str) {
    let create = |at| format!("CREATE TABLE s{at}.{table} (id int);");
    server.sql(&(0..SOURCES).map(create).collect::<String>());
    let has_it = |at| {
        let name = format!(
            "{L}/entryGroups/@s{at}/entries/databases/cluster/schemas/s{at}/tables/{table}"
        );
        daemon.anyone().ask(&name).code == 200
    };
    (0..SOURCES).for_each(|at| daemon.until(|| has_it(at)));
}

#[test]
#[ignore = "needs servers"]
fn three_daemons_keep_thirty_sources_fresh_while_one_is_killed_and_another_paused() {
    let schemas: String = (0..SOURCES).map(|at| format!("CREATE SCHEMA s{at};")).collect();
    let (server, _) = Postgres::create("cluster", &schemas);
    let (project, sources, receiver) = (shared(), Relay::to(&server.url), Receiver::start());
    project.write("catalog.toml", "[catalog]\nlease = '3s'\n[serve]\nconcurrency = 2");
    project.configure(&receiver.feed("all", ""));
    for at in 0..SOURCES {
        let url = &sources.url;
        project.configure(&format!("[sources.s{at}]\nconnector = 'sql'\nurl = '{url}'\ninclude = ['s{at}']\nschedule = '4s'"));
    }
    let daemons = [(); 3].map(|()| Daemon::start(project.peer()));
    let ([killed, paused, last], is_over) = (&daemons, AtomicBool::new(false));
    let mut followed = std::thread::scope(|scope| {
        let follower = scope.spawn(|| {
            let mut read = Vec::new();
            last.until(|| {
                follow(last, &mut read);
                is_over.load(Ordering::Relaxed)
            });
            read
        });
        stay_fresh(&server, last, "before");
        is_over.store(true, Ordering::Relaxed);
        follower.join().unwrap()
    });
    last.until(|| daemons.iter().all(|daemon| daemon.log().contains("synced")));

    // Both are struck in the middle of a sync.
    sources.hold();
    last.until(|| are_stuck(&daemons));
    killed.signal("KILL");
    paused.signal("STOP");
    sources.mend();
    stay_fresh(&server, last, "during");
    follow(last, &mut followed);
    paused.signal("CONT");
    stay_fresh(&server, paused, "after");
    follow(paused, &mut followed);

    let changes = project.changes(&[]);
    assert!(followed == changes[..followed.len()] && followed.len() >= 3 * SOURCES);
    let sequences = |changes: &[Value]| {
        changes.iter().map(|it| it["sequence"].as_i64()).collect::<BTreeSet<_>>()
    };
    last.until(|| sequences(&receiver.taken()).is_superset(&sequences(&changes)));
    assert!(changes.iter().all(|change| change["changeType"] != "DELETE"));
    let mut last_runs = BTreeMap::new();
    for change in &changes {
        let run = change["run"].as_i64().unwrap();
        assert!(last_runs.insert(change["actor"].as_str(), run) <= Some(run), "{change}");
    }
    let mut interrupted = 0;
    for at in 0..SOURCES {
        let runs =
            items(last.anyone().get(&format!("{L}/sources/s{at}/runs?pageSize=1000")), "runs");
        let time = |run: &Value, key: &str| {
            run[key].as_str().map(|time| time.parse::<Timestamp>().unwrap())
        };
        for pair in runs.windows(2) {
            assert!(
                pair[1]["status"] != "running"
                    && time(&pair[1], "endTime") <= time(&pair[0], "startTime"),
                "{pair:?}"
            );
        }
        interrupted += runs.iter().filter(|run| run["status"] == "interrupted").count();
    }
    assert!(interrupted >= 2);
}

#[test]
#[ignore = "needs servers"]
fn any_daemon_answers_for_what_another_does() {
    let (project, (_listener, port)) = (shared().with_shop(), silent_server());
    project.configure(&[principal("ops", &["admin"]), principal("sam", &[])].concat());
    project.configure(&format!(
        "[sources.stuck]\nconnector = 'hive'\nurl = 'thrift://127.0.0.1:{port}'\nlimits.request_timeout = '1h'\n\
         [insights.model]\nurl = 'http://127.0.0.1:{port}/v1'\nmodel = 'm'"
    ));
    let [first, second] = [(); 2].map(|()| {
        let peer = project.peer();
        peer.write("shop.db", project.read("shop.db"));
        Daemon::start(peer)
    });
    let (here, there) = (first.user("ops"), second.user("ops"));

    second.user("sam").ask(&table("orders")).is(403);
    here.grant(SHOP, "roles/dataplex.catalogViewer", "user:sam");
    second.user("sam").get(&table("orders"));

    let start = format!("{L}/sources/stuck:run");
    let run = format!("{L}/sources/stuck/runs/{}", here.post(&start, json!({}))["id"]);
    there.call("POST", &start, &json!({})).is(409);
    assert!(there.get(&run)["progress"].is_object());
    there.post(&format!("{run}:cancel"), json!({}));
    assert_eq!(there.post(&format!("{run}:wait"), json!({}))["status"], "cancelled");

    let scan = json!({ "data": { "resource": table("orders") }, "dataDocumentationSpec": {} });
    there.post(&format!("{L}/dataScans?dataScanId=slow"), scan);
    for ending in ["CANCELLED", "FAILED"] {
        let job = here.post(&format!("{L}/dataScans/slow:run"), json!({}))["job"]["name"].take();
        let job = job.as_str().unwrap();
        second.until(|| there.get(job)["state"] == "RUNNING");
        match ending {
            "FAILED" => first.signal("KILL"),
            _ => drop(there.post(&format!("{job}:cancel"), json!({}))),
        }
        second.until(|| there.get(job)["state"] == ending);
    }
}

#[test]
#[ignore = "needs servers"]
fn a_daemon_outlasts_its_store_being_away() {
    let project = shared().with_shop();
    let (store, mut peer) = (Relay::to(&project.store()), project.peer());
    peer.env.push(("TRIBUTARY_STORE", store.url.clone()));
    let daemon = Daemon::start(peer);
    store.cut_after(0, true);
    daemon.anyone().ask("/readyz").is(503);
    daemon.anyone().ask(&table("orders")).is(503).says("store");
    store.mend();
    daemon.anyone().get(&table("orders"));
    daemon.anyone().post(&format!("{L}/entryGroups?entryGroupId=later"), json!({}));
}

#[test]
#[ignore = "needs servers"]
fn flights_that_nobody_reads_leave_connections_to_reads_and_syncs() {
    let project = shared();
    project.source("sqlite:db.sqlite", "[serve]\nflight = \"127.0.0.1:0\"");
    // More than fits in the buffers between the store and a client.
    let columns: Vec<_> = (0..500).map(|at| format!("column_{at}_{}", "x".repeat(200))).collect();
    let create = |at| format!("CREATE TABLE t{at} ({});", columns.join(", "));
    project.sql(&(0..200).map(create).collect::<String>());
    project.sync(0);
    let daemon = Daemon::start(project);
    let mut readers = python("slow_flights.py");
    readers.arg(&daemon.flight).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut readers = readers.spawn().unwrap();
    let refusal = BufReader::new(readers.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(
        refusal.starts_with("12 are open") && refusal.contains("which is the limit"),
        "{refusal}"
    );
    daemon.anyone().get(&format!("{L}/entryGroups/@db/entries/databases/main"));
    daemon.anyone().run(&["sync"]).exits(0);
    daemon.anyone().ask("/readyz").is(200);
    drop(readers.stdin.take());
    readers.wait().unwrap();
}

#[test]
#[ignore = "needs servers"]
fn two_daemons_share_a_store_with_the_configuration_of_the_compose_file() {
    let mut project = shared();
    project.write("catalog.toml", std::fs::read("deploy/config/catalog.toml").unwrap());
    project.sql("CREATE TABLE t (x)");
    let source = project.path("db.sqlite").display().to_string();
    project.run(&["init", &source]).exits(0);
    let mut peer = project.peer();
    for folder in [&mut project, &mut peer] {
        folder.env.push(("ADMIN_TOKEN", token("admin")));
    }
    let daemons = [Daemon::start(project), Daemon::start(peer)];
    let name = format!("{L}/entryGroups/@db/entries/databases/main/tables/t");
    for daemon in &daemons {
        daemon.until(|| daemon.user("admin").ask(&name).code == 200);
        daemon.anyone().ask(&name).is(401);
        daemon.anyone().ask("/readyz").is(200);
    }
}
