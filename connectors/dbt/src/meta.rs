//! dbt's free-form `meta`, as flat text with no credentials.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use tributary_sdk::aspects::Properties;

use crate::owner::Owners;

#[derive(Default, Deserialize)]
#[serde(from = "Option<Map<String, Value>>")]
pub struct Meta {
    /// Nested keys are joined with dots, so that a credential is found at any depth.
    pairs: Box<[(String, String)]>,
    /// Those under `owner`, or else under `owners`.
    pub owners: Owners,
}

impl From<Option<Map<String, Value>>> for Meta {
    fn from(map: Option<Map<String, Value>>) -> Self {
        let map = map.unwrap_or_default();
        let owners = map.get("owner").or_else(|| map.get("owners"));
        let owners = owners.map(Owners::named_by).unwrap_or_default();
        let mut pairs = Vec::new();
        for (key, value) in map {
            flatten(key, value, &mut pairs);
        }
        Self { pairs: pairs.into(), owners }
    }
}

impl Meta {
    pub fn pairs(&self) -> impl Iterator<Item = (String, String)> {
        self.pairs.iter().cloned()
    }
}

fn flatten(key: String, value: Value, pairs: &mut Vec<(String, String)>) {
    match value {
        Value::Null => {}
        Value::String(text) => pairs.push((key, text)),
        Value::Object(map) => {
            for (inner, value) in map {
                flatten(format!("{key}.{inner}"), value, pairs);
            }
        }
        Value::Array(items) => {
            for (index, value) in items.into_iter().enumerate() {
                flatten(format!("{key}.{index}"), value, pairs);
            }
        }
        other => pairs.push((key, other.to_string())),
    }
}

/// Leaves out what looks like a credential. The SDK does that as it writes [`Properties`], so these
/// pass through one.
pub fn harmless(pairs: impl IntoIterator<Item = (String, String)>) -> BTreeMap<String, String> {
    let values = BTreeMap::from_iter(pairs);
    if values.is_empty() {
        return values;
    }
    serde_json::to_value(Properties { values, ..Properties::default() })
        .and_then(|mut written| serde_json::from_value(written["values"].take()))
        .unwrap_or_default()
}
