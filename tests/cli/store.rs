//! The store: its format, its locks, and what a kill leaves of it.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::project::{Project, STORE};
use crate::script::{self, listing, table};

/// A sync in the background, killed when dropped.
struct Background(Child);

impl Background {
    fn sync(project: &Project, arguments: &[&str]) -> Self {
        Self(
            project
                .command(&[&["sync"], arguments].concat())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        drop(self.0.kill());
        self.0.wait().unwrap();
    }
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let met = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        condition()
    });
    assert!(met, "it never came about");
}

fn many_tables(count: usize) -> Project {
    let create = |n: usize| {
        format!("CREATE TABLE t{n} (id INTEGER PRIMARY KEY, other REFERENCES t{});", n * 7 % count)
    };
    Project::sqlite(&format!("BEGIN; {} COMMIT", (0..count).map(create).collect::<String>()))
}

#[test]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let mut project = Project::shop();
    project.may_be_damaged = true;
    project.tamper(if project.database.is_some() {
        "UPDATE format SET version = 999"
    } else {
        "PRAGMA user_version = 999"
    });
    let before = std::fs::read(project.path(STORE)).ok();
    for command in
        [&["sync"][..], &["sync", "--dry-run"], &["ls"], &["check"], &["purge", "shop", "--all"]]
    {
        project.run(command).exits(1).says("format version 999, from a newer Tributary");
    }
    assert_eq!(std::fs::read(project.path(STORE)).ok(), before);
}

#[test]
fn a_file_that_is_no_store_is_refused_untouched() {
    let project = Project::sqlite("CREATE TABLE t (x)");
    project.write(
        "notes.txt",
        "These are not the bytes of a database, however many of them there are.",
    );
    for (file, message) in [("db.sqlite", "not a Tributary store"), ("notes.txt", "not a database")]
    {
        let before = project.read(file);
        project.source("sqlite:db.sqlite", &format!("[catalog]\nstore = '{file}'"));
        project.run(&["sync"]).exits(1).says(file).says(message);
        assert_eq!(project.read(file), before);
    }
}

#[test]
fn reading_and_dry_runs_make_no_store() {
    let project = Project::sqlite("CREATE TABLE t (x)");
    project.run(&["sync", "--dry-run"]).exits(0).says("+ table db.main.t");
    project.run(&["ls"]).exits(0).says("never");
    project.run(&["check"]).exits(0);
    project.run(&["show", "t"]).exits(1).says("run `tributary sync`");
    assert!(!project.path(".tributary").exists());
}

#[test]
fn two_syncs_of_one_source_cannot_overlap_and_a_killed_one_frees_it() {
    let project = Project::empty();
    let other = script::source("other", &listing([table("s.t")]), "");
    project.script(json!(["spin"]), &other);
    let spinning = Background::sync(&project, &["db"]);
    wait_until(|| project.run(&["runs", "db"]).out.contains("running"));
    project.run(&["sync", "db"]).exits(1).says("already running");
    project.run(&["purge", "db", "--all"]).exits(1).says("already running");
    project.run(&["sync", "other"]).exits(0);
    project.describe("t", "written meanwhile");

    drop(spinning);
    project.run(&["runs", "db"]).says("interrupted");
    project.script(listing([]), &other);
    project.run(&["sync"]).exits(0);
    project.run(&["runs", "1"]).says("interrupted");
}

#[test]
fn sources_run_concurrently() {
    let project = Project::empty();
    project.write(
        "catalog.toml",
        ["a", "b"].map(|name| script::source(name, &json!(["spin"]), "")).concat(),
    );
    let _sync = Background::sync(&project, &[]);
    wait_until(|| project.run(&["runs"]).out.matches("running").count() == 2);
}

#[test]
fn after_a_kill_the_catalog_is_consistent_and_the_next_sync_finishes() {
    let clean = many_tables(2000);
    clean.sync(0);
    let project = Project::of("sqlite:db.sqlite");
    project.write("db.sqlite", clean.read("db.sqlite"));
    let sync = Background::sync(&project, &[]);
    wait_until(|| !project.search("t0").is_empty());
    drop(sync);

    let (entries, links) = (project.exported("entry").len(), project.exported("entryLink").len());
    assert_eq!(project.events(), entries + links);
    assert_eq!(
        project.json(&["search", "sqlite", "--limit", "9999"])["results"].as_array().unwrap().len(),
        entries
    );
    project.sync(0);
    assert_eq!((project.export(), project.events()), (clean.export(), clean.events()));
}

#[test]
fn several_processes_write_one_new_store() {
    let project = many_tables(600);
    let names = ["a", "b", "c"];
    project.write(
        "catalog.toml",
        names
            .map(|name| format!("[sources.{name}]\nconnector = 'sql'\nurl = 'sqlite:db.sqlite'\n"))
            .concat(),
    );
    let mut syncs = names.map(|name| Background::sync(&project, &[name]));
    assert!(syncs.iter_mut().all(|sync| sync.0.wait().unwrap().success()));
    assert_eq!(project.tables().len(), 1800);
}

