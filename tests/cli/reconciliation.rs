//! What a run removes, keeps and renames.

use serde_json::{Value, json};

use crate::project::Project;
use crate::script::{fields, foreign_key, id, listing, mark, schema, scope, table, table_with};

fn synced(steps: Value) -> Project {
    let project = Project::scripted(steps);
    project.sync(0);
    project
}

fn tables(count: usize) -> Vec<Value> {
    (0..count).map(|n| table(&format!("s.t{n:02}"))).collect()
}

fn stable(name: &str, stable_id: &str) -> Value {
    table_with(name, json!({ "stable_id": stable_id }))
}

#[test]
fn a_failed_listing_removes_nothing_of_its_own_scope() {
    let project =
        synced(json!([schema("s1"), schema("s2"), table("s1.a"), table("s2.b"), table("s2.c")]));
    let steps = [
        schema("s1"),
        scope("s1", "unreadable"),
        schema("s2"),
        table("s2.b"),
        scope("s2", "listed"),
        scope("", "listed"),
    ];
    project.script(json!(steps), "");
    assert_eq!(project.sync(3), "removed 1, unchanged 3, unreadable 1");
    assert_eq!(project.tables(), ["s1.a", "s2.b"]);
    project
        .run(&["runs", "2"])
        .says("partial")
        .says("db.s1: its contents can't be listed: timed out");
}

#[test]
fn a_failed_column_read_keeps_the_schema_and_logs_no_event() {
    let project = synced(listing([table("s.t")]));
    let (before, events) = (project.export(), project.events());
    project
        .script(listing([table_with("s.t", json!({"aspects": {"schema": "SQLSTATE 40001"}}))]), "");
    for _ in 0..2 {
        assert_eq!(project.sync(3), "unchanged 1, unreadable 1");
    }
    assert_eq!((project.export(), project.events()), (before, events));
}

#[test]
fn an_incremental_run_removes_only_what_it_names() {
    let project = synced(listing([table("s.a"), table("s.b"), table("s.c")]));
    project.script(json!([table("s.c")]), "");
    assert_eq!(project.sync(0), "unchanged 4");
    project.script(json!([mark("s.b", "gone")]), "");
    assert_eq!(project.sync(0), "removed 1, unchanged 3");
    assert_eq!(project.tables(), ["s.a", "s.c"]);
}

#[test]
fn a_failed_run_keeps_what_it_wrote_and_removes_nothing() {
    let project = synced(listing([table("s.a"), table("s.b")]));
    project.script(
        listing([
            table("s.b"),
            table("s.c"),
            scope("s", "listed"),
            json!({"fail": "the server left"}),
        ]),
        "",
    );
    project.run(&["sync"]).exits(1).says("db: the server left");
    assert_eq!(project.tables(), ["s.a", "s.b", "s.c"]);
}

#[test]
fn a_listing_of_one_type_spares_the_others() {
    let view = table_with("s.v", json!({"type": "view"}));
    let project = synced(listing([table("s.a"), table("s.b"), view]));
    project.script(json!([table("s.a"), {"scope": [id("s"), ["table"], "listed", ""]}]), "");
    project.sync(0);
    assert_eq!(project.tables(), ["s.a", "s.v"]);
}

#[test]
fn a_dropped_schema_takes_its_tables_but_stays_for_one_that_is_out_of_scope() {
    let project = synced(listing(tables(4).into_iter().chain([
        schema("x"),
        table("x.a"),
        schema("y"),
        table("y.a"),
        table("y.tmp"),
    ])));
    project.script(listing(tables(4)), "exclude = ['tmp']");
    assert_eq!(project.sync(0), "outOfScope 2, removed 3, unchanged 5");
    project.run(&["show", "y"]).exits(0).says("out of scope");
    project.run(&["show", "x"]).exits(1).says("removed");
}

#[test]
fn lost_access_is_a_problem_only_for_what_is_stored() {
    let project = synced(listing([table("s.a"), mark("secret", "no-access")]));
    project.script(json!([mark("s", "no-access"), scope("", "listed")]), "");
    assert_eq!(project.sync(3), "unreadable 2");
    assert_eq!(project.tables(), ["s.a"]);
}

#[test]
fn only_the_ancestors_of_included_entries_are_kept() {
    let project = Project::empty();
    project.script(
        json!([
            schema("a"),
            schema("b"),
            table("a.orders"),
            table("b.other"),
            table("c.orders"),
            schema("c")
        ]),
        "include = ['orders']",
    );
    assert_eq!(project.sync(0), "created 4");
    assert_eq!(project.sync(0), "unchanged 4");
    project.run(&["show", "b"]).exits(1);
}

