//! The built connector, in the real host, on what real dbt writes for the project in `shop/`.

use std::collections::BTreeSet;
use std::env::{self, consts::DLL_SUFFIX};
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

fn program(variable: &str) -> Command {
    let path =
        env::var_os(variable).unwrap_or_else(|| panic!("set {variable} to a program's path"));
    Command::new(path::absolute(path).unwrap())
}

/// All that it printed, once it has ended with this status.
fn run(command: &mut Command, expected: i32) -> (String, String) {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(status.code(), Some(expected), "{command:?}\n{stdout}\n{stderr}");
    (stdout, stderr)
}

fn dbt(project: &Path, arguments: &[&str]) {
    let mut command = program("DBT");
    command.current_dir(project).args(arguments).env("DBT_PROFILES_DIR", project);
    run(command.env("DO_NOT_TRACK", "1").env("DBT_SEND_ANONYMOUS_USAGE_STATS", "false"), 0);
}

/// A catalog with one source, which reads the project.
struct Catalog(PathBuf);

impl Catalog {
    fn new(folder: PathBuf, native: bool) -> Self {
        let mut build = program("TRIBUTARY");
        build.args(["connector", "build", CRATE]).args(native.then_some("--native"));
        let printed = run(&mut build, 0).0;
        let connector = printed.lines().last().unwrap();
        assert!(connector.ends_with(if native { DLL_SUFFIX } else { ".wasm" }), "{printed}");

        let source = format!("connector = '{connector}'\npath = '../shop'\ntrusted = {native}");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("catalog.toml"), format!("[sources.analytics]\n{source}\n")).unwrap();
        Self(folder)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = program("TRIBUTARY");
        command.current_dir(&self.0).args(arguments);
        command.env_remove("TRIBUTARY_CONFIG").env_remove("TRIBUTARY_SERVER");
        command
    }

    /// What a command says, on either stream.
    fn says(&self, arguments: &[&str], status: i32) -> String {
        let (stdout, stderr) = run(&mut self.command(arguments), status);
        stdout + &stderr
    }

    fn export(&self) -> Export {
        let text = run(&mut self.command(&["export"]), 0).0;
        let mut lines: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
        lines.iter_mut().for_each(drop_times);
        Export(lines)
    }
}

fn drop_times(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|key, _| !matches!(key.as_str(), "createTime" | "updateTime"));
        fields.values_mut().for_each(drop_times);
    }
}

#[derive(Debug, PartialEq)]
struct Export(Vec<Value>);

impl Export {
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
#[ignore = "needs DBT, the path of dbt with dbt-duckdb, and TRIBUTARY, the path of the binary"]
fn the_catalog_follows_a_real_project() {
    let folder = tempfile::tempdir().unwrap();
    let shop = folder.path().join("shop");
    dircpy::CopyBuilder::new(Path::new(CRATE).join("shop"), &shop).run().unwrap();
    // A run in the checkout may have left a parse there, which the copy must not reuse.
    dbt(&shop, &["build", "--no-partial-parse"]);
    dbt(&shop, &["docs", "generate"]);

    let [wasm, native] = [("wasm", false), ("native", true)]
        .map(|(name, native)| Catalog::new(folder.path().join(name), native));
    let sync_both = || {
        wasm.says(&["sync"], 0);
        native.says(&["sync"], 0);
        let export = wasm.export();
        assert_eq!(export, native.export());
        export
    };
    wasm.says(&["connector", "test"], 0);
    native.says(&["connector", "test"], 0);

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
    depends-on plant_prices plants
    depends-on plant_range stg_plants
    depends-on priced_sales stg_plants
    depends-on priced_sales stg_sales
    depends-on stg_plants growers
    depends-on stg_plants plants
    depends-on stg_sales sales
    depends-on takings_v1 priced_sales
    depends-on takings_v2 plant_range
    depends-on takings_v2 priced_sales
    schema-join growers plants
    schema-join plant_range takings_v2
    schema-join stg_plants stg_sales
    ");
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
    assert!(wasm.says(&["sync"], 0).contains("the stored columns stay"));
    assert_eq!(sync_both(), second);

    // With its size, time and invocation as they were, a manifest is not parsed: this one is invalid.
    let path = shop.join("target/manifest.json");
    let (whole, time) =
        (fs::read_to_string(&path).unwrap(), fs::metadata(&path).unwrap().modified());
    let time = time.unwrap();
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
    assert!(wasm.says(&["sync"], 1).contains("target/manifest.json: at nodes"));

    fs::write(&path, &whole.as_bytes()[..whole.len() / 2]).unwrap();
    assert!(wasm.says(&["sync"], 1).contains("the file ends early"));
    assert_eq!(wasm.export(), second);
}
