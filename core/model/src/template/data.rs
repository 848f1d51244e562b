//! The check of an aspect's data against its template.

use serde_json::{Map, Value};

use super::{FieldType, Template};
use crate::invalid::clip;
use crate::{Invalid, limits, utc_time};

impl Template {
    /// Checks data, and gives it its one stored spelling: no nulls in records, whole numbers as
    /// integers, times in UTC, no NUL.
    pub fn normalize(&self, data: &mut Value) -> Result<(), Invalid> {
        self.check(self, data)
    }

    fn check(&self, root: &Self, value: &mut Value) -> Result<(), Invalid> {
        match (self.kind, &mut *value) {
            (FieldType::String, Value::String(text)) => limits::replace_nul(text),
            (FieldType::Bool, Value::Bool(_)) | (FieldType::Double, Value::Number(_)) => {}
            (FieldType::Int, Value::Number(number)) => match whole(number) {
                Some(whole) => *value = whole.into(),
                None => return Err(self.mismatch(value)),
            },
            (FieldType::Datetime, Value::String(text)) => match utc_time(text) {
                Some(time) => *text = format!("{time}Z"),
                None => return Err(self.mismatch(value)),
            },
            (FieldType::Enum, Value::String(text)) => {
                let names = self.enum_values.iter().map(|member| member.name.as_str());
                if !names.clone().any(|name| name == text) {
                    return Err(Invalid::unknown("value", text, names));
                }
            }
            (FieldType::Array, Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    check_item(self.array_items.as_deref(), root, item)
                        .map_err(|error| error.under(&format!("[{index}]")))?;
                }
            }
            (FieldType::Map, Value::Object(items)) => {
                for (key, item) in items.iter_mut() {
                    if key.contains('\0') {
                        return Err(Invalid::new("a key holds a NUL character"));
                    }
                    check_item(self.map_items.as_deref(), root, item)
                        .map_err(|error| error.under(key))?;
                }
            }
            (FieldType::Record, Value::Object(fields)) => {
                self.resolved(root)?.check_record(root, fields)?
            }
            _ => return Err(self.mismatch(value)),
        }
        Ok(())
    }

    fn check_record(&self, root: &Self, fields: &mut Map<String, Value>) -> Result<(), Invalid> {
        let mut has_null = false;
        for (name, value) in fields.iter_mut() {
            let field = self.field(name)?;
            if value.is_null() {
                has_null = true;
            } else {
                field.check(root, value).map_err(|error| error.under(name))?;
            }
        }
        if has_null {
            fields.retain(|_, value| !value.is_null());
        }
        let missing =
            |field: &&Self| field.constraints.required && !fields.contains_key(&field.name);
        match self.record_fields.iter().find(missing) {
            Some(field) => {
                Err(Invalid::new(format!("the required field `{}` is missing", field.name)))
            }
            None => Ok(()),
        }
    }

    /// Refuses valid data in which a required field is there, but empty.
    pub(crate) fn refuse_blanks(&self, root: &Self, value: &Value) -> Result<(), Invalid> {
        match (value, self.items()) {
            (Value::Object(fields), _) if self.kind == FieldType::Record => {
                let record = self.resolved(root)?;
                fields.iter().try_for_each(|(name, value)| {
                    let field = record.field(name)?;
                    if field.constraints.required
                        && field.kind != FieldType::Record
                        && is_blank(value)
                    {
                        return Err(Invalid::new(format!("the required field `{name}` is empty")));
                    }
                    field.refuse_blanks(root, value).map_err(|error| error.under(name))
                })
            }
            (Value::Object(items), Some(template)) => items.iter().try_for_each(|(key, item)| {
                template.refuse_blanks(root, item).map_err(|error| error.under(key))
            }),
            (Value::Array(items), Some(template)) => {
                items.iter().enumerate().try_for_each(|(index, item)| {
                    let checked = template.refuse_blanks(root, item);
                    checked.map_err(|error| error.under(&format!("[{index}]")))
                })
            }
            _ => Ok(()),
        }
    }

    fn field(&self, name: &str) -> Result<&Self, Invalid> {
        let known = self.record_fields.iter().map(|field| field.name.as_str());
        self.record_fields
            .iter()
            .find(|field| field.name == name)
            .ok_or_else(|| Invalid::unknown("field", name, known))
    }

    fn mismatch(&self, found: &Value) -> Invalid {
        let expected = match self.kind {
            FieldType::String | FieldType::Enum => "a string",
            FieldType::Int => "a whole number",
            FieldType::Double => "a number",
            FieldType::Bool => "true or false",
            FieldType::Datetime => "a date, or a time with an offset such as 2030-01-31T09:00:00Z",
            FieldType::Array => "an array",
            FieldType::Map | FieldType::Record => "an object",
        };
        unexpected(expected, found)
    }
}

