//! `sync`: each source's connector, joined to a run of the catalog.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use indicatif::{MultiProgress, ProgressDrawTarget};
use serde::Serialize;
use tributary_catalog::{Catalog, Detail, Permission, RunReport, RunStatus};
use tributary_ingest::Removals;
use tributary_model::{Cancel, EntryName, GroupName, SourceName};
use tributary_server::{Channel, Pushed, Session, SyncOrder};

use super::progress::Watcher;
use super::{apply, dry_run};
use crate::cli::Sync;
use crate::config::Config;
use crate::exit::{Exit, Usage};
use crate::render::text::plain;
use crate::render::{self, Out, runs};
use crate::sources::{self, concurrently, prepare};

const WARNINGS_SHOWN: usize = 10;

/// What became of one source.
#[derive(Serialize)]
#[serde(untagged)]
#[expect(
    clippy::large_enum_variant,
    reason = "there is one for each source, and nearly all are runs"
)]
enum Outcome {
    Ran(RunReport),
    /// No run could be stored: another is under way, or the store failed.
    NotRun {
        source: SourceName,
        status: RunStatus,
        error: String,
    },
}

/// What became of one source's insights.
#[derive(Serialize)]
struct Refreshed {
    source: String,
    published: Option<tributary_scan::Changes>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    dry_run: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    applied: &'a [Detail],
    runs: &'a [Outcome],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    insights: &'a [Refreshed],
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<&'a dry_run::Changes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    out_of_scope: Option<&'a [EntryName]>,
}

pub(super) fn run(
    config: &Config,
    session: Option<&Session>,
    arguments: &Sync,
    out: &mut Out,
) -> Result<Exit> {
    let mut sources = select(config, session, arguments)?;
    for name in &arguments.sources {
        Pushed::check(name, config.is_pushed(name), false).map_err(|why| Usage(why.to_string()))?;
    }
    sources.retain(|name| !config.is_pushed(name));
    run_chosen(config, session, &Sync { sources, ..*arguments }, None, out)
}

/// Syncs just the sources that are named. What is `pushed` takes the place of a connector.
pub(super) fn run_chosen(
    config: &Config,
    session: Option<&Session>,
    arguments: &Sync,
    pushed: Option<Pushed>,
    out: &mut Out,
) -> Result<Exit> {
    let names = arguments.sources.clone();
    let groups = names.iter().map(|name| config.group(name)).collect::<Result<Vec<_>, _>>()?;
    let sources = prepare(config, &names)?;
    let catalog = match session {
        _ if arguments.dry_run => Catalog::scratch_copy(&config.store()?)?,
        Some(session) => session.catalog.clone(),
        None => Catalog::open(&config.store()?)?,
    };
    let applied = if session.is_some() {
        Vec::new()
    } else {
        apply::first(config, &catalog, false, out)?.changes
    };
    let bars = MultiProgress::with_draw_target(if session.is_some() {
        ProgressDrawTarget::hidden()
    } else {
        ProgressDrawTarget::stderr()
    });
    let log = Arc::new(Mutex::new(session.map_or_else(
        || Box::new(std::io::stderr()) as _,
        |session| session.writer(Channel::Errors),
    )));
    let outcomes = concurrently(names.into_iter().zip(sources).collect(), |(source, ready)| {
        let allowance = arguments.allow_mass_delete;
        let order = SyncOrder {
            full: arguments.full,
            removals: Removals::new(allowance.is_some(), allowance.flatten()),
            pushed: pushed.clone(),
            ..SyncOrder::default()
        };
        let result = match session.filter(|_| !arguments.dry_run) {
            Some(session) => session.sync(&source, order),
            None => sources::run(
                config,
                &catalog,
                &source,
                ready,
                order,
                Box::new(Watcher::start(&bars, &source, arguments.verbose, log.clone())),
            ),
        };
        result.map_or_else(
            |error| Outcome::NotRun { source, status: RunStatus::Failed, error: error.to_string() },
            Outcome::Ran,
        )
    });
    let reports = || {
        outcomes.iter().filter_map(|outcome| {
            if let Outcome::Ran(report) = outcome { Some(report) } else { None }
        })
    };
    let changes =
        arguments.dry_run.then(|| dry_run::Changes::of(&catalog, reports())).transpose()?;
    outcomes.iter().for_each(|outcome| complain(outcome, arguments.dry_run, out));
    // A daemon does this by itself.
    let synced = groups.iter().zip(&outcomes).filter(|(_, outcome)| {
        session.is_none() && !arguments.dry_run && outcome.exit() != Exit::Failed
    });
    let refreshed: Vec<_> =
        synced.filter_map(|(group, _)| Refreshed::of(config, &catalog, group, out)).collect();
    if out.json {
        out.value(&Summary {
            insights: &refreshed,
            dry_run: arguments.dry_run,
            applied: &applied,
            runs: &outcomes,
            changes: changes.as_ref(),
            out_of_scope: changes.as_ref().map(|changes| &changes.out_of_scope[..]),
        })?;
    } else {
        render::changes::list(out, &applied)?;
        changes.map(|changes| changes.print(out)).transpose()?;
        reports()
            .filter(|run| matches!(run.status, RunStatus::Succeeded | RunStatus::Partial))
            .try_for_each(|run| out.line(summary(run)))?;
        for Refreshed { source, published, .. } in &refreshed {
            published.iter().try_for_each(|published| {
                out.line(format!("{source}: {}", render::insights::changes(published)))
            })?;
        }
        if arguments.dry_run {
            out.line(render::changes::DRY_RUN)?;
        }
    }
    let lacking = refreshed.iter().filter(|one| one.published.is_none()).map(|_| Exit::InPart);
    Ok(Exit::of_all(outcomes.iter().map(Outcome::exit).chain(lacking)))
}

