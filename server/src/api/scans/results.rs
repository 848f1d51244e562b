//! A report of insights, as a scan's result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use tributary_model::{
    AspectKey, ColumnPath, Entry, EntryName, InferenceSource, Join, SampleQuery, Schema,
    Sensitivity,
};
use tributary_scan::{JoinSide, Report, Scope};

const SERVICE: &str = "//dataplex.googleapis.com/";

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct DocumentationResult {
    table_result: Option<TableResult>,
    dataset_result: Option<DatasetResult>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct TableResult {
    name: String,
    overview: String,
    schema: DescribedFields,
    queries: Vec<DescribedQuery>,
    schema_relationships: Vec<SchemaRelationship>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct DescribedFields {
    fields: Vec<DescribedField>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct DescribedField {
    name: String,
    description: String,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct DescribedQuery {
    sql: String,
    description: String,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct DatasetResult {
    overview: String,
    queries: Vec<DescribedQuery>,
    schema_relationships: Vec<SchemaRelationship>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct SchemaRelationship {
    left_schema_paths: SchemaPaths,
    /// The side with the key.
    right_schema_paths: SchemaPaths,
    /// `AGENT`, `QUERY_HISTORY`, `TABLE_CONSTRAINTS` or `USER`.
    #[schemars(with = "Vec<String>")]
    sources: Vec<InferenceSource>,
    #[serde(rename = "type")]
    kind: String,
    confidence: f64,
    evidence: Vec<String>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct SchemaPaths {
    table_fqn: String,
    paths: Vec<String>,
}

/// A [`DocumentationResult`] in the model's terms.
pub(crate) struct Findings {
    pub(crate) description: String,
    /// Each column's name and description.
    pub(crate) columns: Vec<(String, String)>,
    pub(crate) queries: Vec<SampleQuery>,
    /// Each with its source side's table and its target's.
    pub(crate) joins: Vec<([EntryName; 2], Join)>,
}

impl From<DocumentationResult> for Findings {
    fn from(result: DocumentationResult) -> Self {
        let DatasetResult { overview, queries, schema_relationships } =
            result.dataset_result.unwrap_or_default();
        let found =
            TableResult { overview, queries, schema_relationships, ..TableResult::default() };
        let found = result.table_result.unwrap_or(found);
        let join = |found: SchemaRelationship| {
            let (left, right) = (found.left_schema_paths, found.right_schema_paths);
            let table = |side: &SchemaPaths| side.table_fqn.strip_prefix(SERVICE)?.parse().ok();
            let ends = [table(&left)?, table(&right)?];
            let join = Join::new(left.paths, right.paths, *found.sources.first()?);
            let confidence = serde_json::Number::from_f64(found.confidence);
            Some((ends, Join { confidence, evidence: Some(found.evidence), ..join }))
        };
        let query = |DescribedQuery { sql, description }| SampleQuery {
            sql,
            description: Some(description),
            ..SampleQuery::default()
        };
        Self {
            description: found.overview,
            columns: found.schema.fields.into_iter().map(|it| (it.name, it.description)).collect(),
            queries: found.queries.into_iter().map(query).collect(),
            joins: found.schema_relationships.into_iter().filter_map(join).collect(),
        }
    }
}

impl DocumentationResult {
    /// `table` is the target's name, if it is a table.
    pub(super) fn new(report: Report, table: Option<String>, scope: &Scope) -> Self {
        let side = |side: JoinSide| SchemaPaths {
            table_fqn: format!("{SERVICE}{}", side.entry),
            paths: side.fields,
        };
        let joins = report.joins.into_iter().map(|join| SchemaRelationship {
            left_schema_paths: side(join.source),
            right_schema_paths: side(join.target),
            sources: vec![join.inference_source],
            kind: "SCHEMA_JOIN".into(),
            confidence: join.confidence,
            evidence: join.evidence,
        });
        let queries = report.queries.into_iter().filter(|_| scope.has_queries()).map(|query| {
            DescribedQuery { sql: query.sql, description: query.description.unwrap_or_default() }
        });
        let fields =
            report.columns.into_iter().filter(|_| scope.has_descriptions()).map(|column| {
                DescribedField { name: column.name, description: column.description }
            });
        let (overview, queries, schema_relationships) = (
            if scope.has_descriptions() { report.description } else { String::new() },
            queries.collect(),
            joins.collect(),
        );
        match table {
            Some(name) => Self {
                table_result: Some(TableResult {
                    name: format!("{SERVICE}{name}"),
                    overview,
                    schema: DescribedFields { fields: fields.collect() },
                    queries,
                    schema_relationships,
                }),
                dataset_result: None,
            },
            None => Self {
                table_result: None,
                dataset_result: Some(DatasetResult { overview, queries, schema_relationships }),
            },
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct ProfileResult {
    /// The rows that were read.
    row_count: String,
    /// Which rows those are: `ALL`, `SAMPLED` from all over the table, or its first, as `PREVIEW`.
    scope: Option<String>,
    /// The percentage of the table's rows that were read, if they are not all and that is known.
    sampling_percentage: Option<f64>,
    profile: Profile,
    catalog_publishing_status: PublishingStatus,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct PublishingStatus {
    /// `SUCCEEDED` or `SKIPPED`.
    state: String,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Profile {
    fields: Vec<ProfiledField>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct ProfiledField {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    mode: String,
    profile: FieldProfile,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct FieldProfile {
    null_ratio: Option<f64>,
    distinct_ratio: Option<f64>,
    top_n_values: Vec<TopValue>,
    string_profile: Option<Lengths>,
    integer_profile: Option<Spread<String>>,
    double_profile: Option<Spread<f64>>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct TopValue {
    value: String,
    count: String,
    ratio: Option<f64>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Lengths {
    min_length: Option<String>,
    max_length: Option<String>,
    average_length: Option<f64>,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Spread<T: Default> {
    average: Option<f64>,
    standard_deviation: Option<f64>,
    min: Option<T>,
    max: Option<T>,
    quartiles: Vec<T>,
}

/// As protobuf writes 64 bits.
fn whole(number: &Value) -> Option<String> {
    number.as_f64().map(|number| (number.round() as i64).to_string())
}

fn spread<T: Default>(numbers: &Value, read: fn(&Value) -> Option<T>) -> Spread<T> {
    Spread {
        average: numbers["avg"].as_f64(),
        standard_deviation: numbers["stdDev"].as_f64(),
        min: read(&numbers["min"]),
        max: read(&numbers["max"]),
        quartiles: numbers["quartiles"].as_array().into_iter().flatten().filter_map(read).collect(),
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

impl ProfileResult {
    /// Takes out the values of each column that was marked as personal after the job, or that is
    /// gone and so may be marked under another name. `table` is `None` if it is gone itself.
    pub(super) fn withhold_values(&mut self, table: Option<&Entry>) {
        // A result without a scope is of store format 1, which kept values that were not plainly safe.
        let open = table.filter(|_| self.scope.is_some()).map(unmarked_columns).unwrap_or_default();
        for field in self.profile.fields.iter_mut().filter(|field| !open.contains(&field.name)) {
            field.profile.top_n_values.clear();
            field.profile.integer_profile = None;
            field.profile.double_profile = None;
        }
    }

    /// `profile` is the data of a `data-profile` aspect.
    pub(super) fn new(profile: &Value, table: &Entry, is_published: bool) -> Self {
        let schema = schema(table);
        let fields = schema.fields.iter().flatten().filter_map(|field| {
            let (found, kind) =
                (profile["fields"].get(&*field.name)?, field.data_type.to_lowercase());
            let numbers = found.get("numeric");
            // SQLite lets a fraction into a column of any type.
            let is_whole =
                |bound: &str| found["numeric"][bound].as_f64().is_none_or(|it| it.fract() == 0.0);
            let is_integer = ["int", "long", "serial"].iter().any(|word| kind.contains(word))
                && is_whole("min")
                && is_whole("max");
            let top = found["topN"].as_array().into_iter().flatten();
            let profile = FieldProfile {
                null_ratio: found["nullness"].as_f64(),
                distinct_ratio: found["uniqueness"].as_f64(),
                top_n_values: top
                    .map(|one| TopValue {
                        value: one["value"].as_str().unwrap_or_default().into(),
                        count: one["count"].to_string(),
                        ratio: one["ratio"].as_f64(),
                    })
                    .collect(),
                string_profile: found["string"].get("length").map(|length| Lengths {
                    min_length: whole(&length["min"]),
                    max_length: whole(&length["max"]),
                    average_length: length["avg"].as_f64(),
                }),
                integer_profile: numbers
                    .filter(|_| is_integer)
                    .map(|numbers| spread(numbers, whole)),
                double_profile: numbers
                    .filter(|_| !is_integer)
                    .map(|numbers| spread(numbers, Value::as_f64)),
            };
            Some(ProfiledField {
                name: field.name.to_string(),
                kind: field.data_type.to_string(),
                mode: field.mode.to_string(),
                profile,
            })
        });
        Self {
            row_count: whole(&profile["sourceDataInfo"]["scannedRows"])
                .unwrap_or_else(|| "0".into()),
            scope: profile["sourceDataInfo"]["scope"].as_str().map(Into::into),
            sampling_percentage: profile["sourceDataInfo"]["samplingPercentage"].as_f64(),
            profile: Profile { fields: fields.collect() },
            catalog_publishing_status: PublishingStatus {
                state: if is_published { "SUCCEEDED" } else { "SKIPPED" }.into(),
            },
        }
    }
}
