//! The entries for a namespace, a table and a view.

use std::collections::BTreeMap;

use tributary_sdk::aspects::{
    Partitioning, Properties, Schema, Statistics, Storage, ViewDefinition,
};
use tributary_sdk::{
    Address, Entry, Error, ErrorKind, Id, Omitted, Result, fully_qualified_name, log,
};

use crate::api::Api;
use crate::json::Object;
use crate::schema::Columns;

const SYSTEM: &str = "iceberg";

/// `None` for the top of the catalog.
pub(crate) fn namespace_id(levels: &[String]) -> Option<Id> {
    let (first, rest) = levels.split_first()?;
    Some(rest.iter().fold(Id::top("namespaces", first), |id, level| id.child("namespaces", level)))
}

/// `names` are the namespace's levels and, of a table, its own name.
fn describe(
    api: &Api,
    entry: Entry,
    names: &[&str],
    kind: &str,
    mut values: BTreeMap<String, String>,
) -> Entry {
    let catalog =
        Some(api.catalog.as_str()).filter(|catalog| !catalog.is_empty()).unwrap_or("default");
    let name =
        fully_qualified_name(SYSTEM, &[&[api.service.host.as_str(), catalog], names].concat());
    let description =
        values.remove("comment").or_else(|| values.remove("description")).unwrap_or_default();
    let properties =
        Properties { kind: kind.into(), owner: values.remove("owner").unwrap_or_default(), values };
    entry.system(SYSTEM).fully_qualified_name(name).description(description).aspect(&properties)
}

pub(crate) fn namespace(api: &Api, id: &Id, names: &[&str], loaded: &Object<'_>) -> Entry {
    let mut values = loaded.or_default::<Object<'_>>("properties").strings();
    let storage = values.remove("location").map(|location| Storage::at(&location, ""));
    let entry = describe(api, Entry::namespace(id), names, "namespace", values);
    storage.iter().fold(entry, Entry::aspect)
}

/// Only the metadata is read: the rest of a reply may hold storage credentials.
fn metadata<'a>(loaded: &Object<'a>) -> Result<(Object<'a>, BTreeMap<String, String>)> {
    let metadata = loaded
        .get::<Object<'_>>("metadata")
        .filter(|metadata| metadata.raw("format-version").is_some());
    let metadata = metadata
        .ok_or_else(|| Error::new(ErrorKind::Other, "the reply holds no Iceberg metadata"))?;
    let mut values = metadata.or_default::<Object<'_>>("properties").strings();
    values.extend(
        metadata
            .number("format-version")
            .map(|version| ("format-version".into(), version.to_string())),
    );
    Ok((metadata, values))
}

/// The UUID of a table or a view outlives a rename, and is the same in every catalog that lists it.
fn with_uuid(entry: Entry, uuid: String) -> Entry {
    Address::uuid(&uuid).into_iter().fold(entry, Entry::address).stable_id(uuid)
}

fn with_columns(entry: Entry, names: &[&str], columns: Option<&Columns>) -> Entry {
    let Some(columns) = columns else {
        return entry
            .omit::<Schema>(Omitted::Unreadable("its metadata has no current schema".into()));
    };
    for column in &columns.too_deep {
        let limit = tributary_sdk::aspects::Field::MAX_DEPTH;
        log::warn(&format!(
            "the type of {}.{column} is nested past the limit of {limit} levels; its fields are left out",
            names.join(".")
        ));
    }
    entry.aspect(&columns.schema)
}

pub(crate) fn table(api: &Api, id: &Id, names: &[&str], loaded: &Object<'_>) -> Result<Entry> {
    let (metadata, values) = metadata(loaded)?;
    // Format version 1 may have only the current schema and spec.
    let schema = metadata
        .current("schemas", "schema-id", "current-schema-id")
        .or_else(|| metadata.get("schema"));
    let mut columns = schema.as_ref().and_then(Columns::of_table);
    let entry = describe(api, Entry::table(id), names, "table", values);
    let entry = with_uuid(entry, metadata.or_default("table-uuid"))
        .aspect(&Storage::at(&metadata.or_default::<String>("location"), SYSTEM));
    let entry = match columns.as_mut().map(|columns| partitioning(&metadata, columns)) {
        Some(partitioning) if partitioning == Partitioning::default() => entry,
        Some(partitioning) => entry.aspect(&partitioning),
        None => entry.omit::<Partitioning>(Omitted::Unchanged),
    };
    Ok(with_columns(
        statistics(&metadata).iter().fold(entry, Entry::aspect),
        names,
        columns.as_ref(),
    ))
}