#[test]
fn the_guard_holds_back_a_mass_deletion_until_it_is_allowed() {
    let project = synced(listing(tables(10)));
    project.script(listing(tables(4)), "");
    project
        .run(&["sync"])
        .exits(3)
        .says("6 of the source's 10 tables")
        .says("tributary sync db --allow-mass-delete");
    assert_eq!(project.tables().len(), 10);
    assert_eq!(project.sync_with(&["--allow-mass-delete"], 0), "removed 6, unchanged 5");

    project.script(listing(tables(2)), "");
    assert_eq!(project.sync(0), "removed 2, unchanged 3");
    project.script(listing([]), "");
    assert_eq!(project.sync(3), "heldBack 2, unchanged 1");
}

#[test]
fn the_guard_still_holds_once_the_wrong_database_has_added_its_tables() {
    let project = synced(listing([table("s.a"), table("s.b")]));
    project.script(listing(tables(30)), "");
    assert_eq!(project.sync(3), "created 30, heldBack 2, unchanged 1");
    assert_eq!(project.sync(3), "heldBack 2, unchanged 31");
}

#[test]
fn curation_and_history_follow_a_rename() {
    let project = synced(listing([stable("s.old", "1")]));
    project.describe("old", "mine");
    project.describe("old@id", "the key");
    project.script(listing([stable("s.new", "1")]), "");
    assert_eq!(project.sync(0), "renamed 1, unchanged 1");
    assert_eq!(project.description("new").unwrap(), "mine");
    assert_eq!(project.description("new@id").unwrap(), "the key");
    assert_eq!(project.search("mine"), ["new"]);
    project.run(&["show", "old"]).exits(1).says("renamed to db.s.new");
    project
        .run(&["history", "new"])
        .says("+ table db.s.new, renamed from db.s.old")
        .says("- table db.s.old")
        .says("\"mine\"");
}

#[test]
fn the_name_wins_over_the_stable_id() {
    let project = synced(listing([stable("s.orders", "1")]));
    project.describe("orders", "mine");
    project.script(listing([stable("s.backup", "1"), stable("s.orders", "2")]), "");
    assert_eq!(project.sync(0), "created 1, unchanged 1, updated 1");
    assert_eq!(
        (project.description("orders").unwrap().as_str(), project.description("backup")),
        ("mine", None)
    );
}

#[test]
fn curation_returns_with_the_old_name() {
    let project = synced(listing([stable("s.orders", "1")]));
    project.describe("orders", "mine");
    for name in ["s.backup", "s.older"] {
        project.script(listing([stable(name, "1")]), "");
        project.sync(0);
    }
    assert_eq!(project.description("older").unwrap(), "mine");
    project.script(listing([stable("s.older", "1"), stable("s.orders", "2")]), "");
    project.sync(0);
    assert_eq!(
        (project.description("orders").unwrap().as_str(), project.description("older")),
        ("mine", None)
    );
}

#[test]
fn a_rename_overwrites_no_curation() {
    let project = synced(listing([stable("s.a", "1"), stable("s.b", "2")]));
    project.describe("a", "of a");
    project.describe("b", "of b");
    project.script(listing([stable("s.b", "1")]), "");
    project
        .run(&["sync"])
        .exits(0)
        .says("db.s.a: it was renamed, but what people wrote on it stays");
    assert_eq!(project.description("b").unwrap(), "of b");
    assert_eq!(project.json(&["show", "a", "--removed"])["description"], "of a");
}

#[test]
fn curation_follows_a_rename_by_way_of_an_excluded_name() {
    let project = synced(listing([stable("s.old", "1"), table("s.other")]));
    project.describe("old", "mine");
    for name in ["s.tmp", "s.new"] {
        project.script(listing([stable(name, "1"), table("s.other")]), "exclude = ['tmp']");
        project.sync(0);
    }
    assert_eq!(project.description("new").unwrap(), "mine");
}

#[test]
fn an_include_that_matches_nothing_gives_a_warning() {
    let project = Project::empty();
    project.script(listing([table("s.t")]), "include = ['s.*', 'S.*']");
    project.run(&["sync"]).exits(0).says("`S.*`, which matches nothing").never_says("`s.*`");
}

#[test]
fn a_rename_waits_for_a_complete_listing() {
    let project = synced(listing([stable("s.old", "1")]));
    project.describe("old", "mine");
    project.script(json!([stable("s.new", "1"), scope("s", "unreadable")]), "");
    project.sync(3);
    assert_eq!(
        (project.description("old").unwrap().as_str(), project.description("new")),
        ("mine", None)
    );
    project.script(listing([stable("s.new", "1")]), "");
    assert_eq!(project.sync(0), "renamed 1, unchanged 1");
    assert_eq!(project.description("new").unwrap(), "mine");
}

