//! What types and sampled values say for or against a join.

use crate::Table;
use crate::profile::{ColumnSample, Sketch};
use crate::table::{Class, Column};
use crate::writing::percent;

/// The share of a column's values that a key must hold to count as holding them: real keys are dirty.
const CONTAINED: f64 = 0.85;

/// How well two types fit, from 0 to 1.
pub(super) fn type_fit(source: &Column, target: &Column, is_marked: bool) -> f64 {
    use Class::{Bytes, Decimal, Integer, Other, Text, Uuid};
    match (source.class, target.class) {
        (a, b) if a == b => 1.0,
        (Integer, Decimal) => 0.95,
        (Decimal, Integer) if is_marked => 0.9,
        (Text, Uuid) | (Uuid, Text) => 0.9,
        (Other, Bytes) | (Bytes, Other) => 0.0,
        (Other, _) | (_, Other) => 0.85,
        // Too little to pass without values.
        (Text, Integer | Decimal) | (Integer, Text) if is_marked => 0.5,
        _ => 0.0,
    }
}

/// How the values of one column lie in those of another.
#[derive(Debug, Clone, Copy)]
pub(super) enum Overlap {
    Unknown,
    /// The two are not even of one form.
    Unlike,
    Measured {
        tested: usize,
        found: usize,
        /// Whether the key's table was read whole, so that a value not found is not there.
        whole: bool,
        /// Whether finding them is unlikely to be chance.
        telling: bool,
        /// The share of the key's values that the column uses.
        coverage: f64,
    },
}

impl Overlap {
    pub(super) fn of(source: &Column, table: &Table, target: &Column) -> Self {
        let (Some(values), Some(keys)) = (&source.sample, &target.sample) else {
            return Self::Unknown;
        };
        if are_unlike(values, keys, table) {
            return Self::Unlike;
        }
        let (Some(own), Some(theirs)) = (&values.sketch, &keys.sketch) else {
            return Self::Unknown;
        };
        let (tested, found) = own.within(theirs);
        let distinct = |sample: &ColumnSample| sample.distinct.unwrap_or(0) as f64;
        let telling = match keys.numbers.as_ref().and_then(|numbers| numbers.min.zip(numbers.max)) {
            // The chance that a number of this size is a key is the share of such numbers that are.
            Some((_, max)) => {
                (distinct(keys) / max.max(1.0)).min(1.0).powf(found.min(4) as f64) < 0.01
            }
            None => found >= 3 && target.class != Class::Moment,
        };
        let coverage = (distinct(values) / distinct(keys).max(1.0)).min(1.0);
        if tested == 0 {
            Self::Unknown
        } else {
            Self::Measured { tested, found, whole: table.is_read_whole(), telling, coverage }
        }
    }

    pub(super) fn of_pairs(own: &Sketch, table: &Table, theirs: &Sketch) -> Self {
        match own.within(theirs) {
            (0, _) => Self::Unknown,
            (tested, found) => Self::Measured {
                tested,
                found,
                whole: table.is_read_whole(),
                telling: found >= 10,
                coverage: 0.0,
            },
        }
    }

    pub(super) fn is_contained(self) -> bool {
        matches!(self, Self::Measured { tested, found, .. } if found as f64 >= CONTAINED * tested as f64)
    }

    pub(super) fn is_telling(self) -> bool {
        self.is_contained() && matches!(self, Self::Measured { telling: true, .. })
    }

    /// The confidence in a join, given that which its names and types gave.
    pub(super) fn weigh(self, prior: f64) -> f64 {
        let Self::Measured { tested, found, whole, telling, coverage } = self else {
            return if matches!(self, Self::Unlike) { 0.0 } else { prior };
        };
        let share = found as f64 / tested as f64;
        let raised = |by: f64| prior + (1.0 - prior).max(0.0) * by;
        match share {
            _ if self.is_contained() => {
                raised(share.powi(2) * if telling { 0.6 } else { 0.05 + 0.15 * coverage })
            }
            // Two samples of large tables may hardly meet, so there only a find counts.
            _ if !whole && telling => raised(0.2),
            _ if !whole => prior,
            0.5.. => prior * (0.45 + share / 2.0),
            0.2.. => prior * 0.58,
            _ => prior * 0.3,
        }
    }

    pub(super) fn sentence(self, target: &str) -> Option<String> {
        let Self::Measured { tested, found, whole, telling, .. } = self else { return None };
        let doubt = if telling { "" } else { ", though few or small values can match by chance" };
        let share = percent(found as f64 / tested as f64);
        Some(match tested {
            1 if found == 1 => format!("The one value checked is in {target}{doubt}."),
            _ if found == tested => {
                format!("All {tested} different values checked are in {target}{doubt}.")
            }
            _ if whole => format!("Of {tested} different values checked, {share} are in {target}."),
            _ => format!(
                "Of {tested} different values checked, {share} are in the sampled part of {target}."
            ),
        })
    }
}

/// Numbers against words, or lengths or ranges that do not meet.
fn are_unlike(values: &ColumnSample, keys: &ColumnSample, table: &Table) -> bool {
    let has_values = |sample: &ColumnSample| {
        sample.sketch.as_ref().is_some_and(|sketch| !sketch.hashes.is_empty())
    };
    let apart = |a: &Option<crate::profile::Spread>, b: &Option<crate::profile::Spread>| {
        let [Some(a), Some(b)] =
            [a, b].map(|spread| spread.as_ref().and_then(|one| one.min.zip(one.max)))
        else {
            return false;
        };
        a.1 < b.0 || b.1 < a.0
    };
    let is_from_statistics = table.sample.as_ref().is_some_and(|sample| sample.scanned == 0);
    let is_filler = values.numbers.as_ref().is_some_and(|numbers| numbers.max <= Some(0.0));
    is_from_statistics && !is_filler && apart(&values.numbers, &keys.numbers)
        || has_values(values)
            && has_values(keys)
            && !keys.whole_numbers
            && apart(&values.lengths, &keys.lengths)
}
