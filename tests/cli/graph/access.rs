//! A reader of one source learns nothing of the others through addresses or describers.

use serde_json::{Value, json};

use super::assets::full_name;
use super::*;
use crate::daemon::{Daemon, L, principal};

/// All that `sam` can read of a source and one of its entries, without times and numbers of runs.
fn as_seen_by_sam(project: Project, source: &str, name: &str, run: &str) -> String {
    project.configure(&(principal("admin", &["admin"]) + &principal("sam", &[])));
    let daemon = Daemon::start(project);
    let group = format!("{L}/entryGroups/@{source}");
    for role in ["catalogEditor", "syncViewer"] {
        daemon.user("admin").grant(&group, role, "user:sam");
    }
    let sam = daemon.user("sam");
    let entry = full_name(source, name);
    let leaf = name.rsplit('.').next().unwrap();
    let mut seen = String::new();
    for command in [
        &["show", leaf][..],
        &["link", "ls", leaf],
        &["ls", source],
        &["search", "payments OR settled OR nightly OR revenue"],
    ] {
        let ran = sam.run(&[command, &["--json"]].concat()).exits(0);
        seen += &ran.out;
    }
    for path in [
        format!("{entry}?view=ALL"),
        format!("{L}:lookupEntryLinks?entry={entry}"),
        format!("{group}/entryLinks"),
    ] {
        seen += &sam.ask(&path).is(200).text;
    }
    seen += &sam.post(&format!("{L}:lookupContext"), json!({ "resources": [entry] })).to_string();
    let mut report: Value = sam.run(&["runs", run, "--json"]).exits(0).json();
    seen += &[report["links"].take(), report["unresolved"].take(), report["linksAcross"].take()]
        .map(|it| it.to_string())
        .concat();
    seen += &sam.run(&["history", leaf, "--json"]).exits(0).json()["changes"]
        .as_array()
        .unwrap()
        .len()
        .to_string();
    regex_lite::Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
        .unwrap()
        .replace_all(&seen, "TIME")
        .into_owned()
}

#[test]
fn a_reader_of_one_source_sees_the_same_whatever_the_others_hold() {
    let board = || vec![dashboard("revenue").reads("postgresql://wh/dw.marts.payments")];
    let content = [("wh", warehouse_tables()), ("models", models()), ("bi", board())];
    for (source, name) in
        [("wh", "dw.marts.payments"), ("models", "project.payments"), ("bi", "revenue")]
    {
        let seen = |others_are_empty: bool| {
            let project = sources(&WAREHOUSE);
            let (own, others): (Vec<_>, Vec<_>) = content.iter().partition(|one| one.0 == source);
            for (name, lines) in others.into_iter().chain(own) {
                let is_empty = others_are_empty && *name != source;
                push(&project, name, if is_empty { &[] } else { lines }).exits(0);
            }
            as_seen_by_sam(project, source, name, "3")
        };
        assert_eq!(seen(false), seen(true), "{source}");
    }
}

#[test]
fn published_insights_quote_no_describer_and_a_describer_lifts_no_mark() {
    let project = warehouse();
    let mut tables = warehouse_tables();
    tables[1] = table_on("wh", "dw.marts.people", &["id", "ssn"]);
    push(&project, "wh", &tables).exits(0);
    let mut all = models();
    all[1] = model("people", "dw.marts.people", &["id", "ssn"])
        .aspect("sensitivity@Schema.ssn", json!({ "kind": "NONE" }));
    push(&project, "models", &all).exits(0);
    let report = project.run(&["insights", "wh", "--publish", "--json"]).exits(0).says("buyer").out;
    let export = project.run(&["export", "wh"]).exits(0).out;
    let own: String = export.lines().filter(|line| line.starts_with("{\"entry\":")).collect();
    for word in ["settled", "refunds", "modellers", "models", "finance", r#"\"ssn\""#] {
        assert!(!own.contains(word) && !report.contains(word), "{word}: {own}");
    }
}
