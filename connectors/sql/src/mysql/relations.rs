//! The tables and views of some MySQL or MariaDB databases.

use std::collections::{HashMap, HashSet};

use tributary_sdk::aspects::{
    Partitioning, Properties, Schema, Statistics, Storage, ViewDefinition,
};
use tributary_sdk::sql::Row;
use tributary_sdk::{
    Emitter, Entry, Error, ErrorKind, Id, Link, Omitted, Result, Status, filter, log, state,
};

use super::grants::Grants;
use super::{Database, Place, columns, partitions, quoted};
use crate::merge::ByTable;
use crate::relation::{
    ForeignKeyColumn, KeyColumn, add_keys, foreign_keys, with, with_links, with_statistics,
};

/// A query on `information_schema`, sorted as Rust sorts text: the server's own order ignores case.
macro_rules! by_table {
    ($columns:literal from $view:literal $(where $condition:literal)? $(then $order:literal)?) => {
        concat!(
            "select table_schema, table_name, ", $columns, " from information_schema.", $view,
            " where table_schema in {}", $(" and ", $condition,)?
            " order by cast(table_schema as binary), cast(table_name as binary)", $(", ", $order)?
        )
    };
}

const TABLES: &str = by_table!(
    "table_type, table_comment, engine, table_rows, data_length, create_options" from "tables"
    where "table_type not in ('SEQUENCE', 'TEMPORARY')"
);
const COLUMNS: &str = by_table!(
    "column_name, column_type, data_type, is_nullable, column_default, column_comment, extra, generation_expression,
     collation_name"
    from "columns" then "ordinal_position"
);
const KEYS: &str = by_table!("index_name, column_name" from "statistics" where "non_unique = 0" then "cast(index_name as binary), seq_in_index");
const FOREIGN_KEYS: &str = by_table!(
    "constraint_name, referenced_table_schema, referenced_table_name, column_name, referenced_column_name"
    from "key_column_usage" where "referenced_table_name is not null" then "cast(constraint_name as binary), ordinal_position"
);
const VIEWS: &str = by_table!("view_definition, definer" from "views");
const PARTITIONS: &str = by_table!("partition_method, partition_expression" from "partitions" where "partition_name is not null");
const DEPENDENCIES: &str = "
    select view_schema, view_name, table_schema, table_name from information_schema.view_table_usage
    where view_schema in {} order by cast(view_schema as binary), cast(view_name as binary), 3, 4";
const COLUMN_RIGHTS: &str = by_table!("privileges" from "columns");

/// The bulk queries that run beside the listing. Each starts when a table first needs it.
struct Details<'a> {
    place: &'a Place<'a>,
    databases: &'a [Database],
    queries: HashMap<&'static str, ByTable>,
    grants: Grants<'a>,
    hidden_views: u64,
}

