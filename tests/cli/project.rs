//! A folder with a `catalog.toml`, and the binary run in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::database::Database;

pub(crate) const STORE: &str = ".tributary/catalog.db";

pub(crate) struct Project {
    folder: TempDir,
    pub(crate) env: Vec<(&'static str, String)>,
    /// Without one, the store is embedded.
    pub(crate) database: Option<Database>,
    /// Otherwise its store must pass `verify` at the end of the test.
    pub(crate) may_be_damaged: bool,
}

impl Drop for Project {
    fn drop(&mut self) {
        if !self.may_be_damaged && !std::thread::panicking() {
            self.env.retain(|(name, _)| *name != "TRIBUTARY_STORE");
            self.write("bare.toml", "");
            let ran = self.run(&["verify", "--config", "bare.toml"]);
            assert!(
                ran.code == 0 || ran.err.contains("there is no store"),
                "{}{}",
                ran.out,
                ran.err
            );
        }
    }
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("thread '"), "it panicked: {err}");
        Self { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no `{text}` in:\n{}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub(crate) fn never_says(self, text: &str) -> Self {
        assert!(
            !self.out.contains(text) && !self.err.contains(text),
            "`{text}` in:\n{}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}:\n{}{}", self.out, self.err))
    }
}

impl Project {
    /// Its store is a new database if `TEST_STORE` names a PostgreSQL server. So every test runs on both stores.
    pub(crate) fn empty() -> Self {
        let mut project = Self::embedded();
        project.database = std::env::var("TEST_STORE").ok().map(|server| Database::create(&server));
        project
    }

