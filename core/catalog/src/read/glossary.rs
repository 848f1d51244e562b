//! Reading glossaries.

use serde::Serialize;
use tributary_model::{
    ColumnPath, Descriptions, EntryName, GlossaryKind, GlossaryName, GroupKind, Writer, nearest,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::ambiguity::at_most_one;
use super::reader::Reader;
use crate::data::record::{Head, State};
use crate::error::{Error, Result};
use crate::store::Store;

/// A glossary, a category or a term, with what it is linked to.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GlossaryItem {
    /// Its name.
    pub name: GlossaryName,
    /// What it is.
    pub kind: GlossaryKind,
    /// What people call it.
    pub display_name: String,
    /// What it means.
    pub description: String,
    /// The content of its `overview` aspect.
    pub overview: String,
    /// Its labels.
    pub labels: std::collections::BTreeMap<String, String>,
    /// The category or the glossary that holds it.
    pub parent: Option<GlossaryName>,
    /// Whether the configuration declares it.
    pub declared: bool,
    /// The terms that mean the same.
    pub synonyms: Vec<GlossaryName>,
    /// The terms that it is related to.
    pub related: Vec<GlossaryName>,
    /// How many entries and columns outside glossaries it is linked to.
    pub assets: u64,
}

impl Reader {
    /// The live glossaries.
    pub fn glossaries(&self) -> Result<Vec<GlossaryName>> {
        Ok(glossaries(&self.store)?
            .into_iter()
            .filter(|(name, state)| *state == State::Live && self.rights.sees(&name.entry()))
            .map(|(name, _)| name)
            .collect())
    }

    /// A glossary with its live categories and terms, in that order and then by id.
    pub fn glossary(&self, glossary: &GlossaryName) -> Result<Vec<GlossaryItem>> {
        let parts = parts(&self.store, glossary)?
            .into_iter()
            .filter(|(name, head)| head.is_live() && self.rights.sees(&name.entry()));
        parts.map(|(name, head)| self.item(name, head)).collect()
    }

    fn item(&self, name: GlossaryName, head: Head) -> Result<GlossaryItem> {
        let part =
            |key| Ok::<_, Error>(self.name_of(key)?.as_ref().and_then(GlossaryName::of_entry));
        let overviews = self.store.layers_of_type(head.key, &"overview".into())?;
        let overview = Descriptions::new(overviews.iter().map(|stored| &stored.layer))
            .of(&ColumnPath::default(), "")
            .into_iter()
            .find(|one| one.writer == Writer::Person);
        let mut item = GlossaryItem {
            kind: name.kind(),
            name,
            display_name: head.source.display_name,
            description: head.source.description,
            overview: overview.map(|one| one.text).unwrap_or_default(),
            labels: head.source.labels,
            parent: head.parent.map(part).transpose()?.flatten(),
            declared: head.declared,
            synonyms: Vec::new(),
            related: Vec::new(),
            assets: 0,
        };
        for (key, link) in self.links_of(head.key)? {
            if link.visible.is_none() || !self.sees_link(&key, &link)? {
                continue;
            }
            match part(key.ends[usize::from(key.ends[0].0 == head.key)].0)? {
                None => item.assets += 1,
                Some(other) if other.kind() != GlossaryKind::Term => {}
                Some(other) if key.link_type.is("synonym") => item.synonyms.push(other),
                Some(other) if key.link_type.is("related") => item.related.push(other),
                Some(_) => {}
            }
        }
        item.synonyms.sort();
        item.related.sort();
        Ok(item)
    }

    /// Finds a glossary by its id, and in it a part by its id or else by what people call it.
    pub(crate) fn resolve_part(
        &self,
        glossary: &str,
        kind: GlossaryKind,
        part: &str,
    ) -> Result<GlossaryName> {
        let mut all = glossaries(&self.store)?;
        all.retain(|(name, _)| self.rights.sees(&name.entry()));
        let missing = |what: String, text, known: Vec<&str>| {
            let hint = nearest(text, known).map(|near| format!("; did you mean `{near}`?"));
            Error::NotFound(format!("there is no {what}{}", hint.unwrap_or_default()))
        };
        let named = all.iter().map(|(name, _)| name).filter(|name| name.id() == glossary).collect();
        let found = at_most_one(glossary, named)?.ok_or_else(|| {
            missing(
                format!("glossary `{glossary}`"),
                glossary,
                all.iter().map(|(name, _)| name.id()).collect(),
            )
        })?;
        if kind == GlossaryKind::Glossary {
            return Ok(found.clone());
        }
        if let Some(name) =
            found.part(kind, part).ok().filter(|name| self.head_named(&name.entry()).is_ok())
        {
            return Ok(name);
        }
        let mut parts = parts(&self.store, found)?;
        parts.retain(|(name, head)| name.kind() == kind && head.is_live());
        let called = parts
            .iter()
            .filter(|(_, head)| head.source.display_name.to_lowercase() == part.to_lowercase());
        let called = at_most_one(part, called.map(|(name, _)| name).collect())?.cloned();
        called.ok_or_else(|| {
            missing(
                format!("{} `{part}` in the glossary `{glossary}`", kind.word()),
                part,
                parts.iter().map(|(name, _)| name.id()).collect(),
            )
        })
    }
}

/// `Net revenue` gets the id `net-revenue`, and `Größe` gets `grosse`. A digest is added where that
/// is taken, or says nothing.
pub fn glossary_id(kind: GlossaryKind, called: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let plain = deunicode::deunicode(called).to_lowercase();
    let words = plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut id = words.collect::<Vec<_>>().join("-");
    id.truncate(50);
    let id = id.trim_end_matches('-');
    if !id.is_empty() && !is_taken(id) {
        return id.into();
    }
    let stem = if id.is_empty() { kind.word() } else { id };
    let digests = (0..).map(|seed| xxh3_64_with_seed(called.as_bytes(), seed) >> 32);
    digests
        .map(|digest| format!("{stem}-{digest:08x}"))
        .find(|id| !is_taken(id))
        .unwrap_or_default()
}

/// A glossary and all that it holds or once held.
pub(crate) fn parts(store: &Store, glossary: &GlossaryName) -> Result<Vec<(GlossaryName, Head)>> {
    let entry = glossary.entry();
    let mut parts = Vec::new();
    let Some(group) = store.groups()?.into_iter().find(|group| group.name == entry.group) else {
        return Ok(parts);
    };
    store.each_page(group.key, entry.id.as_str(), |page| {
        let named = page
            .into_iter()
            .filter_map(|head| Some((GlossaryName::parse(head.id.as_str())?, head)));
        parts.extend(named.filter(|(name, _)| name.glossary() == *glossary));
        Ok::<_, Error>(())
    })?;
    Ok(parts)
}

/// Every glossary, live or removed.
pub(crate) fn glossaries(store: &Store) -> Result<Vec<(GlossaryName, State)>> {
    let mut all = Vec::new();
    for group in store.groups()?.iter().filter(|group| group.name.kind() == GroupKind::Glossaries) {
        store.each_child(group.key, None, |head| {
            let name =
                GlossaryName::of_entry(&EntryName { group: group.name.clone(), id: head.id });
            all.extend(
                name.filter(|name| name.kind() == GlossaryKind::Glossary)
                    .map(|name| (name, head.state)),
            );
            Ok::<_, Error>(())
        })?;
    }
    Ok(all)
}
