//! The tables and views of one PostgreSQL database.

use std::collections::HashMap;

use tributary_sdk::aspects::{Mode, Partitioning, Properties, Schema, Statistics, ViewDefinition};
use tributary_sdk::sql::{Parameter, Row};
use tributary_sdk::{Emitter, Entry, Error, ErrorKind, Id, Link, Result, filter};

use super::columns::{Column, Types, names};
use super::keys::{Key, add_keys, foreign_key_column};
use super::{Place, SYSTEM, oid_array, queries};
use crate::merge::ByTable;
use crate::relation::{foreign_keys, with, with_links, with_statistics};

/// Relations wait for their definitions until there are this many, or they have this many columns.
const CHUNK_RELATIONS: usize = 500;
const CHUNK_COLUMNS: usize = 50_000;

struct Relation {
    oid: i64,
    id: Id,
    entry: Entry,
    is_view: bool,
    /// The strategy, and the numbers of the key's columns.
    partitioned: Option<(&'static str, String)>,
    columns: Result<Vec<Column>>,
    keys: Result<Vec<Key>>,
}

impl Relation {
    fn needs_definitions(&self) -> bool {
        self.is_view
            || self.partitioned.is_some()
            || self.columns.iter().flatten().any(|column| column.generated)
    }
}

/// The bulk queries that run beside the listing.
struct Details {
    columns: ByTable,
    unsure_of_nulls: ByTable,
    keys: ByTable,
    foreign_keys: ByTable,
    dependencies: ByTable,
}

type Definitions = Result<HashMap<(i64, i64), Option<String>>>;

pub(super) fn read(place: &Place<'_>, schemas: &str, out: &mut Emitter) -> Result<()> {
    let query = |sql| place.session.query(sql, &[Parameter::Text(schemas)]);
    let types = Types::load(place.session);
    let mut listing = query(queries::RELATIONS)?;
    let [columns, keys, foreign_keys, dependencies] =
        [queries::COLUMNS, queries::KEYS, queries::FOREIGN_KEYS, queries::DEPENDENCIES]
            .map(|sql| ByTable::new(query(sql)));
    let unsure_of_nulls = ByTable::new(place.session.query(queries::UNSURE_OF_NULLS, &[]));
    let mut details = Details { columns, unsure_of_nulls, keys, foreign_keys, dependencies };
    let (mut waiting, mut waiting_columns) = (Vec::new(), 0);
    while let Some(row) = listing.row()? {
        let relation = relation(place, row, &mut details);
        listing.advance();
        [
            &details.columns,
            &details.unsure_of_nulls,
            &details.keys,
            &details.foreign_keys,
            &details.dependencies,
        ]
        .into_iter()
        .try_for_each(ByTable::connected)?;
        match relation {
            Some(relation) if relation.needs_definitions() => {
                waiting_columns += relation.columns.as_ref().map_or(0, Vec::len);
                waiting.push(relation);
            }
            Some(relation) => out.entry(finish(place, relation, &types, &Ok(HashMap::new()))),
            None => {}
        }
        if waiting.len() >= CHUNK_RELATIONS || waiting_columns >= CHUNK_COLUMNS {
            waiting_columns = 0;
            define(place, std::mem::take(&mut waiting), &types, out)?;
        }
    }
    if waiting.is_empty() { Ok(()) } else { define(place, waiting, &types, out) }
}

fn define(
    place: &Place<'_>,
    relations: Vec<Relation>,
    types: &Result<Types>,
    out: &mut Emitter,
) -> Result<()> {
    let oids = oid_array(relations.iter().map(|relation| relation.oid));
    let definition =
        |row: Row<'_>| ((number(row, 0), number(row, 1)), row.get(2).map(str::to_owned));
    let definitions =
        match place.session.all(queries::DEFINITIONS, &[Parameter::Text(&oids)], definition) {
            Err(error) if error.kind() == ErrorKind::Unreachable => return Err(error),
            other => other.map(HashMap::from_iter),
        };
    relations
        .into_iter()
        .for_each(|relation| out.entry(finish(place, relation, types, &definitions)));
    Ok(())
}

fn number(row: Row<'_>, column: usize) -> i64 {
    row.integer(column).unwrap_or_default()
}

/// Reads a row of the listing, unless the filter leaves it out or an extension owns it.
fn relation(place: &Place<'_>, row: Row<'_>, details: &mut Details) -> Option<Relation> {
    let (oid, schema, name) = (number(row, 0), place.schemas.get(&number(row, 1))?, row.text(2));
    let id = schema.id.child("tables", name);
    if !filter::wanted(&id, 0) || place.owned.has_table(&schema.name, name) {
        return None;
    }
    place.warn_of_lost_text(&id, "name or comment", [name, row.text(6)]);
    let is_view = matches!(row.text(3), "v" | "m");
    let entry = if is_view { Entry::view(&id) } else { Entry::table(&id) };
    let entry =
        place.describe(entry, oid, &[&schema.name, name], row.text(6)).aspect(&properties(row));
    let row_count = row.integer(7);
    let statistics = Statistics {
        row_count,
        size_bytes: row_count.and(row.integer(8)),
        partition_count: row.integer(9),
        ..Statistics::default()
    };
    let here = |other: Row<'_>| number(other, 0).cmp(&oid);
    let columns = details.columns.rows(here, Column::read).and_then(|mut columns| {
        let unsure = details.unsure_of_nulls.rows(here, |row| row.text(1).to_owned())?;
        for column in columns.iter_mut().filter(|column| unsure.contains(&column.field.name)) {
            column.field.mode = Mode::Nullable;
        }
        Ok(columns)
    });
    let keys =
        details.keys.rows(here, |key| Key::read(key, columns.as_deref().unwrap_or_default()));
    let table = |row: Row<'_>, at: usize| {
        Some(place.schema_ids.get(&number(row, at))?.child("tables", row.text(at + 1)))
    };
    let links = if is_view {
        let targets = details.dependencies.rows(here, |row| table(row, 1));
        targets.map(|targets| targets.iter().flatten().map(Link::depends_on).collect())
    } else {
        let column = |row: Row<'_>| Some(foreign_key_column(row, table(row, 3)?));
        details
            .foreign_keys
            .rows(here, column)
            .map(|columns| foreign_keys(columns.into_iter().flatten().collect()))
    };
    let strategy = row.get(10).map(|letter| match letter {
        "l" => "list",
        "h" => "hash",
        _ => "range",
    });
    Some(Relation {
        oid,
        id,
        entry: with_links(with_statistics(entry, &statistics), links),
        is_view,
        partitioned: strategy.map(|strategy| (strategy, row.text(11).to_owned())),
        columns,
        keys,
    })
}