impl Outcome {
    fn exit(&self) -> Exit {
        match self {
            Self::Ran(RunReport { status: RunStatus::Succeeded, .. }) => Exit::Done,
            Self::Ran(RunReport { status: RunStatus::Partial, .. }) => Exit::InPart,
            _ => Exit::Failed,
        }
    }
}

impl Refreshed {
    /// Brings a source's published insights up to date, if it has any that are not.
    fn of(config: &Config, catalog: &Catalog, group: &GroupName, out: &mut Out) -> Option<Self> {
        let source = group.short().to_owned();
        let (published, warnings) =
            match crate::scans::refresh(config, catalog, group, &Cancel::default()) {
                Ok(report) => report.map(|report| (report.published, report.warnings))?,
                Err(error) => {
                    (None, vec![format!("its insights can't be brought up to date: {error:#}")])
                }
            };
        warnings
            .iter()
            .for_each(|warning| out.note(&plain(&format!("warning: {source}: {warning}"))));
        Some(Self { source, published, warnings })
    }
}

/// The sources that are meant, less those that the caller of a daemon may not sync.
fn select(config: &Config, session: Option<&Session>, arguments: &Sync) -> Result<Vec<SourceName>> {
    let Some(session) = session else { return Ok(config.select(&arguments.sources)?) };
    let (rights, run) = (session.catalog.rights()?, Permission("sources", "run"));
    let is_open = |name: &SourceName| {
        config.is_enabled(name).is_some()
            && config.group(name).is_ok_and(|group| rights.may(run, &group))
    };
    if !arguments.sources.iter().all(is_open) || !config.source_names().any(is_open) {
        rights.require_anywhere(run)?;
    }
    // Its diff shows links to any group.
    if arguments.dry_run {
        rights.require_anywhere(Permission("entries", "get"))?;
    }
    Ok(config.select(&arguments.sources)?.into_iter().filter(is_open).collect())
}

fn summary(run: &RunReport) -> String {
    let (entries, links) = (runs::entry_counts(run), runs::link_counts(run));
    let entries =
        if entries.is_empty() { "no entries".into() } else { format!("entries: {entries}") };
    let links = if links.is_empty() { links } else { format!("; links: {links}") };
    let verb = if run.status == RunStatus::Partial { "synced in part" } else { "synced" };
    format!("{}: {verb} in {}; {entries}{links}", run.source, runs::took(run))
}

fn complain(outcome: &Outcome, dry_run: bool, out: &mut Out) {
    let (source, error) = match outcome {
        Outcome::NotRun { source, error, .. } => (source, Some(error)),
        Outcome::Ran(run) => {
            let shown = if dry_run { usize::MAX } else { WARNINGS_SHOWN };
            runs::warnings(run, shown)
                .iter()
                .for_each(|line| out.note(&plain(&format!("warning: {line}"))));
            if run.warnings.len() > shown {
                out.note(&format!("see them with `tributary runs {}`", run.id));
            }
            for line in runs::held_back(run, shown) {
                out.note(&plain(&format!("held back: {line}")));
            }
            (&run.source, run.error.as_ref())
        }
    };
    if let Some(error) = error {
        out.note(&plain(&format!("error: {source}: {error}")));
    }
}
