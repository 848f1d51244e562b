//! SQLite. It is read table by table: a query costs no round trip, and one broken object would
//! fail a query over all of them.

use std::collections::HashMap;

use tributary_sdk::aspects::{Field, Kind, Mode, Properties, Schema, Statistics, ViewDefinition};
use tributary_sdk::sql::{Parameter, Server, Session};
use tributary_sdk::{
    Emitter, Entry, Id, Link, Omitted, Result, Scope, Status, filter, fully_qualified_name, log,
    progress,
};

use crate::relation::{
    ForeignKeyColumn, KeyColumn, add_keys, foreign_keys, with, with_links, with_statistics,
};
use crate::{Options, tables_and_views};

const SYSTEM: &str = "sqlite";

/// A virtual table keeps its data in shadow tables, which are no more the user's than `sqlite_stat1` is.
const RELATIONS: &str = "
    select name, type, type = 'table' and rootpage = 0, case type when 'view' then sql end,
           name like 'sqlite\\_%' escape '\\' or name in (select name from pragma_table_list where type = 'shadow')
    from sqlite_master where type in ('table', 'view') order by name";
/// Hidden is 1 for a virtual table's own columns, and 2 or 3 for generated ones.
const COLUMNS: &str = r#"select name, type, "notnull", dflt_value, pk, hidden from pragma_table_xinfo(?) where hidden <> 1"#;
const UNIQUE_KEYS: &str = r#"
    select list.name, info.name from pragma_index_list(?) list, pragma_index_info(list.name) info
    where list."unique" and not list.partial and list.origin <> 'pk' order by list.name, info.seqno"#;
/// A primary key has an index of its own, unless it is the rowid.
const PRIMARY_INDEX: &str = "select 1 from pragma_index_list(?) where origin = 'pk'";
const FOREIGN_KEYS: &str =
    r#"select id, seq, "table", "from", "to" from pragma_foreign_key_list(?) order by id, seq"#;
const ESTIMATES: &str = "select tbl, max(cast(stat as integer)) from sqlite_stat1 group by tbl";

struct Relation {
    name: String,
    is_view: bool,
    is_virtual: bool,
    sql: String,
    is_system: bool,
}

struct Column {
    field: Field,
    /// Its place in the primary key, from 1; or 0.
    key_position: i64,
}

struct Database {
    session: Session,
    id: Id,
    relations: Vec<Relation>,
    /// Each relation's name, under its lower case: SQLite ignores the case of ASCII letters.
    spellings: HashMap<String, String>,
}

pub(crate) fn check(options: &Options) -> Result<Vec<String>> {
    let database = Database::open()?;
    let version = database
        .session
        .all("select sqlite_version()", &[], |row| row.text(0).to_owned())?
        .concat();
    let count = database
        .relations
        .iter()
        .filter(|relation| options.include_system || !relation.is_system)
        .count();
    Ok(vec![
        format!("SQLite {version}"),
        format!("database main: {}", tables_and_views(count as i64)),
    ])
}

pub(crate) fn sync(server: &Server, options: &Options, out: &mut Emitter) -> Result<()> {
    let database = Database::open()?;
    let describe = |entry: Entry, kind: &str, names: &[&str]| {
        let name = fully_qualified_name(SYSTEM, &[&[server.host.as_str(), "main"], names].concat());
        entry
            .system(SYSTEM)
            .fully_qualified_name(name)
            .aspect(&Properties { kind: kind.into(), ..Properties::default() })
    };
    progress::expect(1 + database.relations.len() as u64);
    out.entry(describe(Entry::database(&database.id), "database", &[]));
    let estimates = database.estimates()?;
    for relation in &database.relations {
        let (name, id) = (relation.name.as_str(), database.id.child("tables", &relation.name));
        if relation.is_system && !options.include_system || !filter::wanted(&id, 0) {
            out.mark(&id, Status::Filtered);
        } else if relation.is_view {
            let definition = ViewDefinition { sql: relation.sql.clone(), dialect: SYSTEM.into() };
            out.entry(with(
                describe(Entry::view(&id), "view", &[name]).aspect(&definition),
                database.schema(name),
            ));
        } else if relation.is_virtual {
            let entry = describe(Entry::table(&id), "virtual table", &[name]);
            // Only the table's module knows its columns, and no later run will have a missing one.
            out.entry(match database.schema(name) {
                Ok(schema) => entry.aspect(&schema),
                Err(error) => {
                    log::warn(&format!(
                        "the columns of the virtual table {name} are unknown: {error}"
                    ));
                    entry.omit::<Schema>(Omitted::Unchanged)
                }
            });
        } else {
            let statistics =
                Statistics { row_count: estimates.get(name).copied(), ..Statistics::default() };
            let entry = with(describe(Entry::table(&id), "table", &[name]), database.schema(name));
            out.entry(with_links(with_statistics(entry, &statistics), database.foreign_keys(name)));
        }
    }
    out.listed(Scope::within(&database.id));
    out.listed(Scope::top());
    Ok(())
}

impl Database {
    fn open() -> Result<Self> {
        let session = Session::open(None)?;
        let relations = session.all(RELATIONS, &[], |row| Relation {
            name: row.text(0).into(),
            is_view: row.text(1) == "view",
            is_virtual: row.flag(2),
            sql: row.text(3).into(),
            is_system: row.flag(4),
        })?;
        let spellings = relations
            .iter()
            .map(|relation| (relation.name.to_ascii_lowercase(), relation.name.clone()))
            .collect();
        Ok(Self { session, id: Id::top("databases", "main"), relations, spellings })
    }