impl Details<'_> {
    fn rows<T>(
        &mut self,
        sql: &'static str,
        table: Row<'_>,
        read: impl FnMut(Row<'_>) -> T,
    ) -> Result<Vec<T>> {
        let start = || {
            ByTable::new(self.place.in_databases(sql, self.databases, |sql, names| {
                self.place.session.query(sql, names)
            }))
        };
        let here = |row: Row<'_>| (row.text(0), row.text(1)).cmp(&(table.text(0), table.text(1)));
        self.queries.entry(sql).or_insert_with(start).rows(here, read)
    }

    fn schema(&mut self, table: Row<'_>) -> Result<Schema> {
        let is_mariadb = self.place.is_mariadb;
        let database = self.databases.iter().find(|database| database.name == table.text(0));
        let usual = database.map_or("", |database| &database.collation);
        let fields = self.rows(COLUMNS, table, |row| columns::field(row, is_mariadb, usual))?;
        if fields.is_empty() {
            return Err(Error::new(
                ErrorKind::Other,
                "the server lists no columns; it is broken, or hidden from the login",
            ));
        }
        Ok(Schema::new(fields))
    }

    /// Whether the login's grants hide some of the table's columns.
    fn hides_columns(&mut self, table: Row<'_>) -> Result<bool> {
        if self.grants.cover(table.text(0))? {
            return Ok(false);
        }
        let rights = self.rows(COLUMN_RIGHTS, table, |row| row.text(2).to_owned())?;
        self.grants.hide_columns([table.text(0), table.text(1)], is_view(table), &rights)
    }

    fn table(&mut self, id: &Id, table: Row<'_>) -> Entry {
        let mut entry =
            self.place.describe(Entry::table(id), &[table.text(0), table.text(1)], table.text(3));
        let schema = self.schema(table).and_then(|mut schema| {
            let part = |row: Row<'_>| KeyColumn {
                key: row.text(2).into(),
                primary: row.text(2) == "PRIMARY",
                column: row.get(3).map(Into::into),
            };
            add_keys(&mut schema, &self.rows(KEYS, table, part)?);
            Ok(schema)
        });
        let mut statistics = Statistics {
            row_count: table.integer(5),
            size_bytes: table.integer(6),
            ..Statistics::default()
        };
        // MariaDB opens every table to list partitions; MySQL does not flag every table that has some.
        let ask = !self.place.is_mariadb || table.text(7).contains("partitioned");
        let method = |row: Row<'_>| (row.text(2).to_owned(), row.text(3).to_owned());
        let partitions = if ask { self.rows(PARTITIONS, table, method) } else { Ok(Vec::new()) };
        let partitioned = partitions.as_ref().is_ok_and(|all| !all.is_empty());
        if partitioned || partitions.is_err() {
            statistics.partition_count = partitions.as_ref().ok().map(|all| all.len() as i64);
            let partitioning = |(method, expression): (String, String)| {
                let fields = schema
                    .iter()
                    .flat_map(|schema| partitions::key_columns(&expression, schema))
                    .collect();
                Partitioning {
                    strategy: method.to_lowercase(),
                    fields,
                    expression: format!("{method} ({expression})"),
                    ..Partitioning::default()
                }
            };
            entry = with(
                entry,
                partitions.map(|mut all| all.pop().map(partitioning).unwrap_or_default()),
            );
        }
        let kind = match table.text(2) {
            "SYSTEM VERSIONED" => "system-versioned table",
            _ if partitioned => "partitioned table",
            _ => "table",
        };
        entry = entry.aspect(&Properties { kind: kind.into(), ..Properties::default() });
        if let Some(engine) = table.get(4) {
            entry = entry.aspect(&Storage { service: engine.into(), ..Storage::default() });
        }
        let links = self.rows(FOREIGN_KEYS, table, |row| ForeignKeyColumn {
            key: row.text(2).into(),
            name: row.text(2).into(),
            target: table_id(row, 3),
            pair: (row.text(5).into(), row.text(6).into()),
            notes: Vec::new(),
        });
        // A table that can't be opened shows no foreign keys either.
        let links = if schema.is_ok() {
            with_links(entry, links.map(foreign_keys))
        } else {
            entry.omit_links(Omitted::Unchanged)
        };
        with(with_statistics(links, &statistics), schema)
    }

    fn view(&mut self, id: &Id, view: Row<'_>) -> Entry {
        let entry = self.place.describe(Entry::view(id), &[view.text(0), view.text(1)], "");
        let entry = with(entry, self.schema(view));
        let (sql, owner) =
            match self.rows(VIEWS, view, |row| (row.text(2).to_owned(), row.text(3).to_owned())) {
                Ok(mut found) => found.pop().unwrap_or_default(),
                Err(error) => {
                    let entry =
                        entry.omit::<Properties>(Omitted::Unchanged).omit_links(Omitted::Unchanged);
                    return with::<ViewDefinition>(entry, Err(error));
                }
            };
        let entry =
            entry.aspect(&Properties { kind: "view".into(), owner, ..Properties::default() });
        if sql.is_empty() {
            self.hidden_views += u64::from(view.text(2) == "VIEW");
            return entry.omit::<ViewDefinition>(Omitted::Unchanged).omit_links(Omitted::Unchanged);
        }
        let entry = entry.aspect(&ViewDefinition { sql, dialect: self.place.system().into() });
        if self.place.is_mariadb || !self.place.is_at_least([8, 0, 13]) {
            return entry;
        }
        with_links(entry, self.rows(DEPENDENCIES, view, |row| Link::depends_on(&table_id(row, 2))))
    }
}

fn is_view(table: Row<'_>) -> bool {
    table.text(2).ends_with("VIEW")
}

fn table_id(row: Row<'_>, at: usize) -> Id {
    Id::top("databases", row.text(at)).child("tables", row.text(at + 1))
}

/// Gives the number of views whose SQL the login may not see.
pub(super) fn read(place: &Place<'_>, databases: &[Database], out: &mut Emitter) -> Result<u64> {
    let mut listing =
        place.in_databases(TABLES, databases, |sql, names| place.session.query(sql, names))?;
    let grants = Grants::new(&place.session);
    let mut details =
        Details { place, databases, queries: HashMap::new(), grants, hidden_views: 0 };
    let mut databases: Vec<&Database> = databases.iter().collect();
    databases.sort_by_key(|database| &database.name);
    for database in databases {
        let mut unseen: HashSet<Id> = state::children(Some(&database.id)).into_iter().collect();
        while let Some(row) = listing.row()?.filter(|row| row.text(0) <= database.name.as_str()) {
            let id = table_id(row, 0);
            // MariaDB's IN also lets through a database whose name differs in case.
            if row.text(0) == database.name && filter::wanted(&id, 0) {
                if unseen.remove(&id) && details.hides_columns(row)? {
                    log::warn(&format!(
                        "the login may see only some columns of {}.{}, so it is left as it was",
                        row.text(0),
                        row.text(1)
                    ));
                    out.mark(&id, Status::Unchanged);
                } else {
                    let entry =
                        if is_view(row) { details.view(&id, row) } else { details.table(&id, row) };
                    details.queries.values().try_for_each(ByTable::connected)?;
                    out.entry(entry);
                }
            }
            listing.advance();
        }
        for id in unseen.iter().filter(|id| filter::wanted(id, 0)) {
            place.probe(
                id,
                &format!("show create table {}.{}", quoted(&database.name), quoted(&id.name())),
                out,
            )?;
        }
    }
    Ok(details.hidden_views)
}
