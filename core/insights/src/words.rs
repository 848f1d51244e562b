//! Names as words: splitting them, and telling when two spellings mean one thing.

use std::sync::LazyLock;

/// A fixed list of words, which is read when it is first used.
pub(crate) type Vocabulary = LazyLock<WordSet>;

/// Words in lower case, each in the singular and the plural.
pub(crate) struct WordSet(foldhash::HashSet<String>);

impl From<&str> for WordSet {
    fn from(words: &str) -> Self {
        Self(words.split_whitespace().map(numberless).collect())
    }
}

impl WordSet {
    pub(crate) fn has(&self, word: &str) -> bool {
        self.0.contains(&numberless(word))
    }
}

/// The words of a name in any style, in lower case. A run of digits is a word.
pub(crate) fn split(name: &str) -> Vec<String> {
    let characters: Vec<char> = name.chars().collect();
    let (mut words, mut word) = (Vec::new(), String::new());
    for (at, c) in characters.iter().enumerate() {
        let starts_word = at > 0 && {
            let before = characters[at - 1];
            let rest = &characters[at + 1..];
            // `IATACode` ends a word before its last capital, and `userIDs` does not.
            let ends_acronym =
                rest.first().is_some_and(|next| next.is_lowercase()) && rest != ['s'];
            c.is_numeric() != before.is_numeric()
                || c.is_uppercase() && (before.is_lowercase() || ends_acronym)
        };
        if (starts_word || !c.is_alphanumeric()) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if c.is_alphanumeric() {
            word.extend(c.to_lowercase());
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}

pub(crate) fn is_digits(word: &str) -> bool {
    word.chars().all(char::is_numeric)
}

const IRREGULAR: [(&str, &str); 10] = [
    ("people", "person"),
    ("children", "child"),
    ("indices", "index"),
    ("criteria", "criterion"),
    ("analyses", "analysis"),
    ("diagnoses", "diagnosis"),
    ("taxa", "taxon"),
    ("quizzes", "quiz"),
    ("shelves", "shelf"),
    ("leaves", "leaf"),
];

/// A form that a noun's singular and plural share. It need not be a word.
pub(crate) fn numberless(word: &str) -> String {
    fn without_s(word: &str) -> &str {
        word.strip_suffix('s').filter(|rest| rest.len() > 1 && !rest.ends_with('s')).unwrap_or(word)
    }
    let regular = IRREGULAR
        .iter()
        .find_map(|(plural, singular)| Some([word.strip_suffix(plural)?, singular].concat()));
    let word = without_s(regular.as_deref().unwrap_or(word));
    let softened = |rest: &&str| rest.len() > 2 && rest.ends_with(['s', 'x', 'h', 'z', 'i', 'o']);
    let word = word.strip_suffix('e').filter(softened).map_or(word, without_s);
    word.strip_suffix('y').map_or_else(|| word.into(), |rest| [rest, "i"].concat())
}

/// The forms to look words up by, so that `sales_orders`, `SaleOrder` and `salesorder` meet.
pub(crate) fn spellings(words: &[String]) -> Vec<String> {
    let mut forms = vec![numberless(&words.concat())];
    if words.len() > 1 {
        forms.push(words.iter().map(|word| numberless(word)).collect());
        forms.dedup();
    }
    forms
}

pub(crate) fn same(first: &[String], second: &[String]) -> bool {
    // No spelling changes the first letter, and most names differ there already.
    let initial = |words: &[String]| words.first().and_then(|word| word.chars().next());
    initial(first) == initial(second) && {
        let second = spellings(second);
        spellings(first).iter().any(|form| second.contains(form))
    }
}

pub(crate) fn is_vowel(c: u8) -> bool {
    b"aeiou".contains(&c)
}

/// Whether `short` abbreviates every one of `words` in turn: each by its start, and then perhaps
/// some of its later consonants, as `dept`, `cdemo` and `po` do.
pub(crate) fn abbreviates(short: &str, words: &[String]) -> bool {
    let short = short.as_bytes();
    // The lengths of `short` that the words so far can account for.
    let mut reached = u64::from(short.len() < 64);
    for word in words.iter().map(String::as_bytes) {
        let mut next = 0;
        for start in (0..short.len().min(64)).filter(|start| reached >> start & 1 == 1) {
            let rest = &short[start..];
            let shared = rest.iter().zip(word).take_while(|(a, b)| a == b).count();
            let mut later = word[shared..].iter();
            let consonants = rest[shared..]
                .iter()
                .take_while(|c| shared > 0 && !is_vowel(**c) && later.any(|own| own == *c))
                .count();
            (1..=shared + consonants).for_each(|length| next |= 1 << (start + length));
        }
        if next == 0 {
            return false;
        }
        reached = next;
    }
    !words.is_empty() && reached.checked_shr(short.len() as u32).is_some_and(|bits| bits & 1 == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_splits_alike() {
        for name in ["ship_to_ID2", "ShipToId2", "shipToID_2", "SHIP TO-ID 2"] {
            assert_eq!(split(name), ["ship", "to", "id", "2"], "{name}");
        }
        assert_eq!(split("IATACode"), ["iata", "code"]);
        assert_eq!(split("GrößeIDs"), ["größe", "ids"]);
    }

    #[test]
    fn plurals_meet_their_singulars() {
        let pairs = "status statuses, address addresses, category categories, movie movies, \
                     warehouse warehouses, box boxes, case cases, salesperson salespeople, db dbs, \
                     key keys, branch branches, hero heroes, bus buses, analysis analyses";
        for (singular, plural) in pairs.split(", ").filter_map(|pair| pair.split_once(' ')) {
            assert_eq!(numberless(singular), numberless(plural));
        }
        assert_ne!(numberless("state"), numberless("status"));
    }

    #[test]
    fn an_abbreviation_covers_every_word() {
        for (short, long, expected) in [
            ("dept", "department", true),
            ("acct", "accounts", true),
            ("po", "purchase_order", true),
            ("custaddr", "customer_address", true),
            ("cust", "customer_address", false),
            ("cost", "customer", false),
            ("date", "data", false),
        ] {
            assert_eq!(abbreviates(short, &split(long)), expected, "{short} {long}");
        }
    }
}
