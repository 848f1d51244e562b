//! SQL, with its keywords and literals marked.

use maud::{Markup, html};
use sqlparser::dialect::GenericDialect;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

/// The text is shown whole, whether or not it can be read as SQL.
pub(super) fn listing(sql: &str) -> Markup {
    let tokens = Tokenizer::new(&GenericDialect, sql).tokenize_with_location().unwrap_or_default();
    let mut rest = sql;
    let mut place = (1, 1);
    let mut parts = Vec::new();
    for token in tokens {
        let end = (token.span.end.line, token.span.end.column);
        let within = rest.chars().take_while(|character| {
            let is_within = place < end;
            if is_within {
                place = if *character == '\n' { (place.0 + 1, 1) } else { (place.0, place.1 + 1) };
            }
            is_within
        });
        let text;
        (text, rest) = rest.split_at(within.map(char::len_utf8).sum());
        let class = match token.token {
            Token::Word(word) if word.keyword != Keyword::NoKeyword => Some("keyword"),
            Token::Number(..) | Token::SingleQuotedString(_) => Some("literal"),
            Token::Whitespace(
                Whitespace::SingleLineComment { .. } | Whitespace::MultiLineComment(_),
            ) => Some("comment"),
            _ => None,
        };
        parts.push((class, text));
    }
    html! {
        pre.sql tabindex="0" { code {
            @for (class, text) in parts {
                @match class { Some(class) => span class=(class) { (text) }, None => (text) }
            }
            (rest)
        } }
    }
}
