//! PostgreSQL: its databases and their schemas.

mod columns;
pub(crate) mod extensions;
mod fingerprints;
mod keys;
pub(crate) mod queries;
mod relations;

use std::collections::HashMap;
use std::fmt::Display;

use tributary_sdk::aspects::Properties;
use tributary_sdk::sql::{Parameter, Server, Session};
use tributary_sdk::{
    Emitter, Entry, Error, ErrorKind, Id, Result, Scope, Status, filter, fully_qualified_name, log,
    progress, state,
};

use crate::{Options, tables_and_views};
use extensions::Owned;
use fingerprints::Fingerprints;

const SYSTEM: &str = "postgresql";

/// A database or a schema.
struct Container {
    id: Id,
    oid: i64,
    name: String,
    owner: String,
    comment: String,
}

struct Database {
    container: Container,
    connectable: bool,
    /// Whether the source's settings cover it.
    covered: bool,
    /// Whether the first session is on it.
    current: bool,
}

/// The database being read.
struct Place<'a> {
    session: &'a Session,
    host: &'a str,
    /// OIDs are unique only within this: the cluster, and the database in it.
    identity: String,
    database: &'a Container,
    /// The schemas to read: those in scope that may have changed.
    schemas: HashMap<i64, Container>,
    /// Every schema's id, as a link may lead to any.
    schema_ids: HashMap<i64, Id>,
    /// What is left out as belonging to extensions.
    owned: Owned,
    /// Whether the database is in UTF-8, so that all its text can be read.
    is_unicode: bool,
}

impl Place<'_> {
    fn describe(&self, entry: Entry, oid: i64, names: &[&str], comment: &str) -> Entry {
        let name =
            fully_qualified_name(SYSTEM, &[&[self.host, &self.database.name], names].concat());
        let stable_id = format!("{}/{}/{oid}", self.identity, names.len());
        entry.system(SYSTEM).fully_qualified_name(name).stable_id(stable_id).description(comment)
    }

    fn container(&self, entry: Entry, container: &Container, kind: &str, names: &[&str]) -> Entry {
        let properties = Properties {
            kind: kind.into(),
            owner: container.owner.clone(),
            ..Properties::default()
        };
        self.warn_of_lost_text(
            &container.id,
            "name or comment",
            [&container.name, &container.comment],
        );
        self.describe(entry, container.oid, names, &container.comment).aspect(&properties)
    }

    /// The host gives U+FFFD for the bytes that the server can't convert.
    fn warn_of_lost_text(
        &self,
        id: &Id,
        part: impl Display,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        if !self.is_unicode && texts.into_iter().any(|text| text.as_ref().contains('\u{fffd}')) {
            log::warn(&format!(
                "{}: its {part} has bytes with no equivalent in Unicode, which are stored as U+FFFD",
                id.names().join(".")
            ));
        }
    }
}

pub(crate) fn check(server: &Server, options: &Options) -> Result<Vec<String>> {
    let session = Session::open(None)?;
    let mut lines = vec![format!("PostgreSQL {}", version(&session)?)];
    for database in databases(&session, server)?.iter().filter(|database| database.covered) {
        let Container { id, name, .. } = &database.container;
        let count = on_database(&session, database, |session| {
            let owned = left_out(session, options)?;
            let mut schemas = schemas(session, id, &owned)?;
            schemas.retain(|(schema, system)| is_wanted(schema, *system, options));
            let hidden =
                schemas.iter().flat_map(|(schema, _)| owned.tables_in(&schema.name)).count();
            let oids = oid_array(schemas.iter().map(|(schema, _)| schema.oid));
            Ok(count(session, &oids)? - hidden as i64)
        });
        lines.push(match count {
            Ok(count) => format!("database {name}: {}", tables_and_views(count)),
            Err(error) if server.database.is_none() && is_no_access(&error) => {
                format!("database {name}: skipped, {error}")
            }
            Err(error) => return Err(error),
        });
    }
    Ok(lines)
}

pub(crate) fn sync(server: &Server, options: &Options, out: &mut Emitter) -> Result<()> {
    let session = Session::open(None)?;
    version(&session)?;
    let cluster = match session.all(queries::SYSTEM_IDENTIFIER, &[], |row| row.text(0).to_owned()) {
        Ok(identifier) => identifier.concat(),
        // Some hosted servers withhold the function, or lack it. To go on after any other failure
        // would change every stable id, and all would seem to be made anew.
        Err(error) if matches!(error.code().get(..2), Some("42" | "0A")) => server.host.clone(),
        Err(error) => return Err(error),
    };
    for database in databases(&session, server)? {
        let container = &database.container;
        if !database.covered {
            out.mark(&container.id, Status::Filtered);
            continue;
        }
        let read = on_database(&session, &database, |session| {
            let identity = format!("{cluster}/{}", container.oid);
            read(
                Place {
                    session,
                    host: &server.host,
                    identity,
                    database: container,
                    schemas: HashMap::new(),
                    schema_ids: HashMap::new(),
                    owned: left_out(session, options)?,
                    is_unicode: session.all(queries::IS_UNICODE, &[], |row| row.flag(0))? == [true],
                },
                options,
                out,
            )
        });
        match read {
            Ok(()) => {}
            Err(error) if server.database.is_some() => return Err(error),
            Err(error) if is_no_access(&error) => {
                out.mark(&container.id, Status::NoAccess(error.to_string()))
            }
            Err(error) => out.mark(&container.id, Status::Unreadable(error.to_string())),
        }
    }
    out.listed(Scope::top());
    Ok(())
}

