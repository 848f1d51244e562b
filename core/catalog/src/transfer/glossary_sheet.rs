//! Taking a glossary in from the rows of a spreadsheet, which name things as people do.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;
use serde_json::{Map, Value};
use tributary_model::{
    AspectInput, AspectKey, EntryInput, EntryReference, GlossaryKind, GlossaryName, LinkInput,
    ReferenceType, Types,
};
use unicode_normalization::UnicodeNormalization;

use crate::access::author::Author;
use crate::access::permission::{Permission, Verb};
use crate::access::rights::Rights;
use crate::data::change::Detail;
use crate::data::key::Key;
use crate::draft::Draft;
use crate::draft::glossary::GlossaryPart;
use crate::draft::patch::Presence;
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;
use crate::read::ambiguity::at_most_one;
use crate::read::glossary::glossaries;
use crate::read::glossary::{glossary_id, parts};
use crate::store::Store;
use crate::write::curate::link_label;

/// One row. What is `None` has no column, and stays as it is.
#[derive(Debug, Clone)]
pub struct SheetRow {
    /// Where it is, such as `terms.csv:12`, for errors.
    pub place: String,
    /// What it is.
    pub kind: GlossaryKind,
    /// Its id. If empty, it is the one so named, or new with an id made from its name.
    pub id: String,
    /// What people call it.
    pub name: String,
    /// What it means.
    pub description: Option<String>,
    /// The content of its `overview` aspect, unless empty.
    pub overview: String,
    /// Its category, by id or name, or as `Outer > Inner`. One that is missing is made.
    pub parent: Option<String>,
    /// Labels to set or, where empty, to remove.
    pub labels: BTreeMap<String, String>,
    /// Links to add: a type, and a term by id, by name, or as `GLOSSARY/ID`.
    pub links: Vec<(&'static str, String)>,
}

/// What taking in a sheet did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SheetReport {
    /// Each change, in order.
    pub changes: Vec<Detail>,
}

impl Catalog {
    /// Makes or updates a glossary from rows: all of them, or none. It deletes nothing.
    pub fn import_glossary(
        &self,
        user: &str,
        glossary: GlossaryName,
        rows: Vec<SheetRow>,
        dry_run: bool,
    ) -> Result<SheetReport> {
        let author = self.author(user)?;
        for kind in [
            Permission::Glossaries,
            Permission::GlossaryCategories,
            Permission::GlossaryTerms,
            Permission::EntryLinks,
        ] {
            author.rights.require(kind(Verb::Create), &glossary)?;
            author.rights.require(kind(Verb::Update), &glossary)?;
        }
        self.transact(dry_run, move |store, types| {
            let start = store.last_sequence()?;
            Sheet::new(store, types, author, glossary)?.take(&rows)?;
            Ok(SheetReport { changes: store.details_after(start, u32::MAX)? })
        })
    }
}

struct Sheet<'a> {
    store: &'a Store,
    draft: Draft<'a>,
    rights: Rights,
    glossary: GlossaryName,
    /// The others, so that a synonym such as `AR/AP` is not taken for a term of one.
    glossaries: Vec<GlossaryName>,
    /// The parts that are stored or in the sheet.
    known: HashSet<GlossaryName>,
    /// The same, by kind and by [`comparable`] name.
    called: HashMap<(GlossaryKind, String), Vec<GlossaryName>>,
    /// For each of those, the comparable names of its categories and of itself, outermost first.
    /// A row may leave out the outer ones.
    paths: HashMap<GlossaryName, Vec<String>>,
    /// The comparable names that several rows without an id have.
    repeated: HashSet<(GlossaryKind, String)>,
}

