//! The summary of a table that all insights are worked out from.

use std::collections::BTreeMap;

use serde_json::Value;
use tributary_model::{
    AspectData, AspectKey, ColumnPath, Descriptions, EntryName, EntrySource, Field, KeyFields,
    Layer, PersonalData, Reading, Relation, SampleColumn, Schema, Sensitivity, Writer,
};

use crate::profile::{ColumnSample, Sample};
use crate::sensitivity::Inputs;
use crate::{Dialect, sensitivity, words};

/// What kind of values a column holds, as far as that matters to joins and queries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Integer,
    /// Any other number.
    Decimal,
    Text,
    Uuid,
    /// A date, with or without a time of day.
    Moment,
    Boolean,
    Bytes,
    /// A single value of some other type.
    Other,
    /// Arrays, records, documents and shapes.
    Compound,
}

/// A table or a view.
#[derive(Debug, Clone)]
pub struct Table {
    /// Its entry.
    pub name: EntryName,
    /// The names by which SQL reads it, its own last.
    pub path: Vec<String>,
    /// Whether a query can read it. One can't read a model that dbt only inlines.
    pub is_queryable: bool,
    /// Whether it is a view, materialized or not.
    pub is_view: bool,
    is_materialized: bool,
    pub(crate) comment: String,
    pub(crate) columns: Vec<Column>,
    pub(crate) primary_key: Vec<usize>,
    pub(crate) unique_keys: Vec<Vec<usize>>,
    pub(crate) partitioned_by: Vec<String>,
    pub(crate) estimated_rows: Option<u64>,
    /// A view's query, and the name of its dialect.
    pub definition: Option<(String, String)>,
    /// The plain names of the tables that a view reads.
    pub built_from: Vec<String>,
    /// Nested fields that look personal by their names.
    pub(crate) personal_fields: Vec<(ColumnPath, Sensitivity)>,
    /// The columns that a person called personal, and that it no longer has.
    pub lost_marks: Vec<String>,
    /// Whether all that a view's columns are made from is known, with the marks on it.
    pub(crate) is_traced: bool,
    /// Its columns are with the table's own.
    pub(crate) sample: Option<Sample>,
}

#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) words: Vec<String>,
    pub(crate) data_type: String,
    pub(crate) class: Class,
    pub(crate) comment: String,
    pub(crate) required: bool,
    pub(crate) default: Option<String>,
    pub(crate) annotations: BTreeMap<String, String>,
    pub(crate) inputs: Inputs,
    /// What its type or its name suggests.
    pub(crate) suggested: Option<Sensitivity>,
    /// What another column holds: one that it is made from, that it refers to, or that it was.
    pub(crate) inherited: Option<Sensitivity>,
    /// What its profile hides, or must hide for the columns that it is made from or may be a copy of.
    pub(crate) hidden: Option<crate::sensitivity::Secrecy>,
    /// What a person or the source says, which settles it.
    pub(crate) ruled: Option<PersonalData>,
    pub(crate) sample: Option<Box<ColumnSample>>,
}

