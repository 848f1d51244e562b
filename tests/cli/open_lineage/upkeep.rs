//! What jobs cost to keep, and how they are exported, curated and removed.

use serde_json::json;

use super::*;
use crate::project::Ran;

#[test]
fn storage_and_the_change_log_do_not_grow_with_runs() {
    let daemon = daemon("");
    let project = &daemon.project;
    let output = made_from(table("x"), &[("id", field(table("a"), "id", ""))]);
    let run = |number: u32| {
        let sql = json!({ "query": format!("SELECT * FROM a WHERE day = {number}") });
        let mut events = [
            run_event("load", number, "START", 0).reads(&[table("a"), table("b")]),
            run_event("load", number, "COMPLETE", 1).writes(std::slice::from_ref(&output)),
        ];
        for (second, event) in events.iter_mut().enumerate() {
            event.0["eventTime"] =
                format!("2020-01-01T0{}:{:02}:0{second}Z", number / 60, number % 60).into();
        }
        events.map(|event| event.facet("job", "sql", sql.clone()))
    };
    let sizes = || (project.export().len(), project.changes(&[]).len());
    send(&daemon, &Vec::from_iter((100..120).flat_map(run)));
    let after_twenty = sizes();
    send(&daemon, &Vec::from_iter((120..300).flat_map(run)));
    assert_eq!(sizes(), after_twenty);
    assert_eq!(last_run(project, "load")["runId"], run_id(299));
}

#[test]
fn a_job_that_outgrows_its_entry_forgets_its_oldest_datasets() {
    let daemon = daemon("");
    let files = |day: u32, count: u32| -> Vec<Value> {
        (0..count).map(|part| path(&format!("day={day}/{}{part}", "p".repeat(1500)))).collect()
    };
    for day in 1..4 {
        send(&daemon, &[run_event("load", day, "COMPLETE", day).writes(&files(day, 400))]);
    }
    let lineage = daemon.project.aspect("load", "job-lineage").to_string();
    assert_eq!([1, 2, 3].map(|day| lineage.contains(&format!("day={day}"))), [false, true, true]);
    let too_many = run_event("load", 4, "COMPLETE", 4).writes(&files(4, 1000));
    post(daemon.anyone(), &too_many).is(400).says("more than a job can hold");
    assert_eq!(daemon.project.aspect("load", "job-lineage").to_string(), lineage);
}

#[test]
fn an_edge_with_too_many_columns_is_kept_without_them() {
    let daemon = daemon("");
    let names: Vec<String> = (0..1000).map(|at| format!("{}{at}", "c".repeat(1000))).collect();
    let columns = Vec::from_iter(names.iter().map(|name| (&**name, field(table("a"), name, ""))));
    let narrow = made_from(table("y"), &[("id", field(table("a"), "id", ""))]);
    send(&daemon, &[job_event("load", 0).writes(&[made_from(table("x"), &columns), narrow])]);
    let flows = &daemon.project.aspect("load", "job-lineage")["flows"];
    assert_eq!([0, 1].map(|at| flows[at]["columns"].is_array()), [false, true]);
    assert_eq!(links(&daemon.project, "load"), ["reads-from a", "writes-to x", "writes-to y"]);
}

#[test]
fn retention_drops_what_was_last_seen_long_ago() {
    let mut daemon = daemon("");
    let mut recent = run_event("load", 2, "COMPLETE", 0).reads(&[table("a")]).writes(&[table("y")]);
    recent.0["eventTime"] = jiff::Timestamp::now().to_string().into();
    let mut retired = job_event("retired", 0).reads(&[table("b")]);
    retired.0["job"]["namespace"] = "old".into();
    let old = run_event("load", 1, "COMPLETE", 0).reads(&[table("a")]).writes(&[table("x")]);
    send(&daemon, &[old, recent, retired.clone()]);
    daemon.project.describe("retired", "Runs once a year");
    // The last run does not hide what earlier ones wrote.
    assert_eq!(links(&daemon.project, "load"), ["reads-from a", "writes-to x", "writes-to y"]);

    daemon.stop("TERM");
    daemon.project.configure("[retention]\nlineage = '30d'");
    daemon.start_again();
    daemon.until(|| daemon.log().contains("past its retention"));
    assert_eq!(links(&daemon.project, "load"), ["reads-from a", "writes-to y"]);
    assert_eq!(daemon.project.search("source:_jobs"), ["etl", "load"]);
    send(&daemon, &[retired]);
    assert_eq!(daemon.project.description("retired").unwrap(), "Runs once a year");
}

#[test]
fn a_job_can_be_curated_deleted_and_purged() {
    let daemon = daemon("");
    let project = &daemon.project;
    let run = |output| run_event("load", 1, "COMPLETE", 0).writes(&[table(output)]);
    send(&daemon, &[run("x")]);
    project.describe("load", "Ours");
    send(&daemon, &[run("y")]);
    assert_eq!(project.description("load").unwrap(), "Ours");
    project.run(&["link", "add", "reads-from", "load", "a"]).exits(1).says("depends-on");
    let new = format!("{JOBS}/entries?entryId=mine");
    daemon.anyone().call("POST", &new, &crate::daemon::generic()).is(400).says("OpenLineage");

    project.run(&["entry", "rm", "load"]).exits(0);
    project.run(&["show", "x"]).never_says("Written by");
    send(&daemon, &[run("z")]);
    assert_eq!(links(project, "load"), ["writes-to z"]);
    project.run(&["purge", "_jobs", "--all"]).exits(0);
    assert!(!project.export().contains("load"));
}

#[test]
fn jobs_survive_an_export_and_a_migration() {
    let mut daemon = daemon("");
    let input = with_symlink(path("a"), SERVER, "shop.public.a");
    let events = [
        run_event("load", 1, "START", 0).reads(std::slice::from_ref(&input)),
        dataset_event(input, 0),
    ];
    send(&daemon, &events);
    daemon.stop("TERM");
    let export = daemon.project.export();
    let moved_to = daemon.project.path("moved.db").display().to_string();
    daemon.project.run(&["migrate", "--to", &moved_to]).exits(0);
    let mut of_moved = daemon.project.command(&["export"]);
    assert_eq!(Ran::of(of_moved.env("TRIBUTARY_STORE", moved_to)).exits(0).out, export);

    let copy = Project::empty();
    copy.write("catalog.toml", SOURCES);
    copy.write("all.jsonl", &export);
    copy.run(&["import", "all.jsonl"]).exits(0);
    assert_eq!(copy.export(), export);
    // The run goes on where it was.
    let copy = Daemon::start(copy);
    send(&copy, &[run_event("load", 1, "COMPLETE", 1).writes(&[table("x")])]);
    assert_eq!(
        copy.project.aspect("load", "job-lineage")["flows"],
        json!([{ "input": 0, "output": 1 }])
    );
}
