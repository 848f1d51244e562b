//! What a scan's job found.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tributary_model::{
    AspectKey, ColumnPath, Entry, EntryName, Field, InferenceSource, SampleQuery, Schema,
    Sensitivity,
};
use tributary_scan::{JoinSide, Report, Scope};

/// What a scan's job found. Each kind of scan is one variant.
#[derive(Clone, Serialize, Deserialize)]
pub enum ScanResult {
    /// The statistics of a table's columns.
    Profile(TableProfile),
    /// Descriptions, queries and joins.
    Documentation(Documentation),
}

/// What a documentation scan found.
#[derive(Clone, Serialize, Deserialize)]
pub struct Documentation {
    /// The table that it is of, unless it is of a namespace or a source.
    pub table: Option<EntryName>,
    /// What that is.
    pub description: String,
    /// The name and the description of each of the table's columns.
    pub columns: Vec<(String, String)>,
    /// Sample queries.
    pub queries: Vec<SampleQuery>,
    /// How the tables join.
    pub joins: Vec<FoundJoin>,
}

/// A join between two tables.
#[derive(Clone, Serialize, Deserialize)]
pub struct FoundJoin {
    /// The side that refers.
    pub source: JoinedColumns,
    /// The side with the key.
    pub target: JoinedColumns,
    /// How it is known.
    pub origin: InferenceSource,
    /// How sure it is, from 0 to 1.
    pub confidence: f64,
    /// Why, in sentences.
    pub evidence: Vec<String>,
}

/// One side of a join.
#[derive(Clone, Serialize, Deserialize)]
pub struct JoinedColumns {
    /// The table.
    pub table: EntryName,
    /// Its columns, paired by position with the other side's.
    pub columns: Vec<String>,
}

/// What a profile found.
#[derive(Clone, Serialize, Deserialize)]
pub struct TableProfile {
    /// How many rows were read.
    pub rows: u64,
    /// Which rows those are: `ALL`, `SAMPLED` from all over the table, or its first, as `PREVIEW`.
    pub scope: Option<String>,
    /// The percentage of the table's rows that were read, if they are not all and that is known.
    pub sampling_percentage: Option<f64>,
    /// Whether it was published in the catalog.
    pub is_published: bool,
    /// Each column that was profiled, in the table's order.
    pub columns: Vec<ColumnProfile>,
}

/// The statistics of one column.
#[derive(Clone, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct ColumnProfile {
    pub name: String,
    pub data_type: String,
    pub mode: String,
    pub null_ratio: Option<f64>,
    pub distinct_ratio: Option<f64>,
    pub top_values: Vec<TopValue>,
    pub lengths: Option<Lengths>,
    pub numbers: Option<Numbers>,
}

/// One of a column's most common values.
#[derive(Clone, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct TopValue {
    pub value: String,
    pub count: u64,
    pub ratio: Option<f64>,
}

/// The lengths of a column's texts.
#[derive(Clone, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Lengths {
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub average: Option<f64>,
}

/// The spread of a column's numbers.
#[derive(Clone, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Numbers {
    pub are_whole: bool,
    pub average: Option<f64>,
    pub standard_deviation: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub quartiles: Vec<f64>,
}

impl Documentation {
    pub(super) fn new(report: Report, table: Option<EntryName>, scope: &Scope) -> Self {
        let side = |side: JoinSide| JoinedColumns { table: side.entry, columns: side.fields };
        let joins = report.joins.into_iter().map(|join| FoundJoin {
            source: side(join.source),
            target: side(join.target),
            origin: join.inference_source,
            confidence: join.confidence,
            evidence: join.evidence,
        });
        let mut found = Self {
            table,
            description: String::new(),
            columns: Vec::new(),
            queries: Vec::new(),
            joins: joins.collect(),
        };
        if scope.has_descriptions() {
            found.description = report.description;
            found.columns =
                report.columns.into_iter().map(|it| (it.name, it.description)).collect();
        }
        if scope.has_queries() {
            let plain = |SampleQuery { sql, description, .. }| SampleQuery {
                sql,
                description,
                ..SampleQuery::default()
            };
            found.queries = report.queries.into_iter().map(plain).collect();
        }
        found
    }
}

