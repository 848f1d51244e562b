//! Entries.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tributary_catalog::{EntryPatch, Presence, Reader, Within};
use tributary_model::{
    AspectData, AspectKey, AspectSource, ColumnPath, EntryId, EntryInput, EntryName, KeyPattern,
    Mask, TypeKind, TypeName,
};

use super::lists::{FilterQuery, List, Listed};
use super::wire::{At, numbered};
use crate::http::names::{entry_name, in_our_spelling, required};
use crate::http::{Call, NoBody, Result, Routes, Shaped};

pub(super) fn add(routes: &mut Routes) {
    routes.add("CreateEntry", "POST G/entries", create);
    routes.add("ListEntries", "GET G/entries", list);
    routes.add("GetEntry", "GET G/entries/{entry}", |call, view: ViewQuery, _: NoBody| {
        get(call, &call.name, &view)
    });
    routes.add("UpdateEntry", "PATCH G/entries/{entry}", |call, query: UpdateQuery, entry| {
        let presence = if query.allow_missing { Presence::Either } else { Presence::Existing };
        write(call, entry_name("name", &call.name)?, entry, &query.what, presence)
    });
    routes.add("DeleteEntry", "DELETE G/entries/{entry}", delete);
    routes.add("LookupEntry", "GET L:lookupEntry", |call, query: LookupQuery, _: NoBody| {
        get(call, &query.entry, &query.view)
    });
    routes.add(
        "ModifyEntry",
        "POST L:modifyEntry",
        |call, _: NoBody, request: ModifyEntryRequest| {
            let entry = request.entry.unwrap_or_else(|| serde_json::json!({}).into());
            write(
                call,
                entry_name("entry.name", entry.0["name"].as_str().unwrap_or_default())?,
                entry,
                &request.what,
                Presence::Existing,
            )
        },
    );
}

/// Something that the catalog describes: a table, a database, a glossary term, a dashboard.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    name: EntryName,
    /// The resource name of its type, which never changes.
    entry_type: String,
    create_time: Option<At>,
    update_time: Option<At>,
    /// The entry that holds it, which never changes.
    parent_entry: Option<EntryName>,
    #[serde(skip_serializing_if = "String::is_empty")]
    fully_qualified_name: String,
    entry_source: EntrySource,
    /// By `PROJECT.LOCATION.TYPE`, with `@Schema.COLUMN` after it for a column's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    aspects: BTreeMap<AspectKey, Aspect>,
}

/// What a source says of an entry.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EntrySource {
    #[serde(flatten)]
    fields: tributary_model::EntrySource,
    /// That of the entry's group.
    location: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "EntryAspect")]
struct Aspect {
    aspect_type: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    path: String,
    /// Left out where the view has only the aspect's key.
    data: Option<AspectData>,
    aspect_source: Option<Box<AspectSource>>,
}

impl Listed for Entry {
    const FIELD: &str = "entries";
    const FILTERS: &[&str] = &[
        "name",
        "entryType",
        "parentEntry",
        "fullyQualifiedName",
        "createTime",
        "updateTime",
        "entrySource.displayName",
        "entrySource.system",
        "entrySource.labels",
    ];
    const LARGEST_PAGE: usize = 100;
}

/// How much of an aspect a reply has.
pub(super) enum Shown {
    Nothing,
    WithoutData,
    Whole,
}

impl Entry {
    pub(super) fn new(entry: tributary_model::Entry, shows: impl Fn(&AspectKey) -> Shown) -> Self {
        let aspect = |(key, aspect): (AspectKey, tributary_model::Aspect)| {
            let data = match shows(&key) {
                Shown::Nothing => return None,
                Shown::WithoutData => None,
                Shown::Whole => Some(aspect.data),
            };
            Some((
                key,
                Aspect {
                    aspect_type: aspect.aspect_type.resource(TypeKind::Aspect),
                    path: aspect.path,
                    data,
                    aspect_source: aspect.aspect_source,
                },
            ))
        };
        Self {
            entry_source: EntrySource {
                fields: entry.entry_source,
                location: entry.name.group.home().location().into(),
            },
            name: entry.name,
            entry_type: entry.entry_type.resource(TypeKind::Entry),
            create_time: entry.create_time.map(At),
            update_time: entry.update_time.map(At),
            parent_entry: entry.parent_entry,
            fully_qualified_name: entry.fully_qualified_name,
            aspects: entry.aspects.into_iter().filter_map(aspect).collect(),
        }
    }

    fn whole(reader: &Reader, name: &EntryName) -> Result<Self> {
        Ok(Self::new(reader.live_entry(name)?, |_| Shown::Whole))
    }
}

