//! Sources, and starting, watching and cancelling their runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tributary_catalog::RunReport;
use tributary_ingest::Removals;
use tributary_model::GroupName;
use tributary_service::{SourceRun, SourceStatus};

use super::lists::{FilterQuery, List, ListQuery, Listed};
use super::wire::At;
use crate::http::{Call, NoBody, Result, Routes};

const BATCH: u32 = 100;

pub(super) fn add(routes: &mut Routes) {
    const RUN: &str = "L/sources/{source}/runs/{run}";
    routes.add("ListSources", "GET L/sources", |call, query: ListQuery, _: NoBody| {
        let all = call.service.sources(|name| call.path().holds(name))?;
        query.list(call, all.into_iter().map(Source::from))
    });
    routes.add("GetSource", "GET L/sources/{source}", |call, _: NoBody, _: NoBody| {
        Ok(Source::from(call.service.source(&call.path().source_group()?)?))
    });
    routes.add("RunSource", "POST L/sources/{source}:run", start);
    routes.add("ListRuns", "GET L/sources/{source}/runs", list_runs);
    routes.add("GetRun", &format!("GET {RUN}"), |call, _: NoBody, _: NoBody| {
        let path = call.path();
        Ok(Run::from(call.service.run(&path.source_group()?, path.run_number()?)?))
    });
    routes.add("WaitForRun", &format!("POST {RUN}:wait"), |call, _: NoBody, _: NoBody| {
        let path = call.path();
        let patience = call.daemon.limits().timeout / 2;
        let run = call.service.wait_for_run(&path.source_group()?, path.run_number()?, patience)?;
        Ok(Run::from(run))
    });
    routes.add("CancelRun", &format!("POST {RUN}:cancel"), |call, _: NoBody, _: NoBody| {
        let path = call.path();
        Ok(call
            .service
            .cancel_run(&path.source_group()?, path.run_number()?)
            .map(|()| NoBody {})?)
    });
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Source {
    name: String,
    entry_group: GroupName,
    /// `enabled`, `disabled`, or `orphaned` if the configuration no longer has it.
    state: &'static str,
    schedule: Option<String>,
    next_run_time: Option<At>,
    last_run: Option<Run>,
    /// When its last run ended that succeeded, in whole or in part.
    last_good_run_time: Option<At>,
}

impl Listed for Source {
    const FIELD: &str = "sources";
    const FILTERS: &[&str] = &["name", "state", "lastRun.status", "lastGoodRunTime"];
    const PAGE: usize = 100;
}

impl From<SourceStatus> for Source {
    fn from(source: SourceStatus) -> Self {
        Self {
            name: source.name,
            entry_group: source.entry_group,
            state: source.state.word(),
            schedule: source.schedule,
            next_run_time: source.next_run_time.map(At),
            last_run: source.last_run.map(Run::from),
            last_good_run_time: source.last_good_run_time.map(At),
        }
    }
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Run {
    name: String,
    #[serde(flatten)]
    report: RunReport,
    progress: Option<Progress>,
}

/// How far a run has come, while a daemon runs it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Progress {
    /// Whether it waits for other sources to finish.
    queued: bool,
    /// Whether it has been asked to stop.
    #[serde(default)]
    cancelling: bool,
    entries: u64,
    /// So far as the connector knows.
    expected_entries: u64,
}

impl Listed for Run {
    const FIELD: &str = "runs";
    const FILTERS: &[&str] = &["status", "startTime", "endTime", "startedBy"];
}

impl From<SourceRun> for Run {
    fn from(SourceRun { name, report, progress }: SourceRun) -> Self {
        let progress = progress.map(|progress| Progress {
            queued: progress.queued,
            cancelling: progress.cancelling,
            entries: progress.entries,
            expected_entries: progress.expected_entries,
        });
        Self { name, report, progress }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct RunSourceRequest {
    /// Forget what the connector saved, and check every entry again.
    full: bool,
    /// Remove what the guard is holding back or, if it holds nothing, all that is gone.
    allow_mass_delete: bool,
    /// Remove what the run with this number held back.
    allow_removals_of_run: Option<i64>,
}

fn start(call: &Call, _: NoBody, request: RunSourceRequest) -> Result<Run> {
    let removals = Removals::new(request.allow_mass_delete, request.allow_removals_of_run);
    Ok(call.service.start_run(&call.path().source_group()?, request.full, removals)?.into())
}

fn list_runs(call: &Call, query: FilterQuery, _: NoBody) -> Result<List<Run>> {
    let filter = query.filter::<Run>()?;
    let mut pager = query.page.pager(call)?;
    let group = call.path().source_group()?;
    let mut before = pager.after;
    loop {
        let batch = call.service.runs(&group, before, BATCH)?;
        before = batch.last().map(|run| run.report.id);
        let mut passing = batch.into_iter().map(Run::from).filter(|run| filter.passes(run));
        if !passing.all(|run| pager.push(run.report.id, run)) || before.is_none() {
            return Ok(pager.finish());
        }
    }
}
