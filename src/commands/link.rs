//! `link`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::Presence;
use tributary_model::{EntryLink, EntryReference, LinkInput, ReferenceType, Selector, TypeKind};
use tributary_service::Service;

use super::arguments;
use super::entry::written;
use super::inputs::Inputs;
use crate::cli::{Ends, Link, LinkWithAspects};
use crate::render::names::Names;
use crate::render::{Out, links};

pub(super) fn run(service: &Service, inputs: &Inputs, command: &Link, out: &mut Out) -> Result<()> {
    let (link, presence) = match command {
        Link::Ls { entry, link_type } => return list(service, entry, link_type.as_deref(), out),
        Link::Add(LinkWithAspects { ends, aspects }) => {
            (input(service, inputs, ends, aspects)?, Some(Presence::New))
        }
        Link::Update(LinkWithAspects { ends, aspects }) => {
            (input(service, inputs, ends, aspects)?, Some(Presence::Existing))
        }
        Link::Rm(ends) => (input(service, inputs, ends, &[])?, None),
    };
    let subject = format!(
        "the {} link {}",
        link.entry_link_type.id(),
        links::ends(&link.entry_references[0], &link.entry_references[1])
    );
    let mut result =
        json!({ "entryLinkType": link.entry_link_type, "entryReferences": link.entry_references });
    let (changed, line) = match presence {
        Some(presence) => service
            .write_link(link, presence)
            .map(|changed| (changed, written(&subject, presence, changed)))?,
        None => (service.delete_link(link)?, format!("Deleted {subject}.")),
    };
    result["changed"] = changed.into();
    Ok(out.either(&result, line)?)
}

fn input(
    service: &Service,
    inputs: &Inputs,
    ends: &Ends,
    aspects: &[(String, String)],
) -> Result<LinkInput> {
    let (from, from_column) = service.find_entry(&ends.from)?;
    let (to, to_column) = service.find_entry(&ends.to)?;
    // The link lives with whichever end may use its type.
    let named =
        |home| service.type_name(TypeKind::Link, &ends.link_type, home).map(|name| (name, home));
    let (link_type, home) =
        named(from.group.home()).or_else(|error| named(to.group.home()).map_err(|_| error))?;
    let aspects = arguments::aspects(service, inputs, home, aspects)?;
    let directed = service.read()?.types().link(&link_type)?.directed;
    let ends = [(from, from_column, ReferenceType::Source), (to, to_column, ReferenceType::Target)]
        .map(|(name, column, end)| EntryReference {
            name,
            path: column.dataplex(),
            end: if directed { end } else { ReferenceType::Unspecified },
        });
    let mut link = LinkInput::new(link_type, ends);
    link.aspects = aspects;
    Ok(link)
}

fn list(
    service: &Service,
    selector: &Selector,
    link_type: Option<&str>,
    out: &mut Out,
) -> Result<()> {
    let (name, column) = service.find_entry(selector)?;
    let reader = service.read()?;
    let link_type =
        link_type.map(|text| reader.types().resolve(TypeKind::Link, text, None)).transpose()?;
    let mut details = reader.details(&name)?;
    let mut all = [&mut details.links, &mut details.dormant_links].map(std::mem::take);
    let wanted = |link: &EntryLink| {
        link_type.as_ref().is_none_or(|wanted| link.entry_link_type == *wanted)
            && links::touches(link, &details, &column)
    };
    all.iter_mut().for_each(|links| links.retain(wanted));
    [details.links, details.dormant_links] = all;
    if out.json {
        return Ok(out.value(
            &json!({ "entryLinks": details.links, "dormantLinks": details.dormant_links }),
        )?);
    }
    let names = Names::of_ends(&reader, details.links.iter().chain(&details.dormant_links), None)?;
    let row = |link: &EntryLink, state: &str| {
        let [first, second] = &link.entry_references;
        [
            link.entry_link_type.id().into(),
            links::named_ends(first, second, &names),
            state.into(),
            link.aspects.keys().map(|key| key.id()).collect::<Vec<_>>().join(", "),
        ]
    };
    let rows: Vec<_> = details
        .links
        .iter()
        .map(|link| row(link, ""))
        .chain(details.dormant_links.iter().map(|link| row(link, "dormant")))
        .collect();
    if rows.is_empty() {
        out.note("There are no links.");
    }
    Ok(out.table(["TYPE", "ENDS", "STATE", "ASPECTS"], &rows)?)
}