/// Also marks the columns that are partition keys.
fn partitioning(metadata: &Object<'_>, columns: &mut Columns) -> Partitioning {
    let fields = |list, id, current| {
        metadata.current(list, id, current).and_then(|item| item.get::<Vec<Object<'_>>>("fields"))
    };
    let mut spec = fields("partition-specs", "spec-id", "default-spec-id")
        .or_else(|| metadata.get("partition-spec"))
        .unwrap_or_default();
    // In format version 1, this is what a dropped partition field becomes.
    spec.retain(|field| field.or_default::<String>("transform") != "void");
    let sources = |field: &Object<'_>| -> Vec<String> {
        let ids =
            field.number("source-id").map_or_else(|| field.or_default("source-ids"), |id| vec![id]);
        ids.into_iter().map(|id| columns.path(id)).collect()
    };
    let term = |field: &Object<'_>| match (
        field.or_default::<String>("transform"),
        sources(field).join(", "),
    ) {
        (transform, source) if transform == "identity" => source,
        (transform, source) => format!("{transform}({source})"),
    };
    let sort_key = |field: &Object<'_>| {
        let how = ["direction", "null-order"]
            .map(|key| field.or_default::<String>(key).replace('-', " "));
        format!("{} {}", term(field), how.join(" ")).trim_end().to_owned()
    };
    let mut partitioning = Partitioning {
        expression: spec.iter().map(term).collect::<Vec<_>>().join(", "),
        sort_order: fields("sort-orders", "order-id", "default-sort-order-id")
            .iter()
            .flatten()
            .map(sort_key)
            .collect(),
        ..Partitioning::default()
    };
    for source in spec.iter().flat_map(sources) {
        partitioning.fields.extend((!partitioning.fields.contains(&source)).then_some(source));
    }
    for column in
        columns.schema.fields.iter_mut().filter(|column| partitioning.fields.contains(&column.name))
    {
        column.annotate("partitionKey", "true");
    }
    partitioning
}

fn statistics(metadata: &Object<'_>) -> Option<Statistics> {
    let snapshot = metadata.current("snapshots", "snapshot-id", "current-snapshot-id")?;
    let summary: Object<'_> = snapshot.or_default("summary");
    // `total-records` includes deleted rows. They can't be subtracted: a delete may match any number
    // of rows, or refer to a file that has been rewritten since.
    let has_deletes = ["total-delete-files", "total-position-deletes", "total-equality-deletes"]
        .into_iter()
        .any(|key| summary.number(key).is_some_and(|count| count > 0));
    Some(Statistics {
        row_count: summary.number("total-records").filter(|_| !has_deletes),
        size_bytes: summary.number("total-files-size"),
        file_count: summary.number("total-data-files"),
        data_update_time: snapshot.number("timestamp-ms"),
        ..Statistics::default()
    })
}

pub(crate) fn view(api: &Api, id: &Id, names: &[&str], loaded: &Object<'_>) -> Result<Entry> {
    let (metadata, values) = metadata(loaded)?;
    let version =
        metadata.current("versions", "version-id", "current-version-id").unwrap_or_default();
    let schemas: Vec<Object<'_>> = metadata.or_default("schemas");
    let schema = schemas.iter().find(|schema| {
        version.number("schema-id").is_some_and(|id| schema.number("schema-id") == Some(id))
    });
    let definition = |one: &Object<'_>| {
        Some(ViewDefinition { sql: one.get("sql")?, dialect: one.or_default("dialect") })
    };
    let definitions = version.or_default::<Vec<Object<'_>>>("representations");
    let definition = definitions
        .iter()
        .filter_map(definition)
        .min_by_key(|definition| definition.dialect != "spark");
    let entry = describe(api, Entry::view(id), names, "view", values);
    let entry = with_uuid(entry, metadata.or_default("view-uuid"));
    Ok(with_columns(
        definition.iter().fold(entry, Entry::aspect),
        names,
        schema.and_then(Columns::of_view).as_ref(),
    ))
}
