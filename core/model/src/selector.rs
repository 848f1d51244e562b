//! How a person names an entry or a column: `orders`, `shop.public.orders@total`, or a full name.

use std::str::FromStr;

use crate::{ColumnPath, EntryName, GroupName, Invalid, dotted};

/// An entry or a source, and perhaps a column, as typed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selector {
    /// What stands before any `@`.
    pub target: Target,
    /// What stands after it.
    pub column: ColumnPath,
}

/// The part of a [`Selector`] that names an entry or a source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// A group's full name.
    Group(GroupName),
    /// An entry's full name. Its id may hold a `@`, so a column is split off only on look-up.
    Entry(EntryName),
    /// A source's name, or the tail of a dotted name with or without its source in front.
    Dotted(Vec<String>),
}

impl FromStr for Selector {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if text.starts_with("projects/") && text.contains("/entryGroups/") {
            let target = match text.parse() {
                Ok(group) => Target::Group(group),
                Err(_) => Target::Entry(text.parse()?),
            };
            return Ok(Self { target, column: ColumnPath::default() });
        }
        let (entry, column) = dotted::split_once(text, '@');
        Ok(Self {
            target: Target::Dotted(dotted::split(entry)?),
            column: column.map(str::parse).transpose()?.unwrap_or_default(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_quote_dots_and_at_signs() {
        let selector: Selector = "shop.`a.b@c`@address.`zip.code`".parse().unwrap();
        assert_eq!(selector.target, Target::Dotted(vec!["shop".into(), "a.b@c".into()]));
        assert_eq!(selector.column, ColumnPath::of(["address", "zip.code"]));
    }

    #[test]
    fn malformed_selectors_are_refused() {
        for text in ["", "a..b", "a.`b", "a`b`", "a@", "`a`b`"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
