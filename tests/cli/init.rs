//! `init`, and the sample.

use rusqlite::types::Value as SqlValue;

use crate::daemon::Daemon;
use crate::project::Project;

fn configuration(project: &Project) -> String {
    String::from_utf8(project.read("catalog.toml")).unwrap()
}

#[test]
fn the_sample_is_the_one_that_the_repositorys_own_configuration_syncs() {
    let project = Project::empty();
    std::fs::create_dir(project.path("examples")).unwrap();
    for file in ["catalog.toml", "examples/shop.db"] {
        std::fs::copy(file, project.path(file)).unwrap();
    }
    assert_eq!(project.sync(0), "created 9");
    assert_eq!(project.export(), Project::shop().export());
}

#[test]
fn the_sample_is_what_its_script_makes() {
    let project = Project::empty();
    project.run(&["init", "--sample"]).exits(0);
    let sample = rusqlite::Connection::open(project.path("shop.db")).unwrap();
    let scripted = rusqlite::Connection::open_in_memory().unwrap();
    scripted.execute_batch(&std::fs::read_to_string("examples/shop.sql").unwrap()).unwrap();
    let rows = |database: &rusqlite::Connection, sql: &str| -> Vec<Vec<SqlValue>> {
        let mut statement = database.prepare(sql).unwrap();
        let columns = statement.column_count();
        let rows = statement.query_map([], |row| (0..columns).map(|at| row.get(at)).collect());
        rows.unwrap().map(Result::unwrap).collect()
    };
    let schema = "SELECT name, sql FROM sqlite_schema WHERE type <> 'index' ORDER BY name";
    assert_eq!(rows(&sample, schema), rows(&scripted, schema));
    for relation in rows(&sample, schema) {
        let SqlValue::Text(name) = &relation[0] else { panic!("{relation:?} has no name") };
        let all = format!("SELECT * FROM {name}");
        assert_eq!(rows(&sample, &all), rows(&scripted, &all), "{name}");
    }
}

#[test]
fn init_overwrites_nothing() {
    for file in ["catalog.toml", "shop.db"] {
        let project = Project::empty();
        project.write(file, "mine");
        project.run(&["init", "--sample"]).exits(1).says(&format!("{file} already exists"));
        assert_eq!(
            (project.read(file), project.path("").read_dir().unwrap().count()),
            (b"mine".to_vec(), 1)
        );
    }
}

#[test]
fn a_plain_init_leads_on_to_a_source() {
    let project = Project::empty();
    project.run(&["sync"]).exits(2).says("tributary init");
    project.run(&["init"]).exits(0);
    project.run(&["sync"]).exits(2).says("has no source yet");
}

#[test]
fn a_urls_password_is_kept_out_of_the_configuration() {
    let project = Project::empty();
    project
        .run(&["init", "postgres://reader:p@ss%25$@127.0.0.1:1/My-Shop?sslmode=require"])
        .exits(0)
        .never_says("p@ss");
    let config = String::from_utf8(project.read("catalog.toml")).unwrap();
    let source = "[sources.my-shop]\nconnector = \"sql\"\nurl = \"postgres://reader@127.0.0.1:1/My-Shop?sslmode=require\"\nschedule = \"15m\"\n";
    assert!(
        config.contains(&format!("{source}password = \"${{file:secrets/my-shop}}\"")),
        "{config}"
    );
    assert_eq!(
        (project.read("secrets/my-shop"), project.read("secrets/.gitignore")),
        (b"p@ss%$\n".to_vec(), b"*\n".to_vec())
    );
}

#[test]
fn a_password_is_kept_out_however_its_name_is_spelled() {
    for url in [
        "postgres://reader@127.0.0.1:1/shop?pass_word=hunter2",
        "mysql://reader@127.0.0.1:1/shop?charset=utf8&Pass-Word=hunter2",
        "host=127.0.0.1 port=1 user=reader dbname=shop PASS_WORD=hunter2",
    ] {
        let project = Project::empty();
        project.run(&["init", url]).exits(0);
        let config = String::from_utf8(project.read("catalog.toml")).unwrap();
        assert!(!config.contains("hunter2"), "{config}");
        assert_eq!(project.read("secrets/shop"), b"hunter2\n");
    }
}

#[test]
fn a_file_is_found_from_a_configuration_in_another_folder() {
    let mut project = Project::embedded();
    project.sql("CREATE TABLE t (x)");
    project.run(&["init", "db.sqlite", "--config", "elsewhere/catalog.toml"]).exits(0);
    project.env.push(("TRIBUTARY_CONFIG", "elsewhere/catalog.toml".into()));
    assert_eq!(project.sync(0), "created 2");
    assert!(project.path("elsewhere/.tributary/catalog.db").exists());
}

#[test]
fn a_source_is_added_to_a_configuration_however_that_was_saved() {
    let mine = "# Mine, für alle\n[sources.shop]  # the first\nconnector = 'sql'\nurl = 'sqlite:shop.db'\n";
    let utf_16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let windows = mine.replace('\n', "\r\n");
    for saved in [
        mine.as_bytes().to_vec(),
        mine.trim_end().into(),
        format!("{mine}# and no last line break").into(),
        format!("\u{feff}{windows}").into(),
        utf_16(&windows, u16::to_le_bytes),
        utf_16(mine, u16::to_be_bytes),
        "sources.shop = { connector = 'sql', url = 'sqlite:shop.db' }".into(),
    ] {
        let project = Project::shop();
        project.sql("CREATE TABLE t (x)");
        project.write("catalog.toml", &saved);
        let added = project.run(&["init", "db.sqlite"]).exits(0);
        added.says("Added the source db to catalog.toml. Next: tributary sync db");
        assert!(project.read("catalog.toml").starts_with(&saved));
        project.run(&["sync"]).exits(0).says("db: synced").says("shop: synced");
    }
}

