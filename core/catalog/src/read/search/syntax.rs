//! The grammar of a query: words and conditions, with AND, OR, NOT and parentheses.

use std::ops::Range;

use tributary_model::Invalid;

use super::query::Dialect;
use super::question::is_stop_word;

const QUERY_CHARACTERS: usize = 500;
const NESTING: usize = 16;
const ITEMS: usize = 100;
const QUOTES: [char; 3] = ['"', '“', '”'];

/// A query's logic, over its items.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Tree<T> {
    All(Vec<Tree<T>>),
    Any(Vec<Tree<T>>),
    Not(Box<Tree<T>>),
    Item(T),
}

/// A word, a quoted phrase or a condition, as it was typed.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Item {
    /// Without its quotes.
    pub(super) text: String,
    /// Whether it starts with a quote, and so is no condition.
    pub(super) quoted: bool,
    pub(super) span: Range<usize>,
}

/// What is wrong with a query.
pub(super) struct QueryError {
    /// The bytes of the query that are wrong.
    span: Range<usize>,
    why: String,
}

impl QueryError {
    pub(super) fn new(span: Range<usize>, why: String) -> Self {
        Self { span, why }
    }

    /// The message, with the query and a line of carets under the wrong part.
    pub(super) fn within(self, query: &str) -> Invalid {
        let Self { span, why } = self;
        let before = query[..span.start].chars().count();
        let marked = query[span].chars().count();
        let shown = query.replace(char::is_control, " ");
        Invalid::new(format!(
            "bad query at character {}: {why}\n  {shown}\n  {}{}",
            before + 1,
            " ".repeat(before),
            "^".repeat(marked.max(1))
        ))
    }
}

type Result<T> = std::result::Result<T, QueryError>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Open,
    Close,
    And,
    Or,
    Not,
    Item,
}

/// Reads a query in its dialect. Without one, a question is semantic and anything else keyword.
pub(super) fn parse(
    query: &str,
    dialect: Option<Dialect>,
) -> std::result::Result<(Tree<Item>, Dialect), Invalid> {
    if query.chars().count() > QUERY_CHARACTERS {
        return Err(Invalid::new(format!(
            "the query is over the limit of {QUERY_CHARACTERS} characters"
        )));
    }
    let parse = || {
        let mut tokens = tokenize(query)?;
        let words = || {
            tokens
                .iter()
                .filter(|(token, _)| *token == Token::Item)
                .map(|(_, span)| &query[span.clone()])
        };
        let is_question = query.trim_end().ends_with('?')
            || words().any(is_stop_word) && !words().all(is_stop_word);
        let dialect =
            dialect.unwrap_or(if is_question { Dialect::Semantic } else { Dialect::Keyword });
        for (token, span) in &mut tokens {
            let word = &query[span.clone()];
            let is = |name: &str| {
                word == name || dialect == Dialect::Keyword && word.eq_ignore_ascii_case(name)
            };
            *token = [("AND", Token::And), ("OR", Token::Or), ("NOT", Token::Not)]
                .into_iter()
                .find(|(name, _)| is(name))
                .map_or(*token, |(_, operator)| operator);
        }
        if tokens.is_empty() {
            return Err(QueryError::new(0..0, "the query is empty".into()));
        }
        tokens.reverse();
        let mut parser = Parser { query, tokens, last: 0..0, items: 0 };
        let tree = parser.any(0)?;
        match parser.tokens.pop() {
            Some((_, span)) => Err(QueryError::new(span, "this `)` closes nothing".into())),
            None => Ok((tree, dialect)),
        }
    };
    parse().map_err(|error| error.within(query))
}

fn tokenize(query: &str) -> Result<Vec<(Token, Range<usize>)>> {
    let is_space = |c: char| c.is_whitespace() || c.is_control();
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(first) = query[at..].chars().next() {
        let next = at + first.len_utf8();
        let (token, end) = match first {
            '(' => (Token::Open, next),
            ')' => (Token::Close, next),
            '-' if query[next..].starts_with(|c| !is_space(c)) => (Token::Not, next),
            _ if is_space(first) => {
                at = next;
                continue;
            }
            _ => {
                // Quotes, and the parentheses of `key:(a|b)`, may hold spaces.
                let mut quote = None;
                let mut group = None;
                let mut end = query.len();
                for (offset, c) in query[at..].char_indices().map(|(offset, c)| (at + offset, c)) {
                    match c {
                        _ if QUOTES.contains(&c) => {
                            quote = quote.xor(Some(offset..offset + c.len_utf8()))
                        }
                        _ if quote.is_some() => {}
                        '(' if group.is_none() => group = Some(offset..offset + 1),
                        ')' if group.is_some() => group = None,
                        _ if group.is_none() && (c == ')' || is_space(c)) => {
                            end = offset;
                            break;
                        }
                        _ => {}
                    }
                }
                if let Some(open) = quote.or(group) {
                    return Err(QueryError::new(
                        open.clone(),
                        format!("this `{}` is not closed", &query[open]),
                    ));
                }
                (Token::Item, end)
            }
        };
        tokens.push((token, at..end));
        at = end;
    }
    Ok(tokens)
}

