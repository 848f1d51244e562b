//! Glossaries, categories and terms.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use tributary_catalog::{Error, GlossaryPart, Presence, Reader, Within};
use tributary_model::{Entry, EntryId, GlossaryKind, GlossaryName, read_json};
use tributary_service::Service;

use super::lists::{List, ListQuery, Listed, Order};
use super::mask::{DeleteQuery, Mask, UpdateQuery};
use super::operations::Operation;
use super::wire::{At, Labels, Payload, uid};
use crate::http::names::required;
use crate::http::{Call, Code, NoBody, Result, Routes, Shaped, Status};

pub(super) fn add(routes: &mut Routes) {
    routes.add("CreateGlossary", "POST L/glossaries", create_glossary);
    routes.add("ListGlossaries", "GET L/glossaries", |call, query: ListQuery, _: NoBody| {
        let reader = call.service.read()?;
        let names =
            reader.glossaries()?.into_iter().filter(|name| call.path().holds(&name.to_string()));
        query.list(
            call,
            names.map(|name| Glossary::read(&reader, &name)).collect::<Result<Vec<_>>>()?,
        )
    });
    routes.add("GetGlossary", "GET L/glossaries/{glossary}", |call, _: NoBody, _: NoBody| {
        Glossary::read(&call.service.read()?, &named(call)?)
    });
    routes.add("UpdateGlossary", "PATCH L/glossaries/{glossary}", update_glossary);
    routes.add(
        "DeleteGlossary",
        "DELETE L/glossaries/{glossary}",
        |call, query: DeleteQuery, _: NoBody| {
            let name = named(call)?;
            expecting(&call.service, &name, query.etag.as_deref())?.delete_entry(&name.entry())?;
            Operation::done(&call.service, "delete", &call.name, Payload::Empty)
        },
    );
    routes.add(
        "CreateGlossaryCategory",
        "POST L/glossaries/{glossary}/categories",
        |call, query: NewCategory, part| {
            create::<false>(call, required("categoryId", &query.category_id)?, part)
        },
    );
    routes.add(
        "CreateGlossaryTerm",
        "POST L/glossaries/{glossary}/terms",
        |call, query: NewTerm, part| {
            create::<true>(call, required("termId", &query.term_id)?, part)
        },
    );
    add_parts::<false>(
        routes,
        [
            "ListGlossaryCategories",
            "GetGlossaryCategory",
            "UpdateGlossaryCategory",
            "DeleteGlossaryCategory",
        ],
    );
    add_parts::<true>(
        routes,
        ["ListGlossaryTerms", "GetGlossaryTerm", "UpdateGlossaryTerm", "DeleteGlossaryTerm"],
    );
}

