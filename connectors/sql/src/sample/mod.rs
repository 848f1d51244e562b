//! Reading a bounded number of a table's rows, for insights.

mod key_ranges;
mod mysql;
mod postgres;
mod sqlite;

use tributary_sdk::insights::{self, Column, Extent, Reading, TEXT_CHARACTERS, Table, Values};
use tributary_sdk::sql::{Cursor, Session};
use tributary_sdk::{Error, ErrorKind, Result};

/// The alias by which query history knows these statements for our own.
pub(crate) const ALIAS: &str = "tributary_sample";

/// A long transaction would keep PostgreSQL from vacuuming.
const TABLES_PER_SESSION: usize = 50;
/// DuckDB samples whole vectors of 2,048 rows, and about a thousand of those are read.
const DUCKDB_SCANNED_ROWS: f64 = 2e6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Postgres,
    Mysql,
    Sqlite,
    Duckdb,
}

/// A table that is about to be read.
struct Target<'a> {
    session: &'a Session,
    table: &'a Table,
    /// The names down to it, its own last.
    names: &'a [String],
    /// Its quoted name, with its schema.
    name: String,
}

/// Which of a table's rows to read.
struct Plan {
    /// For each query, the clauses that follow the table's name.
    queries: Vec<String>,
    extent: Extent,
    /// About how many rows the table has, if the planning found that out.
    table_rows: Option<u64>,
}

impl Plan {
    fn nothing() -> Self {
        Self { queries: Vec::new(), extent: Extent::None, table_rows: None }
    }

    /// Every row, in the server's order. The row past the bound tells the host that these are only the first.
    fn from_the_start(table: &Table) -> Self {
        let queries = vec![format!("limit {}", u64::from(table.rows) + 1)];
        Self { queries, extent: Extent::All, table_rows: None }
    }

    fn spread(queries: Vec<String>, table_rows: Option<u64>) -> Self {
        Self { queries, extent: Extent::Spread, table_rows }
    }
}

impl Target<'_> {
    fn select(&self, items: &str, clauses: &str) -> String {
        format!("select {items} from {} as {ALIAS} {clauses}", self.name)
    }

    /// Runs a query that gives one count.
    fn count(&self, sql: &str) -> Result<u64> {
        let count = self.session.all(sql, &[], |row| row.integer(0))?.pop().flatten();
        Ok(count.map_or(0, i64::unsigned_abs))
    }
}

pub(crate) fn all(dialect: Dialect) -> Result<()> {
    let mut open: Option<(String, Session, usize)> = None;
    insights::each_table(|table, out| {
        let names = table.id.names();
        let [database, .., _] = &names[..] else {
            return Err(Error::new(ErrorKind::NotFound, "it is not a table of this source"));
        };
        // MySQL holds its lock on a table until the transaction ends.
        let is_good = |(own, _, used): &(String, Session, usize)| {
            own == database && *used < TABLES_PER_SESSION && dialect != Dialect::Mysql
        };
        let (_, session, used) = match open.take().filter(is_good) {
            Some(kept) => kept,
            None => (database.clone(), dialect.open(database)?, 0),
        };
        let name = dialect.table_name(&names);
        let extent =
            dialect.read(&Target { session: &session, table, names: &names, name }, out)?;
        open = Some((database.clone(), session, used + 1));
        Ok(extent)
    })
}

impl Dialect {
    fn open(self, database: &str) -> Result<Session> {
        // A pooler may know the URL's database under another name.
        let server = tributary_sdk::sql::Server::granted()?;
        let is_named = server.database.is_some() || server.dialect == "adbc";
        Session::open((self == Self::Postgres && !is_named).then_some(database))
    }

    fn quoted(self, name: &str) -> String {
        let mark = if self == Self::Mysql { "`" } else { "\"" };
        format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
    }

    /// The column is named with its table, or SQLite would take a name that has gone for a string.
    fn column(self, name: &str) -> String {
        format!("{ALIAS}.{}", self.quoted(name))
    }

