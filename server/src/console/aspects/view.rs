//! An aspect's data, laid out by its template.

use maud::{Markup, html};
use serde_json::Value;
use tributary_catalog::Reader;
use tributary_model::{AspectData, FieldType, Template, TextFormat, TypeName};

use crate::console::prose;
use crate::console::widgets::{Tone, badge, label};

pub(super) fn field_label(field: &Template) -> String {
    let given = &field.annotations.display_name;
    if given.is_empty() { label(&field.name) } else { given.clone() }
}

pub(in crate::console) fn data(
    reader: &Reader,
    aspect_type: &TypeName,
    data: &AspectData,
) -> Markup {
    let unknown = Template::default();
    let root =
        reader.types().aspect(aspect_type).map_or(&unknown, |found| &found.metadata_template);
    value(root, Some(root), &data.read().unwrap_or_default())
}

/// A dormant value may have no template, or no longer fit it.
fn value(root: &Template, template: Option<&Template>, data: &Value) -> Markup {
    let template = template.map(|template| template.resolved(root).unwrap_or(template));
    let kind = template.map(|it| it.kind);
    let items = template.and_then(Template::items);
    match data {
        Value::Object(all) if all.is_empty() => html! { span.muted { "Empty" } },
        Value::Object(all) => {
            let fields = template.map_or(&[][..], |record| &record.record_fields);
            let field = |name: &str| fields.iter().find(|field| field.name == name);
            let mut all: Vec<_> =
                all.iter().map(|(name, data)| (name, field(name), data)).collect();
            all.sort_by_key(|(_, field, _)| {
                field.map(|it| (it.annotations.display_order, it.index))
            });
            html! {
                dl.pairs { @for (name, field, data) in all {
                    dt { (field.map_or_else(|| name.clone(), field_label)) }
                    dd { (value(root, field.or(items), data)) }
                } }
            }
        }
        Value::Array(all) => {
            let is_flat = all.iter().all(|item| !item.is_object() && !item.is_array());
            html! { ul.values.flat[is_flat] { @for item in all { li { (value(root, items, item)) } } } }
        }
        Value::String(text) => match template.map(|it| &*it.annotations.string_type) {
            _ if kind == Some(FieldType::Enum) => badge(Tone::Plain, text),
            Some("url") => prose::outside_link(text, ""),
            Some("richText") => prose::rich(text, TextFormat::Html),
            _ => html! { span.verbatim { (text) } },
        },
        Value::Bool(is) => html! { (if *is { "Yes" } else { "No" }) },
        other => html! { (other) },
    }
}
