//! An Iceberg schema as columns.

use std::collections::HashMap;

use tributary_sdk::aspects::{Field, Key, Kind, Schema};

use crate::json::{Object, Raw};

#[derive(Default)]
pub(crate) struct Columns {
    pub(crate) schema: Schema,
    /// Each field's dotted path, by its id.
    paths: HashMap<i64, String>,
    /// The columns that nest past the limit, and so have no fields.
    pub(crate) too_deep: Vec<String>,
    has_stable_ids: bool,
}

/// A type nests past [`Field::MAX_DEPTH`].
struct TooDeep;

impl Columns {
    /// A table's field keeps its id through a rename, so each field is annotated with it.
    pub(crate) fn of_table(schema: &Object<'_>) -> Option<Self> {
        Self::read(schema, true)
    }

    /// Each version of a view numbers its fields anew, by position, so their ids are left out.
    pub(crate) fn of_view(schema: &Object<'_>) -> Option<Self> {
        Self::read(schema, false)
    }

    /// `None` unless it has a list of named fields.
    fn read(schema: &Object<'_>, has_stable_ids: bool) -> Option<Self> {
        let mut columns = Self { has_stable_ids, ..Self::default() };
        for field in schema.get::<Vec<Object<'_>>>("fields")? {
            let name: String = field.get("name")?;
            let column = columns.field(&field, "", 0).unwrap_or_else(|TooDeep| {
                columns.too_deep.push(name.clone());
                let outermost = field.or_default::<Object<'_>>("type").or_default::<String>("type");
                let column = Field::new(name, format!("{outermost}<…>"), Kind::Other);
                columns.with_id(column, field.number("id"))
            });
            columns.schema.fields.push(column);
        }
        let ids: Vec<i64> = schema.or_default("identifier-field-ids");
        let fields =
            ids.iter().map(|id| columns.paths.get(id).cloned()).collect::<Option<Vec<_>>>();
        columns.schema.primary_key = fields
            .filter(|fields| !fields.is_empty() && columns.too_deep.is_empty())
            .map(|fields| Key { fields, name: String::new() });
        Some(columns)
    }

    pub(crate) fn path(&self, id: i64) -> String {
        self.paths.get(&id).cloned().unwrap_or_else(|| format!("field {id}"))
    }

    fn with_id(&self, mut field: Field, id: Option<i64>) -> Field {
        if let Some(id) = id.filter(|_| self.has_stable_ids) {
            field.identify(id);
        }
        field
    }

    fn field(&mut self, field: &Object<'_>, parent: &str, depth: usize) -> Result<Field, TooDeep> {
        let name: String = field.or_default("name");
        let path = format!("{parent}{name}");
        let mut column = self
            .type_of(field.raw("type"), &format!("{path}."), depth)?
            .named(&name, field.or_default("required"));
        column.description = field.or_default("doc");
        column.default_value =
            field.raw("write-default").map(|value| match value.read::<String>() {
                Some(text) => format!("'{}'", text.replace('\'', "''")),
                None => value.text().into(),
            });
        self.paths.extend(field.number("id").map(|id| (id, path)));
        Ok(self.with_id(column, field.number("id")))
    }

    fn type_of(
        &mut self,
        raw: Option<Raw<'_>>,
        path: &str,
        depth: usize,
    ) -> Result<Field, TooDeep> {
        let Some(nested) = raw.and_then(Raw::read::<Object<'_>>) else {
            let text: String =
                raw.map(|raw| raw.read().unwrap_or_else(|| raw.text().into())).unwrap_or_default();
            return Ok(Field::new("", &text, kind(&text)));
        };
        if depth >= Field::MAX_DEPTH {
            return Err(TooDeep);
        }
        Ok(match nested.or_default::<String>("type").as_str() {
            "struct" => {
                let fields: Vec<Object<'_>> = nested.or_default("fields");
                Field::structure(
                    fields
                        .iter()
                        .map(|field| self.field(field, path, depth + 1))
                        .collect::<Result<_, _>>()?,
                )
            }
            "list" => Field::array("list", self.type_of(nested.raw("element"), path, depth + 1)?),
            "map" => {
                let key = self.type_of(nested.raw("key"), &format!("{path}key."), depth + 1)?;
                let value =
                    self.type_of(nested.raw("value"), &format!("{path}value."), depth + 1)?;
                let value = value.named("value", nested.or_default("value-required"));
                Field::map(
                    self.with_id(key, nested.number("key-id")),
                    self.with_id(value, nested.number("value-id")),
                )
            }
            unknown => Field::new("", unknown, kind(unknown)),
        })
    }
}

fn kind(text: &str) -> Kind {
    match text.split(['(', '[']).next().unwrap_or_default().trim() {
        "boolean" => Kind::Boolean,
        "int" | "long" | "float" | "double" | "decimal" => Kind::Number,
        "string" | "uuid" => Kind::String,
        "binary" | "fixed" => Kind::Bytes,
        "date" | "time" => Kind::Datetime,
        "timestamp" | "timestamptz" | "timestamp_ns" | "timestamptz_ns" => Kind::Timestamp,
        "geometry" | "geography" => Kind::Geospatial,
        _ => Kind::Other,
    }
}
