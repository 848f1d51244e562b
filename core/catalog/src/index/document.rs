//! The one search document of an entry.

use serde_json::{Map, Value};
use tributary_model::{
    AspectData, AspectKey, AspectType, EntryName, Field, FieldType, GroupKind, Owner, Schema, Types,
};

use super::terms::{
    self, CREATED, FACET, LABEL, NAME, Section, TERM_BYTES, UPDATED, WORD, WORD_BYTES, cut,
};
use super::words::{GAP, folded, push_folded, squashed, words_and_pieces};
use crate::data::record::Record;
use crate::data::search_document::SearchDocument;

impl SearchDocument {
    pub(crate) fn of(owner: &Owner<'_>, record: &Record) -> Self {
        let head = &record.head;
        let aspects = record.logged_aspects(owner);
        let mut document = Self::default();
        let source = &head.source;
        let name = EntryName { group: owner.group.clone(), id: head.id.clone() };
        let mut path = name.names();
        let leaf = path.pop().unwrap_or_default();
        let display_name =
            if source.display_name.is_empty() { &*leaf } else { &source.display_name };
        for text in [&*leaf, display_name] {
            document.add_words(Section::Name, text);
            document.add(format_args!("{NAME}{}", cut(&squashed(text), WORD_BYTES)));
        }
        path.iter().for_each(|name| document.add_words(Section::Path, name));
        head.columns
            .iter()
            .for_each(|column| document.add_words(Section::Columns, column.as_str()));
        document.add_words(Section::Description, &source.description);
        for text in
            [&source.system, &source.platform, &head.fully_qualified_name, head.entry_type.id()]
        {
            document.add_words(Section::Other, text);
        }
        for (key, value) in &source.labels {
            document.add(format_args!("{LABEL}{}{GAP}{}", folded(key), folded(value)));
            [key, value].into_iter().for_each(|text| document.add_words(Section::Other, text));
        }
        document.add(format_args!(
            "{FACET}{}{GAP}{}{GAP}{}",
            head.group.0,
            head.entry_type,
            folded(&source.system)
        ));
        document.add(format_args!(
            "{CREATED}{}",
            terms::time(source.create_time.unwrap_or(head.create_time))
        ));
        document.add(format_args!(
            "{UPDATED}{}",
            terms::time(source.update_time.unwrap_or(head.update_time))
        ));
        aspects.iter().for_each(|(key, data)| document.add_aspect(owner.types, key, data));

        // A glossary's ids all start with its project and location, which name nothing.
        let id =
            if owner.group.kind() == GroupKind::Glossaries { &*leaf } else { head.id.as_str() };
        let [ids, display_names, qualified, columns] = &mut document.names;
        push_names(ids, [id]);
        push_names(display_names, [display_name]);
        push_names(qualified, [&*head.fully_qualified_name]);
        push_names(columns, head.columns.iter().map(|column| column.as_str()));
        // They quote a name that has a dot.
        if columns.contains('`') {
            columns.retain(|c| c != '`');
        }
        document
    }

    /// The terms of one aspect alone.
    pub(crate) fn of_aspect(types: &Types, key: &AspectKey, data: &AspectData) -> Self {
        let mut document = Self::default();
        document.add_aspect(types, key, data);
        document
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = &str> {
        self.terms.split_terminator('\n')
    }

    fn add(&mut self, term: std::fmt::Arguments<'_>) {
        use std::fmt::Write;
        let start = self.terms.len();
        write!(self.terms, "{term}").expect("a string takes any text");
        self.terms.truncate(self.terms.floor_char_boundary(start + TERM_BYTES));
        self.terms.push('\n');
    }

    fn add_words(&mut self, part: Section, text: &str) {
        for word in words_and_pieces(text) {
            self.terms.push(WORD);
            let start = self.terms.len();
            push_folded(&mut self.terms, word);
            self.terms.truncate(self.terms.floor_char_boundary(start + WORD_BYTES));
            self.terms.extend([GAP, part.letter(), '\n']);
        }
    }

    fn add_aspect(&mut self, types: &Types, key: &AspectKey, data: &AspectData) {
        let Ok(aspect_type) = types.aspect(&key.aspect_type) else { return };
        let name = &aspect_type.name;
        self.add(format_args!("{}", terms::aspect_term(name)));
        // These name other entries, so their words would find the wrong one.
        if name.lists_addresses() {
            return;
        }
        if name.is("schema") {
            return self.add_comments(
                &data.read::<Schema<'_>>().unwrap_or_default().fields.unwrap_or_default(),
            );
        }
        if !name.is_system() {
            self.add_words(Section::Other, name.id());
        }
        let fields: Map<String, Value> = data.read().unwrap_or_default();
        for field in &aspect_type.metadata_template.record_fields {
            let Some(value) = fields.get(&field.name) else { continue };
            let describes = key.path.is_entry()
                && (name.is("overview") && field.name == "content"
                    || name.is("descriptions") && field.name == "description");
            let is_stamp =
                field.kind == FieldType::Datetime || name.is_system() && field.name == "job";
            if !aspect_type.holds_data() && !is_stamp {
                self.add_strings(
                    if describes { Section::Description } else { Section::Other },
                    value,
                );
            }
        }
        each_value(aspect_type, &fields, |prefix, value| {
            self.add(format_args!("{prefix}{}", terms::cut(value, terms::VALUE_BYTES)));
        });
    }

    fn add_comments(&mut self, fields: &[Field<'_>]) {
        for field in fields {
            self.add_words(Section::Other, &field.description);
            self.add_comments(&field.fields);
        }
    }

    fn add_strings(&mut self, part: Section, value: &Value) {
        match value {
            Value::String(text) => self.add_words(part, text),
            Value::Array(items) => items.iter().for_each(|item| self.add_strings(part, item)),
            Value::Object(fields) => {
                fields.values().for_each(|field| self.add_strings(part, field))
            }
            _ => {}
        }
    }
}

/// Visits the two halves of the term of each top-level value of an aspect, however long it is.
pub(crate) fn each_value(
    aspect_type: &AspectType,
    fields: &Map<String, Value>,
    mut visit: impl FnMut(&str, &str),
) {
    for field in &aspect_type.metadata_template.record_fields {
        let Some(value) = fields.get(&field.name) else { continue };
        let prefix = terms::field_prefix(aspect_type.name.as_str(), &field.name);
        let kind = field.items().unwrap_or(field).kind;
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let spelled = match item {
                Value::String(text) if kind == FieldType::Datetime => {
                    tributary_model::utc_time(text).map(terms::utc_time).unwrap_or_default()
                }
                Value::String(text) => folded(text),
                Value::Bool(flag) => flag.to_string(),
                Value::Number(number) => terms::number(number.as_f64().unwrap_or_default()),
                _ => String::new(),
            };
            visit(&prefix, &spelled);
        }
    }
}

fn push_names<'a>(line: &mut String, names: impl IntoIterator<Item = &'a str>) {
    line.push(GAP);
    for name in names {
        push_folded(line, name);
        line.push(GAP);
    }
}
