//! The catalog's side of one sync of one source.

use std::collections::HashMap;
use std::sync::Arc;

use tributary_model::{
    ChangeKind, CheckedEntry, Definition, EntryId, Finding, Fingerprint, GroupName, Invalid, Layer,
    ReportedAspect, ReportedEntry, TypeKind, TypeName, Types, Writer,
};

use crate::Catalog;
use crate::change::{Author, Detail, Event, Resource, now};
use crate::define::{Defined, Definer, Origin};
use crate::draft::{Applied, Draft, Earlier, Outcome};
use crate::error::{Error, Result};
use crate::lock::Lock;
use crate::record::{GroupKey, Head, Key, Record, State};
use crate::run::{RunReport, RunStatus};
use crate::store::{Group, Store};
use crate::writer::{Pending, Priority};

/// A live entry, as much as reconciliation needs of it.
#[derive(Debug, Clone)]
pub struct Listed {
    /// Its id.
    pub id: EntryId,
    /// Its type.
    pub entry_type: TypeName,
    /// The id that outlives a rename.
    pub stable_id: Option<String>,
}

/// An entry that has some stable id.
#[derive(Debug, Clone)]
pub struct Holder {
    /// Its id.
    pub id: EntryId,
    /// Whether it is live, and not removed.
    pub is_live: bool,
}

/// The entries that have some stable ids, the live ones first.
#[derive(Debug)]
pub struct Holders(HashMap<String, Vec<Holder>>);

impl Holders {
    /// The entry other than `except` that has this stable id, unless that is ambiguous.
    pub fn of(&self, stable_id: &str, except: &EntryId) -> Option<Holder> {
        let mut others = self.0.get(stable_id)?.iter().filter(|holder| holder.id != *except);
        let first = others.next()?;
        others.next().is_none_or(|second| second.is_live != first.is_live).then(|| first.clone())
    }
}

/// What an entry was renamed to.
#[derive(Debug)]
pub enum Successor {
    /// An entry that is yet to be written.
    New(Box<CheckedEntry>),
    /// One that an earlier run wrote, but could not tell to be a rename.
    Stored(EntryId),
}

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
        let catalog = self.under(&lock);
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
            error: None,
            held_back: Vec::new(),
            warnings: Vec::new(),
            more_warnings: 0,
        };
        let (name, basis, after_run) = (name.clone(), basis.map(str::to_owned), self.after_run);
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

/// Names are rendered on read, so this one row renames every entry of the group.
pub(crate) fn rename_group(
    store: &Store,
    types: &Types,
    author: &Author,
    group: &Group,
    name: &GroupName,
) -> Result<()> {
    if group.name == *name {
        return Ok(());
    }
    store.name_group(group.key, name)?;
    let detail = Detail {
        previous_name: Some(group.name.to_string()),
        ..Detail::new(ChangeKind::Update, Resource::EntryGroup, name.to_string())
    };
    store.append(
        author,
        now(),
        &[Event { group: Some(group.key), entry: None, other_entry: None, detail }],
    )?;
    if group.name.home() == name.home() {
        return Ok(());
    }
    // In another project or location, other custom types may be used.
    let mut users = Vec::new();
    for kind in [TypeKind::Aspect, TypeKind::Link] {
        users.extend(store.users_of(
            kind,
            &types.names(kind).filter(|name| !name.is_shared()).collect::<Vec<_>>(),
        )?);
    }
    Draft::catch_up(
        store,
        types,
        author,
        Earlier { types, group: Some((group.key, &group.name)) },
        &users,
    )
}

impl SourceSync {
    /// The types that entries are checked against.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// Registers the types that the source's connector brings: all of them, or none.
    pub fn register(&mut self, connector: &str, mut definitions: Vec<Definition>) -> Result<()> {
        let (author, origin) = (self.author.clone(), Origin::Connector(connector.into()));
        definitions.sort_by_key(Defined::rank);
        let register = move |store: &Store, types: &Types, _| {
            let mut definer = Definer::new(store, types, &author)?;
            definitions.into_iter().try_for_each(|one| definer.put(one, origin.clone()))?;
            definer.finish()
        };
        self.types = Arc::new(self.fenced(register)?.wait()?);
        Ok(())
    }

    /// The digest of what was last reported of each of these entries that is live.
    pub fn fingerprints(&self, ids: &[&EntryId]) -> Result<HashMap<EntryId, Fingerprint>> {
        self.store.fingerprints(self.group, ids).map(HashMap::from_iter)
    }