impl<'a> Sheet<'a> {
    fn new(
        store: &'a Store,
        types: &'a Types,
        author: Author,
        glossary: GlossaryName,
    ) -> Result<Self> {
        let stored = parts(store, &glossary)?;
        let mut sheet = Self {
            store,
            rights: author.rights.clone(),
            draft: Draft::new(store, types, author)?,
            glossaries: glossaries(store)?.into_iter().map(|(name, _)| name).collect(),
            glossary,
            known: HashSet::new(),
            called: HashMap::new(),
            paths: HashMap::new(),
            repeated: HashSet::new(),
        };
        let live: HashMap<Key, _> = stored
            .iter()
            .filter(|(_, head)| head.is_live())
            .map(|(name, head)| (head.key, (name, head)))
            .collect();
        for (name, head) in stored.iter().filter(|(_, head)| head.is_live()) {
            // In a damaged store, parents could go round in a circle.
            let above =
                std::iter::successors(head.parent, |key| live.get(key)?.1.parent).take(live.len());
            let categories = above
                .filter_map(|key| live.get(&key))
                .filter(|(name, _)| name.kind() == GlossaryKind::Category);
            let mut path: Vec<_> =
                categories.map(|(_, head)| comparable(&head.source.display_name)).collect();
            path.reverse();
            sheet.note(name.clone(), &head.source.display_name, path);
        }
        Ok(sheet)
    }

    fn note(&mut self, name: GlossaryName, called: &str, mut categories: Vec<String>) {
        let same = self.called.entry((name.kind(), comparable(called))).or_default();
        same.extend((!same.contains(&name)).then(|| name.clone()));
        categories.push(comparable(called));
        self.paths.insert(name.clone(), categories);
        self.known.insert(name);
    }

    /// The comparable names of the categories that a cell gives by id, by name or as `Outer > Inner`.
    fn categories_in(&self, cell: &str) -> Vec<String> {
        let by_id = self.glossary.part(GlossaryKind::Category, cell).ok();
        let known = by_id.and_then(|name| self.paths.get(&name)).cloned();
        known.unwrap_or_else(|| steps(cell).map(comparable).collect())
    }

    /// The part of this name in these categories, if there is one.
    fn by_place(
        &self,
        kind: GlossaryKind,
        text: &str,
        categories: &[String],
    ) -> Result<Option<GlossaryName>> {
        let is_there = |name: &GlossaryName| {
            let own = self.paths[name].split_last().map_or(&[][..], |(_, outer)| outer);
            own.is_empty() == categories.is_empty()
                && (own.ends_with(categories) || categories.ends_with(own))
        };
        let namesakes = self.called.get(&(kind, comparable(text))).into_iter().flatten();
        at_most_one(text, namesakes.filter(|name| is_there(name)).cloned().collect())
    }

    fn take(mut self, rows: &[SheetRow]) -> Result<()> {
        self.draft.write_part(self.store, self.glossary.clone().into(), Presence::Either)?;
        // Rows with ids come first, so that no id made from a name takes one of theirs.
        let mut order: Vec<&SheetRow> = rows.iter().collect();
        order.sort_by_key(|row| row.id.is_empty());
        let unnumbered = rows.iter().filter(|row| row.id.is_empty());
        let mut seen = HashSet::new();
        let names = unnumbered.map(|row| (row.kind, comparable(&row.name)));
        self.repeated = names.filter(|name| !seen.insert(name.clone())).collect();
        let mut places = HashMap::new();
        let mut named = Vec::new();
        for row in order {
            let name = self.identify(row).map_err(|error| error.within(&row.place))?;
            if let Some(first) = places.insert(name.clone(), &row.place) {
                return Err(Error::invalid(format!(
                    "{}: {} is already at {first}; if they differ, give each its own id",
                    row.place,
                    name.short()
                )));
            }
            named.push((row, name));
        }
        let mut written = Vec::new();
        for (row, name) in &named {
            written.push(
                self.write(row, name).map_err(|error| {
                    error.within(format_args!("{}: {}", row.place, name.short()))
                })?,
            );
        }
        for ((row, name), key) in named.iter().zip(written) {
            let linked =
                self.draft.check_ancestry(self.store, key).and_then(|()| self.link(row, name));
            linked.map_err(|error| error.within(&row.place))?;
        }
        self.draft.commit(self.store).map(drop)
    }

