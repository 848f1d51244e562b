//! What a name or a text value is compared with: a substring, the whole, or the whole with `*` in it.

use wildmatch::WildMatchPattern;

use super::words::{GAP, folded};

/// A question mark stands for itself. Folded text has no NUL, so nothing is a wildcard for one character.
type Wildcard = WildMatchPattern<'*', '\0'>;

/// It is folded, and so must be what it is compared with.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Pattern {
    Substring(String),
    Whole(String),
    Wildcard(Wildcard),
}

impl Pattern {
    /// The value of a condition. `is_exact` says that its operator is `=`.
    pub(crate) fn new(value: &str, is_exact: bool) -> Self {
        match folded(value) {
            text if text.contains('*') => Self::Wildcard(Wildcard::new(&text)),
            text if is_exact => Self::Whole(text),
            text => Self::Substring(text),
        }
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        match self {
            Self::Substring(part) => text.contains(part),
            Self::Whole(whole) => text == whole,
            Self::Wildcard(wildcard) => wildcard.matches(text),
        }
    }

    /// The one text that matches, if only one does.
    pub(crate) fn whole_text(&self) -> Option<&str> {
        if let Self::Whole(text) = self { Some(text) } else { None }
    }

    /// What a line of names must hold if one of them matches. A line has a gap around each name.
    pub(crate) fn needle(&self) -> String {
        match self {
            Self::Substring(part) => part.clone(),
            Self::Whole(whole) => format!("{GAP}{whole}{GAP}"),
            Self::Wildcard(wildcard) => wildcard
                .pattern()
                .split('*')
                .max_by_key(|part| part.len())
                .unwrap_or_default()
                .into(),
        }
    }

    /// Whether a name matches, in a line that holds the needle. Of an id, which is a path, only the
    /// last part counts, unless the pattern is a path too.
    pub(crate) fn matches_line(&self, line: &[u8], is_id: bool) -> bool {
        let Self::Wildcard(wildcard) = self else { return true };
        let names = String::from_utf8_lossy(line);
        let takes_leaf = is_id && !wildcard.pattern_chars().contains(&'/');
        names.split(GAP).filter(|name| !name.is_empty()).any(|name| {
            let leaf = name.rsplit('/').next().filter(|_| takes_leaf);
            wildcard.matches(leaf.unwrap_or(name))
        })
    }
}
