//! The JSON of a scan's result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tributary_model::InferenceSource;
use tributary_service::{ColumnProfile, Documentation, JoinedColumns, Numbers, TableProfile};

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

impl From<Documentation> for DocumentationResult {
    fn from(found: Documentation) -> Self {
        let side = |side: JoinedColumns| SchemaPaths {
            table_fqn: format!("{SERVICE}{}", side.table),
            paths: side.columns,
        };
        let joins = found.joins.into_iter().map(|join| SchemaRelationship {
            left_schema_paths: side(join.source),
            right_schema_paths: side(join.target),
            sources: vec![join.origin],
            kind: "SCHEMA_JOIN".into(),
            confidence: join.confidence,
            evidence: join.evidence,
        });
        let queries = found.queries.into_iter().map(|query| DescribedQuery {
            sql: query.sql,
            description: query.description.unwrap_or_default(),
        });
        let fields = found
            .columns
            .into_iter()
            .map(|(name, description)| DescribedField { name, description });
        let overview = found.description;
        let queries = queries.collect();
        let schema_relationships = joins.collect();
        match found.table {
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
fn whole(number: f64) -> String {
    (number.round() as i64).to_string()
}

fn spread<T: Default>(numbers: &Numbers, write: fn(f64) -> T) -> Spread<T> {
    Spread {
        average: numbers.average,
        standard_deviation: numbers.standard_deviation,
        min: numbers.min.map(write),
        max: numbers.max.map(write),
        quartiles: numbers.quartiles.iter().copied().map(write).collect(),
    }
}

impl From<TableProfile> for ProfileResult {
    fn from(found: TableProfile) -> Self {
        let state = if found.is_published { "SUCCEEDED" } else { "SKIPPED" };
        Self {
            row_count: found.rows.to_string(),
            scope: found.scope,
            sampling_percentage: found.sampling_percentage,
            profile: Profile { fields: found.columns.into_iter().map(Into::into).collect() },
            catalog_publishing_status: PublishingStatus { state: state.into() },
        }
    }
}

impl From<ColumnProfile> for ProfiledField {
    fn from(column: ColumnProfile) -> Self {
        let top_values = column.top_values.into_iter().map(|top| TopValue {
            value: top.value,
            count: top.count.to_string(),
            ratio: top.ratio,
        });
        let numbers = column.numbers.as_ref();
        let profile = FieldProfile {
            null_ratio: column.null_ratio,
            distinct_ratio: column.distinct_ratio,
            top_n_values: top_values.collect(),
            string_profile: column.lengths.map(|lengths| Lengths {
                min_length: lengths.min.map(whole),
                max_length: lengths.max.map(whole),
                average_length: lengths.average,
            }),
            integer_profile: numbers.filter(|it| it.are_whole).map(|it| spread(it, whole)),
            double_profile: numbers.filter(|it| !it.are_whole).map(|it| spread(it, f64::from)),
        };
        Self { name: column.name, kind: column.data_type, mode: column.mode, profile }
    }
}
