//! Text as the index sees it: words, folded to lower case without accents.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Separates the parts of a term, and the names in a line of names. Folded text never holds it.
pub(crate) const GAP: char = '\u{1}';

/// A run of letters and digits, folded.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Word {
    pub(crate) whole: String,
    /// The words that it is made of, if it is in camel case.
    pub(crate) pieces: Vec<String>,
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = Word> {
    runs(text).map(|run| Word {
        whole: folded(run),
        pieces: pieces(run).into_iter().map(folded).collect(),
    })
}

/// The words of `text`, with its pieces in place of each that is in camel case.
pub(crate) fn smallest_words(text: &str) -> impl Iterator<Item = String> {
    words(text).flat_map(|word| if word.pieces.is_empty() { vec![word.whole] } else { word.pieces })
}

/// Every word of `text`, and every piece of one that is in camel case. They are not yet folded.
pub(crate) fn words_and_pieces(text: &str) -> impl Iterator<Item = &str> {
    runs(text).flat_map(|run| std::iter::once(run).chain(pieces(run)))
}

/// The words run together, so that `customer id`, `customer_id` and `customerId` are equal.
pub(crate) fn squashed(text: &str) -> String {
    runs(text).map(folded).collect()
}

pub(crate) fn folded(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    push_folded(&mut out, text);
    out
}

/// Control characters become spaces, which leaves them free to separate the parts of the index.
pub(crate) fn push_folded(out: &mut String, text: &str) {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        let start = out.len();
        out.push_str(text);
        out[start..].make_ascii_lowercase();
    } else {
        // Only the accents of Latin, Greek and Cyrillic: in other scripts a mark makes another letter.
        let plain = text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c));
        out.extend(
            plain.nfc().flat_map(char::to_lowercase).map(|c| if c.is_control() { ' ' } else { c }),
        );
    }
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && (c.is_ascii() || !is_combining_mark(c)))
        .filter(|run| !run.is_empty())
}

/// `HTTPStatusCode` gives `HTTP`, `Status` and `Code`. A plain word gives nothing.
fn pieces(run: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut previous = None::<char>;
    for (at, character) in run.char_indices() {
        if character.is_uppercase()
            && let Some(previous) = previous
            && (!previous.is_uppercase()
                || run[at..].chars().nth(1).is_some_and(char::is_lowercase))
        {
            pieces.push(&run[start..at]);
            start = at;
        }
        previous = Some(character);
    }
    if start > 0 {
        pieces.push(&run[start..]);
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_in_every_style() {
        for (text, expected) in [
            ("customer_id", "customer id "),
            ("customerId", "customerid customer id "),
            ("HTTPStatus2Code", "httpstatus2code http status2 code "),
            ("Numéro de RÉSERVATION", "numero de reservation "),
            ("注文 (order)", "注文 order "),
        ] {
            let out: String = words_and_pieces(text).map(|word| folded(word) + " ").collect();
            assert_eq!(out, expected);
        }
    }
}
