//! The catalog's side of one sync of one source.

mod defining_sql;
mod entries;
mod guard;
mod scopes;
mod stored;

use std::sync::Arc;

use tributary_model::{Definition, GroupName, Invalid, Types};

use super::definer::Definer;
use super::rename_group::rename_group;
use crate::access::author::Author;
use crate::data::clock::now;
use crate::data::definition::{Defined, Origin};
use crate::data::key::GroupKey;
use crate::data::run::{RunReport, RunStatus};
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::handle::lock::Lock;
use crate::handle::writer::{Pending, Priority};
use crate::store::Store;

pub use defining_sql::SqlGroup;

/// The sole right to write a source's entries, for one run.
pub struct SourceSync {
    store: Store,
    group: GroupKey,
    author: Author,
    run: i64,
    catalog: Catalog,
    types: Arc<Types>,
    _lock: Lock,
}

impl Catalog {
    /// Starts a run of the source that owns `name`. `basis` digests the settings that saved state
    /// depends on, if they are known: under another one, or with `forget`, the state is dropped.
    pub fn begin_sync(
        &self,
        name: &GroupName,
        basis: Option<&str>,
        forget: bool,
        started_by: Option<String>,
    ) -> Result<(SourceSync, RunReport)> {
        let source =
            name.source().ok_or_else(|| Invalid::new(format!("{name} is not a source's group")))?;
        let lock = self.locks()?.source(&source)?;
        let catalog = self.fenced_by(&lock);
        let actor = format!("source:{source}");
        let mut report = RunReport {
            id: 0,
            source,
            status: RunStatus::Running,
            start_time: now(),
            end_time: None,
            started_by,
            entries: Default::default(),
            links: Default::default(),
            links_across: Default::default(),
            unresolved: Vec::new(),
            unfollowed: Vec::new(),
            more_unfollowed: 0,
            error: None,
            held_back: Vec::new(),
            warnings: Vec::new(),
            more_warnings: 0,
        };
        let name = name.clone();
        let basis = basis.map(str::to_owned);
        let after_run = self.after_run;
        let begin = move |store: &Store, types: &Types| {
            let group =
                store.group_of(&report.source)?.map_or_else(|| store.create_group(&name), Ok)?;
            if let Some(known) = after_run
                && store.runs(group.key, i64::MAX, 1)?.iter().any(|last| last.id > known)
            {
                return Err(Error::Stale(format!("`{}` has just been synced", report.source)));
            }
            report.id = store.begin_run(group.key, &report)?;
            let author = Author { actor, run: Some(report.id), rights: Default::default() };
            rename_group(store, types, &author, &group, &name)?;
            if let Some(basis) = basis.filter(|basis| forget || group.basis.as_ref() != Some(basis))
            {
                store.clear_state(group.key)?;
                store.clear_out_of_scope(group.key)?;
                store.set_basis(group.key, &basis)?;
            }
            Ok((group.key, author, report))
        };
        let (group, author, report) = catalog.write(Priority::Person, begin)?.wait()?;
        let store = self.connect()?;
        let sync = SourceSync {
            types: store.snapshot(|| self.types(&store))?,
            store,
            group,
            author,
            run: report.id,
            catalog,
            _lock: lock,
        };
        Ok((sync, report))
    }
}

impl SourceSync {
    /// The types that entries are checked against.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// Registers the types that the source's connector brings: all of them, or none.
    pub fn register(&mut self, connector: &str, mut definitions: Vec<Definition>) -> Result<()> {
        let author = self.author.clone();
        let origin = Origin::Connector(connector.into());
        definitions.sort_by_key(Defined::rank);
        let register = move |store: &Store, types: &Types, _| {
            let mut definer = Definer::new(store, types, &author)?;
            definitions.into_iter().try_for_each(|one| definer.put(one, origin.clone()))?;
            definer.finish()
        };
        self.types = Arc::new(self.fenced(register)?.wait()?);
        Ok(())
    }

    /// Stores the report, and ends the run.
    pub fn finish(self, report: &mut RunReport) -> Result<()> {
        if report.has_synced() {
            self.catalog.unchecked().read()?.count_unresolved(report)?;
        }
        report.end_time = Some(now());
        let report = report.clone();
        self.fenced(move |store, _, group| {
            if report.has_synced() {
                store.outdate_group(group)?;
            }
            store.delete_unused_names(group).and_then(|()| store.end_run(&report))
        })?
        .wait()
    }

    /// Queues a write that first checks that no later run of the source has begun. The lock alone
    /// is not enough, because someone can delete a lock file.
    fn fenced<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store, &Types, GroupKey) -> Result<T> + Send + 'static,
    ) -> Result<Pending<T>> {
        let run = self.run;
        let group = self.group;
        self.catalog.write(Priority::Bulk, move |store, types| {
            if !store.is_running(run)? {
                return Err(Error::Conflict("a later sync of this source has taken over".into()));
            }
            work(store, types, group)
        })
    }
}
