//! Which of a table's columns are amounts, categories, dates and labels.

use super::Graph;
use crate::table::{Class, Column};
use crate::words::{abbreviates, numberless, same};

const TOTALS: [&str; 19] = [
    "amount", "amt", "total", "subtotal", "quantity", "qty", "count", "revenue", "sales", "profit",
    "tax", "fee", "freight", "paid", "units", "points", "clicks", "views", "spend",
];
const RATES: [&str; 19] = [
    "bytes",
    "price",
    "cost",
    "rate",
    "score",
    "rating",
    "stars",
    "salary",
    "balance",
    "discount",
    "weight",
    "duration",
    "seconds",
    "milliseconds",
    "length",
    "size",
    "population",
    "age",
    "distance",
];
const NO_AMOUNTS: [&str; 14] = [
    "lat",
    "latitude",
    "lon",
    "lng",
    "long",
    "longitude",
    "year",
    "zip",
    "version",
    "status",
    "type",
    "flag",
    "offset",
    "rank",
];
const CATEGORIES: [&str; 18] = [
    "status",
    "state",
    "type",
    "kind",
    "category",
    "segment",
    "country",
    "region",
    "channel",
    "priority",
    "level",
    "tier",
    "method",
    "currency",
    "language",
    "platform",
    "brand",
    "department",
];
const NUMBER_TYPES: [&str; 8] = ["int", "long", "dec", "num", "real", "float", "double", "money"];
const FEW_VALUES: u64 = 25;

pub(crate) fn is_amount_word(word: &str) -> bool {
    TOTALS.contains(&word) || RATES.contains(&word)
}

impl Graph<'_> {
    /// Columns that are no key, no reference and nobody's secret, and that hold something.
    fn plain(&self, at: usize) -> impl Iterator<Item = (usize, &Column)> {
        self.table(at).columns.iter().enumerate().filter(move |(column, own)| {
            let is_empty = own.sample.as_ref().is_some_and(|sample| sample.nullness == Some(1.0));
            self.namespace.shapes[at].key != [*column]
                && !self.refers(at, *column)
                && own.personal().is_none()
                && !is_empty
        })
    }

    /// The amounts, each with whether a sum of it means anything. Those that add up come first.
    pub(super) fn measures(&self, at: usize) -> impl Iterator<Item = (usize, bool)> {
        let shape = &self.namespace.shapes[at];
        let measure = move |(at, column): (usize, &Column)| {
            let ends_in = |list: &[&str]| {
                column.words.last().is_some_and(|last| {
                    list.iter().any(|word| word.len() > 4 && last.ends_with(word))
                })
            };
            let is_rate = column.has_word(&RATES) || ends_in(&RATES);
            let is_total = column.has_word(&TOTALS) || ends_in(&TOTALS);
            let is_amount = match column.class {
                Class::Integer => is_total || is_rate,
                class => class == Class::Decimal,
            };
            // A domain's name hides whether its type can be averaged. PostgreSQL's money can't.
            let base = || column.base_type();
            let is_usable = is_amount
                && NUMBER_TYPES.iter().any(|known| base().contains(known))
                && !column.data_type.contains(['.', '"']);
            let is_other = shape.columns[at].is_marked()
                || shape.key.contains(&at)
                || column.has_word(&NO_AMOUNTS);
            (is_usable && !is_other).then(|| {
                (
                    at,
                    is_total && (!is_rate || column.has_word(&["total"]))
                        || base().contains("money"),
                )
            })
        };
        let mut all: Vec<_> = self.plain(at).filter_map(measure).collect();
        all.sort_by_key(|(_, adds_up)| !adds_up);
        all.into_iter()
    }

    /// Columns with a few values that rows can be grouped by.
    pub(super) fn categories(&self, at: usize) -> impl Iterator<Item = usize> {
        let is_category = |column: &Column| {
            let counts =
                column.sample.as_ref().and_then(|sample| sample.distinct.zip(sample.variety()));
            match (column.class, counts) {
                (Class::Text | Class::Boolean, Some((distinct, variety))) => {
                    (2..=FEW_VALUES).contains(&distinct) && variety <= 0.5
                }
                (Class::Text, None) => {
                    column.annotations.contains_key("enumValues")
                        || column.has_word(&CATEGORIES) && !column.has_word(&["id"])
                }
                (class, _) => class == Class::Boolean,
            }
        };
        let mut all: Vec<_> = self.plain(at).filter(|(_, column)| is_category(column)).collect();
        all.sort_by_key(|(_, column)| {
            (column.class == Class::Boolean, !column.has_word(&CATEGORIES))
        });
        all.into_iter().map(|(at, _)| at)
    }

    /// The dates of what happened, and not those of a row's upkeep.
    pub(super) fn dates(&self, at: usize) -> impl Iterator<Item = usize> {
        let upkeep =
            ["update", "updated", "modified", "changed", "edited", "deleted", "loaded", "synced"];
        self.plain(at)
            .filter(move |(_, column)| column.class == Class::Moment && !column.has_word(&upkeep))
            .map(|(at, _)| at)
    }

    /// Whether its rows have names, as things do and events don't. An order's `ship_to_name` is not its own.
    pub(super) fn has_own_name(&self, at: usize) -> bool {
        let core = &self.namespace.shapes[at].name.core;
        let is_own = |word: &String| {
            ["first", "last", "full", "display", "company"].contains(&word.as_str())
                || core.iter().any(|own| numberless(own) == numberless(word))
                || abbreviates(word, core)
        };
        let whose = |label: usize| self.table(at).columns[label].words.iter().rev().nth(1);
        self.label(at).is_some_and(|label| whose(label).is_none_or(is_own))
    }

    /// The column by which people know a row.
    pub(super) fn label(&self, at: usize) -> Option<usize> {
        let own = &self.namespace.shapes[at].name.core;
        let is_label = |column: &Column| {
            let is_named = column
                .words
                .last()
                .is_some_and(|last| ["name", "title", "label"].contains(&last.as_str()));
            column.class == Class::Text && (is_named || same(&column.words, own))
        };
        let labels =
            self.table(at).columns.iter().enumerate().filter(|(_, column)| is_label(column));
        labels
            .min_by_key(|(_, column)| (column.personal().is_some(), column.words.len()))
            .map(|(at, _)| at)
    }
}
