//! What is kept of a table's values: counts, ranges and hashes, and never a row.

mod disclosure;
mod numbers;
mod profiler;
mod sketch;
mod tally;
mod time;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tributary_model::{Extent, PersonalData};

pub use profiler::Profiler;
pub(crate) use sketch::Sketch;
use time::Time;

use crate::table::{Class, Column};
use crate::{Table, sensitivity};

/// What one reading of a table showed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample {
    pub(crate) extent: Extent,
    /// The rows that were read.
    pub(crate) scanned: u64,
    /// The rows that the table has, if that is known.
    pub(crate) rows: Option<u64>,
    columns: Vec<ColumnSample>,
    /// Columns that are unique together, where no one column that looks like a key is.
    pub(crate) key: Vec<String>,
    /// The pairs of values of two columns that look like keys.
    pub(crate) pairs: Vec<(String, String, Sketch)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ColumnSample {
    name: String,
    data_type: String,
    pub(crate) nullness: Option<f64>,
    /// Different values, as a share of the rows.
    pub(crate) uniqueness: Option<f64>,
    pub(crate) distinct: Option<u64>,
    pub(crate) personal: Option<PersonalData>,
    /// Whether every value is a whole number, whatever the type.
    pub(crate) whole_numbers: bool,
    pub(crate) lengths: Option<Spread>,
    pub(crate) numbers: Option<Spread>,
    /// Whether `numbers` leaves out or rounds some values. It then guides joins, and is not shown.
    has_rough_numbers: bool,
    times: Option<[Time; 2]>,
    pub(crate) top: Vec<(String, u64)>,
    pub(crate) sketch: Option<Sketch>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Spread {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) max: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    avg: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    std_dev: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quartiles: Option<[f64; 3]>,
}

impl ColumnSample {
    /// Whether it holds values, a range or hashes.
    pub(crate) fn has_values(&self) -> bool {
        !self.top.is_empty()
            || self.numbers.is_some()
            || self.times.is_some()
            || self.sketch.is_some()
    }

    /// Even hashes go: one can be matched to a guess.
    pub(crate) fn withhold_values(&mut self) {
        (self.numbers, self.times, self.sketch) = (None, None, None);
        self.top.clear();
    }

    /// Different values, as a share of those that are not null.
    pub(crate) fn variety(&self) -> Option<f64> {
        let present = 1.0 - self.nullness.unwrap_or(0.0);
        self.uniqueness.filter(|_| present > 0.0).map(|uniqueness| uniqueness / present)
    }
}

impl Column {
    /// SQLite lets such a column hold numbers. In any other type, such as `bit(3)`, digits are no number.
    fn is_untyped(&self) -> bool {
        self.data_type.is_empty() || self.data_type.eq_ignore_ascii_case("any")
    }
}

impl Table {
    /// Takes a sample, less what it says of columns that have gone, changed type or become sensitive.
    pub fn attach(&mut self, mut sample: Sample) {
        let mut given: foldhash::HashMap<_, _> =
            sample.columns.drain(..).map(|one| (one.name.clone(), Box::new(one))).collect();
        for column in &mut self.columns {
            column.sample =
                given.remove(&column.name).filter(|one| one.data_type == column.data_type);
            if let Some(own) = &mut column.sample {
                own.personal.take_if(|kind| sensitivity::is_look_alike(*kind, &column.words));
            }
            if column.personal().is_some() {
                column.sample.iter_mut().for_each(|one| one.withhold_values());
                sample.pairs.retain(|(a, b, _)| *a != column.name && *b != column.name);
            }
        }
        self.sample = Some(sample);
    }

    /// Drops its sample.
    pub fn detach(&mut self) {
        self.sample = None;
        self.columns.iter_mut().for_each(|column| column.sample = None);
    }

    /// The sample that it has, to keep for later runs.
    pub fn sample(&self) -> Option<Sample> {
        let columns = self.columns.iter().filter_map(|column| column.sample.as_deref().cloned());
        self.sample.clone().map(|sample| Sample { columns: columns.collect(), ..sample })
    }

    /// Whether it has a sample.
    pub fn is_sampled(&self) -> bool {
        self.sample.is_some()
    }

    /// Whether its sample holds all of its rows.
    pub(crate) fn is_read_whole(&self) -> bool {
        self.sample.as_ref().is_some_and(|sample| sample.extent == Extent::All)
    }

    /// An estimate of fewer rows than were read is stale.
    pub(crate) fn rows(&self) -> Option<u64> {
        let Some(sample) = &self.sample else { return self.estimated_rows };
        sample.rows.or(self.estimated_rows).filter(|rows| *rows >= sample.scanned)
    }

    /// The data of its `data-profile` aspect.
    pub fn profile(&self) -> Option<Value> {
        let sample = self.sample.as_ref()?;
        let column =
            |column: &Column| Some((column.name.clone(), column_profile(column, sample.scanned)?));
        let fields: Map<String, Value> = self.columns.iter().filter_map(column).collect();
        let mut about = json!({ "scannedRows": sample.scanned });
        match sample.extent {
            Extent::None if fields.is_empty() => return None,
            Extent::None | Extent::All => about["scope"] = "ALL".into(),
            Extent::Spread => about["scope"] = "SAMPLED".into(),
            Extent::First => about["scope"] = "PREVIEW".into(),
        }
        if matches!(sample.extent, Extent::Spread | Extent::First)
            && let Some(rows) = self.rows().filter(|rows| *rows > sample.scanned)
        {
            about["samplingPercentage"] = (100.0 * sample.scanned as f64 / rows as f64).into();
        }
        Some(json!({ "sourceDataInfo": about, "fields": fields }))
    }
}

fn column_profile(column: &Column, scanned: u64) -> Option<Value> {
    let sample = column.sample.as_deref()?;
    let top = sample.top.iter().map(
        |(value, count)| json!({ "value": value, "count": count, "ratio": *count as f64 / scanned as f64 }),
    );
    let are_right = |numbers: &&Spread| match column.class {
        _ if sample.has_rough_numbers => false,
        Class::Integer => numbers.is_exact(),
        Class::Decimal => true,
        _ => column.is_untyped(),
    };
    let mut profile = json!({
        "nullness": sample.nullness,
        "uniqueness": sample.uniqueness,
        "topN": (!sample.top.is_empty()).then(|| top.collect::<Vec<_>>()),
        "string": sample.lengths.as_ref().map(|length| json!({ "length": length })),
        "numeric": sample.numbers.as_ref().filter(are_right),
        "datetime": sample.times.map(|[min, max]| json!({ "min": min, "max": max })),
    });
    let fields = profile.as_object_mut()?;
    fields.retain(|_, value| !value.is_null());
    (!fields.is_empty()).then_some(profile)
}
