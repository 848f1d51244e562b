//! The export as Google's import takes it: live entries and links, within Google's types and limits.

use std::collections::BTreeMap;
use std::io::Write;

use serde::Serialize;
use serde_json::{Value, json};
use tributary_model::{
    Ancestor, Aspect, AspectData, AspectKey, Entry, EntryId, EntryLink, EntryName, GlossaryKind,
    GlossaryName, GroupKind, GroupName, Home, LinkName, TypeKind, TypeName,
};
use xxhash_rust::xxh3::xxh3_128;

use super::walk::write_line;
use crate::error::{Error, Result};
use crate::read::reader::Reader;

/// The system aspect types that only Tributary has.
const OUR_ASPECTS: [&str; 12] = [
    "job-activity",
    "job-lineage",
    "job-query",
    "last-run",
    "addresses",
    "address-links",
    "lineage",
    "view-definition",
    "partitioning",
    "properties",
    "statistics",
    "sensitivity",
];
const ASPECT_BYTES: usize = 120_000;
const PROFILE_BYTES: usize = 1_000_000;

/// How many things of each kind Google's catalog has no place for, or only for part of.
#[derive(Debug, Clone, Default, Serialize)]
pub struct LeftOut(pub BTreeMap<String, u64>);

impl LeftOut {
    fn add(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }
}

impl Reader {
    /// Writes the live entries and links of these groups, or of all, moved into one custom group and
    /// fitted to what Google's import takes.
    pub fn export_for_dataplex<E: From<Error> + From<std::io::Error>>(
        &self,
        groups: &[GroupName],
        into: &GroupName,
        out: &mut impl Write,
    ) -> std::result::Result<LeftOut, E> {
        let groups = self.groups_to_export(groups)?;
        let mut fitter = Fitter { reader: self, into, left_out: LeftOut::default() };
        self.walk_entries(&groups, |record| {
            if !record.head.is_live() {
                return Ok::<_, E>(());
            }
            let entry = Entry { create_time: None, update_time: None, ..self.render(&record)? };
            let Some(entry) = fitter.entry(entry)? else { return Ok(()) };
            let keys: Vec<_> = entry.aspects.keys().collect();
            Ok(write_line(out, &json!({ "entry": entry, "aspectKeys": keys }))?)
        })?;
        self.walk_links(&groups, |link, stored| {
            if stored.visible.is_none() {
                return Ok::<_, E>(());
            }
            let inside = link
                .entry_references
                .iter()
                .all(|end| groups.iter().any(|group| group.name == end.name.group));
            let link = fitter.link(link, inside);
            Ok(link.iter().try_for_each(|link| write_line(out, &json!({ "entryLink": link })))?)
        })?;
        Ok(fitter.left_out)
    }
}

/// Fits entries and links to Google's types and limits, and counts what it has to leave out.
struct Fitter<'a> {
    reader: &'a Reader,
    into: &'a GroupName,
    left_out: LeftOut,
}

