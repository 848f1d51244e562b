//! Syncing sources and pushing to them, at someone's request.

mod impact;
mod preview;
mod status;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use tributary_catalog::{Detail, LinkCounts, Permission, Reconciled, RunReport, Verb};
use tributary_ingest::{Observer, Push, Removals};
use tributary_model::{GroupName, SourceName, Stopped};

pub use impact::{Affected, Breakage, BreakingChange, owners_of};
pub use preview::Preview;
pub use status::{ConfigurationProblem, SourceRun, SourceState, SourceStatus, source_resource};

use crate::declarations::declare;
use crate::error::{Error, Result};
use crate::insights::Refreshed;
use crate::service::Service;
use crate::sources::{
    PreparedSource, PushedEntries, SyncOrder, Unwatched, concurrently, run_source,
};

const RUN: Permission = Permission::Sources(Verb::Run);
const PUSH: Permission = Permission::Sources(Verb::Push);

/// How to sync.
#[derive(Debug, Clone, Default)]
pub struct SyncOptions {
    /// Whether to drop what the connector saved, and check every entry again.
    pub full: bool,
    /// What may be removed past the guard against mass deletion.
    pub removals: Removals,
    /// Whether to sync into a copy of the catalog, which is then thrown away.
    pub is_dry_run: bool,
}

/// Gives what is to be told of a source's progress. A daemon watches the syncs that it queues itself.
pub type Watch<'a> = &'a (dyn Fn(&SourceName) -> Box<dyn Observer> + Sync);

/// A [`Watch`] for a caller who only waits for the end.
pub fn unwatched(_: &SourceName) -> Box<dyn Observer> {
    Box::new(Unwatched)
}

/// What a sync or a push did.
pub struct Synced {
    /// The changes that applying the configuration made first.
    pub applied: Vec<Detail>,
    /// What became of links when it was applied.
    pub relinked: LinkCounts,
    /// What became of each source.
    pub outcomes: Vec<SourceOutcome>,
    /// The insights that were then brought up to date.
    pub insights: Vec<Refreshed>,
    /// What a dry run would change.
    pub preview: Option<Preview>,
}

/// What became of one source.
pub struct SourceOutcome {
    /// The source.
    pub source: SourceName,
    /// Its run, or why none could be stored: another is under way, or the store failed.
    pub run: Result<RunReport>,
    /// Whether no earlier run of the source had succeeded.
    pub is_first: bool,
}

impl Service {
    /// Syncs the sources that are named, or else all enabled ones that the user may sync, and waits
    /// for the end.
    pub fn sync(
        &self,
        named: &[SourceName],
        options: SyncOptions,
        watch: Watch<'_>,
    ) -> Result<Synced> {
        let rights = self.rights()?;
        let may_sync = |name: &SourceName| {
            rights.may_anywhere(RUN) || self.group_of(name).is_some_and(|it| rights.may(RUN, &it))
        };
        // The refusal is the same for a source that is not there, so it gives no name away.
        if !named.iter().all(may_sync) || !self.config.source_names().any(may_sync) {
            rights.require_anywhere(RUN)?;
        }
        self.allow_options(&options)?;
        let mut sources = self.config.select(named)?;
        named.iter().try_for_each(|name| self.refuse_if_pushed(name))?;
        sources.retain(|name| may_sync(name) && !self.config.is_pushed(name));
        self.run_sources(&sources, options, None, watch)
    }

    /// Takes a push as one run of a source that has no connector. Once the user is known to be
    /// allowed, `gather` is given the source's group and reads the push. One that broke off makes a
    /// failed run.
    pub fn push<E: From<Error>>(
        &self,
        source: &SourceName,
        options: SyncOptions,
        gather: impl FnOnce(GroupName) -> Result<Result<Push, Stopped>, E>,
        watch: Watch<'_>,
    ) -> Result<Synced, E> {
        let group = self.allow_push(source, &options)?;
        let pushed = Arc::new(Mutex::new(gather(group)?));
        Ok(self.run_sources(std::slice::from_ref(source), options, Some(pushed), watch)?)
    }

