//! The `sql` connector: PostgreSQL, MySQL, MariaDB, SQLite, and whatever has an ADBC driver. A sync
//! reads system catalogs, never rows.

mod adbc;
mod history;
mod merge;
mod mysql;
mod postgres;
mod relation;
mod sample;
mod sqlite;

use schemars::JsonSchema;
use serde::Deserialize;
use tributary_sdk::insights::{QueryHistory, Sample, Statements};
use tributary_sdk::sql::{Server, Session};
use tributary_sdk::{Connector, Emitter, Error, ErrorKind, Result};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// Also read the server's own schemas and tables, such as `information_schema`, and those of extensions.
    include_system: bool,
}

struct Sql;

impl Connector for Sql {
    const NAME: &str = "sql";
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    const CAPABILITIES: &[&str] = &["sql"];
    type Options = Options;

    fn check(options: Options) -> Result<Vec<String>> {
        let server = Server::granted()?;
        match server.dialect.as_str() {
            "postgresql" => postgres::check(&server, &options),
            "mysql" => mysql::check(&server, &options),
            "sqlite" => sqlite::check(&options),
            "adbc" => adbc::check(&server, &options),
            other => Err(unsupported(other)),
        }
    }

    fn sync(options: Options, out: &mut Emitter) -> Result<()> {
        let server = Server::granted()?;
        match server.dialect.as_str() {
            "postgresql" => postgres::sync(&server, &options, out),
            "mysql" => mysql::sync(&server, &options, out),
            "sqlite" => sqlite::sync(&server, &options, out),
            "adbc" => adbc::sync(&server, &options, out),
            other => Err(unsupported(other)),
        }
    }
}

impl Sample for Sql {
    fn sample(_: Options) -> Result<()> {
        let mut dialect = Server::granted()?.dialect;
        if dialect == "adbc" {
            (dialect, _) = adbc::vendor(&Session::open(None)?)?;
        }
        sample::all(match dialect.as_str() {
            "postgresql" => sample::Dialect::Postgres,
            "mysql" => sample::Dialect::Mysql,
            "sqlite" => sample::Dialect::Sqlite,
            "duckdb" => sample::Dialect::Duckdb,
            other => {
                let why = format!("the sql connector can't sample {other}");
                return Err(Error::new(ErrorKind::Unsupported, why));
            }
        })
    }
}

impl QueryHistory for Sql {
    fn query_history(_: Options, out: &mut Statements) -> Result<()> {
        let server = Server::granted()?;
        match server.dialect.as_str() {
            "postgresql" => history::postgres(&server, out),
            "mysql" => history::mysql(out),
            // The one keeps none, and the other has no way to ask.
            "sqlite" | "adbc" => Ok(()),
            other => Err(unsupported(other)),
        }
    }
}

tributary_sdk::export!(Sql, Sample, QueryHistory);

fn unsupported(dialect: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("the sql connector can't read {dialect}"))
}

/// "1 table or view", "2 tables and views".
fn tables_and_views(count: i64) -> String {
    format!("{count} {}", if count == 1 { "table or view" } else { "tables and views" })
}
