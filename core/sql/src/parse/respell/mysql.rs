//! The rewritings that only MySQL and MariaDB need.

use sqlparser::tokenizer::Token;

use super::{AFTER_TABLES, Clause, Respeller, spelled, starts_table};
use crate::Dialect;
use crate::parse::cursor::{Cursor, is_word};

/// MySQL's words after the first of a statement. They only say how to run it.
const PRIORITIES: &[&str] = &["delayed", "high_priority", "ignore", "low_priority", "quick"];
/// MySQL's units of an interval that has two parts.
const COMPOUND_UNITS: &[&str] = &[
    "day_hour",
    "day_microsecond",
    "day_minute",
    "day_second",
    "hour_microsecond",
    "hour_minute",
    "hour_second",
    "minute_microsecond",
    "minute_second",
    "second_microsecond",
    "year_month",
];
/// Words after which an operand comes, and not an operator.
const BEFORE_OPERANDS: &[&str] = &[
    "and", "as", "between", "by", "case", "distinct", "else", "from", "having", "join", "like",
    "not", "on", "or", "select", "set", "then", "when", "where", "xor",
];

impl Respeller {
    /// Keeps `clauses` up to date. Only MySQL needs them.
    pub(super) fn track(&mut self, at: Cursor<'_>) {
        if self.dialect != Dialect::Mysql {
            return;
        }
        let level = self.clauses.len() - 1;
        let before = at.behind(1);
        match at.token() {
            Token::LParen => {
                let opens_tables = self.clauses[level] != Clause::Other
                    && (starts_table(before) || is_word(before, &["straight_join", "update"]));
                self.clauses.push(if opens_tables { Clause::TableGroup } else { Clause::Other });
            }
            Token::RParen if level > 0 => self.clauses.truncate(level),
            _ if at.is_at(&["from"]) => self.clauses[level] = Clause::From,
            _ if at.is_at(&["update"]) && matches!(before, Token::EOF | Token::RParen) => {
                self.clauses[level] = Clause::TableGroup;
            }
            _ if at.is_at(AFTER_TABLES) || at.is_at(&["with", "for", "duplicate"]) => {
                self.clauses[level] = Clause::Other;
            }
            _ => {}
        }
    }

    pub(super) fn mysql_word(&mut self, at: Cursor<'_>) {
        let before = at.behind(1);
        let follows_verb = is_word(before, &["delete", "insert", "replace", "update"]);
        if at.is_at(PRIORITIES) && (follows_verb || is_word(before, PRIORITIES)) {
            self.replace_one(at, Vec::new());
        } else if at.is_at(&["mod"]) && ends_operand(before) {
            self.replace_one(at, vec![Token::Mod]);
        } else if at.is_at(COMPOUND_UNITS) {
            self.replace_one(at, spelled("day"));
        } else if at.is_at(&["asc", "desc"]) && at.at > 0 {
            // They may follow a key of `GROUP BY`.
            self.replace_one(at, Vec::new());
        } else if at.is_at(&["into"]) && is_variable(at.ahead(1).token()) {
            let mut end = at.ahead(2);
            while *end.token() == Token::Comma {
                end.at += 2;
            }
            self.replace(at, end, Vec::new());
        } else if { at }.take_all(&["limit", "rows", "examined"]) {
            self.replace(at, at.ahead(4), Vec::new());
        } else if at.is_at(&["sounds"]) && at.ahead(1).is_at(&["like"]) && ends_operand(before) {
            self.replace_one(at, Vec::new());
        }
    }
}

fn is_variable(token: &Token) -> bool {
    matches!(token, Token::Placeholder(_))
        || matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.starts_with('@'))
}

fn ends_operand(token: &Token) -> bool {
    match token {
        Token::Word(_) => !is_word(token, BEFORE_OPERANDS),
        Token::RParen | Token::Number(..) | Token::Placeholder(_) => true,
        other => matches!(other, Token::SingleQuotedString(_)),
    }
}
