//! Each writer's value of an aspect, and what readers see of them together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::descriptions::{described_columns, merge_descriptions};
use crate::generated::{is_user_managed, merge_queries};
use crate::{AspectData, AspectKey, ColumnPath, Columns, EntryName, GroupName, TypeName, Types};

/// Who wrote a value. An earlier writer masks a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Writer {
    /// A person, by any door.
    Person,
    /// The source, through its connector.
    Source,
    /// Insights.
    Insights,
}

/// One writer's value of one aspect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layer {
    /// Which aspect.
    pub key: AspectKey,
    /// Whose value.
    pub writer: Writer,
    /// The value.
    pub data: AspectData,
    /// In a merged view, the other entry of the same table that holds the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Box<EntryName>>,
}

impl Layer {
    /// A value on the entry itself.
    pub fn new(key: AspectKey, writer: Writer, data: AspectData) -> Self {
        Self { key, writer, data, from: None }
    }
}

/// The facts about an entry that decide which of its layers are visible.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    /// The catalog's types.
    pub types: &'a Types,
    /// The entry's group.
    pub group: &'a GroupName,
    /// The entry's type.
    pub entry_type: &'a TypeName,
    /// The entry's columns.
    pub columns: &'a Columns,
}

impl Owner<'_> {
    /// Whether a value waits for its column, or for types that allow it.
    pub fn is_dormant(&self, Layer { key, writer, data, .. }: &Layer) -> bool {
        // A custom type may have been deleted, or made anew, since the value was checked.
        let is_valid = || self.types.check_aspect(self.group.home(), key, data.as_str()).is_ok();
        !self.columns.has(&key.path)
            || !key.aspect_type.is_system() && !is_valid()
            || *writer == Writer::Person
                && self.types.check_curation(self.group, self.entry_type, key).is_err()
    }

    /// The aspects that readers see.
    pub fn visible<'l>(
        &self,
        layers: impl IntoIterator<Item = &'l Layer>,
    ) -> BTreeMap<AspectKey, AspectData> {
        let mut awake: Vec<&Layer> =
            layers.into_iter().filter(|layer| !self.is_dormant(layer)).collect();
        awake.sort_by_key(|layer| (&layer.key, layer.writer));
        awake
            .chunk_by(|a, b| a.key == b.key)
            .map(|stack| (stack[0].key.clone(), merge_layers(stack)))
            .collect()
    }
}

/// What readers see of one aspect's layers, which must be in the order of their writers. Contacts,
/// queries and descriptions add up. Of any other aspect the foremost writer's value is the whole.
pub fn merge_layers(stack: &[&Layer]) -> AspectData {
    match stack {
        [first, _, ..] if first.key.aspect_type.is("contacts") => merge_contacts(stack),
        [first, _, ..] if first.key.aspect_type.is("queries") => merge_queries(stack),
        [first, _, ..] if first.key.aspect_type.is("descriptions") => merge_descriptions(stack),
        _ => stack[0].data.clone(),
    }
}

fn merge_contacts(stack: &[&Layer]) -> AspectData {
    #[derive(Deserialize)]
    struct Contacts {
        identities: Vec<Value>,
    }
    let mut seen = std::collections::HashSet::new();
    let identities: Vec<Value> = stack
        .iter()
        .filter_map(|layer| layer.data.read::<Contacts>())
        .flat_map(|contacts| contacts.identities)
        .filter(|identity| seen.insert(identity.to_string()))
        .collect();
    AspectData::from(&json!({ "identities": identities }))
}

/// One writer's words about an entry or a column.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Description {
    /// Whose words.
    pub writer: Writer,
    /// The words.
    pub text: String,
    /// How they are marked up.
    #[serde(skip)]
    pub format: TextFormat,
    /// In a merged view, the other entry of the same table that has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Box<EntryName>>,
    /// The column that they are about, if this one only shows them because it is a copy of that.
    #[serde(rename = "copiedFrom", skip_serializing_if = "Option::is_none")]
    pub copied_from: Option<String>,
}

