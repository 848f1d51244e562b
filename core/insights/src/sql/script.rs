//! From text to statements.

use sqlparser::ast::Statement;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, Word};

use super::Dialect;

/// A longer statement is not read. Its tree could be too deep to walk.
const STATEMENT_BYTES: usize = 256 << 10;
const STATEMENT_TOKENS: usize = 20_000;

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

/// Reads statements as a log has them, in the source's dialect or else in any.
pub(crate) fn parse(text: &str, dialect: Dialect) -> Option<Vec<Statement>> {
    let read = |dialect: Dialect| {
        let mut tokens = tokens(text, dialect)?;
        // A log has placeholders where the grammar allows only constants, as in `interval $1`.
        for token in tokens.iter_mut().filter(|token| matches!(token.token, Token::Placeholder(_)))
        {
            token.token = Token::SingleQuotedString("0".into());
        }
        let mut parser = Parser::new(dialect.parser()).with_tokens_with_locations(tokens);
        let mut statements = Vec::new();
        while !parser.consume_token(&Token::SemiColon)
            && parser.peek_token_ref().token != Token::EOF
        {
            statements.push(parser.parse_statement().ok()?);
        }
        Some(statements)
    };
    read(dialect).or_else(|| read(Dialect::Ansi))
}

/// The words and quoted names in an expression, unless it can't be read.
pub(crate) fn words_in(expression: &str, dialect: Dialect) -> Option<Vec<Word>> {
    let word = |token: TokenWithSpan| match token.token {
        Token::Word(word) => Some(word),
        _ => None,
    };
    Some(tokens(expression, dialect)?.into_iter().filter_map(word).collect())
}

pub(super) fn tokens(text: &str, dialect: Dialect) -> Option<Vec<TokenWithSpan>> {
    let text = Some(text).filter(|text| text.len() <= STATEMENT_BYTES)?;
    let tokens = Tokenizer::new(dialect.parser(), text).tokenize_with_location().ok()?;
    let count = tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_))).count();
    (count <= STATEMENT_TOKENS).then_some(tokens)
}
