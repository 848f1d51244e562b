//! The search index: writing documents, and finding the keys that match a search tree.

use rusqlite::types::Value;
use rusqlite::{params, params_from_iter};

use super::Store;
use crate::draft::EntryWrite;
use crate::error::Result;
use crate::record::Key;
use crate::search::{Match, Parts, Scalar, Word};

impl From<&Scalar> for Value {
    fn from(scalar: &Scalar) -> Self {
        match scalar {
            Scalar::Text(text) => Self::Text(text.clone()),
            Scalar::Number(number) => Self::Real(*number),
        }
    }
}

impl Store {
    pub(super) fn write_index(&self, writes: &[EntryWrite]) -> Result<()> {
        let stale = || {
            writes.iter().filter(|write| {
                write.was_live && (write.document.is_some() || !write.head.is_live())
            })
        };
        let fresh =
            || writes.iter().filter_map(|write| Some((write.head.key, write.document.as_ref()?)));
        for write in stale() {
            self.execute("DELETE FROM search_values WHERE entry = ?", [write.head.key])?;
            self.execute("DELETE FROM search_words WHERE rowid = ?", [write.head.key])?;
            self.execute("DELETE FROM search_trigrams WHERE rowid = ?", [write.head.key])?;
        }
        for (key, document) in fresh() {
            for (field, value) in &document.values {
                self.execute(
                    "INSERT OR IGNORE INTO search_values VALUES (?, ?, ?)",
                    params![key, field, Value::from(value)],
                )?;
            }
        }
        for (key, document) in fresh() {
            self.execute(
                "INSERT INTO search_words (rowid, name, path, columns, text) VALUES (?, ?, ?, ?, ?)",
                params![key, document.name, document.path, document.columns, document.text],
            )?;
            self.execute(
                "INSERT INTO search_trigrams (rowid, names) VALUES (?, ?)",
                params![key, document.names],
            )?;
        }
        Ok(())
    }

    /// Visits the live entries that may match all of `matches`, until `visit` gives `false`.
    pub(crate) fn each_match(
        &self,
        matches: &[Match<'_>],
        mut visit: impl FnMut(Key) -> Result<bool>,
    ) -> Result<()> {
        let mut values = Vec::new();
        let selects: Vec<&str> = matches.iter().map(|one| select(one, &mut values)).collect();
        let Some((first, rest)) = selects.split_first() else { return Ok(()) };
        let conditions: String =
            rest.iter().map(|select| format!(" AND +key IN ({select})")).collect();
        let sql =
            format!("WITH found (key) AS ({first}) SELECT key FROM found WHERE true{conditions}");
        self.each(&sql, params_from_iter(values), |row| visit(row.get(0)?))
    }
}

fn select(one: &Match<'_>, values: &mut Vec<Value>) -> &'static str {
    match one {
        Match::Name(name) => {
            values.push(Value::Text((*name).into()));
            "SELECT key FROM entries WHERE leaf = ? COLLATE NOCASE AND state = 0"
        }
        Match::Words { words, parts, prefix } => {
            let columns = match parts {
                Parts::Name => "name",
                Parts::Names => "name path columns",
                Parts::All => "name path columns text",
            };
            let all: Vec<String> =
                words.iter().map(|word| word_expression(word, *prefix)).collect();
            values.push(format!("{{{columns}}}: ({})", all.join(" AND ")).into());
            "SELECT rowid FROM search_words WHERE search_words MATCH ?"
        }
        Match::Substrings(terms) => {
            let characters: Vec<Vec<char>> =
                terms.iter().map(|term| term.chars().collect()).collect();
            let windows = characters.iter().flat_map(|term| term.windows(3));
            let trigrams: Vec<String> =
                windows.map(|window| quoted(&String::from_iter(window))).collect();
            if trigrams.is_empty() {
                return "SELECT key FROM entries WHERE state = 0";
            }
            values.push(trigrams.join(" AND ").into());
            "SELECT rowid FROM search_trigrams WHERE search_trigrams MATCH ?"
        }
        Match::Value { field, text } => {
            let number = text.parse().map_or(Value::Null, Value::Real);
            values.extend([Value::Text(field.clone()), Value::Text(text.clone()), number]);
            "SELECT DISTINCT entry FROM search_values WHERE field = ? AND value IN (?, ?)"
        }
    }
}

fn word_expression(word: &Word, prefix: bool) -> String {
    let term = |text: &String| format!("{}{}", quoted(text), if prefix { "*" } else { "" });
    if word.pieces.is_empty() {
        return term(&word.whole);
    }
    format!(
        "({} OR ({}))",
        term(&word.whole),
        word.pieces.iter().map(term).collect::<Vec<_>>().join(" AND ")
    )
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
