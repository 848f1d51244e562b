//! What changed in an entry or a link, down to its columns.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::column_identity::FIELD_ID;
use crate::credentials::mask_value;
use crate::{AspectData, AspectKey, ColumnPath, ColumnRename, Contrast, Field, Join, Schema};

/// A longer value is cut down to the parts that changed, so that the log stays far smaller than the catalog.
const VALUE_CHARACTERS: usize = 2000;
/// A value that nests deeper is kept as text, so that any JSON parser can read the event around it.
const VALUE_LEVELS: usize = 32;

/// Whether something came, changed or went.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[schemars(extend("x-enum-numbers" = [1, 2, 3]))]
pub enum ChangeKind {
    /// It came, or came back.
    Create,
    /// It changed.
    Update,
    /// It went.
    Delete,
}

/// The difference between two states of an entry or a link.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diff {
    /// Changes to the entry's own fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<ValueChange>,
    /// Changes to its aspects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aspects: Vec<AspectChange>,
    /// Changes to its columns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<ColumnChange>,
}

/// One field's old and new value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "LoggedChange")]
pub struct ValueChange {
    /// The field.
    pub field: String,
    /// Its old value; null if it had none.
    pub from: Value,
    /// Its new value; null if it has none.
    pub to: Value,
}

/// A change to one aspect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AspectChange {
    /// The aspect.
    pub key: AspectKey,
    /// What became of it.
    pub change: ChangeKind,
    /// Its top-level fields that differ. A schema's columns are listed apart.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<ValueChange>,
}

/// A change to one column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ColumnChange {
    /// The column.
    pub column: ColumnPath,
    /// What became of it.
    pub change: ChangeKind,
    /// Its latest type.
    pub data_type: String,
    /// The column that this new one was renamed from, where the source gives columns ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_name: Option<ColumnPath>,
    /// What differs, if it was there before and after.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<ValueChange>,
}

impl AspectChange {
    /// If this is a change to a link's joins: those that went, and those that came. One whose
    /// evidence changed is in both. A list that was too long for the log is empty.
    pub fn joins(&self) -> Option<[Vec<Join>; 2]> {
        let change = self.fields.first().filter(|_| self.key.aspect_type.is("schema-join"))?;
        let read = |list: &Value| -> Vec<Join> {
            let items = list.as_array().into_iter().flatten();
            items.filter_map(|item| Join::deserialize(item).ok()).collect()
        };
        let old = read(&change.from);
        let new = read(&change.to);
        let only_in = |own: &[Join], other: &[Join]| {
            own.iter().filter(|join| !other.contains(join)).cloned().collect()
        };
        Some([only_in(&old, &new), only_in(&new, &old)])
    }
}

impl Diff {
    /// Whether nothing differs.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Keeps only what is of one column, and says whether anything is.
    pub fn narrow(&mut self, column: &ColumnPath) -> bool {
        self.fields.clear();
        self.columns.retain(|changed| changed.column == *column);
        self.aspects.retain(|aspect| aspect.key.path == *column);
        !self.is_empty()
    }

    /// Says of each new column that is a renamed one what it was called.
    pub fn note_renames(&mut self, renames: Vec<ColumnRename>) {
        let mut old_names: BTreeMap<_, _> =
            renames.into_iter().map(|rename| (rename.to, rename.from)).collect();
        for created in self.columns.iter_mut().filter(|one| one.change == ChangeKind::Create) {
            created.previous_name = old_names.remove(&created.column);
        }
    }

    /// Adds the top-level differences between two objects.
    pub fn compare_fields(&mut self, before: &Value, after: &Value) {
        self.fields.extend(differences(before, after));
    }