    fn allow_push(&self, source: &SourceName, options: &SyncOptions) -> Result<GroupName> {
        match self.group_of(source) {
            Some(group) => self.rights()?.require(PUSH, &group)?,
            None => self.rights()?.require_anywhere(PUSH)?,
        }
        self.allow_options(options)?;
        self.config.select(std::slice::from_ref(source))?;
        if !self.config.is_pushed(source) {
            let why = format!(
                "the source `{source}` has a connector; only one with `connector = \"push\"` takes a push"
            );
            return Err(Error::conflict(why).misuse());
        }
        Ok(self.config.group(source)?)
    }

    fn allow_options(&self, options: &SyncOptions) -> Result<()> {
        // The diff of a dry run shows links to any group.
        if options.is_dry_run {
            self.rights()?.require_anywhere(Permission::Entries(Verb::Get))?;
        }
        Ok(())
    }

    fn refuse_if_pushed(&self, source: &SourceName) -> Result<()> {
        if !self.config.is_pushed(source) {
            return Ok(());
        }
        let why = format!(
            "the source `{source}` has no connector to run; push to it with `tributary import --source {source}`, or through Flight"
        );
        Err(Error::conflict(why).misuse())
    }

    /// Where the configuration puts a source, if it has that source.
    fn group_of(&self, source: &SourceName) -> Option<GroupName> {
        self.config.is_enabled(source).and_then(|_| self.config.group(source).ok())
    }

    fn run_sources(
        &self,
        names: &[SourceName],
        SyncOptions { full, removals, is_dry_run }: SyncOptions,
        pushed: Option<PushedEntries>,
        watch: Watch<'_>,
    ) -> Result<Synced> {
        let config = &self.config;
        let sources = config.prepare(names)?;
        let catalog =
            if is_dry_run { config.copy_of_catalog()? } else { self.catalog_to_fill(false)? };
        let Reconciled { changes: applied, links: relinked, .. } = if self.is_applied() {
            Reconciled::default()
        } else {
            declare(config, &catalog, &self.user, false)?
        };
        let _waiting = catalog.count_as_waiting()?;
        let mut outcomes = concurrently(sources, |prepared: PreparedSource| {
            let source = prepared.name.clone();
            // A source is unknown to the catalog until its first run begins.
            let is_first = matches!(
                catalog.read().and_then(|reader| reader.last_good_run(&source)),
                Ok(None) | Err(tributary_catalog::Error::NotFound(_))
            );
            let order =
                SyncOrder { full, removals, pushed: pushed.clone(), ..SyncOrder::default() };
            let run = match self.daemon.as_ref().filter(|_| !is_dry_run) {
                Some(daemon) => {
                    let order = SyncOrder { started_by: Some(self.user.clone()), ..order };
                    daemon.sync_in_turn(config, &source, &order)
                }
                None => run_source(config, &catalog, prepared, order, watch(&source)),
            };
            SourceOutcome { source, run, is_first }
        });
        for run in outcomes.iter_mut().flat_map(|outcome| &mut outcome.run) {
            if names.len() > 1 && run.has_synced() {
                catalog.recount_unresolved(run)?;
            }
            if !is_dry_run {
                *run = self.read()?.shown_run(run.clone());
            }
        }
        if is_dry_run {
            let runs = outcomes.iter().filter_map(|outcome| outcome.run.as_ref().ok());
            let preview = Some(Preview::of(&catalog, runs)?);
            return Ok(Synced { applied, relinked, outcomes, insights: Vec::new(), preview });
        }
        let synced = outcomes.iter().filter(|outcome| outcome.has_synced());
        let changed: BTreeSet<SourceName> =
            synced.flat_map(|outcome| config.with_described(&outcome.source)).collect();
        let mut insights =
            self.refresh_where(|group| group.source().is_some_and(|it| changed.contains(&it)))?;
        insights.retain(|refreshed| !refreshed.is_left_to_another_run());
        Ok(Synced { applied, relinked, outcomes, insights, preview: None })
    }
}

impl SourceOutcome {
    /// Whether its run succeeded, in whole or in part.
    pub fn has_synced(&self) -> bool {
        self.run.as_ref().is_ok_and(RunReport::has_synced)
    }
}
