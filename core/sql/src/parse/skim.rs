//! The tables of a statement that can't be followed, from its tokens alone.

use sqlparser::tokenizer::{Token, Tokenizer};

use super::cursor::{Cursor, QUERY_WORDS, is_word};
use super::respell::AFTER_TABLES;
use super::{STATEMENT_BYTES, definition, keep_first_statement};
use crate::{Dialect, TableName};

/// The names that stand where only a table's can.
#[derive(Default)]
pub(crate) struct Skimmed {
    /// The table that an `INSERT`, `UPDATE` or `MERGE` writes, or that is created.
    pub(crate) target: Option<TableName>,
    /// Whether it defines a view, or is a query.
    pub(crate) gives_result: bool,
    pub(crate) sources: Vec<TableName>,
}

/// What is known of the statement, or of one pair of parentheses in it.
#[derive(Clone, Copy, Default)]
struct Level {
    /// Elsewhere a `FROM` belongs to a function, such as `extract`.
    is_query: bool,
    in_tables: bool,
}

pub(crate) fn skim(text: &str, dialect: Dialect) -> Skimmed {
    let head = &text[..text.floor_char_boundary(STATEMENT_BYTES)];
    let mut tokens = Vec::new();
    // The tokens before an error are still good.
    let _ = Tokenizer::new(dialect.parser(), head).tokenize_with_location_into_buf(&mut tokens);
    if head.len() < text.len() {
        // The last name may have been cut short.
        let last_space = tokens.iter().rposition(|it| matches!(it.token, Token::Whitespace(_)));
        tokens.truncate(last_space.unwrap_or(0));
    }
    keep_first_statement(&mut tokens);
    let mut at = Cursor::new(&tokens);
    let mut skimmed = Skimmed { gives_result: at.is_at_query(), ..Skimmed::default() };
    if let Some((definition, _)) = definition::header(at, dialect) {
        skimmed.gives_result = definition.is_view;
        skimmed.target = Some(definition.name).filter(|_| !definition.is_view);
    }
    let mut ctes = Vec::new();
    let mut level = Level::default();
    let mut outer = Vec::new();
    let mut expects_table = false;
    while !at.is_done() {
        let here = at;
        at.at += 1;
        if here.is_at(&["lateral", "only"]) {
            continue;
        }
        if std::mem::take(&mut expects_table) && !here.is_at(QUERY_WORDS) {
            let mut end = here;
            let name = end.take_name(dialect).filter(|_| *end.token() != Token::LParen);
            skimmed.sources.extend(name);
            expects_table = *here.token() == Token::LParen;
        }
        match here.token() {
            Token::LParen => {
                let inner = Level { is_query: expects_table, in_tables: expects_table };
                outer.push(std::mem::replace(&mut level, inner));
            }
            Token::RParen => level = outer.pop().unwrap_or_default(),
            Token::Comma => expects_table = level.in_tables,
            _ if *here.behind(1) == Token::Period => {}
            _ if here.is_at(&["select", "delete"]) => {
                level = Level { is_query: true, in_tables: false }
            }
            _ if here.is_at(&["from", "join", "straight_join"]) => {
                expects_table = level.is_query && !is_word(here.behind(1), &["distinct"]);
                level.in_tables |= expects_table;
            }
            _ if here.is_at(&["using"]) => {
                expects_table = level.is_query && *at.token() != Token::LParen;
            }
            _ if here.is_at(AFTER_TABLES) || here.is_at(&["view"]) => level.in_tables = false,
            _ if outer.is_empty() && skimmed.target.is_none() && is_write(here) => {
                while at.take_any(&["into", "overwrite", "table", "ignore", "low_priority", "only"])
                {
                }
                skimmed.target = at.take_name(dialect);
                skimmed.gives_result = false;
                level = Level { is_query: true, in_tables: here.is_at(&["update"]) };
            }
            _ => {}
        }
        ctes.extend(cte_name(here, dialect));
    }
    ctes.sort_unstable();
    skimmed.sources.retain(|name| {
        name.parts().len() > 1 || ctes.binary_search(&name.leaf().to_lowercase()).is_err()
    });
    skimmed
}

fn is_write(at: Cursor<'_>) -> bool {
    let starts_statement = matches!(at.behind(1), Token::EOF | Token::RParen);
    // Hive may put `FROM` first.
    starts_statement && at.is_at(&["insert", "update", "merge", "replace"])
        || at.is_at(&["insert"]) && at.ahead(1).is_at(&["into", "overwrite"])
}

/// The name here in lower case, if it is followed by `AS (` or `(columns) AS (`.
fn cte_name(mut at: Cursor<'_>, dialect: Dialect) -> Option<String> {
    let before = at.behind(1);
    (*before == Token::Comma || is_word(before, &["with", "recursive"])).then_some(())?;
    let name = at.take_ident()?;
    if at.take(&Token::LParen) {
        while at.take_ident().is_some() && at.take(&Token::Comma) {}
        at.take(&Token::RParen);
    }
    at.take_any(&["as"]).then_some(())?;
    while at.take_any(&["not", "materialized"]) {}
    (*at.token() == Token::LParen).then(|| dialect.folded(&name).to_lowercase())
}
