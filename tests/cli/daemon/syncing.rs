//! Schedules, runs through the API, stopping, metrics and retention.

use serde_json::{Value, json};

use super::{Daemon, L, silent_server};
use crate::project::Project;

fn runs(daemon: &Daemon, source: &str) -> Vec<Value> {
    daemon.anyone().get(&format!("{L}/sources/{source}/runs?pageSize=1000"))["runs"]
        .as_array()
        .unwrap()
        .clone()
}

fn has_table(daemon: &Daemon, name: &str) -> bool {
    daemon.anyone().ask(&format!("{L}/entryGroups/@db/entries/databases/main/tables/{name}")).code
        == 200
}

fn scheduled(schedule: &str, more: &str) -> Project {
    let project = Project::sqlite("CREATE TABLE first (id INTEGER PRIMARY KEY)");
    project.configure(&format!("schedule = \"{schedule}\"\n{more}"));
    project
}

fn stuck(port: u16, names: &[&str]) -> Project {
    let project = Project::empty();
    project.write("catalog.toml", "[serve]\nconcurrency = 1");
    for name in names {
        project.configure(&format!("[sources.{name}]\nconnector = \"hive\"\nurl = \"thrift://127.0.0.1:{port}\"\nlimits.request_timeout = \"1h\""));
    }
    project
}

