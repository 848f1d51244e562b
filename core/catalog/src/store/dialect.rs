//! The store's SQL is written once, in what SQLite and PostgreSQL share and a few forms of its own.
//!
//! | Form | Meaning |
//! |---|---|
//! | `x IN ?1` | The parameter is a list |
//! | `long(x) = ?1`, `ORDER BY long(x)` | Just `x`, which may be too long for PostgreSQL to index whole |
//! | `long(x) IN ?1` | The same, in a `SELECT` with no order |
//! | `short(x)` | As much of `x` as is indexed |
//! | `hashed(x)` | The same, and what makes it unique |
//!
//! The schema passes through these tables too, so a change to them may need a migration.

use std::sync::LazyLock;

use regex_lite::Regex;

pub(super) struct SqlDialect(Vec<(Regex, &'static str)>);

pub(super) static SQLITE: LazyLock<SqlDialect> = LazyLock::new(|| {
    SqlDialect::new(&[
        (r"\b(?:long|short|hashed)\((\??\w+)\)", "$1"),
        (r" IN (\?\d+)", " IN (SELECT value FROM json_each($1))"),
    ])
});

pub(super) static POSTGRES: LazyLock<SqlDialect> = LazyLock::new(|| {
    SqlDialect::new(&[
        // One look-up for each item. Left to choose, the planner may read all that the other columns match.
        (
            r"(?s)^(SELECT .*)\blong\((\w+)\) IN (\?\d+)(.*)$",
            "SELECT found.* FROM (SELECT DISTINCT unnest($3::text[]) AS item) items,
             LATERAL (${1}short($2) = short(item) AND $2 = item$4 OFFSET 0) found",
        ),
        (r"\blong\((\w+)\) = (\?\d+)", "short($1) = short($2) AND $1 = $2"),
        (r"\blong\((\w+)\) ([<>])(=?) (\?\d+)", "short($1) $2= short($4) AND $1 $2$3 $4"),
        (r"\blong\((\w+)\)", "short($1), $1"),
        (r"\bhashed\((\w+)\)", "short($1), hashtextextended($1, 0)"),
        (r"\bshort\((\??\w+)\)", "left($1, 200)"),
        (r" IN (\?\d+)", " = ANY($1)"),
        (r"\?(\d+)", "$$$1"),
        // What steers SQLite's planner.
        (r" INDEXED BY \w+", ""),
        (r"\bINTEGER\b", "BIGINT"),
        (r"\bBLOB\b", "BYTEA"),
        // In SQLite's order, whatever the database's locale.
        (r"\bTEXT\b", "TEXT COLLATE \"C\""),
        // A row that fits in a page is not worth compressing.
        (r"\bSTRICT(, WITHOUT ROWID)?;", "WITH (toast_tuple_target = 8160);"),
    ])
});

impl SqlDialect {
    fn new(rules: &[(&str, &'static str)]) -> Self {
        Self(
            rules
                .iter()
                .map(|(from, to)| (Regex::new(from).expect("the pattern is sound"), *to))
                .collect(),
        )
    }

    pub(super) fn render(&self, sql: &str) -> String {
        self.0.iter().fold(sql.into(), |sql, (from, to)| from.replace_all(&sql, *to).into_owned())
    }
}
