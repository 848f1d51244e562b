//! Any database that has an ADBC driver: its catalogs and their schemas.

mod absence;
mod details;
mod table;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};

use tributary_sdk::aspects::Properties;
use tributary_sdk::sql::{Inquiry, Server, Session};
use tributary_sdk::{
    Emitter, Entry, Error, ErrorKind, Id, Result, Scope, Status, filter, fully_qualified_name,
};

use crate::Options;
use crate::postgres::extensions::Owned;
use table::Table;

/// How many tables' details are asked for at once.
const BATCH_TABLES: usize = 500;

/// The driver's connection, and what it leads to.
struct Source<'a> {
    session: Session,
    host: &'a str,
    /// The product's name, as an entry's system.
    system: String,
    product: String,
    options: &'a Options,
    /// Each catalog, with its schemas.
    catalogs: BTreeMap<String, Vec<String>>,
    /// What is left out as belonging to PostgreSQL's extensions.
    owned: Owned,
}

/// A schema. A server that has no catalogs, or no schemas, has an empty name for them.
struct Place<'a> {
    source: &'a Source<'a>,
    catalog: &'a str,
    schema: &'a str,
    id: Id,
}

fn catalog_id(catalog: &str) -> Id {
    Id::top("databases", if catalog.is_empty() { "default" } else { catalog })
}

fn schema_id(catalog: &str, schema: &str) -> Id {
    let database = catalog_id(catalog);
    if schema.is_empty() { database } else { database.child("schemas", schema) }
}

fn named(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.is_empty())
}

/// The system of the entries, and the product with its version.
pub(crate) fn vendor(session: &Session) -> Result<(String, String)> {
    let asked = session.inquire(Inquiry::Vendor);
    let rows =
        match asked.and_then(|cursor| cursor.all(|row| [0, 1].map(|at| row.text(at).to_owned()))) {
            Err(error) if error.kind() == ErrorKind::Unsupported => Vec::new(),
            rows => rows?,
        };
    Ok(match rows.first().filter(|[name, _]| !name.trim().is_empty()) {
        Some([name, version]) => (
            name.to_lowercase().split_whitespace().collect::<Vec<_>>().join("-"),
            format!("{name} {version}"),
        ),
        None => ("adbc".into(), "a server that does not name itself".into()),
    })
}

pub(crate) fn check(server: &Server, options: &Options) -> Result<Vec<String>> {
    let source = Source::open(server, options)?;
    let mut lines = vec![format!("{}, through ADBC", source.product.trim())];
    for (catalog, schemas) in &source.catalogs {
        let count = schemas.iter().filter(|schema| !source.is_hidden(catalog, schema)).count();
        if count > 0 {
            let noun = if count == 1 { "schema" } else { "schemas" };
            lines.push(format!("database {}: {count} {noun}", catalog_id(catalog).name()));
        }
    }
    Ok(lines)
}

pub(crate) fn sync(server: &Server, options: &Options, out: &mut Emitter) -> Result<()> {
    let source = Source::open(server, options)?;
    for (catalog, schemas) in &source.catalogs {
        let id = catalog_id(catalog);
        if source.is_hidden(catalog, "") || !filter::wanted(&id, 2) {
            out.mark(&id, Status::Filtered);
        } else if schemas.is_empty() {
            // So PostgreSQL's driver shows every database but the one that it is connected to.
            out.mark(&id, Status::NoAccess("the driver shows none of its schemas".into()));
        } else {
            out.entry(source.describe(Entry::database(&id), &id, "database"));
            for schema in schemas {
                Place { source: &source, catalog, schema, id: schema_id(catalog, schema) }
                    .sync(out)?;
            }
            // Where there are no schemas, this scope is the tables', and has had its word.
            if schemas.iter().all(|schema| !schema.is_empty()) {
                let listed = schemas.iter().map(|schema| schema_id(catalog, schema)).collect();
                source.confirm_absences(Some(&id), &listed, out)?;
                out.listed(Scope::within(&id));
            }
        }
    }
    let listed = source.catalogs.keys().map(|catalog| catalog_id(catalog)).collect();
    source.confirm_absences(None, &listed, out)?;
    out.listed(Scope::top());
    Ok(())
}

impl<'a> Source<'a> {
    fn open(server: &'a Server, options: &'a Options) -> Result<Self> {
        let session = Session::open(None)?;
        let (system, product) = vendor(&session)?;
        let catalogs = Self::catalogs(&session)?;
        let has_extensions = system == "postgresql" && !options.include_system;
        let owned = if has_extensions { Owned::load(&session)? } else { Owned::default() };
        Ok(Self { session, host: &server.host, system, product, options, catalogs, owned })
    }

