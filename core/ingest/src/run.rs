//! One sync of one source, from its start to its stored report.

use tributary_catalog::{Catalog, Error, RunReport, RunStatus, SourceSync, source_lease};
use tributary_model::{
    Cancel, Cause, Definition, EntryId, Filter, GroupName, Level, Mark, ReportedEntry, Sink,
    Stopped, limits,
};

use crate::guard::Removals;
use crate::ledger::Ledger;
use crate::tally::Tally;
use crate::vocabulary::Vocabulary;
use crate::writes::Writes;

/// What to sync, and how.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The source's group.
    pub group: GroupName,
    /// Which entries are in scope.
    pub filter: Filter,
    /// A digest of the settings that a connector's saved state depends on, if they are known.
    pub basis: Option<String>,
    /// Whether to drop saved state, and check every entry again.
    pub full: bool,
    /// What it may remove past the guard against mass deletion.
    pub removals: Removals,
    /// Who asked the daemon for it.
    pub started_by: Option<String>,
    /// If this is asked for before the connector is done, the run removes nothing.
    pub cancel: Cancel,
}

/// Watches a run as it goes.
pub trait Observer: Send {
    /// The run is stored under this number. It goes on when this returns.
    fn begin(&self, _run: i64) {}
    /// This many more entries are done.
    fn advance(&self, entries: u64);
    /// This many more are expected.
    fn expect(&self, entries: u64);
    /// The connector logged a line.
    fn log(&self, level: Level, message: &str);
}

/// A run in progress. Hand it to a connector as its [`Sink`], then [`finish`](Self::finish) it.
pub struct Run {
    pub(crate) plan: Plan,
    pub(crate) sync: SourceSync,
    pub(crate) report: RunReport,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) ledger: Ledger,
    pub(crate) writes: Writes,
    pub(crate) created: Tally,
    /// The `include` globs that have matched nothing so far.
    pub(crate) unmatched_globs: Filter,
    /// Whether something was unreadable, refused or held back.
    pub(crate) is_partial: bool,
    /// Whether the source has said that it holds nothing but what it reported.
    pub(crate) is_complete: bool,
    pub(crate) is_pushed: bool,
    /// Whether it is a dry run, whose report is not kept.
    pub(crate) is_rehearsal: bool,
    pub(crate) observer: Box<dyn Observer>,
}

impl Run {
    /// Takes the source's lock, and stores the run as running.
    pub fn begin(
        catalog: &Catalog,
        plan: Plan,
        observer: Box<dyn Observer>,
    ) -> Result<Self, Error> {
        plan.removals.check(catalog, &plan.group)?;
        let ledger = Ledger::new()?;
        let (sync, report) = catalog.begin_sync(
            &plan.group,
            plan.basis.as_deref(),
            plan.full,
            plan.started_by.clone(),
        )?;
        catalog.watch_lease(&source_lease(&report.source), plan.cancel.clone(), String::new);
        observer.begin(report.id);
        Ok(Self {
            unmatched_globs: plan.filter.clone(),
            vocabulary: Vocabulary::new(sync.types(), plan.group.home()),
            plan,
            sync,
            report,
            ledger,
            writes: Writes::default(),
            created: Tally::default(),
            is_partial: false,
            is_complete: false,
            is_pushed: false,
            is_rehearsal: !catalog.is_stored(),
            observer,
        })
    }

    /// Registers the types that a connector declares, each as JSON: all of them, or none.
    pub fn register(&mut self, connector: &str, types: &[String]) -> Result<(), Error> {
        if types.is_empty() {
            return Ok(());
        }
        let definitions = Definition::of_connector(connector, types)?;
        self.sync.register(connector, definitions.clone())?;
        for (kind, name) in definitions.iter().filter_map(Definition::type_name) {
            self.vocabulary.add(kind, &name.id()[connector.len() + 1..], name);
        }
        Ok(())
    }

    /// Ends the run, given how its connector ended. A failed run keeps what it wrote, and removes
    /// nothing. This fails only if not even the report can be stored.
    pub fn finish(mut self, connector: Result<(), String>) -> Result<RunReport, Error> {
        let written = self.drain().map_err(|error| error.to_string());
        let stopped = self.plan.cancel.cause().cloned();
        let reported = match &stopped {
            Some(cause) => Err(cause.to_string()),
            None => connector,
        };
        let reconciled = reported.and(written).and_then(|()| {
            self.reconcile().and_then(|()| self.trace_views()).map_err(|error| error.to_string())
        });
        match reconciled {
            Ok(()) if self.is_partial => self.report.status = RunStatus::Partial,
            Ok(()) => self.report.status = RunStatus::Succeeded,
            Err(why) => self.report.fail(&why),
        }
        match stopped {
            Some(Cause::Person(_)) => self.report.status = RunStatus::Cancelled,
            Some(Cause::Shutdown) => self.report.status = RunStatus::Interrupted,
            None => {}
        }
        self.sync.finish(&mut self.report)?;
        Ok(self.report)
    }
}

pub(crate) fn stopped(error: Error) -> Stopped {
    Stopped(error.to_string())
}

impl Sink for Run {
    fn entries(&mut self, entries: Vec<ReportedEntry>) -> Result<(), Stopped> {
        let count = entries.len() as u64;
        self.take_entries(entries).map_err(stopped)?;
        self.observer.advance(count);
        Ok(())
    }

    fn marks(&mut self, marks: Vec<Mark>) -> Result<(), Stopped> {
        marks.into_iter().try_for_each(|mark| self.take_mark(mark)).map_err(stopped)
    }

    fn state(&mut self, scope: Option<&EntryId>) -> Result<Option<Vec<u8>>, Stopped> {
        self.sync.state(scope).map_err(stopped)
    }

    fn set_state(&mut self, scope: Option<&EntryId>, value: &[u8]) -> Result<(), Stopped> {
        let size = value.len();
        let limit = limits::STATE_BYTES;
        if size > limit {
            return Err(Stopped(format!(
                "the connector's state has {size} bytes, over the limit of {limit}"
            )));
        }
        self.ledger.stage_state(scope, value).map_err(stopped)
    }

    fn children(&mut self, parent: Option<&EntryId>) -> Result<Vec<EntryId>, Stopped> {
        self.sync.children(parent).map_err(stopped)
    }

    fn log(&mut self, level: Level, message: &str) {
        if level == Level::Warning {
            self.report.warn(None, message);
        }
        self.observer.log(level, message);
    }

    fn expect(&mut self, entries: u64) {
        self.observer.expect(entries);
    }
}
