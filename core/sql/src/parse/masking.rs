//! A statement's text without the values in it, so that it can be stored and shown.

use std::fmt::Write;

use sqlparser::tokenizer::{Token, Whitespace};

use super::tokens;
use crate::Dialect;

/// A longer text is cut short.
const SHOWN_BYTES: usize = 4000;

/// The statement with `?` for each literal, and without comments. It is empty if the text can't be
/// split into tokens. Where double quotes may hold a string, `is_name` says which do not.
pub fn without_values(text: &str, dialect: Dialect, is_name: &dyn Fn(&str) -> bool) -> String {
    let mut shown = String::new();
    for token in tokens(text, dialect).unwrap_or_default() {
        let start = shown.len();
        match &token.token {
            Token::SemiColon => break,
            Token::Whitespace(
                Whitespace::MultiLineComment(_) | Whitespace::SingleLineComment { .. },
            ) => shown.push(' '),
            Token::Word(word) => {
                let may_be_string =
                    word.quote_style == Some('"') && dialect.has_double_quoted_strings();
                let _ = if may_be_string && !is_name(&word.value) {
                    write!(shown, "?")
                } else {
                    write!(shown, "{word}")
                };
            }
            other => {
                let _ = write!(shown, "{other}");
                // Of the rest, only spaces and operators have no letter, digit or quote in them.
                if shown[start..].contains(|c: char| c.is_alphanumeric() || "'\"$".contains(c)) {
                    shown.replace_range(start.., "?");
                }
            }
        }
        if shown.len() > SHOWN_BYTES {
            shown.truncate(start);
            shown.push('…');
            break;
        }
    }
    shown.trim().into()
}
