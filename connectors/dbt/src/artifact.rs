//! Opening one of dbt's JSON files, if its format is one that can be read.

use std::ops::RangeInclusive;

use serde::Deserialize;
use tributary_sdk::files::{File, Item};
use tributary_sdk::{Error, ErrorKind, Result};

use crate::cursor::Stamp;
use crate::json::{self, Reader};

/// A kind of file that dbt writes.
pub struct Format {
    pub file: &'static str,
    /// The cheapest command that writes it.
    pub command: &'static str,
    /// Its name in the URL of its schema.
    schema: &'static str,
    versions: RangeInclusive<u32>,
    /// What early releases of Fusion call the newest of those versions.
    fusion_version: Option<u32>,
}

pub const MANIFEST: Format = Format {
    file: "manifest.json",
    command: "dbt parse",
    schema: "manifest",
    versions: 9..=12,
    fusion_version: Some(20),
};
pub const CATALOG: Format = Format {
    file: "catalog.json",
    command: "dbt docs generate",
    schema: "catalog",
    versions: 1..=1,
    fusion_version: None,
};

impl Format {
    /// Checks a URL such as `https://schemas.getdbt.com/dbt/manifest/v12.json`.
    fn admit(&self, url: &str) -> Result<()> {
        let version = url.rsplit_once(&format!("/{}/v", self.schema));
        let version = version.and_then(|(_, rest)| rest.strip_suffix(".json")?.parse().ok());
        let (first, last) = (self.versions.start(), self.versions.end());
        let why = match version {
            Some(version) if self.versions.contains(&version) => return Ok(()),
            Some(_) if version == self.fusion_version => return Ok(()),
            Some(version) if version < *first => {
                format!("its schema is v{version}, and the oldest that can be read is v{first}")
            }
            Some(version) => {
                format!("its schema is v{version}, and the newest that can be read is v{last}")
            }
            None => format!("it is not a dbt {}: its schema is `{url}`", self.schema),
        };
        Err(Error::new(ErrorKind::Unsupported, why))
    }
}

/// What each file says of itself.
#[derive(Deserialize)]
pub struct Metadata {
    dbt_schema_version: String,
    pub dbt_version: Option<String>,
    pub generated_at: Option<String>,
    pub invocation_id: Option<String>,
    pub adapter_type: Option<String>,
}

/// An open file, of which only the metadata has been read.
pub struct Artifact {
    pub stamp: Stamp,
    metadata: Metadata,
    name: String,
    reader: Reader,
}

impl Artifact {
    pub fn open(path: &str, item: &Item, format: &Format) -> Result<Self> {
        // The source's `path` itself has no name under that path.
        let name = if path.is_empty() { item.name.clone() } else { path.into() };
        let mut reader = Reader::new(File::open(path)?);
        let metadata = metadata(&mut reader).map_err(|error| error.about(&name))?;
        format.admit(&metadata.dbt_schema_version).map_err(|error| error.about(&name))?;
        let invocation = metadata.invocation_id.clone();
        let stamp = Stamp { size: item.size, modified: item.modified, invocation };
        Ok(Self { stamp, metadata, name, reader })
    }

    /// Reads the whole file. `section` is given each top-level key, and must read or skip its value.
    /// A file that lacks a `required` key is refused, so that it is not taken for an empty project.
    pub fn read(
        mut self,
        required: &[&str],
        mut section: impl FnMut(&str, &mut Reader) -> json::Result<()>,
    ) -> Result<Metadata> {
        let mut missing = required.to_vec();
        let outcome = self.reader.whole_file(&mut |key, reader| {
            missing.retain(|required| *required != key);
            section(key, reader)
        });
        outcome.map_err(|failure| Error::from(failure).about(&self.name))?;
        match missing.first() {
            Some(key) => Err(Error::other(format!("it has no `{key}`")).about(&self.name)),
            None => Ok(self.metadata),
        }
    }
}

/// Reads no further than the metadata, which dbt puts first.
fn metadata(reader: &mut Reader) -> Result<Metadata> {
    let metadata = reader.top_level_value("metadata")?;
    metadata.ok_or_else(|| Error::other("dbt did not write it: it has no `metadata`"))
}