    fn table_name(self, names: &[String]) -> String {
        let first = if self == Self::Duckdb { 0 } else { names.len() - 2 };
        names[first..].iter().map(|name| self.quoted(name)).collect::<Vec<_>>().join(".")
    }

    fn read(self, target: &Target<'_>, out: &mut Values) -> Result<Extent> {
        let columns = &target.table.columns;
        let plan = match self {
            _ if target.table.rows == 0 => Plan::nothing(),
            Self::Postgres => postgres::plan(target)?,
            Self::Mysql => mysql::plan(target)?,
            Self::Sqlite => sqlite::plan(target)?,
            Self::Duckdb => duckdb_plan(target)?,
        };
        if plan.table_rows.is_some() {
            out.statistics(plan.table_rows, Vec::new());
        }
        let items = columns.iter().map(|column| self.item(column)).collect::<Vec<_>>().join(", ");
        for clauses in &plan.queries {
            let rows = target.session.query(&target.select(&items, clauses), &[])?;
            if !offer(rows, columns, out)? {
                break;
            }
        }
        Ok(plan.extent)
    }

    /// A text is selected as its length, a colon and its start. As two items, the texts of a wide
    /// table would pass the servers' limits on columns.
    fn item(self, column: &Column) -> String {
        let value = self.column(&column.name);
        match (column.reading, self) {
            // `is null` also holds for a record whose fields are all null.
            (Reading::Presence, Self::Postgres) => format!("nullif(num_nonnulls({value}), 0)"),
            (Reading::Presence, _) => format!("case when {value} is null then null else 1 end"),
            (Reading::Scalar, Self::Postgres) if column.data_type == "money" => {
                format!("{value}::numeric")
            }
            (Reading::Scalar, _) => value,
            (Reading::Text, Self::Mysql) => {
                let start = format!("convert(substr({value}, 1, {TEXT_CHARACTERS}) using utf8mb4)");
                format!("concat(char_length({value}), ':', {start})")
            }
            (Reading::Text, _) => {
                let text = if self == Self::Sqlite { value } else { format!("{value}::text") };
                format!("length({text}) || ':' || substr({text}, 1, {TEXT_CHARACTERS})")
            }
        }
    }
}

/// Passes a query's rows to the host. Says whether it wants more.
fn offer(mut rows: Cursor, columns: &[Column], out: &mut Values) -> Result<bool> {
    while let Some(row) = rows.row()? {
        for (at, column) in columns.iter().enumerate() {
            let text = row.get(at).filter(|_| column.reading == Reading::Text);
            match text.and_then(|text| text.split_once(':')) {
                Some((length, start)) => {
                    let is_cut = |length: &u64| *length > TEXT_CHARACTERS as u64;
                    out.cell(Some(start), length.parse().ok().filter(is_cut));
                }
                None => out.cell(row.get(at), None),
            }
        }
        if !out.end_row() {
            return Ok(false);
        }
        rows.advance();
    }
    Ok(true)
}

/// Only a table has an estimate of its rows. A view is read from its start, as it may be slow.
fn duckdb_plan(target: &Target<'_>) -> Result<Plan> {
    let wanted = target.table.rows;
    let rows = match target.table.estimated_rows {
        Some(_) => target.count(&target.select("count(*)", ""))?,
        None => 0,
    };
    if rows <= wanted.into() {
        return Ok(Plan::from_the_start(target.table));
    }
    let percent = 100.0 * DUCKDB_SCANNED_ROWS.max(2.0 * f64::from(wanted)) / rows as f64;
    let vectors = if percent < 100.0 {
        format!("tablesample system({percent}%) repeatable (1)")
    } else {
        String::new()
    };
    let clauses = format!("{vectors} order by hash(row_number() over ()) limit {wanted}");
    Ok(Plan::spread(vec![clauses], Some(rows)))
}
