//! A column, from MariaDB through a job, dbt models and a view to a dashboard. The events come from
//! OpenLineage's own client and from `dbt-ol`, and Google's lineage client reads the links.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::one_catalog::{dashboard, server_of};
use super::{Mysql, Postgres, scripts, setting};
use crate::daemon::{Daemon, principal, token};
use crate::project::{Project, Ran};

const APPLICATION: &str = "CREATE TABLE users (id int PRIMARY KEY, email varchar(200), plan text)";
const LANDING: &str = "CREATE SCHEMA landing; CREATE TABLE landing.users_copy (id int, email text)";
const VIEW: &str = "CREATE VIEW dw.mailing AS SELECT address AS recipient FROM dw.contacts";

/// A program of the clients' environment, which reaches the daemon as this principal.
fn client(daemon: &Daemon, user: &str, program: &str) -> Command {
    let folder = setting("TEST_OPENLINEAGE");
    let mut command = Command::new(Path::new(&folder).join(program));
    command
        // `dbt-ol` runs the `dbt` on the path.
        .env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()))
        .env("OPENLINEAGE_URL", &daemon.url)
        .env("OPENLINEAGE_API_KEY", token(user))
        .envs([("DO_NOT_TRACK", "1"), ("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")])
        .envs(
            ["GCE_METADATA_HOST", "GCE_METADATA_IP"]
                .map(|name| (name, &daemon.url["http://".len()..])),
        )
        .envs(["no_proxy", "NO_PROXY"].map(|name| (name, "127.0.0.1,localhost")));
    command
}

#[track_caller]
fn script(daemon: &Daemon, user: &str, arguments: &[&str]) -> Ran {
    let mut python = client(daemon, user, "python");
    Ran::of(python.arg(scripts().join("lineage_clients.py")).args(arguments)).exits(0)
}

fn write_dbt_project(project: &Project, warehouse: &str) {
    std::fs::create_dir_all(project.path("crm/models")).unwrap();
    let port: u16 = warehouse.rsplit(':').next().unwrap().parse().unwrap();
    let output = json!({
        "type": "postgres", "host": "127.0.0.1", "port": port,
        "user": "postgres", "password": "test", "dbname": "lineage_dw", "schema": "dw",
    });
    let settings = json!({
        "name": "crm", "version": "1.0.0", "profile": "crm",
        "models": { "crm": { "+materialized": "table" } },
    });
    let sources = json!([{ "name": "landing", "tables": [{ "name": "users_copy" }] }]);
    let profile = json!({ "crm": { "target": "prod", "outputs": { "prod": output } } });
    project.write("crm/dbt_project.yml", settings.to_string());
    project.write("crm/profiles.yml", profile.to_string());
    project
        .write("crm/models/sources.yml", json!({ "version": 2, "sources": sources }).to_string());
    project
        .write("crm/models/stg_users.sql", "select * from {{ source('landing', 'users_copy') }}");
    let contacts = "select id, lower(email) as address from {{ ref('stg_users') }}";
    project.write("crm/models/contacts.sql", contacts);
}

/// Each edge as `from KIND to`, and the kinds of its origins.
fn edges(lineage: &Value) -> Vec<String> {
    let end = |end: &Value| {
        let table = end["entry"].as_str().unwrap().rsplit('/').next().unwrap();
        end["column"].as_str().map_or(table.to_owned(), |column| format!("{table}@{column}"))
    };
    let spelled = |edge: &Value| {
        let origins = edge["origins"].as_array().unwrap().iter();
        let mut origins = Vec::from_iter(origins.map(|origin| origin["type"].as_str().unwrap()));
        origins.dedup();
        let kind = edge["kind"].as_str().unwrap();
        format!("{} {kind} {} by {}", end(&edge["from"]), end(&edge["to"]), origins.join(" "))
    };
    lineage["edges"].as_array().unwrap().iter().map(spelled).collect()
}

#[test]
#[ignore = "needs servers"]
fn a_column_is_followed_from_mariadb_through_a_job_dbt_and_a_view_to_a_dashboard() {
    let [_, application] = Mysql::both();
    application.create("lineage_app", APPLICATION);
    let (warehouse, project) = Postgres::create("lineage_dw", LANDING);
    let [app_server, dw_server] = [&application.url, &warehouse.url].map(|url| server_of(url));
    write_dbt_project(&project, dw_server);
    let configuration = format!(
        "[sources.app]\nconnector = 'sql'\nurl = '{}/lineage_app'\n\
         [sources.warehouse]\nconnector = 'sql'\nurl = '{}'\n\
         [sources.dbt]\nconnector = 'dbt'\npath = 'crm'\ndescribes = 'warehouse'\n\
         [sources.dashboards]\nconnector = 'push'\n{}{}",
        application.url,
        warehouse.url,
        principal("jobs", &["lineageProducer"]),
        principal("sam", &["catalogViewer"]),
    );
    project.write("catalog.toml", configuration);
    let daemon = Daemon::start(project);
    let project = &daemon.project;

    // The events come before any of their tables is synced.
    let [from, to] = [format!("mysql://{app_server}"), format!("postgres://{dw_server}")];
    let copy = ["send", &from, "lineage_app.users", &to, "lineage_dw.landing.users_copy"];
    script(&daemon, "jobs", &copy);
    let mut dbt = client(&daemon, "jobs", "dbt-ol");
    dbt.arg("run").current_dir(project.path("crm")).env("DBT_PROFILES_DIR", project.path("crm"));
    Ran::of(&mut dbt).exits(0);
    warehouse.sql(VIEW);
    project.run(&["sync", "app", "warehouse", "dbt"]).exits(0);
    let board = dashboard("campaign", &format!("postgresql://{dw_server}/lineage_dw.dw.mailing"));
    project.write("dashboards.jsonl", format!("{board}\n{{\"complete\": true}}\n"));
    project.run(&["import", "--source", "dashboards", "dashboards.jsonl"]).exits(0);

    project.run(&["show", "copy_users"]).exits(0).says("Copies the users").says("completed at");
    let model_job = project.run(&["show", "lineage_dw.dw.crm.contacts"]).exits(0);
    model_job.says("(job)").says("completed at").says("lower(email)").says("parent = ");
    let expected = [
        "users@email COPY users_copy@email by JOB",
        "users_copy@email COPY stg_users@email by VIEW",
        "stg_users@email TRANSFORM contacts@address by VIEW JOB",
        "contacts@address COPY mailing@recipient by VIEW",
        "mailing TABLE campaign by CONNECTOR",
    ];
    assert_eq!(edges(&project.json(&["lineage", "app.users@email"])), expected);
    assert_eq!(edges(&project.json(&["lineage", "app.users@plan"])), [""; 0]);

    let users = format!("mysql:`{app_server}`.lineage_app.users");
    let of_column = "users@email EXACT_COPY users_copy@email by _jobs
users_copy@email EXACT_COPY stg_users@email by dbt
stg_users@email OTHER contacts@address by _jobs dbt
contacts@address EXACT_COPY mailing@recipient by warehouse
";
    assert_eq!(script(&daemon, "sam", &["follow", &users, "email"]).out, of_column);
    let of_table = "users users_copy by _jobs
users_copy stg_users by _jobs dbt
stg_users contacts by _jobs dbt
contacts mailing by warehouse
mailing campaign by dashboards
";
    assert_eq!(script(&daemon, "sam", &["follow", &users]).out, of_table);
    script(&daemon, "jobs", &["process"]).says("job.namespace: it is missing");
    script(&daemon, "sam", &["follow", "custom:draft"]).says("custom:draft custom:letter by _jobs");
}
