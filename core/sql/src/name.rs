//! Names in a statement, and when two of them are the same.

use std::borrow::Cow;
use std::fmt;

use sqlparser::ast::{Ident, ObjectName};

use crate::Dialect;

/// PostgreSQL cuts a longer name short.
const POSTGRES_NAME_BYTES: usize = 63;

/// A table's name as a statement gives it, with each part in the case that the server takes it in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableName(pub(crate) Vec<String>);

impl TableName {
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a Ident>, dialect: Dialect) -> Self {
        Self(parts.into_iter().map(|part| dialect.folded(part).into_owned()).collect())
    }

    /// The same name within a schema, if it names none.
    pub fn in_schema(&self, schema: &str) -> Option<Self> {
        (self.0.len() == 1).then(|| Self(vec![schema.into(), self.leaf().into()]))
    }

    /// Its parts, the table's own name last.
    pub fn parts(&self) -> &[String] {
        &self.0
    }

    /// The table's own name.
    pub fn leaf(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// Whether the two agree in the parts that both have.
    pub(crate) fn may_be(&self, other: &Self, dialect: Dialect) -> bool {
        self.0.iter().rev().zip(other.0.iter().rev()).all(|(a, b)| dialect.is_same(a, b))
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

impl Dialect {
    /// A name as the server takes it.
    pub(crate) fn folded(self, name: &Ident) -> Cow<'_, str> {
        let mut text = name.value.as_str();
        if self == Self::Postgres {
            text = &text[..text.floor_char_boundary(POSTGRES_NAME_BYTES)];
        }
        match self {
            _ if name.quote_style.is_some() => text.into(),
            Self::Postgres | Self::Redshift if text.bytes().any(|c| c.is_ascii_uppercase()) => {
                text.to_ascii_lowercase().into()
            }
            Self::Snowflake => text.to_ascii_uppercase().into(),
            _ => text.into(),
        }
    }

    /// Whether two folded names may mean the same thing. Only PostgreSQL always minds their case.
    pub(crate) fn is_same(self, a: &str, b: &str) -> bool {
        if self == Self::Postgres { a == b } else { is_same_but_for_case(a, b) }
    }
}

pub(crate) fn is_same_but_for_case(a: &str, b: &str) -> bool {
    a.len() == b.len()
        && (a.eq_ignore_ascii_case(b) || !a.is_ascii() && a.to_lowercase() == b.to_lowercase())
}

pub(crate) fn parts(name: &ObjectName) -> impl DoubleEndedIterator<Item = &Ident> {
    name.0.iter().filter_map(|part| part.as_ident())
}
