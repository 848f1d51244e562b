//! An entry's schema, with the comments and the keys of the other entries of its asset.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tributary_model::{AspectData, ColumnPath, Columns, Descriptions, KeyFields, Schema};

/// `own` has these `columns`. Each column takes its first comment. A key of another schema counts
/// if all its columns are here.
pub(super) fn merge_schemas<'a>(
    own: &AspectData,
    columns: &Columns,
    comments: &Descriptions,
    others: impl Iterator<Item = &'a AspectData>,
) -> AspectData {
    let Some(mut schema) = own.read::<Value>().filter(Value::is_object) else { return own.clone() };
    set_comments(&mut schema, &ColumnPath::default(), comments);
    let declared: Schema<'_> = own.read().unwrap_or_default();
    let keys = declared.primary_key.iter().chain(&declared.unique_constraints);
    let mut known: BTreeSet<BTreeSet<String>> =
        keys.map(|key| key.fields.iter().cloned().collect()).collect();
    let respelled = |key: &KeyFields| -> Option<Vec<String>> {
        let column =
            |name: &String| ColumnPath::of_field(name).find_map(|it| columns.matching(&it));
        key.fields.iter().map(|name| Some(column(name)?.as_field())).collect()
    };
    for other in others.filter_map(|data| data.read::<Schema<'_>>()) {
        let mut unique: Vec<Vec<String>> =
            other.unique_constraints.iter().filter_map(respelled).collect();
        match other.primary_key.as_ref().and_then(respelled) {
            Some(fields) if schema.get("primaryKey").is_none() => {
                known.insert(fields.iter().cloned().collect());
                schema["primaryKey"] = json!({ "fields": fields });
            }
            primary => unique.extend(primary),
        }
        for fields in
            unique.into_iter().filter(|fields| known.insert(fields.iter().cloned().collect()))
        {
            let key = json!({ "fields": fields });
            match schema["uniqueConstraints"].as_array_mut() {
                Some(all) => all.push(key),
                None => schema["uniqueConstraints"] = json!([key]),
            }
        }
    }
    schema.sort_all_objects();
    AspectData::from(&schema)
}

/// Gives the fields within the schema or a field their comments.
fn set_comments(parent: &mut Value, path: &ColumnPath, comments: &Descriptions) {
    for field in parent.get_mut("fields").and_then(Value::as_array_mut).into_iter().flatten() {
        let Some(path) = field["name"].as_str().map(|name| path.child(name)) else { continue };
        let comment = comments.first(&path, "");
        if !comment.is_empty() {
            field["description"] = comment.into();
        }
        set_comments(field, &path, comments);
    }
}
