//! What a query asks for, as ranking and the explanation of a match need it.

use super::condition::Condition;
use super::syntax::Tree;
use crate::data::search_document::NameKind;
use crate::index::terms::Lookup;
use crate::index::wildcard::Pattern;
use crate::index::words::smallest_words;

/// The words, names and look-ups that a query asks for. What it negates is left out.
#[derive(Default)]
pub(super) struct Wanted<'a> {
    pub(super) words: Vec<String>,
    /// The starts of those words that their other forms share.
    pub(super) stems: Vec<String>,
    pub(super) names: Vec<String>,
    pub(super) columns: Vec<&'a Pattern>,
    pub(super) lookups: Vec<&'a Lookup>,
}

impl<'a> Wanted<'a> {
    pub(super) fn add(&mut self, tree: &'a Tree<Condition>) {
        match tree {
            Tree::All(branches) | Tree::Any(branches) => {
                branches.iter().for_each(|branch| self.add(branch))
            }
            Tree::Item(Condition::Text(text)) => {
                for word in smallest_words(text) {
                    self.stems.push(word.clone());
                    self.words.push(word);
                }
            }
            Tree::Item(Condition::Question(stems)) => {
                self.words.extend(stems.iter().map(|(word, _)| word.clone()));
                self.stems.extend(stems.iter().map(|(_, stem)| stem.clone()));
            }
            Tree::Item(Condition::Name(kinds, pattern)) if kinds.contains(&NameKind::Columns) => {
                self.columns.push(pattern)
            }
            Tree::Item(Condition::Name(_, pattern)) => self.names.push(pattern.needle()),
            Tree::Item(Condition::Terms(lookups)) => self.lookups.extend(lookups),
            _ => {}
        }
    }
}
