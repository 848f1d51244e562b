//! Finding the tables that a word may stand for, at a cost that does not grow with their number.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::keys::{Basis, Shape};
use super::naming::{Likeness, Marker, is_in};
use crate::Table;
use crate::table::Class;
use crate::words::{abbreviates, is_vowel, numberless, spellings};

/// A word that fits more tables than this, even within one namespace, picks out none.
const CROWD: usize = 40;
const ABBREVIATION_CROWD: usize = 400;

/// In fewer rows, any column may be unique by chance.
const ENOUGH_ROWS: u64 = 20;

/// Names that any table may give a key, and that so point to none.
const GENERIC_KEYS: &str = "name title label slug type kind value version token hash path url description \
    abbreviation status state date time timestamp position rank level index";
/// What any table may call the ids of its own rows.
const ROW_WORDS: &str = "row rec record sys surrogate";
/// Words that may follow a thing's name in that of its table.
const TRAILERS: &str = "info data list detail details type types code codes definition def profile";

/// Why a word may stand for a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Alias {
    Whole,
    /// The name without its noise.
    Core,
    /// The end of the name, after so many words.
    Tail(usize),
    /// The name without a last word such as `info`.
    Head,
    /// The name of its key.
    Key(Likeness),
    /// The name of another column that identifies its rows.
    Alternate,
}

type Index<K, V> = HashMap<K, Vec<(usize, V)>>;

/// A name that may be abbreviated.
struct Long<'a> {
    words: &'a [String],
    /// Its words run together, in the singular.
    whole: String,
}

pub(super) struct Directory<'a> {
    shapes: &'a [Shape],
    aliases: Index<String, Alias>,
    /// By the first two letters that an abbreviation may have.
    starts: Index<[u8; 2], Long<'a>>,
    /// Key columns, by the hashes of their values.
    values: Index<u32, usize>,
    /// Tables with composite keys, by the name of each key's last column.
    composites: Index<String, ()>,
    /// How many tables' names start with each word.
    first_words: HashMap<&'a str, usize>,
}

impl<'a> Directory<'a> {
    pub(super) fn new(tables: &[Table], shapes: &'a [Shape]) -> Self {
        let mut directory = Self {
            shapes,
            aliases: Index::default(),
            starts: Index::default(),
            values: Index::default(),
            composites: Index::default(),
            first_words: HashMap::default(),
        };
        let mut order: Vec<usize> = (0..shapes.len()).collect();
        order.sort_by_key(|at| shapes[*at].namespace);
        for at in order {
            directory.add_names(at);
            directory.add_keys(at, &tables[at]);
        }
        directory
    }

    fn add(&mut self, words: &[String], table: usize, alias: Alias) {
        for spelling in spellings(words) {
            self.aliases.entry(spelling).or_default().push((table, alias));
        }
    }

    fn add_names(&mut self, at: usize) {
        let name = &self.shapes[at].name;
        let Some(first) = name.core.first() else { return };
        *self.first_words.entry(first).or_default() += 1;
        self.add(&name.words, at, Alias::Whole);
        if name.core != name.words {
            self.add(&name.core, at, Alias::Core);
        }
        for dropped in name.core.len().saturating_sub(3).max(1)..name.core.len() {
            self.add(&name.core[dropped..], at, Alias::Tail(dropped));
        }
        if let [head @ .., last] = &name.core[..]
            && !head.is_empty()
            && is_in(TRAILERS, last)
        {
            self.add(head, at, Alias::Head);
        }
        self.add_starts(&name.core, at);
    }

    fn add_starts(&mut self, words: &'a [String], table: usize) {
        let Some((initial, rest)) = words.first().and_then(|first| first.as_bytes().split_first())
        else {
            return;
        };
        let consonants = rest.iter().filter(|c| !is_vowel(**c)).take(2);
        let next_word = words.get(1).map(|word| &word.as_bytes()[0]);
        let seconds: BTreeSet<&u8> =
            rest.first().into_iter().chain(consonants).chain(next_word).collect();
        seconds.into_iter().for_each(|second| {
            let long = Long { words, whole: numberless(&words.concat()) };
            self.starts.entry([*initial, *second]).or_default().push((table, long))
        });
    }

