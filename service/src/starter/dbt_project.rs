//! Finding a dbt project's manifest from the path that a person gives.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::text_file::read_text;

const PROJECT_FILE: &str = "dbt_project.yml";
const MANIFEST: &str = "manifest.json";
const CATALOG: &str = "catalog.json";
const USUAL_TARGET: &str = "target";

/// The files of a dbt project, as the current folder sees them.
pub(super) struct DbtProject {
    /// What the source's `path` should be.
    pub(super) path: PathBuf,
    /// It is missing if dbt has not run yet.
    pub(super) manifest: PathBuf,
}

impl DbtProject {
    /// `path` is the project's folder, its `dbt_project.yml`, its target folder or a manifest.
    pub(super) fn at(path: &Path) -> Option<Self> {
        if path.join(PROJECT_FILE).is_file() {
            Some(Self::in_folder(path))
        } else if path.join(MANIFEST).is_file() {
            Some(Self::in_target(path))
        } else if path.is_file() && path.ends_with(PROJECT_FILE) {
            Some(Self::in_folder(folder_of(path)))
        } else if path.is_file() && path.extension().is_some_and(|extension| extension == "json") {
            Some(Self::of_manifest(path))
        } else {
            Self::yet_to_write(path)
        }
    }

    fn in_folder(folder: &Path) -> Self {
        match target_path(folder).filter(|target| target != USUAL_TARGET) {
            Some(target) => Self::in_target(&folder.join(target)),
            None => {
                Self { path: folder.into(), manifest: folder.join(USUAL_TARGET).join(MANIFEST) }
            }
        }
    }

    fn in_target(folder: &Path) -> Self {
        Self { path: folder.into(), manifest: folder.join(MANIFEST) }
    }

    /// A source whose `path` is a file can't read the `catalog.json` beside it, so it gets the folder.
    fn of_manifest(file: &Path) -> Self {
        let folder = folder_of(file);
        let is_target = file.ends_with(MANIFEST)
            && (folder.ends_with(USUAL_TARGET) || folder.join(CATALOG).is_file())
            && !folder.join(PROJECT_FILE).exists();
        if is_target {
            Self::in_target(folder)
        } else {
            Self { path: file.into(), manifest: file.into() }
        }
    }

    /// The project whose target folder or manifest `path` will be, once dbt has run.
    fn yet_to_write(path: &Path) -> Option<Self> {
        let target = if path.ends_with(MANIFEST) { folder_of(path) } else { path };
        let folder = target.ancestors().find(|folder| folder.join(PROJECT_FILE).is_file())?;
        let is_target = Self::in_folder(folder).manifest == target.join(MANIFEST);
        is_target.then(|| Self::in_target(target))
    }

    /// Whether both read the same manifest.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        real(&self.manifest).is_some_and(|manifest| Some(manifest) == real(&other.manifest))
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The `target-path` in a project's file, unless only dbt could work it out.
fn target_path(folder: &Path) -> Option<String> {
    let text = File::open(folder.join(PROJECT_FILE)).and_then(read_text).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix("target-path:"))?;
    let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']).trim_end_matches('/');
    (!value.is_empty() && !value.contains("{{")).then(|| value.into())
}
