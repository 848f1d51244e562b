//! A table as `GetObjects` gives it, and its entry.

use std::collections::HashMap;

use serde::Deserialize;
use tributary_sdk::aspects::{Field, Kind, Mode, Schema, Statistics, ViewDefinition};
use tributary_sdk::sql::Inquiry;
use tributary_sdk::{Entry, Link, Result, log};

use super::details::{ColumnDetails, Details};
use super::{Place, named, schema_id};
use crate::relation::{ForeignKeyColumn, KeyColumn, add_keys, foreign_keys, with, with_statistics};

#[derive(Deserialize)]
pub(super) struct Table {
    #[serde(rename = "table_name")]
    pub(super) name: String,
    #[serde(rename = "table_type", default)]
    kind: String,
    #[serde(rename = "table_columns", default)]
    columns: Vec<Column>,
    #[serde(rename = "table_constraints", default)]
    constraints: Vec<Constraint>,
}

#[derive(Deserialize)]
struct Column {
    column_name: String,
    ordinal_position: Option<i32>,
    remarks: Option<String>,
    xdbc_type_name: Option<String>,
    xdbc_nullable: Option<i16>,
    xdbc_is_nullable: Option<String>,
    xdbc_column_def: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Constraint {
    constraint_name: String,
    constraint_type: String,
    constraint_column_names: Vec<String>,
    constraint_column_usage: Vec<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    fk_catalog: Option<String>,
    fk_db_schema: Option<String>,
    fk_table: String,
    fk_column_name: String,
}

/// What a foreign key may refer to, as it is spelt.
pub(super) struct Target {
    name: String,
    columns: Vec<String>,
    primary_key: Vec<String>,
}

/// Under their names in lower case.
pub(super) type Targets = HashMap<String, Target>;

impl Table {
    fn is_a(&self, words: &[&str]) -> bool {
        let kind = self.kind.to_lowercase();
        words.iter().any(|word| kind.contains(word))
    }

    pub(super) fn is_relation(&self) -> bool {
        !self.is_a(&["index", "trigger", "sequence", "toast", "temporary"])
    }

    pub(super) fn is_system(&self) -> bool {
        self.is_a(&["system"]) || self.name.starts_with("sqlite_")
    }

    fn constraints<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (usize, &'a Constraint)> {
        self.constraints
            .iter()
            .enumerate()
            .filter(move |(_, one)| one.constraint_type.eq_ignore_ascii_case(kind))
    }

    pub(super) fn into_target(self) -> Target {
        let primary = self
            .constraints("PRIMARY KEY")
            .flat_map(|(_, key)| key.constraint_column_names.clone());
        Target {
            primary_key: primary.collect(),
            columns: self.columns.into_iter().map(|column| column.column_name).collect(),
            name: self.name,
        }
    }

    pub(super) fn entry(mut self, place: &Place<'_>, details: Details, targets: &Targets) -> Entry {
        let Details { comment, query, rows, constraints, columns } = details;
        if let Some(constraints) = constraints {
            self.constraints = constraints;
        }
        let id = place.id.child("tables", &self.name);
        let entry = if self.is_a(&["view"]) { Entry::view(&id) } else { Entry::table(&id) };
        let kind = self.kind.to_lowercase().replace('_', " ").replace("base table", "table");
        let mut entry = place.source.describe(entry, &id, &kind).description(comment);
        if let Some(sql) = query {
            entry = entry.aspect(&ViewDefinition { sql, dialect: place.source.system.clone() });
        }
        let entry =
            with_statistics(entry, &Statistics { row_count: rows, ..Statistics::default() });
        with(entry.links(self.links(place, targets)), self.schema(place, columns))
    }

