//! The terms of the index, and the ranges of them that a query looks up.
//!
//! A term is a letter for its class and then its parts, with a control character between. Numbers
//! and times are spelled so that their order is that of their text.

use std::ops::Bound;

use jiff::civil::{DateTime, date};
use jiff::tz::Offset;
use tributary_model::TypeName;

use super::wildcard::Pattern;
use super::words::{GAP, folded};

/// A word, and the [`Section`] that has it.
pub(crate) const WORD: char = 'w';
/// An entry's name, with its words run together.
pub(crate) const NAME: char = 'n';
/// An entry's group, type and system. Each live entry has exactly one.
pub(crate) const FACET: char = 'f';
/// The type of an aspect.
pub(crate) const ASPECT: char = 'a';
/// An aspect's type, a top-level field, and its value.
pub(crate) const VALUE: char = 'v';
/// A label's key and value.
pub(crate) const LABEL: char = 'l';
pub(crate) const CREATED: char = 'c';
pub(crate) const UPDATED: char = 'u';

pub(crate) const WORD_BYTES: usize = 64;
pub(crate) const VALUE_BYTES: usize = 512;
/// PostgreSQL can index little more.
pub(crate) const TERM_BYTES: usize = 2400;

/// Where in an entry a word is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Name,
    Path,
    Columns,
    Description,
    Other,
}

impl Section {
    const ALL: [Self; 5] = [Self::Name, Self::Path, Self::Columns, Self::Description, Self::Other];

    pub(crate) fn letter(self) -> char {
        char::from(b'0' + self as u8)
    }

    pub(crate) fn of_term(term: &str) -> Self {
        Self::ALL.into_iter().find(|part| term.ends_with(part.letter())).unwrap_or(Self::Other)
    }
}

pub(crate) fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The term of the entries that have an aspect of this type.
pub(crate) fn aspect_term(aspect_type: &TypeName) -> String {
    format!("{ASPECT}{}", folded(aspect_type.as_str()))
}

/// What the terms of a field's values start with.
pub(crate) fn field_prefix(aspect_type: &str, field: &str) -> String {
    format!("{}{}{GAP}", type_prefix(aspect_type), folded(field))
}

/// What the terms of all of a type's values start with.
pub(crate) fn type_prefix(aspect_type: &str) -> String {
    format!("{VALUE}{}{GAP}", folded(aspect_type))
}

pub(crate) fn text_value(text: &str) -> String {
    cut(&folded(text), VALUE_BYTES).into()
}

/// Spells a number so that numbers sort as their texts do.
pub(crate) fn number(number: f64) -> String {
    // Adding zero makes -0 into 0.
    let bits = (number + 0.0).to_bits();
    format!("{:016x}", if bits >> 63 == 0 { bits | 1 << 63 } else { !bits })
}

pub(crate) fn time(time: jiff::Timestamp) -> String {
    utc_time(Offset::UTC.to_datetime(time))
}

pub(crate) fn utc_time(time: DateTime) -> String {
    let microseconds = time.duration_since(date(1970, 1, 1).into()).as_micros() as i64;
    format!("{:016x}", microseconds.cast_unsigned() ^ 1 << 63)
}

/// A search of the index: the terms from `from` up to `to` whose text after the first `skip` bytes
/// passes `test`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Lookup {
    pub(crate) from: String,
    pub(crate) to: String,
    skip: usize,
    test: Test,
}

#[derive(Debug, Clone, PartialEq)]
enum Test {
    Any,
    Matches(Pattern),
    /// The part before the gap matches the first, and the part after it the second.
    Label(Pattern, Pattern),
}

impl Lookup {
    pub(crate) fn prefix(prefix: &str) -> Self {
        Self::between(prefix, Bound::Unbounded, Bound::Unbounded)
    }

    pub(crate) fn exact(term: &str) -> Self {
        Self::between(cut(term, TERM_BYTES), Bound::Unbounded, Bound::Included(String::new()))
    }

    /// The terms that are `prefix` and then something within the bounds.
    pub(crate) fn between(prefix: &str, low: Bound<String>, high: Bound<String>) -> Self {
        let from = match low {
            Bound::Included(low) => format!("{prefix}{low}"),
            Bound::Excluded(low) => format!("{prefix}{low}{GAP}"),
            Bound::Unbounded => prefix.into(),
        };
        let to = match high {
            Bound::Included(high) => format!("{prefix}{high}{GAP}"),
            Bound::Excluded(high) => format!("{prefix}{high}"),
            Bound::Unbounded => format!("{prefix}{}", char::MAX),
        };
        Self { from, to, skip: prefix.len(), test: Test::Any }
    }

    /// The terms that are `prefix` and then something that matches.
    pub(crate) fn matching(prefix: &str, pattern: Pattern) -> Self {
        match pattern.whole_text() {
            Some(text) => Self::exact(&format!("{prefix}{}", cut(text, VALUE_BYTES))),
            None => Self { test: Test::Matches(pattern), ..Self::prefix(prefix) },
        }
    }

    pub(crate) fn label(key: Pattern, value: Pattern) -> Self {
        match key.whole_text() {
            Some(key) => Self::matching(&format!("{LABEL}{key}{GAP}"), value),
            None => Self { test: Test::Label(key, value), ..Self::prefix(&LABEL.to_string()) },
        }
    }

    /// Whether it asks for an aspect of this type, or for its values.
    pub(crate) fn is_about(&self, aspect_type: &TypeName) -> bool {
        self.from == aspect_term(aspect_type)
            || self.from.starts_with(&type_prefix(aspect_type.as_str()))
    }

    pub(crate) fn is_of_values(&self) -> bool {
        self.from.starts_with(VALUE)
    }

    /// Whether a term of its range is wanted, or may be.
    pub(crate) fn accepts(&self, term: &str) -> bool {
        self.passes(term) || self.cannot_judge(term)
    }

    /// Whether a term's value was cut short in the index, so that only the stored entry can tell if
    /// it matches.
    pub(crate) fn cannot_judge(&self, term: &str) -> bool {
        let is_cut = term.len() + char::MAX.len_utf8() > self.skip + VALUE_BYTES;
        is_cut && self.is_of_values() && self.test != Test::Any
    }

    pub(crate) fn finds(&self, term: &str) -> bool {
        (&*self.from..&*self.to).contains(&term) && self.passes(term)
    }

    fn passes(&self, term: &str) -> bool {
        let rest = term.get(self.skip..).unwrap_or_default();
        match &self.test {
            Test::Any => true,
            Test::Matches(pattern) => pattern.matches(rest),
            Test::Label(key, value) => rest
                .split_once(GAP)
                .is_some_and(|found| key.matches(found.0) && value.matches(found.1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelled_in_their_order() {
        let spelled = [f64::MIN, -2.5, -1.0, -1e-300, 0.0, 1e-300, 1.0, 10.0, f64::MAX].map(number);
        assert!(spelled.is_sorted_by(|a, b| a < b));
        assert_eq!(number(-0.0), number(0.0));
    }
}
