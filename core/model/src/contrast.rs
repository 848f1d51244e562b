//! Where two texts differ, so that the changes to a long one can be shown in little room.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// The fewest and the most characters of what did not change that are kept on each side of a change.
const LEAST_CONTEXT: usize = 12;
const CONTEXT: usize = 60;
/// An excerpt has this many changes at most, and counts the others.
const CHANGES: usize = 100;
/// Huge texts with little in common are slow to compare. After this long, the rest is one change.
const PATIENCE: Duration = Duration::from_secs(1);

/// Two texts, split into what they share and what differs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contrast<'a> {
    /// Each change, after the text that both have before it.
    changes: Vec<(&'a str, [&'a str; 2])>,
    /// What both end with.
    end: &'a str,
}

/// A part of two texts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Passage<'a> {
    /// What both have. An ellipsis stands for what is far from any change.
    Shared(String),
    /// What the old and the new text have here, in whole words.
    Changed([&'a str; 2]),
}

impl<'a> Contrast<'a> {
    /// Compares two texts word by word.
    pub fn new(old: &'a str, new: &'a str) -> Self {
        let mut changes = Vec::new();
        let mut shared_from = 0;
        for [in_old, in_new] in changed_ranges(old, new) {
            let before = &old[shared_from..in_old.start];
            shared_from = in_old.end;
            changes.push((before, [&old[in_old], &new[in_new]]));
        }
        Self { changes, end: &old[shared_from..] }
    }

    /// Every change, and the text near it.
    pub fn passages(&self) -> Vec<Passage<'a>> {
        self.passages_with(CONTEXT)
    }

    fn passages_with(&self, context: usize) -> Vec<Passage<'a>> {
        let mut all = Vec::new();
        for (before, sides) in &self.changes {
            let head = if all.is_empty() { 0 } else { context };
            all.push(Passage::Shared(ends(before, head, context)));
            all.push(Passage::Changed(*sides));
        }
        all.push(Passage::Shared(ends(self.end, context, 0)));
        all.retain(|passage| !matches!(passage, Passage::Shared(text) if text.is_empty()));
        all
    }

    /// The old and the new text, whole if both fit in so many characters. Otherwise each is cut
    /// down to the places where they differ. Those share the room, but each gets enough to be read.
    pub fn excerpts(old: &str, new: &str, characters: usize) -> [String; 2] {
        if [old, new].iter().all(|text| text.chars().nth(characters).is_none()) {
            return [old.into(), new.into()];
        }
        let mut contrast = Contrast::new(old, new);
        let note;
        if contrast.changes.len() > CHANGES {
            // The note takes the last change's place, so that an excerpt of excerpts keeps it.
            note = format!("[{} more changes]", contrast.changes.len() - (CHANGES - 1));
            contrast.changes.truncate(CHANGES);
            contrast.changes[CHANGES - 1].1 = ["", &note];
            contrast.end = "";
        }
        let half = (characters / contrast.changes.len().max(1) / 2).max(LEAST_CONTEXT);
        let passages = contrast.passages_with(half.min(CONTEXT));
        [0, 1].map(|side| {
            let text = |passage: &Passage<'_>| match passage {
                Passage::Shared(text) => text.clone(),
                Passage::Changed(sides) => ends(sides[side], half, half),
            };
            passages.iter().map(text).collect()
        })
    }
}

/// The bytes of each change, in the old text and in the new. Changes that are close together are one.
fn changed_ranges(old: &str, new: &str) -> Vec<[Range<usize>; 2]> {
    let [old_words, new_words] = [old, new].map(words);
    let deadline = Some(Instant::now() + PATIENCE);
    let mut changes: Vec<[Range<usize>; 2]> = Vec::new();
    let mut old_at = 0;
    let mut new_at = 0;
    for step in capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, deadline) {
        let bytes = |words: &[&str]| words.iter().map(|word| word.len()).sum::<usize>();
        let in_old = old_at..old_at + bytes(&old_words[step.old_range()]);
        let in_new = new_at..new_at + bytes(&new_words[step.new_range()]);
        old_at = in_old.end;
        new_at = in_new.end;
        match changes.last_mut() {
            _ if step.tag() == DiffTag::Equal => {}
            Some([last_old, last_new])
                if old[last_old.end..in_old.start].chars().count() < LEAST_CONTEXT =>
            {
                last_old.end = old_at;
                last_new.end = new_at;
            }
            _ => changes.push([in_old, in_new]),
        }
    }
    changes
}

/// Runs of letters and digits, and each other character alone. A long run is taken character by
/// character, as some scripts put no spaces between words.
fn words(text: &str) -> Vec<&str> {
    const LONGEST: usize = 30;
    let mut all = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|it: char| !it.is_alphanumeric()).unwrap_or(rest.len());
        let (run, after) = rest.split_at(length.max(first.len_utf8()));
        match run.chars().nth(LONGEST) {
            Some(_) => all.extend(run.split_inclusive(|_| true)),
            None => all.push(run),
        }
        rest = after;
    }
    all
}

/// So many characters from the start and from the end, with an ellipsis for what is between them.
fn ends(text: &str, head: usize, tail: usize) -> String {
    let count = text.chars().count();
    if count <= head + tail + 1 {
        return text.into();
    }
    text.chars().take(head).chain(['…']).chain(text.chars().skip(count - tail)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(old: &str, new: &str) -> String {
        let text = |passage| match passage {
            Passage::Shared(text) => text,
            Passage::Changed([old, new]) => format!("[{old}|{new}]"),
        };
        Contrast::new(old, new).passages().into_iter().map(text).collect()
    }

    #[test]
    fn the_words_that_differ_are_set_apart() {
        for (old, new, expected) in [
            ("net of tax, daily", "net of VAT, daily", "net of [tax|VAT], daily"),
            ("a b", "a b b", "a b[| b]"),
            ("Größe", "Grüße", "[Größe|Grüße]"),
            ("", "new", "[|new]"),
            ("red or blue", "pink or green", "[red or blue|pink or green]"),
            ("net, and kept for 30", "gross, and kept for 90", "[net|gross], and kept for [30|90]"),
        ] {
            assert_eq!(marked(old, new), expected);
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

    #[test]
    fn excerpts_have_each_change_up_to_a_limit_and_count_the_rest() {
        let text = |word: &str, count| -> String {
            (0..count)
                .map(|at| format!("{word}{at} is in the long sentence number {at}. "))
                .collect()
        };
        for (count, shown) in [(2, 2), (100, 100), (130, 99)] {
            let logged = Contrast::excerpts(&text("old", count), &text("new", count), 2000);
            let printed = Contrast::excerpts(&logged[0], &logged[1], 200);
            for [old, new] in [logged, printed] {
                assert_eq!([old.matches("old").count(), new.matches("new").count()], [shown; 2]);
                assert_eq!(new.ends_with("[31 more changes]"), count > shown, "{new}");
                assert!(new.chars().count() <= 5000);
            }
        }
    }
}
