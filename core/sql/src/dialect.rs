//! The dialects of SQL: what each one's names mean, and the little SQL that is written in them.

use sqlparser::dialect as parsing;
use tributary_model::EntrySource;

/// The aliases that Tributary gives to tables in the queries that it writes.
pub const GENERATED_ALIASES: [&str; 3] = ["_a", "_b", "_c"];

/// A dialect of SQL. Those after `Ansi` are read as their own, and written as the standard's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// PostgreSQL's.
    Postgres,
    /// MySQL's and MariaDB's.
    Mysql,
    /// SQLite's.
    Sqlite,
    /// Spark SQL, for Iceberg, Hive and Databricks.
    Spark,
    /// The standard's, with `LIMIT`.
    Ansi,
    /// Trino's, Presto's and Athena's.
    Trino,
    /// DuckDB's.
    Duckdb,
    /// Snowflake's.
    Snowflake,
    /// BigQuery's.
    Bigquery,
    /// Redshift's.
    Redshift,
    /// SQL Server's.
    SqlServer,
    /// ClickHouse's.
    Clickhouse,
}

impl Dialect {
    /// The dialect of a system, or of this name.
    pub fn of(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "postgresql" | "postgres" => Self::Postgres,
            "mysql" | "mariadb" => Self::Mysql,
            "sqlite" => Self::Sqlite,
            "spark" | "hive" | "iceberg" | "databricks" => Self::Spark,
            "ansi" => Self::Ansi,
            "trino" | "presto" | "athena" => Self::Trino,
            "duckdb" => Self::Duckdb,
            "snowflake" => Self::Snowflake,
            "bigquery" => Self::Bigquery,
            "redshift" => Self::Redshift,
            "sqlserver" | "mssql" | "synapse" | "fabric" => Self::SqlServer,
            "clickhouse" => Self::Clickhouse,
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
            _ => "ANSI_SQL",
        }
    }

    pub(crate) fn parser(self) -> &'static dyn parsing::Dialect {
        match self {
            Self::Postgres => &parsing::PostgreSqlDialect {},
            Self::Mysql => &parsing::MySqlDialect {},
            Self::Sqlite => &parsing::SQLiteDialect {},
            Self::Spark => &parsing::SparkSqlDialect {},
            Self::Ansi | Self::Trino => &parsing::GenericDialect {},
            Self::Duckdb => &parsing::DuckDbDialect {},
            Self::Snowflake => &parsing::SnowflakeDialect {},
            Self::Bigquery => &parsing::BigQueryDialect {},
            Self::Redshift => &parsing::RedshiftSqlDialect {},
            Self::SqlServer => &parsing::MsSqlDialect {},
            Self::Clickhouse => &parsing::ClickHouseDialect {},
        }
    }

    /// Whether the select list and `WHERE` may use an alias from the same select list.
    pub(crate) fn has_lateral_aliases(self) -> bool {
        !matches!(
            self,
            Self::Postgres | Self::Mysql | Self::Trino | Self::Bigquery | Self::SqlServer
        )
    }

    /// Whether `a.b` may be the field `b` of the column `a`.
    pub(crate) fn has_dotted_fields(self) -> bool {
        !matches!(self, Self::Postgres | Self::Mysql | Self::Sqlite)
    }

    /// Whether a subquery in `FROM` may see the tables before it without the word `LATERAL`.
    pub(crate) fn has_implicit_lateral(self) -> bool {
        !matches!(self, Self::Postgres | Self::Mysql | Self::Sqlite)
    }

    /// Whether a CTE may read itself without the word `RECURSIVE`.
    pub(crate) fn has_implicit_recursion(self) -> bool {
        matches!(self, Self::Sqlite | Self::Snowflake | Self::SqlServer)
    }

    /// Whether `*` gives the columns of `USING` first, and not where the left table has them.
    pub(crate) fn puts_shared_columns_first(self) -> bool {
        !matches!(self, Self::Sqlite | Self::Duckdb)
    }

    /// Whether text in double quotes may be a string.
    pub(crate) fn has_double_quoted_strings(self) -> bool {
        matches!(self, Self::Sqlite | Self::Mysql | Self::Spark | Self::Bigquery)
    }

    pub(crate) fn quote_mark(self) -> char {
        if matches!(self, Self::Mysql | Self::Spark | Self::Bigquery) { '`' } else { '"' }
    }

    /// A name in quotes.
    pub fn quoted(self, name: &str) -> String {
        let mark = self.quote_mark();
        format!("{mark}{}{mark}", name.replace(mark, &format!("{mark}{mark}")))
    }

    /// Of the names down to a table, those that pick it out on a connection to its database.
    pub(crate) fn qualifiers(self, path: &[String]) -> &[String] {
        let kept = match self {
            Self::Sqlite => 1,
            Self::Postgres | Self::Mysql => 2,
            _ => path.len(),
        };
        &path[path.len().saturating_sub(kept)..]
    }

    /// A table's name for a query, given the names down to it.
    pub fn table(self, path: &[String]) -> String {
        self.qualifiers(path).iter().map(|name| self.quoted(name)).collect::<Vec<_>>().join(".")
    }

    /// The month of a date, or its year where the dialect has no word for more.
    pub fn period(self, date: &str) -> (&'static str, String) {
        match self {
            Self::Postgres | Self::Spark => ("month", format!("date_trunc('month', {date})")),
            Self::Mysql => ("month", format!("date_format({date}, '%Y-%m')")),
            // With `auto`, a number is read as seconds since 1970 where it can be no Julian day.
            Self::Sqlite => ("month", format!("strftime('%Y-%m', {date}, 'auto')")),
            _ => ("year", format!("extract(YEAR FROM {date})")),
        }
    }

    /// An expression that turns any value into text.
    pub fn as_text(self, value: &str) -> String {
        match self {
            Self::Postgres | Self::Sqlite => format!("CAST({value} AS text)"),
            Self::Mysql => format!("CONVERT({value} USING utf8mb4) COLLATE utf8mb4_general_ci"),
            Self::Spark | Self::Bigquery => format!("CAST({value} AS string)"),
            _ => format!("CAST({value} AS varchar)"),
        }
    }
}