#[test]
fn verify_finds_damage_of_each_kind() {
    for (damage, finding) in [
        ("DELETE FROM search_terms WHERE term LIKE '%order%'", "search index"),
        ("DELETE FROM entries WHERE leaf = 'orders'", "entry"),
        ("DELETE FROM changes WHERE sequence = 3", "change log"),
        ("UPDATE entries SET state = 1 WHERE leaf = 'orders'", "orders"),
        ("DELETE FROM layers WHERE aspect_type LIKE '%schema'", "schema"),
        ("UPDATE links SET visible = NULL", "does not show what its claims say"),
    ] {
        let mut project = Project::shop();
        project.run(&["verify"]).exits(0).says("sound");
        project.may_be_damaged = true;
        project.tamper(damage);
        project.run(&["verify"]).exits(1).says(finding).says("Restore a backup");
    }
}

#[test]
fn a_backup_taken_during_a_sync_is_a_sound_store_and_overwrites_nothing() {
    let project = many_tables(2000);
    project.run(&["backup", "copy.db"]).exits(1).says("no store");
    let _sync = Background::sync(&project, &[]);
    wait_until(|| !project.search("t0").is_empty());
    project.describe("t0", "Kept");
    project.run(&["backup", "copy.db"]).exits(0);
    let copy = project.read("copy.db");
    project.run(&["backup", "copy.db"]).exits(1).says("already exists");
    assert!(project.read("copy.db") == copy);

    let restored = Project::embedded();
    restored.source("sqlite:db.sqlite", "[catalog]\nstore = 'copy.db'");
    restored.write("copy.db", copy);
    restored.write("db.sqlite", project.read("db.sqlite"));
    restored.run(&["verify"]).exits(0);
    restored.sync(0);
    assert_eq!(
        (restored.tables().len(), restored.description("t0").unwrap()),
        (2000, "Kept".into())
    );
}

#[test]
fn names_longer_than_an_index_holds_stay_apart_and_in_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let start: String = (0..900).map(|_| random.alphanumeric()).collect();
    let names = ["a", "b", "c"].map(|end| format!("{start}{end}"));
    let project =
        Project::scripted(listing(names.iter().rev().map(|name| table(&format!("s.{name}")))));
    assert_eq!(project.sync(0), "created 4");
    project.describe(&format!("s.{}", names[1]), "The second");
    assert_eq!(project.tables(), names.clone().map(|name| format!("s.{name}")));
    assert_eq!(names.map(|name| project.description(&name).is_some()), [false, true, false]);
}

#[test]
fn a_mistyped_target_is_no_file_and_its_password_is_not_shown() {
    let project = Project::shop();
    for target in
        ["me:hidden@db/catalog", "host=db password=hidden", "postgres://me:${hidden}@db/x"]
    {
        project.run(&["migrate", "--to", target]).exits(2).says("--to").never_says("hidden");
    }
    project.run(&["backup", "postgres://me:hidden@db/x"]).exits(2).never_says("hidden");
    project
        .run(&["backup", "missing/a.db"])
        .exits(1)
        .says("missing")
        .never_says("tributary-backup");
    project.run(&["migrate", "--to", "b.db"]).exits(0).says("/b.db");
}

#[test]
fn the_store_that_a_catalog_left_takes_no_writes_until_that_is_undone() {
    let project = Project::shop();
    project.run(&["migrate", "--undo"]).exits(1).says("was not moved");
    project.run(&["migrate", "--to", "new.db"]).exits(0);
    let edit = ["aspect", "set", "orders", "overview", r#"{"content": "Late"}"#];
    for write in [
        &edit[..],
        &["sync"],
        &["serve"],
        &["migrate", "--to", "third.db"],
        &["purge", "shop", "--all"],
    ] {
        project.run(write).exits(1).says("new.db").says("tributary migrate --undo");
    }
    project.run(&["show", "orders"]).exits(0);
    let mut moved = project.peer();
    moved.env = vec![("TRIBUTARY_STORE", project.path("new.db").display().to_string())];
    moved.run(&edit).exits(0);
    project.run(&["migrate", "--undo"]).exits(0).says("takes writes again");
    project.run(&edit).exits(0);
}

#[test]
fn only_its_owner_can_read_a_new_store_or_a_backup() {
    use std::os::unix::fs::PermissionsExt;
    let daemon = crate::daemon::Daemon::start(Project::embedded().with_shop());
    let project = &daemon.project;
    project.describe("orders", "So that there is a log");
    project.run(&["backup", "copy.db"]).exits(0);
    for file in [STORE, &format!("{STORE}-wal"), &format!("{STORE}-shm"), "copy.db"] {
        assert_eq!(project.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_purge_while_insights_are_published_leaves_a_sound_store() {
    let project = Project::sqlite(
        "CREATE TABLE customers (id INTEGER PRIMARY KEY); CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT REFERENCES customers)",
    );
    project.sync(0);
    let (asked, is_asked) = std::sync::mpsc::channel();
    let purged = std::sync::Arc::new(std::sync::OnceLock::new());
    let is_purged = purged.clone();
    let model = crate::fake::http::Server::start(move |_| {
        asked.send(()).unwrap_or_default();
        is_purged.wait();
        crate::fake::http::reply(400, "{}")
    });
    project.configure(&format!("[insights.model]\nurl = '{}'\nmodel = 'any'", model.url));
    std::thread::scope(|scope| {
        let run = scope.spawn(|| project.run(&["insights", "db", "--publish"]));
        is_asked.recv().unwrap();
        // The foreign key keeps the bare name in the store, as a purge that is under way does.
        project.run(&["purge", "customers", "--all"]).exits(0);
        purged.set(()).unwrap();
        run.join().unwrap();
    });
    project.run(&["purge", "db", "--all"]).exits(0);
    project.run(&["verify"]).exits(0);
}
