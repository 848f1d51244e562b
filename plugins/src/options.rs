//! Checking a source's options against the JSON Schema that its connector gives.

use jsonschema::error::{TypeKind, ValidationErrorKind};
use jsonschema::{JsonType, ValidationError};
use serde_json::Value;
use tributary_model::nearest;

/// An option that the connector does not take.
#[derive(Debug, Clone)]
pub struct BadOption {
    /// The keys that lead to it.
    pub path: Vec<String>,
    /// What is wrong. It does not quote the value, which may be a secret.
    pub problem: String,
}

pub(crate) fn check(schema: &str, options: &Value) -> Result<(), BadOption> {
    let unusable = |why: String| BadOption {
        path: Vec::new(),
        problem: format!("the connector's schema of options is invalid: {why}"),
    };
    let schema: Value =
        serde_json::from_str(schema).map_err(|error| unusable(error.to_string()))?;
    let validator =
        jsonschema::validator_for(&schema).map_err(|error| unusable(error.to_string()))?;
    let Err(error) = validator.validate(options) else { return Ok(()) };
    let error = past_optional(&error);
    // The path is a JSON Pointer, which escapes `/` and `~`.
    let steps = error.instance_path().as_str().split('/').skip(1);
    let mut path: Vec<String> =
        steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
    let problem = match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } if !unexpected.is_empty() => {
            let key = &unexpected[0];
            let parent = error.schema_path().as_str().trim_end_matches("/additionalProperties");
            let known = property_names(&schema, parent);
            path.push(key.clone());
            match nearest(key, known.iter().copied()) {
                Some(near) => format!("unknown option `{key}`; did you mean `{near}`?"),
                None => {
                    format!("unknown option `{key}`; the connector takes: {}", known.join(", "))
                }
            }
        }
        ValidationErrorKind::OneOfNotValid { context } if let Some(values) = choices(context) => {
            format!("option `{}`: expected {}", path.join("."), values.join(" or "))
        }
        _ if path.is_empty() => format!("the options: {}", error.masked()),
        _ => format!("option `{}`: {}", path.join("."), error.masked()),
    };
    Err(BadOption { path, problem })
}

/// The names of the properties of the part of the schema at `pointer`.
fn property_names<'a>(schema: &'a Value, pointer: &str) -> Vec<&'a str> {
    match schema.pointer(&format!("{pointer}/properties")) {
        Some(Value::Object(properties)) => properties.keys().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}

/// An optional type is "any of" the type and null. That a value is not null tells the user nothing,
/// so this gives the reason that it is not of the type.
fn past_optional<'a>(error: &'a ValidationError<'a>) -> &'a ValidationError<'a> {
    let ValidationErrorKind::AnyOf { context } = error.kind() else { return error };
    let [as_the_type, as_null] = &context[..] else { return error };
    let [as_null] = &as_null[..] else { return error };
    match as_null.kind() {
        ValidationErrorKind::Type { kind: TypeKind::Single(JsonType::Null) } => {
            as_the_type.first().map_or(error, past_optional)
        }
        _ => error,
    }
}

/// The values that a "one of" allows, if each of its alternatives is a constant or an enum.
fn choices(alternatives: &[Vec<ValidationError<'_>>]) -> Option<Vec<String>> {
    let values = |error: &ValidationError<'_>| match error.kind() {
        ValidationErrorKind::Constant { expected_value } => Some(vec![expected_value.to_string()]),
        ValidationErrorKind::Enum { options } => {
            Some(options.as_array()?.iter().map(Value::to_string).collect())
        }
        _ => None,
    };
    let each = alternatives.iter().map(|errors| errors.iter().find_map(values));
    Some(each.collect::<Option<Vec<_>>>()?.concat())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_mistake_within_an_optional_struct_or_a_documented_enum_is_named() {
        let optional = |name: &str| json!({ "anyOf": [{ "$ref": format!("#/$defs/{name}") }, { "type": "null" }] });
        let schema = json!({
            "properties": { "inner": optional("Inner"), "region": optional("Region") },
            "$defs": {
                "Inner": { "properties": { "depth": { "maximum": 255 } }, "additionalProperties": false },
                "Region": { "oneOf": [{ "enum": ["us"] }, { "type": "string", "const": "eu" }] },
            },
        });
        for (options, words) in [
            (
                json!({ "inner": { "depth": 300 } }),
                "`inner.depth`: value is greater than the maximum of 255",
            ),
            (json!({ "inner": { "dept": 1 } }), "did you mean `depth`?"),
            (json!({ "region": "asia" }), r#"`region`: expected "us" or "eu""#),
        ] {
            let problem = super::check(&schema.to_string(), &options).unwrap_err().problem;
            assert!(problem.ends_with(words), "{problem}");
        }
    }
}
