//! Random syncs, renames, purges and settings. The rules of addresses are stated afresh here, and
//! checked on the export and by `verify`.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::*;

const NAMES: [&str; 3] = ["a", "b", "c"];
const SERVERS: [&str; 2] = ["prod", "staging"];

/// What the configuration says.
#[derive(Default)]
struct Settings {
    described: Option<&'static str>,
    /// The sources that have the alias `replica`.
    replicas: Vec<&'static str>,
}

fn apply(project: &Project, settings: &Settings) {
    let alias =
        |source| if settings.replicas.contains(&source) { "aliases = [\"replica\"]" } else { "" };
    let describes =
        settings.described.map(|it| format!("describes = \"{it}\"")).unwrap_or_default();
    configure(
        project,
        &[
            ("prod", alias("prod")),
            ("staging", alias("staging")),
            ("models", &describes),
            ("bi", ""),
        ],
    );
    project.run(&["apply"]).exits(0);
}

/// Makes one change, and says what it was.
fn step(project: &Project, settings: &mut Settings, random: &mut Rng) -> String {
    let server = random.choice(SERVERS).unwrap();
    let mut names = NAMES.to_vec();
    names.retain(|_| random.u8(..4) > 0);
    let (source, lines): (_, Vec<Line>) = match random.u8(..12) {
        0..5 => {
            let mut ids = ["1", "2", "3"];
            random.shuffle(&mut ids);
            let one = |(name, id)| table_on(server, &format!("d.s.{name}"), &["id"]).stable_id(id);
            (server, names.iter().zip(ids).map(one).collect())
        }
        5 => (
            "models",
            names.iter().map(|name| model(name, &format!("d.s.{name}"), &["id"])).collect(),
        ),
        6..8 => {
            let one = |board: &&str| {
                let host = random.choice(["prod", "staging", "replica"]).unwrap();
                dashboard(board)
                    .reads(&format!("postgresql://{host}/d.s.{}", random.choice(NAMES).unwrap()))
            };
            ("bi", names.iter().map(one).collect())
        }
        8 => {
            let source = random.choice(["prod", "staging", "models", "bi"]).unwrap();
            let which = random.choice(["--removed", "--removed", "--all"]).unwrap();
            project.run(&["purge", source, which, "--yes"]);
            return format!("purge {source} {which}");
        }
        9 => {
            let entry = format!("{server}.{}", random.choice(NAMES).unwrap());
            project.run(&["link", "add", "related", "bi.a", &entry]);
            return format!("link add related bi.a {entry}");
        }
        _ => {
            settings.described = (random.u8(..4) > 0).then_some(server);
            settings.replicas = SERVERS.into_iter().filter(|_| random.bool()).collect();
            apply(project, settings);
            return format!("describes {:?}, replicas {:?}", settings.described, settings.replicas);
        }
    };
    push(project, source, &lines).exits(0);
    format!("push {source} {}", Value::from_iter(lines.into_iter().map(|line| line.0)))
}

/// The one live table that a name means in some sources: a live one that has it, or else what the
/// removed ones were renamed to.
fn meant(lines: &[Value], sources: &[&str], name: &str) -> Option<String> {
    let line_of = |name: &str| {
        lines.iter().find(|line| {
            [&line["entry"], &line["removedEntry"]]
                .iter()
                .any(|it| it.is_object() && dotted(&it["name"]) == name)
        })
    };
    let named: Vec<&Value> =
        sources.iter().filter_map(|source| line_of(&format!("{source}.{name}"))).collect();
    let live = |line: &&Value| line.get("entry").map(|entry| dotted(&entry["name"]));
    let mut found: BTreeSet<String> = named.iter().filter_map(live).collect();
    if found.is_empty() {
        for line in named {
            let renames =
                std::iter::successors(Some(line), |line| line_of(&dotted(line.get("renamedTo")?)));
            found.extend(renames.take(10).find_map(|line| live(&line)));
        }
    }
    (found.len() == 1).then(|| found.pop_first()).flatten()
}

fn expected_links(project: &Project, settings: &Settings) -> Vec<String> {
    let lines: Vec<Value> = project.export().lines().map(|line| line.parse().unwrap()).collect();
    let mut links = Vec::new();
    for entry in lines.iter().filter_map(|line| line.get("entry")) {
        let own = dotted(&entry["name"]);
        if let Some(name) = own.strip_prefix("models.project.") {
            let table = meant(&lines, settings.described.as_slice(), &format!("d.s.{name}"));
            links.extend(table.map(|table| format!("{own} same-as {table}")));
        } else if let Some(target) =
            crate::project::aspect(entry, "address-links")["links"][0]["target"].as_str()
        {
            let (host, name) =
                target.trim_start_matches("postgresql://").split_once(":5432/").unwrap();
            let sources = if host == "replica" { settings.replicas.clone() } else { vec![host] };
            links.extend(
                meant(&lines, &sources, name).map(|table| format!("{own} depends-on {table}")),
            );
        }
    }
    links.sort();
    links
}

#[test]
fn links_by_address_are_always_those_that_the_stored_entries_and_the_settings_give() {
    let mut seen = BTreeSet::new();
    for seed in 0..std::env::var("TEST_SEEDS").map_or(3, |seeds| seeds.parse().unwrap()) {
        let mut random = Rng::with_seed(seed);
        let project = Project::empty();
        let mut settings = Settings { described: Some("prod"), ..Settings::default() };
        let mut story = format!("seed {seed}");
        apply(&project, &settings);
        push(&project, "models", &NAMES.map(|name| model(name, &format!("d.s.{name}"), &["id"])))
            .exits(0);
        for _ in 0..40 {
            story += &format!("\n{}", step(&project, &mut settings, &mut random));
            let mut links = stored_links(&project);
            links.retain(|link| !link.contains(" related "));
            assert_eq!(links, expected_links(&project, &settings), "{story}");
            let verified = project.run(&["verify"]);
            assert_eq!(verified.code, 0, "{}{story}", verified.out);
            seen.extend(links);
        }
    }
    let follows_a_rename = |link: &String| {
        let ends = link.strip_prefix("models.project.").and_then(|it| it.split_once(' '));
        ends.is_some_and(|(model, table)| !table.ends_with(&format!(".{model}")))
    };
    assert!(seen.len() > 12 && seen.iter().any(follows_a_rename), "too little was tried: {seen:?}");
}
