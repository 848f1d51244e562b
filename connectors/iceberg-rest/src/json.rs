//! JSON that is decoded a level at a time, so that one odd or deep value costs only itself.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

/// A value that is not yet decoded.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Raw<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Raw<'a> {
    pub(crate) fn text(self) -> &'a str {
        self.0.get()
    }

    /// The value, if it has that shape.
    pub(crate) fn read<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0.get()).ok()
    }
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::borrow::Borrow<str> for Key<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

#[derive(Default, Deserialize)]
pub(crate) struct Object<'a>(#[serde(borrow)] BTreeMap<Key<'a>, Raw<'a>>);

impl<'a> Object<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    /// A member that is there and not null.
    pub(crate) fn raw(&self, key: &str) -> Option<Raw<'a>> {
        self.0.get(key).copied().filter(|raw| raw.text() != "null")
    }

    pub(crate) fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        self.raw(key)?.read()
    }

    /// A member, or its type's default if it is missing or of another shape.
    pub(crate) fn or_default<T: Deserialize<'a> + Default>(&self, key: &str) -> T {
        self.get(key).unwrap_or_default()
    }

    /// A whole number, which servers built on protobuf write as a string.
    pub(crate) fn number(&self, key: &str) -> Option<i64> {
        self.raw(key)?.text().trim_matches('"').parse().ok()
    }

    /// The item of the list `list` whose member `id` equals this object's member `current`.
    pub(crate) fn current(&self, list: &str, id: &str, current: &str) -> Option<Self> {
        let wanted = self.number(current)?;
        let items: Vec<Raw<'a>> = self.get(list)?;
        items
            .into_iter()
            .rev()
            .filter_map(Raw::read::<Self>)
            .find(|item| item.number(id) == Some(wanted))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|key| &*key.0)
    }

    /// The members as text, whatever their type.
    pub(crate) fn strings(&self) -> BTreeMap<String, String> {
        let text = |raw: Raw<'_>| raw.read().unwrap_or_else(|| raw.text().to_owned());
        self.keys().filter_map(|key| Some((key.into(), text(self.raw(key)?)))).collect()
    }
}
