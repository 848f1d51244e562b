//! PostgreSQL's columns, seen through their domains, arrays, enums and composite types.

use std::collections::HashMap;

use tributary_sdk::Result;
use tributary_sdk::aspects::{Field, Kind, Mode};
use tributary_sdk::sql::{Row, Session};

use super::queries;

/// Composite types within composite types can multiply; past these a column keeps its type's name only.
const NESTED_LEVELS: usize = 16;
const NESTED_FIELDS: usize = 2000;

/// A row of `COLUMNS`.
#[derive(Clone)]
pub(super) struct Column {
    pub(super) number: i64,
    pub(super) generated: bool,
    pub(super) field: Field,
    type_oid: i64,
}

impl Column {
    pub(super) fn read(row: Row<'_>) -> Self {
        let mut field = Field::new(row.text(2), row.text(3), Kind::Other);
        field.mode = if row.flag(5) { Mode::Required } else { Mode::Nullable };
        field.default_value = row.get(6).map(Into::into);
        field.description = row.text(7).into();
        match row.text(8) {
            "a" => field.annotate("identity", "always"),
            "d" => field.annotate("identity", "by default"),
            _ => {}
        }
        let [number, type_oid] = [1, 4].map(|column| row.integer(column).unwrap_or_default());
        // A column keeps its number when it is renamed, and no later column takes a dropped one's.
        field.identify(number);
        Self { number, generated: !row.text(9).is_empty(), field, type_oid }
    }
}

/// The names for an `int2vector` of column numbers. An expression's number is 0, and has none.
pub(super) fn names<'a>(
    numbers: &'a str,
    columns: &'a [Column],
) -> impl Iterator<Item = Option<String>> + 'a {
    numbers.split(' ').map(|number| {
        let at =
            columns.binary_search_by_key(&number.parse().ok()?, |column| column.number).ok()?;
        Some(columns[at].field.name.clone())
    })
}

enum Type {
    Plain(Kind),
    Domain { base: i64, default: Option<String> },
    Array { element: i64 },
    Enum(Vec<String>),
    Composite { relation: i64 },
}

/// A database's types.
pub(super) struct Types {
    by_oid: HashMap<i64, Type>,
    composite_fields: HashMap<i64, Vec<Column>>,
}

impl Types {
    pub(super) fn load(session: &Session) -> Result<Self> {
        let oid = |row: Row<'_>, column| row.integer(column).unwrap_or_default();
        let types = session.all(queries::TYPES, &[], |row| {
            let shape = match (row.text(2), row.text(3)) {
                ("d", _) => Type::Domain { base: oid(row, 4), default: row.get(7).map(Into::into) },
                ("e", _) => Type::Enum(Vec::new()),
                ("c", _) => Type::Composite { relation: oid(row, 6) },
                (_, "A") => Type::Array { element: oid(row, 5) },
                (_, category) => Type::Plain(kind(row.text(1), category)),
            };
            (oid(row, 0), shape)
        })?;
        let mut types =
            Self { by_oid: types.into_iter().collect(), composite_fields: HashMap::new() };
        session.all(queries::ENUM_MEMBERS, &[], |row| {
            if let Some(Type::Enum(members)) = types.by_oid.get_mut(&oid(row, 0)) {
                members.push(row.text(1).into());
            }
        })?;
        session.all(queries::COMPOSITE_FIELDS, &[], |row| {
            types.composite_fields.entry(oid(row, 0)).or_default().push(Column::read(row))
        })?;
        Ok(types)
    }

    pub(super) fn field(&self, column: Column) -> Field {
        self.nested(column, 0, &mut { NESTED_FIELDS })
    }

    fn nested(
        &self,
        Column { mut field, mut type_oid, .. }: Column,
        level: usize,
        budget: &mut usize,
    ) -> Field {
        let mut array = false;
        loop {
            match self.by_oid.get(&type_oid) {
                // A domain's NOT NULL is not taken: the nulls of an outer join get past it, even into a table.
                Some(Type::Domain { base, default }) => {
                    if field.default_value.is_none() && !array && level == 0 {
                        field.default_value.clone_from(default);
                    }
                    type_oid = *base;
                    continue;
                }
                Some(Type::Array { element }) => {
                    (array, type_oid) = (true, *element);
                    continue;
                }
                Some(Type::Plain(kind)) => field.kind = *kind,
                Some(Type::Enum(members)) => {
                    field.kind = Kind::String;
                    field.enumerate(members);
                }
                Some(Type::Composite { relation }) => {
                    field.kind = Kind::Struct;
                    let members =
                        self.composite_fields.get(relation).map_or(&[][..], Vec::as_slice);
                    if level < NESTED_LEVELS && members.len() <= *budget {
                        *budget -= members.len();
                        field.fields = members
                            .iter()
                            .map(|member| self.nested(member.clone(), level + 1, budget))
                            .collect();
                    }
                }
                None => {}
            }
            break;
        }
        // REPEATED says nothing of NULL, so NOT NULL moves to an annotation.
        if array && std::mem::replace(&mut field.mode, Mode::Repeated) == Mode::Required {
            field.annotate("nullable", "false");
        }
        field
    }
}

fn kind(name: &str, category: &str) -> Kind {
    match (name, category) {
        (_, "B") => Kind::Boolean,
        (_, "S") | ("uuid" | "char", _) => Kind::String,
        ("int2" | "int4" | "int8" | "float4" | "float8" | "numeric" | "money" | "oid", _) => {
            Kind::Number
        }
        ("bytea", _) => Kind::Bytes,
        ("timestamp" | "timestamptz", _) => Kind::Timestamp,
        (_, "D") => Kind::Datetime,
        ("geometry" | "geography", _) => Kind::Geospatial,
        _ => Kind::Other,
    }
}