struct Parser<'a> {
    query: &'a str,
    /// The next is last.
    tokens: Vec<(Token, Range<usize>)>,
    last: Range<usize>,
    items: usize,
}

impl Parser<'_> {
    fn take(&mut self, wanted: Token) -> bool {
        self.tokens
            .pop_if(|(token, _)| *token == wanted)
            .map(|(_, span)| self.last = span)
            .is_some()
    }

    fn any(&mut self, depth: usize) -> Result<Tree<Item>> {
        let mut branches = vec![self.all(depth)?];
        while self.take(Token::Or) {
            branches.push(self.all(depth)?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Tree::Any(branches) })
    }

    fn all(&mut self, depth: usize) -> Result<Tree<Item>> {
        let mut branches = vec![self.one(depth)?];
        while self
            .tokens
            .last()
            .is_some_and(|(token, _)| !matches!(token, Token::Or | Token::Close))
        {
            self.take(Token::And);
            branches.push(self.one(depth)?);
        }
        Ok(Tree::All(branches))
    }

    fn one(&mut self, depth: usize) -> Result<Tree<Item>> {
        if depth > NESTING {
            return Err(QueryError::new(
                self.last.clone(),
                format!("it is nested over the limit of {NESTING} levels"),
            ));
        }
        if self.take(Token::Not) {
            return Ok(Tree::Not(self.one(depth + 1)?.into()));
        }
        if self.take(Token::Open) {
            let open = self.last.clone();
            let inner = self.any(depth + 1)?;
            return if self.take(Token::Close) {
                Ok(inner)
            } else {
                Err(QueryError::new(open, "this `(` is not closed".into()))
            };
        }
        if self.take(Token::Item) {
            return self.item();
        }
        let (span, side) =
            self.tokens.pop().map_or((self.last.clone(), "after"), |(_, span)| (span, "before"));
        Err(QueryError::new(
            span.clone(),
            format!("expected a word or a condition {side} `{}`", &self.query[span]),
        ))
    }

    /// `key:(a|b)` is either of `key:a` and `key:b`, and `key:(a,b)` is both.
    fn item(&mut self) -> Result<Tree<Item>> {
        let span = self.last.clone();
        let typed = &self.query[self.last.clone()];
        let item = |text: &str| {
            Tree::Item(Item {
                text: text.replace(QUOTES, ""),
                quoted: typed.starts_with(QUOTES),
                span: span.clone(),
            })
        };
        let grouped = typed.strip_suffix(')').and_then(|open| open.split_once('('));
        let Some((key, group)) =
            grouped.filter(|(key, _)| key.ends_with([':', '=']) && !key.contains(QUOTES))
        else {
            return self.count(1).map(|()| item(typed));
        };
        let group = group.replace(" OR ", "|").replace(" AND ", ",");
        let mut quoted = false;
        let mut separators = Vec::new();
        let values = group.split(|c| {
            quoted ^= QUOTES.contains(&c);
            let separates = !quoted && matches!(c, '|' | ',');
            separators.extend(separates.then_some(c));
            separates
        });
        let items: Vec<_> = values.map(|value| item(&format!("{key}{}", value.trim()))).collect();
        self.count(items.len())?;
        match (separators.contains(&'|'), separators.contains(&',')) {
            (true, true) => Err(QueryError::new(
                span,
                "a list has `|` for any of its values or `,` for all of them, not both".into(),
            )),
            (true, _) => Ok(Tree::Any(items)),
            _ => Ok(Tree::All(items)),
        }
    }

    fn count(&mut self, items: usize) -> Result<()> {
        self.items += items;
        if self.items <= ITEMS {
            Ok(())
        } else {
            Err(QueryError::new(
                self.last.clone(),
                format!("it is over the limit of {ITEMS} words and conditions"),
            ))
        }
    }
}
