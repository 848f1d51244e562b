//! Reading tokens one by one, where the parser is not used.

use sqlparser::ast::Ident;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::{Dialect, TableName};

/// The words that a query may start with.
pub(super) const QUERY_WORDS: &[&str] = &["from", "select", "table", "values", "with"];

/// A position among tokens that have no spaces between them.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    tokens: &'t [TokenWithSpan],
    pub(super) at: usize,
}

/// Whether a token is one of these words, without quotes and in any case.
pub(super) fn is_word(token: &Token, words: &[&str]) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none()
        && words.iter().any(|known| word.value.eq_ignore_ascii_case(known)))
}

impl<'t> Cursor<'t> {
    pub(super) fn new(tokens: &'t [TokenWithSpan]) -> Self {
        Self { tokens, at: 0 }
    }

    /// A cursor that is further on.
    pub(super) fn ahead(self, count: usize) -> Self {
        Self { at: self.at + count, ..self }
    }

    /// A cursor at the start of the statement.
    pub(super) fn first(self) -> Self {
        Self { at: 0, ..self }
    }

    pub(super) fn token(&self) -> &'t Token {
        self.tokens.get(self.at).map_or(&Token::EOF, |token| &token.token)
    }

    /// The token that comes this many before the present one.
    pub(super) fn behind(&self, count: usize) -> &'t Token {
        self.at.checked_sub(count).map_or(&Token::EOF, |at| Self { at, ..*self }.token())
    }

    pub(super) fn is_done(&self) -> bool {
        self.at >= self.tokens.len()
    }

    /// Whether it is at the end of the text, or of the parentheses that it is in.
    pub(super) fn is_at_close(&self) -> bool {
        matches!(self.token(), Token::RParen | Token::EOF)
    }

    pub(super) fn is_at(&self, words: &[&str]) -> bool {
        is_word(self.token(), words)
    }

    /// Whether a query starts here, perhaps within parentheses.
    pub(super) fn is_at_query(&self) -> bool {
        let mut inner = *self;
        while inner.take(&Token::LParen) {}
        inner.is_at(QUERY_WORDS)
    }

    pub(super) fn take(&mut self, token: &Token) -> bool {
        let is_there = self.token() == token;
        self.at += usize::from(is_there);
        is_there
    }

    /// Takes one word, if it is one of these.
    pub(super) fn take_any(&mut self, words: &[&str]) -> bool {
        let is_there = self.is_at(words);
        self.at += usize::from(is_there);
        is_there
    }

    /// Takes these words, if they all come next.
    pub(super) fn take_all(&mut self, words: &[&str]) -> bool {
        let are_there = words.iter().enumerate().all(|(at, word)| self.ahead(at).is_at(&[word]));
        self.at += if are_there { words.len() } else { 0 };
        are_there
    }

    pub(super) fn take_ident(&mut self) -> Option<Ident> {
        let Token::Word(word) = self.token() else { return None };
        self.at += 1;
        Some(word.to_ident(self.tokens[self.at - 1].span))
    }

    pub(super) fn take_name(&mut self, dialect: Dialect) -> Option<TableName> {
        let mut parts = vec![self.take_ident()?];
        while self.take(&Token::Period) {
            parts.push(self.take_ident()?);
        }
        let mut name = TableName::of(&parts, dialect);
        if dialect == Dialect::Bigquery {
            name.0 = name.0.iter().flat_map(|part| part.split('.')).map(Into::into).collect();
        }
        Some(name)
    }

    /// Steps over one token, or over parentheses with all that is in them.
    pub(super) fn skip(&mut self) {
        let mut depth = 0_usize;
        loop {
            match self.token() {
                Token::LParen => depth += 1,
                Token::RParen => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.at += usize::from(!self.is_done());
            if depth == 0 || self.is_done() {
                return;
            }
        }
    }

    /// Skips until `is_goal` holds, and says whether it did before the present parentheses closed.
    pub(super) fn skip_until(&mut self, is_goal: impl Fn(&Self) -> bool) -> bool {
        while !is_goal(self) {
            if self.is_at_close() {
                return false;
            }
            self.skip();
        }
        true
    }

    /// Steps past the next comma in the present parentheses, and says whether there was one.
    pub(super) fn skip_item(&mut self) -> bool {
        self.skip_until(|it| *it.token() == Token::Comma) && self.take(&Token::Comma)
    }
}
