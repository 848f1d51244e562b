//! Writes that read first, made at once. None that is told "done" may be lost.

use serde_json::{Value, json};

use super::console::{form_version, submit};
use super::{Daemon, L, table};

const WRITERS: usize = 8;

/// Runs `write` for each writer's number, all at once.
fn at_once<T: Send>(write: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let write = &write;
        let threads: Vec<_> = (0..WRITERS).map(|at| scope.spawn(move || write(at))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn count(labels: &Value) -> usize {
    labels.as_object().unwrap().len()
}

#[test]
fn labels_that_are_set_at_once_are_all_kept() {
    let daemon = Daemon::shop("[entry_groups.bi]\n[entry_types.chart]");
    let (project, user) = (&daemon.project, daemon.anyone());
    project.run(&["entry", "add", "bi/sales", "--type", "chart"]).exits(0);
    project.run(&["glossary", "add", "words"]).exits(0);
    project.run(&["glossary", "add", "words/net"]).exits(0);
    for (command, name) in [("entry", "bi/sales"), ("glossary", "words/net")] {
        at_once(|at| {
            project.run(&[command, "update", name, "--label", &format!("own{at}=x")]).exits(0);
            user.run(&[command, "update", name, "--label", &format!("sent{at}=x")]).exits(0);
        });
    }
    let entry = user.get(&format!("{L}/entryGroups/bi/entries/sales"));
    assert_eq!(count(&entry["entrySource"]["labels"]), 2 * WRITERS);

    let scan = json!({ "data": { "resource": "orders" }, "dataDocumentationSpec": {} });
    user.post(&format!("{L}/dataScans?dataScanId=orders"), scan);
    for (resource, earlier) in [
        ("glossaries/words/terms/net", 2 * WRITERS),
        ("glossaries/words", 0),
        ("dataScans/orders", 0),
    ] {
        at_once(|at| {
            let path = format!("{L}/{resource}?updateMask=labels.api{at}");
            user.call("PATCH", &path, &json!({ "labels": { format!("api{at}"): "x" } })).is(200);
        });
        let labels = &user.get(&format!("{L}/{resource}"))["labels"];
        assert_eq!(count(labels), earlier + WRITERS, "{resource}");
    }
}

#[test]
fn of_console_forms_that_are_saved_at_once_one_is_kept_and_the_others_are_refused() {
    let daemon = Daemon::shop("");
    let user = daemon.anyone();
    let page = format!("/{}?edit=overview", table("orders"));
    for round in 0..5 {
        let version = form_version(user, &page);
        let mut saved = at_once(|at| {
            let text = format!("Text{round}{at}");
            let form = format!("about=aspect&do=save&f.1={text}&version={version}");
            let answer = submit(user, &page, &form).is(200);
            (!answer.text.contains("has changed since you opened the form")).then_some(text)
        });
        saved.retain(Option::is_some);
        assert_eq!(saved, [daemon.project.description("orders")]);
    }
}
