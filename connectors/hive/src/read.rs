//! Reading the metastore, a database at a time and its tables in batches.
//!
//! A listing can leave things out with no error: an authorization filter does, and the tables of a
//! database that the metastore fails to find list as none. So a stored entry that is not listed is
//! asked for by name, and only `NoSuchObjectException` lets it be removed.

use tributary_sdk::{
    Emitter, Error, ErrorKind, Id, Result, Scope, Status, filter, log, progress, state,
};

use crate::Options;
use crate::client::{Answer, Fault};
use crate::entries::{self, Keys, database_id};
use crate::metastore::{KeyColumn, Metastore, Table};

fn wanted_databases(metastore: &mut Metastore) -> Result<Vec<String>> {
    let names = metastore
        .database_names()?
        .map_err(|fault| Error::new(ErrorKind::Other, fault.to_string()))?;
    Ok(names.into_iter().filter(|name| filter::wanted(&database_id(name), 1)).collect())
}

/// The names of the stored children of `parent` that are wanted, and not among `listed`, which is sorted.
fn unlisted(parent: Option<&Id>, listed: &[String], levels_below: u8) -> Vec<String> {
    let is_unlisted =
        |id: &Id| listed.binary_search(&id.name()).is_err() && filter::wanted(id, levels_below);
    state::children(parent).into_iter().filter(is_unlisted).map(|id| id.name()).collect()
}

fn warn_of_short_listing(what: &str) {
    log::warn(&format!(
        "the metastore's listing leaves out {what}, which it still has; new ones may be missing too"
    ));
}

pub(crate) fn check(metastore: &mut Metastore) -> Result<Vec<String>> {
    let mut lines = vec!["Hive Metastore".to_owned()];
    for name in wanted_databases(metastore)? {
        let found = metastore.table_names(&name)?.map_or_else(
            |fault| fault.to_string(),
            |tables| format!("{} tables and views", tables.len()),
        );
        lines.push(format!("database {name}: {found}"));
    }
    Ok(lines)
}

pub(crate) fn sync(metastore: &mut Metastore, options: &Options, out: &mut Emitter) -> Result<()> {
    let host = metastore.host();
    let listed = wanted_databases(metastore)?;
    for name in listed.iter().chain(&unlisted(None, &listed, 1)) {
        let id = database_id(name);
        let is_listed = listed.binary_search(name).is_ok();
        let found = match metastore.database(name)? {
            Ok(Some(database)) => Ok(database),
            Ok(None) if !is_listed => continue,
            Ok(None) => Err("the metastore lists it, but does not give it".into()),
            Err(fault) => Err(fault.to_string()),
        };
        match found {
            Ok(database) => out.entry(entries::database(&host, name, Some(database))),
            Err(why) => {
                if !state::children(None).contains(&id) {
                    out.entry(entries::database(&host, name, None));
                }
                out.mark(&id, Status::Unreadable(why));
                continue;
            }
        }
        if !is_listed {
            warn_of_short_listing(&format!("the database {name}"));
        }
        match metastore.table_names(name)? {
            Ok(tables) => {
                Reader { metastore, out, host: &host, database: name, id: &id, foreign_keys: None }
                    .read(tables, options)?
            }
            Err(fault) => out.mark_scope(Scope::within(&id), Status::Unreadable(fault.to_string())),
        }
    }
    out.listed(Scope::top());
    Ok(())
}

/// Reads one database.
struct Reader<'a> {
    metastore: &'a mut Metastore,
    out: &'a mut Emitter,
    host: &'a str,
    database: &'a str,
    id: &'a Id,
    /// All of the database's, unless the server gives them only table by table.
    foreign_keys: Option<Vec<KeyColumn>>,
}