#[test]
fn a_source_is_synced_on_its_interval_or_cron_line_and_shows_in_the_metrics() {
    for schedule in ["300ms", "* * * * * *"] {
        let daemon = Daemon::start(scheduled(schedule, "[serve]\nlog.format = \"json\""));
        daemon.until(|| has_table(&daemon, "first"));
        daemon.project.sql("PRAGMA busy_timeout = 60000; CREATE TABLE second (id)");
        daemon.until(|| {
            daemon
                .anyone()
                .ask("/metrics")
                .is(200)
                .text
                .contains(r#"tributary_sync_entries_total{source="db",change="created"} 3"#)
        });
        daemon
            .anyone()
            .ask("/metrics")
            .says(r#"tributary_sync_runs_total{source="db",status="succeeded"}"#)
            .says("tributary_changes_total 3")
            .says(r#"tributary_last_good_sync_age_seconds{source="db"}"#)
            .says(r#"tributary_request_duration_seconds_count{method="GetEntry",code="200"}"#);
        let source = daemon.anyone().get(&format!("{L}/sources/db"));
        assert_eq!(
            (
                &source["schedule"],
                source["nextRunTime"].is_string(),
                source["lastGoodRunTime"].is_string()
            ),
            (&json!(schedule), true, true)
        );
        let lines: Vec<Value> =
            daemon.log().lines().take(4).map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(
            lines.iter().any(|line| line["message"] == "synced" && line["source"] == "db"),
            "{lines:?}"
        );
        // Commands work on the store meanwhile.
        daemon.project.describe("second", "By hand");
        daemon
            .anyone()
            .ask(&format!("{L}/entryGroups/@db/entries/databases/main/tables/second?view=ALL"))
            .says("By hand");
    }
}

#[test]
fn many_runs_that_were_missed_happen_once_and_a_restart_adds_none() {
    let project = scheduled("1h", "");
    project.sync(0);
    project
        .tamper(r#"UPDATE runs SET report = replace(report, '"startTime":"2', '"startTime":"1')"#);
    let mut daemon = Daemon::start(project);
    daemon.until(|| {
        runs(&daemon, "db").len() == 2 && runs(&daemon, "db")[0]["status"] == "succeeded"
    });
    assert_eq!(daemon.stop("TERM"), Some(0));
    daemon.start_again();
    let next: jiff::Timestamp = daemon.anyone().get(&format!("{L}/sources/db"))["nextRunTime"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    assert!(next.duration_since(jiff::Timestamp::now()).as_mins() > 30);
    assert_eq!(runs(&daemon, "db").len(), 2);
}

#[test]
fn a_source_that_fails_is_tried_again_and_does_not_make_the_daemon_unready() {
    let project = Project::of("sqlite:later.sqlite");
    project.configure("schedule = \"200ms\"");
    let daemon = Daemon::start(project);
    daemon
        .until(|| runs(&daemon, "db").iter().filter(|run| run["status"] == "failed").count() >= 2);
    daemon.anyone().ask("/readyz").is(200);
    daemon
        .anyone()
        .ask("/metrics")
        .says(r#"tributary_last_good_sync_age_seconds{source="db"} inf"#);
    daemon.project.sql("CREATE TABLE first (id)");
    std::fs::rename(daemon.project.path("db.sqlite"), daemon.project.path("later.sqlite")).unwrap();
    daemon.until(|| has_table(&daemon, "first"));
    // In one step, as the daemon is still syncing into it.
    let project = &daemon.project;
    match &project.database {
        Some(database) => database.sql("ALTER SCHEMA tributary RENAME TO gone"),
        None => std::fs::rename(project.path(".tributary"), project.path("gone")).unwrap(),
    }
    daemon.anyone().ask("/readyz").is(503);
    daemon.anyone().ask("/healthz").is(200);
}

#[test]
fn runs_wait_their_turn_and_can_be_watched_and_cancelled() {
    let (_listener, port) = silent_server();
    let daemon = Daemon::start(stuck(port, &["one", "two"]));
    let (user, name) = (daemon.anyone(), |run: Value| run["name"].as_str().unwrap().to_owned());
    let first = name(user.post(&format!("{L}/sources/one:run"), json!({})));
    daemon.until(|| user.get(&first)["progress"]["queued"] == false);
    let second = name(user.post(&format!("{L}/sources/two:run"), json!({ "full": true })));
    assert_eq!(user.get(&second)["progress"]["queued"], true);
    user.call("POST", &format!("{L}/sources/one:run"), &json!({})).is(409).says(&first);
    daemon.project.run(&["sync", "one"]).exits(1).says("already running");

    user.post(&format!("{first}:cancel"), json!({}));
    let ended = user.post(&format!("{first}:wait"), json!({}));
    assert_eq!(
        [&ended["status"], &ended["error"], &ended["startedBy"]],
        ["cancelled", "it was cancelled by local", "local"]
    );
    user.call("POST", &format!("{first}:cancel"), &json!({})).is(400);
    daemon.until(|| user.get(&second)["progress"]["queued"] == false);
    assert_eq!(user.get(&format!("{L}/sources/one/runs?filter=status=running"))["runs"], json!([]));
}

#[test]
fn sigterm_ends_a_stuck_sync_and_the_daemon_cleanly() {
    let (_listener, port) = silent_server();
    let mut daemon = Daemon::start(stuck(port, &["one"]));
    daemon.anyone().post(&format!("{L}/sources/one:run"), json!({}));
    if daemon.project.database.is_none() {
        daemon.project.run(&["serve", "--listen", "127.0.0.1:0"]).exits(1).says("another daemon");
    }
    assert_eq!(daemon.stop("TERM"), Some(0));
    let run = daemon.project.json(&["runs", "1"]);
    assert_eq!([&run["status"], &run["error"]], ["interrupted", "the daemon was stopped"]);
}

#[test]
fn retention_erases_old_runs_changes_and_removed_entries_but_nothing_that_people_wrote() {
    let project = Project::sqlite(
        "CREATE TABLE a (x); CREATE TABLE b (x); CREATE TABLE c (x); CREATE TABLE plain (x); CREATE TABLE dear (x)",
    );
    project.sync(0);
    project.describe("dear", "Kept");
    project.sql("DROP TABLE plain; DROP TABLE dear");
    project.sync(0);
    project.source(
        "sqlite:gone.sqlite",
        "[retention]\nruns = \"1s\"\nchanges = \"1s\"\nremoved_entries = \"1s\"",
    );
    project.sync(1);
    project.sync(1);
    let daemon = Daemon::start(project);
    let ids =
        || runs(&daemon, "db").iter().map(|run| run["id"].as_i64().unwrap()).collect::<Vec<_>>();
    daemon.until(|| {
        ids() == [4, 2]
            && daemon.project.events() == 1
            && daemon.project.run(&["show", "plain", "--removed"]).code == 1
    });
    daemon.project.run(&["show", "dear", "--removed"]).exits(0).says("Kept");
}

#[test]
fn insights_follow_their_schedule_and_each_sync() {
    let daemon = Daemon::start(scheduled("300ms", "insights.schedule = \"1d\""));
    let has_queries = |table| {
        daemon
            .anyone()
            .ask(&format!("{L}/entryGroups/@db/entries/databases/main/tables/{table}"))
            .text
            .contains("global.queries")
    };
    daemon.until(|| has_queries("first"));
    daemon.project.sql("PRAGMA busy_timeout = 60000; CREATE TABLE second (id INTEGER PRIMARY KEY, first_id INTEGER)");
    daemon.until(|| has_queries("second"));
    assert_eq!(daemon.project.joins().len(), 1);
}

#[test]
fn a_run_under_a_clock_that_was_ahead_puts_nothing_off() {
    let project = scheduled(
        "1d",
        "insights = { schedule = '1d' }\n[sources.manual]\nconnector = 'sql'\nurl = 'sqlite:db.sqlite'\nenabled = true",
    );
    project.sync(0);
    project.publish("db");
    let year = &project.json(&["runs", "1"])["startTime"].as_str().unwrap()[..4].to_owned();
    project.tamper(&format!(
        "UPDATE runs SET report = replace(report, 'Time\":\"{year}', 'Time\":\"9000');
         UPDATE entry_groups SET scan_time = scan_time * 2"
    ));
    project.run(&["insights", "--due"]).exits(0).never_says("not due");
    project.sql("CREATE TABLE second (x)");
    let daemon = Daemon::start(project);
    daemon.until(|| has_table(&daemon, "second"));
    let metrics = daemon.anyone().ask("/metrics").is(200).text;
    let ages = metrics.lines().filter(|line| line.contains("last_good_sync_age_seconds{"));
    let ages: Vec<f64> =
        ages.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert!(ages.len() == 2 && ages.iter().all(|age| *age >= 0.0), "{metrics}");
}
