//! Checking a source's options against the JSON Schema that its connector gives.

use jsonschema::error::ValidationErrorKind;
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
    let steps = error.instance_path().as_str().split('/').skip(1);
    let mut path: Vec<String> =
        steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
    let problem = match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } if !unexpected.is_empty() => {
            let key = &unexpected[0];
            let parent = error.schema_path().as_str().trim_end_matches("/additionalProperties");
            let known = schema.pointer(&format!("{parent}/properties")).and_then(Value::as_object);
            let known: Vec<&str> =
                known.into_iter().flat_map(|known| known.keys()).map(String::as_str).collect();
            path.push(key.clone());
            match nearest(key, known.iter().copied()) {
                Some(near) => format!("unknown option `{key}`; did you mean `{near}`?"),
                None => {
                    format!("unknown option `{key}`; the connector takes: {}", known.join(", "))
                }
            }
        }
        _ if path.is_empty() => format!("the options: {}", error.masked()),
        _ => format!("option `{}`: {}", path.join("."), error.masked()),
    };
    Err(BadOption { path, problem })
}