fn read(mut place: Place<'_>, options: &Options, out: &mut Emitter) -> Result<()> {
    let database = place.database;
    let schemas = schemas(place.session, &database.id, &place.owned)?;
    let fingerprints = match Fingerprints::take(place.session, &place.identity) {
        Err(error) if error.kind() == ErrorKind::Unreachable => return Err(error),
        Err(error) => {
            log::info(&format!(
                "all schemas are read, as the server gave no fingerprints: {error}"
            ));
            None
        }
        Ok(fingerprints) => Some(fingerprints),
    };
    let fingerprint = |schema: &Container| fingerprints.as_ref().map(|all| all.of(schema.oid));
    out.entry(place.container(Entry::database(&database.id), database, "database", &[]));
    progress::expect(1);
    for (schema, system) in schemas {
        place.schema_ids.insert(schema.oid, schema.id.clone());
        if !is_wanted(&schema, system, options) {
            out.mark(&schema.id, Status::Filtered);
            continue;
        }
        progress::expect(1);
        out.entry(place.container(
            Entry::namespace(&schema.id),
            &schema,
            "schema",
            &[&schema.name],
        ));
        for table in place.owned.tables_in(&schema.name) {
            out.mark(&schema.id.child("tables", table), Status::Filtered);
        }
        if fingerprint(&schema).is_some_and(|now| state::get(Some(&schema.id)) == Some(now)) {
            out.mark_scope(Scope::within(&schema.id), Status::Unchanged);
        } else {
            place.schemas.insert(schema.oid, schema);
        }
    }
    if !place.schemas.is_empty() {
        let oids = oid_array(place.schemas.keys().copied());
        progress::expect(count(place.session, &oids)?.unsigned_abs());
        relations::read(&place, &oids, out)?;
    }
    for schema in place.schemas.values() {
        out.listed(Scope::within(&schema.id));
        state::set(Some(&schema.id), &fingerprint(schema).unwrap_or_default());
    }
    out.listed(Scope::within(&database.id));
    Ok(())
}

fn version(session: &Session) -> Result<String> {
    match session.all(queries::VERSION, &[], |row| (row.integer(0), row.text(1).to_owned()))?.pop()
    {
        Some((Some(120_000..), version)) => Ok(version),
        other => {
            let version = other.unwrap_or_default().1;
            Err(Error::new(
                ErrorKind::Unsupported,
                format!("the server is PostgreSQL {version}; 12 or later is needed"),
            ))
        }
    }
}

fn container(row: tributary_sdk::sql::Row<'_>, id: Id) -> Container {
    Container {
        id,
        oid: row.integer(0).unwrap_or_default(),
        name: row.text(1).into(),
        owner: row.text(2).into(),
        comment: row.text(3).into(),
    }
}

fn databases(session: &Session, server: &Server) -> Result<Vec<Database>> {
    session.all(queries::DATABASES, &[], |row| {
        let (id, template, current) = (Id::top("databases", row.text(1)), row.flag(5), row.flag(6));
        // By `current`, not by name: a pooler may know the database under another.
        let covered = if server.database.is_some() { current } else { !template };
        Database {
            covered: covered && filter::wanted(&id, 2),
            container: container(row, id),
            connectable: row.flag(4),
            current,
        }
    })
}

fn left_out(session: &Session, options: &Options) -> Result<Owned> {
    if options.include_system { Ok(Owned::default()) } else { Owned::load(session) }
}

/// Each schema, and whether it is the server's own or an extension's.
fn schemas(session: &Session, database: &Id, owned: &Owned) -> Result<Vec<(Container, bool)>> {
    session.all(queries::SCHEMAS, &[], |row| {
        let name = row.text(1);
        (container(row, database.child("schemas", name)), row.flag(4) || owned.has_schema(name))
    })
}

fn is_wanted(schema: &Container, system: bool, options: &Options) -> bool {
    (options.include_system || !system) && filter::wanted(&schema.id, 1)
}

fn on_database<T>(
    first: &Session,
    database: &Database,
    work: impl FnOnce(&Session) -> Result<T>,
) -> Result<T> {
    if database.current {
        work(first)
    } else if database.connectable {
        work(&Session::open(Some(&database.container.name))?)
    } else {
        Err(Error::new(ErrorKind::Denied, "the role may not connect to it"))
    }
}

fn is_no_access(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Auth | ErrorKind::Denied | ErrorKind::NotFound)
}

fn count(session: &Session, schemas: &str) -> Result<i64> {
    Ok(session
        .all(queries::COUNT, &[Parameter::Text(schemas)], |row| row.integer(0))?
        .pop()
        .flatten()
        .unwrap_or_default())
}

fn oid_array(oids: impl Iterator<Item = i64>) -> String {
    format!("{{{}}}", oids.map(|oid| oid.to_string()).collect::<Vec<_>>().join(","))
}