    fn identify(&mut self, row: &SheetRow) -> Result<GlossaryName> {
        let categories = row.parent.as_deref().map(|cell| self.categories_in(cell));
        let name = match row.kind {
            GlossaryKind::Glossary => self.glossary.clone(),
            kind if !row.id.is_empty() => self.glossary.part(kind, &row.id)?,
            _ if row.name.is_empty() => {
                return Err(Error::invalid("the row has neither a name nor an id"));
            }
            kind => {
                let in_place = categories.as_ref().map(|path| self.by_place(kind, &row.name, path));
                let found = match in_place.transpose()? {
                    Some(Some(found)) => Some(found),
                    // Rows of one name are told apart by their categories.
                    Some(None) if self.repeated.contains(&(kind, comparable(&row.name))) => None,
                    Some(None) => self.part_to_move(row)?,
                    None => self.by_name(kind, &row.name)?,
                };
                found.map_or_else(|| self.new_name(kind, &row.name), Ok)?
            }
        };
        let stored = || Some(self.paths.get(&name)?.split_last()?.1.to_vec());
        let categories = categories.or_else(stored).unwrap_or_default();
        self.note(name.clone(), &row.name, categories);
        Ok(name)
    }

    /// The part that a row moves to its category: the only one of that name. If the row would also
    /// replace its description, it may as well be a second part of that name.
    fn part_to_move(&mut self, row: &SheetRow) -> Result<Option<GlossaryName>> {
        let namesakes = self.called.get(&(row.kind, comparable(&row.name)));
        let Some([only]) = namesakes.map(Vec::as_slice) else { return Ok(None) };
        let only = only.clone();
        let stored = self.draft.load_head_named(self.store, &only.entry())?;
        let description =
            stored.and_then(|key| self.draft.head(key)).map(|it| &it.source.description);
        let is_replaced = description
            .zip(row.description.as_ref())
            .is_some_and(|(old, new)| !old.is_empty() && old != new);
        if is_replaced && self.paths[&only].len() > 1 {
            return Err(Error::Ambiguous(format!(
                "{} has this name, in another category and with another description. To change it, \
                 put `{}` in an `id` column; to add a second `{}`, put a new id there",
                only.short(),
                only.id(),
                row.name
            )));
        }
        Ok(Some(only))
    }

    fn by_name(&self, kind: GlossaryKind, text: &str) -> Result<Option<GlossaryName>> {
        at_most_one(text, self.called.get(&(kind, comparable(text))).cloned().unwrap_or_default())
    }

    fn find(&self, kind: GlossaryKind, text: &str) -> Result<Option<GlossaryName>> {
        let by_id = self.glossary.part(kind, text).ok().filter(|name| self.known.contains(name));
        by_id.map_or_else(|| self.by_name(kind, text), |name| Ok(Some(name)))
    }

    fn new_name(&self, kind: GlossaryKind, called: &str) -> Result<GlossaryName> {
        let is_taken =
            |id: &str| self.glossary.part(kind, id).is_ok_and(|name| self.known.contains(&name));
        Ok(self.glossary.part(kind, &glossary_id(kind, called, is_taken))?)
    }

    /// Makes a part that a row names, and that has no row of its own.
    fn make(
        &mut self,
        kind: GlossaryKind,
        called: &str,
        parent: Option<GlossaryName>,
    ) -> Result<GlossaryName> {
        let name = self.new_name(kind, called)?;
        let categories = self.path_of(parent.as_ref());
        let part =
            GlossaryPart { display_name: Some(called.into()), parent, ..name.clone().into() };
        self.draft.write_part(self.store, part, Presence::Either)?;
        self.note(name.clone(), called, categories);
        Ok(name)
    }

