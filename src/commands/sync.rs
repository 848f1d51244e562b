//! `sync`.

use std::io::Write;

use anyhow::Result;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use tributary_catalog::{Detail, LinkCounts, RunReport, RunStatus};
use tributary_ingest::Removals;
use tributary_model::{EntryName, SourceName};
use tributary_service::{
    BreakingChange, Preview, Refreshed, Service, SourceOutcome, SyncOptions, Synced,
};

use super::apply::{relinked, warn_of_shadows};
use super::progress::SyncBars;
use crate::cli::{FailOn, Sync};
use crate::exit::Exit;
use crate::render::text::{counted, plain};
use crate::render::{Out, changes, insights, lineage, runs};

const WARNINGS_SHOWN: usize = 10;
const UNRESOLVED_SHOWN: usize = 3;

pub(super) fn run(service: &Service, arguments: &Sync, out: &mut Out) -> Result<Exit> {
    let allowance = arguments.allow_mass_delete;
    let options = SyncOptions {
        full: arguments.full,
        removals: Removals::new(allowance.is_some(), allowance.flatten()),
        is_dry_run: arguments.dry_run,
    };
    let bars = SyncBars::new(out, arguments.verbose);
    let synced = service.sync(&arguments.sources, options, &|source| bars.watch(source))?;
    let exit = report(service, &synced, arguments.fail_on, out)?;
    if !out.json && !arguments.dry_run {
        suggest_next_steps(&synced, out);
    }
    Ok(exit)
}

/// After a source's first sync. This goes to standard error, as it is no part of the result.
fn suggest_next_steps(synced: &Synced, out: &mut Out) {
    let has_entries = |run: &RunReport| run.entries.created > 0;
    let mut first_runs = synced.outcomes.iter().filter(|one| one.is_first && one.has_synced());
    let Some(SourceOutcome { source, .. }) =
        first_runs.find(|one| one.run.as_ref().is_ok_and(has_entries))
    else {
        return;
    };
    let mut steps = vec![
        (format!("ls {source}"), "list its tables"),
        (format!("insights {source}"), "find their joins, and describe them"),
    ];
    if out.is_own_terminal {
        steps.push(("serve".into(), "browse them in the console, and sync on a schedule"));
    }
    // So that the result stands above these lines. If this fails, so does the command's last flush.
    drop(out.writer.flush());
    out.note("Next, try:");
    let width = steps.iter().map(|(command, _)| command.len()).max().unwrap_or_default();
    for (command, purpose) in steps {
        out.note(&plain(&format!("  {} {command:width$}  # {purpose}", out.program)));
    }
}

/// Prints what a sync or a push did, and gives its exit status.
pub(super) fn report(
    service: &Service,
    synced: &Synced,
    fail_on: Option<FailOn>,
    out: &mut Out,
) -> Result<Exit> {
    let Synced { applied, outcomes, preview, .. } = synced;
    let refreshed: Vec<_> = synced.insights.iter().map(RefreshedJson::new).collect();
    let is_judged = preview.is_some() || fail_on.is_some();
    let breaking = if is_judged { service.breaking_changes(synced)? } else { Vec::new() };
    warn_of_shadows(applied, out);
    outcomes.iter().for_each(|outcome| complain(outcome, preview.is_some(), out));
    for RefreshedJson { source, warnings, .. } in &refreshed {
        warnings.iter().for_each(|warning| out.warn(format_args!("{source}: {warning}")));
    }
    if out.json {
        out.value(&SyncedJson {
            dry_run: preview.is_some(),
            applied,
            relinked: synced.relinked,
            runs: outcomes.iter().map(OutcomeJson::new).collect(),
            insights: &refreshed,
            changes: preview.as_ref().map(PreviewJson),
            breaking: &breaking,
            out_of_scope: preview.as_ref().map(|preview| &preview.out_of_scope[..]),
        })?;
    } else {
        print(synced, &refreshed, &breaking, out)?;
    }
    if let Some(why) = fail_on.and_then(|check| failure(check, synced, &breaking)) {
        out.note(&format!("error: {why}"));
        return Ok(Exit::CheckFailed);
    }
    let lacking = refreshed.iter().filter(|one| one.published.is_none()).map(|_| Exit::InPart);
    Ok(Exit::of_all(outcomes.iter().map(exit).chain(lacking)))
}

/// Why the check of `--fail-on` does not pass. What the guard holds back is gone from the source all the same.
fn failure(check: FailOn, synced: &Synced, breaking: &[BreakingChange]) -> Option<String> {
    let runs = || synced.outcomes.iter().flat_map(|outcome| &outcome.run);
    let count = breaking.len() as u64 + runs().map(|run| run.entries.held_back).sum::<u64>();
    let has_changes = |RunReport { entries, links, .. }: &RunReport| {
        let of_entries = entries.created + entries.updated + entries.renamed + entries.removed;
        of_entries + links.created + links.updated + links.removed > 0
    };
    if count > 0 {
        return Some(format!(
            "the sync found {}",
            counted(count, "breaking change", "breaking changes")
        ));
    }
    (check == FailOn::Change && runs().any(has_changes)).then(|| "the sync found changes".into())
}