pub(super) fn schema(table: &Entry) -> Schema<'_> {
    let aspect = table.aspects.get(&AspectKey::system("schema"));
    aspect.and_then(|aspect| aspect.data.read()).unwrap_or_default()
}

/// The columns that a table has now, but for those that are marked as personal.
fn unmarked_columns(table: &Entry) -> Vec<String> {
    let is_marked = |name: &str| {
        let key = AspectKey { path: ColumnPath::of([name]), ..AspectKey::system("sensitivity") };
        table.aspects.get(&key).is_some_and(|mark| Sensitivity::is_mark(&mark.data))
    };
    let schema = schema(table);
    let names = schema.fields.iter().flatten().map(|field| field.name.to_string());
    names.filter(|name| !is_marked(name)).collect()
}

impl TableProfile {
    /// `profile` is the data of a `data-profile` aspect.
    pub(super) fn new(profile: &Value, table: &Entry, is_published: bool) -> Self {
        let schema = schema(table);
        let column = |field: &Field<'_>| {
            profile["fields"].get(&*field.name).map(|found| ColumnProfile::new(field, found))
        };
        let read = &profile["sourceDataInfo"];
        Self {
            rows: read["scannedRows"].as_f64().unwrap_or(0.0).round() as u64,
            scope: read["scope"].as_str().map(Into::into),
            sampling_percentage: read["samplingPercentage"].as_f64(),
            is_published,
            columns: schema.fields.iter().flatten().filter_map(column).collect(),
        }
    }

    /// Takes out the values of each column that was marked as personal after the job, or that is
    /// gone and so may be marked under another name. `table` is `None` if it is gone itself.
    pub(super) fn withhold_values(&mut self, table: Option<&Entry>) {
        // A result without a scope is of store format 1, which kept values that were not plainly safe.
        let open = table.filter(|_| self.scope.is_some()).map(unmarked_columns).unwrap_or_default();
        for column in self.columns.iter_mut().filter(|column| !open.contains(&column.name)) {
            column.top_values.clear();
            column.numbers = None;
        }
    }
}

impl ColumnProfile {
    fn new(field: &Field<'_>, found: &Value) -> Self {
        let top_value = |one: &Value| TopValue {
            value: one["value"].as_str().unwrap_or_default().into(),
            count: one["count"].as_u64().unwrap_or(0),
            ratio: one["ratio"].as_f64(),
        };
        let lengths = |length: &Value| Lengths {
            min: length["min"].as_f64(),
            max: length["max"].as_f64(),
            average: length["avg"].as_f64(),
        };
        Self {
            name: field.name.to_string(),
            data_type: field.data_type.to_string(),
            mode: field.mode.to_string(),
            null_ratio: found["nullness"].as_f64(),
            distinct_ratio: found["uniqueness"].as_f64(),
            top_values: found["topN"].as_array().into_iter().flatten().map(top_value).collect(),
            lengths: found["string"].get("length").map(lengths),
            numbers: found.get("numeric").map(|numbers| Numbers::new(&field.data_type, numbers)),
        }
    }
}

impl Numbers {
    fn new(data_type: &str, found: &Value) -> Self {
        let (min, max) = (found["min"].as_f64(), found["max"].as_f64());
        let data_type = data_type.to_lowercase();
        let is_integer = ["int", "long", "serial"].iter().any(|word| data_type.contains(word));
        let quartiles = found["quartiles"].as_array().into_iter().flatten();
        Self {
            // SQLite lets a fraction into a column of any type.
            are_whole: is_integer && [min, max].iter().flatten().all(|bound| bound.fract() == 0.0),
            average: found["avg"].as_f64(),
            standard_deviation: found["stdDev"].as_f64(),
            min,
            max,
            quartiles: quartiles.filter_map(Value::as_f64).collect(),
        }
    }
}
