//! Column paths, and the set of them that a schema has.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{AspectKey, Invalid, dotted, nearest};

/// A column, nested or not. The empty path is the entry itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ColumnPath(String);

impl ColumnPath {
    /// The path through these field names.
    pub fn of(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut path = dotted::join(names);
        crate::limits::replace_nul(&mut path);
        Self(path)
    }

    /// A path as Dataplex's JSON has it: `Schema.a.b`, a bare `a.b`, or nothing for the entry.
    pub fn from_dataplex(text: &str) -> Self {
        let bare = text.strip_prefix("Schema.").unwrap_or(text);
        match bare.parse() {
            Ok(path) => path,
            Err(_) if bare.is_empty() => Self::default(),
            Err(_) => Self::of([bare]),
        }
    }

    /// A path as [`Self::as_str`] gave it.
    pub fn stored(text: String) -> Self {
        Self(text)
    }

    /// The path of a field within this one.
    #[must_use]
    pub fn child(&self, name: &str) -> Self {
        let mut path = self.0.clone();
        dotted::push(&mut path, name);
        Self(path)
    }

    /// Whether this names the entry rather than a column.
    pub fn is_entry(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether this is a field within a column.
    pub fn is_nested(&self) -> bool {
        dotted::split_once(&self.0, '.').1.is_some()
    }

    /// Whether another column is this one, or a field within it.
    pub fn holds(&self, other: &Self) -> bool {
        let rest = other.0.strip_prefix(&self.0).filter(|_| !self.is_entry());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// The field names that it goes through.
    pub fn names(&self) -> Vec<String> {
        dotted::split(&self.0).unwrap_or_default()
    }

    /// The path that this one has once `from`, which is this path or holds it, has become `to`.
    pub fn rebased(&self, from: &Self, to: &Self) -> Option<Self> {
        let names = self.names();
        let rest = names.strip_prefix(&from.names()[..])?;
        Some(rest.iter().fold(to.clone(), |path, name| path.child(name)))
    }

    /// The paths that a field of a key or a join may mean. Those name a top-level column plainly,
    /// and a nested one by its dotted path.
    pub fn of_field(name: &str) -> impl Iterator<Item = Self> + use<> {
        [Self::of([name])].into_iter().chain(name.parse().ok().filter(Self::is_nested))
    }

    /// How a key or a join names this column.
    pub fn as_field(&self) -> String {
        if self.is_nested() { self.0.clone() } else { self.names().concat() }
    }

    /// The dotted form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Dataplex's form: `Schema.a.b`, or nothing for the entry.
    pub fn dataplex(&self) -> String {
        if self.is_entry() { String::new() } else { format!("Schema.{}", self.0) }
    }
}

impl FromStr for ColumnPath {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        dotted::split(text).map(Self::of)
    }
}

impl fmt::Display for ColumnPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Every column path of an entry, sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Columns(Vec<ColumnPath>);

impl Columns {
    pub(crate) fn new(mut paths: Vec<ColumnPath>) -> Result<Self, Invalid> {
        paths.sort_unstable();
        match paths.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Invalid::new(format!("two columns are named `{}`", pair[0]))),
            None => Ok(Self(paths)),
        }
    }

    /// Whether the path is the entry itself or one of its columns.
    pub fn has(&self, path: &ColumnPath) -> bool {
        path.is_entry() || self.0.binary_search(path).is_ok()
    }

    /// The column that another system's spelling of a path means: that path, or else the only one
    /// that differs from it in case alone.
    pub fn matching(&self, path: &ColumnPath) -> Option<ColumnPath> {
        if self.has(path) {
            return Some(path.clone());
        }
        let mut alike = self.iter().filter(|own| own.as_str().eq_ignore_ascii_case(path.as_str()));
        alike.next().filter(|_| alike.next().is_none()).cloned()
    }

    /// Refuses a path that is not there.
    pub fn require(&self, path: &ColumnPath) -> Result<(), Invalid> {
        if self.has(path) {
            return Ok(());
        }
        let hint = nearest(path.as_str(), self.iter().map(ColumnPath::as_str))
            .map_or_else(String::new, |near| format!("; did you mean `{near}`?"));
        Err(Invalid::new(format!("the schema has no column `{path}`{hint}")))
    }

    /// Refuses an aspect on a column that is not there.
    pub fn require_for(&self, key: &AspectKey) -> Result<(), Invalid> {
        self.require(&key.path)
            .map_err(|error| error.within(format_args!("aspect `{}`", key.short())))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The paths in sorted order.
    pub fn iter(&self) -> std::slice::Iter<'_, ColumnPath> {
        self.0.iter()
    }
}
