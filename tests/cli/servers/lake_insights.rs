//! Insights on the real Hive Metastore and on real Iceberg tables. The tests in `lakes` go on to
//! these, while they have their server to themselves.

use serde_json::{Value, json};

use super::lakes::client;
use crate::fake::http::{Reply, Server, reply};
use crate::fake::iceberg::Catalog;
use crate::project::Project;

const JOIN: &str = "visits(guest_id) -> guests(id) AGENT";

/// Whether all that `truth` has is in `found`, numbers but for rounding.
#[track_caller]
fn assert_holds(found: &Value, truth: &Value, place: &str) {
    match truth {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, part)| assert_holds(&found[key], part, &format!("{place}.{key}"))),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| assert_holds(&found[at], item, place))
        }
        Value::Number(number) => {
            let error = found.as_f64().map(|found| (found - number.as_f64().unwrap()).abs());
            assert!(error.is_some_and(|error| error < 1e-6), "{place}: {found}, not {truth}");
        }
        _ => assert_eq!(found, truth, "{place}"),
    }
}

fn profile(project: &Project, table: &str) -> Value {
    project.json(&["insights", table])["profile"].take()
}

pub(super) fn on_iceberg(url: &str) {
    let made: Value = serde_json::from_slice(&client("iceberg", url, &["hotel"])).unwrap();
    let endpoint =
        format!("http://127.0.0.1:{}", url.rsplit(':').next().unwrap().parse::<u16>().unwrap() + 1);
    let project = Project::empty();
    let connect = |rows: u32, prefix: &str, secret: &str| {
        let s3 = format!(
            "{{ endpoint = '{endpoint}', access_key_id = 'test', secret_access_key = '{secret}' }}"
        );
        let settings = format!(
            "options.prefix = 'lake'\ninclude = ['hotel']\ninsights.sample_rows = {rows}\nstorage = {{ prefixes = ['{prefix}'], s3 = {s3} }}"
        );
        project.connect("iceberg-rest", url, &settings);
    };
    connect(10_000, "s3://lake", "testsecret");
    project.sync(0);
    // `charge` was made as `total`, and `note` was added after the list's element took its id.
    let ids = "guest_id=1 room_type=2 charge=3 stars=4 at=5 paid=6 extras=7 note=9";
    assert_eq!(crate::iceberg::field_ids(&project, "visits"), ids);
    let report = project.publish("hotel");
    assert_eq!(project.stored(), [JOIN]);
    assert!(
        report["queries"][0]["sql"].as_str().unwrap().contains("FROM `hotel`.`visits` AS `_a`")
    );
    assert_holds(&project.aspect("visits", "data-profile"), &made["profile"], "");
    assert!(!project.stores("@example.org") && !project.stores("testsecret"));

    for (rows, scope) in [(0, "ALL"), (40, "SAMPLED")] {
        connect(rows, "s3://lake", "testsecret");
        let (found, truth) = (profile(&project, "visits"), &made["profile"]["fields"]);
        assert_eq!(
            (&found["sourceDataInfo"]["scannedRows"], &found["sourceDataInfo"]["scope"]),
            (&json!(rows), &json!(scope))
        );
        for figure in
            ["/charge/nullness", "/charge/numeric/min", "/charge/numeric/max", "/at/datetime"]
        {
            assert_holds(
                found["fields"].pointer(figure).unwrap(),
                truth.pointer(figure).unwrap(),
                figure,
            );
        }
    }
    assert_sample_is_spread_over_files(&project, &connect);
    connect(9, "s3://lake/elsewhere", "testsecret");
    project
        .run(&["insights", "visits"])
        .exits(3)
        .says("is denied: it is under none of the source's `storage` prefixes");
    connect(9, "s3://lake", "wrong-secret");
    project
        .run(&["insights", "visits"])
        .exits(3)
        .says("access is refused; check `storage.s3`")
        .never_says("wrong-secret");
    with_vended_credentials(&made, &endpoint);
}

/// `readings` has one file of 900 rows, and ten files of ten.
fn assert_sample_is_spread_over_files(project: &Project, connect: &dyn Fn(u32, &str, &str)) {
    connect(100, "s3://lake", "testsecret");
    let commonest = profile(project, "readings")["fields"]["status"]["topN"][0].take();
    assert_eq!((&commonest["value"], &commonest["count"]), (&json!("bulk"), &json!(90)));
}

