//! The rules of glossaries, categories and terms.

use std::collections::BTreeMap;

use tributary_model::limits::{self, CATEGORY_LEVELS};
use tributary_model::{
    AspectData, AspectKey, ColumnPath, EntryName, Fingerprint, GlossaryKind, GlossaryName,
    LinkAspects, TypeName, Writer, settle_fields,
};

use super::Draft;
use super::patch::{EntryPatch, Presence};
use crate::data::definition::DECLARED;
use crate::data::key::Key;
use crate::data::link::LinkKey;
use crate::data::record::StoredLayer;
use crate::error::{Error, Result};
use crate::store::Store;

/// A glossary, a category or a term to write. A field that is `None` stays as it is.
#[derive(Debug, Clone)]
pub struct GlossaryPart {
    /// Its name.
    pub name: GlossaryName,
    /// What people call it; its id, if empty.
    pub display_name: Option<String>,
    /// What it means.
    pub description: Option<String>,
    /// Its labels.
    pub labels: Option<BTreeMap<String, String>>,
    /// The category or the glossary that holds it.
    pub parent: Option<GlossaryName>,
}

impl From<GlossaryName> for GlossaryPart {
    fn from(name: GlossaryName) -> Self {
        Self { name, display_name: None, description: None, labels: None, parent: None }
    }
}

