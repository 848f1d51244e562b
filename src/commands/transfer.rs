//! `import` and `export`.

use std::io::Write;

use anyhow::Result;
use serde_json::json;
use tributary_catalog::{Import, ImportMode, ImportScope, Imported};
use tributary_model::{GroupName, TypeKind};
use tributary_service::Service;

use super::inputs::Inputs;
use crate::cli::{self, Mode};
use crate::exit::Usage;
use crate::render::text::{nonzero, plain};
use crate::render::{Out, changes};

pub(super) fn import(
    service: &Service,
    inputs: &Inputs,
    arguments: &cli::Import,
    out: &mut Out,
) -> Result<()> {
    let (files, _copies) = inputs.import_files(arguments)?;
    let mode = match arguments.mode {
        Mode::Incremental => ImportMode::Incremental,
        Mode::Full => ImportMode::Full,
        Mode::None => ImportMode::None,
    };
    let cli::Import { allow_mass_delete, dry_run, .. } = *arguments;
    let imported = service.import(Import {
        files,
        mode,
        scope: scope(service, arguments)?,
        allow_mass_delete,
        dry_run,
        ..Import::default()
    })?;
    if out.json {
        return Ok(out.value(&json!({ "dryRun": dry_run, "imported": imported }))?);
    }
    if dry_run {
        changes::list(out, &imported.changes)?;
        if imported.more_changes > 0 {
            out.line(format!("and {} more", imported.more_changes))?;
        }
    }
    out.line(summary(&imported))?;
    Ok(if dry_run { out.line(changes::DRY_RUN) } else { Ok(()) }?)
}

fn scope(service: &Service, arguments: &cli::Import) -> Result<ImportScope> {
    let group = |text: &String| text.parse().or_else(|_| service.find_group(text));
    let entry_groups: Vec<GroupName> =
        arguments.groups.iter().map(group).collect::<Result<_, _>>()?;
    let home =
        entry_groups.first().map_or_else(|| service.home(), |group| Ok(group.home().clone()))?;
    let types = |kind, texts: &[String]| {
        texts.iter().map(|text| service.type_name(kind, text, &home)).collect::<Result<Vec<_>, _>>()
    };
    Ok(ImportScope {
        entry_groups,
        entry_types: types(TypeKind::Entry, &arguments.entry_types)?,
        aspect_types: types(TypeKind::Aspect, &arguments.aspect_types)?,
        glossaries: arguments
            .glossaries
            .iter()
            .map(|text| service.glossary_name(text))
            .collect::<Result<_, _>>()?,
        link_types: types(TypeKind::Link, &arguments.link_types)?,
        referenced_projects: arguments
            .referenced_projects
            .iter()
            .map(|text| text.trim_start_matches("projects/").into())
            .collect(),
    })
}

fn summary(done: &Imported) -> String {
    let listed = |title: &str, counts: &[(u64, &str)]| {
        let words = nonzero(counts);
        (!words.is_empty()).then(|| format!("{title}: {words}"))
    };
    let parts = [
        listed("groups and types", &[(done.changed_definitions, "made or updated")]),
        listed(
            "entries",
            &[
                (done.created_entries, "created"),
                (done.updated_entries, "updated"),
                (done.recreated_entries, "made anew"),
                (done.deleted_entries, "removed"),
                (done.unchanged_entries, "unchanged"),
                (done.stale_entries, "older than the catalog's"),
            ],
        ),
        listed(
            "links",
            &[
                (done.created_entry_links, "created"),
                (done.updated_entry_links, "updated"),
                (done.deleted_entry_links, "deleted"),
                (done.unchanged_entry_links, "unchanged"),
            ],
        ),
        listed(
            "skipped",
            &[
                (done.skipped, "outside the scope"),
                (
                    done.unselected_aspects,
                    "of the aspects, which aspectKeys or updateMask leaves out",
                ),
            ],
        ),
    ];
    let line = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
    if line.is_empty() { "Nothing to change.".into() } else { line }
}

pub(super) fn export(service: &Service, arguments: &cli::Export, out: &mut Out) -> Result<()> {
    let groups: Vec<GroupName> =
        arguments.groups.iter().map(|text| service.find_group(text)).collect::<Result<_, _>>()?;
    let Some(into) = &arguments.into else {
        return service.export(&groups, &mut out.writer);
    };
    let home = service.home()?;
    let into = if into.contains('/') { into.parse() } else { GroupName::custom(home, into) }
        .map_err(|why| Usage(format!("--group: {why}")))?;
    let left_out = service.export_for_dataplex::<anyhow::Error>(&groups, &into, &mut out.writer)?;
    out.writer.flush()?;
    for (what, count) in left_out.0 {
        out.note(&plain(&format!("left out: {what}: {count}")));
    }
    Ok(())
}
