//! A mistake in the configuration, shown with its line and without any secret on it.

use std::ops::Range;
use std::path::Path;

use tributary_model::nearest;

use crate::error::{Error, ErrorKind};

/// Only these keys' values are shown. Any other key may be a mistyped `password`.
const HARMLESS_KEYS: [&str; 40] = [
    "describes",
    "allow_topics",
    "pubsub_topic",
    "projects",
    "sources",
    "entry_groups",
    "entry_types",
    "link_types",
    "aspect_types",
    "change_types",
    "resources",
    "schedule",
    "roles",
    "imports",
    "allow_hosts",
    "concurrency",
    "rate_limit",
    "retries",
    "request_timeout",
    "type",
    "store",
    "project",
    "location",
    "cache_dir",
    "connector",
    "tls",
    "mode",
    "ca",
    "cert",
    "include",
    "exclude",
    "limits",
    "memory",
    "timeout",
    "connect_timeout",
    "query_timeout",
    "enabled",
    "trusted",
    "sha256",
    "path",
];
/// No line of these tables holds a secret.
const HARMLESS_TABLES: [&str; 7] = [
    "[serve",
    "[retention",
    "[entry_groups",
    "[aspect_types",
    "[entry_types",
    "[link_types",
    "[glossaries",
];
const LINE_CHARACTERS: usize = 200;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct ConfigError(String);

impl From<ConfigError> for Error {
    fn from(ConfigError(message): ConfigError) -> Self {
        Self::new(ErrorKind::Configuration, message)
    }
}

impl ConfigError {
    pub(crate) fn new(message: String) -> Self {
        Self(message)
    }

    pub(super) fn at(path: &Path, text: &str, span: Range<usize>, why: &str) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line = text[line_start..].lines().next().unwrap_or_default().replace('\t', " ");
        let number = text[..start].matches('\n').count() + 1;
        let column = text[line_start..start].chars().count();
        let header = text[..line_start]
            .lines()
            .chain([&*line])
            .map(str::trim_start)
            .rfind(|line| line.starts_with('['));
        let harmless = header
            .filter(|header| !header.starts_with("[serve.feeds"))
            .is_some_and(|header| HARMLESS_TABLES.iter().any(|table| header.starts_with(table)))
            && !line.contains("://")
            && !["password", "secret"].iter().any(|word| line.to_lowercase().contains(word));
        let shown: String = if harmless { line.clone() } else { masked(&line) }
            .chars()
            .take(LINE_CHARACTERS)
            .collect();
        let same = shown.chars().zip(line.chars()).take_while(|(a, b)| a == b).count();
        let marked = text.get(start..span.end).map_or(1, |marked| marked.chars().count());
        let carets =
            "^".repeat(marked.min(shown.chars().count().saturating_sub(column.min(same))).max(1));
        let gutter = " ".repeat(number.to_string().len());
        let indent = " ".repeat(column.min(same));
        Self(format!(
            "{}:{number}:{}: {why}\n {number} | {shown}\n {gutter} | {indent}{carets}",
            path.display(),
            column + 1
        ))
    }
}

/// Puts serde's messages in a user's terms, and takes out the value that they quote.
pub(super) fn reworded(message: &str) -> String {
    if let Some((key, known)) =
        message.strip_prefix("unknown field `").and_then(|rest| rest.rsplit_once("`, expected "))
    {
        let known: Vec<&str> = known.split('`').skip(1).step_by(2).collect();
        return match nearest(key, known.iter().copied()) {
            _ if known.contains(&"url")
                && ["user", "username", "host", "host_port", "port", "database"].contains(&key) =>
            {
                format!(
                    "unknown key `{key}`; it goes in `url`, as in postgres://USER@HOST:PORT/DATABASE"
                )
            }
            Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
            None => format!("unknown key `{key}`; the keys here are {}", known.join(", ")),
        };
    }
    match message.strip_prefix("invalid type: ").and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((_, "a sequence")) => "expected a list, such as [\"one\", \"two\"]".into(),
        Some((_, "a boolean")) => "expected true or false, without quotes".into(),
        Some((_, "i32" | "u32" | "i64" | "f64")) => "expected a number, without quotes".into(),
        Some((_, "a string")) => "expected a string in quotes".into(),
        Some((_, "a map")) => {
            "expected a table, such as [sources.shop] or { key = \"value\" }".into()
        }
        Some((_, expected)) => format!("expected {expected}"),
        None if message.contains("escape") || message.contains("unicode value") => {
            format!("{message} (for a backslash as it is, put the value in 'single quotes')")
        }
        None => message.into(),
    }
}

fn masked(line: &str) -> String {
    let code = line.split(" #").next().unwrap_or_default();
    if code.trim_start().starts_with('[') && !code.contains('=') {
        return code.into();
    }
    let is_key = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
    let (key, value) =
        line.split_at(line.len() - line.trim_start().trim_start_matches(is_key).len());
    let Some((gap, value)) = value.split_once('=').filter(|(gap, _)| gap.trim().is_empty()) else {
        // Such a line may be the middle of a value.
        return if matches!(key.trim(), "url" | "password") || HARMLESS_KEYS.contains(&key.trim()) {
            format!("{key} …")
        } else {
            "…".into()
        };
    };
    let name = key.trim().rsplit('.').next().unwrap_or_default();
    let is_reference =
        value.trim().starts_with("\"${") && value.trim().ends_with("}\"") && !value.contains(":-");
    let could_hide_login =
        value.contains('@') || value.contains("://") || value.to_lowercase().contains("pass");
    match value.split_once("://") {
        _ if is_reference => line.into(),
        _ if (name == "url" && value.contains("sqlite:") || HARMLESS_KEYS.contains(&name))
            && !could_hide_login =>
        {
            code.into()
        }
        Some((scheme, _)) if name == "url" => format!("{key}{gap}={scheme}://…"),
        _ => format!("{key}{gap}= …"),
    }
}
