//! The order of an import's passes, and the batches in which it writes.

use std::collections::HashMap;

use tributary_model::{Definition, EntryGroup, EntryName, GroupKind, Types};

use super::lines::{ImportLine, Pass};
use super::problems::{FileLine, Problems};
use super::request::{Import, ImportMode, Imported};
use super::survey::{Survey, survey};
use crate::access::author::Author;
use crate::access::permission::ADMINISTER;
use crate::access::rights::Rights;
use crate::data::definition::Defined;
use crate::data::key::Key;
use crate::data::link::LinkKey;
use crate::draft::{Draft, Outcome};
use crate::error::{Error, Result};
use crate::handle::lock::{Lock, Locks};
use crate::store::Store;
use crate::write::addressing::update_addressing;
use crate::write::definer::Definer;

const BATCH_LINES: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

/// An import whose definitions are stored, and whose entries and links are being written.
pub(super) struct Importer<'a> {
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
    /// The links that were made or changed, and that no line has yet been counted for.
    uncounted_links: u64,
    pub(super) entries: HashMap<Key, FileLine>,
    pub(super) links: HashMap<LinkKey, FileLine>,
    /// The live parts of glossaries, whose parents are checked once all are written.
    pub(super) parts: Vec<(Key, FileLine)>,
    pub(super) report: Imported,
}

/// Does a whole import, within the caller's transaction. Also returns the locks on the sources that
/// it restores, which must be held until the commit.
pub(super) fn run(
    store: &Store,
    types: &Types,
    author: &Author,
    locks: &Locks,
    import: &Import,
) -> Result<(Imported, Vec<Lock>)> {
    let mut problems = Problems { import, found: Vec::new() };
    let mut survey = survey(import, &mut problems)?;
    let start = store.last_sequence()?;
    // An export restores every writer's values, and definitions are not bound by a scope.
    if !survey.exports.is_empty() || !survey.definitions.is_empty() {
        author.rights.require_anywhere(ADMINISTER)?;
    }
    let mut definer = Definer::new(store, types, author)?;
    let mut system_groups = Draft::new(store, types, author.clone())?;
    let mut held = Vec::new();
    survey.definitions.sort_by_key(|(_, definition, _)| Defined::rank(definition));
    for (place, definition, origin) in std::mem::take(&mut survey.definitions) {
        let is_export = survey.exports.contains(&place.file);
        let define = || match definition {
            // Only an export can bring the group of a source, or that of glossaries.
            Definition::EntryGroup(EntryGroup { name, .. })
                if is_export && name.kind() != GroupKind::Custom =>
            {
                let is_first_mention = survey.groups.insert(name.clone());
                if is_first_mention && let Some(source) = name.source() {
                    held.push(locks.source(&source)?);
                }
                store.clear_state(system_groups.group_or_new(store, &name)?)
            }
            other => {
                if let Definition::EntryGroup(group) = &other {
                    survey.groups.insert(group.name.clone());
                }
                definer.offer(other, origin)
            }
        };
        problems.note(place, { define }())?;
    }
    problems.check()?;
    let changed_definitions = (store.last_sequence()? - start).unsigned_abs();
    let types = &definer.finish()?;
    update_addressing(store, types, author, std::mem::take(&mut survey.addressing))?;
    let mut importer = Importer {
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
        uncounted_links: 0,
        entries: HashMap::new(),
        links: HashMap::new(),
        parts: Vec::new(),
        report: Imported { changed_definitions, ..Imported::default() },
    };
    let full = import.mode == ImportMode::Full;
    importer.pass(Pass::Entries, Importer::entry)?;
    if full {
        importer.remove_omitted_entries()?;
    }
    for (key, place) in std::mem::take(&mut importer.parts) {
        importer.problems.note(place, importer.draft.check_ancestry(store, key))?;
    }
    importer.pass(Pass::Links, Importer::link)?;
    if full {
        importer.remove_omitted_links()?;
    }
    store.groups()?.iter().try_for_each(|group| store.delete_unused_names(group.key))?;
    Ok((importer.report, held))
}

impl Importer<'_> {
    /// Hands each line of one pass to `take`, and writes the draft whenever a batch is full.
    fn pass(
        &mut self,
        pass: Pass,
        take: fn(&mut Self, ImportLine, FileLine) -> Result<()>,
    ) -> Result<()> {
        let mut batch_lines = 0;
        let mut batch_bytes = 0;
        for (index, file) in self.import.files.iter().enumerate() {
            let passes = &self.survey.passes[index];
            if !passes.contains(&pass) {
                continue;
            }
            let mut passes = passes.iter();
            file.each_line(|line, text| {
                if self.import.cancel.is_asked() {
                    return Err(Error::Cancelled);
                }
                if passes.next() != Some(&pass) {
                    return Ok(());
                }
                batch_lines += 1;
                batch_bytes += text.as_ref().map_or(0, |text| text.len());
                let place = FileLine { file: index, line };
                let parsed = text.and_then(ImportLine::read).map_err(Error::from);
                let taken = parsed.and_then(|line| take(self, line, place));
                // A refused line may leave half of its work in the draft, but then nothing is kept.
                self.problems.note(place, taken)?;
                if batch_lines >= BATCH_LINES || batch_bytes >= BATCH_BYTES {
                    batch_lines = 0;
                    batch_bytes = 0;
                    self.flush()?;
                }
                Ok(())
            })?;
        }
        self.problems.check()?;
        self.flush()
    }

    /// Writes the draft, counts what it did, and starts the next.
    pub(super) fn flush(&mut self) -> Result<()> {
        let finished = self.draft.flush(self.store)?;
        let report = &mut self.report;
        for (key, remade) in self.batch.drain(..) {
            match finished.outcome(key) {
                Outcome::Created => report.created_entries += 1,
                Outcome::Updated if remade => report.recreated_entries += 1,
                Outcome::Updated => report.updated_entries += 1,
                _ => report.unchanged_entries += 1,
            }
        }
        let links = finished.links;
        report.created_entry_links += links.created;
        report.updated_entry_links += links.updated;
        report.deleted_entry_links += links.removed;
        // Links by address come with the entries, ahead of their own lines.
        self.uncounted_links += links.created + links.updated;
        let changed = self.batch_links.min(self.uncounted_links);
        self.uncounted_links -= changed;
        report.unchanged_entry_links += std::mem::take(&mut self.batch_links) - changed;
        Ok(())
    }

    /// Refuses an entry or a link that an earlier line has already given.
    pub(super) fn refuse_repeat(&self, first: Option<FileLine>) -> Result<()> {
        let Some(first) = first else { return Ok(()) };
        let first = self.problems.label(first);
        Err(Error::invalid(format!("it is given twice; the first is at {first}")))
    }

    /// Checks the right to link to each entry that is outside the import's scope. Within the scope,
    /// the right to import covers it.
    pub(super) fn require_ends<'n>(&self, ends: impl Iterator<Item = &'n EntryName>) -> Result<()> {
        let mut outside = ends.filter(|end| !self.import.scope.takes_entry(end).unwrap_or(false));
        outside.try_for_each(|end| self.rights.require_link_end(end))
    }
}
