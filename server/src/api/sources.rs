//! Sources, and starting, watching and cancelling their runs.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tributary_catalog::{Permission, Reader, RunReport};
use tributary_ingest::Removals;
use tributary_model::{GroupName, SourceName};

use super::lists::{FilterQuery, List, ListQuery, Listed};
use super::wire::At;
use crate::SyncOrder;
use crate::daemon::Progress;
use crate::http::{Call, Code, NoBody, Result, Routes, Status};

const BATCH: u32 = 100;
pub(crate) const READ: Permission = Permission("sources", "get");
pub(crate) const RUN: Permission = Permission("sources", "run");

pub(super) fn add(routes: &mut Routes) {
    routes.add("ListSources", "GET L/sources", list);
    routes.add("GetSource", "GET L/sources/{source}", |call, _: NoBody, _: NoBody| get(call));
    routes.add("RunSource", "POST L/sources/{source}:run", start);
    routes.add("ListRuns", "GET L/sources/{source}/runs", runs);
    routes.add("GetRun", "GET L/sources/{source}/runs/{run}", |call, _: NoBody, _: NoBody| {
        find(call, READ)
    });
    routes.add(
        "WaitForRun",
        "POST L/sources/{source}/runs/{run}:wait",
        |call, _: NoBody, _: NoBody| {
            let (mut run, began) = (find(call, READ)?, Instant::now());
            while run.progress.is_some()
                && began.elapsed() < call.setup.settings().limits.timeout / 2
            {
                std::thread::sleep(Duration::from_millis(20));
                run = find(call, READ)?;
            }
            // It may have ended between the reading of its report and of its progress.
            find(call, READ)
        },
    );
    routes.add(
        "CancelRun",
        "POST L/sources/{source}/runs/{run}:cancel",
        |call, _: NoBody, _: NoBody| cancel(call).map(|()| NoBody {}),
    );
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) entry_group: GroupName,
    /// `enabled`, `disabled`, or `orphaned` if the configuration no longer has it.
    pub(crate) state: &'static str,
    pub(crate) schedule: Option<String>,
    pub(crate) next_run_time: Option<At>,
    pub(crate) last_run: Option<Run>,
    /// When its last run ended that succeeded, in whole or in part.
    pub(crate) last_good_run_time: Option<At>,
}

impl Listed for Source {
    const FIELD: &str = "sources";
    const FILTERS: &[&str] = &["name", "state", "lastRun.status", "lastGoodRunTime"];
    const PAGE: usize = 100;
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Run {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) report: RunReport,
    pub(crate) progress: Option<Progress>,
}

impl Listed for Run {
    const FIELD: &str = "runs";
    const FILTERS: &[&str] = &["status", "startTime", "endTime", "startedBy"];
}

pub(crate) fn source_name(group: &GroupName) -> String {
    format!("{}/sources/{}", group.home(), group.short())
}

/// Its group: where the configuration puts it, or else where the catalog has it.
fn group_of(call: &Call, reader: &Reader, source: &SourceName) -> Option<GroupName> {
    call.setup
        .settings()
        .sources
        .get(source)
        .map(|settings| &settings.group)
        .or(reader.group_of(source))
        .cloned()
}

fn named(call: &Call, reader: &Reader, permission: Permission) -> Result<(SourceName, GroupName)> {
    let source: SourceName = call.segment(5).parse()?;
    let group = GroupName::of_source(call.home()?, &source);
    reader.rights().require(permission, &group)?;
    if group_of(call, reader, &source).as_ref() == Some(&group) {
        Ok((source, group))
    } else {
        Err(Status::missing(call.head(6)))
    }
}

impl Source {
    fn read(
        call: &Call,
        reader: &Reader,
        (source, group): (SourceName, GroupName),
    ) -> Result<Self> {
        let (settings, has_run) =
            (call.setup.settings().sources.get(&source), reader.group_of(&source).is_some());
        let last = has_run
            .then(|| reader.runs(Some(&source), None, 1))
            .transpose()?
            .and_then(|mut runs| runs.pop());
        let good = has_run.then(|| reader.last_good_run(&source)).transpose()?.flatten();
        Ok(Self {
            name: source_name(&group),
            state: settings.map_or("orphaned", |settings| {
                if settings.enabled { "enabled" } else { "disabled" }
            }),
            schedule: settings
                .and_then(|settings| settings.schedule.as_ref())
                .map(ToString::to_string),
            next_run_time: settings
                .map(|settings| settings.due(reader, &source))
                .transpose()?
                .flatten()
                .map(|due| At(due).max(At::now())),
            last_run: last.map(|report| Run::new(call, &group, report)),
            last_good_run_time: good.and_then(|run| run.end_time).map(At),
            entry_group: group,
        })
    }
}