    fn category(&mut self, text: &str) -> Result<GlossaryName> {
        let kind = GlossaryKind::Category;
        if let Some(found) = self.find(kind, text)? {
            return Ok(found);
        }
        let mut parent = self.glossary.clone();
        for step in steps(text) {
            let outer = self.path_of(Some(&parent));
            let found = match self.by_place(kind, step, &outer)? {
                None if outer.is_empty() => self.find(kind, step)?,
                // `Savings > General` and `Loans > General` are two categories.
                None => self.glossary.part(kind, step).ok().filter(|name| {
                    self.paths.get(name).is_some_and(|path| path.last() != Some(&comparable(step)))
                }),
                found => found,
            };
            parent = found.map_or_else(|| self.make(kind, step, Some(parent)), Ok)?;
        }
        Ok(parent)
    }

    /// The path of a category. A glossary has none.
    fn path_of(&self, parent: Option<&GlossaryName>) -> Vec<String> {
        let category = parent.filter(|name| name.kind() == GlossaryKind::Category);
        category.and_then(|name| self.paths.get(name)).cloned().unwrap_or_default()
    }

    fn write(&mut self, row: &SheetRow, name: &GlossaryName) -> Result<Key> {
        let stored = self
            .draft
            .load_head_named(self.store, &name.entry())?
            .and_then(|key| self.draft.head(key));
        let mut labels = stored.map(|head| head.source.labels.clone()).unwrap_or_default();
        for (key, value) in &row.labels {
            if value.is_empty() {
                labels.remove(key)
            } else {
                labels.insert(key.clone(), value.clone())
            };
        }
        let parent = row.parent.as_deref().filter(|_| row.kind != GlossaryKind::Glossary);
        let part = GlossaryPart {
            name: name.clone(),
            display_name: Some(row.name.clone()).filter(|name| !name.is_empty()),
            description: row.description.clone(),
            labels: Some(labels),
            parent: parent.map(|text| self.category(text)).transpose()?,
        };
        let key = self.draft.write_part(self.store, part, Presence::Either)?;
        if !row.overview.is_empty() {
            let aspect = AspectKey::system("overview");
            let stored = self.store.layers_of_type(key, &aspect.aspect_type)?;
            let mut data: Map<String, Value> =
                stored.first().and_then(|stored| stored.layer.data.read()).unwrap_or_default();
            data.insert("content".into(), row.overview.as_str().into());
            let mut entry = EntryInput::from(name.entry());
            entry.aspects.insert(aspect, AspectInput::new(&Value::from(data).to_string()));
            self.draft.write_entry(self.store, entry.into(), Presence::Existing, false)?;
        }
        Ok(key)
    }

    fn link(&mut self, row: &SheetRow, name: &GlossaryName) -> Result<()> {
        for (link_type, text) in &row.links {
            let elsewhere = || {
                name.term_beside(text).ok().filter(|other| {
                    self.glossaries.contains(&other.glossary()) && text.contains('/')
                })
            };
            let other = match self.find(GlossaryKind::Term, text)?.or_else(elsewhere) {
                Some(other) => other,
                // Sheets list other words for a term without giving each a row.
                None if *link_type == "synonym" => {
                    let parent =
                        row.parent.as_deref().map(|text| self.category(text)).transpose()?;
                    self.make(GlossaryKind::Term, text, parent)?
                }
                None => {
                    return Err(Error::NotFound(format!("{link_type}: there is no term `{text}`")));
                }
            };
            let end = |part: &GlossaryName| EntryReference {
                name: part.entry(),
                path: String::new(),
                end: ReferenceType::Unspecified,
            };
            self.rights.require_link_end(&other.entry())?;
            let link = LinkInput::new((*link_type).into(), [end(name), end(&other)]);
            match self.draft.write_link(self.store, &link, Presence::New) {
                Ok(_) | Err(Error::AlreadyExists(_)) => {}
                Err(error) => return Err(error.within(link_label(&link))),
            }
        }
        Ok(())
    }
}

/// The names in `Outer > Inner`.
fn steps(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('>').map(str::trim).filter(|step| !step.is_empty())
}

/// Names are the same whatever their case, and however their accents are encoded.
fn comparable(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}
