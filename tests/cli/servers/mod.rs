//! Against real servers, which `cargo xtask test-servers` starts.

mod adbc;
mod api;
mod cleartext;
mod clients;
mod cluster;
mod console;
mod contract;
mod dbt;
mod faults;
mod figures;
mod insights;
mod lake_insights;
mod lakes;
mod lineage;
mod mysql;
mod native;
mod one_catalog;
mod postgres;
mod postgres_18;
mod postgres_access;
mod postgres_changes;
mod privacy;
mod relay;
mod samples;
mod sql_lineage;
mod stores;
mod tls;
mod urls;

use std::path::Path;
use std::process::Command;

use mysql_async::prelude::Queryable;

use crate::database::{RUNTIME, connect};
use crate::project::Project;

fn setting(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run `cargo xtask test-servers`"))
}

/// The seeded randomness of each round of a test. `TEST_ROUNDS` makes it longer, and `TEST_SEED` another.
fn rounds(usual: u64) -> impl Iterator<Item = fastrand::Rng> {
    let [seed, count] = [("TEST_SEED", 1), ("TEST_ROUNDS", usual)]
        .map(|(name, usual)| std::env::var(name).map_or(usual, |text| text.parse().unwrap()));
    let mut seeds = fastrand::Rng::with_seed(seed);
    (1..=count).map(move |round| {
        println!("seed {seed}, round {round}");
        seeds.fork()
    })
}

/// Shows only the first line that differs.
#[track_caller]
fn assert_same(export: &str, expected: &str) {
    export.lines().zip(expected.lines()).for_each(|(line, expected)| assert_eq!(line, expected));
    assert_eq!(export.lines().count(), expected.lines().count());
}

fn scripts() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/servers"))
}

/// Runs a client's script, past any proxy.
pub(crate) fn python(script: &str) -> Command {
    let mut python = Command::new(setting("TEST_PYTHON"));
    python.arg(scripts().join(script));
    python.envs(["no_proxy", "NO_PROXY"].map(|name| (name, "127.0.0.1,localhost")));
    python
}

/// A URL with another login.
fn as_user(url: &str, login: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap();
    format!("{scheme}://{login}@{}", rest.split_once('@').unwrap().1)
}

/// A superuser's connection to a PostgreSQL database.
struct Postgres {
    url: String,
    client: tokio_postgres::Client,
}

impl Postgres {
    fn connect(database: &str) -> Self {
        Self::connect_on("TEST_POSTGRES", database)
    }

    fn connect_on(server: &str, database: &str) -> Self {
        let url = format!("{}/{database}", setting(server));
        Self { client: connect(&url), url }
    }

    /// A new database made by this SQL, and a project whose source `db` it is.
    fn create(database: &str, sql: &str) -> (Self, Project) {
        Self::create_on("TEST_POSTGRES", database, sql)
    }

    /// The same, on the server that this variable names.
    fn create_on(server: &str, database: &str, sql: &str) -> (Self, Project) {
        Self::connect_on(server, "postgres").sql(&format!("CREATE DATABASE {database}"));
        let server = Self::connect_on(server, database);
        server.sql(sql);
        let project = Project::of(&server.url);
        (server, project)
    }

    #[track_caller]
    fn sql(&self, sql: &str) {
        RUNTIME.block_on(self.client.batch_execute(sql)).unwrap();
    }

    fn number(&self, sql: &str) -> i64 {
        RUNTIME.block_on(self.client.query_one(sql, &[])).unwrap().get(0)
    }
}

/// MySQL or MariaDB.
struct Mysql {
    url: String,
    is_mariadb: bool,
}

impl Mysql {
    fn both() -> [Self; 2] {
        [("TEST_MYSQL", false), ("TEST_MARIADB", true)]
            .map(|(name, is_mariadb)| Self { url: setting(name), is_mariadb })
    }

    /// A new database made by this SQL, and a project whose source `db` it is.
    fn create(&self, database: &str, sql: &str) -> Project {
        self.sql(&format!("CREATE DATABASE {database}; USE {database}; {sql}"));
        Project::of(&format!("{}/{database}", self.url))
    }

    /// Runs statements, and gives the first cell of the last result that has one.
    fn sql(&self, sql: &str) -> String {
        RUNTIME.block_on(async {
            let mut connection =
                mysql_async::Conn::from_url(format!("{}?prefer_socket=false", self.url))
                    .await
                    .unwrap();
            let (mut results, mut last) =
                (connection.query_iter(sql).await.unwrap(), String::new());
            while !results.is_empty() {
                let rows: Vec<mysql_async::Row> = results.collect().await.unwrap();
                last = rows.first().and_then(|row| row.get_opt(0)?.ok()).unwrap_or(last);
            }
            last
        })
    }
}