    /// Row counts, as of the last ANALYZE.
    fn estimates(&self) -> Result<HashMap<String, i64>> {
        if !self.spellings.contains_key("sqlite_stat1") {
            return Ok(HashMap::new());
        }
        Ok(self
            .session
            .all(ESTIMATES, &[], |row| Some((row.text(0).into(), row.integer(1)?)))?
            .into_iter()
            .flatten()
            .collect())
    }

    fn columns(&self, table: &str) -> Result<Vec<Column>> {
        self.session.all(COLUMNS, &[Parameter::Text(table)], |row| {
            let mut field = Field::new(row.text(0), row.text(1), kind(row.text(1)));
            field.mode = if row.flag(2) { Mode::Required } else { Mode::Nullable };
            field.default_value =
                row.get(3).filter(|sql| !sql.eq_ignore_ascii_case("null")).map(Into::into);
            match row.text(5) {
                "2" => field.annotate("generated", "virtual"),
                "3" => field.annotate("generated", "stored"),
                _ => {}
            }
            Column { field, key_position: row.integer(4).unwrap_or_default() }
        })
    }

    fn schema(&self, table: &str) -> Result<Schema> {
        let mut columns = self.columns(table)?;
        let mut primary: Vec<&mut Column> =
            columns.iter_mut().filter(|column| column.key_position > 0).collect();
        primary.sort_by_key(|column| column.key_position);
        // The rowid is never null. Any other primary key may be, even an `INTEGER PRIMARY KEY DESC`.
        if let [only] = &mut primary[..]
            && only.field.data_type.eq_ignore_ascii_case("integer")
            && self.session.all(PRIMARY_INDEX, &[Parameter::Text(table)], |_| ())?.is_empty()
        {
            only.field.mode = Mode::Required;
        }
        let part = |column: &&mut Column| KeyColumn {
            key: String::new(),
            primary: true,
            column: Some(column.field.name.clone()),
        };
        let mut keys: Vec<KeyColumn> = primary.iter().map(part).collect();
        let unique = |row: tributary_sdk::sql::Row<'_>| KeyColumn {
            key: row.text(0).into(),
            primary: false,
            column: row.get(1).map(Into::into),
        };
        keys.extend(self.session.all(UNIQUE_KEYS, &[Parameter::Text(table)], unique)?);
        let mut schema = Schema::new(columns.into_iter().map(|column| column.field).collect());
        add_keys(&mut schema, &keys);
        Ok(schema)
    }

    /// SQLite keeps a foreign key as it was typed: in any case, perhaps without the target's
    /// columns, perhaps to nothing.
    fn foreign_keys(&self, table: &str) -> Result<Vec<Link>> {
        let declared = self.session.all(FOREIGN_KEYS, &[Parameter::Text(table)], |row| {
            let [key, target, from] = [0, 2, 3].map(|column| row.text(column).to_owned());
            (key, row.integer(1).unwrap_or_default(), target, from, row.get(4).map(str::to_owned))
        })?;
        let mut resolved = Vec::new();
        for parts in declared.chunk_by(|a, b| a.0 == b.0) {
            let typed = &parts[0].2;
            let target = self.spellings.get(&typed.to_ascii_lowercase()).unwrap_or(typed);
            let columns = self.columns(target)?;
            let resolve =
                |(key, index, _, from, to): &(String, i64, String, String, Option<String>)| {
                    let column = columns.iter().find(|column| match to {
                        Some(name) => column.field.name.eq_ignore_ascii_case(name),
                        None => column.key_position == index + 1,
                    })?;
                    let (target, pair) = (
                        self.id.child("tables", target),
                        (from.clone(), column.field.name.clone()),
                    );
                    Some(ForeignKeyColumn {
                        key: key.clone(),
                        name: String::new(),
                        target,
                        pair,
                        notes: Vec::new(),
                    })
                };
            let whole_key = parts[0].4.is_some()
                || parts.len() == columns.iter().filter(|column| column.key_position > 0).count();
            match parts.iter().map(resolve).collect::<Option<Vec<_>>>().filter(|_| whole_key) {
                Some(key) => resolved.extend(key),
                None => log::warn(&format!(
                    "the foreign key on {table}.{} refers to no such table, column or key: {target}",
                    parts[0].3
                )),
            }
        }
        Ok(foreign_keys(resolved))
    }
}

/// A declared type is free text. Past the names that say more, this follows SQLite's rules of affinity.
pub(crate) fn kind(declared: &str) -> Kind {
    let declared = declared.to_ascii_uppercase();
    let rules: [(&[&str], Kind); 8] = [
        (&["BOOL"], Kind::Boolean),
        (&["TIMESTAMP"], Kind::Timestamp),
        (&["DATE", "TIME"], Kind::Datetime),
        (&["GEOMETRY", "GEOGRAPHY"], Kind::Geospatial),
        (&["POINT", "INTERVAL"], Kind::Other),
        (&["CHAR", "CLOB", "TEXT", "STRING", "UUID"], Kind::String),
        (&["BLOB", "BINARY"], Kind::Bytes),
        (&["INT", "REAL", "FLOA", "DOUB", "NUM", "DEC", "MONEY"], Kind::Number),
    ];
    rules
        .iter()
        .find(|(words, _)| words.iter().any(|word| declared.contains(word)))
        .map_or(Kind::Other, |(_, kind)| *kind)
}