impl Draft<'_> {
    /// Writes a part for a person. Its parent may come later, so [`Self::check_ancestry`] must follow.
    pub(crate) fn write_part(
        &mut self,
        store: &Store,
        part: GlossaryPart,
        presence: Presence,
    ) -> Result<Key> {
        let key = self.open_to_write(store, &part.name.entry(), presence)?;
        let before = self.record(key).head.clone();
        self.set_part(store, key, part)?;
        let after = &mut self.record(key).head;
        if !before.is_live() {
            after.declared = false;
            after.fingerprint = Fingerprint::default();
            self.declare_links(key, Vec::new());
        } else if *after != before {
            self.refuse_declared(key)?;
        }
        Ok(key)
    }

    /// Makes a part as a configuration declares it, with its links to other terms.
    pub(crate) fn declare_part(
        &mut self,
        store: &Store,
        part: GlossaryPart,
        links: &[(TypeName, GlossaryName)],
        fingerprint: Fingerprint,
    ) -> Result<Key> {
        let key = self.open_to_write(store, &part.name.entry(), Presence::Either)?;
        self.set_part(store, key, part)?;
        let head = &mut self.record(key).head;
        head.declared = true;
        head.fingerprint = fingerprint;
        let mut declared = Vec::new();
        for (link_type, other) in links {
            let ends = [key, self.load_head_or_await(store, &other.entry())?]
                .map(|end| (end, ColumnPath::default()));
            let shape =
                self.types.link(link_type)?.check_shape([&ends[0].1; 2], ends[0] == ends[1]);
            shape.map_err(|error| {
                error.within(format_args!("the {} link to {}", link_type.id(), other.short()))
            })?;
            declared.push((LinkKey { ends, link_type: link_type.clone() }, LinkAspects::new()));
        }
        self.declare_links(key, declared);
        Ok(key)
    }

    fn set_part(&mut self, store: &Store, key: Key, part: GlossaryPart) -> Result<()> {
        let GlossaryPart { name, display_name, description, labels, parent } = part;
        let kind = name.kind();
        let glossary = name.glossary();
        let stored = self.record(key).head.clone();
        let parent = match parent {
            None if kind == GlossaryKind::Glossary => None,
            None if stored.is_live() => stored.parent,
            None => Some(self.load_head_or_await(store, &glossary.entry())?),
            Some(parent)
                if kind == GlossaryKind::Glossary
                    || parent.kind() == GlossaryKind::Term
                    || parent.glossary() != glossary =>
            {
                return Err(Error::invalid(format!(
                    "its parent must be its glossary or a category of that, and not {}",
                    parent.short()
                )));
            }
            Some(parent) => Some(self.load_head_or_await(store, &parent.entry())?),
        };
        // Its old parent is named in the log.
        stored.parent.map(|old| self.load_head(store, old)).transpose()?;
        let markers = &self.types.entry(&kind.entry_type())?.required_aspects;
        let record = self.revive(key);
        if record.layers.iter().all(StoredLayer::is_personal) {
            let marker = |name| {
                StoredLayer::new(AspectKey::of(name), Writer::Source, AspectData::stored("{}"))
            };
            record.layers.extend(markers.iter().map(marker));
        }
        let head = &mut record.head;
        head.entry_type = kind.entry_type();
        head.parent = parent;
        let source = &mut head.source;
        source.display_name = display_name.unwrap_or(stored.source.display_name);
        source.description = description.unwrap_or(stored.source.description);
        source.labels = labels.unwrap_or(stored.source.labels);
        source.resource = name.to_string();
        if source.display_name.is_empty() {
            source.display_name = name.id().into();
        }
        Ok(settle_fields(&mut head.fully_qualified_name, source)?)
    }

    /// Writes a part that is given as its entry. Google's files name the glossary as the parent, and
    /// list the categories as ancestors.
    pub(super) fn write_glossary_entry(
        &mut self,
        store: &Store,
        key: Key,
        EntryPatch { entry, mask, .. }: &EntryPatch,
    ) -> Result<()> {
        let name = part_of(&entry.name)?;
        if let Some(given) =
            entry.entry_type.as_ref().filter(|given| **given != name.kind().entry_type())
        {
            return Err(Error::invalid(format!(
                "entryType: a {} can't be of the type `{}`",
                name.kind().word(),
                given.id()
            )));
        }
        let ancestors =
            entry.entry_source.iter().flat_map(|source| source.ancestors.iter().flatten());
        let ancestors =
            ancestors.filter_map(|ancestor| GlossaryName::of_entry(&ancestor.name.parse().ok()?));
        let parent = entry
            .parent_entry
            .as_ref()
            .map(part_of)
            .transpose()
            .map_err(|error| error.within("parentEntry"))?;
        let mut source = self.record(key).head.source.clone();
        mask.apply(entry, &mut String::new(), &mut source);
        let part = GlossaryPart {
            parent: ancestors.rev().find(|ancestor| *ancestor != name).or(parent),
            name,
            display_name: Some(source.display_name),
            description: Some(source.description),
            labels: Some(source.labels),
        };
        self.write_part(store, part, Presence::Either).map(drop)
    }

    /// Refuses a part unless live categories lead from it to its glossary.
    pub(crate) fn check_ancestry(&mut self, store: &Store, part: Key) -> Result<()> {
        self.load_head(store, part)?;
        let ancestors = self.ancestors(store, part)?;
        if let Some(missing) =
            ancestors.iter().find(|key| !self.head(**key).is_some_and(|head| head.is_live()))
        {
            return Err(Error::NotFound(format!("there is no {}", self.name(*missing).dotted())));
        }
        Ok(limits::at_most(
            "it",
            ancestors.len().saturating_sub(1),
            CATEGORY_LEVELS,
            "categories above it",
        )?)
    }

    /// Prepares the deletion of a part: a glossary must be empty, and a category's children move up
    /// a level.
    pub(crate) fn release_children(
        &mut self,
        store: &Store,
        key: Key,
        kind: GlossaryKind,
    ) -> Result<()> {
        if kind == GlossaryKind::Glossary {
            return self.refuse_children(store, key);
        }
        let parent = self.record(key).head.parent;
        parent.map(|parent| self.load_head(store, parent)).transpose()?;
        for child in store.live_children(key)? {
            self.open_key(store, child)?;
            self.record(child).head.parent = parent;
        }
        Ok(())
    }

    pub(super) fn refuse_declared(&self, key: Key) -> Result<()> {
        match self.head(key) {
            Some(head) if head.declared => Err(Error::Conflict(DECLARED.into())),
            _ => Ok(()),
        }
    }
}

pub(super) fn part_of(name: &EntryName) -> Result<GlossaryName> {
    GlossaryName::of_entry(name).ok_or_else(|| {
        Error::invalid(format!("{name} is not the entry of a glossary, a category or a term"))
    })
}
