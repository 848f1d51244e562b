//! A bounded number of a table's rows, from its data files, less those that were deleted.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::ArrowError;
use futures_util::{StreamExt, TryStreamExt, stream};
use iceberg::scan::FileScanTask;
use iceberg::spec::{DataFileFormat, Schema};
use iceberg::table::Table;
use tributary_model::{Cell, Reading};
use xxhash_rust::xxh3::xxh3_64;

use crate::bindings::wit::evidence::Extent;
use crate::bindings::wit::types::Error;
use crate::guest::sample::SampledTable;

/// The most files that a sample is drawn from.
const MAX_FILES: usize = 5000;
/// The fewest files that a sample is drawn from, where the table has more rows than are wanted.
const MIN_FILES: usize = 16;
const BATCH_ROWS: usize = 1024;

/// The files to draw a sample from.
struct ChosenFiles {
    /// Shuffled, and the same way in every run.
    files: Vec<FileScanTask>,
    /// Whether the table has no other files.
    is_every_file: bool,
    rows_in_table: u64,
}

pub(super) async fn read(table: &Table, sample: &mut SampledTable) -> Result<Extent, Error> {
    let metadata = table.metadata();
    let Some(snapshot) = metadata.current_snapshot() else { return Ok(Extent::All) };
    let snapshot_schema = snapshot.schema(metadata)?;
    let columns = sample.request.columns.iter();
    let names: Vec<Option<String>> = columns
        .map(|column| name_in_snapshot(&column.name, metadata.current_schema(), &snapshot_schema))
        .collect();

    let ChosenFiles { files, is_every_file, rows_in_table } = choose_files(table, &names).await?;
    if files.iter().any(|file| file.data_file_format() != DataFileFormat::Parquet) {
        return Ok(Extent::None);
    }
    let wanted = u64::from(sample.request.rows);
    let reads_in_full = (is_every_file && rows_in_table <= wanted) || files.len() == 1;
    let extent = if reads_in_full { Extent::All } else { Extent::Spread };
    // Each of the first files gives the same share of its rows, so that a small one counts for little.
    // Later files make up for any rows that are still lacking.
    let rows_in = |file: &FileScanTask| file.record_count().unwrap_or(wanted) as f64;
    let rows_in_first_files: f64 = files.iter().take(MIN_FILES).map(rows_in).sum();
    let share = wanted as f64 / rows_in_first_files.max(1.0);
    for file in files {
        let quota = if reads_in_full { u64::MAX } else { (rows_in(&file) * share).ceil() as u64 };
        if !offer_file(table, file, quota, &names, sample).await? {
            break;
        }
    }
    Ok(extent)
}

/// A scan has the snapshot's schema. A column may have been renamed since, or added, and then it has
/// no name there.
fn name_in_snapshot(name: &str, current: &Schema, snapshot: &Schema) -> Option<String> {
    let fields = current.as_struct().fields().iter();
    let in_any_case = fields.filter(|field| field.name.eq_ignore_ascii_case(name));
    let field = in_any_case.max_by_key(|field| field.name == name)?;
    Some(snapshot.field_by_id(field.id)?.name.clone())
}

async fn choose_files(table: &Table, names: &[Option<String>]) -> Result<ChosenFiles, Error> {
    let mut planned = table.scan().select(names.iter().flatten()).build()?.plan_files().await?;
    let mut by_hash = BTreeMap::new();
    let mut is_every_file = true;
    let mut rows_in_table = 0_u64;
    while let Some(file) = planned.try_next().await? {
        rows_in_table = rows_in_table.saturating_add(file.record_count().unwrap_or(u64::MAX));
        by_hash.insert((xxh3_64(file.data_file_path().as_bytes()), file.start()), file);
        if by_hash.len() > MAX_FILES {
            by_hash.pop_last();
            is_every_file = false;
        }
    }
    Ok(ChosenFiles { files: by_hash.into_values().collect(), is_every_file, rows_in_table })
}

/// Offers the sample a file's first `quota` rows. Says whether it took them all.
async fn offer_file(
    table: &Table,
    file: FileScanTask,
    quota: u64,
    names: &[Option<String>],
    sample: &mut SampledTable,
) -> Result<bool, Error> {
    let reader = table
        .reader_builder()
        .with_batch_size(BATCH_ROWS)
        .with_data_file_concurrency_limit(1)
        .build();
    let mut batches = reader.read(stream::iter([Ok(file)]).boxed())?.stream();
    let mut left = quota;
    while left > 0
        && let Some(batch) = batches.try_next().await?
    {
        let count = left.min(batch.num_rows() as u64);
        left -= count;
        let took_all = offer_batch(&batch.slice(0, count as usize), names, sample)
            .map_err(|error| Error::Other(error.to_string()))?;
        if !took_all {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Says whether all the rows were taken.
fn offer_batch(
    batch: &RecordBatch,
    names: &[Option<String>],
    sample: &mut SampledTable,
) -> Result<bool, ArrowError> {
    let mut columns = Vec::with_capacity(names.len());
    for (name, wanted) in names.iter().zip(&sample.request.columns) {
        columns.push(match name.as_ref().and_then(|name| batch.column_by_name(name)) {
            Some(array) => texts(array, wanted.reading)?,
            None => vec![None; batch.num_rows()],
        });
    }
    Ok((0..batch.num_rows()).all(|row| {
        let texts = columns.iter().map(|column| column[row].as_deref());
        sample.offer_row(&mut texts.map(|text| text.map(|text| Cell { text, whole_length: None })))
    }))
}

/// A column's values as text. Where only their presence is wanted, each is empty.
fn texts(array: &ArrayRef, reading: Reading) -> Result<Vec<Option<String>>, ArrowError> {
    let options = FormatOptions::new();
    let formatter = match reading {
        Reading::Presence => None,
        Reading::Scalar | Reading::Text => Some(ArrayFormatter::try_new(array, &options)?),
    };
    let is_uuid = array.as_fixed_size_binary_opt().is_some_and(|bytes| bytes.value_length() == 16);
    let nulls = array.logical_nulls();
    let text = |row: usize| {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return Ok(None);
        }
        let Some(formatter) = &formatter else { return Ok(Some(String::new())) };
        let mut text = formatter.value(row).try_to_string()?;
        // Arrow prints a UUID as 32 hexadecimal digits, without its hyphens.
        if is_uuid && text.len() == 32 {
            for index in [20, 16, 12, 8] {
                text.insert(index, '-');
            }
        }
        Ok(Some(text))
    };
    (0..array.len()).map(text).collect()
}