/// An array or a map that declares no items holds strings.
fn check_item(items: Option<&Template>, root: &Template, item: &mut Value) -> Result<(), Invalid> {
    match (items, item) {
        (Some(items), item) => items.check(root, item),
        (None, Value::String(text)) => {
            limits::replace_nul(text);
            Ok(())
        }
        (None, item) => Err(unexpected("a string", item)),
    }
}

fn unexpected(expected: &str, found: &Value) -> Invalid {
    Invalid::new(format!("expected {expected}, found {}", clip(&found.to_string())))
}

/// Protobuf clients send every number as a double.
fn whole(number: &serde_json::Number) -> Option<i64> {
    number.as_i64().or_else(|| {
        let float = number.as_f64()?;
        (float.fract() == 0.0 && float.abs() < i64::MAX as f64).then_some(float as i64)
    })
}

/// Whether a value is nothing, only space, a list of blank texts, or an empty map.
pub(crate) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(|item| item.is_string() && is_blank(item)),
        Value::Object(items) => items.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(mut data: Value) -> Result<Value, String> {
        let template = json!({"name": "t", "type": "record", "typeId": "node", "recordFields": [
            {"name": "count", "type": "integer", "constraints": {"required": true}},
            {"name": "ratio", "type": "double"},
            {"name": "open", "type": "bool"},
            {"name": "when", "type": "datetime"},
            {"name": "tier", "type": "enum", "enumValues": [{"name": "GOLD"}, {"name": "RAW"}]},
            {"name": "tags", "type": "map"},
            {"name": "parts", "type": "array", "arrayItems": {"name": "part", "type": "record", "typeRef": "node"}},
        ]});
        let template: Template = serde_json::from_value(template).unwrap();
        template.normalize(&mut data).map_err(|error| error.to_string())?;
        Ok(data)
    }

    #[test]
    fn valid_data_gets_one_spelling() {
        let given = json!({"count": 3.0, "open": null, "when": "2030-01-31T10:00:00+01:00", "ratio": 0.5,
            "tags": {"a": "x\u{0}"}, "parts": [{"count": 1, "when": "2030-02-01", "tier": "RAW"}]});
        let stored = json!({"count": 3, "when": "2030-01-31T09:00:00Z", "ratio": 0.5,
            "tags": {"a": "x\u{fffd}"}, "parts": [{"count": 1, "when": "2030-02-01T00:00:00Z", "tier": "RAW"}]});
        assert_eq!(check(given), Ok(stored));
    }

    #[test]
    fn a_refusal_names_the_place_and_the_cause() {
        for (data, message) in [
            (json!({"count": null}), "the required field `count` is missing"),
            (json!({"count": 1.5}), "count: expected a whole number, found 1.5"),
            (json!({"count": 1, "ratoi": 1}), "unknown field `ratoi`; did you mean `ratio`?"),
            (json!({"count": 1, "tags": {"a": 1}}), "tags.a: expected a string, found 1"),
            (
                json!({"count": 1, "parts": [{"count": 1, "tier": "gold"}]}),
                "parts[0].tier: unknown value `gold`; did you mean `GOLD`?",
            ),
            (json!([]), "expected an object, found []"),
        ] {
            assert_eq!(check(data), Err(message.into()));
        }
        assert!(check(json!({"count": 1, "when": "2030-01-31T10:00:00"})).is_err());
    }
}