    fn add_keys(&mut self, at: usize, table: &Table) {
        let shape = &self.shapes[at];
        if let [_, .., last] = shape.key[..] {
            self.composites
                .entry(numberless(&shape.columns[last].own_stem().concat()))
                .or_default()
                .push((at, ()));
        }
        let named = shape.key.iter().copied().filter(|column| {
            shape.key.len() == 1 || shape.likeness(*column) >= Likeness::Abbreviation
        });
        for column in named {
            let name = &shape.columns[column];
            let likeness = shape.likeness(column);
            let is_calendar = shape.name.core.iter().any(|word| word == "calendar");
            let is_generic = !name.is_marked()
                && !is_calendar
                && matches!(name.own_stem(), [only] if is_in(GENERIC_KEYS, only));
            let is_own = name.own_stem().concat().len() == 1
                || matches!(name.own_stem(), [only] if is_in(ROW_WORDS, only));
            // A table that starts with two ids is more likely keyed by both.
            let is_doubtful = shape.basis == Basis::Named
                && shape.columns.get(1).is_none_or(|next| next.marker == Some(Marker::Id));
            let is_guess = (is_doubtful || is_own) && likeness < Likeness::End;
            if likeness == Likeness::End {
                self.add_starts(name.own_stem(), at);
            }
            if name.free > 0 && !is_guess {
                self.add(&name.stem, at, Alias::Key(likeness.max(Likeness::Abbreviation)));
            }
            if !name.stem.is_empty() && !is_generic && !is_guess {
                self.add(name.own_stem(), at, Alias::Key(likeness));
            }
        }
        // A table with a key that only numbers its rows may be referred to by another column.
        for (column, basis) in &shape.alternates {
            let name = &shape.columns[*column];
            let likeness = shape.likeness(*column);
            let is_sure = *basis == Basis::Declared
                || table.sample.as_ref().is_some_and(|sample| sample.scanned >= ENOUGH_ROWS);
            if name.is_marked()
                && name.own_stem().concat().len() > 1
                && (is_sure || likeness == Likeness::Abbreviation)
            {
                self.add(name.own_stem(), at, Alias::Alternate);
            }
        }
        let referable =
            shape.key.iter().copied().chain(shape.alternates.iter().map(|(column, _)| *column));
        for column in referable {
            let Some(sample) = &table.columns[column].sample else { continue };
            // Small numbers are in every key.
            let is_small = sample.numbers.as_ref().is_some_and(|numbers| numbers.min < Some(100.0));
            if !is_small && table.columns[column].class != Class::Moment {
                for hash in sample.sketch.iter().flat_map(|sketch| &sketch.hashes) {
                    self.values.entry(*hash).or_default().push((at, column));
                }
            }
        }
    }

    /// All of a list or, of a long one, the part in the namespace of `from`.
    fn near<'l, V>(
        &self,
        list: Option<&'l Vec<(usize, V)>>,
        from: usize,
        crowd: usize,
    ) -> &'l [(usize, V)] {
        let list = list.map_or(&[][..], Vec::as_slice);
        let home = self.shapes[from].namespace;
        if list.len() <= crowd {
            return list;
        }
        let before =
            |end: usize| list.partition_point(|(table, _)| self.shapes[*table].namespace < end);
        Some(&list[before(home)..before(home + 1)])
            .filter(|own| own.len() <= crowd)
            .unwrap_or_default()
    }

    pub(super) fn named(&self, words: &[String], from: usize) -> Vec<(usize, Alias)> {
        let found = spellings(words)
            .into_iter()
            .flat_map(|spelling| self.near(self.aliases.get(&spelling), from, CROWD));
        found.copied().collect()
    }

    /// The tables that have this very name.
    pub(super) fn called(
        &self,
        words: &[String],
        from: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        let is_name = |(_, alias): &(usize, Alias)| matches!(alias, Alias::Whole | Alias::Core);
        self.named(words, from).into_iter().filter(is_name).map(|(table, _)| table)
    }

    /// The tables whose names these words abbreviate, or spell out.
    pub(super) fn abbreviated(&self, words: &[String], from: usize) -> Vec<usize> {
        let short = words.concat();
        let Some(start) = short.as_bytes().first_chunk() else { return Vec::new() };
        let is_word = self.first_words.contains_key(short.as_str());
        let fits = |(_, Long { words: core, whole: own }): &&(usize, Long)| {
            // `order` is no abbreviation of `orderline`, where other names have `line` for a word.
            let is_compound = || {
                own.strip_prefix(&short)
                    .is_some_and(|rest| rest.len() > 3 && self.aliases.contains_key(rest))
            };
            let may_shorten = if core.len() > 1 { !is_word } else { short.len() > 2 };
            may_shorten && abbreviates(&short, core) && !is_compound()
                || (3..=short.len()).contains(&own.len()) && abbreviates(own, words)
        };
        let mut skeleton = short.bytes().skip(1).filter(|c| !is_vowel(*c));
        let other = skeleton.next().map(|second| [start[0], second]).filter(|other| other != start);
        let near = [*start]
            .into_iter()
            .chain(other)
            .flat_map(|start| self.near(self.starts.get(&start), from, ABBREVIATION_CROWD));
        near.filter(fits).map(|(table, _)| *table).collect()
    }

    /// The key columns that hold any of these values.
    pub(super) fn holding(&self, hashes: &[u32], from: usize) -> Vec<(usize, usize)> {
        let mut keys: Vec<_> = hashes
            .iter()
            .flat_map(|hash| self.near(self.values.get(hash), from, CROWD))
            .copied()
            .collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The tables whose composite keys end in a column with this stem.
    pub(super) fn keyed_by(&self, stem: &[String], from: usize) -> impl Iterator<Item = usize> {
        self.near(self.composites.get(&numberless(&stem.concat())), from, CROWD)
            .iter()
            .map(|(table, ())| *table)
    }

    /// Whether a word groups tables, as an application's label does, and is not itself one's name.
    pub(super) fn is_label(&self, word: &String, from: usize) -> bool {
        self.first_words.get(word.as_str()).is_some_and(|count| *count > 1)
            && self.called(std::slice::from_ref(word), from).next().is_none()
    }
}
