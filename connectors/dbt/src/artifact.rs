//! Streaming one of dbt's JSON files, once its format is known to be one that can be read.

use std::fmt;
use std::io::{BufRead, BufReader, Seek};
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer as _, IgnoredAny, MapAccess, Visitor};
use tributary_sdk::files::{File, Item};
use tributary_sdk::{Error, ErrorKind, Result};

use crate::cursor::Stamp;

const BUFFER_BYTES: usize = 256 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A kind of file that dbt writes.
pub struct Format {
    pub file: &'static str,
    /// The cheapest command that writes it.
    pub command: &'static str,
    /// Its name in the URL of its schema.
    schema: &'static str,
    versions: RangeInclusive<u32>,
}

pub const MANIFEST: Format =
    Format { file: "manifest.json", command: "dbt parse", schema: "manifest", versions: 9..=12 };
pub const CATALOG: Format = Format {
    file: "catalog.json",
    command: "dbt docs generate",
    schema: "catalog",
    versions: 1..=1,
};

impl Format {
    /// Checks a URL such as `https://schemas.getdbt.com/dbt/manifest/v12.json`.
    fn admit(&self, url: &str) -> Result<()> {
        let version = url.rsplit_once(&format!("/{}/v", self.schema));
        let version = version.and_then(|(_, rest)| rest.strip_suffix(".json")?.parse().ok());
        let (first, last) = (self.versions.start(), self.versions.end());
        let why = match version {
            Some(version) if self.versions.contains(&version) => return Ok(()),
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
    name: String,
    reader: BufReader<File>,
}

impl Artifact {
    pub fn open(path: &str, item: &Item, format: &Format) -> Result<Self> {
        // The source's `path` itself has no name under that path.
        let name = if path.is_empty() { item.name.clone() } else { path.into() };
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
        let metadata = metadata(&mut reader).map_err(|error| error.about(&name))?;
        format.admit(&metadata.dbt_schema_version).map_err(|error| error.about(&name))?;
        let stamp =
            Stamp { size: item.size, modified: item.modified, invocation: metadata.invocation_id };
        Ok(Self { stamp, name, reader })
    }

    /// Parses all of it. What `T` has no field for takes no memory.
    pub fn read<T: DeserializeOwned>(self) -> Result<T> {
        parse(self.reader).map_err(|error| error.about(&self.name))
    }
}

fn parse<T: DeserializeOwned>(mut reader: BufReader<File>) -> Result<T> {
    to_start(&mut reader)?;
    // Owned, since the standard library has a fast path for the bytes of a `BufReader` itself.
    let mut json = serde_json::Deserializer::from_reader(reader);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        // dbt writes one long line, so the keys say more than the line and the column.
        let place = error.path().to_string();
        match place.trim_end_matches(['.', '?']) {
            "" => explained(error.into_inner()),
            place => explained(error.into_inner()).about(format_args!("at {place}")),
        }
    })?;
    json.end()?;
    Ok(value)
}

fn explained(error: serde_json::Error) -> Error {
    if error.is_eof() {
        let (line, column) = (error.line(), error.column());
        Error::other(format!(
            "the file ends early, at line {line} column {column}; is dbt still writing it?"
        ))
    } else {
        error.into()
    }
}

fn to_start(reader: &mut BufReader<File>) -> Result<()> {
    reader.rewind()?;
    if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    Ok(())
}

/// Reads no further than the metadata, which dbt puts first.
fn metadata(reader: &mut BufReader<File>) -> Result<Metadata> {
    to_start(reader)?;
    let mut found = None;
    let outcome =
        serde_json::Deserializer::from_reader(reader).deserialize_map(UpToMetadata(&mut found));
    // The parser takes it for an error that the rest was left unread.
    found.ok_or_else(|| match outcome {
        Ok(()) => Error::other("dbt did not write it: it has no `metadata`"),
        Err(error) => explained(error),
    })
}

struct UpToMetadata<'a>(&'a mut Option<Metadata>);

impl<'de> Visitor<'de> for UpToMetadata<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with dbt's `metadata`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == "metadata" {
                *self.0 = Some(map.next_value()?);
                break;
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

/// Reads an object's values in order, in less memory than a map would take.
pub fn values<'de, D, T>(deserializer: D) -> std::result::Result<Box<[T]>, D::Error>
where
    D: de::Deserializer<'de>,
    T: Deserialize<'de>,
{
    let map = indexmap::IndexMap::<String, T>::deserialize(deserializer)?;
    Ok(map.into_values().collect())
}
