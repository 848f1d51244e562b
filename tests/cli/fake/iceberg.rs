//! An Iceberg REST catalog that follows the specification, until a test says otherwise.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::http::{Reply, Request, Server, reply};
use crate::project::Project;

type Quirk = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) config: Value,
    /// What stands between `/v1/` and `namespaces`, as it must be sent.
    pub(crate) prefix: String,
    /// Each table's or view's metadata, under its namespace's levels and its name, joined by `/`.
    pub(crate) tables: BTreeMap<String, Value>,
    pub(crate) has_etags: bool,
    quirk: Option<Quirk>,
}

pub(crate) struct Catalog {
    pub(crate) server: Server,
    contents: Arc<Mutex<Contents>>,
}

pub(crate) fn field(id: u32, name: &str, data_type: Value) -> Value {
    json!({"id": id, "name": name, "required": false, "type": data_type})
}

pub(crate) fn table(uuid: &str, fields: Value) -> Value {
    json!({"format-version": 2, "table-uuid": uuid, "current-schema-id": 0, "schemas": [{"schema-id": 0, "type": "struct", "fields": fields}]})
}

pub(crate) fn view(sql: &str) -> Value {
    let representations = json!([{"type": "sql", "sql": "other", "dialect": "trino"}, {"type": "sql", "sql": sql, "dialect": "spark"}]);
    json!({"format-version": 1, "view-uuid": sql, "current-version-id": 2,
        "versions": [{"version-id": 1, "schema-id": 0, "representations": []}, {"version-id": 2, "schema-id": 1, "representations": representations}],
        "schemas": [{"schema-id": 0, "fields": []}, {"schema-id": 1, "fields": [field(1, "n", json!("int"))]}]})
}

pub(crate) fn failure(status: u16, kind: &str) -> Option<Reply> {
    Some(reply(
        status,
        json!({"error": {"message": "it went wrong", "type": kind, "code": status}}),
    ))
}

impl Catalog {
    /// Holds these tables, each with one column.
    pub(crate) fn of(names: &[&str]) -> Self {
        let tables = names
            .iter()
            .map(|name| (name.to_string(), table(name, json!([field(1, "id", json!("long"))]))))
            .collect();
        let contents = Arc::new(Mutex::new(Contents {
            config: json!({"defaults": {}, "overrides": {}}),
            tables,
            ..Contents::default()
        }));
        let served = contents.clone();
        let server = Server::start(move |request| {
            let quirk = served.lock().unwrap().quirk.clone();
            quirk
                .and_then(|quirk| quirk(request))
                .or_else(|| served.lock().unwrap().answer(request))
                .unwrap_or(reply(404, "<NoRoute/>"))
        });
        Self { server, contents }
    }

    pub(crate) fn edit(&self, change: impl FnOnce(&mut Contents)) {
        change(&mut self.contents.lock().unwrap());
    }

    /// From now on, this answers the requests that it wants to.
    pub(crate) fn quirk(&self, quirk: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        self.edit(|contents| contents.quirk = Some(Arc::new(quirk)));
    }

    pub(crate) fn project(&self, more: &str) -> Project {
        let project = Project::empty();
        project.connect("iceberg-rest", &self.server.url, more);
        project
    }
}

impl Contents {
    fn answer(&self, request: &Request) -> Option<Reply> {
        if request.path() == "/v1/config" {
            return Some(reply(200, &self.config));
        }
        let decode = |text: &str| percent_decode_str(text).decode_utf8().unwrap().into_owned();
        let separator =
            decode(self.config["overrides"]["namespace-separator"].as_str().unwrap_or("%1F"));
        let route = request.path().strip_prefix(&format!("/v1/{}namespaces", self.prefix))?;
        let route: Vec<String> = route.split('/').skip(1).map(decode).collect();
        let within = |namespace: &str| {
            if namespace.is_empty() {
                String::new()
            } else {
                namespace.replace(&separator, "/") + "/"
            }
        };
        let is_in = |collection: &str, metadata: &Value| {
            metadata["view-uuid"].is_null() == (collection == "tables")
        };
        let body = match &route[..] {
            [] => {
                let parent = within(&request.parameter("parent").unwrap_or_default());
                let children = self.tables.keys().filter_map(|name| {
                    Some(format!("{parent}{}", name.strip_prefix(&parent)?.split_once('/')?.0))
                });
                json!({"namespaces": children.collect::<BTreeSet<_>>().iter().map(|name| name.split('/').collect::<Vec<_>>()).collect::<Vec<_>>()})
            }
            [namespace, ..]
                if !self.tables.keys().any(|name| name.starts_with(&within(namespace))) =>
            {
                return failure(404, "NoSuchNamespaceException");
            }
            [_] => json!({"properties": {"comment": "A namespace"}}),
            [namespace, collection] => {
                let names = self
                    .tables
                    .iter()
                    .filter(|(_, metadata)| is_in(collection, metadata))
                    .filter_map(|(name, _)| name.strip_prefix(&within(namespace)));
                json!({"identifiers": names.filter(|name| !name.contains('/')).map(|name| json!({"name": name})).collect::<Vec<_>>(), "next-page-token": null})
            }
            [namespace, collection, name] => {
                let found = self.tables.get(&(within(namespace) + name));
                let Some(metadata) = found.filter(|metadata| is_in(collection, metadata)) else {
                    let kind = if collection == "views" { "View" } else { "Table" };
                    return failure(404, &format!("NoSuch{kind}Exception"));
                };
                let etag = format!(
                    "W/\"{:x}\"",
                    xxhash_rust::xxh3::xxh3_64(metadata.to_string().as_bytes())
                );
                let loaded = reply(
                    200,
                    json!({"metadata": metadata, "config": {"s3.secret-access-key": "vended"}}),
                );
                return Some(match self.has_etags {
                    true if request.header("if-none-match") == etag => reply(304, ""),
                    true => loaded.with("etag", &etag),
                    false => loaded,
                });
            }
            _ => return None,
        };
        Some(reply(200, body))
    }
}
