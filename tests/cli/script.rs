//! Steps for the scripted connector, which is in `connectors/scripted`.

use serde_json::{Value, json};

use crate::project::Project;

impl Project {
    /// One source, `db`, whose connector takes these steps.
    pub(crate) fn scripted(steps: Value) -> Self {
        let project = Self::empty();
        project.script(steps, "");
        project
    }

    pub(crate) fn script(&self, steps: Value, more: &str) {
        self.write("catalog.toml", source("db", &steps, more));
    }
}

pub(crate) fn source(name: &str, steps: &Value, more: &str) -> String {
    let connector = std::path::absolute("tests/fixtures/scripted.wasm").unwrap();
    format!(
        "[sources.{name}]\nconnector = '{}'\noptions.script = '''{steps}'''\n{more}\n",
        connector.display()
    )
}

/// `s.t` is `schemas/s/tables/t`; a name with no dot is a schema's.
pub(crate) fn id(name: &str) -> String {
    format!("schemas/{}", name.replace('.', "/tables/"))
}

pub(crate) fn schema(name: &str) -> Value {
    json!({"entry": {"id": id(name), "type": "namespace"}})
}

pub(crate) fn fields(names: &[&str]) -> Value {
    let field = |name| json!({"name": name, "dataType": "int", "metadataType": "NUMBER"});
    json!({"fields": names.iter().map(field).collect::<Vec<_>>()})
}

pub(crate) fn table(name: &str) -> Value {
    table_with(name, json!({}))
}

/// A table with the column `id`, and with these keys set.
pub(crate) fn table_with(name: &str, keys: Value) -> Value {
    let mut entry =
        json!({"id": id(name), "type": "table", "aspects": {"schema": fields(&["id"])}});
    for (key, value) in keys.as_object().unwrap() {
        entry[key] = value.clone();
    }
    json!({ "entry": entry })
}

pub(crate) fn foreign_key(target: &str, from: &str, to: &str) -> Value {
    json!(["schema-join", id(target), {"schema-join": {"joins": [{"source": {"fields": [from]}, "target": {"fields": [to]}}]}}])
}

/// Says something of a schema's tables or, for the empty name, of the source's schemas.
pub(crate) fn scope(name: &str, status: &str) -> Value {
    json!({"scope": [(!name.is_empty()).then(|| id(name)), [], status, "timed out"]})
}

pub(crate) fn mark(name: &str, status: &str) -> Value {
    json!({"mark": [id(name), status, "timed out"]})
}

/// A whole source: the schema `s` with these steps in it, listed completely.
pub(crate) fn listing(steps: impl IntoIterator<Item = Value>) -> Value {
    [schema("s")]
        .into_iter()
        .chain(steps)
        .chain([scope("s", "listed"), scope("", "listed")])
        .collect()
}