    fn schema(
        &mut self,
        place: &Place<'_>,
        mut details: HashMap<String, ColumnDetails>,
    ) -> Result<Schema> {
        if details.is_empty() && self.columns.iter().any(|column| column.xdbc_type_name.is_none()) {
            details = self.arrow_types(place)?;
        }
        self.columns.sort_by_key(|column| column.ordinal_position);
        let field = |column: Column| {
            let more = details.remove(&column.column_name).unwrap_or_default();
            let mut field = typed(
                column.column_name,
                more.data_type.or(column.xdbc_type_name).unwrap_or_default(),
            );
            let is_required = more.required.unwrap_or(
                column.xdbc_nullable == Some(0) || column.xdbc_is_nullable.as_deref() == Some("NO"),
            );
            field.description = more.comment.or(column.remarks).unwrap_or_default();
            field.default_value = more
                .default
                .or(column.xdbc_column_def)
                .filter(|sql| !sql.eq_ignore_ascii_case("null"));
            let name = std::mem::take(&mut field.name);
            field.named(&name, is_required)
        };
        let mut schema = Schema::new(self.columns.drain(..).map(field).collect());
        for (kind, primary) in [("PRIMARY KEY", true), ("UNIQUE", false)] {
            for (_, key) in self.constraints(kind) {
                let part = |column: &String| KeyColumn {
                    key: key.constraint_name.clone(),
                    primary,
                    column: Some(column.clone()),
                };
                add_keys(
                    &mut schema,
                    &key.constraint_column_names.iter().map(part).collect::<Vec<_>>(),
                );
            }
        }
        Ok(schema)
    }

    fn arrow_types(&self, place: &Place<'_>) -> Result<HashMap<String, ColumnDetails>> {
        let inquiry = Inquiry::Columns(named(place.catalog), named(place.schema), &self.name);
        let columns = place.source.session.inquire(inquiry)?.all(|row| {
            let (data_type, required) = (Some(row.text(1).into()), (!row.flag(2)).then_some(true));
            (row.text(0).into(), ColumnDetails { data_type, required, ..ColumnDetails::default() })
        })?;
        Ok(columns.into_iter().collect())
    }

    fn links(&self, place: &Place<'_>, targets: &Targets) -> Vec<Link> {
        let mut all = Vec::new();
        for (number, key) in self.constraints("FOREIGN KEY") {
            let (columns, usages) = (&key.constraint_column_names, &key.constraint_column_usage);
            let part = |(at, (column, usage)): (usize, (&String, &Usage))| {
                let (table, target_column) = usage.spelt(at, targets)?;
                let catalog = usage.fk_catalog.as_deref().unwrap_or(place.catalog);
                let schema = usage.fk_db_schema.as_deref().unwrap_or(place.schema);
                Some(ForeignKeyColumn {
                    key: number.to_string(),
                    name: key.constraint_name.clone(),
                    target: schema_id(catalog, schema).child("tables", table),
                    pair: (column.clone(), target_column.into()),
                    notes: Vec::new(),
                })
            };
            let parts: Option<Vec<_>> = columns.iter().zip(usages).enumerate().map(part).collect();
            match parts.filter(|_| columns.len() == usages.len()) {
                Some(parts) => all.extend(parts),
                None => log::warn(&format!(
                    "the driver does not say what the foreign key on {}({}) refers to",
                    self.name,
                    columns.join(", ")
                )),
            }
        }
        foreign_keys(all)
    }
}

impl Usage {
    /// Its table and its column, given its place in the key.
    fn spelt<'a>(&'a self, at: usize, targets: &'a Targets) -> Option<(&'a str, &'a str)> {
        let Some(target) = targets.get(&self.fk_table.to_ascii_lowercase()) else {
            return Some((&self.fk_table, named(&self.fk_column_name)?));
        };
        let column = match named(&self.fk_column_name) {
            Some(typed) => target.columns.iter().find(|name| name.eq_ignore_ascii_case(typed)),
            None => target.primary_key.get(at),
        };
        Some((&target.name, column?))
    }
}

/// A column of a type in any server's words, or in Arrow's.
fn typed(name: String, data_type: String) -> Field {
    let upper = data_type.to_ascii_uppercase();
    let head = upper.split(['(', '<', '[']).next().unwrap_or_default().trim();
    let is_list = matches!(head, "ARRAY" | "LIST" | "LARGELIST" | "FIXEDSIZELIST");
    let kind = match head {
        "STRUCT" | "RECORD" | "ROW" | "MAP" => Kind::Struct,
        "ENUM" | "UTF8" | "LARGEUTF8" | "UTF8VIEW" => Kind::String,
        "BYTEA" | "BYTES" => Kind::Bytes,
        _ => crate::sqlite::kind(head),
    };
    let mut field = Field::new(name, data_type, kind);
    if is_list || upper.ends_with(']') {
        field.mode = Mode::Repeated;
    }
    field
}