    /// For a test of the store's file.
    pub(crate) fn embedded() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            env: Vec::new(),
            database: None,
            may_be_damaged: false,
        }
    }

    /// The sample shop, synced.
    pub(crate) fn shop() -> Self {
        Self::empty().with_shop()
    }

    pub(crate) fn with_shop(self) -> Self {
        self.run(&["init", "--sample"]).exits(0);
        self.sync(0);
        self
    }

    /// Where its store is, as `store` would say it.
    pub(crate) fn store(&self) -> String {
        self.database
            .as_ref()
            .map_or_else(|| self.path(STORE).display().to_string(), |it| it.url.clone())
    }

    /// Another folder with the same configuration and store.
    pub(crate) fn peer(&self) -> Self {
        let mut peer = Self::embedded();
        peer.write("catalog.toml", self.read("catalog.toml"));
        peer.env.push(("TRIBUTARY_STORE", self.store()));
        peer
    }

    /// Runs SQL on the store itself.
    pub(crate) fn tamper(&self, sql: &str) {
        match &self.database {
            Some(database) => database.sql(sql),
            None => {
                rusqlite::Connection::open(self.path(STORE)).unwrap().execute_batch(sql).unwrap()
            }
        }
    }

    /// Whether a text is anywhere in the store's files, or in a copy of its database.
    pub(crate) fn stores(&self, text: &str) -> bool {
        if self.database.is_some() {
            drop(std::fs::remove_dir_all(self.path(".tributary")));
            std::fs::create_dir(self.path(".tributary")).unwrap();
            self.run(&["backup", STORE]).exits(0);
        }
        let log = std::fs::read(self.path(&format!("{STORE}-wal"))).unwrap_or_default();
        String::from_utf8_lossy(&[self.read(STORE), log].concat()).contains(text)
    }

    /// One source, `db`, on this URL.
    pub(crate) fn of(url: &str) -> Self {
        let project = Self::empty();
        project.source(url, "");
        project
    }

    /// One source, `db`, on a SQLite file that this SQL makes.
    pub(crate) fn sqlite(sql: &str) -> Self {
        let project = Self::of("sqlite:db.sqlite");
        project.sql(sql);
        project
    }

    pub(crate) fn source(&self, url: &str, more: &str) {
        self.connect("sql", url, more);
    }

    pub(crate) fn connect(&self, connector: &str, url: &str, more: &str) {
        self.write(
            "catalog.toml",
            format!("[sources.db]\nconnector = \"{connector}\"\nurl = \"{url}\"\n{more}\n"),
        );
    }

    pub(crate) fn sql(&self, sql: &str) {
        rusqlite::Connection::open(self.path("db.sqlite")).unwrap().execute_batch(sql).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Adds to `catalog.toml`.
    pub(crate) fn configure(&self, more: &str) {
        self.write(
            "catalog.toml",
            [&self.read("catalog.toml")[..], b"\n", more.as_bytes(), b"\n"].concat(),
        );
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tributary"));
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .env_remove("TRIBUTARY_CONFIG")
            .env_remove("TRIBUTARY_SERVER");
        command
            .env("USER", "tester")
            .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.env("TRIBUTARY_STORE", self.database.as_ref().map_or("", |database| &database.url));
        command.envs(self.env.iter().cloned());
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).exits(0).json()
    }

    /// Syncs, and gives the first source's counts of entries that are not zero: `created 2, removed 1`.
    #[track_caller]
    pub(crate) fn sync(&self, code: i32) -> String {
        self.sync_with(&[], code)
    }

    #[track_caller]
    pub(crate) fn sync_with(&self, flags: &[&str], code: i32) -> String {
        let report = self.run(&[&["sync", "--json"], flags].concat()).exits(code).json();
        let counts = report["runs"][0]["entries"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, count)| **count != 0);
        counts.map(|(name, count)| format!("{name} {count}")).collect::<Vec<_>>().join(", ")
    }

    #[track_caller]
    pub(crate) fn export(&self) -> String {
        self.run(&["export"]).exits(0).out
    }

    /// What the export's lines hold under a key, such as `entry`.
    pub(crate) fn exported(&self, key: &str) -> Vec<Value> {
        let lines = self.export();
        lines
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).unwrap().get(key).cloned())
            .collect()
    }

    /// The dotted names of the live tables and views, in order.
    pub(crate) fn tables(&self) -> Vec<String> {
        let entries = self.exported("entry");
        entries
            .iter()
            .filter(|entry| !aspect(entry, "schema").is_null())
            .map(|entry| dotted(&entry["name"]))
            .collect()
    }

    /// Each visible join as `table(columns) -> table(columns)`.
    pub(crate) fn joins(&self) -> BTreeSet<String> {
        let side = |side: &Value| {
            format!("{}({})", side["name"].as_str().unwrap(), strings(&side["fields"]).join(","))
        };
        let links = self.exported("entryLink");
        let joins = links
            .iter()
            .filter_map(|link| aspect(link, "schema-join")["joins"].as_array())
            .flatten();
        joins
            .map(|join| format!("{} -> {}", side(&join["source"]), side(&join["target"])))
            .collect()
    }

    /// Each visible `depends-on` link as `view -> table`.
    pub(crate) fn dependencies(&self) -> Vec<String> {
        let links = self.exported("entryLink");
        let ends = links
            .iter()
            .map(|link| &link["entryReferences"])
            .filter(|ends| ends[0]["type"] == "SOURCE");
        ends.map(|ends| format!("{} -> {}", dotted(&ends[0]["name"]), dotted(&ends[1]["name"])))
            .collect()
    }

    #[track_caller]
    pub(crate) fn aspect(&self, entry: &str, aspect_type: &str) -> Value {
        aspect(&self.json(&["show", entry]), aspect_type).clone()
    }

    /// Each column as `name type KIND MODE`, with ` = default` if it has one.
    #[track_caller]
    pub(crate) fn columns(&self, entry: &str) -> Vec<String> {
        let line = |field: &Value| {
            let words = ["name", "dataType", "metadataType", "mode"]
                .map(|key| field[key].as_str().unwrap())
                .join(" ");
            field["defaultValue"]
                .as_str()
                .map_or(words.clone(), |default| format!("{words} = {default}"))
        };
        self.aspect(entry, "schema")["fields"].as_array().unwrap().iter().map(line).collect()
    }

    #[track_caller]
    pub(crate) fn describe(&self, entry: &str, text: &str) {
        self.run(&[
            "aspect",
            "set",
            entry,
            "overview",
            &serde_json::json!({ "content": text }).to_string(),
        ])
        .exits(0);
    }

    /// The description that readers see.
    #[track_caller]
    pub(crate) fn description(&self, entry: &str) -> Option<String> {
        self.json(&["show", entry])["description"].as_str().map(Into::into)
    }

    #[track_caller]
    pub(crate) fn search(&self, query: &str) -> Vec<String> {
        let found = self.json(&["search", query]);
        found["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["displayName"].as_str().unwrap().into())
            .collect()
    }

    /// What `changes` prints.
    #[track_caller]
    pub(crate) fn changes(&self, flags: &[&str]) -> Vec<Value> {
        let lines = self.run(&[&["changes"], flags].concat()).exits(0).out;
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// How many events the source `db` has in the change log.
    pub(crate) fn events(&self) -> usize {
        self.json(&["history", "db", "--limit", "100000"])["changes"].as_array().unwrap().len()
    }
}

pub(crate) fn aspect<'a>(owner: &'a Value, aspect_type: &str) -> &'a Value {
    &owner["aspects"][format!("dataplex-types.global.{aspect_type}")]["data"]
}

pub(crate) fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}

pub(crate) fn dotted(name: &Value) -> String {
    name.as_str().unwrap().parse::<tributary_model::EntryName>().unwrap().id.dotted()
}
