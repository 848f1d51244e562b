//! An aspect as a form holds it: a tree of texts in the shape of its template.
//!
//! A field's name in the form is its place in the tree, as in `f.2.0`, by the indexes that a template never changes.
//! A list has an item for each
//! such name that is sent, whose value is its key if the list is a map.

mod untouched;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::{Map, Number, Value};
use tributary_model::{FieldType, Template};

use crate::console::Fields;

/// The nesting that an aspect's JSON may have.
const DEPTH: usize = 128;
pub(super) const ROOT: &str = "f";

/// What a list holds whose template does not say.
static TEXT: LazyLock<Template> = LazyLock::new(Template::default);

pub(super) struct Draft<'t> {
    pub(super) template: &'t Template,
    /// Its key, if it is in a map.
    pub(super) key: String,
    pub(super) content: Content<'t>,
    /// What is wrong with it.
    pub(super) fault: Option<String>,
    /// The stored value, if the form left it alone.
    untouched: Option<Value>,
}

pub(super) enum Content<'t> {
    Text(String),
    Fields(Vec<Draft<'t>>),
    /// Those of an array or a map; or the one or none of a record that may be left out.
    Items(Vec<Draft<'t>>),
}

/// Where a draft's texts come from.
#[derive(Clone)]
enum Origin<'a> {
    Data(&'a Value),
    Form(&'a Fields, String),
}

impl Origin<'_> {
    fn text(&self) -> String {
        match self {
            Self::Data(Value::Null) => String::new(),
            Self::Data(Value::String(text)) => text.clone(),
            Self::Data(other) => other.to_string(),
            Self::Form(form, place) => form.get(place).into(),
        }
    }

    fn field(&self, Template { name, index: at, .. }: &Template) -> Self {
        match self {
            Self::Data(data) => Self::Data(&data[name]),
            Self::Form(form, place) => Self::Form(form, format!("{place}.{at}")),
        }
    }

    /// Each with its key. A form's have been through its buttons "Add" and "Remove".
    fn items(&self, kind: FieldType) -> Vec<(String, Self)> {
        match self {
            Self::Data(Value::Array(all)) => {
                all.iter().map(|it| (String::new(), Self::Data(it))).collect()
            }
            Self::Data(Value::Object(all)) if kind == FieldType::Map => {
                all.iter().map(|(key, it)| (key.clone(), Self::Data(it))).collect()
            }
            Self::Data(Value::Null) => Vec::new(),
            Self::Data(_) => vec![(String::new(), self.clone())],
            Self::Form(form, list) => {
                let sent = (0..).map(|at| format!("{list}.{at}")).map_while(|place| {
                    Some((form.given(&format!("{place}.key"))?.to_owned(), place))
                });
                let kept = sent.filter(|(_, place)| form.get("drop") != place);
                let added =
                    (form.get("add") == list).then_some((String::new(), Self::Data(&Value::Null)));
                kept.map(|(key, place)| (key, Self::Form(form, place))).chain(added).collect()
            }
        }
    }
}

impl<'t> Draft<'t> {
    pub(super) fn from_data(root: &'t Template, data: &Value) -> Self {
        Self::new(root, root, &Origin::Data(data), true, 0)
    }

    pub(super) fn from_form(root: &'t Template, form: &Fields) -> Self {
        Self::new(root, root, &Origin::Form(form, ROOT.into()), true, 0)
    }

    fn new(
        root: &'t Template,
        template: &'t Template,
        from: &Origin<'_>,
        is_there: bool,
        depth: usize,
    ) -> Self {
        let items = |item: &'t Template, depth| {
            let each = |(key, from)| Self { key, ..Self::new(root, item, &from, true, depth) };
            Content::Items(from.items(template.kind).into_iter().map(each).collect())
        };
        let content = match template.kind {
            _ if depth > DEPTH => Content::Items(Vec::new()),
            FieldType::Record if is_there => {
                let fields = template.resolved(root).unwrap_or(template).record_fields.iter();
                let each = |field: &'t Template| {
                    // A record that takes another's shape may be its own ancestor, so it is opened only when asked.
                    let is_there = field.constraints.required && field.type_ref.is_none();
                    Self::new(root, field, &from.field(field), is_there, depth + 1)
                };
                Content::Fields(fields.map(each).collect())
            }
            FieldType::Record => items(template, depth),
            FieldType::Array | FieldType::Map => {
                items(template.items().unwrap_or(&TEXT), depth + 1)
            }
            _ => Content::Text(from.text()),
        };
        Self { template, key: String::new(), content, fault: None, untouched: None }
    }

    /// Its data; or nothing, once each fault is noted in its place.
    pub(super) fn settle(&mut self) -> Option<Value> {
        let data = self.value();
        (!self.has_fault()).then_some(data)
    }

    /// The same, of a form that started from `start`. Whatever was left alone stays just as it was.
    pub(super) fn settle_over(&mut self, start: &Value) -> Option<Value> {
        self.note_untouched(start);
        let mut data = self.settle()?;
        for (name, old) in start.as_object().into_iter().flatten() {
            if self.template.record_fields.iter().all(|field| field.name != *name) {
                data[name] = old.clone();
            }
        }
        Some(data)
    }

    fn has_fault(&self) -> bool {
        self.fault.is_some()
            || matches!(&self.content, Content::Fields(all) | Content::Items(all) if all.iter().any(Self::has_fault))
    }

    fn is_blank(&self) -> bool {
        match &self.content {
            Content::Text(text) => text.is_empty(),
            Content::Fields(all) | Content::Items(all) => {
                all.iter().all(|it| it.key.is_empty() && it.is_blank())
            }
        }
    }

    /// Null where it is left empty.
    fn value(&mut self) -> Value {
        let template = self.template;
        let kind = self.template.kind;
        let value = match &mut self.content {
            Content::Text(text) if text.is_empty() => Value::Null,
            Content::Text(text) => {
                let mut value = match kind {
                    FieldType::Bool => {
                        text.parse::<bool>().map_or(text.as_str().into(), Value::from)
                    }
                    FieldType::Int | FieldType::Double => number(text.trim()),
                    FieldType::Datetime => text.trim().into(),
                    _ => text.as_str().into(),
                };
                self.fault = template.normalize(&mut value).err().map(|why| why.to_string());
                value
            }
            Content::Fields(all) => all
                .iter_mut()
                .map(|it| (it.template.name.clone(), it.value()))
                .filter(|(_, it)| !it.is_null())
                .collect(),
            Content::Items(all) => {
                // An item that was added and left empty is no mistake.
                let given = all.iter_mut().filter(|item| {
                    !item.key.is_empty() || !item.is_blank() || item.untouched.is_some()
                });
                let (mut keys, mut pairs) = (BTreeSet::new(), Vec::new());
                for item in given {
                    pairs.push((item.key.clone(), item.item_value()));
                    if kind == FieldType::Map && item.key.is_empty() {
                        item.fault = Some("this needs a key".into());
                    } else if kind == FieldType::Map && !keys.insert(item.key.clone()) {
                        item.fault = Some("another item has this key".into());
                    }
                }
                match kind {
                    FieldType::Record => pairs.pop().map_or(Value::Null, |(_, value)| value),
                    _ if pairs.is_empty() && !template.constraints.required => Value::Null,
                    FieldType::Map => Map::from_iter(pairs).into(),
                    _ => pairs.into_iter().map(|(_, value)| value).collect(),
                }
            }
        };
        let value = self.untouched.clone().unwrap_or(value);
        if value.is_null() && template.constraints.required {
            self.fault = Some("this is required".into());
        }
        value
    }

    fn item_value(&mut self) -> Value {
        match (self.value(), self.template.kind) {
            (Value::Null, FieldType::String) => "".into(),
            (Value::Null, FieldType::Array) => Value::Array(Vec::new()),
            (Value::Null, FieldType::Map) => Map::new().into(),
            (Value::Null, _) => {
                self.fault = Some("this needs a value".into());
                Value::Null
            }
            (value, _) => value,
        }
    }
}