    /// What the source last said of an entry, live or removed, as a report that leaves its links as they are.
    pub fn last_report(&self, id: &EntryId) -> Result<Option<ReportedEntry>> {
        let head = self.store.head_by_id(self.group, id)?;
        let Some(head) = head.filter(|head| head.state != State::Awaited) else { return Ok(None) };
        let Record { head, layers } = self.store.record(head)?;
        let own = layers.into_iter().filter(|stored| stored.layer.writer == Writer::Source);
        let aspect = |Layer { key, data, .. }| ReportedAspect {
            aspect_type: key.aspect_type.to_string(),
            path: key.path,
            data: Finding::Present(data.as_str().into()),
        };
        Ok(Some(ReportedEntry {
            id: head.id,
            entry_type: head.entry_type.to_string(),
            stable_id: head.stable_id,
            fully_qualified_name: head.fully_qualified_name,
            source: head.source,
            aspects: own.map(|stored| aspect(stored.layer)).collect(),
            links: Finding::Unchanged,
        }))
    }

    /// Whether an entry is live, and the last run did not leave it out.
    pub fn is_in_scope(&self, id: &EntryId) -> Result<bool> {
        let head = self.store.head_by_id(self.group, id)?.filter(Head::is_live);
        head.map_or(Ok(false), |head| Ok(!self.store.is_out_of_scope(self.group, head.key)?))
    }

    /// The entries that have any of these stable ids.
    pub fn holders(&self, stable_ids: &[&str]) -> Result<Holders> {
        let mut all = Holders(HashMap::new());
        for (stable_id, holder) in self.store.holders(self.group, stable_ids)? {
            all.0.entry(stable_id).or_default().push(holder);
        }
        all.0.values_mut().for_each(|holders| holders.sort_by_key(|holder| !holder.is_live));
        Ok(all)
    }

    /// The next page of live entries, in the order of their ids.
    pub fn live_after(&self, after: Option<&EntryId>) -> Result<Vec<Listed>> {
        self.store.live_page(self.group, after)
    }

    /// The live children of an entry, or of the top of the source.
    pub fn children(&self, parent: Option<&EntryId>) -> Result<Vec<EntryId>> {
        let parent = match parent.map(|id| self.store.head_by_id(self.group, id)).transpose()? {
            Some(None) => return Ok(Vec::new()),
            found => found.flatten().map(|head| head.key),
        };
        let mut children = Vec::new();
        self.store.each_child(self.group, parent, |head| {
            children.extend(head.is_live().then_some(head.id));
            Ok::<_, Error>(())
        })?;
        Ok(children)
    }

    /// What an earlier run saved for a scope.
    pub fn state(&self, scope: Option<&EntryId>) -> Result<Option<Vec<u8>>> {
        self.store.state(self.group, scope)
    }

    /// Writes entries.
    pub fn put(&self, entries: Vec<CheckedEntry>) -> Result<Pending<Applied>> {
        self.edit(move |draft, store, group| {
            draft.load_for(store, group, entries.iter())?;
            Ok(entries
                .into_iter()
                .map(|entry| refusable(entry, |entry| draft.put(group, entry)))
                .collect())
        })
    }

    /// Removes entries, keeping their values for a return.
    pub fn remove(&self, ids: Vec<EntryId>) -> Result<Pending<Applied>> {
        self.edit(move |draft, store, group| {
            let mut keys = Vec::new();
            draft.open_all(store, group, &ids.iter().collect::<Vec<_>>())?;
            for id in &ids {
                keys.extend(
                    draft.open(store, group, id)?.inspect(|key| draft.remove(*key)).map(Ok),
                );
            }
            Ok(keys)
        })
    }

    /// Removes each old entry in favour of its successor. The outcomes are the successors'.
    pub fn rename(&self, renames: Vec<(EntryId, Successor)>) -> Result<Pending<Applied>> {
        self.edit(move |draft, store, group| {
            let mut keys = Vec::new();
            for (old, successor) in renames {
                let Some(old) = draft.open(store, group, &old)? else { continue };
                match successor {
                    Successor::New(entry) => {
                        draft.load_for(store, group, std::iter::once(&*entry))?;
                        keys.push(refusable(*entry, |entry| {
                            draft.rename_to_new(group, old, entry)
                        }));
                    }
                    Successor::Stored(id) => {
                        keys.extend(
                            draft
                                .open(store, group, &id)?
                                .inspect(|new| draft.rename(old, *new))
                                .map(Ok),
                        );
                    }
                }
            }
            Ok(keys)
        })
    }

