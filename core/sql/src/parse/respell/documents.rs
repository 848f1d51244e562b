//! Rewriting the functions that make a table of a JSON or an XML document, as subqueries.

use sqlparser::keywords::{Keyword, RESERVED_FOR_TABLE_ALIAS};
use sqlparser::tokenizer::Token;

use super::{Respeller, spelled};
use crate::parse::cursor::{Cursor, is_word};

/// A digest spells `COLUMNS` as its synonym.
const COLUMNS: &[&str] = &["columns", "fields"];

impl Respeller {
    /// `JSON_TABLE(doc, path COLUMNS (a …, b …))` becomes `LATERAL (SELECT f(doc, path) AS (a, b))`,
    /// and `XMLTABLE` likewise.
    pub(super) fn document_table(&mut self, at: Cursor<'_>) -> Option<()> {
        let columns = self.find(at.ahead(2), COLUMNS)?;
        let mut end = at.ahead(1);
        end.skip();
        self.allowance = self.allowance.saturating_sub(end.at - at.at);
        let Token::Word(function) = at.token() else { return None };
        let mut tail = spelled(") as (");
        for name in document_columns(columns.ahead(1), end.at) {
            tail.extend([name.clone(), Token::Comma]);
        }
        tail.pop();
        tail.extend(spelled(") )"));
        let has_alias = matches!(end.token(), Token::Word(word)
            if word.keyword == Keyword::AS || !RESERVED_FOR_TABLE_ALIAS.contains(&word.keyword));
        tail.extend((!has_alias).then(|| Token::make_word(&function.value, None)));
        let lateral = if is_word(at.behind(1), &["lateral"]) { "" } else { "lateral" };
        self.replace_one(at, spelled(&format!("{lateral} ( select document")));
        self.replace(columns, end, tail);
        Some(())
    }
}

/// The names in the `COLUMNS` clause of `JSON_TABLE` or `XMLTABLE`, with those of nested clauses.
fn document_columns<'t>(mut at: Cursor<'t>, end: usize) -> Vec<&'t Token> {
    let mut names = Vec::new();
    at.take(&Token::LParen);
    let mut starts_item = true;
    while at.at < end {
        let is_nested = at.is_at(&["nested"])
            && (at.ahead(1).is_at(&["path"]) || !matches!(at.ahead(1).token(), Token::Word(_)));
        if starts_item && !is_nested {
            names.push(at.token());
        }
        let opens_list = !starts_item && at.is_at(COLUMNS) && *at.ahead(1).token() == Token::LParen;
        starts_item = opens_list || *at.token() == Token::Comma;
        if opens_list {
            at.at += 2;
        } else {
            at.skip();
        }
    }
    names
}