/// What is no number stays text, for the template to refuse.
fn number(text: &str) -> Value {
    let fraction =
        || text.parse().ok().and_then(Number::from_f64).map_or(text.into(), Value::Number);
    text.parse::<i64>().map_or_else(|_| fraction(), Value::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn template() -> Template {
        let fields = json!([
            {"index": 1, "name": "count", "type": "int", "constraints": {"required": true}},
            {"index": 2, "name": "limits", "type": "map", "mapItems": {"type": "double"}},
            {"index": 3, "name": "next", "type": "record", "typeRef": "node"},
            {"index": 4, "name": "tags", "type": "array"},
        ]);
        serde_json::from_value(json!({"type": "record", "typeId": "node", "recordFields": fields}))
            .unwrap()
    }

    #[test]
    fn data_comes_back_as_it_was() {
        let data = json!({"count": 9_007_199_254_740_993_i64, "limits": {"a.b": 0.5}, "tags": ["1", " x "],
            "next": {"count": 2, "next": {"count": -3}}});
        assert_eq!(Draft::from_data(&template(), &data).settle(), Some(data));
    }

    #[test]
    fn empty_values_that_were_left_alone_stay() {
        let template = template();
        let start = json!({"count": 1, "limits": {}, "tags": ["", "a"]});
        let form = Fields::parse(b"f.1=007&f.4.0.key=&f.4.0=&f.4.1.key=&f.4.1=a");
        let saved = Draft::from_form(&template, &form).settle_over(&start);
        assert_eq!(saved, Some(json!({"count": 7, "limits": {}, "tags": ["", "a"]})));
    }

    #[test]
    fn what_was_left_alone_stays_beside_an_edit_in_the_same_list() {
        let template = template();
        let start = json!({"count": 1, "limits": {"k\r\n1": 0.5, "k\n1": 1.5},
            "next": {"count": 2, "tags": []}, "tags": ["gone", "a\r\nb", "", "c\rd\0", "old"]});
        let form = Fields::parse(
            b"f.1=1&f.2.0.key=k%0A1&f.2.0=0.5&f.2.1.key=k%0A1&f.2.1=2.5&f.3.0.key=&f.3.0.1=3\
            &f.4.0.key=&f.4.0=a%0D%0Ab&f.4.1.key=&f.4.1=&f.4.2.key=&f.4.2=c%0Ad%EF%BF%BD\
            &f.4.3.key=&f.4.3=new&f.4.4.key=&f.4.4=",
        );
        let expected = json!({"count": 1, "limits": {"k\r\n1": 0.5, "k\n1": 2.5},
            "next": {"count": 3, "tags": []}, "tags": ["a\r\nb", "", "c\rd\0", "new"]});
        assert_eq!(Draft::from_form(&template, &form).settle_over(&start), Some(expected));
    }

    #[test]
    fn a_form_gains_and_loses_items_and_passes_over_blank_ones() {
        let settle =
            |form: &str| Draft::from_form(&template(), &Fields::parse(form.as_bytes())).settle();
        let tags = "f.1=+7+&f.4.0.key=&f.4.0=a&f.4.1.key=&f.4.1=b";
        assert_eq!(settle(&format!("{tags}&drop=f.4.0")), Some(json!({"count": 7, "tags": ["b"]})));
        assert_eq!(
            settle(&format!("{tags}&add=f.4")),
            Some(json!({"count": 7, "tags": ["a", "b"]}))
        );
        assert_eq!(settle("f.1=1&f.2.0.key=a&f.2.0=1&f.2.1.key=a&f.2.1=2"), None);
        assert_eq!(settle("f.1=1.5"), None);
    }
}