fn print(
    synced: &Synced,
    refreshed: &[RefreshedJson<'_>],
    breaking: &[BreakingChange],
    out: &mut Out,
) -> Result<()> {
    changes::list(out, &synced.applied)?;
    if !synced.relinked.is_empty() {
        out.line(relinked(&synced.relinked))?;
    }
    if let Some(preview) = &synced.preview {
        preview
            .each_change(|change| anyhow::Ok(changes::list(out, std::slice::from_ref(change))?))?;
        for name in &preview.out_of_scope {
            out.line(format!("= {} is kept, out of scope", name.dotted()))?;
        }
    }
    lineage::breaking(out, breaking, synced.preview.is_some())?;
    for run in synced.outcomes.iter().filter(|one| one.has_synced()).flat_map(|one| &one.run) {
        out.line(summary(run))?;
    }
    for RefreshedJson { source, published, .. } in refreshed {
        if let Some(published) = published {
            out.line(format!("{source}: {}", insights::changes(published)))?;
        }
    }
    if synced.preview.is_some() {
        out.line(changes::DRY_RUN)?;
    }
    Ok(())
}

fn exit(outcome: &SourceOutcome) -> Exit {
    match outcome.run.as_ref().map(|run| run.status) {
        Ok(RunStatus::Succeeded) => Exit::Done,
        Ok(RunStatus::Partial) => Exit::InPart,
        _ => Exit::Failed,
    }
}

fn summary(run: &RunReport) -> String {
    let entries = runs::entry_counts(run);
    let entries =
        if entries.is_empty() { "no entries".into() } else { format!("entries: {entries}") };
    let links = runs::link_counts(&run.links);
    let links = if links.is_empty() { links } else { format!("; links: {links}") };
    let verb = if run.status == RunStatus::Partial { "synced in part" } else { "synced" };
    format!("{}: {verb} in {}; {entries}{links}", run.source, runs::took(run))
}

/// Tells of a source's error and warnings. A dry run leaves no report to look up, so it tells of all.
fn complain(SourceOutcome { source, run, .. }: &SourceOutcome, is_dry_run: bool, out: &Out) {
    let shown = if is_dry_run { usize::MAX } else { WARNINGS_SHOWN };
    let error = match run {
        Err(error) => Some(error.to_string()),
        Ok(run) => {
            runs::warnings(run, shown).iter().for_each(|line| out.warn(line));
            if run.warnings.len() > shown {
                out.note(&format!("see them with `tributary runs {}`", run.id));
            }
            let unresolved =
                runs::unresolved(run, if is_dry_run { shown } else { UNRESOLVED_SHOWN });
            if !unresolved.is_empty() {
                let more = format!("; `tributary runs {}` lists them", run.id);
                out.warn(format_args!(
                    "{source} has unresolved links{}",
                    if is_dry_run { "" } else { &more }
                ));
                unresolved.iter().for_each(|line| out.note(&plain(&format!("  {line}"))));
            }
            runs::unfollowed_note(run).iter().for_each(|line| out.note(line));
            for line in runs::held_back(run, shown) {
                out.note(&plain(&format!("held back: {line}")));
            }
            run.error.clone()
        }
    };
    if let Some(error) = error {
        out.note(&plain(&format!("error: {source}: {error}")));
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SyncedJson<'a> {
    dry_run: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    applied: &'a [Detail],
    #[serde(skip_serializing_if = "LinkCounts::is_empty")]
    relinked: LinkCounts,
    runs: Vec<OutcomeJson<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    insights: &'a [RefreshedJson<'a>],
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<PreviewJson<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    breaking: &'a [BreakingChange],
    #[serde(skip_serializing_if = "Option::is_none")]
    out_of_scope: Option<&'a [EntryName]>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum OutcomeJson<'a> {
    Ran(&'a RunReport),
    NotRun { source: &'a SourceName, status: RunStatus, error: String },
}

impl<'a> OutcomeJson<'a> {
    fn new(SourceOutcome { source, run, .. }: &'a SourceOutcome) -> Self {
        match run {
            Ok(run) => Self::Ran(run),
            Err(error) => {
                Self::NotRun { source, status: RunStatus::Failed, error: error.to_string() }
            }
        }
    }
}

#[derive(Serialize)]
struct RefreshedJson<'a> {
    source: &'a str,
    published: Option<&'a tributary_scan::Changes>,
    warnings: Vec<String>,
}

impl<'a> RefreshedJson<'a> {
    fn new(Refreshed { group, report }: &'a Refreshed) -> Self {
        let (published, warnings) = match report {
            Ok(report) => (report.published.as_ref(), report.warnings.clone()),
            Err(error) => {
                (None, vec![format!("its insights can't be brought up to date: {error}")])
            }
        };
        Self { source: group.short(), published, warnings }
    }
}

/// It is written as it is read, as a first sync's diff is as large as the estate.
struct PreviewJson<'a>(&'a Preview);

impl Serialize for PreviewJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        // The serializer's own error is kept, so that a closed pipe is still known as one.
        let mut failure = None;
        let walked = self.0.each_change(|change| {
            failure = list.serialize_element(change).err();
            anyhow::ensure!(failure.is_none());
            Ok(())
        });
        walked.map_err(|error| failure.unwrap_or_else(|| S::Error::custom(error)))?;
        list.end()
    }
}
