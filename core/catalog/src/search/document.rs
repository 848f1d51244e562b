//! The one search document of an entry.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use tributary_model::{AspectData, AspectKey, Schema};

use super::words::{folded, push_folded, push_words};
use crate::record::Head;

/// Longer text is found by its words, not compared whole.
const VALUE_BYTES: usize = 256;

#[derive(Default)]
pub(crate) struct Document {
    /// The words of the entry's own name.
    pub(crate) name: String,
    /// The words of its ancestors' names.
    pub(crate) path: String,
    /// The words of its columns' names.
    pub(crate) columns: String,
    /// The words of descriptions and aspects.
    pub(crate) text: String,
    /// Its name and its columns', for search by substring.
    pub(crate) names: String,
    /// Top-level aspect values, under `type.field`.
    pub(crate) values: Vec<(String, Scalar)>,
}

pub(crate) enum Scalar {
    Text(String),
    Number(f64),
}

impl Document {
    pub(crate) fn new(head: &Head, aspects: &BTreeMap<AspectKey, AspectData>) -> Self {
        let mut document = Self { names: names(head), ..Self::default() };
        let mut path = head.id.names();
        let leaf = path.pop().unwrap_or_default();
        push_words(&mut document.name, &leaf);
        if head.source.display_name != leaf {
            push_words(&mut document.name, &head.source.display_name);
        }
        path.iter().for_each(|name| push_words(&mut document.path, name));
        head.columns.iter().for_each(|column| push_words(&mut document.columns, column.as_str()));
        let labels = head.source.labels.iter().flat_map(|(key, value)| [key.as_str(), value]);
        for text in [&head.source.description, &head.source.system, head.entry_type.id()]
            .into_iter()
            .chain(labels)
        {
            push_words(&mut document.text, text);
        }
        for (key, data) in aspects {
            if key.aspect_type.is("schema") {
                document.add_comments(
                    &data.read::<Schema<'_>>().unwrap_or_default().fields.unwrap_or_default(),
                );
            } else {
                document.add_aspect(key, data.read().unwrap_or_default());
            }
        }
        document
    }

    fn add_comments(&mut self, fields: &[tributary_model::Field<'_>]) {
        for field in fields {
            push_words(&mut self.text, &field.description);
            self.add_comments(&field.fields);
        }
    }

    fn add_aspect(&mut self, key: &AspectKey, fields: Map<String, Value>) {
        for (field, value) in fields {
            self.add_strings(&value);
            let scalar = match value {
                Value::String(text) if text.len() <= VALUE_BYTES => Scalar::Text(folded(&text)),
                Value::Bool(flag) => Scalar::Text(flag.to_string()),
                Value::Number(number) => Scalar::Number(number.as_f64().unwrap_or_default()),
                _ => continue,
            };
            self.values.push((folded(&format!("{}.{field}", key.aspect_type.id())), scalar));
        }
    }

    fn add_strings(&mut self, value: &Value) {
        match value {
            Value::String(text) => push_words(&mut self.text, text),
            Value::Array(items) => items.iter().for_each(|item| self.add_strings(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_strings(field)),
            _ => {}
        }
    }
}

/// The folded names of an entry and its columns, a line each.
pub(super) fn names(head: &Head) -> String {
    let mut names = folded(&head.source.display_name);
    for column in head.columns.iter() {
        names.push('\n');
        push_folded(&mut names, column.as_str());
    }
    names
}
