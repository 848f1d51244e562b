//! A daemon whose store is held by a long write, is damaged, or takes no writes.

use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::console::{form_version, submit};
use super::{Answer, Daemon, User, table};
use crate::database::{RUNTIME, connect};
use crate::project::{Project, STORE};

/// Holds the store's one place for a writer, as a large import does, until it is dropped.
fn hold_store(project: &Project) -> Box<dyn Send> {
    match &project.database {
        Some(database) => {
            let client = connect(&database.url);
            let hold = "BEGIN; LOCK TABLE tributary.format IN EXCLUSIVE MODE";
            RUNTIME.block_on(client.batch_execute(hold)).unwrap();
            Box::new(client)
        }
        None => {
            let connection = rusqlite::Connection::open(project.path(STORE)).unwrap();
            connection.execute_batch("BEGIN IMMEDIATE").unwrap();
            Box::new(connection)
        }
    }
}

fn describe(user: User<'_>, entry: &str, text: &str) -> Answer {
    let aspects = json!({ "dataplex-types.global.overview": { "data": { "content": text } } });
    user.call("PATCH", &table(entry), &json!({ "aspects": aspects }))
}

/// One that has done what it does at its start.
fn settled(more: &str) -> Daemon {
    let daemon = Daemon::shop(more);
    describe(daemon.anyone(), "products", "Settled").is(200);
    daemon
}

/// Starts writes until the daemon says that no more may wait. It then runs `meanwhile`, frees the
/// store, and gives the answers of all that waited.
fn with_full_queue(
    daemon: &Daemon,
    limit: usize,
    write: impl Fn(usize) -> Answer + Sync,
    meanwhile: impl FnOnce(),
) -> Vec<Answer> {
    let held = hold_store(&daemon.project);
    let refused = AtomicUsize::new(0);
    let insist = |at| loop {
        let answer = write(at);
        if answer.code != 429 {
            return Some(answer);
        }
        if answer.text.contains("writes are waiting for the store") {
            refused.fetch_add(1, Ordering::Relaxed);
            return None;
        }
    };
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..limit + 2).map(|at| scope.spawn(move || insist(at))).collect();
        daemon.until(|| refused.load(Ordering::Relaxed) == 2);
        meanwhile();
        drop(held);
        writers.into_iter().filter_map(|writer| writer.join().unwrap()).collect()
    })
}

#[test]
fn reads_go_on_while_as_many_writes_wait_as_may() {
    let daemon = settled("[serve]\nlimits.requests = 4");
    let user = daemon.anyone();
    let write = |at| describe(user, "orders", &format!("Text {at}"));
    let answers = with_full_queue(&daemon, 4, write, || {
        user.get(&table("orders"));
        user.ask("/").is(200);
        user.ask("/readyz").is(200);
    });
    assert_eq!(answers.iter().map(|answer| answer.code).collect::<Vec<_>>(), [200; 4]);
}

#[test]
fn commands_that_wait_for_a_sync_or_for_insights_leave_their_places_to_reads() {
    for command in [&["sync", "shop"][..], &["insights", "shop", "--publish"]] {
        let daemon = settled("[serve]\nlimits.requests = 2");
        let user = daemon.anyone();
        // The reply of a command is 200 whatever becomes of it, and its output says the rest.
        let send = |_| {
            let answer = user.call("POST", "commands:run", &json!({ "arguments": command }));
            let is_refused = answer.text.contains("writes are waiting for the store");
            Answer { code: if is_refused { 429 } else { answer.code }, ..answer }
        };
        let answers = with_full_queue(&daemon, 2, send, || {
            daemon.until(|| user.ask(&table("orders")).code == 200);
        });
        assert_eq!(answers.len(), 2, "{command:?}");
    }
}

/// More of them wait than a PostgreSQL store has connections for reading.
#[test]
fn console_saves_that_wait_hold_no_connection_that_a_read_needs() {
    let daemon = settled("[serve]\nlimits.requests = 16");
    let user = daemon.anyone();
    let page = format!("/{}?edit=overview", table("orders"));
    let form = format!("about=aspect&do=save&f.1=Mine&version={}", form_version(user, &page));
    let read = || drop(user.get(&table("orders")));
    let answers = with_full_queue(&daemon, 16, |_| submit(user, &page, &form), read);
    assert_eq!(answers.len(), 16);
    assert_eq!(daemon.project.description("orders").unwrap(), "Mine");
}

/// They are more than a PostgreSQL store has connections for reading.
#[test]
fn commands_whose_output_nobody_reads_hold_no_connection_that_a_read_needs() {
    let project = Project::sqlite(&format!(
        "CREATE TABLE wide ({})",
        Vec::from_iter((0..40).map(|at| format!("c{at}"))).join(", ")
    ));
    project.sync(0);
    let daemon = Daemon::start(project);
    let user = daemon.anyone();
    let wide = daemon.project.json(&["show", "wide"])["name"].as_str().unwrap().to_owned();
    // Together they are more than fits in the buffers between the daemon and a client.
    let overview = |at| {
        let aspect = json!({ "data": { "content": "x".repeat(100_000) } });
        (format!("dataplex-types.global.overview@Schema.c{at}"), aspect)
    };
    let aspects: serde_json::Map<_, _> = (0..40).map(overview).collect();
    user.call("PATCH", &wide, &json!({ "aspects": aspects })).is(200);
    let command = json!({ "arguments": ["show", "wide", "--json"] }).to_string();
    let start = |_| {
        let mut reply = user.request("POST", "commands:run").body(command.clone()).send().unwrap();
        let mut channel = [0];
        reply.read_exact(&mut channel).unwrap();
        assert_eq!(channel, [1], "its first frame is not of standard output");
        reply
    };
    let _unread: Vec<_> = (0..13).map(start).collect();
    user.ask(&format!("{wide}?view=BASIC")).is(200);
}

#[test]
fn a_write_whose_time_ran_out_before_it_began_is_dropped() {
    let daemon = settled("[serve]\nlimits.timeout = \"5s\"");
    let user = daemon.anyone();
    let held = hold_store(&daemon.project);
    describe(user, "orders", "Late").is(504).says("nothing was changed");
    drop(held);
    // Writes are taken in their order, so the first would have been made before this one.
    describe(user, "customers", "In time").is(200);
    assert_ne!(daemon.project.description("orders").as_deref(), Some("Late"));
}

#[test]
fn a_write_that_meets_a_damaged_row_fails_alone() {
    let mut daemon = settled("");
    daemon.project.may_be_damaged = true;
    daemon.project.tamper("DELETE FROM entries WHERE leaf = 'customers'");
    let user = daemon.anyone();
    describe(user, "orders", "Linked to what is gone").is(500);
    describe(user, "categories", "Whole").is(200);
    user.ask("/readyz").is(200);
}

#[test]
fn a_daemon_is_not_ready_while_its_store_takes_no_writes() {
    let daemon = settled("");
    let user = daemon.anyone();
    daemon.project.tamper("INSERT INTO moved VALUES ('elsewhere')");
    daemon.until(|| user.ask("/readyz").code == 503);
    user.get(&table("orders"));
    daemon.project.tamper("DELETE FROM moved");
    daemon.until(|| user.ask("/readyz").code == 200);
}
