//! Cutting a file into its statements.

use sqlparser::tokenizer::{Location, Token, Tokenizer};

use super::STATEMENT_BYTES;
use crate::Dialect;

/// The statements of a file, each with the line that it starts on. One that is broken ends at its
/// first semicolon, so that it costs no other.
pub fn split_script(text: &str, dialect: Dialect) -> Vec<(usize, &str)> {
    let mut statements = Vec::new();
    let mut rest = text;
    let mut line = 1;
    while !rest.is_empty() {
        let start = rest.len() - rest.trim_start().len();
        let body = &rest[start..];
        let is_blank = |end: usize| body[..end].trim_end_matches(';').is_empty();
        // A line such as `\timing` is for psql, and one such as `-- note` for people.
        let is_aside = body.starts_with('\\') || body.starts_with("--");
        let end = match is_aside {
            true => body.find('\n').unwrap_or(body.len()),
            false => statement_end(body, dialect),
        };
        line += rest[..start].matches('\n').count();
        statements.extend((!is_aside && !is_blank(end)).then_some((line, &body[..end])));
        line += body[..end].matches('\n').count();
        rest = &body[end..];
    }
    statements
}

/// Only as much is tokenized as it takes to find a semicolon that is in no string or comment.
fn statement_end(text: &str, dialect: Dialect) -> usize {
    let after_semicolon = |from: usize| {
        let found = text.as_bytes().iter().skip(from).position(|c| *c == b';');
        found.map_or(text.len(), |at| from + at + 1)
    };
    let mut end = after_semicolon(0);
    while end <= 2 * STATEMENT_BYTES {
        let mut tokens = Vec::new();
        let outcome = Tokenizer::new(dialect.parser(), &text[..end])
            .tokenize_with_location_into_buf(&mut tokens);
        match tokens.iter().find(|token| token.token == Token::SemiColon) {
            Some(semicolon) => return offset(text, semicolon.span.end),
            None if end == text.len() && outcome.is_ok() => return end,
            None if end == text.len() => break,
            None => end = after_semicolon(2 * end),
        }
    }
    after_semicolon(0)
}

fn offset(text: &str, Location { line, column }: Location) -> usize {
    let start: usize = text.split_inclusive('\n').take(line as usize - 1).map(str::len).sum();
    start + text[start..].chars().take(column as usize - 1).map(char::len_utf8).sum::<usize>()
}