    fn catalogs(session: &Session) -> Result<BTreeMap<String, Vec<String>>> {
        let mut catalogs = BTreeMap::<_, Vec<_>>::new();
        let cursor = session.inquire(Inquiry::Schemas);
        cursor.map_err(|error| error.about("the driver can't list the schemas"))?.all(|row| {
            catalogs
                .entry(row.text(0).to_owned())
                .or_default()
                .extend(row.get(1).map(String::from));
        })?;
        if catalogs.values().all(Vec::is_empty) {
            return Err(Error::new(ErrorKind::Denied, "the driver shows no schema to this login"));
        }
        Ok(catalogs)
    }

    /// Whether a catalog, or a schema of it, is the server's own and not asked for.
    fn is_hidden(&self, catalog: &str, schema: &str) -> bool {
        let is_system = matches!(
            (self.system.as_str(), catalog, schema.to_ascii_lowercase().as_str()),
            (_, _, "information_schema" | "pg_catalog")
                | ("duckdb", "system" | "temp", _)
                | ("sqlite", "temp", _)
                | ("snowflake", "SNOWFLAKE", _)
                | ("microsoft-sql-server", "model" | "msdb" | "tempdb", _)
                | ("microsoft-sql-server", _, "sys")
        );
        is_system && !self.options.include_system || self.owned.has_schema(schema)
    }

    fn describe(&self, entry: Entry, id: &Id, kind: &str) -> Entry {
        let names = id.names();
        let names: Vec<&str> =
            named(self.host).into_iter().chain(names.iter().map(String::as_str)).collect();
        entry
            .system(&self.system)
            .fully_qualified_name(fully_qualified_name(&self.system, &names))
            .aspect(&Properties { kind: kind.into(), ..Properties::default() })
    }
}

impl Place<'_> {
    /// Only a connection that is lost fails the run.
    fn sync(&self, out: &mut Emitter) -> Result<()> {
        if !self.schema.is_empty() {
            if self.source.is_hidden(self.catalog, self.schema) || !filter::wanted(&self.id, 1) {
                out.mark(&self.id, Status::Filtered);
                return Ok(());
            }
            out.entry(self.source.describe(Entry::namespace(&self.id), &self.id, "schema"));
        }
        let status = match self.tables(out) {
            Ok(()) => Status::Gone,
            Err(error) if matches!(error.kind(), ErrorKind::Auth | ErrorKind::Unreachable) => {
                return Err(error);
            }
            Err(error) if error.kind() == ErrorKind::Denied => Status::NoAccess(error.to_string()),
            Err(error) => Status::Unreadable(error.to_string()),
        };
        out.mark_scope(Scope::within(&self.id), status);
        Ok(())
    }

    fn tables(&self, out: &mut Emitter) -> Result<()> {
        // SQLite's driver gives a foreign key's target as it was typed.
        let mut targets = HashMap::new();
        if self.source.system == "sqlite" {
            self.each_table(|table| {
                targets.insert(table.name.to_ascii_lowercase(), table.into_target());
                Ok(())
            })?;
        }
        let mut batch = Vec::new();
        let mut listed = HashSet::new();
        self.each_table(|table| {
            let id = self.id.child("tables", &table.name);
            let is_hidden = table.is_system() && !self.source.options.include_system
                || self.source.owned.has_table(self.schema, &table.name);
            if is_hidden || !filter::wanted(&id, 0) {
                out.mark(&id, Status::Filtered);
            } else {
                batch.push(table);
            }
            listed.insert(id);
            match batch.len() {
                BATCH_TABLES => self.report(std::mem::take(&mut batch), &targets, out),
                _ => Ok(()),
            }
        })?;
        self.report(batch, &targets, out)?;
        self.source.confirm_absences(Some(&self.id), &listed, out)
    }

    fn report(
        &self,
        tables: Vec<Table>,
        targets: &table::Targets,
        out: &mut Emitter,
    ) -> Result<()> {
        let mut details = details::read(self, &tables)?;
        for table in tables {
            let details = details.remove(&table.name).unwrap_or_default();
            out.entry(table.entry(self, details, targets));
        }
        Ok(())
    }

    fn each_table(&self, mut visit: impl FnMut(Table) -> Result<()>) -> Result<()> {
        // To some drivers a name is a pattern. Then it may match others, or with a backslash not even itself.
        for schema in [named(self.schema), None] {
            let mut cursor =
                self.source.session.inquire(Inquiry::Tables(named(self.catalog), schema))?;
            let mut is_there = false;
            while let Some(row) = cursor.row()? {
                if (row.text(0), row.get(1)) == (self.catalog, Some(self.schema)) {
                    is_there = true;
                    let table = row.get(2).map(serde_json::from_str).transpose()?;
                    table.filter(Table::is_relation).map(&mut visit).transpose()?;
                }
                cursor.advance();
            }
            if is_there {
                return Ok(());
            }
        }
        Err(Error::other("the driver listed it, and then did not show it"))
    }
}