impl Reader<'_> {
    fn read(mut self, mut names: Vec<String>, options: &Options) -> Result<()> {
        names.retain(|name| filter::wanted(&self.id.child("tables", name), 0));
        names.extend(self.find_unlisted(&names, options)?);
        names.sort();
        progress::expect(1 + names.len() as u64);
        if !names.is_empty() {
            self.foreign_keys =
                self.metastore.foreign_keys(self.database, &[None])?.pop().and_then(Answer::ok);
        }
        let mut batches: Vec<&[String]> = names.chunks(options.batch_size).rev().collect();
        while !batches.is_empty() {
            let round: Vec<&[String]> =
                batches.drain(batches.len().saturating_sub(options.connections)..).rev().collect();
            let mut fetched = Vec::new();
            for (batch, answer) in round.iter().zip(self.metastore.tables(self.database, &round)?) {
                match answer {
                    Ok(tables) => fetched.extend(self.accounted_for(batch, tables)),
                    // One corrupt table fails its whole batch, so it is hunted down by halves.
                    Err(Fault::Declared(..) | Fault::Raised(_)) if batch.len() > 1 => {
                        batches.extend(batch.chunks(batch.len().div_ceil(2)))
                    }
                    Err(fault) => batch
                        .iter()
                        .for_each(|name| self.mark(name, Status::Unreadable(fault.to_string()))),
                }
            }
            self.emit(fetched)?;
        }
        self.out.listed(Scope::within(self.id));
        Ok(())
    }

    /// The stored tables that are not listed, and yet exist.
    fn find_unlisted(&mut self, listed: &[String], options: &Options) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for names in unlisted(Some(self.id), listed, 0).chunks(options.batch_size) {
            for (name, answer) in
                names.iter().zip(self.metastore.have_tables(self.database, names)?)
            {
                match answer {
                    Ok(exists) => found.extend(exists.then(|| name.clone())),
                    Err(fault) => self.mark(name, Status::NoAccess(fault.to_string())),
                }
            }
        }
        if !found.is_empty() {
            warn_of_short_listing(&format!("{} of the tables of {}", found.len(), self.database));
        }
        Ok(found)
    }

    /// A batch silently leaves out a table that is denied to the login, or was just dropped.
    fn accounted_for(&mut self, asked: &[String], mut tables: Vec<Table>) -> Vec<Table> {
        tables.retain(|table| asked.binary_search(&table.name).is_ok());
        tables.sort_by(|a, b| a.name.cmp(&b.name));
        for name in asked
            .iter()
            .filter(|name| tables.binary_search_by(|table| table.name.cmp(name)).is_err())
        {
            self.mark(
                name,
                Status::NoAccess("the metastore lists it, but does not give it".into()),
            );
        }
        tables
    }

    fn mark(&mut self, name: &str, status: Status) {
        self.out.mark(&self.id.child("tables", name), status);
    }

    fn emit(&mut self, mut tables: Vec<Table>) -> Result<()> {
        for table in tables.iter_mut().filter(|table| table.has_schema_file()) {
            match self.metastore.fields(self.database, &table.name)? {
                Ok(columns) if !columns.is_empty() => table.columns = columns,
                other => {
                    let why = other
                        .err()
                        .map_or_else(|| "it has no fields".into(), |fault| fault.to_string());
                    log::warn(&format!(
                        "the Avro schema file of {}.{} was not read, so its stored columns are used: {why}",
                        self.database, table.name
                    ));
                }
            }
        }
        let (views, tables): (Vec<Table>, Vec<Table>) =
            tables.into_iter().partition(Table::is_view);
        for view in &views {
            self.out.entry(entries::table(
                self.host,
                self.database,
                view,
                Keys { primary: Ok(&[]), foreign: Ok(&[]) },
            ));
        }
        let names: Vec<&str> = tables.iter().map(|table| table.name.as_str()).collect();
        let primary = self.metastore.primary_keys(self.database, &names)?;
        let singly: Vec<Option<&str>> =
            names.iter().copied().map(Some).filter(|_| self.foreign_keys.is_none()).collect();
        let foreign = self.metastore.foreign_keys(self.database, &singly)?;
        for (index, table) in tables.iter().enumerate() {
            let foreign = match &self.foreign_keys {
                Some(all) => Ok(&all[all.partition_point(|part| part.table < table.name)
                    ..all.partition_point(|part| part.table <= table.name)]),
                None => foreign[index].as_deref().map_err(Fault::clone),
            };
            let keys = Keys { primary: primary[index].as_deref().map_err(Fault::clone), foreign };
            self.out.entry(entries::table(self.host, self.database, table, keys));
        }
        Ok(())
    }
}
