//! Profiles: their figures, and when they are taken.

use serde_json::{Value, json};

use super::{SAMPLED, rows, synced};
use crate::project::Project;
use crate::script::{listing, table};

#[test]
fn a_profile_has_the_figures_of_the_rows() {
    let project = synced(
        "CREATE TABLE t (n INT, s TEXT, at DATETIME, b BLOB, flag BOOLEAN, loose);
         INSERT INTO t VALUES (1, 'é', '2024-03-01', x'00', 1, 9e999), (2, 'é', '2024-01-01 10:00:00', NULL, 1, 'x'),
           (3, 'é', '2024-02-01', NULL, 0, 1), (10, printf('%.999c', 'x'), NULL, NULL, 1, 2), (NULL, NULL, NULL, NULL, NULL, NULL)",
        SAMPLED,
    );
    project.mark("t@s", "NONE");
    let profile = project.json(&["insights", "t"])["profile"].take();
    assert_eq!(profile["sourceDataInfo"], json!({"scannedRows": 5, "scope": "ALL"}));
    let fields = &profile["fields"];
    let numeric = json!({"min": 1.0, "max": 10.0, "avg": 4.0, "stdDev": (50.0_f64 / 3.0).sqrt(), "quartiles": [1.75, 2.5, 4.75]});
    assert_eq!(fields["n"], json!({"nullness": 0.2, "uniqueness": 0.8, "numeric": numeric}));
    assert_eq!(fields["s"]["string"]["length"], json!({"min": 1.0, "max": 999.0, "avg": 250.5}));
    assert_eq!(fields["s"]["topN"], json!([{"value": "é", "count": 3, "ratio": 0.6}]));
    assert_eq!(
        fields["at"]["datetime"],
        json!({"min": "2024-01-01T10:00:00Z", "max": "2024-03-01T00:00:00Z"})
    );
    assert_eq!(fields["b"], json!({"nullness": 0.8}));
    assert_eq!(fields["flag"]["topN"][1], json!({"value": "false", "count": 1, "ratio": 0.2}));
    assert_eq!(project.publish("t")["warnings"], json!([]));
}

#[test]
fn sampling_is_off_unless_configured_and_then_bounded() {
    let sql = format!(
        "CREATE TABLE t (n INT); CREATE VIEW v AS SELECT * FROM t; {} ANALYZE",
        rows("t", 500, "n")
    );
    let about = |settings: &str, entry: &str| {
        synced(&sql, settings).json(&["insights", entry])["profile"]["sourceDataInfo"].take()
    };
    assert_eq!(about("", "t"), Value::Null);
    assert_eq!(
        about("insights.sample_rows = 500", "t"),
        json!({"scannedRows": 500, "scope": "ALL"})
    );
    assert_eq!(
        about("insights.sample_rows = 50", "t"),
        json!({"samplingPercentage": 10.0, "scannedRows": 50, "scope": "SAMPLED"})
    );
    assert_eq!(about(SAMPLED, "v"), Value::Null);
    assert_eq!(about("insights = { sample_rows = 9, sample_views = true }", "v")["scannedRows"], 9);

    let project = synced(&sql, "");
    project.source("sqlite:db.sqlite", &format!("{SAMPLED}\nexclude = ['t']"));
    assert_eq!(project.json(&["insights", "t"])["profile"], Value::Null);
}

#[test]
fn a_table_that_takes_too_long_costs_only_its_own_profile() {
    let project = synced(
        "CREATE VIEW endless AS WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) AS n FROM c;
         CREATE TABLE t (n INT); INSERT INTO t VALUES (1)",
        "insights = { sample_rows = 9, sample_views = true, sample_timeout = '1s' }",
    );
    project
        .run(&["insights", "db", "--publish"])
        .exits(3)
        .says("db.main.endless can't be profiled: it took longer than `insights.sample_timeout`");
    assert_eq!(project.aspect("t", "data-profile")["fields"]["n"]["nullness"], 0.0);
}

#[test]
fn any_connectors_tables_have_insights_though_it_cannot_sample() {
    let project = Project::empty();
    project.script(listing([table("s.t")]), SAMPLED);
    project.sync(0);
    project
        .run(&["insights", "s.t"])
        .exits(3)
        .says("the connector `scripted` can't sample")
        .says("FROM \"s\".\"t\"");
}

#[test]
fn mistakes_in_the_settings_are_named_with_their_place() {
    for (settings, why) in [
        ("insights.sample_rows = -1", "`sample_rows` must be from 0 to 10000000"),
        ("insights.sample_row = 5", "did you mean `sample_rows`?"),
        ("insights.schedule = 'daily'", "expected an interval such as"),
        ("storage = ['hdfs://name/x']", "only s3://, gs:// and local files"),
        ("storage = { prefixes = ['s3://b'], s3 = { regoin = 'x' } }", "did you mean `region`?"),
        ("[insights.model]\nurl = 'localhost'\nmodel = 'm'", "expected an http or https URL"),
    ] {
        let project = Project::sqlite("CREATE TABLE t (n)");
        project.source("sqlite:db.sqlite", settings);
        project.run(&["check"]).exits(2).says(why).says("catalog.toml:");
    }
}

#[test]
fn turning_sampling_off_withdraws_a_profile() {
    let project = synced("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)", SAMPLED);
    project.publish("db");
    let is_profiled = |settings| {
        project.source("sqlite:db.sqlite", settings);
        project.publish("db");
        !project.aspect("t", "data-profile").is_null()
    };
    assert_eq!(["", "insights.sample_rows = 0", ""].map(is_profiled), [true, false, false]);
}
