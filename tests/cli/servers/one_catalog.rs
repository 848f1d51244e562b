//! An application on MariaDB, a PostgreSQL warehouse that real dbt builds, and dashboards, in one catalog.

use serde_json::{Value, json};

use super::dbt::{copy_folder, dbt};
use super::{Mysql, Postgres, assert_same, setting};
use crate::project::{Project, aspect};

const SOURCES: [&str; 4] = ["app", "warehouse", "dbt", "dashboards"];
const APPLICATION: &str = "
    CREATE TABLE customers (id int PRIMARY KEY, country char(2));
    CREATE TABLE payments (id int PRIMARY KEY, customer_id int REFERENCES customers (id), cents int)";
/// What a loader would copy from the application.
const LANDING: &str = "
    CREATE SCHEMA landing;
    CREATE TABLE landing.app_customers AS SELECT n AS id, (ARRAY['FR', 'NL'])[n % 2 + 1] AS country FROM generate_series(1, 20) n;
    CREATE TABLE landing.app_payments AS
      SELECT n AS id, n % 20 + 1 AS customer_id, (ARRAY['card', 'cash'])[n % 2 + 1] AS method, n * 150 AS cents,
        timestamp '2025-03-01' + n * interval '1 day' AS paid_at
      FROM generate_series(1, 100) n";
/// Each of dbt's resources that has a table, with that table's schema and name.
const DESCRIBED: [(&str, &str); 6] = [
    ("customers", "landing/tables/app_customers"),
    ("dim_customers", "dw_marts/tables/Customer List"),
    ("fct_payments", "dw_marts/tables/fct_payments"),
    ("payment_methods", "dw/tables/payment_methods"),
    ("payments", "landing/tables/app_payments"),
    ("stg_payments", "dw_staging/tables/stg_payments"),
];

/// The servers, once dbt has run.
struct Servers {
    application: Mysql,
    warehouse: Postgres,
    /// Its folder `finance` is the dbt project.
    files: Project,
}

/// The host and port in a server's URL.
pub(super) fn server_of(url: &str) -> &str {
    url.rsplit('@').next().unwrap().split('/').next().unwrap()
}

impl Servers {
    fn build() -> Self {
        let [_, application] = Mysql::both();
        application.create("one_app", APPLICATION);
        let (loader, files) = Postgres::create("one_dw", LANDING);
        let port = server_of(&loader.url).rsplit(':').next().unwrap().to_owned();
        // PostgreSQL copies only a database that nobody is connected to.
        drop(loader);

        let project = files.path("finance");
        copy_folder("tests/fixtures/dbt/warehouse".as_ref(), &project);
        let output = json!({
            "type": "postgres", "host": "127.0.0.1", "port": port.parse::<u16>().unwrap(),
            "user": "postgres", "password": "test", "dbname": "one_dw", "schema": "dw",
        });
        let profile = json!({"finance": {"target": "prod", "outputs": {"prod": output}}});
        files.write("finance/profiles.yml", profile.to_string());
        dbt(&project, &["build"]);
        dbt(&project, &["docs", "generate"]);
        Postgres::connect("postgres").sql("CREATE DATABASE one_dw_staging TEMPLATE one_dw");
        let warehouse = Postgres::connect("one_dw");
        // Otherwise autovacuum may change the tables' statistics between one export and the next.
        warehouse.sql("VACUUM ANALYZE");
        Self { application, warehouse, files }
    }

    fn dbt_project(&self) -> String {
        self.files.path("finance").display().to_string()
    }

    /// A catalog of the four sources, none of them synced. `describes` is a line of dbt's source.
    fn catalog(&self, describes: &str) -> Project {
        let project = Project::empty();
        let configuration = format!(
            "[sources.app]\nconnector = 'sql'\nurl = '{}/one_app'\n\
             [sources.warehouse]\nconnector = 'sql'\nurl = '{}'\ninsights.sample_rows = 1000\n\
             [sources.dbt]\nconnector = 'dbt'\npath = '{}'\n{describes}\n\
             [sources.dashboards]\nconnector = 'push'\n",
            self.application.url,
            self.warehouse.url,
            self.dbt_project(),
        );
        project.write("catalog.toml", configuration);
        let facts =
            format!("postgresql://{}/one_dw.dw_marts.fct_payments", server_of(&self.warehouse.url));
        let live = format!("mariadb://{}/one_app.payments", server_of(&self.application.url));
        let lines =
            [dashboard("revenue", &facts), dashboard("till", &live), json!({"complete": true})];
        project.write("dashboards.jsonl", lines.map(|line| format!("{line}\n")).concat());
        project
    }