#[test]
fn a_link_shows_only_while_both_ends_are_live_and_valid() {
    let child = || table_with("s.child", json!({"links": [foreign_key("s.parent", "id", "key")]}));
    let parent = |column| table_with("s.parent", json!({"aspects": {"schema": fields(&[column])}}));
    let project = synced(listing([child()]));
    for (steps, joins) in [
        (vec![parent("key")], 1),
        (vec![], 0),
        (vec![parent("other")], 0),
        (vec![parent("key")], 1),
    ] {
        project.script(listing(steps.into_iter().chain([child()])), "");
        project.sync(0);
        assert_eq!(project.joins().len(), joins);
    }
    project
        .run(&["runs", "4"])
        .says("is invalid, and hidden: db.s.parent: the schema has no column `key`");
}

#[test]
fn state_commits_only_with_a_sound_run_and_goes_when_the_settings_change() {
    let save = || json!({"without_state": [{"set_state": [null, "cursor"]}]});
    let twice = |project: &Project, code| {
        project.run(&["sync"]).exits(code).never_says("state: ");
        project.run(&["sync"]).exits(code)
    };
    twice(&Project::scripted(json!([save(), {"fail": "no"}])), 1).never_says("state: ");
    twice(&Project::scripted(json!([save(), mark("s.t", "unreadable")])), 3).never_says("state: ");

    let project = Project::scripted(json!([save(), table("s.t")]));
    project.run(&["sync", "--dry-run"]).exits(0);
    twice(&project, 0).says("state: cursor");
    project.run(&["sync", "--full"]).never_says("state: ");
    project.script(json!([save(), table("s.t")]), "exclude = ['x']");
    twice(&project, 0).says("state: cursor");
    project.run(&["purge", "t", "--all"]).exits(0);
    twice(&project, 0).says("state: cursor");
}

#[test]
fn drifting_statistics_are_stored_without_an_event() {
    let with_rows = |rows| {
        listing([table_with(
            "s.t",
            json!({"aspects": {"schema": fields(&["id"]), "statistics": {"rowCount": rows}}}),
        )])
    };
    let project = synced(with_rows(1));
    let (events, changed) = (project.events(), project.json(&["show", "t"])["updateTime"].clone());
    project.script(with_rows(2), "");
    assert_eq!(project.sync(0), "unchanged 2");
    assert_eq!(project.aspect("t", "statistics")["rowCount"], 2);
    assert_eq!((project.events(), &project.json(&["show", "t"])["updateTime"]), (events, &changed));
}

/// Whatever came before, a complete run leaves what a first run would, and no description is lost.
#[test]
fn random_histories_converge_and_lose_no_curation() {
    const NAMES: [&str; 5] = ["s.a", "s.b", "s.c", "s.d", "s.e"];
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let project = Project::empty();
        let (mut written, mut steps) = (std::collections::BTreeSet::new(), Vec::new());
        for round in 0..14 {
            let mut ids = [1, 2, 3, 4, 5, 6];
            random.shuffle(&mut ids);
            steps.clear();
            for (name, stable_id) in NAMES.into_iter().zip(ids) {
                let columns = fields(if random.bool() { &["id"] } else { &["id", "more"] });
                let links = [foreign_key(
                    random.choice(NAMES).unwrap(),
                    "id",
                    random.choice(["id", "more"]).unwrap(),
                )];
                let keys = json!({"stable_id": stable_id.to_string(), "aspects": {"schema": columns}, "links": links});
                steps.extend((random.u8(..3) > 0).then(|| table_with(name, keys)));
            }
            let trouble = random.choice([
                json!({"fail": "no"}),
                scope("s", "unreadable"),
                json!("flush"),
                json!("flush"),
            ]);
            project.script(listing(steps.iter().cloned().chain(trouble)), "");
            project.run(&["sync", "--allow-mass-delete"]);
            if let Some(name) =
                random.choice(project.tables()).filter(|name| project.description(name).is_none())
            {
                project.describe(&name, &format!("note{round}x"));
                written.insert(format!("note{round}x"));
            }
        }
        project.script(listing(steps.clone()), "");
        project.sync_with(&["--allow-mass-delete"], 0);
        let (clean, export) = (synced(listing(steps)), project.export());
        assert_eq!(
            (project.tables(), project.exported("entryLink")),
            (clean.tables(), clean.exported("entryLink")),
            "seed {seed}"
        );
        assert!(!written.is_empty());
        for note in written {
            assert_eq!(
                export.lines().filter(|line| line.contains(&note)).count(),
                1,
                "{note}, seed {seed}"
            );
        }
    }
}
