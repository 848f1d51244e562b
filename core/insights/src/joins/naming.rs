//! What the names of tables and columns say about keys.

use crate::table::{Class, Column};
use crate::words::{abbreviates, is_digits, numberless, same};
use crate::writing::is_amount_word;

/// The word by which a column says that it identifies something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Marker {
    Id,
    Code,
    Number,
    Name,
}

fn marker(word: &str) -> Option<Marker> {
    Some(match word {
        "id" | "key" | "sk" | "pk" | "fk" | "uuid" | "guid" | "uid" | "ref" | "hk" | "via" => {
            Marker::Id
        }
        "code" | "cd" | "cod" => Marker::Code,
        "no" | "num" | "number" | "nbr" | "nr" => Marker::Number,
        "name" => Marker::Name,
        _ => return None,
    })
}

/// Words that end as a marker does, and are whole.
const WHOLE_WORDS: &str = "paid unpaid prepaid valid invalid void avoid grid android hybrid liquid fluid \
    rapid solid acid bid mid said monkey turkey hockey hotkey unicode encode decode barcode zipcode postcode \
    passcode geocode casino piano enum platinum";

/// Words around a table's name that say what kind of table it is, not what it holds.
const LEADING_NOISE: &str =
    "t tb tbl table d dim dimension f fct fact stg staging raw src lk lkp lu ref mst v vw hub";
const TRAILING_NOISE: &str =
    "t tbl table dim dimension fact master mst lookup lu ref header hdr head entity base";

/// What tells two like columns apart, as in `team_1` and `end_a`.
fn is_ordinal(word: &str) -> bool {
    is_digits(word) || word == "a" || word == "b"
}

pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// A column's name, taken apart: `ws_ship_addr_sk` is a free `ws`, the stem and a marker.
#[derive(Debug)]
pub(crate) struct ColumnName {
    /// What it identifies, after any role.
    pub(crate) stem: Vec<String>,
    /// How many of the stem's first words only say which table the column is in.
    pub(crate) free: usize,
    pub(crate) marker: Option<Marker>,
    pub(crate) marker_word: String,
    /// Whether a number or a role follows, as in `user_id_2`.
    pub(crate) qualified: bool,
}

impl ColumnName {
    pub(super) fn read(words: &[String], prefix: Option<&str>) -> Self {
        let mut stem = words.to_vec();
        let mut qualified = false;
        while stem.len() > 1 && stem.pop_if(|last| is_ordinal(last)).is_some() {
            qualified = true;
        }
        let mut marker_word = String::new();
        if stem.len() > 1 && is_in("id fk pk cod", &stem[0]) {
            marker_word = stem.remove(0);
        }
        if stem.len() > 2 {
            marker_word = stem.pop_if(|last| last == "fk").unwrap_or(marker_word);
        }
        // Alone, `uid` is as likely a user's id.
        let may_end = marker_word.is_empty() && stem != ["uid"] || stem.len() > 1;
        if let Some(last) = stem.pop_if(|last| may_end && marker(last).is_some()) {
            marker_word = last;
        } else if let Some(at) = stem.iter().rposition(|word| word == "id").filter(|at| *at > 0) {
            (marker_word, qualified) = (stem.split_off(at).swap_remove(0), true);
        } else if let Some(last) =
            stem.last_mut().filter(|last| marker_word.is_empty() && !is_in(WHOLE_WORDS, last))
            && let Some(end) = ["id", "key", "code", "number", "num", "no"]
                .iter()
                .find(|end| last.len() > end.len() && last.ends_with(*end))
        {
            marker_word = last.split_off(last.len() - end.len());
        }
        while stem.len() > 1 + usize::from(prefix.is_some())
            && stem.pop_if(|last| is_ordinal(last)).is_some()
        {
            qualified = true;
        }
        let free = usize::from(stem.len() > 1 && prefix == Some(&stem[0]));
        Self { stem, free, marker: marker(&marker_word), marker_word, qualified }
    }

    /// The stem, without the table's prefix.
    pub(crate) fn own_stem(&self) -> &[String] {
        &self.stem[self.free..]
    }

    /// Whether it is an id, a code or a number.
    pub(crate) fn is_marked(&self) -> bool {
        self.marker.is_some_and(|marker| marker != Marker::Name)
    }

    /// Whether it reads as a count or an amount, as `orders` and `discount` do.
    pub(super) fn is_amount(&self) -> bool {
        let is_plural =
            |word: &str| word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us");
        !self.is_marked()
            && self.stem.last().is_some_and(|last| is_plural(last) || is_amount_word(last))
    }

    /// Whether two columns of different tables have, in effect, one name.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.marker == other.marker && same(self.own_stem(), other.own_stem())
    }
}

/// Whether a column is named like a key, or like a reference to one.
pub(crate) fn looks_like_key(column: &Column) -> bool {
    column.class != Class::Boolean && ColumnName::read(&column.words, None).is_marked()
}

/// How far a key's name is that of its table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    None,
    /// `pub` in `pub_info`: a table about the thing, perhaps not of it.
    Start,
    /// `territory` in `sales_territory`.
    End,
    Abbreviation,
    Same,
}

/// A table's name, taken apart.
#[derive(Debug)]
pub(crate) struct TableName {
    pub(crate) words: Vec<String>,
    /// Without the words that say what kind of table it is, or whose.
    pub(crate) core: Vec<String>,
    /// What the names of its columns start with, if that stands for the table.
    pub(super) prefix: Option<String>,
}

impl TableName {
    /// `shared` is a word that most of the namespace's tables start with.
    pub(super) fn read(words: Vec<String>, shared: Option<&str>, columns: &[Column]) -> Self {
        let mut core = &words[..];
        while let [first, rest @ ..] = core
            && !rest.is_empty()
            && (is_in(LEADING_NOISE, first) || shared == Some(first))
        {
            core = rest;
        }
        if let [rest @ .., last] = core
            && !rest.is_empty()
            && is_in(TRAILING_NOISE, last)
        {
            core = rest;
        }
        let starts = || {
            columns.iter().filter(|column| column.words.len() > 1).map(|column| &column.words[0])
        };
        let is_prefix = |start: &&String| {
            let mut letters = core.iter().flat_map(|word| word.chars());
            start.len() <= 4
                && core.first().is_some_and(|first| first.chars().next() == start.chars().next())
                && (start.len() < 3 || start.chars().all(|c| letters.any(|own| own == c)))
                && starts().filter(|other| other == start).count() * 5
                    >= (columns.len() * 4).max(10)
        };
        Self { prefix: starts().next().filter(is_prefix).cloned(), core: core.to_vec(), words }
    }

    pub(crate) fn likeness(&self, name: &ColumnName) -> Likeness {
        let stem = name.own_stem();
        if stem.is_empty()
            || [stem, &name.stem]
                .iter()
                .any(|stem| same(stem, &self.words) || same(stem, &self.core))
        {
            return Likeness::Same;
        }
        let short = stem.concat();
        let core = &self.core[..];
        let fits = |words: &[String]| {
            same(stem, words)
                || abbreviates(&short, words)
                || matches!(words, [only] if only.len() > 2 && abbreviates(&numberless(only), stem))
        };
        if self.prefix.as_ref() == Some(&short) || fits(core) {
            Likeness::Abbreviation
        } else if (1..core.len()).any(|at| fits(&core[at..]))
            || short.len() > 3 && numberless(&core.concat()).ends_with(&numberless(&short))
        {
            Likeness::End
        } else if (1..core.len()).any(|at| fits(&core[..at])) {
            Likeness::Start
        } else {
            Likeness::None
        }
    }
}