#[test]
fn an_added_source_has_the_files_line_endings_and_default_schedule() {
    let project = Project::empty();
    let mine = "[defaults]\r\nschedule = '1h'\r\n";
    project.write("catalog.toml", mine);
    project.run(&["init", "sqlite:a.db"]).exits(0).says("It inherits [defaults]");
    let added = "\r\n[sources.a]\r\nconnector = \"sql\"\r\nurl = \"sqlite:a.db\"\r\n";
    assert_eq!(configuration(&project), format!("{mine}{added}"));
}

#[test]
fn an_added_source_takes_no_name_and_no_secret_of_another() {
    let project = Project::empty();
    project.write("catalog.toml", "imports = ['more.toml']\n");
    project.write("more.toml", "[sources.shop]\nconnector = 'push'\n");
    for (password, name) in [("first", "shop_2"), ("second", "shop_3")] {
        let url = format!("postgres://{password}_user:{password}_secret@127.0.0.1:1/shop");
        assert_eq!(project.json(&["init", &url])["source"], name);
        assert_eq!(
            project.read(&format!("secrets/{name}")),
            format!("{password}_secret\n").as_bytes()
        );
    }
    assert!(!configuration(&project).contains("_secret"));
}

#[test]
fn a_source_that_cannot_be_added_leaves_every_file_as_it_was() {
    let url = "postgres://reader:hunter2@127.0.0.1:1/shop";
    for (mine, code, why) in [
        ("[sources.old]\nurl = 'postgres://reader@127.0.0.1:1/shop'", 1, "as the source `old`"),
        ("sources = { old = { connector = 'push' } }", 1, "write each as [sources.NAME]"),
        ("[sources.old]\nconector = 'sql'", 2, "catalog.toml:2"),
    ] {
        let project = Project::empty();
        project.write("catalog.toml", mine);
        project.run(&["init", url]).exits(code).says(why).never_says("hunter2");
        assert_eq!(configuration(&project), mine);
        assert!(!project.path("secrets").exists());
    }
}

#[test]
fn sources_that_are_added_at_once_are_all_kept() {
    let project = Project::empty();
    project.run(&["init"]).exits(0);
    std::thread::scope(|scope| {
        for folder in 0..4 {
            let project = &project;
            scope.spawn(move || project.run(&["init", &format!("sqlite:{folder}/a.db")]).exits(0));
        }
    });
    let written: toml::Table = configuration(&project).parse().unwrap();
    let names: Vec<&String> = written["sources"].as_table().unwrap().keys().collect();
    assert_eq!(names, ["a", "a_2", "a_3", "a_4"]);
}

#[test]
fn only_a_sources_first_sync_says_what_to_try_and_that_works() {
    let project = Project::empty();
    project.run(&["init", "--sample"]).exits(0);
    project.run(&["sync", "--dry-run"]).exits(0).never_says("Next");
    let first = project.run(&["sync"]).exits(0).says("tributary serve");
    assert!(!first.out.contains("Next"), "{}", first.out);
    for command in [["ls", "shop"], ["insights", "shop"]] {
        assert!(first.err.contains(&format!("tributary {}", command.join(" "))), "{}", first.err);
        project.run(&command).exits(0).says("orders");
    }
    project.run(&["sync", "--full"]).exits(0).never_says("Next");
    project.sql("CREATE TABLE t (x)");
    project.run(&["init", "db.sqlite"]).exits(0);
    project.run(&["sync"]).exits(0).says("tributary ls db");
}

#[test]
fn serve_says_where_the_console_is() {
    let daemon = Daemon::shop("");
    daemon.until(|| daemon.log().contains(&format!("\nThe console is at {}/\n", daemon.url)));
    daemon.anyone().ask("/").is(200).says("<html");
}

#[test]
fn an_added_source_takes_over_no_entry_group_and_nothing_that_is_stored() {
    let project = Project::shop();
    project.write("catalog.toml", "[entry_groups.shop_2]");
    assert_eq!(project.json(&["init", "sqlite:other/shop.db"])["source"], "shop_3");
}

#[test]
fn a_file_is_one_source_however_its_path_is_written() {
    let project = Project::shop();
    for path in ["sqlite:./shop.db", &project.path("shop.db").display().to_string()] {
        project.run(&["init", path]).exits(1).says("as the source `shop`");
    }
    project.run(&["init", "sqlite:shpo.db"]).exits(0).says("there is no file shpo.db");
}

#[test]
fn a_file_of_any_name_is_synced_by_the_commands_that_are_suggested() {
    for (file, name) in [("Q1 (final).db", "q1_final"), ("日本.db", "db"), ("a${X}.db", "a_x")] {
        let project = Project::empty();
        std::fs::create_dir(project.path("my folder")).unwrap();
        let file = format!("my folder/{file}");
        project.write(&file, std::fs::read("examples/shop.db").unwrap());
        let follow = |text: &str, start: &str| {
            let line = text.split_once(start).unwrap().1.lines().next().unwrap();
            let words = shlex::split(line).unwrap();
            project.run(&Vec::from_iter(words.iter().map(String::as_str))).exits(0)
        };
        let written = project.run(&["init", &file, "--config", "my folder/catalog.toml"]).exits(0);
        let synced = follow(&written.out, "Next: tributary ");
        follow(&synced.err, "  tributary ").says(&format!("{name}.main.orders"));
        let text = String::from_utf8(project.read("my folder/catalog.toml")).unwrap();
        assert!(!text.contains("my folder"), "{text}");
    }
}
