//! What a source's configuration says of addresses: its server's names, and what it describes.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};

use super::{Server, default_port};
use crate::types::is_default;
use crate::{Invalid, SourceName, dotted};

/// The settings of one source that decide what addresses mean.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Addressing {
    /// The kind of server in its URL, where the URL says.
    #[serde(skip_serializing_if = "is_default")]
    pub system: Option<String>,
    /// The servers in its URL.
    #[serde(skip_serializing_if = "is_default")]
    pub servers: Vec<Server>,
    /// The database in its URL.
    #[serde(skip_serializing_if = "is_default")]
    pub database: Option<String>,
    /// The other names of its server.
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: Vec<Server>,
    /// The sources whose tables its entries stand for.
    #[serde(skip_serializing_if = "is_default")]
    pub describes: Option<Describes>,
}

/// A source's `describes`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Describes {
    /// One source has all the tables.
    All(Described),
    /// The first name of a table, which is a catalog or a connection, says which source has it.
    ByName(BTreeMap<String, Described>),
}

/// A source, and perhaps one of its databases: `warehouse`, or `warehouse.analytics`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Described {
    /// The source.
    pub source: SourceName,
    /// The names that take the place of a table's first name.
    pub within: Vec<String>,
}

impl Addressing {
    /// Every name of the server that one of the source's entries says it is on.
    pub fn names_of(&self, system: &str, own: &Server) -> Vec<Server> {
        // A connector is not told the port of its URL.
        let is_in_url = self.servers.iter().any(|server| server.may_be(own));
        let known = if is_in_url { &self.servers } else { std::slice::from_ref(own) };
        let all = known.iter().chain(&self.aliases);
        all.map(|server| server.clone().or_port(default_port(system))).collect()
    }

    /// All that it describes.
    pub fn described(&self) -> Vec<&Described> {
        match &self.describes {
            None => Vec::new(),
            Some(Describes::All(one)) => vec![one],
            Some(Describes::ByName(all)) => all.values().collect(),
        }
    }

    /// Whether it describes this source.
    pub fn is_describer_of(&self, source: &SourceName) -> bool {
        self.described().iter().any(|one| one.source == *source)
    }

    /// Names a source that it describes by its new name.
    pub fn follow_rename(&mut self, old: &SourceName, new: &SourceName) {
        let all = match &mut self.describes {
            None => Vec::new(),
            Some(Describes::All(one)) => vec![one],
            Some(Describes::ByName(all)) => all.values_mut().collect(),
        };
        for one in all.into_iter().filter(|one| one.source == *old) {
            one.source = new.clone();
        }
    }
}

impl FromStr for Described {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut within = dotted::split(text)?;
        Ok(Self { source: within.remove(0).try_into()?, within })
    }
}

impl TryFrom<String> for Described {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

impl fmt::Display for Described {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let within = self.within.iter().map(String::as_str);
        f.write_str(&dotted::join([self.source.as_str()].into_iter().chain(within)))
    }
}

impl Serialize for Described {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
