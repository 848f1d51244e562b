//! The same writes through each door leave the same catalog.

use regex_lite::Regex;
use serde_json::{Value, json};

use super::console::{form_version, submit};
use super::{Daemon, L, SHOP, SYSTEM, User, principal, table};
use crate::project::Project;

/// One write, as each door takes it. The command line serves both the terminal and `--server`.
struct Write {
    command: &'static [&'static str],
    api: (&'static str, String, Value),
    /// A page, and the fields of its form.
    console: (String, String),
}

const DOORS: [&str; 3] = ["--server", "api", "console"];

fn set_aspect(entry: &str, key: &str, data: Value) -> (&'static str, String, Value) {
    let aspects = json!({ format!("dataplex-types.global.{key}"): { "data": data } });
    ("PATCH", format!("{}?updateMask=aspects", table(entry)), json!({ "aspects": aspects }))
}

fn remove_aspect(entry: &str, key: &str) -> (&'static str, String, Value) {
    let query = format!("deleteMissingAspects=true&aspectKeys=dataplex-types.global.{key}");
    ("PATCH", format!("{}?updateMask=aspects&{query}", table(entry)), json!({}))
}

fn verdict(command: &'static [&'static str; 4]) -> Write {
    let [source, target] = [command[2], command[3]].map(|side| side.split_once('@').unwrap());
    let side = |(name, column)| json!({ "entry": table(name), "fields": [column] });
    let (action, from, to) = (command[1], source.1, target.1);
    let tables = format!("source={}&target={}", table(source.0), table(target.0));
    Write {
        command,
        api: (
            "POST",
            format!("{L}/joins:{action}"),
            json!({ "source": side(source), "target": side(target) }),
        ),
        console: (
            page(source.0, ""),
            format!("about=join&do={action}&{tables}&from={from}&to={to}"),
        ),
    }
}

fn page(entry: &str, query: &str) -> String {
    format!("/{}?{query}", table(entry))
}

