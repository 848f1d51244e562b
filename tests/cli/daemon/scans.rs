//! Scans and jobs that are slow, scheduled or cut off.

use serde_json::{Value, json};

use super::{Daemon, L, principal, silent_server, table};
use crate::project::Project;

fn documenting(trigger: Value) -> Value {
    json!({ "data": { "resource": table("orders") }, "executionSpec": { "trigger": trigger }, "dataDocumentationSpec": {} })
}

#[test]
fn a_scan_that_waits_on_a_model_can_be_cancelled_and_one_that_was_killed_is_failed() {
    let (_listener, port) = silent_server();
    let more = format!(
        "[insights.model]\nurl = \"http://127.0.0.1:{port}/v1\"\nmodel = \"m\"\n[serve]\nconcurrency = 1\njobs_dir = \".\""
    );
    let mut daemon = Daemon::shop(&more);
    let user = daemon.anyone();
    user.post(&format!("{L}/dataScans?dataScanId=slow"), documenting(json!({})));
    let [first, second] = [(); 2].map(|()| {
        let job = user.post(&format!("{L}/dataScans/slow:run"), json!({}))["job"]["name"]
            .as_str()
            .unwrap()
            .to_owned();
        daemon.until(|| user.ask(&format!("{L}/dataScans/slow/jobs")).text.contains("RUNNING"));
        job
    });
    assert_eq!(user.get(&second)["state"], "PENDING");
    let export = json!({ "type": "EXPORT", "exportSpec": { "outputPath": "gs://out/", "scope": { "organizationLevel": true } } });
    let operation = user.post(&format!("{L}/metadataJobs?metadataJobId=one"), export.clone());
    user.post(&format!("{L}/metadataJobs/one:cancel"), json!({}));
    daemon.until(|| {
        user.get(operation["name"].as_str().unwrap())["response"]["status"]["state"] == "CANCELED"
    });
    user.post(&format!("{first}:cancel"), json!({}));
    assert_eq!(user.ended(&json!({ "name": first }))["state"], "CANCELLED");
    daemon.until(|| user.get(&second)["state"] == "RUNNING");
    user.post(&format!("{L}/metadataJobs?metadataJobId=two"), export);

    daemon.stop("KILL");
    daemon.start_again();
    daemon.anyone().ask(&second).says("FAILED").says("the daemon was stopped");
    daemon.anyone().ask(&format!("{L}/metadataJobs/two")).says("FAILED");
}

#[test]
fn a_cron_scan_runs_by_itself_and_unpublished_results_expire_unindexed() {
    let daemon = Daemon::shop("[retention]\njobs = \"3s\"");
    let (user, scan) = (daemon.anyone(), format!("{L}/dataScans/often"));
    let before = daemon.project.export();
    user.post(
        &format!("{L}/dataScans?dataScanId=often"),
        documenting(json!({ "schedule": { "cron": "TZ=Asia/Tokyo * * * * * *" } })),
    );
    let has_result = || user.ask(&format!("{scan}?view=FULL")).is(200).text.contains("SELECT");
    daemon.until(has_result);
    assert_eq!(daemon.project.search("aspect:queries"), [""; 0]);
    assert_eq!(daemon.project.export(), before);
    user.call("PATCH", &format!("{scan}?updateMask=execution_spec.trigger"), &json!({}))
        .is(200)
        .says("onDemand");
    daemon
        .until(|| !has_result() && user.get(&format!("{scan}/jobs"))["dataScanJobs"] == json!([]));

    user.post(
        &format!("{L}/dataScans?dataScanId=once"),
        documenting(json!({ "oneTime": { "ttlAfterScanCompletion": "0.5s" } })),
    );
    daemon.until(|| user.ask(&format!("{L}/dataScans/once")).code == 404);
}

