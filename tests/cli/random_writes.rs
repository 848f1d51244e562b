//! Random writes, syncs and deletes. The rules are stated afresh here, and checked on the export.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::project::{Project, aspect};
use crate::script::{fields, foreign_key, listing, table_with};

const TYPES: &str = r#"
[entry_groups.own]
[aspect_types.pii]
fields.level = { values = ["LOW", "HIGH"], required = true }
[aspect_types.owner]
[entry_types.feed]
role = "table"
required_aspects = ["schema", "owner"]
[link_types.fills]
source = "feed"
target = { types = ["table"], column = "required" }
"#;

const TABLES: [&str; 3] = ["a", "b", "c"];
const FEEDS: [&str; 2] = ["own.f", "own.g"];
const TERMS: [&str; 2] = ["words/m", "words/n"];

fn any<'a>(random: &mut Rng, items: &[&'a str]) -> &'a str {
    items[random.usize(..items.len())]
}

fn some_columns(random: &mut Rng) -> Value {
    fields(&["x", "y"].into_iter().filter(|_| random.u8(..6) > 0).collect::<Vec<_>>())
}

/// Usually one of the kind that is wanted, so that many writes are allowed.
fn end(random: &mut Rng, wanted: &str) -> String {
    let kind =
        if random.u8(..6) > 0 { wanted } else { any(random, &["table", "column", "feed", "term"]) };
    match kind {
        "table" => format!("db.s.{}", any(random, &TABLES)),
        "column" => format!("db.s.{}@{}", any(random, &TABLES), any(random, &["x", "y"])),
        "feed" => format!("{}{}", any(random, &FEEDS), any(random, &["", "", "@x"])),
        _ => format!("term:{}", any(random, &TERMS)),
    }
}

fn change_source(project: &Project, random: &mut Rng) {
    let mut identities = ["1", "2", "3", "4"];
    if random.u8(..3) == 0 {
        random.shuffle(&mut identities);
    }
    let table = |(name, identity)| {
        let key = foreign_key(&format!("s.{}", any(random, &TABLES)), "x", "y");
        let keys = json!({"stable_id": identity, "aspects": {"schema": some_columns(random)}, "links": [key]});
        (random.u8(..6) > 0).then(|| table_with(&format!("s.{name}"), keys))
    };
    project.script(listing(TABLES.into_iter().zip(identities).filter_map(table)), TYPES);
}