numbered!(EntryView { Basic = 1, Full = 2, Custom = 3, All = 4 });

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct ViewQuery {
    /// BASIC has no aspects. FULL, the default, has required ones, and the keys of others. CUSTOM has those that are picked.
    view: Option<EntryView>,
    /// Under CUSTOM, only aspects of these types.
    aspect_types: Vec<TypeName>,
    /// Under CUSTOM, only aspects on these columns.
    paths: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct LookupQuery {
    /// The entry's full name.
    entry: String,
    #[serde(flatten)]
    view: ViewQuery,
}

fn get(call: &Call, name: &str, query: &ViewQuery) -> Result<Entry> {
    let reader = call.service.read()?;
    let entry = reader.live_entry(&entry_name("entry", name)?)?;
    let required =
        reader.types().entry(&entry.entry_type).map_or(&[][..], |found| &found.required_aspects);
    for name in query.aspect_types.iter().filter(|_| query.view == Some(EntryView::Custom)) {
        reader
            .among_types(|types| types.aspect(name).map(drop))
            .map_err(|error| error.within("aspectTypes"))?;
    }
    let paths: Vec<ColumnPath> =
        query.paths.iter().map(|path| ColumnPath::from_dataplex(path)).collect();
    let is_picked = |key: &AspectKey| {
        (query.aspect_types.is_empty() || query.aspect_types.contains(&key.aspect_type))
            && (paths.is_empty() || paths.contains(&key.path))
    };
    Ok(Entry::new(entry, |key| match query.view.unwrap_or(EntryView::Full) {
        EntryView::Full if required.contains(&key.aspect_type) => Shown::Whole,
        EntryView::Full => Shown::WithoutData,
        EntryView::Custom if is_picked(key) => Shown::Whole,
        EntryView::Basic | EntryView::Custom => Shown::Nothing,
        EntryView::All => Shown::Whole,
    }))
}

fn list(call: &Call, query: FilterQuery, _: NoBody) -> Result<List<Entry>> {
    let group = call.path().group()?;
    let reader = call.service.read()?;
    let mut filter = query.filter::<Entry>()?;
    filter.respell("entryType", &|text| {
        if text.contains(['/', '*']) {
            text.into()
        } else {
            TypeName::from(text).resource(TypeKind::Entry)
        }
    });
    let parent = filter
        .demands("parentEntry")
        .and_then(|name| name.parse::<EntryName>().ok())
        .filter(|parent| parent.group == group);
    let mut pager = query.page.pager::<String, Entry>(call)?;
    reader.each_entry(
        parent.as_ref().map_or(Within::Group(&group), Within::Entry),
        pager.after.take().map(EntryId::opaque),
        |entry| {
            let entry = Entry::new(entry, |_| Shown::Nothing);
            !filter.passes(&entry) || pager.push(entry.name.id.to_string(), entry)
        },
    )?;
    Ok(pager.finish())
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct CreateQuery {
    /// Its id in the group, which may hold slashes.
    entry_id: String,
}

fn create(call: &Call, query: CreateQuery, entry: Shaped<Entry>) -> Result<Entry> {
    let name = EntryName {
        group: call.path().group()?,
        id: EntryId::opaque(required("entryId", &query.entry_id)?.into()),
    };
    write(call, in_our_spelling(name), entry, &Selection::default(), Presence::New)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Selection {
    /// The fields to write, with commas between. Without it, those in the body.
    update_mask: String,
    /// The aspects to write: `TYPE`, `TYPE@path`, `TYPE@*` or `*@path`. Without any, those in the body.
    aspect_keys: Vec<String>,
    /// Remove the aspects that `aspectKeys` names and the body lacks.
    delete_missing_aspects: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct UpdateQuery {
    #[serde(flatten)]
    what: Selection,
    /// Make it if it is not there.
    allow_missing: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct ModifyEntryRequest {
    entry: Option<Shaped<Entry>>,
    #[serde(flatten)]
    what: Selection,
}

/// A key with a slip in its type would otherwise write nothing, and say nothing.
pub(super) fn key_patterns(reader: &Reader, keys: &[String]) -> Result<Vec<KeyPattern>> {
    // A comma can be part of a column's name, but not of a type's.
    let keys = keys.iter().flat_map(|key| key.split(|c| c == ',' && !key.contains('@')));
    let patterns: Vec<KeyPattern> =
        keys.filter(|key| !key.is_empty()).map(|key| key.to_owned().into()).collect();
    for name in patterns.iter().filter_map(|pattern| pattern.aspect_type.as_ref()) {
        reader
            .among_types(|types| types.aspect(name).map(drop))
            .map_err(|error| error.within("aspectKeys"))?;
    }
    Ok(patterns)
}

fn write(
    call: &Call,
    name: EntryName,
    entry: Shaped<Entry>,
    what: &Selection,
    presence: Presence,
) -> Result<Entry> {
    let mut entry: EntryInput = entry.named(&name)?;
    entry.parent_entry = entry.parent_entry.map(in_our_spelling);

    let patch = EntryPatch {
        entry,
        mask: Mask::new([&*what.update_mask]).map_err(|error| error.within("updateMask"))?,
        aspect_keys: key_patterns(&call.service.read()?, &what.aspect_keys)?,
        delete_missing_aspects: what.delete_missing_aspects,
        keeps_source_clock: true,
    };
    call.service.write_entry(patch, presence)?;
    Entry::whole(&call.service.read()?, &name)
}

fn delete(call: &Call, _: NoBody, _: NoBody) -> Result<Entry> {
    let name = entry_name("name", &call.name)?;
    let entry = Entry::whole(&call.service.read()?, &name)?;
    call.service.delete_entry(&name)?;
    Ok(entry)
}
