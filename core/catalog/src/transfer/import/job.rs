//! The passes of one import over its files.

use std::collections::HashMap;

use tributary_model::{Definition, EntryGroup, EntryName, GroupKind, Types};

use super::lines::{Line, Pass};
use super::problems::{Place, Problems};
use super::request::{Import, ImportMode, Imported};
use super::survey::{Survey, survey};
use crate::access::author::Author;
use crate::access::permission::ADMINISTER;
use crate::access::rights::Rights;
use crate::data::definition::Defined;
use crate::data::key::Key;
use crate::data::record::LinkKey;
use crate::draft::{Draft, Outcome};
use crate::error::{Error, Result};
use crate::handle::lock::{Lock, Locks};
use crate::store::Store;
use crate::write::define::Definer;

const BATCH_LINES: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

pub(super) struct Job<'a> {
    pub(super) store: &'a Store,
    pub(super) types: &'a Types,
    pub(super) import: &'a Import,
    pub(super) rights: &'a Rights,
    pub(super) survey: &'a Survey,
    pub(super) problems: Problems<'a>,
    pub(super) draft: Draft<'a>,
    /// The entries of the draft that lines wrote, and whether each was made anew.
    pub(super) batch: Vec<(Key, bool)>,
    pub(super) batch_links: u64,
    pub(super) entries: HashMap<Key, Place>,
    pub(super) links: HashMap<LinkKey, Place>,
    /// The live parts of glossaries, whose parents are checked once all are written.
    pub(super) parts: Vec<(Key, Place)>,
    pub(super) report: Imported,
}

pub(super) fn run(
    store: &Store,
    types: &Types,
    author: &Author,
    locks: &Locks,
    import: &Import,
) -> Result<(Imported, Vec<Lock>)> {
    let mut problems = Problems { import, found: Vec::new() };
    let (mut survey, start) = (survey(import, &mut problems)?, store.last_sequence()?);
    // An export restores every writer's values, and definitions are not bound by a scope.
    if !survey.exports.is_empty() || !survey.definitions.is_empty() {
        author.rights.require_anywhere(ADMINISTER)?;
    }
    let (mut definer, mut system_groups, mut held) = (
        Definer::new(store, types, author)?,
        Draft::new(store, types, author.clone())?,
        Vec::new(),
    );
    survey.definitions.sort_by_key(|(_, definition, _)| Defined::rank(definition));
    for (place, definition, origin) in std::mem::take(&mut survey.definitions) {
        let define = || match definition {
            Definition::EntryGroup(EntryGroup { name, .. })
                if name.kind() != GroupKind::Custom && survey.exports.contains(&place.0) =>
            {
                if survey.groups.insert(name.clone()) {
                    held.extend(name.source().map(|source| locks.source(&source)).transpose()?);
                }
                store.clear_state(system_groups.group_or_new(store, &name)?)
            }
            other => {
                survey.groups.extend(if let Definition::EntryGroup(group) = &other {
                    Some(group.name.clone())
                } else {
                    None
                });
                definer.offer(other, origin)
            }
        };
        problems.note(place, { define }())?;
    }
    problems.check()?;
    let changed_definitions = (store.last_sequence()? - start).unsigned_abs();
    let types = &definer.finish()?;
    let mut job = Job {
        // The right to import into a group covers the links that are kept in it.
        draft: Draft::new(store, types, Author { rights: Rights::default(), ..author.clone() })?,
        rights: &author.rights,
        store,
        types,
        import,
        survey: &survey,
        problems,
        batch: Vec::new(),
        batch_links: 0,
        entries: HashMap::new(),
        links: HashMap::new(),
        parts: Vec::new(),
        report: Imported { changed_definitions, ..Imported::default() },
    };
    let full = import.mode == ImportMode::Full;
    job.pass(Pass::Entries, Job::entry)?;
    if full {
        job.remove_omitted_entries()?;
    }
    for (key, place) in std::mem::take(&mut job.parts) {
        job.problems.note(place, job.draft.check_ancestry(store, key))?;
    }
    job.pass(Pass::Links, Job::link)?;
    if full {
        job.remove_omitted_links()?;
    }
    store.groups()?.iter().try_for_each(|group| store.sweep(group.key))?;
    Ok((job.report, held))
}

impl Job<'_> {
    fn pass(&mut self, pass: Pass, take: fn(&mut Self, Line, Place) -> Result<()>) -> Result<()> {
        let (mut lines, mut bytes) = (0, 0);
        for (at, (file, passes)) in self
            .import
            .files
            .iter()
            .zip(&self.survey.passes)
            .enumerate()
            .filter(|(_, (_, passes))| passes.contains(&pass))
        {
            let mut passes = passes.iter();
            file.each_line(|number, text| {
                if self.import.cancel.is_asked() {
                    return Err(Error::Cancelled);
                }
                if passes.next() != Some(&pass) {
                    return Ok(());
                }
                (lines, bytes) = (lines + 1, bytes + text.as_ref().map_or(0, |text| text.len()));
                let taken = text
                    .and_then(Line::read)
                    .map_err(Error::from)
                    .and_then(|line| take(self, line, (at, number)));
                // A refused line may leave half of its work in the draft, but then nothing is kept.
                self.problems.note((at, number), taken)?;
                if lines >= BATCH_LINES || bytes >= BATCH_BYTES {
                    (lines, bytes) = (0, 0);
                    self.flush()?;
                }
                Ok(())
            })?;
        }
        self.problems.check().and_then(|()| self.flush())
    }

    /// Writes the draft, counts what it did, and starts the next.
    pub(super) fn flush(&mut self) -> Result<()> {
        let finished = self.draft.flush(self.store)?;
        let report = &mut self.report;
        for (key, remade) in self.batch.drain(..) {
            *match finished.outcome(key) {
                Outcome::Created => &mut report.created_entries,
                Outcome::Updated if remade => &mut report.recreated_entries,
                Outcome::Updated => &mut report.updated_entries,
                _ => &mut report.unchanged_entries,
            } += 1;
        }
        let links = finished.links;
        report.created_entry_links += links.created;
        report.updated_entry_links += links.updated;
        report.deleted_entry_links += links.removed;
        report.unchanged_entry_links +=
            std::mem::take(&mut self.batch_links).saturating_sub(links.created + links.updated);
        Ok(())
    }

    pub(super) fn twice(&self, first: Option<Place>) -> Result<()> {
        first.map_or(Ok(()), |first| {
            Err(Error::invalid(format!(
                "it is given twice; the first is at {}",
                self.problems.spell(first)
            )))
        })
    }

    /// What lies outside the scope is referred to under the importer's other rights.
    pub(super) fn allow_ends<'n>(&self, ends: impl Iterator<Item = &'n EntryName>) -> Result<()> {
        let mut outside = ends.filter(|end| !self.import.scope.takes_entry(end).unwrap_or(false));
        outside.try_for_each(|end| self.rights.require_end(end))
    }
}
