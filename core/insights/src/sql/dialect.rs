//! What differs between dialects, in the little SQL that insights write.

use sqlparser::dialect as parsing;
use tributary_model::EntrySource;

use crate::Table;

/// A dialect of SQL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// PostgreSQL's.
    Postgres,
    /// MySQL's and MariaDB's.
    Mysql,
    /// SQLite's.
    Sqlite,
    /// Spark SQL, for Iceberg and Hive.
    Spark,
    /// The standard's, with `LIMIT`.
    Ansi,
}

impl Dialect {
    /// The dialect of a system, or of this name.
    pub fn of(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "postgresql" | "postgres" => Self::Postgres,
            "mysql" | "mariadb" => Self::Mysql,
            "sqlite" => Self::Sqlite,
            "spark" | "hive" | "iceberg" => Self::Spark,
            "ansi" | "trino" => Self::Ansi,
            _ => return None,
        })
    }

    /// The dialect of an entry's system or, for a tool such as dbt, of what that runs on.
    pub fn of_source(source: &EntrySource) -> Option<Self> {
        Self::of(&source.system).or_else(|| Self::of(&source.platform))
    }

    /// Its name in a `queries` aspect.
    pub fn name(self) -> &'static str {
        match self {
            Self::Postgres => "POSTGRESQL",
            Self::Mysql => "MYSQL",
            Self::Sqlite => "SQLITE",
            Self::Spark => "SPARK_SQL",
            Self::Ansi => "ANSI_SQL",
        }
    }

    pub(super) fn parser(self) -> &'static dyn parsing::Dialect {
        match self {
            Self::Postgres => &parsing::PostgreSqlDialect {},
            Self::Mysql => &parsing::MySqlDialect {},
            Self::Sqlite => &parsing::SQLiteDialect {},
            Self::Spark => &parsing::SparkSqlDialect {},
            Self::Ansi => &parsing::GenericDialect {},
        }
    }

    pub(super) fn quote_mark(self) -> char {
        if matches!(self, Self::Mysql | Self::Spark) { '`' } else { '"' }
    }

    pub(crate) fn quoted(self, name: &str) -> String {
        let mark = self.quote_mark();
        format!("{mark}{}{mark}", name.replace(mark, &format!("{mark}{mark}")))
    }

    /// The names that pick a table out, on a connection to its database.
    pub(super) fn qualifiers(self, table: &Table) -> &[String] {
        let kept = match self {
            Self::Sqlite => 1,
            Self::Postgres | Self::Mysql => 2,
            Self::Spark | Self::Ansi => table.path.len(),
        };
        &table.path[table.path.len().saturating_sub(kept)..]
    }

    pub(crate) fn table(self, table: &Table) -> String {
        self.qualifiers(table).iter().map(|name| self.quoted(name)).collect::<Vec<_>>().join(".")
    }

    /// The month of a date, or its year where the dialect has no word for more.
    pub(crate) fn period(self, date: &str) -> (&'static str, String) {
        match self {
            Self::Postgres | Self::Spark => ("month", format!("date_trunc('month', {date})")),
            Self::Mysql => ("month", format!("date_format({date}, '%Y-%m')")),
            // With `auto`, a number is read as seconds since 1970 where it can be no Julian day.
            Self::Sqlite => ("month", format!("strftime('%Y-%m', {date}, 'auto')")),
            Self::Ansi => ("year", format!("extract(YEAR FROM {date})")),
        }
    }

    pub(crate) fn as_text(self, value: &str) -> String {
        match self {
            Self::Postgres | Self::Sqlite => format!("CAST({value} AS text)"),
            Self::Mysql => format!("CONVERT({value} USING utf8mb4) COLLATE utf8mb4_general_ci"),
            Self::Spark => format!("CAST({value} AS string)"),
            Self::Ansi => format!("CAST({value} AS varchar)"),
        }
    }
}
