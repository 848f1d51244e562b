//! Finding `manifest.json` and `catalog.json` under the source's `path`.

use tributary_sdk::files::{self, Item};
use tributary_sdk::{Error, ErrorKind, Result};

use crate::artifact::{Artifact, CATALOG, Format, MANIFEST};
use crate::cursor::Stamps;
use crate::{CatalogUse, Options};

/// What is in dbt's target folder.
pub struct Target {
    pub manifest: Artifact,
    /// `None` only if it is surely not there, or is not wanted.
    pub catalog: Result<Option<Artifact>>,
}

impl Target {
    pub fn open(options: &Options) -> Result<Self> {
        let root = files::stat("")?;
        if !root.is_folder {
            if options.catalog == CatalogUse::Required {
                let why = "`catalog` is \"required\", but `path` is a file, and nothing beside it \
                           can be read; make `path` its folder";
                return Err(Error::new(ErrorKind::InvalidOptions, why));
            }
            return Ok(Self { manifest: Artifact::open("", &root, &MANIFEST)?, catalog: Ok(None) });
        }

        let (folder, items) = target_folder(options)?;
        let open = |format: &Format| {
            let item = items.iter().find(|item| item.name == format.file);
            item.map(|item| Artifact::open(&format!("{folder}{}", item.name), item, format))
        };
        let manifest = open(&MANIFEST).ok_or_else(|| missing(&folder, &MANIFEST))??;
        let catalog = match options.catalog {
            CatalogUse::Optional => open(&CATALOG).transpose(),
            CatalogUse::Required => {
                open(&CATALOG).unwrap_or_else(|| Err(missing(&folder, &CATALOG))).map(Some)
            }
            CatalogUse::Ignored => Ok(None),
        };
        Ok(Self { manifest, catalog })
    }

    /// What tells these files from any others, unless one can't be opened.
    pub fn stamps(&self) -> Option<Stamps> {
        let catalog = self.catalog.as_ref().ok()?.as_ref().map(|catalog| catalog.stamp.clone());
        Some(Stamps { manifest: self.manifest.stamp.clone(), catalog })
    }
}

/// The folder, as a prefix of paths, and what it holds.
fn target_folder(options: &Options) -> Result<(String, Vec<Item>)> {
    let items = files::list("")?;
    // A manifest at the top of a project is one that was put there for `--state`, and not its own.
    if !items.iter().any(|item| item.name == "dbt_project.yml") {
        return Ok((String::new(), items));
    }
    let folder = options.target_path.trim_end_matches('/');
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    match files::list(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Err(missing(&prefix, &MANIFEST)),
        items => Ok((prefix, items?)),
    }
}

fn missing(folder: &str, Format { file, command, .. }: &Format) -> Error {
    let why = format!("there is no {folder}{file} in the source's `path`; `{command}` writes it");
    Error::new(ErrorKind::NotFound, why)
}
