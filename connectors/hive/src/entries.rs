//! The entries for a database, a table and a view.

use std::collections::BTreeMap;

use tributary_sdk::aspects::{
    Field, Key, Partitioning, Properties, Schema, Statistics, Storage, ViewDefinition,
};
use tributary_sdk::{Address, Entry, Id, Link, Omitted, fully_qualified_name};

use crate::client::Answer;
use crate::columns;
use crate::metastore::{Database, KeyColumn, Table};
use crate::trino::TrinoView;

const SYSTEM: &str = "hive";

/// Parameters that start so change with the data, or are read into other aspects.
const NOT_SETTINGS: [&str; 24] = [
    "COLUMN_STATS_ACCURATE",
    "DO_NOT_UPDATE_STATS",
    "EXTERNAL",
    "STATS_GENERATED",
    "avro.schema.literal",
    "current-schema",
    "current-snapshot-",
    "delta.last",
    "impala.events.",
    "impala.lastComputeStatsTime",
    "last_commit_",
    "last_modified_",
    "metadata_location",
    "numFiles",
    "numPartitions",
    "numRows",
    "previous_metadata_location",
    "rawDataSize",
    "snapshot-count",
    "spark.sql.sources.schema",
    "spark.sql.statistics.",
    "totalSize",
    "transient_lastDdlTime",
    "trino_query_id",
];

pub(crate) fn database_id(name: &str) -> Id {
    Id::top("databases", name)
}

fn describe(
    entry: Entry,
    names: &[&str],
    kind: &str,
    owner: &str,
    mut values: BTreeMap<String, String>,
) -> Entry {
    values.retain(|key, value| {
        key != "comment"
            && !value.is_empty()
            && !NOT_SETTINGS.iter().any(|start| key.starts_with(start))
    });
    let properties = Properties { kind: kind.into(), owner: owner.into(), values };
    entry
        .system(SYSTEM)
        .fully_qualified_name(fully_qualified_name("hive_metastore", names))
        .aspect(&properties)
}

pub(crate) fn database(host: &str, name: &str, database: Option<Database>) -> Entry {
    let entry = Entry::database(&database_id(name));
    let Some(Database { description, location, parameters, owner }) = database else {
        return describe(entry, &[host, name], "database", "", BTreeMap::new());
    };
    describe(entry, &[host, name], "database", &owner, parameters)
        .description(description)
        .aspect(&Storage::at(&location, ""))
}

impl Table {
    pub(crate) fn is_view(&self) -> bool {
        self.table_type.ends_with("_VIEW")
    }

    pub(crate) fn parameter(&self, key: &str) -> &str {
        self.parameters.get(key).map_or("", String::as_str)
    }

    /// A table format goes before the format of its files.
    pub(crate) fn format(&self) -> String {
        let provider = self.parameter("spark.sql.sources.provider");
        let signs = [
            self.parameter("table_type"),
            provider,
            self.parameter("storage_handler"),
            &self.serde,
            &self.input_format,
        ]
        .map(str::to_lowercase);
        let first_of = |formats: &[&'static str], signs: &[String]| {
            signs
                .iter()
                .find_map(|sign| formats.iter().copied().find(|format| sign.contains(format)))
        };
        let files = ["parquet", "orc", "avro", "json", "csv", "rcfile", "sequencefile", "text"];
        let known = first_of(&["iceberg", "delta", "hudi"], &signs)
            .or_else(|| first_of(&files, &signs[1..2]));
        known
            .or((!provider.is_empty()).then_some(provider))
            .or_else(|| first_of(&files, &signs[3..]))
            .unwrap_or_default()
            .into()
    }

    fn kind(&self, format: &str) -> String {
        match self.table_type.as_str() {
            _ if TrinoView::is_materialized(self) => "materialized view".into(),
            "VIRTUAL_VIEW" => "view".into(),
            _ if !self.is_view() && matches!(format, "iceberg" | "delta" | "hudi") => {
                format!("{format} table")
            }
            "MANAGED_TABLE" if self.parameter("EXTERNAL").eq_ignore_ascii_case("true") => {
                "external table".into()
            }
            other => other.to_lowercase().replace('_', " "),
        }
    }

    fn settings(&self) -> BTreeMap<String, String> {
        let of_serde = self
            .serde_parameters
            .iter()
            .filter(|(key, _)| *key != "avro.schema.literal")
            .map(|(key, value)| (format!("serde.{key}"), value.clone()));
        let classes = [
            ("inputFormat", &self.input_format),
            ("outputFormat", &self.output_format),
            ("serde", &self.serde),
        ];
        self.parameters
            .clone()
            .into_iter()
            .chain(of_serde)
            .chain(classes.map(|(key, class)| (key.into(), class.clone())))
            .collect()
    }

    fn partitioning(&self, fields: &[Field]) -> Partitioning {
        let spelled = |names: Vec<&str>| {
            names
                .into_iter()
                .map(|name| spelling(fields, name).unwrap_or_else(|| name.into()))
                .collect::<Vec<_>>()
        };
        let keys = spelled(self.partition_names());
        let bucket_columns = if self.buckets.is_some() {
            self.bucket_columns.iter().map(String::as_str).collect()
        } else {
            self.spark_list("bucketCol")
        };
        Partitioning {
            expression: keys.join(", "),
            fields: keys,
            buckets: self
                .buckets
                .or_else(|| self.parameter("spark.sql.sources.schema.numBuckets").parse().ok()),
            bucket_fields: spelled(bucket_columns),
            sort_order: self.sort_order.clone(),
            ..Partitioning::default()
        }
    }

