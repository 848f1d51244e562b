//! The catalog's aspect, entry and link types.

use maud::{Markup, html};
use tributary_catalog::{Defined, Origin, Reader};
use tributary_model::{Definition, Template, TypeKind, TypeName};

use super::frame::Section;
use super::icons::Icon;
use super::names::type_address;
use super::widgets::{
    Tone, badge, crumbs, facts, heading, label, link_button, said, section, sentence, table,
};
use super::{Address, Page, Visit};
use crate::http::{Result, Status};

const KINDS: [(TypeKind, &str); 3] = [
    (TypeKind::Aspect, "Aspect types"),
    (TypeKind::Entry, "Entry types"),
    (TypeKind::Link, "Link types"),
];

fn origin(origin: &Origin) -> Markup {
    match origin {
        Origin::System => badge(Tone::Plain, "System"),
        Origin::Person => badge(Tone::Good, "By a person"),
        Origin::Declared => badge(Tone::Accent, "Configuration"),
        Origin::Connector(_) => badge(Tone::Accent, "Connector"),
    }
}

fn link(reader: &Reader, kind: TypeKind, name: &TypeName) -> Markup {
    html! {
        @match type_address(reader, kind, name) {
            Some(address) => a.name href=(address) { (name.id()) },
            None => span.name { (name.id()) },
        }
    }
}

pub(super) fn list(visit: &Visit) -> Result<Page> {
    let reader = visit.service.read()?;
    let mut all = reader.definitions()?;
    all.sort_by_key(|one| one.origin == Origin::System);
    let rows = |wanted| {
        html! {
            @for Defined { definition, origin: whose } in &all {
                @if let Some((kind, name)) = definition.type_name().filter(|(kind, _)| *kind == wanted) {
                    tr { th.roomy scope="row" { (link(&reader, kind, name)) } td.wide { (sentence(definition.about().1)) } td { (origin(whose)) } }
                }
            }
        }
    };
    let main = html! {
        h1 { "Types" }
        p.lead { "Every write is checked against these. Your own are declared in " code { "catalog.toml" } ", or made through the API." }
        @for (kind, title) in KINDS { (section(title, "", table(&["Type", "Description", "Defined by"], rows(kind)))) }
    };
    Ok(Page::new(Section::Types, "Types", main))
}

pub(super) fn page(visit: &Visit) -> Result<Page> {
    let reader = visit.service.read()?;
    let defined = reader.definition(&visit.path)?.defined;
    let definition = &defined.definition;
    let (_, description, _) = defined.definition.about();
    let (kind, name) = definition.type_name().ok_or_else(|| Status::missing(&visit.path))?;
    let outline = definition
        .outline()
        .into_iter()
        .filter(|(key, _)| key != "description" && !key.starts_with("field "));
    let outline: Vec<_> = outline.map(|(key, value)| (label(&key), value)).collect();
    let uses = match kind {
        TypeKind::Aspect => Some(Address::search(&format!("has={name}"))),
        TypeKind::Entry => Some(Address::of("").with("type", name.id())),
        TypeKind::Link => None,
    };
    let beside = html! {
        (badge(Tone::Plain, kind.to_string())) (origin(&defined.origin))
        @if let Some(uses) = uses { .actions { (link_button(Icon::Search, "Find its entries", uses)) } }
    };
    let needs = definition.needs();
    let own = [
        ("Full name", Some(html! { span.name { (name.as_str()) } })),
        (
            "Refers to",
            (!needs.is_empty())
                .then(|| html! { .chips { @for (kind, name) in &needs { (link(&reader, *kind, name)) } } }),
        ),
    ];
    let main = html! {
        (crumbs([("Types".into(), Address::of("types"))]))
        (heading(Icon::Box, name.id(), beside))
        @if !description.is_empty() { p.lead { (sentence(description)) } }
        (facts(own.into_iter().chain(outline.iter().map(|(key, value)| (key.as_str(), said(value))))))
        @if let Definition::AspectType(found) = definition {
            @if found.metadata_template.record_fields.is_empty() {
                p.card.padded.muted { "It has no fields, and only marks what it is put on." }
            } @else {
                (section("Fields", "", table(&["Field", "Type", "Notes"], fields(&found.metadata_template, 0))))
            }
        }
    };
    Ok(Page::new(Section::Types, name.id(), main))
}

fn fields(record: &Template, depth: usize) -> Markup {
    html! {
        @for field in &record.record_fields {
            @let layers: Vec<_> = std::iter::successors(Some(field), |outer| outer.items()).collect();
            @let inner = layers[layers.len() - 1];
            @let notes = &field.annotations;
            tr {
                th scope="row" { .column { @for _ in 0..depth { span.indent {} } span.name { (field.name) } } }
                td.type {
                    .name {
                        (layers.iter().map(|it| it.kind.to_string()).collect::<Vec<_>>().join(" of "))
                        @if let Some(id) = inner.type_ref.as_ref().or(inner.type_id.as_ref()) { " " (id) }
                    }
                    @if field.constraints.required { small { "required" } }
                }
                td.wide {
                    strong { (notes.display_name) } " " (notes.description)
                    @if !notes.deprecated.is_empty() { " " (badge(Tone::Doubtful, "Deprecated")) " " (notes.deprecated) }
                    .chips { @for value in &inner.enum_values {
                        @if value.deprecated.is_empty() { (badge(Tone::Plain, &value.name)) } @else { del title=(value.deprecated) { (value.name) } }
                    } }
                }
            }
            (fields(inner, depth + 1))
        }
    }
}
