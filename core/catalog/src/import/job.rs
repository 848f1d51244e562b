//! The passes of one import over its files.

use std::collections::{HashMap, HashSet};

use tributary_model::{
    AspectKey, Definition, EntryGroup, EntryInput, EntryName, GroupKind, GroupName, KeyPattern,
    Mask, TypeKind, Types,
};

use super::lines::{Line, Pass};
use super::{Import, ImportMode, Imported};
use crate::access::ADMINISTER;
use crate::access::Verb;
use crate::change::Author;
use crate::curate::link_label;
use crate::define::{Defined, Definer};
use crate::draft::{Draft, Freshness, Outcome, SavedEntry, SavedLink};
use crate::error::{Error, Result};
use crate::export::FORMAT_VERSION;
use crate::lock::{Lock, Locks};
use crate::record::{Key, LinkKey};
use crate::store::Store;
use crate::{EntryPatch, Origin, Presence, Rights};

const PROBLEMS_SHOWN: usize = 20;
const BATCH_LINES: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

/// A file, by its position among the import's, and a line's number.
type Place = (usize, u64);

/// The bad lines of one pass. A later pass would only report what follows from them.
struct Problems<'a> {
    import: &'a Import,
    found: Vec<String>,
}

impl Problems<'_> {
    fn spell(&self, (file, line): Place) -> String {
        format!("{}:{line}", self.import.files[file].label)
    }

    fn note<T>(&mut self, place: Place, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(error @ (Error::Store(_) | Error::Cancelled)) => return Err(error),
            Err(error) => self.found.push(format!("{}: {error}", self.spell(place))),
        }
        if self.found.len() < PROBLEMS_SHOWN { Ok(None) } else { self.check().map(|()| None) }
    }

    fn check(&self) -> Result<()> {
        match self.found.len() {
            0 => Ok(()),
            PROBLEMS_SHOWN.. => Err(Error::invalid(format!(
                "nothing was imported; the first bad lines are:\n{}",
                self.found.join("\n")
            ))),
            _ => Err(Error::invalid(format!("nothing was imported:\n{}", self.found.join("\n")))),
        }
    }
}

/// What the first pass learns of the files.
#[derive(Default)]
struct Survey {
    /// For each file, the pass that takes each line that is not blank.
    passes: Vec<Vec<Pass>>,
    /// The files that are exports.
    exports: HashSet<usize>,
    /// The groups that the files define, and so hold whole.
    groups: HashSet<GroupName>,
    definitions: Vec<(Place, Definition, Origin)>,
}

pub(super) struct Job<'a> {
    pub(super) store: &'a Store,
    pub(super) types: &'a Types,
    pub(super) import: &'a Import,
    rights: &'a Rights,
    survey: &'a Survey,
    problems: Problems<'a>,
    pub(super) draft: Draft<'a>,
    /// The entries of the draft that lines wrote, and whether each was made anew.
    batch: Vec<(Key, bool)>,
    batch_links: u64,
    pub(super) entries: HashMap<Key, Place>,
    pub(super) links: HashMap<LinkKey, Place>,
    /// The live parts of glossaries, whose parents are checked once all are written.
    parts: Vec<(Key, Place)>,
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