impl Run {
    pub(crate) fn new(call: &Call, group: &GroupName, report: RunReport) -> Self {
        let progress = call.daemon.progress(&report);
        Self { name: format!("{}/runs/{}", source_name(group), report.id), report, progress }
    }
}

fn list(call: &Call, query: ListQuery, _: NoBody) -> Result<List<Source>> {
    query.list(call, all(call, |name| call.lists(name))?)
}

/// Those that the caller may read, and whose names are wanted.
pub(crate) fn all(call: &Call, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Source>> {
    let reader = call.catalog.read()?;
    let mut names: std::collections::BTreeSet<SourceName> =
        call.daemon.catalog.read()?.source_names().collect();
    names.extend(call.setup.settings().sources.keys().cloned());
    let placed = names
        .into_iter()
        .filter_map(|source| group_of(call, &reader, &source).map(|group| (source, group)));
    let open = placed
        .filter(|(_, group)| is_wanted(&source_name(group)) && reader.rights().may(READ, group));
    open.map(|one| Source::read(call, &reader, one)).collect()
}

pub(crate) fn get(call: &Call) -> Result<Source> {
    let reader = call.catalog.read()?;
    Source::read(call, &reader, named(call, &reader, READ)?)
}

pub(crate) fn cancel(call: &Call) -> Result<()> {
    let was_running = call.daemon.cancel_sync(&find(call, RUN)?.report, &call.user)?;
    if was_running { Ok(()) } else { Err(Status::precondition("the daemon is not running it")) }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct RunSourceRequest {
    /// Forget what the connector saved, and check every entry again.
    pub(crate) full: bool,
    /// Remove what the guard is holding back or, if it holds nothing, all that is gone.
    pub(crate) allow_mass_delete: bool,
    /// Remove what the run with this number held back.
    pub(crate) allow_removals_of_run: Option<i64>,
}

pub(crate) fn start(
    call: &Call,
    _: NoBody,
    RunSourceRequest { full, allow_mass_delete, allow_removals_of_run }: RunSourceRequest,
) -> Result<Run> {
    let (source, group) = named(call, &call.catalog.read()?, RUN)?;
    if !call.setup.settings().sources.contains_key(&source) {
        return Err(Status::precondition(format!(
            "the configuration no longer has the source `{source}`"
        )));
    }
    call.setup.settings().require_turn(&call.catalog.rights()?, &source, false)?;
    let order = SyncOrder {
        full,
        removals: Removals::new(allow_mass_delete, allow_removals_of_run),
        started_by: Some(call.user.clone()),
        ..SyncOrder::default()
    };
    match call.daemon.start_sync(call.setup.clone(), &source, order) {
        Ok(sync) => {
            let id = sync.id.wait().clone()?;
            Ok(Run::new(call, &group, call.daemon.catalog.read()?.run(id)?))
        }
        Err(other) => Err(Status::new(
            Code::Aborted,
            format!("{}/runs/{} is under way", call.name, other.id.wait().clone()?),
        )),
    }
}

pub(crate) fn find(call: &Call, permission: Permission) -> Result<Run> {
    let reader = call.catalog.read()?;
    let (source, group) = named(call, &reader, permission)?;
    let report = reader.run(call.segment(7).parse().map_err(|_| Status::missing(&call.name))?)?;
    if report.source == source {
        Ok(Run::new(call, &group, report))
    } else {
        Err(Status::missing(&call.name))
    }
}

fn runs(call: &Call, query: FilterQuery, _: NoBody) -> Result<List<Run>> {
    let (reader, filter, mut pager) =
        (call.catalog.read()?, query.filter::<Run>()?, query.page.pager(call)?);
    let ((source, group), mut before) = (named(call, &reader, READ)?, pager.after);
    while reader.group_of(&source).is_some() {
        let batch = reader.runs(Some(&source), before, BATCH)?;
        before = batch.last().map(|run| run.id);
        let mut passing = batch
            .into_iter()
            .map(|report| Run::new(call, &group, report))
            .filter(|run| filter.passes(run));
        if !passing.all(|run| pager.push(run.report.id, run)) || before.is_none() {
            break;
        }
    }
    Ok(pager.finish())
}
