//! The addresses of pages.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tributary_model::{ColumnPath, EntryName, GlossaryName};
use xxhash_rust::xxh3::xxh3_64;

use super::Fields;
use super::frame::Done;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'@').remove(b'-').remove(b'_').remove(b'.');

/// A short name for something, for an address or a form.
pub(super) fn digest(name: &(impl ToString + ?Sized)) -> String {
    format!("{:012x}", xxh3_64(name.to_string().as_bytes()) >> 16)
}

#[derive(Clone)]
pub(super) struct Address {
    path: String,
    query: Fields,
    fragment: String,
}

impl Address {
    pub(super) fn new(path: &str, query: Fields) -> Self {
        Self { path: path.into(), query, fragment: String::new() }
    }

    /// That of a resource's name, or of a page's own.
    pub(super) fn of(name: &(impl ToString + ?Sized)) -> Self {
        Self::new(&name.to_string(), Fields::default())
    }

    pub(super) fn entry(name: &EntryName) -> Self {
        GlossaryName::of_entry(name).map_or_else(|| Self::of(name), |part| Self::of(&part))
    }

    /// That of a column or, with the empty path, of the entry.
    pub(super) fn column(name: &EntryName, column: &ColumnPath) -> Self {
        Self::entry(name).with("column", column)
    }

    pub(super) fn search(query: &str) -> Self {
        Self::of("").with("q", query)
    }

    /// With a parameter in place of any of its name. An empty one is left out.
    pub(super) fn with(self, name: &str, value: impl ToString) -> Self {
        let address = self.without(name);
        let value = value.to_string();
        if value.is_empty() { address } else { address.and(name, value) }
    }

    /// With a parameter besides any of its name.
    pub(super) fn and(mut self, name: &str, value: impl ToString) -> Self {
        self.query.0.entry(name.into()).or_default().push(value.to_string());
        self
    }

    pub(super) fn without(mut self, name: &str) -> Self {
        self.query.0.remove(name);
        self
    }

    pub(super) fn at(self, fragment: impl Into<String>) -> Self {
        Self { fragment: fragment.into(), ..self }
    }

    /// With word of what was just done.
    pub(super) fn after(self, done: Done) -> Self {
        self.with("done", format!("{done:?}"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}", utf8_percent_encode(&self.path, ESCAPED))?;
        let pairs =
            self.query.0.iter().flat_map(|(name, all)| all.iter().map(move |it| [name, it]));
        for (at, pair) in pairs.enumerate() {
            let [name, value] = pair.map(|text| utf8_percent_encode(text, ESCAPED));
            write!(f, "{}{name}={value}", if at == 0 { '?' } else { '&' })?;
        }
        if self.fragment.is_empty() { Ok(()) } else { write!(f, "#{}", self.fragment) }
    }
}

impl maud::Render for Address {
    fn render_to(&self, buffer: &mut String) {
        self.to_string().render_to(buffer);
    }
}