/// A command, with a space between its arguments.
fn command(project: &Project, random: &mut Rng) -> String {
    let (feed, columns) = (any(random, &FEEDS), some_columns(random));
    match random.u8(..20) {
        0..3 => {
            change_source(project, random);
            "sync --allow-mass-delete".into()
        }
        3..5 => format!(
            "entry add {} --type feed --aspect schema={columns}{}",
            feed.replace('.', "/"),
            any(random, &["", " --aspect owner={}", " --aspect owner={}"])
        ),
        5 => any(
            random,
            &["entry rm own.f", "glossary rm words/m", "purge db --yes", "entry rm db.s.a"],
        )
        .into(),
        6 => format!("aspect set {feed} schema {columns}"),
        7..9 => format!("glossary add {}", any(random, &TERMS)),
        9..12 => format!(
            "aspect set {} pii {}",
            end(random, "column"),
            json!({"level": any(random, &["LOW", "HIGH", "HIGH", "NONE"])})
        ),
        12 => format!(
            "aspect rm {} {}",
            end(random, "feed"),
            any(random, &["pii", "owner", "schema"])
        ),
        _ => {
            let kinds = [
                ("definition", "column", "term"),
                ("synonym", "term", "table"),
                ("related", "table", "table"),
                ("fills", "feed", "column"),
                ("fills", "feed", "column"),
                ("depends-on", "feed", "table"),
            ];
            let (link_type, from, to) = kinds[random.usize(..kinds.len())];
            format!(
                "link {} {link_type} {} {}",
                any(random, &["add", "add", "add", "rm"]),
                end(random, from),
                end(random, to)
            )
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn last(name: &Value) -> &str {
    text(name).rsplit('/').next().unwrap()
}

fn has_column(entry: &Value, path: &str) -> bool {
    let mut fields = aspect(entry, "schema")["fields"].as_array().into_iter().flatten();
    path.is_empty() || fields.any(|field| field["name"] == path.trim_start_matches("Schema."))
}

fn entry_is_valid(entry: &Value) -> bool {
    let none = serde_json::Map::new();
    let aspects = entry["aspects"].as_object().unwrap_or(&none);
    let required: &[&str] = match last(&entry["entryType"]) {
        "feed" => &["dataplex-types.global.schema", "local.global.owner"],
        "table" => &["dataplex-types.global.schema"],
        _ => &[],
    };
    required.iter().all(|key| aspects.contains_key(*key))
        && aspects.iter().all(|(key, aspect)| {
            let (aspect_type, path) = key.split_once('@').unwrap_or((key, ""));
            has_column(entry, path)
                && (path.is_empty() || !required.contains(&aspect_type))
                && (aspect_type != "local.global.pii"
                    || ["LOW", "HIGH"].contains(&text(&aspect["data"]["level"])))
        })
}

fn link_is_valid(link: &Value, entries: &BTreeMap<&str, &Value>) -> bool {
    let ends = [0, 1].map(|side| &link["entryReferences"][side]);
    let [Some(from), Some(to)] = ends.map(|end| entries.get(text(&end["name"]))) else {
        return false;
    };
    let paths = ends.map(|end| text(&end["path"]));
    let kinds = [from, to].map(|entry| last(&entry["entryType"]));
    let differ = from != to || paths[0] != paths[1];
    let joined = |side: &Value| {
        let mut named = [from, to]
            .into_iter()
            .filter(|entry| text(&side["name"]).ends_with(last(&entry["name"])));
        named.any(|entry| has_column(entry, text(&side["fields"][0])))
    };
    has_column(from, paths[0])
        && has_column(to, paths[1])
        && match last(&link["entryLinkType"]) {
            "definition" => kinds[0] != "glossary-term" && kinds[1] == "glossary-term",
            "synonym" => differ && kinds.contains(&"glossary-term"),
            "fills" => kinds == ["feed", "table"] && !paths[1].is_empty(),
            "schema-join" => aspect(link, "schema-join")["joins"]
                .as_array()
                .unwrap()
                .iter()
                .all(|join| joined(&join["source"]) && joined(&join["target"])),
            _ => differ,
        }
}

/// Checks every rule, and gives the types of the visible links.
fn check(project: &Project, story: &str) -> BTreeSet<String> {
    let lines: Vec<Value> = project.export().lines().map(|line| line.parse().unwrap()).collect();
    let entries: BTreeMap<&str, &Value> = lines
        .iter()
        .filter_map(|line| line.get("entry"))
        .map(|entry| (text(&entry["name"]), entry))
        .collect();
    for entry in entries.values() {
        assert!(entry_is_valid(entry), "{entry}\nafter:{story}");
    }
    let mut seen = BTreeSet::new();
    for link in lines.iter().filter_map(|line| line.get("entryLink")) {
        let mut ends = [0, 1].map(|side| link["entryReferences"][side].to_string());
        ends.sort();
        assert!(
            link_is_valid(link, &entries) && seen.insert((last(&link["entryLinkType"]), ends)),
            "{link}\nafter:{story}"
        );
    }
    let classified = entries
        .iter()
        .filter(|(_, entry)| entry["aspects"].to_string().contains("local.global.pii"));
    let found = project.json(&["search", "has=pii"]);
    let found = found["results"].as_array().unwrap().iter().map(|hit| text(&hit["name"]));
    assert_eq!(
        found.collect::<BTreeSet<_>>(),
        classified.map(|(name, _)| *name).collect(),
        "after:{story}"
    );
    seen.into_iter().map(|(link_type, _)| link_type.into()).collect()
}

#[test]
fn no_sequence_of_writes_syncs_and_deletes_breaks_a_rule() {
    let (mut link_types, mut refusals) = (BTreeSet::new(), 0);
    for seed in 0..std::env::var("TEST_SEEDS").map_or(3, |seeds| seeds.parse().unwrap()) {
        let (project, mut random, mut story) =
            (Project::empty(), Rng::with_seed(seed), format!(" seed {seed}"));
        change_source(&project, &mut random);
        project.run(&["sync"]).exits(0);
        project.run(&["glossary", "add", "words"]).exits(0);
        let feed = format!("schema={}", fields(&["x"]));
        for name in ["own/f", "own/g"] {
            project
                .run(&[
                    "entry", "add", name, "--type", "feed", "--aspect", &feed, "--aspect",
                    "owner={}",
                ])
                .exits(0);
        }
        for _ in 0..80 {
            let command = command(&project, &mut random);
            let ran = project.run(&command.split(' ').collect::<Vec<_>>());
            story += &format!("\n{command}: {} {}", ran.code, ran.err.trim());
            if ran.code == 0 {
                link_types.extend(check(&project, &story));
            } else {
                assert!(!command.starts_with("sync"), "{story}");
                refusals += 1;
            }
        }
        let (copy, export) = (Project::scripted(json!([])), project.export());
        copy.write("export.jsonl", &export);
        copy.run(&["import", "export.jsonl"]).exits(0);
        assert_eq!(copy.export(), export, "after:{story}");
    }
    assert!(
        link_types.len() == 6 && refusals > 20,
        "too little was tried: {link_types:?}, {refusals}"
    );
}