/// SeaweedFS vends none, so a scripted catalog stands in front of its storage.
fn with_vended_credentials(made: &Value, endpoint: &str) {
    let elsewhere = Server::start(|_| reply(404, ""));
    for (secret, vended, code) in
        [("testsecret", true, 0), ("wrong-secret", true, 3), ("wrong-secret", false, 0)]
    {
        let catalog = Catalog::of(&["hotel/visits"]);
        let config = json!({"s3.access-key-id": "test", "s3.secret-access-key": secret, "s3.endpoint": elsewhere.url});
        let loaded = json!({"metadata": made["metadata"], "storage-credentials": [{"prefix": "s3://lake", "config": config}]});
        catalog.quirk(move |request| {
            request.path().ends_with("/tables/visits").then(|| reply(200, &loaded))
        });
        let project = catalog.project(&format!("insights.sample_rows = 9\nstorage = {{ prefixes = ['s3://lake'], vended = {vended}, s3.endpoint = '{endpoint}' }}"));
        project.sync(0);
        project.run(&["insights", "visits", "--publish"]).exits(code).never_says(secret);
        let asked = catalog
            .server
            .requests()
            .iter()
            .filter(|request| request.header("x-iceberg-access-delegation") == "vended-credentials")
            .count();
        assert_eq!((asked, project.stores(secret)), (usize::from(vended), false));
    }
    assert!(elsewhere.requests().is_empty());
}

pub(super) fn on_hive(url: &str) {
    let project = Project::empty();
    let folder = project.path("files");
    let made: Value =
        serde_json::from_slice(&client("hive", url, &["hotel", folder.to_str().unwrap()])).unwrap();
    project.connect("hive", url, "include = ['hotel']");
    project.sync(0);
    project.publish("hotel");
    assert!(project.stored().contains(&JOIN.into()));
    let guests = json!({
        "id": {"nullness": 0, "uniqueness": 1, "numeric": {"min": 1, "max": 200}},
        "city": {"nullness": 0.25, "uniqueness": 0.05, "string": {"length": {"avg": 6.5, "max": 12}}},
        "balance": {"numeric": {"min": -2.5, "max": 1234.56}},
        "since": {"datetime": {"min": "1970-01-02T00:00:00Z", "max": "1970-01-11T00:00:00Z"}},
        "phone": {"numeric": null, "nullness": 0},
    });
    assert_holds(&project.aspect("guests", "data-profile")["fields"], &guests, "guests");
    assert_eq!(
        project.aspect("loaded", "statistics"),
        json!({"fileCount": 1, "sizeBytes": 5_000_000})
    );
    assert_eq!(project.aspect("loaded", "data-profile"), Value::Null);
    for view in ["by_trino", "kept_by_trino"] {
        assert_eq!(project.description(view).unwrap(), "Live guests");
        assert_eq!(project.columns(view), ["tags array(varchar) STRING REPEATED"]);
    }
    let visits = json!({"guest_id": {"nullness": 0.1, "uniqueness": null, "numeric": {"min": 1, "max": 150}}});
    assert_holds(&project.aspect("visits", "data-profile")["fields"], &visits, "visits");

    let gcs = Server::start(move |request| {
        let path = percent_encoding::percent_decode_str(&request.path()[1..]).decode_utf8_lossy();
        match (request.header("authorization"), std::fs::read(folder.join(&*path))) {
            ("Bearer gcs-token", Ok(body)) => {
                Reply::Whole { status: 200, headers: String::new(), body }
            }
            _ => reply(403, ""),
        }
    });
    let storage = format!(
        "storage = {{ prefixes = ['files/local', 'gs://bucket'], gcs = {{ endpoint = '{}', token = 'gcs-token' }} }}",
        gcs.url
    );
    project.connect(
        "hive",
        url,
        &format!("include = ['hotel']\ninsights.sample_rows = 10000\n{storage}"),
    );
    for table in ["on_disk", "on_gcs"] {
        assert_holds(&profile(&project, table), &made, table);
    }
    project.connect("hive", url, "include = ['hotel']\nstorage = 'files/bucket'");
    project.run(&["insights", "on_disk"]).exits(3).says("is denied");
}