fn survey(import: &Import, problems: &mut Problems<'_>) -> Result<Survey> {
    let mut survey = Survey::default();
    for (at, file) in import.files.iter().enumerate() {
        let mut passes = Vec::new();
        file.each_line(|number, text| {
            if import.cancel.is_asked() {
                return Err(Error::Cancelled);
            }
            let read = || {
                let text = text?;
                passes.push(Pass::of(text)?);
                if passes.last() == Some(&Pass::Definitions) {
                    let mut line = Line::read(text)?;
                    if let Some(version) =
                        line.format_version.filter(|version| *version > FORMAT_VERSION)
                    {
                        return Err(Error::invalid(format!(
                            "the export has format version {version}, from a newer \
                            Tributary; this one reads up to {FORMAT_VERSION}"
                        )));
                    }
                    survey.exports.extend(line.format_version.map(|_| at));
                    survey.definitions.extend(
                        line.take_definition()
                            .map(|definition| ((at, number), definition, line.origin)),
                    );
                }
                Ok(())
            };
            problems.note((at, number), { read }()).map(drop)
        })?;
        survey.passes.push(passes);
    }
    problems.check().map(|()| survey)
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

    fn twice(&self, first: Option<Place>) -> Result<()> {
        first.map_or(Ok(()), |first| {
            Err(Error::invalid(format!(
                "it is given twice; the first is at {}",
                self.problems.spell(first)
            )))
        })
    }

    fn entry(&mut self, mut line: Line, place: Place) -> Result<()> {
        let removed = line.removed_entry.is_some();
        let Some(entry) = line.entry.take().or(line.removed_entry.take()) else { return Ok(()) };
        let name = entry.name.clone();
        let write = || {
            if !self.import.scope.takes_entry(&name)? {
                self.report.skipped += 1;
                return Ok(());
            }
            let key = self.draft.open_to_write(self.store, &name, Presence::Either)?;
            let first = self.entries.insert(key, place);
            self.twice(first)?;
            self.check_scope(key, &entry, line.aspect_keys.as_deref().unwrap_or_default())?;
            entry.entry_type.iter().try_for_each(|name| {
                self.rights.require_on_type(Verb::Use, TypeKind::Entry, name)
            })?;
            entry.aspects.keys().try_for_each(|key| {
                self.rights.require_on_type(Verb::Use, TypeKind::Aspect, &key.aspect_type)
            })?;
            self.allow_ends(entry.parent_entry.iter())?;
            let only_aspects = self.import.mode == ImportMode::None;
            if self.survey.exports.contains(&place.0) {
                let Line { origin, stable_id, renamed_to, layers, .. } = line;
                let saved = SavedEntry {
                    entry,
                    removed,
                    declared: origin == Origin::Declared,
                    stable_id,
                    renamed_to,
                    layers,
                };
                self.draft.restore_entry(self.store, saved, only_aspects)?;
                self.batch.extend((!removed).then_some((key, false)));
            } else if removed || !line.layers.is_empty() {
                return Err(Error::invalid(
                    "this line is from an export, so its file must start with the export's `formatVersion` line",
                ));
            } else {
                self.dataplex_entry(key, entry, line)?;
            }
            self.parts.extend(
                (name.group.kind() == GroupKind::Glossaries && !removed).then_some((key, place)),
            );
            Ok(())
        };
        write().map_err(|error: Error| error.within(name.dotted()))
    }

    /// What lies outside the scope is referred to under the importer's other rights.
    fn allow_ends<'n>(&self, ends: impl Iterator<Item = &'n EntryName>) -> Result<()> {
        let mut outside = ends.filter(|end| !self.import.scope.takes_entry(end).unwrap_or(false));
        outside.try_for_each(|end| self.rights.require_end(end))
    }

    fn check_scope(&self, key: Key, entry: &EntryInput, keys: &[KeyPattern]) -> Result<()> {
        let scope = &self.import.scope;
        let stored =
            self.draft.head(key).filter(|head| head.is_live()).map(|head| &head.entry_type);
        let in_glossary = entry.name.group.kind() == GroupKind::Glossaries;
        if let Some(name) = entry
            .entry_type
            .iter()
            .chain(stored)
            .find(|name| !in_glossary && !scope.has_entry_type(name))
        {
            return Err(Error::invalid(format!(
                "the entry type `{name}` is outside the import's scope"
            )));
        }
        let entry_type =
            entry.entry_type.as_ref().or(stored).and_then(|name| self.types.entry(name).ok());
        let is_required =
            |name| entry_type.is_some_and(|entry_type| entry_type.required_aspects.contains(name));
        let mut named = entry
            .aspects
            .keys()
            .map(|key| &key.aspect_type)
            .chain(keys.iter().filter_map(|key| key.aspect_type.as_ref()));
        match named.find(|name| !scope.has_aspect_type(name) && !is_required(name)) {
            Some(name) => Err(Error::invalid(format!(
                "the aspect type `{name}` is outside the import's scope"
            ))),
            None => Ok(()),
        }
    }

    fn dataplex_entry(&mut self, key: Key, entry: EntryInput, line: Line) -> Result<()> {
        let (mode, mask) = (self.import.mode, line.mask()?);
        for name in line.aspect_keys.iter().flatten().filter_map(|key| key.aspect_type.as_ref()) {
            self.types.aspect(name).map_err(|error| error.within("aspectKeys"))?;
        }
        let keys = line
            .aspect_keys
            .into_iter()
            .flatten()
            .flat_map(|pattern| self.import.scope.narrow(pattern));
        let mut patch = EntryPatch {
            entry,
            mask,
            aspect_keys: keys.collect(),
            delete_missing_aspects: true,
            keeps_source_clock: false,
        };
        match mode {
            ImportMode::Incremental => {}
            ImportMode::None => {
                let aspects = std::mem::take(&mut patch.entry.aspects);
                (patch.entry, patch.mask) = (patch.entry.name.into(), Mask::Given);
                patch.entry.aspects = aspects;
            }
            ImportMode::Full => {
                patch.mask = Mask::All;
                let entry_type =
                    patch.entry.entry_type.as_ref().and_then(|name| self.types.entry(name).ok());
                if let Some(entry_type) = entry_type.filter(|_| !patch.aspect_keys.is_empty()) {
                    patch.aspect_keys.extend(
                        entry_type
                            .required_aspects
                            .iter()
                            .map(|name| KeyPattern::from(&AspectKey::of(name))),
                    );
                }
            }
        }
        let freshness = self.draft.drop_stale(key, &mut patch, mode == ImportMode::Full);
        if freshness == Freshness::Stale {
            self.report.stale_entries += 1;
            return Ok(());
        }
        if freshness != Freshness::Remade && self.draft.head(key).is_some_and(|head| head.is_live())
        {
            self.report.unselected_aspects +=
                patch.entry.aspects.keys().filter(|key| !patch.selects(key)).count() as u64;
        }
        let removed = self.draft.removals(key, &patch);
        removed.iter().try_for_each(|key| {
            self.rights.require_on_type(Verb::Use, TypeKind::Aspect, &key.aspect_type)
        })?;
        let presence = if mode == ImportMode::None { Presence::Existing } else { Presence::Either };
        self.draft.write_entry(self.store, patch, presence, freshness == Freshness::Remade)?;
        self.batch.push((key, freshness == Freshness::Remade));
        Ok(())
    }

    fn link(&mut self, line: Line, place: Place) -> Result<()> {
        let hidden = line.hidden_link.is_some();
        let Some(link) = line.entry_link.or(line.hidden_link) else { return Ok(()) };
        let is_export = self.survey.exports.contains(&place.0);
        // The export of that other group has this link too.
        let lacks_group = link
            .entry_references
            .iter()
            .map(|end| &end.name.group)
            .any(|group| group.kind() == GroupKind::Custom && self.draft.group(group).is_err());
        if !self.import.scope.takes_link(&link)
            || is_export && lacks_group && !line.claims.is_empty()
        {
            self.report.skipped += 1;
            return Ok(());
        }
        let label = link_label(&link);
        let write = || {
            self.rights.require_on_type(Verb::Use, TypeKind::Link, &link.entry_link_type)?;
            self.allow_ends(link.entry_references.iter().map(|end| &end.name))?;
            let key = if is_export && !line.claims.is_empty() {
                // An export of some groups has their links to others, which wait for those.
                let groups: Vec<GroupName> =
                    link.entry_references.iter().map(|end| end.name.group.clone()).collect();
                let must_show =
                    !hidden && groups.iter().all(|group| self.survey.groups.contains(group));
                for group in groups.iter().filter(|group| group.kind() != GroupKind::Custom) {
                    self.draft.group_or_new(self.store, group)?;
                }
                self.draft.restore_link(
                    self.store,
                    SavedLink {
                        link,
                        must_show,
                        claims: line.claims,
                        carried_from: line.carried_from,
                    },
                )?
            } else if hidden {
                return Err(Error::invalid(
                    "a hidden link needs its `claims`, and the export's `formatVersion` line",
                ));
            } else {
                self.draft.write_link(self.store, &link, Presence::Either)?
            };
            let first = self.links.insert(key, place);
            self.batch_links += u64::from(!hidden && first.is_none());
            self.twice(first.filter(|first| !is_export || first.0 == place.0))
        };
        write().map_err(|error: Error| error.within(label))
    }
}
