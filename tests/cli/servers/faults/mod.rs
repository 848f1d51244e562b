//! Faults at seeded moments, on both stores. After each, `verify` passes, no acknowledged write is
//! lost, and the next sync gives the export of a catalog that had no fault.

mod trial;

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::relay::Relay;
use super::{Postgres, assert_same, setting};
use crate::daemon::{Daemon, L, generic};
use crate::database::Database;
use crate::project::{Project, STORE};
use trial::{Edit, Store, Trial, kill_after, timed};

macro_rules! on_both_stores {
    ($($scenario:ident),*) => {$(
        mod $scenario {
            use super::{Store, Trial};

            #[test]
            #[ignore = "needs servers"]
            fn embedded() {
                super::$scenario(Trial::new(stringify!($scenario), Store::Embedded));
            }

            #[test]
            #[ignore = "needs servers"]
            fn postgres() {
                super::$scenario(Trial::new(stringify!($scenario), Store::Postgres));
            }
        }
    )*};
}

on_both_stores!(
    killed_sync,
    killed_daemon,
    killed_import,
    killed_publishing,
    killed_migration,
    cut_source,
    full_disk,
    paused_daemon
);

/// Syncs the twin. Its time is about what the same sync will take.
fn sync_time(trial: &Trial) -> Duration {
    timed(|| drop(trial.twin.sync(0)))
}

/// A sync that may fail, while people edit.
fn sync_and_edit(trial: &Trial) -> Vec<(Edit, bool)> {
    trial.editing(|edit| edit.make(&trial.project), || drop(trial.project.run(&["sync"])))
}

fn killed_sync(mut trial: Trial) {
    trial.run(|trial| {
        let moment = trial.moment(sync_time(trial));
        let project = &trial.project;
        trial.keeps(
            trial.editing(|edit| edit.make(project), || _ = kill_after(project, &["sync"], moment)),
        );
    });
}

fn killed_daemon(mut trial: Trial) {
    trial.run(|trial| {
        let (moment, daemon) =
            (trial.moment(sync_time(trial)), Daemon::start(trial.project.peer()));
        daemon.anyone().post(&format!("{L}/sources/db:run"), json!({}));
        let send = |edit: &Edit| {
            std::thread::sleep(moment / 3);
            let name = trial.twin.json(&["show", &edit.table])["name"].take();
            let aspects =
                json!({ "dataplex-types.global.overview": { "data": { "content": edit.text } } });
            let path = format!("{}?updateMask=aspects", name.as_str().unwrap());
            daemon.anyone().is_granted("PATCH", &path, &json!({ "aspects": aspects }))
        };
        trial.keeps(trial.editing(send, || {
            std::thread::sleep(moment);
            daemon.signal("KILL");
        }));
    });
}

/// Kills a command that is all or nothing, and runs it again.
fn kill_and_repeat(trial: &mut Trial, command: &[&str]) {
    let before = trial.project.export();
    let moment = trial.moment(timed(|| drop(trial.twin.run(command).exits(0))));
    let was_acknowledged = kill_after(&trial.project, command, moment);
    trial.project.run(&["verify"]).exits(0);
    if was_acknowledged || command[0] == "import" && trial.project.export() != before {
        trial.compare();
    }
    trial.project.run(command).exits(0);
}

fn killed_import(mut trial: Trial) {
    trial.run(|trial| {
        let line = |at: usize| {
            let mut entry = generic();
            entry["name"] =
                format!("{L}/entryGroups/bi/entries/chart{}", at + 100 * trial.round).into();
            entry["entrySource"] = json!({ "description": format!("Round {}", trial.round) });
            format!("{}\n", json!({ "entry": entry }))
        };
        let lines: String = (0..1500).map(line).collect();
        [&trial.project, &trial.twin].iter().for_each(|project| project.write("bi.jsonl", &lines));
        kill_and_repeat(trial, &["import", "bi.jsonl", "--mode", "full", "--group", "bi"]);
    });
}

fn killed_publishing(mut trial: Trial) {
    trial.run(|trial| {
        [&trial.project, &trial.twin].iter().for_each(|project| drop(project.sync(0)));
        kill_and_repeat(trial, &["insights", "db", "--publish"]);
    });
}