impl Table {
    /// Summarises an entry from its visible aspects and its layers.
    pub fn read(
        name: EntryName,
        source: &EntrySource,
        aspects: &BTreeMap<AspectKey, AspectData>,
        layers: &[Layer],
    ) -> Self {
        let aspect = |id| aspects.get(&AspectKey::system(id));
        let value = |id| aspect(id).and_then(AspectData::read::<Value>).unwrap_or_default();
        let schema: Schema<'_> = aspect("schema").and_then(AspectData::read).unwrap_or_default();
        let descriptions =
            Descriptions::new(layers.iter().filter(|layer| layer.key.aspect_type.is("overview")));
        let comment = |path: &ColumnPath, own: &str| descriptions.first(path, own).to_owned();
        let rulings: BTreeMap<&ColumnPath, PersonalData> = layers
            .iter()
            .rev()
            .filter(|layer| {
                layer.key.aspect_type.is("sensitivity") && layer.writer != Writer::Insights
            })
            .filter_map(|layer| Some((&layer.key.path, layer.data.read::<Sensitivity>()?.kind)))
            .collect();
        let relation = Relation::of(aspect("addresses"));
        let path = relation.names(&name);
        let own_words = words::split(path.last().map_or("", String::as_str));
        let fields = schema.fields.as_deref().unwrap_or_default();
        let dialect = Dialect::of_source(source).unwrap_or(Dialect::Ansi);
        let column = |field: &Field<'_>| {
            let at = ColumnPath::of([&field.name]);
            let words = words::split(&field.name);
            let class = class(field);
            Column {
                name: field.name.to_string(),
                data_type: field.data_type.to_string(),
                comment: comment(&at, &field.description),
                required: field.mode == "REQUIRED",
                default: field.default_value.clone(),
                annotations: field.annotations.clone(),
                inputs: Inputs::of(field, fields, dialect),
                suggested: suggested_by(&own_words, field),
                inherited: None,
                hidden: None,
                ruled: rulings.get(&at).copied(),
                sample: None,
                words,
                class,
            }
        };
        let places = |key: &KeyFields| -> Option<Vec<usize>> {
            key.fields
                .iter()
                .map(|name| fields.iter().position(|field| field.name == *name))
                .collect()
        };
        let has_nested = fields.iter().any(|field| !field.fields.is_empty());
        let nested = if has_nested { schema.flattened() } else { Vec::new() };
        let personal_field = |(at, field): (ColumnPath, &Field<'_>)| {
            let found = suggested_by(&[], field)?;
            at.is_nested().then_some((at, found))
        };
        let is_lost = |(at, kind): &(&&ColumnPath, &PersonalData)| {
            **kind != PersonalData::None
                && !at.is_entry()
                && !at.is_nested()
                && fields.iter().all(|field| ColumnPath::of([&field.name]) != ***at)
        };
        let lost_marks = rulings.iter().filter(is_lost).map(|(at, _)| at.to_string()).collect();
        // A model's SQL says how another system's table is built, and does not make that a view.
        let view = if relation == Relation::Own { value("view-definition") } else { Value::Null };
        let kind = value("properties")["kind"].take();
        let text = |value: &Value| value.as_str().map(str::to_owned);
        Self {
            name,
            is_view: view.is_object() || kind.as_str().is_some_and(|kind| kind.ends_with("view")),
            is_materialized: kind == "materialized view",
            comment: comment(&ColumnPath::default(), &source.description),
            columns: fields.iter().map(column).collect(),
            primary_key: schema.primary_key.as_ref().and_then(places).unwrap_or_default(),
            unique_keys: schema.unique_constraints.iter().filter_map(places).collect(),
            partitioned_by: serde_json::from_value(value("partitioning")["fields"].take())
                .unwrap_or_default(),
            estimated_rows: value("statistics")["rowCount"].as_u64(),
            definition: text(&view["sql"])
                .map(|sql| (sql, text(&view["dialect"]).unwrap_or_default())),
            personal_fields: nested.into_iter().filter_map(personal_field).collect(),
            built_from: Vec::new(),
            lost_marks,
            is_traced: false,
            sample: None,
            is_queryable: relation != Relation::Nameless,
            path,
        }
    }

    /// Its plain name.
    pub fn leaf(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// Whether it keeps its rows, though it is a view.
    pub fn is_materialized(&self) -> bool {
        self.is_materialized
    }

    /// Whether reading it runs a query.
    pub fn is_computed(&self) -> bool {
        self.is_view && !self.is_materialized
    }

    /// Whether any of its columns is known.
    pub fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

    /// The source's estimate of its rows.
    pub fn estimated_rows(&self) -> Option<u64> {
        self.estimated_rows
    }

    /// What to ask a connector for.
    pub fn sample_columns(&self) -> Vec<SampleColumn> {
        let wanted = |column: &Column| SampleColumn {
            name: column.name.clone(),
            data_type: column.data_type.clone(),
            reading: column.reading(),
        };
        self.columns.iter().map(wanted).collect()
    }

    /// The places of the columns of these names, if it has them all.
    pub fn places<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Option<Vec<usize>> {
        let place = |name: &String| self.columns.iter().position(|column| column.name == *name);
        names.into_iter().map(place).collect()
    }

    /// The names of the columns in these places.
    pub fn names(&self, places: &[usize]) -> Vec<String> {
        places.iter().map(|at| self.columns[*at].name.clone()).collect()
    }

    /// The names of the namespaces that hold it.
    pub(crate) fn namespace(&self) -> &[String] {
        self.path.split_last().map_or(&[], |(_, above)| above)
    }
}

impl Column {
    pub(crate) fn reading(&self) -> Reading {
        match self.class {
            Class::Integer | Class::Decimal | Class::Moment | Class::Boolean => Reading::Scalar,
            Class::Text | Class::Uuid | Class::Other => Reading::Text,
            Class::Bytes | Class::Compound => Reading::Presence,
        }
    }

    /// The members of its enumerated type.
    pub(crate) fn choices(&self) -> Vec<String> {
        let members = self.annotations.get("enumValues");
        members.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    /// Its type's first word, such as `varchar`.
    pub(crate) fn base_type(&self) -> String {
        base_type(&self.data_type)
    }

    pub(crate) fn has_word(&self, list: &[&str]) -> bool {
        self.words.iter().any(|word| list.contains(&word.as_str()))
    }
}

fn suggested_by(table: &[String], field: &Field<'_>) -> Option<Sensitivity> {
    let by_name = || sensitivity::by_name(table, &words::split(&field.name), class(field));
    let by_type = sensitivity::by_type(&base_type(&field.data_type)).map(sensitivity::typed);
    by_type.or_else(|| by_name().map(sensitivity::named))
}

fn base_type(data_type: &str) -> String {
    data_type.split(['(', ' ', '<']).next().unwrap_or_default().to_lowercase()
}

fn class(field: &Field<'_>) -> Class {
    let base = base_type(&field.data_type);
    let has = |words: &[&str]| words.iter().any(|word| base.contains(word));
    match &*field.metadata_type {
        _ if field.mode == "REPEATED" => Class::Compound,
        "BOOLEAN" => Class::Boolean,
        "NUMBER" => {
            let size = field.data_type.split(['(', ')']).nth(1);
            let is_whole =
                |size: &str| size.split_once(',').is_none_or(|(_, scale)| scale.trim() == "0");
            let whole = has(&["dec", "num"]) && size.is_some_and(is_whole);
            if whole || has(&["int", "long", "serial", "year"]) {
                Class::Integer
            } else {
                Class::Decimal
            }
        }
        "STRING" | "OTHER" if has(&["uuid", "uniqueidentifier"]) => Class::Uuid,
        "OTHER" if base.ends_with("serial") => Class::Integer,
        "STRING" => Class::Text,
        "TIMESTAMP" => Class::Moment,
        "DATETIME"
            if base.starts_with("date") || base.ends_with("datetime") || has(&["timestamp"]) =>
        {
            Class::Moment
        }
        "BYTES" => Class::Bytes,
        "STRUCT" | "GEOSPATIAL" => Class::Compound,
        _ if has(&["json", "xml", "variant", "vector", "union", "image"]) => Class::Compound,
        _ => Class::Other,
    }
}
