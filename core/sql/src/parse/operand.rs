//! The operands that the parser can't read by itself, and a short cut for the commonest ones.
//!
//! Many functions have a syntax of their own, such as `XMLELEMENT(NAME a, b)` or
//! `CAST(a AS CHAR CHARSET utf8mb4)`. Lineage needs only the expressions in them, so one loose rule
//! reads them all.

use sqlparser::ast::{
    CastKind, DataType, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArgumentList, FunctionArguments, Ident, WindowType,
};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::UNPARSED;
use super::cursor::is_word;
use super::lenient::{Lenient, Parsed};
use crate::Dialect;

/// Words that may stand before an argument.
const PREFIXES: &[&str] =
    &["all", "both", "content", "distinct", "document", "from", "key", "leading", "trailing"];
/// Words that stand between one argument and the next.
const SEPARATORS: &[&str] =
    &["default", "escape", "for", "from", "in", "passing", "placing", "similar", "value"];
/// Words that start a clause with no column in it, after an argument.
const CLAUSES: &[&str] = &[
    "absent",
    "as",
    "at",
    "by",
    "empty",
    "error",
    "false",
    "format",
    "ignore",
    "keep",
    "level",
    "limit",
    "null",
    "omit",
    "on",
    "preserve",
    "respect",
    "returning",
    "separator",
    "strip",
    "true",
    "unknown",
    "using",
    "with",
    "without",
];
/// Words before a parenthesis that are no function's name.
const OPERATORS: &[&str] = &["case", "from", "not", "select", "where", "with"];

impl Lenient {
    /// The next operand, or `None` to leave it to the parser.
    pub(super) fn operand(&self, parser: &mut Parser<'_>) -> Parsed<Option<Expr>> {
        let [first, second, third] = parser.peek_tokens_ref().map(|token| &token.token);
        let word = match first {
            Token::Word(word) => word,
            Token::Number(..) | Token::SingleQuotedString(_) => {
                return Ok(Some(Expr::Value(parser.parse_value()?)));
            }
            _ => return Ok(None),
        };
        let is_plain = word.keyword == Keyword::NoKeyword;
        let is_name = match second {
            Token::Period => true,
            Token::LParen | Token::SingleQuotedString(_) | Token::DoubleQuotedString(_) => false,
            Token::HexStringLiteral(_) => false,
            // DuckDB's arrow makes a lambda, unless it takes a member of a JSON value.
            Token::Arrow => {
                self.dialect == Dialect::Duckdb
                    && matches!(third, Token::SingleQuotedString(_) | Token::Number(..))
            }
            _ => is_plain && *third != Token::Arrow,
        };
        if is_name {
            return Ok(Some(Expr::Identifier(parser.parse_identifier()?)));
        }
        if word.keyword == Keyword::MATCH && self.dialect == Dialect::Mysql {
            return parser.maybe_parse(match_against);
        }
        if *second != Token::LParen || is_word(first, OPERATORS) {
            return Ok(None);
        }
        let is_cast = is_word(first, &["cast", "try_cast", "safe_cast"]);
        let is_simple = is_plain && *third != Token::Plus;
        let position = parser.index();
        if !self.unusual_calls.borrow().contains(&position) {
            let usual = if is_cast {
                parser.maybe_parse(|parser| self.cast(parser))?
            } else if is_simple {
                parser.maybe_parse(|parser| {
                    let name = parser.parse_identifier()?;
                    parser.parse_function(vec![name].into())
                })?
            } else {
                self.standard_operand(parser)?
            };
            if usual.is_some() {
                return Ok(usual);
            }
            self.unusual_calls.borrow_mut().insert(position);
        }
        parser.maybe_parse(|parser| self.loose_call(parser))
    }

    /// A cast to any type at all.
    fn cast(&self, parser: &mut Parser<'_>) -> Parsed<Expr> {
        parser.advance_token();
        parser.expect_token(&Token::LParen)?;
        let expr = Box::new(parser.parse_expr()?);
        parser.expect_keyword_is(Keyword::AS)?;
        self.skip_until(parser, |_| false)?;
        parser.expect_token(&Token::RParen)?;
        Ok(Expr::Cast {
            kind: CastKind::Cast,
            expr,
            data_type: DataType::Unspecified,
            format: None,
        })
    }

    fn loose_call(&self, parser: &mut Parser<'_>) -> Parsed<Expr> {
        let has_label = is_word(&parser.peek_token_ref().token, &["xmlelement", "xmlpi"]);
        let has_type = is_word(&parser.peek_token_ref().token, &["convert"]);
        let name = parser.parse_identifier()?;
        parser.expect_token(&Token::LParen)?;
        if has_label {
            self.skip_until(parser, |token| *token == Token::Comma)?;
        }
        let mut arguments = Vec::new();
        let mut clauses = Vec::new();
        while !parser.consume_token(&Token::RParen) {
            self.step()?;
            if parser.consume_token(&Token::Comma) || parser.consume_token(&Token::Colon) {
                continue;
            }
            if parser.parse_keywords(&[Keyword::ORDER, Keyword::BY]) {
                let keys = parser.parse_comma_separated(Parser::parse_order_by_expr)?;
                clauses.push(FunctionArgumentClause::OrderBy(keys));
            } else {
                arguments.push(self.loose_argument(parser)?);
            }
            if has_type {
                self.skip_until(parser, |_| false)?;
            } else if !self.end_argument(parser)? {
                arguments.push(unparsed());
            }
        }
        let mut function = call(name, arguments, clauses);
        read_call_suffixes(parser, &mut function)?;
        Ok(Expr::Function(function))
    }

