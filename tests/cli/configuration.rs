//! `catalog.toml`: mistakes in it, secrets, defaults and encodings.

use std::net::TcpListener;

use crate::project::Project;

const SOURCE: &str = "[sources.db]\nconnector = \"sql\"\nurl = \"sqlite:db.sqlite\"\n";

#[test]
fn a_mistake_shows_its_line_and_the_nearest_key() {
    let project = Project::empty();
    project.write("catalog.toml", format!("{SOURCE}limits = {{ memroy = \"1GiB\" }}\n"));
    let expected = "\
error: catalog.toml:4:12: unknown key `memroy`; did you mean `memory`?
 4 | limits = { memroy = \"1GiB\" }
   |            ^^^^^^
";
    assert_eq!(project.run(&["sync"]).exits(2).err, expected);
}

#[test]
fn each_kind_of_mistake_names_its_cause_and_place() {
    let project = Project::sqlite("CREATE TABLE t (x)");
    for (line, message) in [
        ("exlude = []", "did you mean `exclude`?"),
        ("[source.other]", "did you mean `sources`?"),
        ("ulr = 'x'", "did you mean `url`?"),
        ("username = 'x'", "it goes in `url`"),
        ("exclude = ['^tmp_[0-9]+']", "a glob has only `*` and `?`"),
        ("include = 'public.*'", "expected a list"),
        ("include = ['a..b']", "an empty segment"),
        ("enabled = 'yes'", "expected true or false"),
        ("url = 'sqlite:other.db'", "duplicate key"),
        ("limits.timeout = '1 parsec'", "expected a time"),
        ("limits.memory = '12'", "expected a size"),
        ("tls.mode = 'verify'", "verify-full"),
        ("project = 'My Project'", "is not a project id"),
        (
            "options.include_sytem = true",
            "unknown option `include_sytem`; did you mean `include_system`?",
        ),
        ("options.include_system = 'yes'", "option `include_system`"),
        ("password = '${UNCLOSED'", "is not closed"),
        ("[sources.Other]", "is not a source name"),
        ("[sources.other]", "needs a `connector`"),
        ("[sources]\nother.connector = 'sql'", "needs a `url`"),
        ("[sources]\nother.connector = 'postgres'", "unknown connector `postgres`; use \"sql\""),
        (
            "[sources]\nother = { connector = 'sql', url = 'oracle://h' }",
            "must have one of the forms",
        ),
    ] {
        project.write("catalog.toml", format!("{SOURCE}{line}\n"));
        project
            .run(&["sync"])
            .exits(2)
            .says(message)
            .says(&format!("catalog.toml:{}:", 3 + line.lines().count()));
    }
    assert!(!project.path(".tributary").exists());
    project.write("catalog.toml", SOURCE);
    project.run(&["sync", "dbb"]).exits(2).says("no source `dbb`; did you mean `db`?");
}

#[test]
fn no_error_shows_a_secret() {
    let project = Project::empty();
    for line in [
        "pasword = \"314159\"",
        "password = 314159",
        "password = \"314159",
        "password: 314159",
        "password = \"\"\"\n314159\\q\"\"\"",
        "password = \"${314159!}\"",
        "url = \"postgres://u:314159/x@127.0.0.1/db\"",
        "url = \"postgress://u:314159@127.0.0.1/db\"",
        "url = \"host=127.0.0.1 password='314159\"",
        "tls = \"314159\" # the old password\nx",
        "options = { token = \"314159\" }\nurl = \"sqlite:x\"",
        "[sources]\nother = { password = \"314159\", pool = 1 }",
    ] {
        project.write("catalog.toml", format!("[sources.db]\nconnector = \"sql\"\n{line}\n"));
        project.run(&["check"]).exits(2).says("catalog.toml:").never_says("314159");
    }
}

#[test]
fn a_missing_variable_fails_only_its_own_source() {
    let mut project = Project::sqlite("CREATE TABLE t (x)");
    project.write("catalog.toml", format!("{SOURCE}[sources.other]\nconnector = 'sql'\nurl = 'sqlite:${{NAME}}.${{file:ending}}'\n"));
    project
        .run(&["sync"])
        .exits(3)
        .says("other: the environment variable NAME is not set (catalog.toml:6)");
    project.run(&["ls"]).exits(0).says("failed");
    project.env.push(("NAME", "db".into()));
    project.run(&["sync", "other"]).exits(1).says("can't read").says("ending");
    project.write("ending", "sqlite\r\n");
    project.run(&["sync", "other"]).exits(0);
}

#[test]
fn dollars_are_literal_unless_they_open_a_reference() {
    let project =
        Project::sqlite("CREATE TABLE \"${a}$$\" (x); CREATE TABLE b (x); CREATE TABLE c (x)");
    project.source("sqlite:db.sqlite", "include = ['`$${a}$$`', '${UNSET:-b}']");
    project.sync(0);
    assert_eq!(project.tables(), ["main.${a}$$", "main.b"]);
}

#[test]
fn defaults_fill_in_what_a_source_leaves_out() {
    let project = Project::sqlite("CREATE TABLE a (x); CREATE TABLE b (x)");
    let config = "[catalog]\nproject = 'acme'\n[defaults]\nconnector = 'sql'\nurl = 'sqlite:db.sqlite'\nexclude = ['a']\n\
                  [sources.db]\n[sources.eu]\nexclude = []\nlocation = 'eu'\n[sources.off]\nenabled = false\n";
    project.write("catalog.toml", config);
    project.sync(0);
    assert_eq!(project.tables(), ["main.b", "main.a", "main.b"]);
    assert_eq!(
        project.json(&["show", "a"])["name"],
        "projects/acme/locations/eu/entryGroups/@eu/entries/databases/main/tables/a"
    );
    project.run(&["ls"]).says("disabled");

    project.describe("a", "mine");
    project.write("catalog.toml", config.replace("'acme'", "'other'"));
    project.sync(0);
    assert_eq!(
        project
            .description(
                "projects/other/locations/eu/entryGroups/@eu/entries/databases/main/tables/a"
            )
            .unwrap(),
        "mine"
    );
}

#[test]
fn the_file_may_be_saved_as_windows_saves_it() {
    let project = Project::sqlite("CREATE TABLE \"größe\" (x); CREATE TABLE other (x)");
    let text = format!("\u{feff}{SOURCE}include = ['größe']\n").replace('\n', "\r\n");
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        project.write("catalog.toml", bytes);
        project.sync(0);
        assert_eq!(project.tables(), ["main.größe"]);
    }
    project.write("catalog.toml", [SOURCE.as_bytes(), b"include = ['gr\xf6\xdfe']"].concat());
    project.run(&["sync"]).exits(2).says("line 4 is not UTF-8");
}

#[test]
fn an_unreachable_or_silent_server_gives_one_clear_message() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = crate::fake::closed();
    for scheme in ["postgres", "mysql"] {
        for (address, message) in
            [(closed, "refused"), (silent.local_addr().unwrap(), "no answer in 300ms")]
        {
            let project = Project::empty();
            project.source(
                &format!("{scheme}://u:hunter2@{address}/d"),
                "limits.connect_timeout = '300ms'",
            );
            let ran = project
                .run(&["sync"])
                .exits(1)
                .says(&address.to_string())
                .says(message)
                .never_says("hunter2");
            assert_eq!(ran.err.lines().count(), 1);
            project.run(&["runs", "1"]).says(message).never_says("hunter2");
        }
    }
}