    /// Adds a view's SQL, and the comment of a view or a table.
    fn with_own_texts(&self, entry: Entry) -> Entry {
        match TrinoView::of(self) {
            Some(Ok(TrinoView { sql, comment, .. })) => {
                entry.aspect(&ViewDefinition { sql, dialect: "trino".into() }).description(comment)
            }
            Some(Err(why)) => entry.omit::<ViewDefinition>(Omitted::Unreadable(why)),
            None if self.is_view() => {
                entry.aspect(&self.definition()).description(self.parameter("comment"))
            }
            None => entry.description(self.parameter("comment")),
        }
    }

    fn definition(&self) -> ViewDefinition {
        // The expanded text has every name in full.
        let sql =
            if self.expanded_text.is_empty() { &self.original_text } else { &self.expanded_text };
        let dialect =
            if self.parameters.contains_key("spark.sql.create.version") { "spark" } else { SYSTEM };
        ViewDefinition { sql: sql.clone(), dialect: dialect.into() }
    }
}

/// The metastore keeps names in lower case, and a schema in the properties may not.
fn spelling(fields: &[Field], name: &str) -> Option<String> {
    fields
        .iter()
        .find(|field| field.name.eq_ignore_ascii_case(name))
        .map(|field| field.name.clone())
}

fn table_id(database: &str, table: &str) -> Id {
    database_id(database).child("tables", table)
}

pub(crate) struct Keys<'a> {
    pub(crate) primary: Answer<&'a [KeyColumn]>,
    pub(crate) foreign: Answer<&'a [KeyColumn]>,
}

pub(crate) fn table(host: &str, database: &str, table: &Table, keys: Keys<'_>) -> Entry {
    let (id, format) = (table_id(database, &table.name), table.format());
    let entry = if table.is_view() { Entry::view(&id) } else { Entry::table(&id) };
    let mut entry = describe(
        table.with_own_texts(entry),
        &[host, database, &table.name],
        &table.kind(&format),
        &table.owner,
        table.settings(),
    );
    if let Some(seconds) = table.create_time {
        entry = entry.created(seconds.saturating_mul(1_000_000));
    }
    entry = match table.id {
        Some(id) => entry.stable_id(format!("{id}/{}", table.create_time.unwrap_or_default())),
        None if format == "iceberg" => entry.stable_id(table.parameter("uuid")),
        None => entry,
    };
    // Iceberg's libraries copy the UUID of a table, or of a view, into this parameter.
    if let Some(uuid) = Address::uuid(table.parameter("uuid")).filter(|_| format == "iceberg") {
        entry = entry.address(uuid);
    }
    // Spark leaves a placeholder as the location of some tables, and the real one with the serde.
    let location = table
        .serde_parameters
        .get("path")
        .filter(|_| table.location.contains("__PLACEHOLDER__"))
        .unwrap_or(&table.location);
    if table.table_type != "VIRTUAL_VIEW" {
        entry = entry.aspect(&Storage::at(location, &format));
    }
    let columns = columns::read(table, &format!("{database}.{}", table.name));
    let fields = columns.as_deref().unwrap_or_default();
    let entry = Some(table.statistics())
        .filter(|found| *found != Statistics::default())
        .iter()
        .fold(entry, Entry::aspect);
    let entry = Some(table.partitioning(fields))
        .filter(|found| *found != Partitioning::default())
        .iter()
        .fold(entry, Entry::aspect);
    let sources = table
        .tables_used
        .iter()
        .filter_map(|name| name.split_once('.'))
        .map(|(database, name)| Link::depends_on(&table_id(database, name)));
    let entry = match keys.foreign {
        Ok(parts) => entry.links(
            parts
                .chunk_by(|a, b| a.key == b.key)
                .map(|key| foreign_key(key, fields))
                .chain(sources),
        ),
        Err(fault) => entry.omit_links(Omitted::Unreadable(fault.to_string())),
    };
    match (columns, keys.primary) {
        (Ok(fields), Ok(parts)) => {
            let key = |first: &KeyColumn| {
                Some(Key {
                    fields: parts
                        .iter()
                        .map(|part| spelling(&fields, &part.column))
                        .collect::<Option<_>>()?,
                    name: first.key.clone(),
                })
            };
            entry
                .aspect(&Schema { primary_key: parts.first().and_then(key), ..Schema::new(fields) })
        }
        (Err(why), _) => entry.omit::<Schema>(why),
        (_, Err(fault)) => entry.omit::<Schema>(Omitted::Unreadable(fault.to_string())),
    }
}

fn foreign_key(parts: &[KeyColumn], fields: &[Field]) -> Link {
    let [database, table, _] = &parts[0].target;
    let pair = |part: &KeyColumn| {
        (
            spelling(fields, &part.column).unwrap_or_else(|| part.column.clone()),
            part.target[2].clone(),
        )
    };
    Link::foreign_key(
        &table_id(database, table),
        &parts[0].key,
        &parts.iter().map(pair).collect::<Vec<_>>(),
    )
}