/// An `overview`'s `contentType`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum TextFormat {
    /// It has none.
    #[default]
    Plain,
    /// HTML.
    Html,
    /// Markdown.
    Markdown,
}

impl Description {
    fn plain(writer: Writer, text: String) -> Self {
        Self { writer, text, format: TextFormat::Plain, from: None, copied_from: None }
    }
}

/// The descriptions that an entry's layers hold, of itself and of its columns.
#[derive(Debug, Clone, Default)]
pub struct Descriptions(BTreeMap<ColumnPath, Vec<Description>>);

impl Descriptions {
    /// Reads the `overview` and `descriptions` aspects.
    pub fn new<'l>(layers: impl IntoIterator<Item = &'l Layer>) -> Self {
        #[derive(Deserialize)]
        struct Overview {
            content: String,
            #[serde(default, rename = "contentType")]
            format: TextFormat,
        }
        let mut all = BTreeMap::<_, Vec<_>>::new();
        let mut stack = Vec::new();
        for layer @ Layer { key, writer, data, from } in layers {
            if key.aspect_type.is("descriptions") {
                stack.push(layer);
            } else if key.aspect_type.is("overview")
                && let Some(Overview { content: text, format }) = data.read()
            {
                all.entry(key.path.clone()).or_default().push(Description {
                    writer: *writer,
                    text,
                    format,
                    from: from.clone(),
                    copied_from: None,
                });
            }
        }
        stack.sort_by_key(|layer| layer.writer);
        if let Some(first) = stack.first() {
            // Under `userManaged` a person also holds the texts that were generated.
            let is_written = first.writer == Writer::Person && !is_user_managed(&first.data);
            let written = if is_written { described_columns(&first.data) } else { BTreeMap::new() };
            for (path, text) in described_columns(&merge_layers(&stack)) {
                let writer =
                    if written.contains_key(&path) { Writer::Person } else { Writer::Insights };
                all.entry(path).or_default().push(Description::plain(writer, text));
            }
        }
        Self(all)
    }

    /// Adds a source's comment, after those that sources have given so far.
    pub fn add_comment(&mut self, path: ColumnPath, text: &str, from: Option<Box<EntryName>>) {
        if !text.trim().is_empty() {
            let comment = Description { from, ..Description::plain(Writer::Source, text.into()) };
            self.0.entry(path).or_default().push(comment);
        }
    }

    /// Adds the description of the column that this one is a copy of. It ranks as a source's comment.
    pub fn add_copied(&mut self, path: ColumnPath, original: Description, column: String) {
        let copied_from = Some(column);
        let copied = Description { writer: Writer::Source, from: None, copied_from, ..original };
        self.0.entry(path).or_default().push(copied);
    }

    /// Adds those of other layers. Of one writer's, the earlier stay in front.
    pub fn append(&mut self, later: Self) {
        for (path, descriptions) in later.0 {
            self.0.entry(path).or_default().extend(descriptions);
        }
    }

    /// Those of the entry or of a column, given the source's comment on it. Readers see the first.
    pub fn of(&self, path: &ColumnPath, comment: &str) -> Vec<Description> {
        let comment = Description::plain(Writer::Source, comment.into());
        let all = self.0.get(path).into_iter().flatten().cloned().chain([comment]);
        let mut all: Vec<_> =
            all.filter(|description| !description.text.trim().is_empty()).collect();
        all.sort_by_key(|description| description.writer);
        // A tool such as dbt copies its words into the database's comments.
        let mut seen = std::collections::HashSet::new();
        all.retain(|one| seen.insert((one.writer, one.text.clone())));
        all
    }

    /// The text that readers see, which is the first of [`Self::of`], without copying it.
    pub fn first<'a>(&'a self, path: &ColumnPath, comment: &'a str) -> &'a str {
        let Some(others) = self.0.get(path) else { return comment };
        let all = others.iter().map(|it| (it.writer, it.text.as_str()));
        let all =
            all.chain([(Writer::Source, comment)]).filter(|(_, text)| !text.trim().is_empty());
        all.min_by_key(|(writer, _)| *writer).map_or("", |(_, text)| text)
    }
}
