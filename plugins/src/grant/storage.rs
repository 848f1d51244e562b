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
    /// The way to `s3://`.
    pub s3: ObjectStore,
    /// The way to `gs://`.
    pub gcs: ObjectStore,
    /// The source's proxy and retries.
    pub http: HttpSettings,
}

/// The way to an object store.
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cloud {
    S3,
    Gcs,
}

#[derive(Debug, Clone)]
pub(crate) enum Location {
    Local(PathBuf),
    /// The bucket, and then the key's segments.
    Object(Cloud, Vec<String>),
}

/// A folder, a bucket, or the start of a bucket's keys.
#[derive(Debug, Clone)]
pub struct Prefix(Location);

impl Prefix {
    /// Reads `s3://BUCKET/PATH`, `gs://BUCKET/PATH`, `file:PATH` or a path, which is relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        Ok(Self(match Location::parse(text.trim())? {
            Location::Local(path) if path.as_os_str().is_empty() => {
                return Err("the prefix is empty".into());
            }
            Location::Local(path) => Location::Local(folder.join(path)),
            Location::Object(cloud, mut segments) => {
                while segments.pop_if(|last| last.is_empty()).is_some() {}
                Location::Object(cloud, segments)
            }
        }))
    }
}

impl Location {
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
        let segments: Vec<String> =
            rest.strip_prefix('/').unwrap_or_default().split('/').map(Into::into).collect();
        let is_bucket = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        };
        // An HTTP client would resolve the dots, and leave the prefix.
        if !is_bucket(&segments[0])
            || segments.iter().any(|segment| segment == "." || segment == "..")
        {
            return Err(format!("{text} must name a bucket, and have no . or .. in its path"));
        }
        Ok(Self::Object(cloud, segments))
    }
}

impl Storage {
    /// Where a file is, if that is under a prefix. A link counts as what it leads to.
    pub(crate) fn locate(&self, text: &str) -> Result<Location, String> {
        let location = match Location::parse(text)? {
            Location::Local(path) => Location::Local(
                path.canonicalize().map_err(|error| format!("can't read {text}: {error}"))?,
            ),
            object => object,
        };
        let holds = |Prefix(prefix): &Prefix| match (prefix, &location) {
            (Location::Local(folder), Location::Local(path)) => {
                folder.canonicalize().is_ok_and(|folder| path.starts_with(folder))
            }
            (Location::Object(cloud, start), Location::Object(own, segments)) => {
                cloud == own && segments.starts_with(start)
            }
            _ => false,
        };
        if self.prefixes.iter().any(holds) {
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