    /// Saves scopes' state, or drops it where there is no value.
    pub fn set_state(&self, states: Vec<(Option<EntryId>, Option<Vec<u8>>)>) -> Result<()> {
        let save = move |store: &Store, _: &Types, group| store.set_states(group, &states);
        self.fenced(save)?.wait()
    }

    /// How many tables the source had when a run last applied its removals, if it had any.
    pub fn settled_tables(&self) -> Result<Option<u64>> {
        self.store.settled_tables(self.group)
    }

    /// Records that this run applied its removals, and left this many tables.
    pub fn settle(&self, tables: u64) -> Result<()> {
        self.fenced(move |store, _, group| store.settle_tables(group, tables))?.wait()
    }

    /// How many of these entries were created since a run last applied its removals.
    pub fn count_unsettled(&self, ids: &[EntryId]) -> Result<u64> {
        self.store.count_unsettled(self.group, ids)
    }

    /// The latest run that held removals back, if they are still held back.
    pub fn last_holding_run(&self) -> Result<Option<i64>> {
        self.store.last_holding_run(self.group)
    }

    /// Those of some entries whose removal has been held back ever since a run.
    pub fn held_since(&self, run: i64, ids: &[EntryId]) -> Result<Vec<EntryId>> {
        self.store.held_since(self.group, run, ids)
    }

    /// Records that this run holds back the removal of these entries.
    pub fn hold_back(&self, ids: Vec<EntryId>) -> Result<()> {
        let run = self.run;
        self.fenced(move |store, _, group| store.hold_back(group, run, &ids))?.wait()
    }

    /// Forgets the removals that earlier runs held back, and this one did not.
    pub fn release_earlier_holds(&self) -> Result<()> {
        let run = self.run;
        self.fenced(move |store, _, group| store.release_others(group, run))?.wait()
    }

    /// Empties the list of entries that the source's settings leave out.
    pub fn clear_out_of_scope(&self) -> Result<()> {
        self.fenced(|store, _, group| store.clear_out_of_scope(group))?.wait()
    }

    /// Adds to that list.
    pub fn add_out_of_scope(&self, ids: Vec<EntryId>) -> Result<()> {
        self.fenced(move |store, _, group| store.add_out_of_scope(group, &ids))?.wait()
    }

    /// Adds a warning for each link that is hidden because it breaks a rule.
    pub fn warn_of_hidden_links(&self, report: &mut RunReport) -> Result<()> {
        self.store.each_link_problem(self.group, |link_type, [first, second], problem| {
            let message = format!(
                "its {} link with {} is invalid, and hidden: {problem}",
                link_type.id(),
                second.dotted()
            );
            report.warn(Some(&first), &message);
        })
    }

    /// Stores the report, and ends the run.
    pub fn finish(self, report: &mut RunReport) -> Result<()> {
        report.end_time = Some(now());
        let report = report.clone();
        self.fenced(move |store, _, group| {
            if matches!(report.status, RunStatus::Succeeded | RunStatus::Partial) {
                store.outdate_group(group)?;
            }
            store.sweep(group).and_then(|()| store.end_run(&report))
        })?
        .wait()
    }

    fn edit(
        &self,
        rules: impl FnOnce(&mut Draft<'_>, &Store, GroupKey) -> Result<Vec<Written>> + Send + 'static,
    ) -> Result<Pending<Applied>> {
        let author = self.author.clone();
        self.fenced(move |store, types, group| {
            let mut draft = Draft::new(store, types, author)?;
            let written = rules(&mut draft, store, group)?;
            let finished = draft.commit(store)?;
            let outcome = |one: Written| {
                one.map_or_else(|(id, why)| Outcome::Refused(id, why), |key| finished.outcome(key))
            };
            Ok(Applied {
                outcomes: written.into_iter().map(outcome).collect(),
                links: finished.links,
                stranded: finished.stranded,
            })
        })
    }

    /// A lock file can be deleted; so each write checks that no later run began.
    fn fenced<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store, &Types, GroupKey) -> Result<T> + Send + 'static,
    ) -> Result<Pending<T>> {
        let (run, group) = (self.run, self.group);
        self.catalog.write(Priority::Bulk, move |store, types| {
            if !store.is_running(run)? {
                return Err(Error::Conflict("a later sync of this source has taken over".into()));
            }
            work(store, types, group)
        })
    }
}

type Written = std::result::Result<Key, (EntryId, Invalid)>;

fn refusable(
    entry: CheckedEntry,
    write: impl FnOnce(CheckedEntry) -> std::result::Result<Key, Invalid>,
) -> Written {
    let id = entry.id.clone();
    write(entry).map_err(|why| (id, why))
}
