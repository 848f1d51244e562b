//! The names of types, and which projects and locations may use one.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::invalid::clip;
use crate::name::is_id_character;
use crate::{Home, Invalid};

const SYSTEM_PREFIX: &str = "dataplex-types.global.";
const CONNECTOR_PREFIX: &str = "dataplex-connector-types.global.";

/// What a type is the type of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TypeKind {
    /// Aspects.
    Aspect,
    /// Entries.
    Entry,
    /// Links.
    Link,
}

impl TypeKind {
    /// The collection in a type's resource name.
    pub fn collection(self) -> &'static str {
        match self {
            Self::Aspect => "aspectTypes",
            Self::Entry => "entryTypes",
            Self::Link => "entryLinkTypes",
        }
    }
}

impl fmt::Display for TypeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Aspect => "aspect type",
            Self::Entry => "entry type",
            Self::Link => "link type",
        })
    }
}

/// An entry, aspect or link type, written `{project}.{location}.{id}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct TypeName(Arc<str>);

impl TypeName {
    /// The name of a type of people's making.
    pub fn custom(home: &Home, id: &str) -> Result<Self, Invalid> {
        check_id(id)?;
        Ok(Self(format!("{}.{}.{id}", home.project(), home.location()).into()))
    }

    /// The name of a type that a connector brings: its own name is the start of the id.
    pub fn of_connector(connector: &str, id: &str) -> Self {
        Self(format!("{CONNECTOR_PREFIX}{connector}-{id}").into())
    }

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

    /// Whether this is an aspect type that lists other entries by their addresses.
    pub fn lists_addresses(&self) -> bool {
        self.is("address-links") || self.is("job-lineage")
    }

    /// Whether it is built in.
    pub fn is_system(&self) -> bool {
        self.0.starts_with(SYSTEM_PREFIX)
    }

    /// Whether every project may use it, as it is built in or a connector's.
    pub fn is_shared(&self) -> bool {
        self.is_system() || self.0.starts_with(CONNECTOR_PREFIX)
    }

    /// The resource name.
    pub fn resource(&self, kind: TypeKind) -> String {
        let [project, location, id] = self.parts();
        format!("projects/{project}/locations/{location}/{}/{id}", kind.collection())
    }

    /// Its project and location, once the whole name is known to be well formed.
    pub fn home(&self) -> Result<Home, Invalid> {
        let [project, location, id] = self.parts();
        check_id(id)?;
        Home::new(project, location)
    }

    fn parts(&self) -> [&str; 3] {
        let mut parts = self.0.splitn(3, '.');
        std::array::from_fn(|_| parts.next().unwrap_or_default())
    }

    /// Refuses the use of this type by something in another project or location.
    pub fn check_use(&self, kind: TypeKind, user: &Home) -> Result<(), Invalid> {
        if self.is_shared() {
            return Ok(());
        }
        let [project, location, _] = self.parts();
        let (place, rule) = if project != user.project() {
            (format!("project `{}`", user.project()), "be a system type or of the same project")
        } else if location != "global" && location != user.location() {
            (format!("location `{}`", user.location()), "be global or in its user's location")
        } else {
            return Ok(());
        };
        Err(Invalid::new(format!(
            "the {kind} `{self}` can't be used in the {place}: a type must {rule}"
        )))
    }

    /// Which of the `known` types a person means by a name or a short id. Of several with one id,
    /// those that `user` may use come first, and then those of people's making.
    pub fn resolve<'a>(
        kind: TypeKind,
        text: &str,
        known: impl Iterator<Item = &'a Self> + Clone,
        user: Option<&Home>,
    ) -> Result<Self, Invalid> {
        let full = text.contains(['.', '/']).then(|| Self::from(text));
        let fits = |name: &&Self| match &full {
            Some(full) => name.0.eq_ignore_ascii_case(&full.0),
            None => name.id().eq_ignore_ascii_case(text),
        };
        let rank = |name: &Self| {
            (user.is_none_or(|user| name.check_use(kind, user).is_ok()), !name.is_shared())
        };
        let mut found: Vec<&Self> = known.clone().filter(fits).collect();
        found.sort();
        found.dedup();
        let best = found.iter().map(|name| rank(name)).max();
        found.retain(|name| Some(rank(name)) == best);
        match found[..] {
            [only] => Ok(only.clone()),
            [] => Err(full.unwrap_or_else(|| text.into()).unknown(kind, known)),
            _ => {
                let names: Vec<&str> = found.iter().map(|name| name.as_str()).collect();
                Err(Invalid::new(format!(
                    "the {kind} `{}` is ambiguous; it could be {}",
                    clip(text),
                    names.join(" or ")
                )))
            }
        }
    }

    pub(crate) fn unknown<'a>(
        &self,
        kind: TypeKind,
        known: impl Iterator<Item = &'a Self> + Clone,
    ) -> Invalid {
        let given = if self.is_system() { self.id() } else { self.as_str() };
        match known.clone().find(|name| name.id().eq_ignore_ascii_case(self.id())) {
            Some(other) => {
                Invalid::new(format!("unknown {kind} `{}`; did you mean `{other}`?", clip(given)))
            }
            None => Invalid::unknown(&kind.to_string(), given, known.map(Self::id)),
        }
    }
}

fn check_id(id: &str) -> Result<(), Invalid> {
    if id.len() <= 63
        && id.starts_with(|c: char| c.is_ascii_alphabetic())
        && id.chars().all(is_id_character)
    {
        return Ok(());
    }
    Err(Invalid::new(format!(
        "`{}` is not a type id: use up to 63 letters, digits, `_` and `-`, starting with a letter",
        clip(id)
    )))
}

/// Takes the dotted form or a resource name. A bare id is a system type's.
impl From<&str> for TypeName {
    fn from(text: &str) -> Self {
        let dotted = match text
            .strip_prefix("projects/")
            .map(|rest| rest.split('/').collect::<Vec<_>>())
            .as_deref()
        {
            Some([project, "locations", location, _, id]) => format!("{project}.{location}.{id}"),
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

/// For `serialize_with`, where JSON has a type's resource name.
pub(crate) mod as_resource {
    use serde::Serializer;

    use super::{TypeKind, TypeName};

    pub(crate) fn aspect<S: Serializer>(name: &TypeName, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&name.resource(TypeKind::Aspect))
    }

    pub(crate) fn entry<S: Serializer>(name: &TypeName, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&name.resource(TypeKind::Entry))
    }

    pub(crate) fn link<S: Serializer>(name: &TypeName, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&name.resource(TypeKind::Link))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
