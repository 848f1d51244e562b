//! Whole databases, compared with what SQLite itself says of them.

use std::collections::BTreeSet;
use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use crate::project::{Project, aspect, strings};

const COLUMNS: &str = "
    SELECT m.name || '/' || c.name || ' ' || c.type FROM sqlite_master m, pragma_table_xinfo(m.name) c
    WHERE m.type IN ('table', 'view') AND m.name NOT GLOB 'sqlite_*'";
const FOREIGN_KEYS: &str = r#"
    SELECT lower(m.name || '(' || group_concat(k."from", ',' ORDER BY k.seq) || ') -> ' || k."table" || '(' || group_concat(
      coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1)), ',' ORDER BY k.seq) || ')')
    FROM sqlite_master m, pragma_foreign_key_list(m.name) k WHERE m.type = 'table' GROUP BY m.name, k.id"#;

fn assert_exact(file: &Path) {
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    let expected = |sql| -> BTreeSet<String> {
        database
            .prepare(sql)
            .unwrap()
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    let project = Project::of(&format!("sqlite:{}", std::path::absolute(file).unwrap().display()));
    project.run(&["sync"]).exits(0).never_says("warning");

    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut columns = BTreeSet::new();
    for entry in project.exported("entry") {
        for field in aspect(&entry, "schema")["fields"].as_array().into_iter().flatten() {
            columns.insert(format!(
                "{}/{} {}",
                text(&entry["entrySource"]["displayName"]),
                text(&field["name"]),
                text(&field["dataType"])
            ));
        }
    }
    assert_eq!(columns, expected(COLUMNS), "{}", file.display());

    let side = |side: &Value| {
        format!(
            "{}({})",
            text(&side["name"])["main.".len()..].trim_matches('"'),
            strings(&side["fields"]).join(",")
        )
    };
    let links = project.exported("entryLink");
    let joins =
        links.iter().filter_map(|link| aspect(link, "schema-join")["joins"].as_array()).flatten();
    let joins: BTreeSet<String> = joins
        .map(|join| {
            format!("{} -> {}", side(&join["source"]), side(&join["target"])).to_lowercase()
        })
        .collect();
    assert_eq!(joins, expected(FOREIGN_KEYS), "{}", file.display());
    println!(
        "{}: {} tables and views, {} columns, {} foreign keys",
        file.display(),
        project.tables().len(),
        columns.len(),
        joins.len()
    );
}

#[test]
fn the_sample_shop_comes_out_exactly() {
    assert_exact(Path::new("examples/shop.db"));
}

#[test]
#[ignore = "needs TEST_CORPUS, a folder of SQLite databases"]
fn every_database_of_a_corpus_comes_out_exactly() {
    let folder =
        std::env::var("TEST_CORPUS").expect("TEST_CORPUS names a folder of SQLite databases");
    let files: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!files.is_empty());
    files.iter().for_each(|file| assert_exact(file));
}
