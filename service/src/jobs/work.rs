//! From a job's spec to the catalog's import or export.

use std::io::{BufWriter, Write};

use tributary_catalog::{
    Catalog, ExportScope, Import, ImportMode, ImportScope, Permission, Reader, Verb,
};
use tributary_model::{Cancel, GlossaryName, GroupName, Home, TypeKind, TypeName};

use super::folder::JobFolder;
use super::spec::{ExportJob, ImportCounts, ImportJob, JobResult, JobSpec, SyncMode};
use crate::error::{Error, Result};
use crate::service::Service;

const EXPORT: Permission = Permission::EntryGroups(Verb::Export);

pub(super) enum Work {
    Import(JobFolder, Box<Import>),
    Export(JobFolder, ExportScope),
}

impl Work {
    /// Checks the spec, and that the user may do it.
    pub(super) fn plan(service: &Service, spec: &JobSpec) -> Result<Self> {
        let reader = service.read()?;
        let current = service.daemon()?.current();
        let root = current.settings.jobs_dir.as_deref();
        Ok(match spec {
            JobSpec::Import(spec) => {
                let import = Box::new(plan_import(&reader, spec)?);
                Self::Import(JobFolder::new(root, "sourceStorageUri", &spec.source_uri)?, import)
            }
            JobSpec::Export(spec) => {
                let scope = plan_export(service, &reader, spec)?;
                Self::Export(JobFolder::new(root, "outputPath", &spec.output_uri)?, scope)
            }
        })
    }

    pub(super) fn groups(&self) -> Vec<GroupName> {
        match self {
            Self::Import(_, import) => {
                let ImportScope { entry_groups, glossaries, .. } = &import.scope;
                let of_glossaries = glossaries.iter().map(|name| name.entry().group);
                entry_groups.iter().cloned().chain(of_glossaries).collect()
            }
            Self::Export(_, scope) => scope.groups.clone(),
        }
    }

    /// Gives the job's result and its message.
    pub(super) fn run(
        self,
        catalog: &Catalog,
        user: &str,
        job_id: &str,
        cancel: &Cancel,
    ) -> Result<(JobResult, String)> {
        match self {
            Self::Import(folder, import) => {
                let import = Import { files: folder.files()?, cancel: cancel.clone(), ..*import };
                run_import(catalog, user, import)
            }
            Self::Export(folder, scope) => run_export(catalog, &folder, job_id, &scope, cancel),
        }
    }
}

fn run_import(catalog: &Catalog, user: &str, import: Import) -> Result<(JobResult, String)> {
    let done = catalog.import(user, import)?;
    let counts = ImportCounts {
        created_entries: done.created_entries,
        updated_entries: done.updated_entries,
        deleted_entries: done.deleted_entries,
        unchanged_entries: done.unchanged_entries + done.stale_entries,
        recreated_entries: done.recreated_entries,
        created_links: done.created_entry_links,
        deleted_links: done.deleted_entry_links,
        unchanged_links: done.unchanged_entry_links,
    };
    let message = match done.skipped {
        0 => String::new(),
        lines => format!("lines that were skipped, as outside the scope: {lines}"),
    };
    Ok((JobResult::Imported(counts), message))
}

fn run_export(
    catalog: &Catalog,
    folder: &JobFolder,
    job_id: &str,
    scope: &ExportScope,
    cancel: &Cancel,
) -> Result<(JobResult, String)> {
    let (folder, uri) = folder.make_output(job_id)?;
    let failed =
        |error: std::io::Error| Error::conflict(format!("can't write in {uri}: {}", error.kind()));
    // Nobody must take half of a file for the whole.
    let draft = tempfile::Builder::new()
        .make_in(&folder, |path| std::fs::File::create_new(path))
        .map_err(failed)?;
    let mut out = BufWriter::new(draft.as_file());
    let count = catalog.export_entries(scope, cancel, &mut out)?;
    out.flush().and_then(|()| draft.as_file().sync_all()).map_err(failed)?;
    drop(out);
    draft.persist(folder.join("entries.jsonl")).map_err(|error| failed(error.error))?;
    Ok((JobResult::Exported(count), format!("wrote {uri}/entries.jsonl")))
}

fn types(reader: &Reader, kind: TypeKind, names: &[String]) -> Result<Vec<TypeName>> {
    let find = |text: &String| {
        let name = TypeName::from(&**text);
        if !reader.types().names(kind).any(|known| *known == name) {
            return Err(Error::invalid(format!("scope: there is no {kind} {text}")));
        }
        Ok(name)
    };
    names.iter().map(find).collect()
}

fn project_ids(names: &[String]) -> Result<Vec<String>> {
    let id = |name: &String| {
        let id = name.trim_start_matches("projects/");
        Ok(Home::check_project(id).map(|()| id.into())?)
    };
    names.iter().map(id).collect()
}

fn plan_import(reader: &Reader, spec: &ImportJob) -> Result<Import> {
    let glossary = |name: &String| {
        GlossaryName::parse(name).map(|name| name.glossary()).ok_or_else(|| {
            Error::invalid("scope: a glossary is projects/P/locations/L/glossaries/ID")
        })
    };
    let scope = ImportScope {
        entry_groups: spec.scope.entry_groups.clone(),
        entry_types: types(reader, TypeKind::Entry, &spec.scope.entry_types)?,
        aspect_types: types(reader, TypeKind::Aspect, &spec.scope.aspect_types)?,
        glossaries: spec.scope.glossaries.iter().map(glossary).collect::<Result<_>>()?,
        link_types: types(reader, TypeKind::Link, &spec.scope.link_types)?,
        referenced_projects: project_ids(&spec.scope.referenced_projects)?,
    };
    scope.allow(reader.rights())?;
    if spec.aspect_mode.is_some_and(|mode| mode != SyncMode::Incremental) {
        return Err(Error::invalid("`aspectSyncMode` must be INCREMENTAL"));
    }
    let mode = match spec.entry_mode {
        Some(SyncMode::Full) => ImportMode::Full,
        Some(SyncMode::None) => ImportMode::None,
        Some(SyncMode::Incremental) | None => ImportMode::Incremental,
    };
    let allow_mass_delete = spec.allow_mass_delete == Some(true);
    Ok(Import { mode, scope, allow_mass_delete, ..Import::default() })
}

fn plan_export(service: &Service, reader: &Reader, spec: &ExportJob) -> Result<ExportScope> {
    let rights = reader.rights();
    let projects = project_ids(&spec.projects)?;
    match (spec.is_of_everything, &projects[..], &spec.entry_groups[..]) {
        (true, [], []) => rights.require_anywhere(EXPORT)?,
        (false, [_, ..], []) => projects
            .iter()
            .try_for_each(|project| rights.require(EXPORT, &format!("projects/{project}")))?,
        (false, [], groups @ [_, ..]) => {
            groups.iter().try_for_each(|group| rights.require(EXPORT, group))?
        }
        _ => {
            return Err(Error::invalid(
                "scope: give exactly one of `organizationLevel`, `projects` and `entryGroups`",
            ));
        }
    }
    let is_covered = |group: &&GroupName| {
        spec.is_of_everything || projects.iter().any(|project| project == group.home().project())
    };
    let mut groups = spec.entry_groups.clone();
    groups.extend(service.whole_catalog()?.read()?.groups().filter(is_covered).cloned());
    Ok(ExportScope {
        groups,
        entry_types: types(reader, TypeKind::Entry, &spec.entry_types)?,
        aspect_types: types(reader, TypeKind::Aspect, &spec.aspect_types)?,
    })
}
