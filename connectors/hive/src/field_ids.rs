//! The ids of an Iceberg table's fields, by which curation follows a renamed column.

use serde_json::Value;
use tributary_sdk::aspects::Field;

use crate::metastore::Table;

/// Annotates the fields from the copy of its schema that Iceberg keeps in the table's parameters.
pub(crate) fn annotate(table: &Table, fields: &mut [Field]) {
    if let Ok(schema) = serde_json::from_str(table.parameter("current-schema")) {
        annotate_members(&schema, fields);
    }
}

fn annotate_members(data_type: &Value, fields: &mut [Field]) {
    match (data_type["type"].as_str(), fields) {
        (Some("list"), fields) => annotate_members(&data_type["element"], fields),
        (Some("map"), [key, value]) => {
            annotate_field(key, &data_type["key-id"], &data_type["key"]);
            annotate_field(value, &data_type["value-id"], &data_type["value"]);
        }
        (Some("struct"), fields) => {
            let members = data_type["fields"].as_array().map_or(&[][..], Vec::as_slice);
            let is_same = |(member, field): (&Value, &Field)| {
                member["name"].as_str().map(str::to_lowercase) == Some(field.name.to_lowercase())
            };
            // Some engines change the columns and leave the copy as it was.
            if members.len() == fields.len() && members.iter().zip(&*fields).all(is_same) {
                for (member, field) in members.iter().zip(fields) {
                    annotate_field(field, &member["id"], &member["type"]);
                }
            }
        }
        _ => {}
    }
}

fn annotate_field(field: &mut Field, id: &Value, data_type: &Value) {
    if let Some(id) = id.as_i64() {
        field.identify(id);
    }
    annotate_members(data_type, &mut field.fields);
}
