//! JSON whose keys are our own, as XML.

use serde_json::Value;

pub(super) fn document(tag: &str, value: &Value) -> String {
    let inner = match value {
        Value::Object(fields) => fields.iter().map(|(key, field)| document(key, field)).collect(),
        Value::Array(items) => items.iter().map(|item| document("item", item)).collect(),
        // XML can't hold these, even escaped.
        Value::String(text) => quick_xml::escape::partial_escape(text.replace(
            |c: char| {
                c.is_control() && !c.is_ascii_whitespace()
                    || matches!(c, '\u{c}' | '\u{fffe}' | '\u{ffff}')
            },
            "\u{fffd}",
        ))
        .into_owned(),
        other => other.to_string(),
    };
    format!("<{tag}>{inner}</{tag}>")
}
