//! Bringing all that protobuf's JSON allows to one spelling: snake case, enums as numbers, numbers
//! as text, and nulls for what is not set.

use heck::ToLowerCamelCase;
use serde_json::{Map, Value};
use tributary_model::Invalid;

/// Google's replies have these, and a client may send back what it read there.
const OUTPUT_ONLY: [&str; 4] = ["uid", "createTime", "updateTime", "transferStatus"];
/// Every method of Google's takes these. No handler sees them, and only `fields` has any effect.
const SYSTEM_PARAMETERS: [&str; 5] =
    ["alt", "fields", "prettyPrint", "quotaUser", "options.requestedPolicyVersion"];

/// The schemas that others refer to, by name.
pub(super) struct Shapes(pub(super) Map<String, Value>);

impl Shapes {
    /// A query string as an object, with a list for each parameter that may be repeated.
    pub(super) fn parameters(
        &self,
        schema: &Value,
        query: &str,
    ) -> Result<Map<String, Value>, Invalid> {
        let mut all = Map::new();
        for (key, value) in url::form_urlencoded::parse(query.as_bytes()) {
            if key.starts_with('$')
                || SYSTEM_PARAMETERS
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(&key.replace('_', "")))
            {
                continue;
            }
            let usual = key.to_lower_camel_case();
            if kind(self.resolve(&schema["properties"][&usual])) == "array" || usual == "updateMask"
            {
                all.entry(usual)
                    .or_insert(Value::Array(Vec::new()))
                    .as_array_mut()
                    .into_iter()
                    .for_each(|list| list.push((*value).into()));
            } else if all.insert(key.to_string(), value.into()).is_some() {
                return Err(Invalid::new(format!("the parameter `{usual}` is given twice")));
            }
        }
        Ok(all)
    }

    pub(super) fn conform(&self, schema: &Value, value: Value) -> Result<Value, Invalid> {
        let schema = self.resolve(schema);
        let names = enum_names(schema);
        match (kind(schema), value) {
            (_, Value::Null) => Ok(Value::Null),
            (_, value) if !names.is_empty() => enumerated(schema, &names, &value),
            ("object", Value::Object(fields)) => self.object(schema, fields),
            ("array", Value::Array(items)) => {
                let item = |(at, item)| {
                    self.conform(&schema["items"], item)
                        .map_err(|error| error.within(format_args!("item {at}")))
                };
                items
                    .into_iter()
                    .enumerate()
                    .map(item)
                    .filter(|item| item != &Ok(Value::Null))
                    .collect()
            }
            ("integer" | "number" | "boolean", Value::String(text)) if text.is_empty() => {
                Ok(Value::Null)
            }
            ("integer" | "number" | "boolean", Value::String(text)) => {
                match text.to_lowercase().parse() {
                    Ok(value @ (Value::Number(_) | Value::Bool(_))) => self.conform(schema, value),
                    _ => Ok(text.into()),
                }
            }
            ("integer", Value::Number(number)) if number.is_f64() => Ok(number
                .as_f64()
                .filter(|whole| whole.fract() == 0.0)
                .map_or(number.into(), |whole| (whole as i64).into())),
            // A struct can be read from a list of its fields, which no client means.
            ("object", _) => Err(Invalid::new("expected an object")),
            (_, value) => Ok(value),
        }
    }

    fn object(&self, schema: &Value, fields: Map<String, Value>) -> Result<Value, Invalid> {
        let known = schema["properties"].as_object();
        let rest = &schema["additionalProperties"];
        if known.is_none() && *rest != false {
            let item = |(key, item): (String, Value)| {
                Ok((self.conform(rest, item).map_err(|error| error.within(&key))?, key))
                    .map(|(item, key)| (key, item))
            };
            return if rest.is_object() {
                fields.into_iter().map(item).collect()
            } else {
                Ok(fields.into())
            };
        }
        let mut usual = Map::new();
        for (key, value) in fields {
            let name = if key.contains('_') { key.to_lower_camel_case() } else { key.clone() };
            let Some(field) = known.and_then(|known| known.get(&name)) else {
                if OUTPUT_ONLY.contains(&&*name)
                    || value.as_object().is_some_and(Map::is_empty) && name == "authorization"
                {
                    continue;
                }
                return Err(match known {
                    Some(known) => {
                        Invalid::unknown("field", &key, known.keys().map(String::as_str))
                    }
                    None => Invalid::new(format!("unknown field `{key}`; this method takes none")),
                });
            };
            let value = match value {
                Value::Array(paths) if name == "updateMask" => {
                    paths.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(",").into()
                }
                value => self.conform(field, value).map_err(|error| error.within(&name))?,
            };
            if !value.is_null() && usual.insert(name.clone(), value).is_some() {
                return Err(Invalid::new(format!("the field `{name}` is given twice")));
            }
        }
        Ok(usual.into())
    }

    /// What a reference, or a choice between something and null, stands for.
    pub(super) fn resolve<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let named = schema["$ref"].as_str().and_then(|path| self.0.get(path.rsplit('/').next()?));
        named.or(schema["anyOf"].get(0)).map_or(schema, |inner| self.resolve(inner))
    }
}

fn kind(schema: &Value) -> &str {
    schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default()
}

fn enum_names(schema: &Value) -> Vec<&str> {
    let documented = schema["oneOf"].as_array().into_iter().flatten().map(|one| &one["const"]);
    schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(documented)
        .filter_map(Value::as_str)
        .collect()
}

/// Null for the value that protobuf gives an enum that is not set.
fn enumerated(schema: &Value, names: &[&str], value: &Value) -> Result<Value, Invalid> {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    let numbers = schema["x-enum-numbers"].as_array().into_iter().flatten();
    let numbered = text
        .parse::<i64>()
        .ok()
        .and_then(|given| numbers.zip(names).find(|(number, _)| **number == given))
        .map(|(_, name)| name);
    match numbered.or(names.iter().find(|name| name.eq_ignore_ascii_case(&text))) {
        Some(name) => Ok((*name).into()),
        None if text.is_empty() || text == "0" || text.ends_with("UNSPECIFIED") => Ok(Value::Null),
        None => Err(Invalid::unknown("value", &text, names.iter().copied())),
    }
}
