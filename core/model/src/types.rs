//! Entry, aspect and link types, and the rules that they lay on a write.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::template::Template;
use crate::{AspectData, ColumnPath, Invalid, TypeName, limits};

/// The shape of an aspect, and who may put it where.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AspectType {
    /// Its name.
    pub name: TypeName,
    /// Whether it drifts by itself, and so stays out of the change log and the search index.
    #[serde(default)]
    pub volatile: bool,
    /// Whether only a source may write it.
    #[serde(default)]
    restricted: bool,
    #[serde(default)]
    placement: Placement,
    metadata_template: Template,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Placement {
    #[default]
    Anywhere,
    Entry,
    Column,
    Link,
}

/// What the entries of a type act as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It has columns: a table or a view.
    Table,
    /// It holds other entries: a database or a schema.
    Namespace,
}

/// A kind of entry.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EntryType {
    /// Its name.
    pub name: TypeName,
    /// What its entries act as.
    pub role: Option<Role>,
    /// The aspects that each of its entries has.
    #[serde(default)]
    pub required_aspects: Vec<TypeName>,
}

/// A kind of link.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LinkType {
    /// Its name.
    pub name: TypeName,
    /// Whether one end is the source and the other the target.
    pub directed: bool,
    pub(crate) ends: Option<Role>,
    #[serde(default)]
    pub(crate) columns: bool,
    #[serde(default)]
    pub(crate) to_itself: bool,
    #[serde(default)]
    pub(crate) required_aspects: Vec<TypeName>,
    #[serde(default)]
    pub(crate) only_required_aspects: bool,
}

/// Every type that a catalog knows.
#[derive(Debug, Clone)]
pub struct Types {
    aspects: BTreeMap<TypeName, AspectType>,
    entries: BTreeMap<TypeName, EntryType>,
    links: BTreeMap<TypeName, LinkType>,
}

impl Types {
    /// The built-in types.
    pub fn system() -> Self {
        #[derive(Deserialize)]
        struct Definitions {
            #[serde(rename = "aspectTypes")]
            aspects: Vec<AspectType>,
            #[serde(rename = "entryTypes")]
            entries: Vec<EntryType>,
            #[serde(rename = "linkTypes")]
            links: Vec<LinkType>,
        }
        let all: Definitions = serde_json::from_str(include_str!("system_types.json"))
            .expect("the system types are well formed");
        Self {
            aspects: all.aspects.into_iter().map(|one| (one.name.clone(), one)).collect(),
            entries: all.entries.into_iter().map(|one| (one.name.clone(), one)).collect(),
            links: all.links.into_iter().map(|one| (one.name.clone(), one)).collect(),
        }
    }

    /// The aspect type of that name.
    pub fn aspect(&self, name: &TypeName) -> Result<&AspectType, Invalid> {
        find("aspect type", &self.aspects, name)
    }

    /// The entry type of that name.
    pub fn entry(&self, name: &TypeName) -> Result<&EntryType, Invalid> {
        find("entry type", &self.entries, name)
    }

    /// The link type of that name.
    pub fn link(&self, name: &TypeName) -> Result<&LinkType, Invalid> {
        find("link type", &self.links, name)
    }

    /// Whether entries of this type act as tables.
    pub fn is_table(&self, entry_type: &TypeName) -> bool {
        self.entries.get(entry_type).is_some_and(|found| found.role == Some(Role::Table))
    }

    /// Whether aspects of this type drift by themselves.
    pub fn is_volatile(&self, aspect_type: &TypeName) -> bool {
        self.aspects.get(aspect_type).is_some_and(|found| found.volatile)
    }

    /// Refuses an aspect that a person may not put on a synced entry of this type.
    pub fn check_curation(
        &self,
        entry_type: &TypeName,
        aspect_type: &TypeName,
    ) -> Result<(), Invalid> {
        let id = aspect_type.id();
        if self.aspect(aspect_type)?.restricted || aspect_type.is("schema") {
            return Err(Invalid::new(format!("only the source writes the `{id}` aspect")));
        }
        if self.entry(entry_type)?.required_aspects.contains(aspect_type) {
            return Err(Invalid::new(format!(
                "`{id}` is required of a {}, so only the source writes it",
                entry_type.id()
            )));
        }
        Ok(())
    }
}

fn find<'a, T>(
    what: &str,
    known: &'a BTreeMap<TypeName, T>,
    name: &TypeName,
) -> Result<&'a T, Invalid> {
    known.get(name).ok_or_else(|| {
        let given = if name.is(name.id()) { name.id() } else { name.as_str() };
        Invalid::unknown(what, given, known.keys().map(TypeName::id))
    })
}

impl AspectType {
    /// Checks JSON text for an aspect on an entry, or on its column at `path`.
    pub fn check(&self, path: &ColumnPath, json: &str) -> Result<AspectData, Invalid> {
        self.parse(Placement::at(path), json).map(|value| AspectData::from(&value))
    }

    /// Refuses the name of a top-level field that it does not have.
    pub fn check_field(&self, name: &str) -> Result<(), Invalid> {
        self.metadata_template.field(name).map(drop)
    }

    pub(crate) fn parse(&self, place: Placement, json: &str) -> Result<Value, Invalid> {
        let parse = || {
            match self.placement {
                Placement::Anywhere => {}
                only if only == place => {}
                Placement::Entry => return Err(Invalid::new("it belongs on an entry itself")),
                Placement::Column => return Err(Invalid::new("it belongs on a column")),
                Placement::Link => return Err(Invalid::new("it belongs on a link")),
            }
            let limit =
                if self.name.is("schema") { limits::ENTRY_BYTES } else { limits::ASPECT_BYTES };
            limits::at_most("its data", json.len(), limit, "bytes")?;
            let mut value: Value = serde_json::from_str(json)
                .map_err(|error| Invalid::new(format!("not valid JSON: {error}")))?;
            self.metadata_template.normalize(&mut value)?;
            value.sort_all_objects();
            Ok(value)
        };
        parse().map_err(|error| error.within(format_args!("aspect `{}`", self.name.id())))
    }
}

impl Placement {
    pub(crate) fn at(path: &ColumnPath) -> Self {
        if path.is_entry() { Self::Entry } else { Self::Column }
    }
}
