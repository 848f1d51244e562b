//! The names of sources, entry groups, entries and links.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::invalid::clip;
use crate::{ColumnPath, EntryId, GlossaryName, Invalid, dotted};

/// The group that holds the entries of glossaries.
const GLOSSARIES: &str = "@dataplex";
/// The group that holds jobs. No source's name starts with `_`, and no custom group's.
const JOBS: &str = "@_jobs";

pub(crate) fn is_id_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

pub(crate) fn check_id(what: &str, text: &str) -> Result<(), Invalid> {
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
        if text == GLOSSARIES[1..] {
            return Err(Invalid::new(format!(
                "no source can be named `{text}`: that group holds the glossaries"
            )));
        }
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

/// A project and a location in it: `projects/{project}/locations/{location}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Home {
    project: Arc<str>,
    location: Arc<str>,
}

impl Home {
    /// Checks both parts.
    pub fn new(project: &str, location: &str) -> Result<Self, Invalid> {
        Self::check_project(project)?;
        Self::check_location(location)?;
        Ok(Self { project: project.into(), location: location.into() })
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

    /// The project's id or number.
    pub fn project(&self) -> &str {
        &self.project
    }

    /// The location's id.
    pub fn location(&self) -> &str {
        &self.location
    }
}

impl fmt::Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "projects/{}/locations/{}", self.project, self.location)
    }
}

/// `projects/{project}/locations/{location}/entryGroups/{id}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct GroupName {
    home: Home,
    id: Arc<str>,
}

/// Who makes the entries of a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GroupKind {
    /// A source's connector.
    Source,
    /// People, and imports.
    Custom,
    /// The glossaries of its project and location.
    Glossaries,
    /// The events of OpenLineage.
    Jobs,
}

impl GroupName {
    /// The group that a source owns.
    pub fn of_source(home: Home, source: &SourceName) -> Self {
        Self { home, id: format!("@{source}").into() }
    }

    /// A group of people's making.
    pub fn custom(home: Home, id: &str) -> Result<Self, Invalid> {
        check_id("group id", id)?;
        Ok(Self { home, id: id.into() })
    }

    /// The group of the jobs that send OpenLineage.
    pub fn of_jobs(home: Home) -> Self {
        Self { home, id: JOBS.into() }
    }

    pub(crate) fn of_glossaries(home: Home) -> Self {
        Self { home, id: GLOSSARIES.into() }
    }

    /// Its project and location.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The last segment, such as `@shop`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its id as the command line takes it, such as `shop`.
    pub fn short(&self) -> &str {
        self.id.trim_start_matches('@')
    }

    /// Who makes its entries.
    pub fn kind(&self) -> GroupKind {
        match &*self.id {
            GLOSSARIES => GroupKind::Glossaries,
            JOBS => GroupKind::Jobs,
            id if id.starts_with('@') => GroupKind::Source,
            _ => GroupKind::Custom,
        }
    }

    /// The source that owns the group, if one does.
    pub fn source(&self) -> Option<SourceName> {
        (self.kind() == GroupKind::Source).then(|| SourceName(self.short().into()))
    }
}

impl FromStr for GroupName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.split('/').collect::<Vec<_>>()[..] {
            ["projects", project, "locations", location, "entryGroups", id] => {
                if id != JOBS {
                    check_id("group id", id.strip_prefix('@').unwrap_or(id))?;
                }
                Ok(Self { home: Home::new(project, location)?, id: id.into() })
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
        write!(f, "{}/entryGroups/{}", self.home, self.id)
    }
}

impl TryFrom<String> for GroupName {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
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
    /// The plain names along its id, outermost first. A custom group's ids are not typed paths.
    pub fn names(&self) -> Vec<Cow<'_, str>> {
        match self.group.kind() {
            GroupKind::Source if self.id.as_str().contains('/') => self.id.names(),
            GroupKind::Source | GroupKind::Custom => self.id.segments(),
            GroupKind::Jobs => self.id.names(),
            GroupKind::Glossaries => self.id.names().into_iter().skip(2).collect(),
        }
    }

    /// Its name as the command line takes it: `shop.main.orders`, or `term:sales/revenue`.
    pub fn dotted(&self) -> String {
        match GlossaryName::of_entry(self) {
            Some(name) => name.short(),
            None => format!("{}.{}", self.group.short(), dotted::join(self.names())),
        }
    }

    /// The same for one of its columns: `shop.main.orders@total`.
    pub fn with_column(&self, column: &ColumnPath) -> String {
        if column.is_entry() { self.dotted() } else { format!("{}@{column}", self.dotted()) }
    }
}

impl FromStr for EntryName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (group, id) = within_group(text, "entries")?;
        Ok(Self { group, id: EntryId::opaque(id.into()) })
    }
}

fn within_group<'a>(text: &'a str, collection: &str) -> Result<(GroupName, &'a str), Invalid> {
    let group_end = text.match_indices('/').nth(5).map_or(text.len(), |(at, _)| at);
    let (group, rest) = text.split_at(group_end);
    match rest.get(1..).and_then(|rest| rest.split_once('/')) {
        Some((found, id)) if found == collection => Ok((group.parse()?, id)),
        _ => Err(Invalid::new(format!(
            "`{}` is not of the form projects/P/locations/L/entryGroups/G/{collection}/ID",
            clip(text)
        ))),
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

/// `{group}/entryLinks/{id}`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct LinkName {
    /// The group that it is kept in.
    pub group: GroupName,
    /// Its id there.
    pub id: String,
}

impl TryFrom<String> for LinkName {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let (group, id) = within_group(&text, "entryLinks")?;
        if !(1..=128).contains(&id.len()) || !id.chars().all(is_id_character) {
            return Err(Invalid::new(format!(
                "`{}` is not a link id: use up to 128 letters, digits, `_` and `-`",
                clip(id)
            )));
        }
        Ok(Self { group, id: id.into() })
    }
}

impl fmt::Display for LinkName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/entryLinks/{}", self.group, self.id)
    }
}

impl Serialize for LinkName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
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
    fn source_names_are_lower_case_words() {
        assert!("shop-eu_2".parse::<SourceName>().is_ok());
        for bad in ["", "Shop", "2shop", "a.b", "a/b"] {
            assert!(bad.parse::<SourceName>().is_err(), "{bad}");
        }
    }
}