impl Fitter<'_> {
    /// An entry's group becomes the start of its id, which keeps the ids of several groups apart.
    fn name(&self, name: &EntryName) -> EntryName {
        match GlossaryName::of_entry(name) {
            Some(part) => part.moved_to(self.into.home().clone()).entry(),
            None if name.group == *self.into => name.clone(),
            None => EntryName {
                group: self.into.clone(),
                id: EntryId::opaque(format!("{}/{}", name.group.short(), name.id)),
            },
        }
    }

    /// A custom type must be made in the target's project under the same id.
    fn type_name(&self, name: &TypeName) -> Result<TypeName> {
        if name.is_system() {
            return Ok(name.clone());
        }
        let target = self.into.home();
        let global = name.home()?.location() == "global";
        Ok(TypeName::custom(
            &Home::new(target.project(), if global { "global" } else { target.location() })?,
            name.id(),
        )?)
    }

    fn entry(&mut self, mut entry: Entry) -> Result<Option<Entry>> {
        let part = GlossaryName::of_entry(&entry.name);
        if part.as_ref().is_some_and(|part| part.kind() == GlossaryKind::Glossary) {
            self.left_out.add("glossaries, which must be made before their terms are imported");
            return Ok(None);
        }
        let mut aspects = BTreeMap::new();
        for (key, aspect) in std::mem::take(&mut entry.aspects) {
            let Some(data) = self.aspect(&key.aspect_type, aspect.data) else { continue };
            let key = AspectKey { aspect_type: self.type_name(&key.aspect_type)?, path: key.path };
            aspects.insert(
                key.clone(),
                Aspect { aspect_source: aspect.aspect_source, ..Aspect::new(&key, data) },
            );
        }
        if let Some(part) = &part {
            self.nest(&mut entry, part)?;
        } else if self.reader.types().entry(&entry.entry_type)?.restricted {
            let key = AspectKey::system("generic");
            let data =
                json!({ "system": entry.entry_source.system, "type": entry.entry_type.id() });
            aspects.insert(key.clone(), Aspect::new(&key, (&data).into()));
            entry.entry_type = "generic".into();
        }
        // Google has no prefix for every system, and takes anything after `custom:`.
        let known = ["postgresql:", "mysql:", "hive_metastore:", "custom:"]
            .iter()
            .any(|prefix| entry.fully_qualified_name.starts_with(prefix));
        if !known
            && !entry.fully_qualified_name.is_empty()
            && matches!(entry.name.group.kind(), GroupKind::Source | GroupKind::Jobs)
        {
            entry.fully_qualified_name.insert_str(0, "custom:");
        }
        let source = &mut entry.entry_source;
        let description = if part.is_some() { 1024 } else { 2000 };
        let texts = [
            (&mut source.display_name, 500),
            (&mut source.description, description),
            (&mut source.system, 64),
            (&mut source.platform, 64),
        ];
        for (text, limit) in
            texts.into_iter().chain(source.labels.values_mut().map(|value| (value, 128)))
        {
            if let Some((end, _)) = text.char_indices().nth(limit) {
                text.truncate(end);
                self.left_out.add("the ends of texts that are over Google's limits");
            }
        }
        Ok(Some(Entry {
            name: self.name(&entry.name),
            entry_type: self.type_name(&entry.entry_type)?,
            parent_entry: entry.parent_entry.as_ref().map(|parent| self.name(parent)),
            aspects,
            ..entry
        }))
    }

    /// Google has the glossary as the parent, and the categories as ancestors.
    fn nest(&self, entry: &mut Entry, part: &GlossaryName) -> Result<()> {
        let mut next = entry.parent_entry.replace(part.glossary().entry());
        while let Some(name) = next {
            let ancestor = self.reader.entry(&name)?;
            let name = self.name(&name).to_string();
            let kind = ancestor.entry_type.resource(TypeKind::Entry);
            entry.entry_source.ancestors.insert(0, Ancestor { name, kind });
            next = ancestor.parent_entry;
        }
        entry.entry_source.resource = self.name(&entry.name).id.to_string();
        Ok(())
    }

    fn aspect(&mut self, name: &TypeName, data: AspectData) -> Option<AspectData> {
        let id = name.id();
        if OUR_ASPECTS.iter().any(|ours| name.is(ours)) {
            self.left_out.add(format!("`{id}` aspects, a type that Google lacks"));
            return None;
        }
        let limit = if name.is("data-profile") { PROFILE_BYTES } else { ASPECT_BYTES };
        if !name.is("schema") && data.as_str().len() > limit {
            self.left_out.add(format!("`{id}` aspects that are over Google's limit of size"));
            return None;
        }
        // Google's records are closed too, and lack these fields.
        let mut value: Value = data.read()?;
        let drop_field = |record: &mut Value, field| {
            record.as_object_mut().and_then(|fields| fields.remove(field))
        };
        if name.is("storage") {
            drop_field(&mut value, "format");
        } else if name.is("schema") {
            drop_field(&mut value, "uniqueConstraints");
            value.get_mut("primaryKey").and_then(|key| drop_field(key, "name"));
        }
        Some((&value).into())
    }

    fn link(&mut self, mut link: EntryLink, inside: bool) -> Option<EntryLink> {
        let in_glossary = link
            .entry_references
            .each_ref()
            .map(|end| end.name.group.kind() == GroupKind::Glossaries);
        let kind = &link.entry_link_type;
        let id = link.entry_link_type.id().to_owned();
        let problem = if !kind.is_system() {
            Some("a custom type, which Google lacks")
        } else if ["same-as", "reads-from", "writes-to"].iter().any(|id| kind.is(id)) {
            Some("a type that Google lacks")
        } else if !inside && !in_glossary.contains(&true) {
            Some("with an end that is not exported")
        } else if kind.is("synonym") && in_glossary.contains(&false) {
            Some("to an asset, which Google allows only between terms")
        } else {
            None
        };
        if let Some(problem) = problem {
            self.left_out.add(format!("`{id}` links, {problem}"));
            return None;
        }
        if kind.is("depends-on") {
            link.entry_link_type = "reference".into();
        }
        for _ in link.aspects.extract_if(.., |name, _| !name.is("schema-join")) {
            self.left_out.add("aspects on links, which Google allows only on schema-join");
        }
        for aspect in link.aspects.values_mut() {
            let mut data: Value = aspect.data.read()?;
            for join in data["joins"].as_array_mut()?.iter_mut().filter_map(Value::as_object_mut) {
                join.retain(|field, _| !matches!(field.as_str(), "confidence" | "evidence"));
            }
            aspect.data = (&data).into();
        }
        link.entry_references.iter_mut().for_each(|end| end.name = self.name(&end.name));
        let group = if in_glossary == [true; 2] {
            link.entry_references[0].name.group.clone()
        } else {
            self.into.clone()
        };
        let id = format!(
            "{}-{:024x}",
            link.entry_link_type.id(),
            xxh3_128(link.name.to_string().as_bytes()) >> 32
        );
        Some(EntryLink { name: LinkName { group, id }, ..link })
    }
}
