//! The folder that stands in for Cloud Storage. No job reads or writes outside it.

use std::path::{Component, Path, PathBuf};

use tributary_catalog::ImportFile;

use crate::error::{Error, Result};

pub(super) struct JobFolder {
    root: PathBuf,
    relative: PathBuf,
}

impl JobFolder {
    pub(super) fn new(root: Option<&Path>, field: &str, uri: &str) -> Result<Self> {
        let root = root
            .ok_or_else(|| Error::conflict("metadata jobs need a folder: set `serve.jobs_dir`"))?;
        let root = root
            .canonicalize()
            .map_err(|error| Error::conflict(format!("`serve.jobs_dir` can't be used: {error}")))?;
        let path = uri.strip_prefix("gs://").unwrap_or(uri);
        if path.is_empty()
            || path.contains("://")
            || !Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        {
            return Err(Error::invalid(format!(
                "`{field}` must be gs://FOLDER/…, a path under `serve.jobs_dir` with no `..`"
            )));
        }
        Ok(Self { root, relative: path.into() })
    }

    /// The same path, as callers know it.
    fn uri(&self, path: &Path) -> String {
        format!("gs://{}", path.strip_prefix(&self.root).unwrap_or(&self.relative).display())
    }

    /// A symbolic link may lead anywhere.
    fn confine(&self, path: &Path) -> Result<()> {
        let existing = path.ancestors().find_map(|path| path.canonicalize().ok());
        if existing.is_some_and(|path| path.starts_with(&self.root)) {
            Ok(())
        } else {
            Err(Error::invalid(format!("{} leads out of `serve.jobs_dir`", self.uri(path))))
        }
    }

    pub(super) fn files(&self) -> Result<Vec<ImportFile>> {
        let path = self.root.join(&self.relative);
        self.confine(&path)?;
        let found = ImportFile::at(&path).map_err(|error| {
            Error::invalid(error.to_string().replace(&format!("{}/", self.root.display()), "gs://"))
        })?;
        found
            .into_iter()
            .map(|file| {
                self.confine(&file.path)
                    .map(|()| ImportFile { label: self.uri(&file.path), ..file })
            })
            .collect()
    }

    /// Makes the folder of one job's output, and gives it with its URI.
    pub(super) fn make_output(&self, job: &str) -> Result<(PathBuf, String)> {
        let path = self.root.join(&self.relative).join(format!("job={job}"));
        self.confine(&path)?;
        std::fs::create_dir_all(&path)
            .map_err(|error| Error::conflict(format!("can't make {}: {error}", self.uri(&path))))?;
        Ok((path.clone(), self.uri(&path)))
    }
}
