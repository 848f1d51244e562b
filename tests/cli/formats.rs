//! Stores as released versions wrote them. Their files in `tests/fixtures` never change.

use std::path::Path;

use crate::daemon::receiver::{Receiver, briefly};
use crate::daemon::{Daemon, L, table};
use crate::project::{Project, STORE};

#[test]
fn a_store_of_format_1_opens_whole() {
    let kept = |name: &str| std::fs::read(Path::new("tests/fixtures/store-1").join(name)).unwrap();
    let text = |name: &str| String::from_utf8(kept(name)).unwrap();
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
