//! MySQL and MariaDB: their databases, and telling a dropped object from one that the login can't see.

mod columns;
mod grants;
mod partitions;
mod relations;

use std::collections::{BTreeMap, HashSet};

use tributary_sdk::aspects::Properties;
use tributary_sdk::sql::{Parameter, Server, Session};
use tributary_sdk::{
    Emitter, Entry, ErrorKind, Id, Result, Scope, Status, filter, fully_qualified_name, log,
    progress, state,
};

use crate::{Options, tables_and_views};

const SYSTEM_DATABASES: [&str; 4] = ["information_schema", "mysql", "performance_schema", "sys"];
/// One round of queries covers this many databases.
const CHUNK_DATABASES: usize = 100;

/// The server being read.
struct Place<'a> {
    session: Session,
    host: &'a str,
    version: String,
    is_mariadb: bool,
}

impl<'a> Place<'a> {
    fn open(server: &'a Server) -> Result<Self> {
        let session = Session::open(None)?;
        let version = session.all("select version()", &[], |row| row.text(0).to_owned())?.concat();
        Ok(Self { session, host: &server.host, is_mariadb: version.contains("MariaDB"), version })
    }

    fn system(&self) -> &'static str {
        if self.is_mariadb { "mariadb" } else { "mysql" }
    }

    fn is_at_least(&self, version: [u32; 3]) -> bool {
        self.version.split(['.', '-']).map_while(|part| part.parse::<u32>().ok()).ge(version)
    }

    fn describe(&self, entry: Entry, names: &[&str], comment: &str) -> Entry {
        let name = fully_qualified_name("mysql", &[&[self.host], names].concat());
        entry.system(self.system()).fully_qualified_name(name).description(comment)
    }

    /// The databases that the login can see, with their comments and whether the source covers them.
    fn databases(&self, server: &Server, options: &Options) -> Result<Vec<Database>> {
        let comment =
            if self.is_mariadb && self.is_at_least([10, 5, 0]) { "schema_comment" } else { "''" };
        // `database()` has the server's own spelling, where the URL's may differ in case.
        let sql = format!(
            "select schema_name, {comment}, database(), default_collation_name from information_schema.schemata"
        );
        self.session.all(&sql, &[], |row| {
            let (name, id) = (row.text(0), Id::top("databases", row.text(0)));
            let covered = match server.database {
                Some(_) => name == row.text(2),
                None => options.include_system || !SYSTEM_DATABASES.contains(&name),
            };
            Database {
                covered: covered && filter::wanted(&id, 1),
                id,
                name: name.into(),
                comment: row.text(1).into(),
                collation: row.text(3).into(),
            }
        })
    }

    /// Runs a query in which `{}` stands for a list of these databases.
    fn in_databases<T>(
        &self,
        sql: &str,
        databases: &[Database],
        run: impl FnOnce(&str, &[Parameter<'_>]) -> T,
    ) -> T {
        let names: Vec<Parameter<'_>> =
            databases.iter().map(|database| Parameter::Text(&database.name)).collect();
        run(&sql.replace("{}", &format!("({})", vec!["?"; names.len()].join(", "))), &names)
    }

    /// How many tables and views each of these databases has.
    fn counts(&self, databases: &[Database]) -> Result<BTreeMap<String, i64>> {
        let sql = "select min(table_schema), count(*) from information_schema.tables where table_schema in {}
                   group by cast(table_schema as binary)";
        let count = |row: tributary_sdk::sql::Row<'_>| {
            (row.text(0).to_owned(), row.integer(1).unwrap_or_default())
        };
        let counts: BTreeMap<_, _> = self
            .in_databases(sql, databases, |sql, names| self.session.all(sql, names, count))?
            .into_iter()
            .collect();
        Ok(databases
            .iter()
            .map(|database| {
                (database.name.clone(), counts.get(&database.name).copied().unwrap_or(0))
            })
            .collect())
    }

    /// `information_schema` leaves out what the login has no right to, so absence from it proves
    /// nothing. Asking for the object by name tells the two apart.
    fn probe(&self, id: &Id, statement: &str, out: &mut Emitter) -> Result<()> {
        let status = match self.session.all(statement, &[], |_| ()) {
            Ok(_) => Status::Unchanged,
            Err(error) => match error.kind() {
                ErrorKind::NotFound => Status::Gone,
                ErrorKind::Denied => Status::NoAccess(error.to_string()),
                ErrorKind::Unreachable => return Err(error),
                _ => Status::Unreadable(error.to_string()),
            },
        };
        out.mark(id, status);
        Ok(())
    }
}

struct Database {
    id: Id,
    name: String,
    comment: String,
    collation: String,
    covered: bool,
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub(crate) fn check(server: &Server, options: &Options) -> Result<Vec<String>> {
    let place = Place::open(server)?;
    let mut lines =
        vec![format!("{} {}", if place.is_mariadb { "MariaDB" } else { "MySQL" }, place.version)];
    let mut databases = place.databases(server, options)?;
    databases.retain(|database| database.covered);
    for chunk in databases.chunks(CHUNK_DATABASES) {
        lines.extend(
            place
                .counts(chunk)?
                .iter()
                .map(|(name, count)| format!("database {name}: {}", tables_and_views(*count))),
        );
    }
    lines.extend(
        databases.is_empty().then(|| "no database that the login can see is in scope".to_owned()),
    );
    Ok(lines)
}

pub(crate) fn sync(server: &Server, options: &Options, out: &mut Emitter) -> Result<()> {
    let place = Place::open(server)?;
    let databases = place.databases(server, options)?;
    let visible: HashSet<Id> = databases.iter().map(|database| database.id.clone()).collect();
    let (covered, others): (Vec<_>, Vec<_>) =
        databases.into_iter().partition(|database| database.covered);
    others.iter().for_each(|database| out.mark(&database.id, Status::Filtered));
    let mut hidden_views = 0;
    for chunk in covered.chunks(CHUNK_DATABASES) {
        progress::expect(place.counts(chunk)?.values().map(|count| 1 + count.unsigned_abs()).sum());
        let properties = Properties { kind: "database".into(), ..Properties::default() };
        for Database { id, name, comment, .. } in chunk {
            out.entry(place.describe(Entry::database(id), &[name], comment).aspect(&properties));
        }
        hidden_views += relations::read(&place, chunk, out)?;
    }
    if hidden_views > 0 {
        log::warn(&format!(
            "the SQL of {hidden_views} of the views is hidden from the login; grant it SHOW VIEW"
        ));
    }
    if server.database.is_some() {
        out.mark_scope(Scope::top(), Status::Filtered);
        return Ok(());
    }
    for id in
        state::children(None).iter().filter(|id| !visible.contains(id) && filter::wanted(id, 1))
    {
        place.probe(id, &format!("show create database {}", quoted(&id.name())), out)?;
    }
    Ok(())
}
