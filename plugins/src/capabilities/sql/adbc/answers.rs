//! A driver's Arrow data as rows of text, and a connector's parameters as Arrow data.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, Float64Array, Int64Array, RecordBatch, RecordBatchReader, StringArray,
    StructArray,
};
use arrow_cast::display::{ArrayFormatter, FormatOptions, array_value_to_string};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::{ArrowError, Field, Schema};

use crate::bindings::wit::sql::Parameter;
use crate::bindings::wit::types::Error;
use crate::capabilities::sql::fault::SqlFault;
use crate::capabilities::sql::rows::RowSpool;

impl From<ArrowError> for SqlFault {
    fn from(error: ArrowError) -> Self {
        Error::Other(format!("the driver's answer can't be read: {error}")).into()
    }
}

fn malformed(what: &str) -> ArrowError {
    ArrowError::SchemaError(format!("its `{what}` is not as ADBC defines it"))
}

pub(super) fn parameters(parameters: &[Parameter]) -> Result<RecordBatch, ArrowError> {
    let column = |parameter: &Parameter| -> ArrayRef {
        match parameter {
            Parameter::Null => Arc::new(StringArray::new_null(1)),
            Parameter::Integer(number) => Arc::new(Int64Array::from(vec![*number])),
            Parameter::Real(number) => Arc::new(Float64Array::from(vec![*number])),
            Parameter::Text(text) => Arc::new(StringArray::from(vec![text.as_str()])),
        }
    };
    let numbered = parameters.iter().zip(1..);
    RecordBatch::try_from_iter(
        numbered.map(|(parameter, number)| (number.to_string(), column(parameter))),
    )
}

pub(super) fn rows(batches: impl RecordBatchReader, spool: &mut RowSpool) -> Result<(), SqlFault> {
    let options = FormatOptions::new().with_display_error(false);
    for batch in batches {
        let batch = batch?;
        let column = |array| Ok((ArrayFormatter::try_new(array, &options)?, array.logical_nulls()));
        let columns: Vec<_> = batch
            .columns()
            .iter()
            .map(AsRef::as_ref)
            .map(column)
            .collect::<Result<_, ArrowError>>()?;
        for row in 0..batch.num_rows() {
            let cells = columns.iter().map(|(format, nulls)| {
                let is_there = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
                is_there.then(|| format.value(row).try_to_string()).transpose()
            });
            spool.push(cells.collect::<Result<Vec<_>, _>>()?.into_iter())?;
        }
    }
    Ok(())
}

/// One row of the vendor's name and version, which have the codes 0 and 1 in `GetInfo`'s answer.
pub(super) fn vendor(
    batches: impl RecordBatchReader,
    spool: &mut RowSpool,
) -> Result<(), SqlFault> {
    let mut cells = [None, None];
    for batch in batches {
        let batch = StructArray::from(batch?);
        let values = batch.column_by_name("info_value").and_then(AsArray::as_union_opt);
        let values = values.ok_or_else(|| malformed("info_value"))?;
        for row in 0..batch.len() {
            let code = text(&batch, "info_name", row)?.and_then(|code| code.parse::<usize>().ok());
            if let Some(cell) = code.and_then(|code| cells.get_mut(code)) {
                *cell = Some(array_value_to_string(&values.value(row), 0)?);
            }
        }
    }
    spool.push(cells.into_iter())
}

fn text(parent: &StructArray, name: &str, row: usize) -> Result<Option<String>, ArrowError> {
    let column = parent.column_by_name(name).ok_or_else(|| malformed(name))?;
    column.is_valid(row).then(|| array_value_to_string(column, row)).transpose()
}

/// The structs in a list.
fn children(parent: &StructArray, name: &str, row: usize) -> Result<StructArray, ArrowError> {
    let lists = parent.column_by_name(name).and_then(AsArray::as_list_opt::<i32>);
    let lists = lists.ok_or_else(|| malformed(name))?;
    let items = if lists.is_valid(row) { lists.value(row) } else { lists.values().slice(0, 0) };
    items.as_struct_opt().cloned().ok_or_else(|| malformed(name))
}

/// The answer of `GetObjects` as rows of a catalog, a schema and a table. A catalog with no schemas,
/// or a schema with no tables, still gets a row.
pub(super) fn objects(
    batches: impl RecordBatchReader,
    spool: &mut RowSpool,
) -> Result<(), SqlFault> {
    for batch in batches {
        let catalogs = StructArray::from(batch?);
        for row in 0..catalogs.len() {
            // Some servers have no catalogs or no schemas, which is an empty name here.
            let catalog = text(&catalogs, "catalog_name", row)?.unwrap_or_default();
            let schemas = children(&catalogs, "catalog_db_schemas", row)?;
            if schemas.is_empty() {
                spool.push([Some(&catalog), None, None].into_iter())?;
            }
            for row in 0..schemas.len() {
                let schema = text(&schemas, "db_schema_name", row)?.unwrap_or_default();
                tables(&children(&schemas, "db_schema_tables", row)?, |table| {
                    spool.push([Some(catalog.as_str()), Some(&schema), table].into_iter())
                })?;
            }
        }
    }
    Ok(())
}

/// Gives `push` each table as JSON, or one `None` if there are no tables.
fn tables(
    tables: &StructArray,
    mut push: impl FnMut(Option<&str>) -> Result<(), SqlFault>,
) -> Result<(), SqlFault> {
    if tables.is_empty() {
        return push(None);
    }
    let field = Arc::new(Field::new("", tables.data_type().clone(), true));
    let options = EncoderOptions::default();
    let mut encoder = make_encoder(&field, tables, &options)?;
    (0..tables.len()).try_for_each(|row| {
        let mut json = Vec::new();
        encoder.encode(row, &mut json);
        push(Some(&String::from_utf8_lossy(&json)))
    })
}

/// A row for each column: its name, its Arrow type, and whether it may be null.
pub(super) fn columns(schema: &Schema, spool: &mut RowSpool) -> Result<(), SqlFault> {
    schema.fields().iter().try_for_each(|field| {
        let cells =
            [field.name().clone(), field.data_type().to_string(), field.is_nullable().to_string()];
        spool.push(cells.into_iter().map(Some))
    })
}
