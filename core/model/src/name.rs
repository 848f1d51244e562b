//! The names of sources, entry groups, entries and types.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::invalid::clip;
use crate::{EntryId, Invalid};

const SYSTEM_PREFIX: &str = "dataplex-types.global.";

fn check_id(what: &str, text: &str) -> Result<(), Invalid> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_' || c == '-';
    if text.len() <= 63
        && text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.chars().all(allowed)
    {
        return Ok(());
    }
    Err(Invalid::new(format!(
        "`{}` is not a {what}: use up to 63 of a-z, 0-9, `_` and `-`, starting with a letter",
        clip(text)
    )))
}

/// The name of a source, as in `[sources.shop]`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SourceName(String);

impl SourceName {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for SourceName {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        check_id("source name", &text)?;
        Ok(Self(text))
    }
}

impl FromStr for SourceName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for SourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `projects/{project}/locations/{location}/entryGroups/{id}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupName {
    project: String,
    location: String,
    id: String,
}

impl GroupName {
    /// The group that a source owns.
    pub fn of_source(project: &str, location: &str, source: &SourceName) -> Result<Self, Invalid> {
        Self::new(project, location, &format!("@{source}"))
    }

    fn new(project: &str, location: &str, id: &str) -> Result<Self, Invalid> {
        Self::check_project(project)?;
        Self::check_location(location)?;
        check_id("group id", id.strip_prefix('@').unwrap_or(id))?;
        Ok(Self { project: project.into(), location: location.into(), id: id.into() })
    }

    /// Checks a project's id or number.
    pub fn check_project(project: &str) -> Result<(), Invalid> {
        match project.parse::<u64>() {
            Ok(number) if number.to_string() == project => Ok(()),
            _ => check_id("project id", project),
        }
    }

    /// Checks a location's id.
    pub fn check_location(location: &str) -> Result<(), Invalid> {
        check_id("location", location)
    }

    /// The last segment, such as `@shop`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The source that owns the group, if one does.
    pub fn source(&self) -> Option<SourceName> {
        self.id.strip_prefix('@').map(|name| SourceName(name.into()))
    }

    /// The group of another source in the same project and location.
    pub fn with_source(&self, source: &SourceName) -> Self {
        Self { id: format!("@{source}"), ..self.clone() }
    }
}

impl FromStr for GroupName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.split('/').collect::<Vec<_>>()[..] {
            ["projects", project, "locations", location, "entryGroups", id] => {
                Self::new(project, location, id)
            }
            _ => Err(Invalid::new(format!(
                "`{}` is not of the form projects/P/locations/L/entryGroups/G",
                clip(text)
            ))),
        }
    }
}

impl fmt::Display for GroupName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { project, location, id } = self;
        write!(f, "projects/{project}/locations/{location}/entryGroups/{id}")
    }
}

impl Serialize for GroupName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// `{group}/entries/{id}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct EntryName {
    /// The entry's group.
    pub group: GroupName,
    /// The entry's id within it.
    pub id: EntryId,
}

impl EntryName {
    /// The source's name and the entry's dotted name, as the command line takes them.
    pub fn dotted(&self) -> String {
        format!("{}.{}", self.group.id.trim_start_matches('@'), self.id.dotted())
    }
}

impl FromStr for EntryName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let group_end = text.match_indices('/').nth(5).map_or(text.len(), |(at, _)| at);
        let (group, rest) = text.split_at(group_end);
        let Some(id) = rest.strip_prefix("/entries/") else {
            return Err(Invalid::new(format!(
                "`{}` is not of the form projects/P/locations/L/entryGroups/G/entries/ID",
                clip(text)
            )));
        };
        Ok(Self { group: group.parse()?, id: EntryId::opaque(id.into()) })
    }
}

impl TryFrom<String> for EntryName {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

impl fmt::Display for EntryName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/entries/{}", self.group, self.id)
    }
}

impl Serialize for EntryName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An entry, aspect or link type, written `{project}.{location}.{id}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct TypeName(Arc<str>);

impl TypeName {
    /// The short id, such as `schema`.
    pub fn id(&self) -> &str {
        self.0.rsplit('.').next().unwrap_or_default()
    }

    /// The dotted form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is the system type with that id.
    pub fn is(&self, system_id: &str) -> bool {
        self.0.strip_prefix(SYSTEM_PREFIX) == Some(system_id)
    }

    /// The resource name within a collection such as `aspectTypes`.
    pub fn resource(&self, collection: &str) -> String {
        let mut parts = self.0.splitn(3, '.');
        let mut next = || parts.next().unwrap_or_default();
        format!("projects/{}/locations/{}/{collection}/{}", next(), next(), next())
    }
}

/// Takes the dotted form or a resource name. A bare id is a system type's.
impl From<&str> for TypeName {
    fn from(text: &str) -> Self {
        let dotted = match text.split('/').collect::<Vec<_>>()[..] {
            ["projects", project, "locations", location, _, id] => {
                format!("{project}.{location}.{id}")
            }
            _ if text.contains('.') => text.to_owned(),
            _ => format!("{SYSTEM_PREFIX}{text}"),
        };
        // Google's replies name the system project by its number.
        match dotted.strip_prefix("655216118709.global.") {
            Some(id) => Self(format!("{SYSTEM_PREFIX}{id}").into()),
            None => Self(dotted.into()),
        }
    }
}

impl From<String> for TypeName {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_name_reads_back_as_written() {
        let text =
            "projects/p/locations/eu/entryGroups/@shop/entries/databases/entries/tables/a%2Fb";
        let name: EntryName = text.parse().unwrap();
        assert_eq!(name.to_string(), text);
        assert_eq!(name.dotted(), "shop.entries.a/b");
    }

    #[test]
    fn every_spelling_of_a_system_type_is_one_name() {
        for text in [
            "schema",
            "655216118709.global.schema",
            "projects/dataplex-types/locations/global/aspectTypes/schema",
        ] {
            assert_eq!(TypeName::from(text).as_str(), "dataplex-types.global.schema");
        }
    }

    #[test]
    fn source_names_are_lower_case_words() {
        assert!("shop-eu_2".parse::<SourceName>().is_ok());
        for bad in ["", "Shop", "2shop", "a.b", "a/b"] {
            assert!(bad.parse::<SourceName>().is_err(), "{bad}");
        }
    }
}
