//! What `GetObjects` leaves out, from the servers whose drivers leave out much: full types, null,
//! defaults, comments and views' queries.

use std::collections::HashMap;

use tributary_sdk::Result;
use tributary_sdk::sql::Parameter;

use super::Place;
use super::table::{Constraint, Table};
use crate::postgres::queries::UNSURE_OF_NULLS;

/// Both give a table; a column, or NULL for the table itself; a comment; a default, or a view's query; a
/// type, or a count of rows; and whether it is required. `$1` is the catalog, and `$2` the schema.
///
/// PostgreSQL's also gives a table's keys as `GetObjects` should. Its driver sorts each side of a
/// foreign key by itself, which pairs the wrong columns.
const POSTGRES: &str = "
    with own as (
      select c.* from pg_class c join pg_namespace n on n.oid = relnamespace
      where current_database() = $1 and nspname = $2 and relname::text in (NAMES))
    select relname::text, null, obj_description(oid, 'pg_class'),
           case when relkind in ('v', 'm') then pg_get_viewdef(oid) end,
           case when relkind <> 'v' and reltuples >= 0 then reltuples::bigint::text end, false,
           (select json_agg(json_build_object(
              'constraint_name', conname,
              'constraint_type', case contype when 'p' then 'PRIMARY KEY' when 'u' then 'UNIQUE' else 'FOREIGN KEY' end,
              'constraint_column_names', array(
                select attname from unnest(conkey) with ordinality part (number, place)
                join pg_attribute on (attrelid, attnum) = (conrelid, number) order by place),
              'constraint_column_usage', array(
                select json_build_object('fk_db_schema', nspname, 'fk_table', c.relname, 'fk_column_name', attname)
                from unnest(confkey) with ordinality part (number, place)
                join pg_attribute on (attrelid, attnum) = (confrelid, number)
                join pg_class c on c.oid = confrelid join pg_namespace n on n.oid = c.relnamespace order by place)) order by conname)::text
            from pg_constraint where conrelid = own.oid and contype in ('p', 'u', 'f'))
    from own
    union all
    select relname::text, attname::text, null, pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod),
           attnotnull and (own.oid, attname::text) not in (UNSURE_OF_NULLS), null
    from own join pg_attribute on attrelid = own.oid left join pg_attrdef on adrelid = attrelid and adnum = attnum
    where attnum > 0 and not attisdropped";
const DUCKDB: &str = "
    select * exclude (database_name, schema_name) from (
      select database_name, schema_name, table_name, null, comment, null, estimated_size::varchar, false
      from duckdb_tables()
      union all
      select database_name, schema_name, view_name, null, comment, sql, null, false from duckdb_views()
      union all
      select database_name, schema_name, table_name, column_name, comment, column_default, data_type, not is_nullable
      from duckdb_columns())
    where database_name = $1 and schema_name = $2 and table_name in (NAMES)";

#[derive(Default)]
pub(super) struct Details {
    pub(super) comment: String,
    pub(super) query: Option<String>,
    pub(super) rows: Option<i64>,
    pub(super) constraints: Option<Vec<Constraint>>,
    pub(super) columns: HashMap<String, ColumnDetails>,
}

#[derive(Default)]
pub(super) struct ColumnDetails {
    pub(super) comment: Option<String>,
    pub(super) default: Option<String>,
    pub(super) data_type: Option<String>,
    /// If it is known, it overrules `GetObjects`.
    pub(super) required: Option<bool>,
}

/// The details of these tables, by name. Of any other server there are none.
pub(super) fn read(place: &Place<'_>, tables: &[Table]) -> Result<HashMap<String, Details>> {
    let mut all = HashMap::<_, Details>::new();
    let statement = match place.source.system.as_str() {
        _ if tables.is_empty() => return Ok(all),
        "postgresql" => POSTGRES,
        "duckdb" => DUCKDB,
        _ => return Ok(all),
    };
    let placeholders: Vec<_> = (3..3 + tables.len()).map(|number| format!("${number}")).collect();
    let names = [place.catalog, place.schema]
        .into_iter()
        .chain(tables.iter().map(|table| table.name.as_str()));
    let parameters: Vec<_> = names.map(Parameter::Text).collect();
    place.source.session.all(
        &statement
            .replace("UNSURE_OF_NULLS", UNSURE_OF_NULLS)
            .replace("NAMES", &placeholders.join(", ")),
        &parameters,
        |row| {
            let table = all.entry(row.text(0).to_owned()).or_default();
            let [comment, sql, data_type] = [2, 3, 4].map(|at| row.get(at).map(String::from));
            match row.get(1) {
                Some(name) => {
                    let column = ColumnDetails {
                        comment,
                        default: sql,
                        data_type,
                        required: Some(row.flag(5)),
                    };
                    table.columns.insert(name.into(), column);
                }
                None => {
                    table.constraints = row.get(6).and_then(|json| serde_json::from_str(json).ok());
                    (table.comment, table.query, table.rows) =
                        (comment.unwrap_or_default(), sql, row.integer(4))
                }
            }
        },
    )?;
    Ok(all)
}