/// From the trial's store to one of the other kind.
fn killed_migration(mut trial: Trial) {
    trial.run(|trial| {
        trial.project.sync(0);
        let [rehearsal, target] = [(); 2].map(|()| {
            let mut target = Project::embedded();
            target.write("catalog.toml", trial.project.read("catalog.toml"));
            target.database = trial
                .project
                .database
                .is_none()
                .then(|| Database::create(&setting("TEST_POSTGRES")));
            target
        });
        let time =
            timed(|| drop(trial.project.run(&["migrate", "--to", &rehearsal.store()]).exits(0)));
        trial.project.run(&["migrate", "--undo"]).exits(0);
        let (moment, store) = (trial.moment(time), target.store());
        let command = ["migrate", "--to", &store];
        if !kill_after(&trial.project, &command, moment) {
            let again = trial.project.run(&command);
            let was_done = ["already holds a catalog", "moved its catalog to"];
            assert!(
                again.code == 0 || was_done.iter().any(|why| again.err.contains(why)),
                "{}",
                again.err
            );
        }
        // It fails if the kill came between the commits of the two stores.
        trial.project.run(&["migrate", "--undo"]);
        target.run(&["verify"]).exits(0);
        assert_same(&target.export(), &trial.project.export());
        assert!(target.changes(&[]) == trial.project.changes(&[]));
    });
}

fn cut_source(mut trial: Trial) {
    trial.run(|trial| {
        let before = trial.source.passed();
        trial.twin.sync(0);
        trial
            .source
            .cut_after(trial.random.u64(..trial.source.passed() - before), trial.random.bool());
        let edits = sync_and_edit(trial);
        trial.source.mend();
        assert!(edits.iter().all(|(_, was_acknowledged)| *was_acknowledged));
        trial.keeps(edits);
    });
}

/// Only a PostgreSQL store has a connection.
#[test]
#[ignore = "needs servers"]
fn cut_store() {
    let mut trial = Trial::new("cut_store", Store::Postgres);
    let store = Relay::to(&trial.project.store());
    trial.project.env.push(("TRIBUTARY_STORE", store.url.clone()));
    trial.run(|trial| {
        let before = store.passed();
        trial.project.sync(0);
        trial.twin.sync(0);
        trial.change_source();
        store.cut_after(trial.random.u64(..store.passed() - before), trial.random.bool());
        let edits = sync_and_edit(trial);
        store.mend();
        trial.keeps(edits);
    });
}

fn full_disk(mut trial: Trial) {
    let kind = if trial.project.database.is_some() { "postgres" } else { "embedded" };
    let disk = Path::new(&setting("TEST_DISKS")).join(kind);
    match &trial.project.database {
        Some(database) => {
            let (server, name) =
                (Postgres::connect("postgres"), database.url.rsplit('/').next().unwrap());
            server.sql(&format!(
                "CREATE TABLESPACE small LOCATION '{}'",
                disk.join("tables").display()
            ));
            server.sql(&format!("ALTER DATABASE {name} SET default_tablespace = small"));
        }
        None => {
            std::os::unix::fs::symlink(&disk, trial.project.path(STORE).parent().unwrap()).unwrap()
        }
    }
    let mut refusals = 0;
    trial.run(|trial| {
        let mut ballast = std::fs::File::create(disk.join("ballast")).unwrap();
        while ballast.write_all(&[1; 1 << 16]).is_ok() {}
        ballast.set_len(ballast.metadata().unwrap().len() - trial.random.u64(..1 << 20)).unwrap();
        let edits = trial.editing(
            |edit| edit.make(&trial.project),
            || {
                let ran = trial.project.run(&["sync"]);
                let said = ran.out + &ran.err;
                assert!(
                    ran.code == 0
                        || said.contains("disk is full")
                        || said.contains("free disk space"),
                    "{said}"
                );
                refusals += u32::from(ran.code != 0);
            },
        );
        ballast.set_len(0).unwrap();
        trial.keeps(edits);
    });
    assert!(refusals > 0);
}

/// A daemon is paused past its lease in a sync, and the source moves on. Only from a PostgreSQL
/// store can another process take the source over.
fn paused_daemon(mut trial: Trial) {
    trial.run(|trial| {
        let (moment, daemon) =
            (trial.moment(sync_time(trial)), Daemon::start(trial.project.peer()));
        let run = daemon.anyone().post(&format!("{L}/sources/db:run"), json!({}));
        let run = format!("{L}/sources/db/runs/{}", run["id"]);
        std::thread::sleep(moment);
        daemon.signal("STOP");
        trial.reword_source();
        std::thread::sleep(Duration::from_millis(1500));
        let is_shared = trial.project.database.is_some();
        trial.project.run(&["migrate", "--to", "away.db"]).exits(1).says("stop it first");
        if is_shared {
            trial.project.sync(0);
        }
        daemon.signal("CONT");
        let has_ended =
            || daemon.anyone().ask(&run).json().get("status").is_some_and(|it| it != "running");
        daemon.until(|| {
            has_ended()
                && daemon.anyone().ask("/metrics").text.contains("tributary_syncs_running 0")
        });
        if is_shared {
            trial.twin.sync(0);
            trial.compare();
        }
    });
}
