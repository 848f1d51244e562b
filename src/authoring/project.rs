//! A connector's project: its language, its name, and where its builds go.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::{DirEntry, WalkDir};

use super::{python, rust};
use crate::cli::{Build, Language};
use crate::exit::Usage;
use tributary_service::read_text;

/// Each language's manifest, and the table of it that holds the name.
const MANIFESTS: [(Language, &str, &str); 2] =
    [(Language::Rust, "Cargo.toml", "package"), (Language::Python, "pyproject.toml", "project")];

pub(crate) struct Project {
    /// Absolute, and without links.
    folder: PathBuf,
    language: Language,
    name: String,
    /// What a project in Rust says that it is built for.
    target: Option<String>,
}

impl Project {
    /// The project in a folder, if there is one.
    pub(crate) fn find(folder: &Path) -> Result<Option<Self>> {
        let mut manifests = MANIFESTS.into_iter();
        let Some((language, file, table)) =
            manifests.find(|(_, file, _)| folder.join(file).is_file())
        else {
            return Ok(None);
        };
        let path = folder.join(file);
        let read = || anyhow::Ok(read_text(std::fs::File::open(&path)?)?.parse::<toml::Table>()?);
        let manifest = read().with_context(|| format!("can't read {}", path.display()))?;
        let name = manifest.get(table).and_then(|table| table.get("name")?.as_str());
        let Some(name) = name.filter(|name| !name.contains(['/', '\\'])) else {
            bail!("{} needs a plain `name` under [{table}]", path.display());
        };
        let target = manifest
            .get(table)
            .and_then(|table| table.get("metadata")?.get("tributary")?.get("target"));
        let target = match target.map(toml::Value::as_str) {
            None => None,
            Some(Some(target)) if rust::TARGETS.contains(&target) => Some(target.into()),
            Some(_) => bail!(
                "in {}, `{table}.metadata.tributary.target` must be {}",
                path.display(),
                rust::TARGETS.join(" or ")
            ),
        };
        Ok(Some(Self { folder: folder.canonicalize()?, language, name: name.into(), target }))
    }

    pub(crate) fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    pub(crate) fn output(&self, native: bool) -> PathBuf {
        let ending = if native { std::env::consts::DLL_EXTENSION } else { "wasm" };
        self.folder.join("dist").join(format!("{}.{ending}", self.name))
    }

    /// Gives the path of the connector. The last one stays if this fails.
    pub(crate) fn build(&self, Build { target, native, .. }: &Build) -> Result<PathBuf> {
        let output = self.output(*native);
        let dist = self.folder.join("dist");
        std::fs::create_dir_all(&dist).with_context(|| format!("can't make {}", dist.display()))?;
        let built = match self.language {
            Language::Rust if *native => rust::library(&self.folder)?,
            Language::Rust => rust::component(&self.folder, target.as_deref().or(self.target()))?,
            Language::Python if *native || target.is_some() => {
                return Err(
                    Usage("--native and --target are only for a project in Rust".into()).into()
                );
            }
            Language::Python => return python::build(&self.folder, &output).map(|()| output),
        };
        // A process that has a library loaded would crash if that were written over.
        let fresh = output.with_added_extension("new");
        std::fs::write(&fresh, built)
            .and_then(|()| std::fs::rename(&fresh, &output))
            .with_context(|| format!("can't write {}", output.display()))?;
        Ok(output)
    }

    /// Whether a build is missing, or older than any file that may go into it.
    pub(crate) fn is_stale(&self, native: bool) -> bool {
        let time = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let is_made = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let at_top = ["target", "build", "dist", "venv", "catalog.toml"];
            entry.depth() > 0 && (name.starts_with('.') || name == "__pycache__")
                || entry.depth() == 1 && at_top.contains(&&*name)
        };
        let walk = WalkDir::new(&self.folder).into_iter().filter_entry(|entry| !is_made(entry));
        let files = walk.flatten().filter(|entry| !entry.file_type().is_dir());
        let newest = files.filter_map(|entry| time(entry.path())).max();
        time(&self.output(native)) < newest
    }
}
