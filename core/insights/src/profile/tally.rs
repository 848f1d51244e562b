//! Counting one column's values.

use std::collections::BTreeMap;

use foldhash::HashMap;
use tributary_model::{Cell, ColumnStatistics, PersonalData, Reading};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{ColumnSample, Sketch, Spread, Time, numbers};
use crate::sensitivity;
use crate::table::{Class, Column};

const TOP_VALUES: usize = 10;
/// A longer value is counted, but never shown.
const SHOWN_BYTES: usize = 100;
/// So many different values are checked for the forms of personal data.
const CHECKED_VALUES: usize = 500;
/// Hashes kept of a column that may be a key, and of any other. A key's must meet those of small sets.
pub(super) const KEY_HASHES: usize = 4096;
pub(super) const OTHER_HASHES: usize = 512;

struct Distinct {
    count: u64,
    /// Of the value as a join would compare it, unless it only stands for "none".
    hash: Option<u32>,
    number: Option<f64>,
    /// Only of the first few values, and of those that came again.
    text: Option<Box<str>>,
}

pub(super) struct Tally {
    sample: ColumnSample,
    class: Class,
    reading: Reading,
    /// Whether the server may print equal numbers with different numbers of zeros.
    has_free_scale: bool,
    nulls: u64,
    places: HashMap<u64, u32>,
    values: Vec<Distinct>,
    forms: BTreeMap<PersonalData, usize>,
    /// The least, the greatest and the sum.
    lengths: [u64; 3],
    /// Whether a time was of no known form, or out of range, as `infinity` is.
    has_other_times: bool,
    /// Whether two values were taken for one, and may differ in a part that was not read.
    has_look_alikes: bool,
    /// Each row's place in `values`, if the column may be part of a key.
    pub(super) rows: Option<Vec<Option<u32>>>,
}