    /// Runs each query that is published on a source's entries, and gives them.
    fn run_queries(&self, project: &Project, source: &str) -> Vec<String> {
        let queries = queries(project, source);
        queries.iter().for_each(|sql| self.warehouse.sql(sql));
        queries
    }
}

pub(super) fn dashboard(name: &str, table: &str) -> Value {
    let name = format!("dashboards/{name}");
    let ends = json!([{"name": name, "type": "SOURCE"}, {"name": table, "type": "TARGET"}]);
    json!({
        "entry": {"name": name, "entryType": "generic", "aspects": {"generic": {"data": {}}}},
        "entryLinks": [{"entryLinkType": "depends-on", "entryReferences": ends}],
    })
}

#[track_caller]
fn sync(project: &Project, sources: &[&str]) {
    for source in sources {
        match *source {
            "dashboards" => project.run(&["import", "--source", source, "dashboards.jsonl"]),
            _ => project.run(&["sync", source]),
        }
        .exits(0);
    }
}

fn orders<'a>(sources: &[&'a str]) -> Vec<Vec<&'a str>> {
    if sources.is_empty() {
        return vec![Vec::new()];
    }
    let mut all = Vec::new();
    for first in sources {
        let rest: Vec<_> = sources.iter().copied().filter(|other| other != first).collect();
        all.extend(orders(&rest).into_iter().map(|order| [vec![*first], order].concat()));
    }
    all
}

/// The source that an entry's full name is in.
fn source_of(name: &Value) -> &str {
    name.as_str().unwrap().split('/').nth(5).unwrap().trim_start_matches('@')
}

/// Each link between two sources, as its type and then the source and id of each end.
fn links_across(project: &Project) -> Vec<String> {
    let mut lines = Vec::new();
    for link in project.exported("entryLink") {
        let mut ends = [0, 1].map(|end| &link["entryReferences"][end]["name"]);
        if source_of(ends[0]) == source_of(ends[1]) {
            continue;
        }
        let link_type = link["entryLinkType"].as_str().unwrap().rsplit('/').next().unwrap();
        if link_type == "same-as" {
            ends.sort_by_key(|end| source_of(end) != "dbt");
        }
        let from = ends[0].as_str().unwrap().rsplit('/').next().unwrap();
        let to = ends[1].as_str().unwrap().split_once("/entries/").unwrap().1;
        lines.push(format!("{link_type} {from} {}:{to}", source_of(ends[1])));
    }
    lines.sort();
    lines
}

fn expected_links() -> Vec<String> {
    let schemas = "warehouse:databases/one_dw/schemas";
    let uses = [
        format!("depends-on revenue {schemas}/dw_marts/tables/fct_payments"),
        "depends-on till app:databases/one_app/tables/payments".into(),
    ];
    let same = DESCRIBED.map(|(resource, table)| format!("same-as {resource} {schemas}/{table}"));
    uses.into_iter().chain(same).collect()
}

fn queries(project: &Project, source: &str) -> Vec<String> {
    project.publish(source);
    let entries = project.exported("entry");
    let own = entries.iter().filter(|entry| source_of(&entry["name"]) == source);
    let queries = own.filter_map(|entry| aspect(entry, "queries")["queries"].as_array()).flatten();
    queries.map(|query| query["sql"].as_str().unwrap().into()).collect()
}

/// One test, since dbt takes long to start.
#[test]
#[ignore = "needs servers"]
fn an_application_a_warehouse_dbt_and_dashboards_are_one_catalog() {
    let servers = Servers::build();
    assert_every_order_gives_one_export(&servers);
    assert_a_table_shows_what_every_source_says(&servers);
    assert_queries_of_dbt_alone_run(&servers);
    assert_nothing_links_to_staging(&servers);
    assert_init_finds_the_warehouse(&servers);
}

