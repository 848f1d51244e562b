//! The `dbt` connector, as a component and as a library, on what real dbt writes for the sample project.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::native::library;
use super::setting;
use crate::project::{Project, Ran};

#[track_caller]
pub(super) fn dbt(project: &Path, arguments: &[&str]) {
    let mut command = Command::new(setting("TEST_DBT"));
    command.current_dir(project).args(arguments).env("DBT_PROFILES_DIR", project);
    command.env("DO_NOT_TRACK", "1").env("DBT_SEND_ANONYMOUS_USAGE_STATS", "false");
    Ran::of(&mut command).exits(0);
}

pub(super) fn copy_folder(from: &Path, to: &Path) {
    Ran::of(Command::new("cp").arg("-R").args([from, to])).exits(0);
}

#[derive(Debug, PartialEq)]
struct Export(Vec<Value>);

impl Export {
    fn of(project: &Project) -> Self {
        Self(project.export().lines().map(|line| line.parse().unwrap()).collect())
    }

    fn all(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter_map(move |line| line.get(kind))
    }

    fn entries(&self) -> BTreeSet<String> {
        let line =
            |entry: &Value| format!("{} {}", last(&entry["entryType"]), last(&entry["name"]));
        self.all("entry").map(line).collect()
    }

    fn links(&self) -> BTreeSet<String> {
        let line = |link: &Value| {
            let [from, to] = [0, 1].map(|end| last(&link["entryReferences"][end]["name"]));
            format!("{} {from} {to}", last(&link["entryLinkType"]))
        };
        self.all("entryLink").map(line).collect()
    }

    /// A line for each column, and one for the primary key.
    fn schema(&self, name: &str) -> String {
        let entry = self.all("entry").find(|entry| last(&entry["name"]) == name).unwrap();
        let schema = &entry["aspects"]["dataplex-types.global.schema"]["data"];
        let columns = schema["fields"].as_array().unwrap().iter().map(|field| {
            let facts = ["name", "dataType", "mode", "description"];
            let facts: Vec<_> = facts.iter().filter_map(|key| field[key].as_str()).collect();
            facts.join(" ") + "\n"
        });
        format!("{}key: {}", columns.collect::<String>(), schema["primaryKey"]["fields"])
    }
}

fn last(name: &Value) -> &str {
    name.as_str().unwrap().rsplit('/').next().unwrap()
}

fn lines(set: BTreeSet<String>) -> String {
    Vec::from_iter(set).join("\n")
}