    fn loose_argument(&self, parser: &mut Parser<'_>) -> Parsed<Expr> {
        loop {
            let [first, second] = parser.peek_tokens_ref().map(|token| &token.token);
            // Otherwise it is a column of that name.
            let precedes_operand = match second {
                Token::Word(_) => {
                    is_word(second, &["from"])
                        || !is_word(second, CLAUSES) && !is_word(second, SEPARATORS)
                }
                other => matches!(other, Token::SingleQuotedString(_) | Token::LParen),
            };
            if !(precedes_operand && is_word(first, PREFIXES)) {
                break;
            }
            parser.advance_token();
        }
        let first = &parser.peek_token_ref().token;
        // MySQL has a function that is called `VALUES`.
        let is_query = is_word(first, &["select", "with"])
            || is_word(first, &["values"]) && self.dialect != Dialect::Mysql;
        let read = parser.maybe_parse(|parser| match is_query {
            true => parser.parse_query().map(Expr::Subquery),
            false => parser.parse_wildcard_expr(),
        })?;
        if read.is_none() {
            self.skip_until(parser, |token| *token == Token::Comma && !is_query)?;
        }
        Ok(read.unwrap_or_else(unparsed))
    }

    /// Steps to the next argument. Says whether all that it stepped over is known to hold no column.
    fn end_argument(&self, parser: &mut Parser<'_>) -> Parsed<bool> {
        let is_boundary = |token: &Token| {
            matches!(token, Token::Comma | Token::Colon | Token::RParen)
                || is_word(token, SEPARATORS)
                || is_word(token, &["order"])
        };
        let next = &parser.peek_token_ref().token;
        if !is_boundary(next) && !is_word(next, CLAUSES) {
            self.skip_until(parser, |token| *token == Token::Comma)?;
            return Ok(false);
        }
        // What follows `AS` is a label or a type, whatever word it is.
        if parser.parse_keyword(Keyword::AS) {
            parser.advance_token();
        }
        self.skip_until(parser, is_boundary)?;
        if is_word(&parser.peek_token_ref().token, SEPARATORS) {
            parser.advance_token();
        }
        Ok(true)
    }

    /// Steps up to a token for which `is_goal` holds, or else to the end of the present parentheses.
    fn skip_until(&self, parser: &mut Parser<'_>, is_goal: impl Fn(&Token) -> bool) -> Parsed<()> {
        let mut depth = 0_usize;
        loop {
            self.step()?;
            match &parser.peek_token_ref().token {
                Token::EOF => {
                    return Err(ParserError::ParserError("no closing parenthesis".into()));
                }
                token if depth == 0 && (*token == Token::RParen || is_goal(token)) => return Ok(()),
                Token::LParen | Token::LBracket => depth += 1,
                Token::RParen | Token::RBracket => depth = depth.saturating_sub(1),
                _ => {}
            }
            parser.advance_token();
        }
    }
}

/// `MATCH (a, b) AGAINST (text IN BOOLEAN MODE)`. MySQL stores it without the first parentheses.
fn match_against(parser: &mut Parser<'_>) -> Parsed<Expr> {
    let name = parser.parse_identifier()?;
    let has_parentheses = parser.consume_token(&Token::LParen);
    let mut arguments = parser.parse_comma_separated(Parser::parse_expr)?;
    if has_parentheses {
        parser.expect_token(&Token::RParen)?;
    }
    parser.expect_keyword_is(Keyword::AGAINST)?;
    parser.expect_token(&Token::LParen)?;
    arguments.push(parser.parse_expr()?);
    parser.expect_token(&Token::RParen)?;
    Ok(Expr::Function(call(name, arguments, Vec::new())))
}

fn read_call_suffixes(parser: &mut Parser<'_>, function: &mut Function) -> Parsed<()> {
    if parser.parse_keywords(&[Keyword::WITHIN, Keyword::GROUP]) {
        parser.expect_token(&Token::LParen)?;
        parser.expect_keywords(&[Keyword::ORDER, Keyword::BY])?;
        function.within_group = parser.parse_comma_separated(Parser::parse_order_by_expr)?;
        parser.expect_token(&Token::RParen)?;
    }
    if parser.parse_keyword_with_tokens(Keyword::FILTER, &[Token::LParen]) {
        parser.expect_keyword_is(Keyword::WHERE)?;
        function.filter = Some(Box::new(parser.parse_expr()?));
        parser.expect_token(&Token::RParen)?;
    }
    if parser.parse_keyword(Keyword::OVER) {
        function.over = Some(match parser.consume_token(&Token::LParen) {
            true => WindowType::WindowSpec(parser.parse_window_spec()?),
            false => WindowType::NamedWindow(parser.parse_identifier()?),
        });
    }
    Ok(())
}

fn call(name: Ident, arguments: Vec<Expr>, clauses: Vec<FunctionArgumentClause>) -> Function {
    let args = arguments.into_iter().map(|it| FunctionArg::Unnamed(FunctionArgExpr::from(it)));
    let list = FunctionArgumentList { duplicate_treatment: None, args: args.collect(), clauses };
    Function {
        name: vec![name].into(),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(list),
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    }
}

fn unparsed() -> Expr {
    Expr::Identifier(Ident::with_quote('"', UNPARSED))
}
