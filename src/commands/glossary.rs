//! `glossary`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::Encoding;
use serde_json::json;
use tributary_catalog::{GlossaryItem, GlossaryPart, Presence, Reader};
use tributary_model::{GlossaryKind, GlossaryName, Selector, Target};
use tributary_service::Service;
use tributary_service::read_encoded;

use super::entry;
use super::inputs::{self, Inputs};
use crate::cli::{Glossary, Part};
use crate::exit::Usage;
use crate::render::text::brief;
use crate::render::{Out, changes};
use crate::sheet;

const SHEET_BYTES: u64 = 32 << 20;

pub(super) fn run(
    service: &Service,
    files: &Inputs,
    command: &Glossary,
    out: &mut Out,
) -> Result<()> {
    match command {
        Glossary::Ls { glossary: None } => list_all(&service.read()?, out),
        Glossary::Ls { glossary: Some(glossary) } => list(&items(service, glossary)?, out),
        Glossary::Add(part) => {
            write(service, new_name(service, &part.name)?, part, Presence::New, out)
        }
        Glossary::Update(part) => {
            write(service, find(service, &part.name)?, part, Presence::Existing, out)
        }
        Glossary::Rm { name } => entry::delete(service, &selector(name)?, out),
        Glossary::Import { glossary, file, encoding, dry_run } => {
            import(service, files, glossary, file, encoding, *dry_run, out)
        }
        Glossary::Export { glossary } => {
            Ok(sheet::write(&items(service, glossary)?, &mut out.writer)?)
        }
    }
}

/// Here `sales` is a glossary and `sales/revenue` a term, without saying so.
fn selector(text: &str) -> Result<Selector> {
    let is_spelled_out =
        |selector: &Selector| matches!(selector.target, Target::Glossary(..) | Target::Entry(_));
    match text.parse() {
        Ok(selector) if is_spelled_out(&selector) => Ok(selector),
        Err(error) if text.contains(':') && !text.contains('/') => {
            Err(Usage(error.to_string()).into())
        }
        _ => Ok(format!("{}:{text}", if text.contains('/') { "term" } else { "glossary" }).parse()?),
    }
}

fn as_part(entry: &tributary_model::EntryName) -> Result<GlossaryName> {
    Ok(GlossaryName::of_entry(entry)
        .ok_or_else(|| Usage(format!("{entry} is no glossary, category or term")))?)
}

fn find(service: &Service, text: &str) -> Result<GlossaryName> {
    as_part(&service.find_whole_entry(&selector(text)?)?)
}

fn new_name(service: &Service, text: &str) -> Result<GlossaryName> {
    match selector(text)?.target {
        Target::Glossary(glossary, GlossaryKind::Glossary, _) => {
            Ok(service.glossary_name(&glossary)?)
        }
        Target::Glossary(glossary, kind, id) => Ok(service
            .glossary_name(&glossary)?
            .part(kind, &id)
            .map_err(|why| Usage(format!("{why}; words for people go in --name")))?),
        Target::Entry(entry) => as_part(&entry),
        _ => Err(Usage(format!("`{text}` is no glossary, category or term")).into()),
    }
}

fn items(service: &Service, glossary: &str) -> Result<Vec<GlossaryItem>> {
    let name = find(service, glossary)?;
    let items = service.read()?.glossary(&name.glossary())?;
    if items.is_empty() {
        bail!("{} was removed", name.glossary().short());
    }
    Ok(items)
}

fn write(
    service: &Service,
    name: GlossaryName,
    given: &Part,
    presence: Presence,
    out: &mut Out,
) -> Result<()> {
    let parent = |text: &String| match text.as_str() {
        "" => Ok(name.glossary()),
        _ if text.starts_with("category:") => find(service, text),
        _ => name
            .part(GlossaryKind::Category, text)
            .or_else(|_| find(service, &format!("category:{}/{text}", name.glossary().id()))),
    };
    let part = GlossaryPart {
        name: name.clone(),
        display_name: given.about.display_name.clone(),
        description: given.about.description.clone(),
        labels: None,
        parent: given.category.as_ref().map(parent).transpose()?,
    };
    let changed = service.write_labelled_part(part, &given.about.labels, presence)?;
    Ok(out.either(
        &json!({ "name": name, "entry": name.entry(), "changed": changed }),
        entry::written(&name.short(), presence, changed),
    )?)
}

fn import(
    service: &Service,
    files: &Inputs,
    glossary: &str,
    file: &Path,
    encoding: &'static Encoding,
    dry_run: bool,
    out: &mut Out,
) -> Result<()> {
    let name = service.glossary_name(glossary)?;
    let label = inputs::label(file);
    let read = || {
        read_encoded(files.open(file)?, encoding, SHEET_BYTES).map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidData => std::io::Error::other(format!(
                "{error} CSV, or name its encoding, as in --encoding windows-1252"
            )),
            _ => error,
        })
    };
    let rows = sheet::read(&label, &read().with_context(|| format!("can't read {label}"))?)?;
    let report = service.import_glossary(name, rows, dry_run)?;
    if out.json {
        return Ok(out.value(&json!({ "dryRun": dry_run, "changes": report.changes }))?);
    }
    Ok(changes::report(out, &report.changes, dry_run)?)
}

fn list_all(reader: &Reader, out: &mut Out) -> Result<()> {
    let glossaries = reader
        .glossaries()?
        .iter()
        .map(|name| reader.glossary(name))
        .collect::<Result<Vec<_>, _>>()?;
    if out.json {
        return Ok(out.value(&json!({ "glossaries": glossaries.iter().filter_map(|items| items.first()).collect::<Vec<_>>() }))?);
    }
    let row = |items: &Vec<GlossaryItem>| {
        let glossary = items.first()?;
        let terms = items.iter().filter(|item| item.kind == GlossaryKind::Term).count();
        Some([
            glossary.name.id().into(),
            glossary.display_name.clone(),
            terms.to_string(),
            declared(glossary),
            brief(&glossary.description),
        ])
    };
    if glossaries.is_empty() {
        out.note("There are no glossaries.");
    }
    Ok(out.table(
        ["GLOSSARY", "NAME", "TERMS", "FROM", "DESCRIPTION"],
        &glossaries.iter().filter_map(row).collect::<Vec<_>>(),
    )?)
}

fn declared(item: &GlossaryItem) -> String {
    if item.declared { "configuration".into() } else { String::new() }
}

fn list(items: &[GlossaryItem], out: &mut Out) -> Result<()> {
    if out.json {
        return Ok(out.value(&json!({ "items": items }))?);
    }
    let row = |item: &GlossaryItem| {
        let category =
            item.parent.as_ref().filter(|parent| parent.kind() == GlossaryKind::Category);
        [
            item.name.short(),
            item.display_name.clone(),
            category.map(|name| name.id().into()).unwrap_or_default(),
            item.synonyms.iter().map(|other| item.name.spell(other)).collect::<Vec<_>>().join(", "),
            if item.assets > 0 { item.assets.to_string() } else { String::new() },
            brief(&item.description),
        ]
    };
    Ok(out.table(
        ["ENTRY", "NAME", "CATEGORY", "SYNONYMS", "ASSETS", "DESCRIPTION"],
        &items.iter().map(row).collect::<Vec<_>>(),
    )?)
}