fn assert_every_order_gives_one_export(servers: &Servers) {
    let orders = orders(&SOURCES);
    assert_eq!(orders.len(), 24);
    let mut first_export = None;
    for order in orders {
        println!("{order:?}");
        let project = servers.catalog("describes = 'warehouse'");
        sync(&project, &order);
        let export = project.export();
        let first = first_export.get_or_insert_with(|| {
            assert_eq!(links_across(&project), expected_links());
            export.clone()
        });
        assert_same(&export, first);
    }
}

fn assert_a_table_shows_what_every_source_says(servers: &Servers) {
    let project = servers.catalog("describes = 'warehouse'");
    sync(&project, &SOURCES);
    let queries = servers.run_queries(&project, "warehouse");
    assert!(queries.len() > 15, "{queries:#?}");
    // Only a test of dbt's says that these two join.
    let is_join =
        |sql: &String| sql.contains(r#""payer" = "#) && sql.contains(r#""Customer List""#);
    assert!(queries.iter().any(is_join), "{queries:#?}");
    assert!(!servers.run_queries(&project, "dbt").is_empty());
    let of_application = self::queries(&project, "app");
    assert!(of_application.len() > 3, "{of_application:#?}");
    of_application.iter().for_each(|sql| drop(servers.application.sql(sql)));

    let shown = project.json(&["show", "fct_payments"]);
    assert_eq!(source_of(&shown["name"]), "warehouse");
    assert_eq!(shown["description"], "One row for each settled payment.");
    assert_eq!(aspect(&shown, "data-profile")["fields"]["amount"]["numeric"]["max"], 150.0);
    project
        .run(&["show", "fct_payments"])
        .exits(0)
        .says("In euros, with tax.")
        .says("Finance team")
        .says("revenue");
    assert_eq!(project.search("name=fct_payments"), ["fct_payments"]);
}

fn assert_queries_of_dbt_alone_run(servers: &Servers) {
    let project = servers.catalog("");
    sync(&project, &["dbt"]);
    let queries = servers.run_queries(&project, "dbt");
    assert!(queries.len() > 15, "{queries:#?}");
    assert!(
        queries.iter().any(|sql| sql.contains(r#""dw_marts"."Customer List""#)),
        "{queries:#?}"
    );
    assert_eq!(project.aspect("settled", "queries"), Value::Null);
}

/// One copy is another database of the same server, and one has the same name on another port.
fn assert_nothing_links_to_staging(servers: &Servers) {
    let tables = format!(
        "{LANDING}; CREATE SCHEMA dw_marts; CREATE TABLE dw_marts.fct_payments (payment_id int)"
    );
    let (on_other_port, _) = Postgres::create_on("TEST_POSTGRES_18", "one_dw", &tables);
    let copies = format!(
        "[sources.staging]\nconnector = 'sql'\nurl = '{}/one_dw_staging'\n\
         [sources.twin]\nconnector = 'sql'\nurl = '{}'",
        setting("TEST_POSTGRES"),
        on_other_port.url
    );
    let project = servers.catalog("describes = 'warehouse'");
    project.configure(&copies);
    sync(&project, &["staging", "twin", "dbt", "dashboards"]);
    assert_eq!(links_across(&project), [""; 0]);
    sync(&project, &["warehouse", "app"]);
    assert_eq!(links_across(&project), expected_links());
}

fn assert_init_finds_the_warehouse(servers: &Servers) {
    let project = Project::empty();
    for url in [format!("{}_staging", servers.warehouse.url), servers.warehouse.url.clone()] {
        project.run(&["init", &url]).exits(0);
    }
    assert_eq!(project.json(&["init", &servers.dbt_project()])["describes"], "one_dw");
    project.run(&["sync"]).exits(0);
    assert_eq!(
        project.description("one_dw.one_dw.dw_marts.fct_payments").unwrap(),
        "One row for each settled payment."
    );
}
