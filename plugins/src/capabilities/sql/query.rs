//! A connector's query, and what its first word says of it.

use super::fault::SqlFault;
use crate::bindings::wit::sql::Parameter;

/// The most that an error quotes of a statement.
const QUOTED_CHARACTERS: usize = 80;

pub(super) struct SqlQuery<'a> {
    pub(super) statement: &'a str,
    pub(super) parameters: &'a [Parameter],
    pub(super) batch_rows: u32,
}

impl SqlQuery<'_> {
    /// Whether it starts as a query does. It may still write, which the server then refuses.
    pub(super) fn looks_like_a_read(&self) -> bool {
        ["select", "with", "values", "table"].iter().any(|word| self.starts_with(word))
    }

    /// Whether this is its first word, after any space, parentheses and line comments.
    pub(super) fn starts_with(&self, keyword: &str) -> bool {
        let is_skipped = |c: char| c.is_whitespace() || c == '(';
        let mut lines = self.statement.lines().map(|line| line.trim_start_matches(is_skipped));
        let first_line = lines.find(|line| !line.is_empty() && !line.starts_with("-- "));
        let mut words =
            first_line.unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_');
        words.next().is_some_and(|word| word.eq_ignore_ascii_case(keyword))
    }

    pub(super) fn refused_as_write(&self) -> SqlFault {
        SqlFault::Write(self.statement.trim().chars().take(QUOTED_CHARACTERS).collect())
    }
}
