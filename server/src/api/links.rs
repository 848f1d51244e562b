//! Links.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tributary_catalog::{Error, Presence};
use tributary_model::{
    EntryId, EntryLink, EntryName, LinkInput, LinkName, ReferenceType, TypeName,
};

use super::entries::key_patterns;
use super::lists::{FilterQuery, List, Listed, Page};
use super::wire::numbered;
use crate::http::names::{entry_name, in_our_spelling, required};
use crate::http::{Call, NoBody, Result, Routes, Shaped, Status};

pub(super) fn add(routes: &mut Routes) {
    routes.add("CreateEntryLink", "POST G/entryLinks", |call, query: CreateQuery, link| {
        create(
            call,
            format!("{}/{}", call.name, required("entryLinkId", &query.entry_link_id)?)
                .try_into()?,
            link,
        )
    });
    routes.add("ListEntryLinks", "GET G/entryLinks", list);
    routes.add("GetEntryLink", "GET G/entryLinks/{entryLink}", |call, _: NoBody, _: NoBody| {
        Ok(call.service.read()?.link(&call.name.clone().try_into()?)?)
    });
    routes.add("UpdateEntryLink", "PATCH G/entryLinks/{entryLink}", update);
    routes.add("DeleteEntryLink", "DELETE G/entryLinks/{entryLink}", delete);
    routes.add("LookupEntryLinks", "GET L:lookupEntryLinks", look_up);
    routes.add("LookupEntryLinksByPost", "POST L:lookupEntryLinks", look_up);
}

impl Listed for EntryLink {
    const FIELD: &str = "entryLinks";
    const FILTERS: &[&str] = &[
        "name",
        "entryLinkType",
        "createTime",
        "updateTime",
        "entryReferences.name",
        "entryReferences.path",
        "entryReferences.type",
    ];
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct CreateQuery {
    /// Its id in the group.
    entry_link_id: String,
}

fn input(link: Shaped<EntryLink>, name: &LinkName) -> Result<LinkInput> {
    let mut link: LinkInput = link.named(name)?;
    link.entry_references.iter_mut().for_each(|end| end.name = in_our_spelling(end.name.clone()));
    Ok(link)
}

fn written(call: &Call, name: &LinkName) -> Result<EntryLink> {
    Ok(call.service.read()?.link(name)?)
}

fn create(call: &Call, name: LinkName, link: Shaped<EntryLink>) -> Result<EntryLink> {
    call.service.write_link(input(link, &name)?, Presence::New)?;
    written(call, &name)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct UpdateQuery {
    /// The aspects to write. Without any, those in the body.
    aspect_keys: Vec<String>,
    /// Make it if it is not there.
    allow_missing: bool,
    /// Only `aspects` can be written, so this changes nothing.
    update_mask: String,
}

fn update(call: &Call, query: UpdateQuery, mut link: Shaped<EntryLink>) -> Result<EntryLink> {
    let name: LinkName = call.name.clone().try_into()?;
    let found = call.service.read()?.link(&name);
    let stored = match found {
        Err(Error::NotFound(_)) if query.allow_missing => return create(call, name, link),
        found => found?,
    };
    if !matches!(&*query.update_mask, "" | "*" | "aspects") {
        return Err(Status::invalid("updateMask: only a link's `aspects` can be written"));
    }
    for (field, value) in [
        ("entryLinkType", json!(stored.entry_link_type)),
        ("entryReferences", json!(stored.entry_references)),
    ] {
        if [Value::Null, json!(""), json!([])].contains(&link.0[field]) {
            link.0[field] = value;
        }
    }
    let mut link = input(link, &name)?;
    let keys = key_patterns(&call.service.read()?, &query.aspect_keys)?;
    link.aspects
        .retain(|key, _| keys.is_empty() || keys.iter().any(|pattern| pattern.matches(key)));
    call.service.patch_link(&stored, link)?;
    written(call, &name)
}

fn delete(call: &Call, _: NoBody, _: NoBody) -> Result<EntryLink> {
    let link = call.service.read()?.link(&call.name.clone().try_into()?)?;
    call.service
        .delete_link(LinkInput::new(link.entry_link_type.clone(), link.entry_references.clone()))?;
    Ok(link)
}

fn list(call: &Call, query: FilterQuery, _: NoBody) -> Result<List<EntryLink>> {
    let group = call.path().group()?;
    let mut filter = query.filter::<EntryLink>()?;
    let full = |text: &str| {
        in_our_spelling(text.parse().unwrap_or_else(|_| EntryName {
            group: group.clone(),
            id: EntryId::opaque(text.into()),
        }))
    };
    filter.respell("entryReferences.name", &|text| full(text).to_string());
    filter.respell("entryLinkType", &|text| {
        if text.contains(['/', '*']) {
            text.into()
        } else {
            TypeName::from(text).resource(tributary_model::TypeKind::Link)
        }
    });
    let end = filter.demands("entryReferences.name").map(full);
    let mut pager = query.page.pager(call)?;
    call.service.each_link_in(&group, end.as_ref(), pager.after.unwrap_or(0), |place, link| {
        !filter.passes(&link) || pager.push(place, link)
    })?;
    Ok(pager.finish())
}

numbered!(EntryMode { Source = 1, Target = 2 });

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct LookupQuery {
    /// The entry's full name.
    entry: String,
    /// Only directed links that have the entry at this end.
    entry_mode: Option<EntryMode>,
    /// Only links of these types.
    entry_link_types: Vec<TypeName>,
    #[serde(flatten)]
    page: Page,
}

fn look_up(call: &Call, query: LookupQuery, _: NoBody) -> Result<List<EntryLink>> {
    let entry = entry_name("entry", &query.entry)?;
    let reader = call.service.read()?;
    let mut pager = query.page.pager(call)?;
    let types = &query.entry_link_types;
    types.iter().try_for_each(|name| reader.among_types(|types| types.link(name).map(drop)))?;
    let wanted = query.entry_mode.map(|mode| {
        if mode == EntryMode::Source { ReferenceType::Source } else { ReferenceType::Target }
    });
    reader.each_asset_link(&entry, pager.after.unwrap_or(0), |place, link| {
        let is_at_end = wanted.is_none_or(|wanted| {
            link.entry_references.iter().any(|end| end.name == entry && end.end == wanted)
        });
        !is_at_end
            || !types.is_empty() && !types.contains(&link.entry_link_type)
            || pager.push(place, link)
    })?;
    Ok(pager.finish())
}