#[test]
fn a_job_reads_and_writes_only_under_its_folder_and_a_profile_only_where_the_source_allows() {
    let daemon = Daemon::shop("[serve]\njobs_dir = \"jobs\"");
    let user = daemon.anyone();
    std::fs::create_dir(daemon.project.path("jobs")).unwrap();
    std::os::unix::fs::symlink("..", daemon.project.path("jobs/up")).unwrap();
    let job = |path: &str| json!({ "importSpec": { "sourceStorageUri": path } });
    for path in ["gs://../catalog.toml", "/", "file:///", ""] {
        user.call("POST", &format!("{L}/metadataJobs"), &job(path))
            .is(400)
            .says("under `serve.jobs_dir`");
    }
    let export = json!({ "exportSpec": { "outputPath": "gs://up/new", "scope": { "projects": ["projects/local"] } } });
    for (job, complaint) in [
        (job("gs://up/catalog.toml"), "leads out of"),
        (export, "leads out of"),
        (job("gs://none/"), "can't read gs://none"),
    ] {
        let operation = user.post(&format!("{L}/metadataJobs"), job);
        let operation = operation["name"].as_str().unwrap();
        daemon.until(|| user.get(operation)["done"] == true);
        user.ask(operation)
            .says("FAILED")
            .says(complaint)
            .never_says(daemon.project.path("").to_str().unwrap());
    }
    assert!(!daemon.project.path("new").exists());

    user.post(
        &format!("{L}/dataScans?dataScanId=p"),
        json!({ "data": { "resource": "orders" }, "dataProfileSpec": {} }),
    );
    let ended = user.ended(&user.post(&format!("{L}/dataScans/p:run"), json!({}))["job"]);
    assert!(
        ended["state"] == "FAILED" && ended["message"].as_str().unwrap().contains("sample_rows"),
        "{ended}"
    );
}

#[test]
fn a_profile_scan_says_how_much_of_the_table_it_read() {
    let project = Project::shop();
    let shop =
        "[sources.shop]\nconnector = 'sql'\nurl = 'sqlite:shop.db'\ninsights.sample_rows = 3\n";
    project.write("catalog.toml", [shop, &principal("ops", &["admin"])].concat());
    let daemon = Daemon::start(project);
    let user = daemon.user("ops");
    user.post(
        &format!("{L}/dataScans?dataScanId=p"),
        json!({ "data": { "resource": "customers" }, "dataProfileSpec": {} }),
    );
    user.ended(&user.post(&format!("{L}/dataScans/p:run"), json!({}))["job"]);
    let result = &user.get(&format!("{L}/dataScans/p?view=FULL"))["dataProfileResult"];
    assert_eq!(
        [&result["rowCount"], &result["scope"], &result["samplingPercentage"]],
        [&json!("3"), &json!("SAMPLED"), &json!(5.0)]
    );
}

/// A daemon whose scan `p` has profiled `orders`, and the two paths that give the result.
fn profiled_orders() -> (Daemon, [String; 2]) {
    let project = Project::shop();
    project.configure("insights.sample_rows = 1000");
    let daemon = Daemon::start(project);
    let user = daemon.anyone();
    user.post(
        &format!("{L}/dataScans?dataScanId=p"),
        json!({ "data": { "resource": "orders" }, "dataProfileSpec": {} }),
    );
    let job = user.ended(&user.post(&format!("{L}/dataScans/p:run"), json!({}))["job"]);
    let paths = [&format!("{L}/dataScans/p"), job["name"].as_str().unwrap()]
        .map(|name| format!("{name}?view=FULL"));
    for path in &paths {
        user.ask(path).says("delivered").says("doubleProfile");
    }
    (daemon, paths)
}

#[test]
fn a_kept_result_withholds_a_column_that_is_marked_after_the_job() {
    let (daemon, paths) = profiled_orders();
    let user = daemon.anyone();
    user.run(&["aspect", "set", "orders@status", "sensitivity", r#"{"kind": "OTHER"}"#]).exits(0);
    for path in &paths {
        user.ask(path).never_says("delivered").says("doubleProfile").says(r#""status""#);
    }
}

#[test]
fn a_kept_result_of_format_1_shows_no_value() {
    let (daemon, paths) = profiled_orders();
    daemon.project.tamper(r#"UPDATE documents SET data = replace(data, '"scope":"ALL",', '')"#);
    for path in &paths {
        daemon
            .anyone()
            .ask(path)
            .never_says("delivered")
            .never_says("doubleProfile")
            .says("nullRatio");
    }
}
