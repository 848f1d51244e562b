//! A stored group or type, and where its definition comes from.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_model::{Definition, TypeKind};
use xxhash_rust::xxh3::xxh3_64;

/// Why a person can't change something that the configuration declares.
pub(crate) const DECLARED: &str = "it is declared in the configuration, and read-only elsewhere; change it there, and run `tributary apply`";

/// Where a definition comes from. Only that place may change it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// It is built in.
    #[serde(skip_deserializing)]
    System,
    /// A person made it, by an import or a request.
    #[default]
    Person,
    /// The configuration declares it.
    Declared,
    /// The connector of this name brings it.
    Connector(String),
}

/// A group or a type, and where it comes from.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Defined {
    /// What it is.
    #[serde(flatten)]
    pub definition: Definition,
    /// Where it comes from.
    pub origin: Origin,
}

impl Defined {
    /// A key that sorts each definition after all those that it can refer to.
    pub(crate) fn rank(definition: &Definition) -> Option<TypeKind> {
        definition.type_name().map(|(kind, _)| kind)
    }
}

/// A group or a type, with the times of its creation and its last change.
#[derive(Debug, Clone)]
pub struct DatedDefinition {
    /// What it is.
    pub defined: Defined,
    /// When it was made and last changed, unless it is the system's.
    pub times: Option<[Timestamp; 2]>,
}

impl DatedDefinition {
    /// Differs after any change.
    pub fn etag(&self) -> String {
        let json = serde_json::to_string(&(&self.defined, self.times)).unwrap_or_default();
        format!("{:016x}", xxh3_64(json.as_bytes()))
    }
}