fn add_parts<const TERM: bool>(
    routes: &mut Routes,
    [listing, getting, updating, deleting]: [&'static str; 4],
) {
    let all = format!("L/glossaries/{{glossary}}/{}", Part::<TERM>::FIELD);
    let one = format!("{all}/{{{}}}", Part::<TERM>::KIND.word());
    routes.add(listing, &format!("GET {all}"), list::<TERM>);
    routes.add(getting, &format!("GET {one}"), |call, _: NoBody, _: NoBody| {
        Part::<TERM>::read(call, &named(call)?)
    });
    routes.add(updating, &format!("PATCH {one}"), update::<TERM>);
    routes.add(deleting, &format!("DELETE {one}"), |call, _: NoBody, _: NoBody| {
        Ok(call.service.delete_entry(&named(call)?.entry()).map(|_| NoBody {})?)
    });
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct About {
    name: String,
    uid: String,
    /// Its id, if it has no other.
    display_name: String,
    description: String,
    labels: Labels,
    create_time: Option<At>,
    update_time: Option<At>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Glossary {
    #[serde(flatten)]
    about: About,
    term_count: usize,
    category_count: usize,
    /// Sent with an update, it makes that fail if there has been another since.
    etag: String,
}

/// A category or a term.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "GlossaryPart")]
struct Part<const TERM: bool> {
    #[serde(flatten)]
    about: About,
    /// The glossary or the category that holds it.
    #[serde(default)]
    parent: String,
}

impl Listed for Glossary {
    const FIELD: &str = "glossaries";
    const FILTERS: &[&str] = &[
        "name",
        "displayName",
        "description",
        "labels",
        "createTime",
        "updateTime",
        "termCount",
        "categoryCount",
    ];
    const PAGE: usize = 50;
}

impl<const TERM: bool> Listed for Part<TERM> {
    const FIELD: &str = if TERM { "terms" } else { "categories" };
    const FILTERS: &[&str] =
        &["name", "displayName", "description", "labels", "createTime", "updateTime", "parent"];
    const PAGE: usize = 50;
}

fn named(call: &Call) -> Result<GlossaryName> {
    let glossary = GlossaryName::new(call.path().home()?, call.path().segment(5))?;
    match (call.path().segment(6), call.path().segment(7)) {
        (_, "") => Ok(glossary),
        (collection, id) => Ok(glossary.part(
            if collection == "terms" { GlossaryKind::Term } else { GlossaryKind::Category },
            id,
        )?),
    }
}

fn entry(reader: &Reader, name: &GlossaryName) -> Result<Entry> {
    reader.live_entry(&name.entry()).map_err(|error| {
        if let Error::NotFound(_) = error {
            Status::missing(&name.to_string())
        } else {
            error.into()
        }
    })
}

fn parent(of: &GlossaryName, text: &str) -> Result<GlossaryName> {
    match GlossaryName::parse(text) {
        _ if text.is_empty() => Ok(of.glossary()),
        found => found.ok_or_else(|| {
            Status::invalid("`parent` is the full name of the glossary, or of a category in it")
        }),
    }
}

impl About {
    fn of(entry: Entry) -> Self {
        let name = entry.name.id.to_string();
        let source = entry.entry_source;
        let create_time = entry.create_time.map(At);
        Self {
            uid: uid(&name, create_time),
            name,
            display_name: source.display_name,
            description: source.description,
            labels: source.labels,
            create_time,
            update_time: entry.update_time.map(At),
        }
    }

    fn whole(self, name: &GlossaryName, parent: Option<GlossaryName>) -> GlossaryPart {
        GlossaryPart {
            name: name.clone(),
            display_name: Some(self.display_name),
            description: Some(self.description),
            labels: Some(self.labels),
            parent,
        }
    }

    fn masked(
        self,
        name: &GlossaryName,
        mask: &Mask,
        parent: Option<GlossaryName>,
    ) -> GlossaryPart {
        let mut part = self.whole(name, parent);
        part.display_name.take_if(|_| !mask.has("displayName"));
        part.description.take_if(|_| !mask.has("description"));
        part.labels.take_if(|_| !mask.has("labels"));
        part
    }

    fn etag(&self) -> String {
        uid(&self.uid, self.update_time)
    }
}

impl Glossary {
    fn read(reader: &Reader, name: &GlossaryName) -> Result<Self> {
        let about = About::of(entry(reader, name)?);
        let mut glossary = Self { etag: about.etag(), about, term_count: 0, category_count: 0 };
        reader.each_entry(Within::Prefix(&name.entry()), None, |part| {
            *if part.entry_type.is("glossary-term") {
                &mut glossary.term_count
            } else {
                &mut glossary.category_count
            } += 1;
            true
        })?;
        Ok(glossary)
    }
}

impl<const TERM: bool> Part<TERM> {
    const KIND: GlossaryKind = if TERM { GlossaryKind::Term } else { GlossaryKind::Category };

    fn of(entry: Entry) -> Self {
        Self {
            parent: entry
                .parent_entry
                .as_ref()
                .map(|parent| parent.id.to_string())
                .unwrap_or_default(),
            about: About::of(entry),
        }
    }

    fn read(call: &Call, name: &GlossaryName) -> Result<Self> {
        entry(&call.service.read()?, name).map(Self::of)
    }
}

/// A handle whose write fails unless the glossary has this etag.
fn expecting(service: &Service, name: &GlossaryName, etag: Option<&str>) -> Result<Service> {
    let about = About::of(entry(&service.read()?, name)?);
    match etag.filter(|etag| !etag.is_empty()).zip(about.update_time) {
        None => Ok(service.clone()),
        Some((etag, At(time))) if etag == about.etag() => Ok(service.expecting(name.entry(), time)),
        Some(_) => Err(Status::new(
            Code::Aborted,
            "the glossary has changed since its etag was read; read it again",
        )),
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct NewGlossary {
    /// Its id.
    glossary_id: String,
    /// Check the request in full, and change nothing.
    validate_only: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct NewCategory {
    /// Its id in the glossary.
    category_id: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct NewTerm {
    /// Its id in the glossary.
    term_id: String,
}

fn done(
    call: &Call,
    verb: &str,
    name: &GlossaryName,
    rehearsed: Option<Glossary>,
) -> Result<Operation> {
    let validate_only = rehearsed.is_some();
    let mut glossary = rehearsed.map_or_else(|| Glossary::read(&call.service.read()?, name), Ok)?;
    glossary.about.name = name.to_string();
    let reply = Payload::Googles("Glossary", json!(glossary));
    Operation::done(&call.service.rehearsing(validate_only), verb, &name.to_string(), reply)
}

fn create_glossary(call: &Call, query: NewGlossary, glossary: Glossary) -> Result<Operation> {
    let name = GlossaryName::new(call.path().home()?, required("glossaryId", &query.glossary_id)?)?;
    call.service
        .rehearsing(query.validate_only)
        .write_glossary_part(glossary.about.clone().whole(&name, None), Presence::New)?;
    done(call, "create", &name, query.validate_only.then_some(glossary))
}

fn update_glossary(call: &Call, query: UpdateQuery, given: Shaped<Glossary>) -> Result<Operation> {
    let name = named(call)?;
    let mask = Mask::new(&query.update_mask, &["displayName", "description", "labels"])?;
    let service = call.service.rehearsing(query.validate_only);
    // A mask may name one label, and the others are then read and written back.
    let glossary = service.read_then_write(&name.entry(), |service| -> Result<Glossary> {
        let service = expecting(service, &name, given.0["etag"].as_str())?;
        let mut fields = json!(Glossary::read(&service.read()?, &name)?);
        mask.apply(&mut fields, &given.0)?;
        let glossary: Glossary = read_json(&fields.to_string())?;
        let part = glossary.about.clone().masked(&name, &mask, None);
        service.write_glossary_part(part, Presence::Existing)?;
        Ok(glossary)
    })?;
    done(call, "update", &name, query.validate_only.then_some(glossary))
}

fn update<const TERM: bool>(
    call: &Call,
    query: UpdateQuery,
    given: Shaped<Part<TERM>>,
) -> Result<Part<TERM>> {
    let name = named(call)?;
    let mask = Mask::new(&query.update_mask, &["displayName", "description", "labels", "parent"])?;
    let service = call.service.rehearsing(query.validate_only);
    service.read_then_write(&name.entry(), |service| -> Result<bool> {
        let mut fields = json!(Part::<TERM>::read(call, &name)?);
        mask.apply(&mut fields, &given.0)?;
        let part: Part<TERM> = read_json(&fields.to_string())?;
        let parent = mask.has("parent").then(|| parent(&name, &part.parent)).transpose()?;
        Ok(service
            .write_glossary_part(part.about.masked(&name, &mask, parent), Presence::Existing)?)
    })?;
    Part::read(call, &name)
}

fn create<const TERM: bool>(call: &Call, id: &str, part: Part<TERM>) -> Result<Part<TERM>> {
    let name = named(call)?.part(Part::<TERM>::KIND, id)?;
    let parent = parent(&name, &part.parent)?;
    call.service.write_glossary_part(part.about.whole(&name, Some(parent)), Presence::New)?;
    Part::read(call, &name)
}

fn list<const TERM: bool>(
    call: &Call,
    mut query: ListQuery,
    _: NoBody,
) -> Result<List<Part<TERM>>> {
    let glossary = named(call)?;
    let reader = call.service.read()?;
    let order = query.order()?;
    entry(&reader, &glossary)?;
    query.picked.filter = query
        .picked
        .filter
        .replace("immediate_parent", "parent")
        .replace("immediateParent", "parent");
    let each = |after: Option<String>, visit: &mut dyn FnMut(Part<TERM>) -> bool| {
        reader.each_entry(Within::Prefix(&glossary.entry()), after.map(EntryId::opaque), |entry| {
            entry.entry_type != Part::<TERM>::KIND.entry_type() || visit(Part::of(entry))
        })
    };
    if order != Order::NAME {
        let mut all = Vec::new();
        each(None, &mut |part| {
            all.push(part);
            true
        })?;
        return query.list(call, all);
    }
    let filter = query.picked.filter::<Part<TERM>>()?;
    let mut pager = query.picked.page.pager(call)?;
    each(pager.after.take(), &mut |part| {
        !filter.passes(&part) || pager.push(part.about.name.clone(), part)
    })?;
    Ok(pager.finish())
}
