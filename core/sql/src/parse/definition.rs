//! Statements that make or rename tables. Each system has options of its own for those, and none
//! matters to lineage, so they are stepped over here and never reach the parser.

use sqlparser::tokenizer::Token;

use super::cursor::Cursor;
use super::{Definition, Statement};
use crate::{Dialect, TableName};

const TEMPORARY: &[&str] = &["temp", "temporary", "volatile"];
const MODIFIERS: &[&str] = &[
    "or",
    "replace",
    "alter",
    "global",
    "local",
    "unlogged",
    "transient",
    "external",
    "secure",
    "materialized",
    "dynamic",
    "iceberg",
    "multiset",
    "transactional",
];
/// MySQL's words before `VIEW`, which have values.
const VIEW_SETTINGS: &[&str] = &["algorithm", "definer", "sql"];
const CONSTRAINTS: &[&str] =
    &["constraint", "primary", "unique", "foreign", "check", "fulltext", "spatial"];

/// A definition without its query, and the position at which that starts.
pub(super) fn header(mut at: Cursor<'_>, dialect: Dialect) -> Option<(Definition, Option<usize>)> {
    at.take_any(&["create"]).then_some(())?;
    let mut is_temporary = false;
    let mut is_recursive = false;
    while !at.is_at(&["table", "view"]) {
        is_temporary |= at.is_at(TEMPORARY);
        is_recursive |= at.is_at(&["recursive"]);
        if at.is_at(VIEW_SETTINGS) {
            at.skip_until(|it| it.is_at(&["view", "trigger", "procedure", "function", "event"]));
        } else if !(at.take_any(TEMPORARY) || at.take_any(MODIFIERS) || at.take_any(&["recursive"]))
        {
            return None;
        }
    }
    let is_view = at.is_at(&["view"]);
    at.skip();
    at.take_all(&["if", "not", "exists"]);
    let mut definition = Definition {
        name: at.take_name(dialect)?,
        is_view,
        is_temporary,
        is_recursive,
        columns: Vec::new(),
        like: None,
        query: None,
    };
    if *at.token() == Token::LParen && !at.is_at_query() {
        read_columns(at.ahead(1), &mut definition, dialect);
        at.skip();
    }
    if at.take_any(&["like"]) {
        definition.like = at.take_name(dialect);
    }
    // MySQL needs no `AS`.
    let is_start = |it: &Cursor<'_>| {
        it.is_at(&["as"]) && it.ahead(1).is_at_query()
            || it.is_at(&["select"])
            || *it.token() == Token::LParen && it.ahead(1).is_at(&["select"])
    };
    let has_query = at.skip_until(is_start);
    at.take_any(&["as"]);
    (has_query || !is_view && at.is_done()).then_some((definition, has_query.then_some(at.at)))
}

fn read_columns(mut at: Cursor<'_>, definition: &mut Definition, dialect: Dialect) {
    loop {
        let is_index = dialect == Dialect::Mysql && at.is_at(&["key", "index"]);
        if at.take_any(&["like"]) {
            definition.like = at.take_name(dialect);
        } else if !is_index && !at.is_at(CONSTRAINTS) {
            definition.columns.extend(at.take_ident());
        }
        if !at.skip_item() {
            return;
        }
    }
}

/// A statement that gives a table another name, or another table's rows.
pub(super) fn renaming(mut at: Cursor<'_>, dialect: Dialect) -> Option<Statement> {
    if at.take_all(&["rename", "table"]) {
        let mut pairs = Vec::new();
        while pairs.is_empty() || at.take(&Token::Comma) {
            let old = at.take_name(dialect)?;
            at.take_any(&["to"]).then_some(())?;
            pairs.push([old, at.take_name(dialect)?]);
        }
        return Some(Statement::Rename(pairs));
    }
    at.take_all(&["alter", "table"]).then_some(())?;
    at.take_all(&["if", "exists"]);
    at.take_any(&["only"]);
    let old = at.take_name(dialect)?;
    if at.take_all(&["swap", "with"]) {
        return Some(Statement::Swap([old, at.take_name(dialect)?]));
    }
    if at.take_all(&["exchange", "partition"]) {
        at.skip();
        at.take_all(&["with", "table"]).then_some(())?;
        return Some(Statement::Swap([old, at.take_name(dialect)?]));
    }
    let new = if at.take_all(&["set", "schema"]) {
        let mut new = at.take_name(dialect)?;
        new.0.push(old.leaf().into());
        new
    } else {
        at.take_any(&["rename"]).then_some(())?;
        at.take_any(&["to", "as"]);
        beside(&old, at.take_name(dialect)?, dialect)
    };
    at.is_done().then(|| Statement::Rename(vec![[old, new]]))
}

/// A table's new name in full. It stays in its schema, except in MySQL and Snowflake.
fn beside(old: &TableName, mut new: TableName, dialect: Dialect) -> TableName {
    if new.0.len() == 1 && !matches!(dialect, Dialect::Mysql | Dialect::Snowflake) {
        new.0.splice(..0, old.0[..old.0.len() - 1].iter().cloned());
    }
    new
}
