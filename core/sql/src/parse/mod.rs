//! From the text of one statement to its tree, within limits.

mod cursor;
mod definition;
mod lenient;
mod masking;
mod operand;
mod respell;
mod skim;
mod split;

use sqlparser::ast::{self, Ident, Query};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use crate::{Dialect, Gap, StatementLimit, TableName};
use cursor::Cursor;
use lenient::{Lenient, Parsed};
pub use masking::without_values;
pub(crate) use skim::{Skimmed, skim};
pub use split::split_script;

/// A longer statement is not parsed.
pub(crate) const STATEMENT_BYTES: usize = 256 << 10;
pub(crate) const STATEMENT_TOKENS: usize = 50_000;
/// MySQL stores a view with parentheses round each operator and each join, so this must be ample.
pub(crate) const DEPTH: usize = 300;

/// The stack that a tree needs. A chain of operators is as deep as it is long, and is dropped by
/// recursion.
const STACK_BASE: usize = 256 << 10;
const STACK_PER_TOKEN: usize = 256;
const STACK_PER_LEVEL: usize = 16 << 10;

/// Stands in the tree, as a quoted name, for text that could not be parsed or that a log left out.
pub(crate) const UNPARSED: &str = "\0unparsed";
/// Stands in the tree, as the name of a field, for the `*` in `(record).*`.
pub(crate) const ALL_FIELDS: &str = "\0all";

/// A statement, as far as it matters to lineage.
pub(crate) enum Statement {
    Create(Definition),
    /// Each table's old name and its new one, in the order in which they are renamed.
    Rename(Vec<[TableName; 2]>),
    /// Two tables trade their rows.
    Swap([TableName; 2]),
    Other(Box<ast::Statement>),
}

/// `CREATE TABLE` or `CREATE VIEW`, without its options.
pub(crate) struct Definition {
    pub(crate) name: TableName,
    pub(crate) is_view: bool,
    pub(crate) is_temporary: bool,
    pub(crate) is_recursive: bool,
    pub(crate) columns: Vec<Ident>,
    /// The table whose columns it takes.
    pub(crate) like: Option<TableName>,
    pub(crate) query: Option<Box<Query>>,
}

/// Parses the first statement of a text as a log or a catalog has it, in its dialect or else in
/// any, and passes it to `read` on a stack that is deep enough for it.
pub(crate) fn with_statement<T>(
    text: &str,
    dialect: Dialect,
    mut read: impl FnMut(&Statement) -> T,
) -> Result<T, Gap> {
    let mut attempt = |grammar: Dialect| {
        let mut tokens = tokens(text, grammar)?;
        keep_first_statement(&mut tokens);
        drop_prepare(&mut tokens);
        let tokens = respell::respelled(tokens, grammar);
        let stack = stack_needed(&tokens)?;
        stacker::maybe_grow(stack, stack, || Ok(read(&statement(tokens, grammar, dialect)?)))
    };
    match attempt(dialect) {
        Err(Gap::Unparsed) if dialect != Dialect::Ansi => attempt(Dialect::Ansi),
        outcome => outcome,
    }
}

/// `grammar` is what it is parsed as, and `dialect` says how the server folds its names.
fn statement(
    mut tokens: Vec<TokenWithSpan>,
    grammar: Dialect,
    dialect: Dialect,
) -> Result<Statement, Gap> {
    if let Some(statement) = definition::renaming(Cursor::new(&tokens), dialect) {
        return Ok(statement);
    }
    let Some((mut definition, query_start)) = definition::header(Cursor::new(&tokens), dialect)
    else {
        let statement = parse(tokens, grammar, |parser| parser.parse_statement())?;
        return Ok(Statement::Other(Box::new(statement)));
    };
    if let Some(start) = query_start {
        tokens.drain(..start);
        definition.query = Some(parse(tokens, grammar, |parser| parser.parse_query())?);
    }
    Ok(Statement::Create(definition))
}

/// Reads all of the tokens by one rule of the grammar.
fn parse<T>(
    tokens: Vec<TokenWithSpan>,
    grammar: Dialect,
    rule: fn(&mut Parser<'_>) -> Parsed<T>,
) -> Result<T, Gap> {
    let lenient = Lenient::new(grammar, tokens.len());
    // A level of nesting may take the parser through several of its rules.
    let parser = Parser::new(&lenient).with_recursion_limit(3 * DEPTH);
    let mut parser = parser.with_tokens_with_locations(tokens);
    match rule(&mut parser) {
        _ if lenient.is_exhausted() => Err(Gap::OverLimit(StatementLimit::Work)),
        Ok(tree) if parser.peek_token_ref().token == Token::EOF => Ok(tree),
        Err(ParserError::RecursionLimitExceeded) => Err(Gap::OverLimit(StatementLimit::Depth)),
        _ => Err(Gap::Unparsed),
    }
}

/// Drops comments and spaces too, which the parser would otherwise step over again and again.
fn keep_first_statement(tokens: &mut Vec<TokenWithSpan>) {
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    let end = tokens.iter().position(|token| matches!(token.token, Token::SemiColon));
    tokens.truncate(end.unwrap_or(tokens.len()));
}

/// `PREPARE name (types) AS statement` is read as its statement.
fn drop_prepare(tokens: &mut Vec<TokenWithSpan>) {
    let mut at = Cursor::new(tokens);
    if at.take_any(&["prepare"]) && at.skip_until(|it| it.is_at(&["as"])) {
        let start = at.at + 1;
        tokens.drain(..start);
    }
}

fn stack_needed(tokens: &[TokenWithSpan]) -> Result<usize, Gap> {
    let mut depth = 0_usize;
    let mut deepest = 0;
    let mut angles = 0;
    for token in tokens {
        match token.token {
            Token::LParen | Token::LBracket | Token::LBrace => depth += 1,
            Token::RParen | Token::RBracket | Token::RBrace => depth = depth.saturating_sub(1),
            // Each may open a nested type, as in `array<array<int>>`.
            Token::Lt => angles += 1,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    if deepest > DEPTH {
        return Err(Gap::OverLimit(StatementLimit::Depth));
    }
    let levels = (deepest + angles).min(3 * DEPTH);
    Ok(STACK_BASE + tokens.len() * STACK_PER_TOKEN + levels * STACK_PER_LEVEL)
}

/// The words and quoted names in an expression, unless it can't be read.
pub fn words_in(expression: &str, dialect: Dialect) -> Option<Vec<String>> {
    let word = |token: TokenWithSpan| match token.token {
        Token::Word(word) => Some(word.value),
        _ => None,
    };
    Some(tokens(expression, dialect).ok()?.into_iter().filter_map(word).collect())
}

pub(crate) fn tokens(text: &str, dialect: Dialect) -> Result<Vec<TokenWithSpan>, Gap> {
    if text.len() > STATEMENT_BYTES {
        return Err(Gap::OverLimit(StatementLimit::Size));
    }
    let mut tokens = Vec::with_capacity(text.len() / 3);
    let mut tokenizer = Tokenizer::new(dialect.parser(), text);
    tokenizer.tokenize_with_location_into_buf(&mut tokens).map_err(|_| Gap::Unparsed)?;
    let counted = || tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_)));
    if tokens.len() > STATEMENT_TOKENS && counted().count() > STATEMENT_TOKENS {
        return Err(Gap::OverLimit(StatementLimit::Size));
    }
    Ok(tokens)
}
