//! Where two texts differ, so that a change to a long one can be shown in little room.

use crate::invalid::clip_to;

/// How many characters of what did not change an excerpt keeps on each side.
const CONTEXT: usize = 60;

/// Two texts, split into what they start with, what differs, and what they end with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contrast<'a> {
    /// What both start with. If that is long, only its end, after an ellipsis.
    pub start: String,
    /// What the old and the new text have in between, in whole words.
    pub middles: [&'a str; 2],
    /// What both end with. If that is long, only its start, before an ellipsis.
    pub end: String,
}

impl<'a> Contrast<'a> {
    /// Compares two texts word by word from both ends.
    pub fn new(old: &'a str, new: &'a str) -> Self {
        let start = shared_bytes(words(old), words(new));
        let rests = [&old[start..], &new[start..]];
        let end = shared_bytes(words(rests[0]).rev(), words(rests[1]).rev());
        Self {
            start: tail(&old[..start]),
            middles: rests.map(|rest| &rest[..rest.len() - end]),
            end: clip_to(&old[old.len() - end..], CONTEXT),
        }
    }

    /// The old and the new text, whole if both fit in so many characters. Otherwise each is cut
    /// down to about that many, round the place where they differ.
    pub fn excerpts(old: &str, new: &str, characters: usize) -> [String; 2] {
        if [old, new].iter().all(|text| text.chars().nth(characters).is_none()) {
            return [old.into(), new.into()];
        }
        let Contrast { start, middles, end } = Contrast::new(old, new);
        middles.map(|middle| format!("{start}{}{end}", clip_to(middle, characters)))
    }
}

/// Runs of letters and digits, and each other character alone. A long run is cut into pieces, as
/// some scripts put no spaces between words.
fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    const LONGEST: usize = 30;
    let mut all = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest.chars().take(LONGEST).take_while(|character| character.is_alphanumeric());
        let length = word.map(char::len_utf8).sum::<usize>().max(first.len_utf8());
        all.push(&rest[..length]);
        rest = &rest[length..];
    }
    all.into_iter()
}

fn shared_bytes<'t>(
    old: impl Iterator<Item = &'t str>,
    new: impl Iterator<Item = &'t str>,
) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).map(|(word, _)| word.len()).sum()
}

fn tail(text: &str) -> String {
    match text.char_indices().nth_back(CONTEXT) {
        Some((at, _)) if at > 0 => format!("…{}", &text[at..]),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_that_differ_are_set_apart() {
        for (old, new, start, middles, end) in [
            ("net of tax, daily", "net of VAT, daily", "net of ", ["tax", "VAT"], ", daily"),
            ("a b", "a b b", "a b", ["", " b"], ""),
            ("Größe", "Grüße", "", ["Größe", "Grüße"], ""),
            ("", "new", "", ["", "new"], ""),
        ] {
            let expected = Contrast { start: start.into(), middles, end: end.into() };
            assert_eq!(Contrast::new(old, new), expected);
        }
    }

    #[test]
    fn excerpts_differ_wherever_the_texts_do() {
        for filler in ["word ", "語"] {
            for (before, after) in [(0, 3000), (1500, 1500), (3000, 0)] {
                let text =
                    |word| format!("{}{word}{}", filler.repeat(before), filler.repeat(after));
                let [old, new] = Contrast::excerpts(&text("old"), &text("new"), 200);
                assert!(old.contains("old") && new.contains("new"), "{old}\n{new}");
                assert!(old.chars().count() < 400);
            }
        }
    }
}
