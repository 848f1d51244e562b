//! Dotted names, in which backticks quote a segment and a doubled backtick is a literal one.

use crate::Invalid;
use crate::invalid::clip;

pub(crate) fn join(segments: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for segment in segments {
        push(&mut text, segment.as_ref());
    }
    text
}

pub(crate) fn push(text: &mut String, segment: &str) {
    if !text.is_empty() {
        text.push('.');
    }
    if segment.is_empty() || segment.contains(['.', '@', '`']) {
        text.push('`');
        text.push_str(&segment.replace('`', "``"));
        text.push('`');
    } else {
        text.push_str(segment);
    }
}

/// Splits at the first `separator` outside backticks.
pub(crate) fn split_once(text: &str, separator: char) -> (&str, Option<&str>) {
    let mut quoted = false;
    for (at, character) in text.char_indices() {
        quoted ^= character == '`';
        if character == separator && !quoted {
            return (&text[..at], Some(&text[at + separator.len_utf8()..]));
        }
    }
    (text, None)
}

pub(crate) fn split(text: &str) -> Result<Vec<String>, Invalid> {
    let refuse = |why: &str| Invalid::new(format!("`{}` has {why}", clip(text)));
    let mut segments = Vec::new();
    let mut rest = Some(text);
    while let Some(remaining) = rest {
        let segment;
        (segment, rest) = split_once(remaining, '.');
        let inner = segment.strip_prefix('`').and_then(|open| open.strip_suffix('`'));
        segments.push(match inner {
            Some(inner) if !inner.replace("``", "").contains('`') => inner.replace("``", "`"),
            _ if segment.contains('`') => {
                return Err(refuse("a backtick that does not enclose a whole segment"));
            }
            _ if segment.is_empty() => return Err(refuse("an empty segment")),
            _ => segment.to_owned(),
        });
    }
    Ok(segments)
}
