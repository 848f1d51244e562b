//! A source's `storage`: where its files may be read, and how to log in there.

use std::path::{Path, PathBuf};

use tributary_net::{Auth, HttpSettings};
use url::Url;

/// Where a source's Iceberg files may be read.
#[derive(Debug, Clone, Default)]
pub struct Storage {
    /// Nothing outside these is read.
    pub prefixes: Vec<Prefix>,
    /// Whether to ask the REST catalog for credentials.
    pub vended: bool,
    /// The store of `s3://` locations.
    pub s3: ObjectStore,
    /// The store of `gs://` locations.
    pub gcs: ObjectStore,
    /// The source's proxy and retries.
    pub http: HttpSettings,
}

/// Where an object store is, and how to log in there.
#[derive(Debug, Clone, Default)]
pub struct ObjectStore {
    /// Its URL, if it is not Amazon's or Google's own.
    pub endpoint: Option<Url>,
    /// S3's region.
    pub region: Option<String>,
    /// The login. Without one, requests are anonymous.
    pub auth: Option<Auth>,
    /// The authority of its certificate, if that is a private one.
    pub ca: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cloud {
    S3,
    Gcs,
}

#[derive(Debug, Clone)]
pub(crate) enum FileLocation {
    Local(PathBuf),
    Object(ObjectName),
}

#[derive(Debug, Clone)]
pub(crate) struct ObjectName {
    pub(crate) cloud: Cloud,
    pub(crate) bucket: String,
    /// The key, split at its slashes.
    pub(crate) key: Vec<String>,
}

/// A folder, a bucket, or the start of a bucket's keys.
#[derive(Debug, Clone)]
pub struct Prefix(FileLocation);

impl Prefix {
    /// Reads `s3://BUCKET/PATH`, `gs://BUCKET/PATH`, `file:PATH` or a path, which is relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        Ok(Self(match FileLocation::parse(text.trim())? {
            FileLocation::Local(path) if path.as_os_str().is_empty() => {
                return Err("the prefix is empty".into());
            }
            FileLocation::Local(path) => FileLocation::Local(folder.join(path)),
            FileLocation::Object(mut name) => {
                while name.key.pop_if(|last| last.is_empty()).is_some() {}
                FileLocation::Object(name)
            }
        }))
    }

    fn contains(&self, location: &FileLocation) -> bool {
        match (&self.0, location) {
            (FileLocation::Local(folder), FileLocation::Local(path)) => {
                folder.canonicalize().is_ok_and(|folder| path.starts_with(folder))
            }
            (FileLocation::Object(prefix), FileLocation::Object(name)) => {
                name.cloud == prefix.cloud
                    && name.bucket == prefix.bucket
                    && name.key.starts_with(&prefix.key)
            }
            _ => false,
        }
    }
}

impl FileLocation {
    fn parse(text: &str) -> Result<Self, String> {
        let (cloud, rest) = match text.split_once(":/") {
            None => return Ok(Self::Local(text.strip_prefix("file:").unwrap_or(text).into())),
            Some(("file", path)) => {
                return Ok(Self::Local(Path::new("/").join(path.trim_start_matches('/'))));
            }
            Some(("s3" | "s3a" | "s3n", rest)) => (Cloud::S3, rest),
            Some(("gs" | "gcs", rest)) => (Cloud::Gcs, rest),
            Some((scheme, _)) => {
                return Err(format!(
                    "only s3://, gs:// and local files can be read, and not {scheme}://"
                ));
            }
        };
        let mut segments = rest.strip_prefix('/').unwrap_or_default().split('/').map(String::from);
        let bucket = segments.next().unwrap_or_default();
        let key: Vec<String> = segments.collect();
        let is_bucket_character = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        let is_bucket = !bucket.is_empty() && bucket.chars().all(is_bucket_character);
        // An HTTP client would resolve the dots, and leave the prefix.
        let is_dots = |segment: &String| segment == "." || segment == "..";
        if !is_bucket || is_dots(&bucket) || key.iter().any(is_dots) {
            return Err(format!("{text} must name a bucket, and have no . or .. in its path"));
        }
        Ok(Self::Object(ObjectName { cloud, bucket, key }))
    }
}

impl Storage {
    /// Where a file is, if that is under a prefix. A link counts as what it leads to.
    pub(crate) fn locate(&self, text: &str) -> Result<FileLocation, String> {
        let location = match FileLocation::parse(text)? {
            FileLocation::Local(path) => FileLocation::Local(
                path.canonicalize().map_err(|error| format!("can't read {text}: {error}"))?,
            ),
            object => object,
        };
        if self.prefixes.iter().any(|prefix| prefix.contains(&location)) {
            Ok(location)
        } else {
            Err(format!(
                "reading {text} is denied: it is under none of the source's `storage` prefixes"
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_admits_what_is_under_it_and_no_look_alike() {
        let storage = Storage {
            prefixes: vec![Prefix::parse("s3://lake/sales/", Path::new("")).unwrap()],
            ..Storage::default()
        };
        for (location, admitted) in [
            ("s3://lake/sales/t/a.parquet", true),
            ("s3a://lake/sales/t/a.parquet", true),
            ("s3://lake/sales-eu/t/a.parquet", false),
            ("s3://lake/sales/../hr/a.parquet", false),
            ("s3://lake.example.com/sales/a.parquet", false),
            ("gs://lake/sales/a.parquet", false),
            ("file:///", false),
        ] {
            assert_eq!(storage.locate(location).is_ok(), admitted, "{location}");
        }
    }
}