impl Tally {
    pub(super) fn new(column: &Column, keep_rows: bool) -> Self {
        let (name, data_type) = (column.name.clone(), column.data_type.clone());
        Self {
            sample: ColumnSample { name, data_type, ..ColumnSample::default() },
            class: column.class,
            reading: column.reading(),
            has_free_scale: !column.data_type.contains('('),
            nulls: 0,
            places: HashMap::default(),
            values: Vec::new(),
            forms: BTreeMap::new(),
            lengths: [u64::MAX, 0, 0],
            has_other_times: false,
            has_look_alikes: false,
            rows: keep_rows.then(Vec::new),
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.sample.name
    }

    pub(super) fn distinct(&self) -> usize {
        self.values.len()
    }

    pub(super) fn has_nulls(&self) -> bool {
        self.nulls > 0
    }

    pub(super) fn hash_at(&self, place: Option<u32>) -> Option<u32> {
        self.values[place? as usize].hash
    }

    pub(super) fn add(&mut self, cell: Option<Cell<'_>>) {
        self.nulls += u64::from(cell.is_none());
        let place = cell.filter(|_| self.reading != Reading::Presence).map(|cell| self.count(cell));
        self.rows.iter_mut().for_each(|rows| rows.push(place));
    }

    fn count(&mut self, Cell { text, whole_length }: Cell<'_>) -> u32 {
        let text = match (self.class, text) {
            (Class::Boolean, "t" | "1" | "TRUE" | "True") => "true",
            (Class::Boolean, "f" | "0" | "FALSE" | "False") => "false",
            (Class::Integer | Class::Decimal, _) if self.has_free_scale => numbers::plain(text),
            _ => text,
        };
        if self.reading == Reading::Text {
            let length = whole_length.unwrap_or_else(|| text.chars().count() as u64);
            let [min, max, sum] = self.lengths;
            self.lengths = [min.min(length), max.max(length), sum.saturating_add(length)];
        }
        let next = self.values.len();
        let identity = xxh3_64_with_seed(text.as_bytes(), whole_length.unwrap_or(0));
        let place = *self.places.entry(identity).or_insert(next as u32);
        if place as usize == next {
            self.meet(text);
        } else {
            self.has_look_alikes |=
                whole_length.is_some() || text.contains(char::REPLACEMENT_CHARACTER);
        }
        let value = &mut self.values[place as usize];
        value.count += 1;
        if value.text.is_none()
            && (value.count > 1 || next < TOP_VALUES)
            && whole_length.is_none()
            && text.len() <= SHOWN_BYTES
        {
            value.text = Some(text.into());
        }
        place
    }

    /// Takes a value that is new.
    fn meet(&mut self, text: &str) {
        let text = text.trim();
        let mut number = None;
        match self.class {
            Class::Moment => self.widen_times(text),
            Class::Boolean => {}
            _ => {
                number = numbers::parse(text);
                self.sample.has_rough_numbers |=
                    number.is_none_or(|number| numbers::lost_digits(text, number));
                if self.values.len() < CHECKED_VALUES
                    && let Some(kind) = sensitivity::by_value(text)
                {
                    *self.forms.entry(kind).or_default() += 1;
                }
            }
        }
        // A join takes 5.00 for 5, and most servers take either case of a letter.
        let whole = text
            .split_once('.')
            .filter(|(_, rest)| number.is_some() && rest.bytes().all(|c| c == b'0'));
        let plain = whole.map_or(text, |(whole, _)| whole).to_lowercase();
        let hash =
            (!matches!(plain.as_str(), "" | "0" | "-1")).then(|| xxh3_64(plain.as_bytes()) as u32);
        self.values.push(Distinct { count: 0, hash, number, text: None });
    }

    fn widen_times(&mut self, text: &str) {
        let time = Time::parse(text);
        self.has_other_times |= time.is_none();
        self.sample.times = time.filter(|_| !self.has_other_times).map(|time| {
            let [min, max] = self.sample.times.unwrap_or([time; 2]);
            [min.min(time), max.max(time)]
        });
    }

    /// What the rows showed, with the source's word on the whole table over it.
    pub(super) fn finish(
        mut self,
        scanned: u64,
        known: Option<(&ColumnStatistics, Option<u64>)>,
    ) -> ColumnSample {
        if scanned > 0 {
            self.summarize(scanned);
        }
        let Some((known, rows)) = known else { return self.sample };
        let share = |count: Option<u64>| {
            Some((count? as f64 / rows.filter(|rows| *rows > 0)? as f64).min(1.0))
        };
        let bounds = [&known.min, &known.max].map(Option::as_deref);
        if let (Class::Moment, [Some(min), Some(max)]) = (self.class, bounds) {
            [min, max].into_iter().for_each(|bound| self.widen_times(bound));
        }
        let sample = &mut self.sample;
        sample.nullness = share(known.nulls).or(sample.nullness);
        sample.uniqueness = sample.uniqueness.or(share(known.distinct));
        sample.distinct = sample.distinct.or(known.distinct);
        let numbers = bounds.map(|bound| numbers::parse(bound?));
        if let (Class::Integer | Class::Decimal, [min @ Some(_), max @ Some(_)]) =
            (self.class, numbers)
        {
            sample.numbers = Some(Spread { min, max, ..sample.numbers.take().unwrap_or_default() });
            let is_rounded = |(text, number): (Option<&str>, _)| {
                text.zip(number).is_some_and(|(text, number)| numbers::lost_digits(text, number))
            };
            sample.has_rough_numbers |= bounds.into_iter().zip([min, max]).any(is_rounded);
            sample.whole_numbers |= self.class == Class::Integer;
        }
        if self.class == Class::Text && sample.lengths.is_none() && known.max_length.is_some() {
            let max = known.max_length.map(|length| length as f64);
            let avg = known.average_length;
            sample.lengths =
                Some(Spread { max, avg: avg.filter(|avg| avg.is_finite()), ..Spread::default() });
        }
        self.sample
    }

    fn summarize(&mut self, scanned: u64) {
        let sample = &mut self.sample;
        let values = &self.values;
        let present = scanned - self.nulls;
        let distinct = values.len() as u64;
        sample.nullness = Some(self.nulls as f64 / scanned as f64);
        if self.reading == Reading::Presence {
            return;
        }
        sample.distinct = (!self.has_look_alikes).then_some(distinct);
        sample.uniqueness = sample.distinct.map(|distinct| distinct as f64 / scanned as f64);
        if present == 0 {
            return;
        }
        let checked = values.len().min(CHECKED_VALUES) as f64;
        let commonest = self.forms.iter().max_by_key(|(_, count)| **count);
        let is_common = |(kind, count): &(&PersonalData, &usize)| {
            **count as f64 >= checked * sensitivity::share_needed(**kind)
        };
        sample.personal = commonest.filter(is_common).map(|(kind, _)| *kind);
        let numbers: Vec<(f64, u64)> =
            values.iter().filter_map(|one| Some((one.number?, one.count))).collect();
        let all_numbers = numbers.len() == values.len();
        sample.whole_numbers =
            all_numbers && numbers.iter().all(|(number, _)| number.fract() == 0.0);
        if all_numbers || self.reading == Reading::Scalar {
            sample.numbers = Spread::of(numbers);
        }
        if self.reading == Reading::Text && !(self.class == Class::Other && all_numbers) {
            let [min, max, sum] = self.lengths.map(|length| length as f64);
            let avg = Some(sum / present as f64);
            sample.lengths =
                Some(Spread { min: Some(min), max: Some(max), avg, ..Spread::default() });
        }
        // A value that came once is part of one row, unless the column is a handful of categories.
        let least = if values.len() <= TOP_VALUES && distinct * 2 <= present { 1 } else { 2 };
        let mut top: Vec<_> = values
            .iter()
            .filter_map(|one| Some((std::cmp::Reverse(one.count), one.text.as_deref()?)))
            .filter(|(count, _)| count.0 >= least)
            .collect();
        top.sort_unstable();
        let shown = top.into_iter().filter(|(_, text)| sensitivity::by_value(text).is_none());
        sample.top = shown.take(TOP_VALUES).map(|(count, text)| (text.into(), count.0)).collect();
        let is_long =
            sample.lengths.as_ref().is_some_and(|lengths| lengths.avg > Some(SHOWN_BYTES as f64));
        if !is_long
            && self.class != Class::Boolean
            && (self.class != Class::Decimal || sample.whole_numbers)
        {
            let size = if distinct * 2 > present { KEY_HASHES } else { OTHER_HASHES };
            sample.sketch =
                Some(Sketch::new(values.iter().filter_map(|one| one.hash).collect(), size));
        }
    }
}
