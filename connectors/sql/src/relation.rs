//! What every dialect makes of a table or a view.

use serde_json::json;
use tributary_sdk::aspects::{Aspect, Key, Schema, Statistics};
use tributary_sdk::{Entry, Id, Link, Omitted, Result};

/// Adds an aspect or, if reading it failed, keeps the stored one.
pub(crate) fn with<A: Aspect>(entry: Entry, aspect: Result<A>) -> Entry {
    match aspect {
        Ok(aspect) => entry.aspect(&aspect),
        Err(error) => entry.omit::<A>(Omitted::Unreadable(error.to_string())),
    }
}

/// Adds links or, if reading them failed, keeps the stored ones.
pub(crate) fn with_links(entry: Entry, links: Result<Vec<Link>>) -> Entry {
    match links {
        Ok(links) => entry.links(links),
        Err(error) => entry.omit_links(Omitted::Unreadable(error.to_string())),
    }
}

pub(crate) fn with_statistics(entry: Entry, statistics: &Statistics) -> Entry {
    if *statistics == Statistics::default() { entry } else { entry.aspect(statistics) }
}

/// One column of a unique key, as servers list them: key by key, in each key's order.
pub(crate) struct KeyColumn {
    pub(crate) key: String,
    pub(crate) primary: bool,
    /// `None` for an expression.
    pub(crate) column: Option<String>,
}

/// Adds the keys that are made of the schema's columns alone, each set of columns once.
pub(crate) fn add_keys(schema: &mut Schema, columns: &[KeyColumn]) {
    for parts in columns.chunk_by(|a, b| a.key == b.key) {
        let known = |part: &KeyColumn| {
            part.column.clone().filter(|name| schema.fields.iter().any(|field| field.name == *name))
        };
        let Some(fields) = parts.iter().map(known).collect() else { continue };
        let key = Key { fields, name: parts[0].key.clone() };
        if parts[0].primary {
            schema.primary_key = Some(key);
        } else {
            schema.unique_constraints.push(key);
        }
    }
    schema.unique_constraints.sort();
    schema.unique_constraints.dedup_by(|a, b| a.fields == b.fields);
    schema.unique_constraints.retain(|key| {
        schema.primary_key.as_ref().is_none_or(|primary| primary.fields != key.fields)
    });
}

/// One pair of columns of a foreign key, as servers list them: key by key, in each key's order.
pub(crate) struct ForeignKeyColumn {
    /// What tells the key from the table's others.
    pub(crate) key: String,
    pub(crate) name: String,
    pub(crate) target: Id,
    pub(crate) pair: (String, String),
    /// Sentences on how the key differs from a plain one. Those of its last pair count.
    pub(crate) notes: Vec<String>,
}

/// One link for each foreign key. The partitions of a table may each repeat the same one.
pub(crate) fn foreign_keys(columns: Vec<ForeignKeyColumn>) -> Vec<Link> {
    let mut keys: Vec<(&Id, Vec<_>, &[String], &str)> = columns
        .chunk_by(|a, b| a.key == b.key)
        .map(|parts| {
            let last = &parts[parts.len() - 1];
            let pairs = parts.iter().map(|part| part.pair.clone()).collect();
            (&last.target, pairs, &last.notes[..], last.name.as_str())
        })
        .collect();
    keys.sort();
    keys.dedup_by(|a, b| (a.0, &a.1) == (b.0, &b.1));
    keys.iter().map(|(target, pairs, notes, name)| link(target, name, pairs, notes)).collect()
}

fn link(target: &Id, name: &str, pairs: &[(String, String)], notes: &[String]) -> Link {
    if notes.is_empty() {
        return Link::foreign_key(target, name, pairs);
    }
    let (source, key): (Vec<_>, Vec<_>) = pairs.iter().cloned().unzip();
    let join = json!({
        "source": {"fields": source},
        "target": {"fields": key},
        "type": "FOREIGN_KEY",
        "inferenceSource": "TABLE_CONSTRAINTS",
        "description": name,
        "evidence": notes,
    });
    Link::new("schema-join", target)
        .json_aspect("schema-join", json!({ "joins": [join] }).to_string())
}
