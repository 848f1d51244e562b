//! Questions in plain English: which words say nothing, and what is left of the others.

use rust_stemmers::{Algorithm, Stemmer};

use crate::index::words::smallest_words;

const STOP_WORDS: &str = "a about all am an any are as at be been by can could did do does each find for from get give had \
    has have how i in into is it its list many me much my of on our per show should some tell that the their them there these \
    they this those to us was we were what when where which who whom whose why will with would you your";

/// These say nothing in a question, but don't make one of a query.
const FILLERS: &str = "and or not s t table tables column columns field fields data dataset datasets entry entries information \
    contain contains containing hold holds keep kept store stored stores";

const DENIALS: &str = "no not without lack lacks lacking";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub(super) fn is_stop_word(word: &str) -> bool {
    is_in(STOP_WORDS, word)
}

/// The stems of what a question asks for, and of what follows a word such as `without`.
pub(super) fn wanted_and_denied(typed: &[&str]) -> [Vec<(String, String)>; 2] {
    let denies =
        |word: &&str| is_in(DENIALS, word) || word.ends_with("n't") || word.ends_with("n’t");
    let (before, after) = typed.split_at(typed.iter().position(denies).unwrap_or(typed.len()));
    match stems(&after.get(1..).unwrap_or_default().join(" ")) {
        denied if denied.is_empty() => [stems(&typed.join(" ")), denied],
        denied => [stems(&before.join(" ")), denied],
    }
}

/// The words of a question that matter, each cut to the start that its other forms share.
fn stems(text: &str) -> Vec<(String, String)> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut stems: Vec<(String, String)> = Vec::new();
    for word in smallest_words(text).filter(|word| !is_stop_word(word) && !is_in(FILLERS, word)) {
        // A stem may end in a letter that its words lack, as `categori` and `price` do.
        let stem = stemmer.stem(&word);
        let start = stem.strip_suffix(['i', 'e']).filter(|start| start.len() > 3).unwrap_or(&stem);
        let start = if start.len() > 2 && word.starts_with(start) {
            start.to_owned()
        } else {
            word.clone()
        };
        if stems.iter().all(|(_, known)| *known != start) {
            stems.push((word, start));
        }
    }
    stems
}