/// The source has changed before the first of these: `reviews.body` is now `reviews.words`.
fn writes() -> Vec<Write> {
    let sales = format!("{L}/glossaries/sales");
    let term = format!("{L}/entryGroups/@dataplex/entries/{sales}/terms/revenue");
    let ends = json!([
        { "name": table("orders"), "path": "Schema.total", "type": "SOURCE" },
        { "name": term, "type": "TARGET" },
    ]);
    let column = |name: &str| json!({ "entry": table("reviews"), "column": name });
    vec![
        Write {
            command: &["sync"],
            api: ("POST", format!("{L}/sources/shop:run"), json!({})),
            console: ("/sources".into(), format!("do=sync&name={L}/sources/shop")),
        },
        Write {
            command: &["curation", "move", "reviews@body", "reviews@words"],
            api: (
                "POST",
                format!("{L}/curation:move"),
                json!({ "from": column("body"), "to": column("words") }),
            ),
            console: (
                page("reviews", ""),
                format!("about=curation&entry={}&column=body&to=words", table("reviews")),
            ),
        },
        Write {
            command: &["aspect", "set", "orders", "overview", r#"{"content": "Checkouts"}"#],
            api: set_aspect("orders", "overview", json!({ "content": "Checkouts" })),
            console: (page("orders", "edit=overview"), "about=aspect&do=save&f.1=Checkouts".into()),
        },
        Write {
            command: &["aspect", "set", "orders@status", "sensitivity", r#"{"kind": "OTHER"}"#],
            api: set_aspect("orders", "sensitivity@Schema.status", json!({ "kind": "OTHER" })),
            console: (
                page("orders", "column=status&edit=sensitivity"),
                "about=aspect&do=save&f.1=OTHER".into(),
            ),
        },
        verdict(&["join", "reject", "reviews@customer_id", "customers@id"]),
        verdict(&["join", "confirm", "reviews@product_id", "products@id"]),
        Write {
            command: &["aspect", "rm", "orders@status", "sensitivity"],
            api: remove_aspect("orders", "sensitivity@Schema.status"),
            console: (
                page("orders", "column=status&edit=sensitivity"),
                "about=aspect&do=remove".into(),
            ),
        },
        Write {
            command: &["glossary", "add", "sales", "--name", "Sales"],
            api: (
                "POST",
                format!("{L}/glossaries?glossaryId=sales"),
                json!({ "displayName": "Sales" }),
            ),
            console: ("/glossary?write=glossary".into(), "called=Sales".into()),
        },
        Write {
            command: &["glossary", "add", "sales/revenue", "--name", "Revenue"],
            api: (
                "POST",
                format!("{sales}/terms?termId=revenue"),
                json!({ "displayName": "Revenue" }),
            ),
            console: (format!("/{sales}?write=term"), "about=glossary&called=Revenue".into()),
        },
        Write {
            command: &["glossary", "update", "sales/revenue", "--description", "Net"],
            api: (
                "PATCH",
                format!("{sales}/terms/revenue?updateMask=description"),
                json!({ "description": "Net" }),
            ),
            console: (
                format!("/{sales}/terms/revenue?write=own"),
                "about=glossary&called=Revenue&meaning=Net".into(),
            ),
        },
        Write {
            command: &["link", "add", "definition", "orders@total", "term:sales/revenue"],
            api: (
                "POST",
                format!("{SHOP}/entryLinks?entryLinkId=meaning"),
                json!({ "entryLinkType": format!("{SYSTEM}/entryLinkTypes/definition"), "entryReferences": ends }),
            ),
            console: (page("orders", "column=total"), format!("about=term&do=attach&term={term}")),
        },
        Write {
            command: &["glossary", "rm", "sales/revenue"],
            api: ("DELETE", format!("{sales}/terms/revenue"), Value::Null),
            console: (
                format!("/{sales}/terms/revenue?write=own"),
                "about=glossary&do=delete".into(),
            ),
        },
    ]
}

/// The shop with published insights and a comment on a column, which its source has since replaced.
fn project() -> Project {
    let project = Project::shop();
    project
        .configure(&(principal("tester", &["admin"]) + &principal("viewer", &["catalogViewer"])));
    project.describe("reviews@body", "What they said");
    project.run(&["insights", "shop", "--publish"]).exits(0);
    let shop = rusqlite::Connection::open(project.path("shop.db")).unwrap();
    shop.execute_batch("ALTER TABLE reviews DROP body; ALTER TABLE reviews ADD words BLOB")
        .unwrap();
    project
}

/// Its export, without the times, and without the names of links, which only the API can choose.
fn content(project: &Project) -> Vec<String> {
    let varying = Regex::new(r#"\d{4}-\d\d-\d\dT[\d:.]+Z|/entryLinks/[^"]+"#).unwrap();
    let mut lines: Vec<String> =
        project.export().lines().map(|line| varying.replace_all(line, "").into()).collect();
    lines.sort();
    lines
}

/// Says whether the write was taken.
fn send(door: &str, user: User<'_>, write: &Write) -> bool {
    match door {
        "--server" => user.run(write.command).code == 0,
        "api" => user.call(write.api.0, &write.api.1, &write.api.2).code == 200,
        _ => {
            let (page, form) = &write.console;
            let answer =
                submit(user, page, &format!("{form}&version={}", form_version(user, page)));
            answer.code == 200 && !answer.text.contains("Nothing was changed")
        }
    }
}

#[test]
fn each_door_refuses_the_same_writes_and_leaves_the_same_catalog() {
    let terminal = project();
    let daemons = DOORS.map(|door| (door, Daemon::start(project())));
    for write in writes() {
        let before = content(&terminal);
        terminal.run(write.command).exits(0);
        let after = content(&terminal);
        assert_ne!(before, after, "{:?} changes nothing", write.command);
        for (door, daemon) in &daemons {
            println!("{door}: {:?}", write.command);
            assert!(!send(door, daemon.user("viewer"), &write));
            assert_eq!(content(&daemon.project), before);
            assert!(send(door, daemon.user("tester"), &write));
            // A daemon redoes insights after it has answered.
            daemon.until(|| content(&daemon.project) == after);
        }
    }
}