#[test]
#[ignore = "needs dbt, and the connectors as libraries"]
fn the_catalog_follows_a_real_project() {
    let wasm = Project::empty();
    let shop = wasm.path("shop");
    copy_folder("examples/dbt/shop".as_ref(), &shop);
    // A run in the checkout may have left a parse there, which the copy must not reuse.
    dbt(&shop, &["build", "--no-partial-parse"]);
    dbt(&shop, &["docs", "generate"]);

    fs::copy("examples/dbt/catalog.toml", wasm.path("catalog.toml")).unwrap();
    let native = Project::empty();
    let source =
        format!("connector = '{}'\npath = '{}'\ntrusted = true", library("dbt"), shop.display());
    native.write("catalog.toml", format!("[sources.analytics]\n{source}\n"));
    let sync_both = || {
        wasm.sync(0);
        native.sync(0);
        let export = Export::of(&wasm);
        assert_eq!(export, Export::of(&native));
        export
    };
    wasm.run(&["connector", "test"]).exits(0);
    native.run(&["connector", "test"]).exits(0);

    let first = sync_both();
    insta::assert_snapshot!(lines(first.entries()), @r"
    dbt-exposure morning_report
    dbt-model best_sellers
    dbt-model plant_range
    dbt-model priced_sales
    dbt-model stg_plants
    dbt-model stg_sales
    dbt-model takings_v1
    dbt-model takings_v2
    dbt-package shop
    dbt-seed growers
    dbt-seed plants
    dbt-snapshot plant_prices
    dbt-source till
    dbt-source-table sales
    ");
    insta::assert_snapshot!(lines(first.links()), @r"
    dbt-uses morning_report plant_range
    dbt-uses morning_report takings_v2
    depends-on best_sellers takings_v2
    depends-on morning_report plant_range
    depends-on morning_report takings_v2
    depends-on plant_prices plants
    depends-on plant_range stg_plants
    depends-on priced_sales stg_plants
    depends-on priced_sales stg_sales
    depends-on stg_plants growers
    depends-on stg_plants plants
    depends-on stg_sales sales
    depends-on takings_v1 priced_sales
    depends-on takings_v1 stg_plants
    depends-on takings_v1 stg_sales
    depends-on takings_v2 plant_range
    depends-on takings_v2 priced_sales
    depends-on takings_v2 stg_plants
    depends-on takings_v2 stg_sales
    schema-join growers plants
    schema-join plant_range takings_v2
    schema-join stg_plants stg_sales
    ");
    // Through an ephemeral model, and not to one that only a key refers to.
    let amount = wasm.run(&["lineage", "takings_v2@amount", "--up"]).exits(0);
    amount.says("plants@price").says("till.sales@quantity").never_says("plant_range");
    // Keys from constraints, then from tests on a model and on a source.
    insta::assert_snapshot!(first.schema("takings_v2"), @r#"
    sold_on DATE REQUIRED The day of the sale.
    plant_id INTEGER REQUIRED The number on the plant's label.
    amount DECIMAL(12,2) NULLABLE In euros, with tax.
    key: ["sold_on","plant_id"]
    "#);
    insta::assert_snapshot!(first.schema("stg_sales"), @r#"
    sale_id INTEGER REQUIRED
    plant_id INTEGER REQUIRED The number on the plant's label.
    receipt VARCHAR NULLABLE
    quantity INTEGER NULLABLE
    sold_on DATE NULLABLE
    key: ["sale_id"]
    "#);
    insta::assert_snapshot!(first.schema("sales"), @r#"
    id INTEGER REQUIRED The till's own number for the line.
    plant INTEGER NULLABLE
    receipt VARCHAR NULLABLE
    quantity INTEGER NULLABLE
    rung_at TIMESTAMP NULLABLE
    key: ["id"]
    "#);
    assert_eq!(sync_both(), first);

    // `dbt parse` leaves catalog.json stale, and foreign keys as `ref`s and not relations.
    fs::remove_file(shop.join("models/marts/best_sellers.sql")).unwrap();
    dbt(&shop, &["parse"]);
    let second = sync_both();
    assert_eq!(lines(&first.entries() ^ &second.entries()), "dbt-model best_sellers");
    assert_eq!(lines(&first.links() ^ &second.links()), "depends-on best_sellers takings_v2");

    fs::remove_file(shop.join("target/catalog.json")).unwrap();
    wasm.run(&["sync"]).exits(0).says("the stored columns stay");
    assert_eq!(sync_both(), second);

    // With its size, time and invocation as they were, a manifest is not parsed: this one is invalid.
    let path = shop.join("target/manifest.json");
    let whole = fs::read_to_string(&path).unwrap();
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    let write_with_same_time = |text: &str| {
        fs::write(&path, text).unwrap();
        File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    };
    let invalid = whole.replacen("\"nodes\": {", "\"nodes\": [", 1);
    write_with_same_time(&invalid);
    assert_eq!(sync_both(), second);
    let metadata = &whole.parse::<Value>().unwrap()["metadata"];
    let invocation = metadata["invocation_id"].as_str().unwrap();
    write_with_same_time(&invalid.replace(invocation, &"0".repeat(invocation.len())));
    wasm.run(&["sync"]).exits(1).says("target/manifest.json: at nodes");

    fs::write(&path, &whole.as_bytes()[..whole.len() / 2]).unwrap();
    wasm.run(&["sync"]).exits(1).says("the file ends early");
    assert_eq!(Export::of(&wasm), second);
}
