//! The `descriptions` aspect, in which each text belongs either to a person or to insights.

use std::collections::{BTreeMap, VecDeque};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::generated::is_user_managed;
use crate::{AspectData, ColumnPath, Layer, Writer};

type Texts = BTreeMap<ColumnPath, String>;

/// The texts of a `descriptions` aspect, by column. The entry's own is under the empty path.
pub fn described_columns(data: &AspectData) -> Texts {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Described {
        name: String,
        description: String,
        fields: Vec<Described>,
    }
    let mut pending = vec![(ColumnPath::default(), data.read::<Described>().unwrap_or_default())];
    let mut texts = BTreeMap::new();
    while let Some((path, Described { description, fields, .. })) = pending.pop() {
        pending.extend(fields.into_iter().map(|field| (path.child(&field.name), field)));
        texts.extend((!description.is_empty()).then_some((path, description)));
    }
    texts
}

/// The aspect with its texts under the columns that `rename` gives. A text stays where it is if
/// its new column has one.
pub fn rename_described_columns(
    data: &AspectData,
    mut rename: impl FnMut(&ColumnPath) -> Option<ColumnPath>,
) -> AspectData {
    let before = described_columns(data);
    let mut after = before.clone();
    for column in before.keys().filter(|path| !path.is_entry()) {
        if let Some(new) = rename(column).filter(|new| !after.contains_key(new)) {
            let text = after.remove(column);
            after.extend(text.map(|text| (new, text)));
        }
    }
    if after == before {
        return data.clone();
    }
    let mut aspect: serde_json::Map<String, Value> = data.read().unwrap_or_default();
    aspect.remove("fields");
    with_texts(aspect.into(), after)
}

/// A person's part of what they sent: each text that they already had, or that insights did not write.
pub(crate) fn own_descriptions(sent: &AspectData, stack: &[&Layer]) -> Option<AspectData> {
    let texts_of = |writer| {
        let layer = stack.iter().find(|layer| layer.writer == writer);
        // Taking `userManaged` off gives back to insights the texts that insights wrote.
        let layer = layer.filter(|layer| !is_user_managed(&layer.data));
        layer.map(|layer| described_columns(&layer.data)).unwrap_or_default()
    };
    let owned = texts_of(Writer::Person);
    let generated = texts_of(Writer::Insights);
    let mut texts = described_columns(sent);
    texts.retain(|path, text| owned.get(path) == Some(text) || generated.get(path) != Some(text));
    (!texts.is_empty()).then(|| with_texts(json!({}), texts))
}

/// The part of what a person sent that goes to the layer of insights. In place of each of their
/// `own` texts it has what insights wrote, or else theirs would pass for a generated one later.
pub(crate) fn generated_descriptions(
    sent: &AspectData,
    own: Option<&AspectData>,
    stack: &[&Layer],
) -> AspectData {
    let Some(own) = own else { return sent.clone() };
    let layer = stack.iter().find(|layer| layer.writer == Writer::Insights);
    let generated = layer.map(|layer| described_columns(&layer.data)).unwrap_or_default();
    let mut texts = described_columns(own);
    for (path, text) in &mut texts {
        *text = generated.get(path).cloned().unwrap_or_default();
    }
    with_descriptions(sent, texts)
}

/// A `descriptions` aspect with these texts in place of those that it has for their columns.
pub fn with_descriptions(data: &AspectData, texts: BTreeMap<ColumnPath, String>) -> AspectData {
    with_texts(data.read().unwrap_or_default(), texts)
}

/// The last writer's aspect, with the texts of the writers before it laid over it.
pub(crate) fn merge_descriptions(stack: &[&Layer]) -> AspectData {
    let first = &stack[0].data;
    let last = &stack[stack.len() - 1].data;
    if is_user_managed(first) {
        return first.clone();
    }
    let above = stack.iter().rev().skip(1).flat_map(|layer| described_columns(&layer.data));
    with_texts(last.read().unwrap_or_default(), above.collect())
}

fn with_texts(mut aspect: Value, texts: Texts) -> AspectData {
    let named = texts.into_iter().map(|(path, text)| (path.names().into(), text));
    set_texts(&mut aspect, named.collect());
    aspect.sort_all_objects();
    AspectData::from(&aspect)
}

/// Describes the aspect or one of its fields, and the fields within that. Each text comes with the
/// names that lead from there to its field. A field that is missing is added.
fn set_texts(parent: &mut Value, texts: Vec<(VecDeque<String>, String)>) {
    // Only a damaged store has anything else here, and indexing it would panic.
    if !parent.is_object() {
        *parent = json!({});
    }
    let mut by_field = BTreeMap::<String, Vec<_>>::new();
    for (mut names, text) in texts {
        match names.pop_front() {
            Some(name) => by_field.entry(name).or_default().push((names, text)),
            None => parent["description"] = text.into(),
        }
    }
    if by_field.is_empty() {
        return;
    }
    let mut fields: Vec<Value> =
        serde_json::from_value(parent["fields"].take()).unwrap_or_default();
    for field in &mut fields {
        if let Some(texts) = field["name"].as_str().and_then(|name| by_field.remove(name)) {
            set_texts(field, texts);
        }
    }
    for (name, texts) in by_field {
        let mut field = json!({ "name": name });
        set_texts(&mut field, texts);
        fields.push(field);
    }
    parent["fields"] = fields.into();
}
