//! A catalog that suffers faults, beside a twin that gets the same work and none.

use std::process::Stdio;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use crate::database::Database;
use crate::project::Project;
use crate::servers::relay::Relay;
use crate::servers::{Postgres, assert_same, rounds, setting};

const SCHEMAS: usize = 4;
/// More in all than one batch holds, so that a sync takes several transactions.
const TABLES: usize = 160;
const EDITS: usize = 3;

#[derive(Debug, Clone, Copy)]
pub(super) enum Store {
    Embedded,
    Postgres,
}

pub(super) struct Trial {
    pub(super) project: Project,
    pub(super) twin: Project,
    pub(super) source: Relay,
    pub(super) random: Rng,
    pub(super) round: usize,
    server: Postgres,
    /// The number in each table's name, by schema.
    tables: Vec<Vec<usize>>,
}

/// A person's overview of a table that the source alters, but never drops.
pub(super) struct Edit {
    pub(super) table: String,
    pub(super) text: String,
}

impl Edit {
    /// Says whether it was acknowledged.
    pub(super) fn make(&self, project: &Project) -> bool {
        let content = json!({ "content": self.text }).to_string();
        project.run(&["aspect", "set", &self.table, "overview", &content]).code == 0
    }
}

pub(super) fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

/// Kills a command after a time, and says whether it had succeeded by then.
pub(super) fn kill_after(project: &Project, arguments: &[&str], time: Duration) -> bool {
    let mut child =
        project.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(time);
    child.kill().unwrap();
    child.wait().unwrap().success()
}

impl Trial {
    pub(super) fn new(name: &str, store: Store) -> Self {
        let database = format!("faults_{name}_{store:?}").to_lowercase();
        let schemas: String = (0..SCHEMAS).map(|at| format!("CREATE SCHEMA s{at};")).collect();
        let (server, _) = Postgres::create(&database, &schemas);
        let (source, [mut project, twin]) =
            (Relay::to(&server.url), [(); 2].map(|()| Project::embedded()));
        if let Store::Postgres = store {
            project.database = Some(Database::create(&setting("TEST_POSTGRES")));
        }
        for project in [&project, &twin] {
            project.source(&source.url, "[catalog]\nlease = '1s'\n[entry_groups.bi]");
        }
        let tables = vec![Vec::new(); SCHEMAS];
        let mut trial =
            Self { project, twin, source, random: Rng::new(), round: 0, server, tables };
        (0..SCHEMAS).for_each(|schema| (0..EDITS).for_each(|_| trial.add_table(schema)));
        trial
    }

    /// Gives each round a changed source, and afterwards checks that one sync makes up for its faults.
    pub(super) fn run(&mut self, mut round: impl FnMut(&mut Self)) {
        self.settle();
        for random in rounds(2) {
            (self.random, self.round) = (random, self.round + 1);
            self.change_source();
            round(self);
            self.project.run(&["verify"]).exits(0);
            self.settle();
        }
    }

    fn settle(&self) {
        for project in [&self.project, &self.twin] {
            project.sync(0);
        }
        self.compare();
    }

    #[track_caller]
    pub(super) fn compare(&self) {
        // Published insights say when they were made.
        let timeless = |export: String| -> String {
            let parts = export.split(r#""runTime":""#).enumerate();
            parts
                .map(|(at, part)| if at == 0 { part } else { part.split_once('"').unwrap().1 })
                .collect()
        };
        assert_same(&timeless(self.project.export()), &timeless(self.twin.export()));
    }

    fn add_table(&mut self, schema: usize) {
        let last = self.tables[schema].last().copied();
        let (number, parent) = (last.map_or(0, |last| last + 1), last.unwrap_or(0));
        self.server.sql(&format!(
            "CREATE TABLE s{schema}.t{number} (id int PRIMARY KEY, parent int REFERENCES s{schema}.t{parent}, t0_id int, email text)"
        ));
        self.tables[schema].push(number);
    }

    /// Drops, renames and adds tables, and rewords all.
    pub(super) fn change_source(&mut self) {
        for schema in 0..SCHEMAS {
            let (random, tables, mut sql) =
                (&mut self.random, &mut self.tables[schema], String::new());
            for _ in 0..tables.len() / 20 {
                let old = tables.remove(random.usize(EDITS..tables.len() - 1));
                sql += &match random.bool() {
                    true => format!("DROP TABLE s{schema}.t{old} CASCADE;"),
                    false => format!("ALTER TABLE s{schema}.t{old} RENAME TO was{old};"),
                };
            }

            self.server.sql(&sql);
            (self.tables[schema].len()..TABLES).for_each(|_| self.add_table(schema));
        }
        self.reword_source();
    }

    /// Gives every table a new comment.
    pub(super) fn reword_source(&mut self) {
        let (take, mut sql) = (self.random.u32(..), String::new());
        for (schema, tables) in self.tables.iter().enumerate() {
            sql.extend(
                tables
                    .iter()
                    .map(|at| format!("COMMENT ON COLUMN s{schema}.t{at}.email IS 'Take {take}';")),
            );
        }
        self.server.sql(&sql);
    }

    /// A random share of a time.
    pub(super) fn moment(&mut self, of: Duration) -> Duration {
        of.mul_f64(self.random.f64())
    }

    /// Has people edit while `fault` happens, and gives each edit with whether it was acknowledged.
    pub(super) fn editing(
        &self,
        make: impl Fn(&Edit) -> bool + Sync,
        fault: impl FnOnce(),
    ) -> Vec<(Edit, bool)> {
        let edit = |at| Edit {
            table: format!("s{}.t{at}", self.round % SCHEMAS),
            text: format!("Round {}", self.round),
        };
        let edits: Vec<_> = (0..EDITS).map(edit).collect();
        let made = std::thread::scope(|scope| {
            let people = scope.spawn(|| edits.iter().map(&make).collect::<Vec<_>>());
            fault();
            people.join().unwrap()
        });
        edits.into_iter().zip(made).collect()
    }

    /// No edit that was acknowledged may be lost. The others are made again.
    pub(super) fn keeps(&self, edits: Vec<(Edit, bool)>) {
        for (edit, was_acknowledged) in edits {
            assert!(edit.make(&self.twin) && (was_acknowledged || edit.make(&self.project)));
            assert_eq!(self.project.description(&edit.table), Some(edit.text));
        }
    }
}