fn properties(row: Row<'_>) -> Properties {
    let kind = match (row.text(3), row.text(4)) {
        ("v", _) => "view",
        ("m", _) => "materialized view",
        ("p", _) => "partitioned table",
        ("f", _) => "foreign table",
        (_, "u") => "unlogged table",
        _ => "table",
    };
    let values =
        row.get(12).map(|server| ("server".to_owned(), server.to_owned())).into_iter().collect();
    Properties { kind: kind.into(), owner: row.text(5).into(), values }
}

fn finish(
    place: &Place<'_>,
    relation: Relation,
    types: &Result<Types>,
    definitions: &Definitions,
) -> Entry {
    let Relation { oid, id, mut entry, is_view, partitioned, columns, keys } = relation;
    let definition = |column: i64| -> Result<String> {
        let found =
            definitions.as_ref().map_err(Error::clone)?.get(&(oid, column)).cloned().flatten();
        place.warn_of_lost_text(&id, "SQL", &found);
        found.ok_or_else(|| {
            Error::new(ErrorKind::Retryable, "it was dropped or altered during the sync")
        })
    };
    if is_view {
        let view = definition(0)
            .map(|sql| ViewDefinition { sql: sql.trim().into(), dialect: SYSTEM.into() });
        entry = with(entry, view);
    }
    if let Some((strategy, numbers)) = partitioned {
        let partitioning = || {
            let fields =
                names(&numbers, columns.as_ref().map_err(Error::clone)?).flatten().collect();
            Ok(Partitioning {
                strategy: strategy.into(),
                fields,
                expression: definition(0)?,
                ..Partitioning::default()
            })
        };
        entry = with(entry, partitioning());
    }
    let schema = || {
        let (types, mut schema) = (types.as_ref().map_err(Error::clone)?, Schema::default());
        for mut column in columns? {
            if column.generated {
                column.field.annotate("generated", definition(column.number)?);
            }
            let field = types.field(column);
            let texts = [&field.name, &field.description].into_iter().chain(&field.default_value);
            place.warn_of_lost_text(&id, format_args!("column {}", field.name), texts);
            schema.fields.push(field);
        }
        add_keys(&mut schema, keys?);
        Ok(schema)
    };
    with(entry, schema())
}