    /// Adds the differences between two sets of aspects, with the values of those that are `in_detail`.
    pub fn compare_aspects(
        &mut self,
        before: &BTreeMap<AspectKey, AspectData>,
        after: &BTreeMap<AspectKey, AspectData>,
        in_detail: impl Fn(&AspectKey) -> bool,
    ) {
        for key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let old = before.get(key);
            let new = after.get(key);
            let change = match (old, new) {
                _ if old == new => continue,
                (None, _) => ChangeKind::Create,
                (_, None) => ChangeKind::Delete,
                _ => ChangeKind::Update,
            };
            let [mut from, mut to] = [old, new].map(|data| {
                data.filter(|_| in_detail(key))
                    .and_then(AspectData::read::<Map<String, Value>>)
                    .unwrap_or_default()
            });
            if key.aspect_type.is("schema") {
                from.remove("fields");
                to.remove("fields");
                let [old, new] = [old, new]
                    .map(|data| data.and_then(AspectData::read::<Schema<'_>>).unwrap_or_default());
                let before = (self.columns.len(), self.fields.len());
                self.compare_columns(&old, &new);
                let is_same = from == to && before == (self.columns.len(), self.fields.len());
                // Only the columns' ids differ, which is no news to a reader.
                if is_same && change == ChangeKind::Update {
                    continue;
                }
            }
            self.aspects.push(AspectChange {
                key: key.clone(),
                change,
                fields: differences(&from.into(), &to.into()),
            });
        }
    }

    /// Adds the differences between the columns of two schemas.
    pub fn compare_columns(&mut self, before: &Schema<'_>, after: &Schema<'_>) {
        let before = before.flattened();
        let after = after.flattened();
        let [old, new]: [BTreeMap<_, _>; 2] =
            [&before, &after].map(|all| all.iter().map(|(path, field)| (path, *field)).collect());
        let mut note = |column: &ColumnPath, change, field: &Field<'_>, fields| {
            self.columns.push(ColumnChange {
                column: column.clone(),
                change,
                data_type: field.data_type.to_string(),
                previous_name: None,
                fields,
            });
        };
        for (path, field) in &after {
            match old.get(path).map(|earlier| differences(&attributes(earlier), &attributes(field)))
            {
                None => note(path, ChangeKind::Create, field, Vec::new()),
                Some(fields) if !fields.is_empty() => note(path, ChangeKind::Update, field, fields),
                Some(_) => {}
            }
        }
        for (path, field) in before.iter().filter(|(path, _)| !new.contains_key(path)) {
            note(path, ChangeKind::Delete, field, Vec::new());
        }
        let from: Vec<_> =
            before.iter().map(|(path, _)| path).filter(|path| new.contains_key(path)).collect();
        let to: Vec<_> =
            after.iter().map(|(path, _)| path).filter(|path| old.contains_key(path)).collect();
        self.compare_fields(&json!({ "columnOrder": from }), &json!({ "columnOrder": to }));
    }
}

fn attributes(field: &Field<'_>) -> Value {
    let annotations: BTreeMap<_, _> =
        field.annotations.iter().filter(|(key, _)| *key != FIELD_ID).collect();
    json!({
        "dataType": field.data_type,
        "metadataType": field.metadata_type,
        "mode": field.mode,
        "defaultValue": field.default_value,
        "description": Some(&field.description).filter(|text| !text.is_empty()),
        "annotations": Some(annotations).filter(|map| !map.is_empty()),
    })
}

fn differences(before: &Value, after: &Value) -> Vec<ValueChange> {
    let names: BTreeSet<&String> =
        [before, after].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    names
        .into_iter()
        .filter(|name| before[name] != after[name])
        .map(|name| {
            let [from, to] = [before, after].map(|all| loggable(name, all[name].clone()));
            let [from, to] = shortened(&from, &to);
            ValueChange { field: name.clone(), from, to }
        })
        .collect()
}

/// Both values, if they are short. Of long lists, the items that came or went are kept, and `…`
/// stands for the others. What is still too long becomes an excerpt of its text.
fn shortened(from: &Value, to: &Value) -> [Value; 2] {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let fit = |values: &[Value; 2]| {
        values.iter().all(|value| text(value).chars().nth(VALUE_CHARACTERS).is_none())
    };
    let mut values = [from.clone(), to.clone()];
    if !fit(&values)
        && let (Value::Array(old), Value::Array(new)) = (from, to)
    {
        let changed = [without_shared_items(old, new), without_shared_items(new, old)];
        // They are alike if only the order of the items changed.
        if changed[0] != changed[1] {
            values = changed;
        }
    }
    if fit(&values) {
        return values;
    }
    let [old, new] = Contrast::excerpts(&text(&values[0]), &text(&values[1]), VALUE_CHARACTERS);
    [(from, old), (to, new)]
        .map(|(value, excerpt)| if value.is_null() { Value::Null } else { excerpt.into() })
}

fn without_shared_items(own: &[Value], other: &[Value]) -> Value {
    let other: HashSet<&Value> = other.iter().collect();
    let mut kept: Vec<Value> = own.iter().filter(|item| !other.contains(item)).cloned().collect();
    if kept.len() < own.len() {
        kept.push("…".into());
    }
    kept.into()
}

fn levels(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(levels).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(levels).max().unwrap_or(0),
        _ => 0,
    }
}

/// A value with no credential in it, and as text if it nests too deep.
fn loggable(field: &str, mut value: Value) -> Value {
    mask_value(field, &mut value, false);
    if levels(&value) > VALUE_LEVELS { value.to_string().into() } else { value }
}

/// A change as the log has it. One of store format 1 may have values as deep as an aspect may be.
/// Each is parsed by itself, so that the event around it does not count towards the parser's limit.
#[derive(Deserialize)]
struct LoggedChange {
    field: String,
    from: Box<RawValue>,
    to: Box<RawValue>,
}

impl TryFrom<LoggedChange> for ValueChange {
    type Error = serde_json::Error;

    fn try_from(LoggedChange { field, from, to }: LoggedChange) -> serde_json::Result<Self> {
        let read = |raw: &RawValue| serde_json::from_str(raw.get()).map(|it| loggable(&field, it));
        Ok(Self { from: read(&from)?, to: read(&to)?, field })
    }
}
