//! The name of a resource's table in the warehouse, as an address.

use tributary_sdk::Address;

use crate::manifest::{Node, given};

/// `None` if there is no table to name: an ephemeral model, or a source that is a file.
pub fn address(node: &Node, adapter: &str) -> Option<Address> {
    if node.is_ephemeral() {
        return None;
    }
    // `relation_name` is the SQL that dbt runs. Only it says which names are quoted, and whether the
    // adapter uses the database.
    let names = match given(&node.relation_name) {
        Some(sql) => stored_names(sql, adapter)?,
        None => configured_names(node)?,
    };
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    matches!(names.len(), 2 | 3).then(|| Address::table(&names))
}

fn configured_names(node: &Node) -> Option<Vec<String>> {
    let schema = given(&node.schema)?;
    let table = given(&node.identifier).or(given(&node.alias)).unwrap_or(&node.name);
    Some(given(&node.database).into_iter().chain([schema, table]).map(String::from).collect())
}

/// The parts of a dotted name in SQL, as the warehouse stores them. `None` for any other SQL.
fn stored_names(sql: &str, adapter: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let mut rest = sql;
    loop {
        let (name, after) = match rest.chars().next()? {
            '"' => quoted(&rest[1..], '"')?,
            '`' => quoted(&rest[1..], '`')?,
            '[' => quoted(&rest[1..], ']')?,
            _ => unquoted(rest, adapter),
        };
        if name.is_empty() {
            return None;
        }
        names.push(name);
        if after.is_empty() {
            return Some(names);
        }
        rest = after.strip_prefix('.')?;
    }
}

/// The name that ends at the closing mark, and the text after that. A doubled mark is part of the name.
fn quoted(text: &str, closing: char) -> Option<(String, &str)> {
    let mut name = String::new();
    let mut rest = text;
    loop {
        let (part, after) = rest.split_once(closing)?;
        name.push_str(part);
        let Some(after_doubled) = after.strip_prefix(closing) else { return Some((name, after)) };
        name.push(closing);
        rest = after_doubled;
    }
}

/// The name at the start of the text, in the case that the warehouse gives it, and the text after it.
fn unquoted<'a>(text: &'a str, adapter: &str) -> (String, &'a str) {
    let is_in_name = |c: char| c.is_alphanumeric() || "_$#-".contains(c);
    let (name, after) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
    let name = match adapter {
        "snowflake" | "oracle" | "exasol" => name.to_ascii_uppercase(),
        "postgres" | "redshift" => name.to_ascii_lowercase(),
        _ => name.into(),
    };
    (name, after)
}
