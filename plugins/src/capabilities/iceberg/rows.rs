//! A bounded number of a table's rows, from its data files, less those that were deleted.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use futures_util::{StreamExt, TryStreamExt, stream};
use iceberg::scan::FileScanTask;
use iceberg::spec::DataFileFormat;
use iceberg::table::Table;
use tributary_model::{Cell, Reading, SampleColumn};
use xxhash_rust::xxh3::xxh3_64;

use crate::capabilities::evidence::Current;
use crate::wit::evidence::Extent;
use crate::wit::types::Error;

/// The most files that a sample is drawn from, and the fewest where the table is larger than it.
const MOST_FILES: usize = 5000;
const FEWEST_FILES: usize = 16;
const BATCH_ROWS: usize = 1024;

pub(super) async fn read(table: &Table, out: &mut Current) -> Result<Extent, Error> {
    let metadata = table.metadata();
    let Some(snapshot) = metadata.current_snapshot() else { return Ok(Extent::All) };
    // A scan has the snapshot's schema, and a column may have been added or renamed since.
    let (then, now) = (snapshot.schema(metadata)?, metadata.current_schema());
    let name_then = |column: &SampleColumn| {
        let fields = now.as_struct().fields().iter();
        let field = fields
            .filter(|field| field.name.eq_ignore_ascii_case(&column.name))
            .max_by_key(|field| field.name == column.name)?;
        Some(then.field_by_id(field.id)?.name.clone())
    };
    let names: Vec<Option<String>> = out.request.columns.iter().map(name_then).collect();
    let mut planned = table.scan().select(names.iter().flatten()).build()?.plan_files().await?;
    // In the order of their paths' hashes, the files are shuffled the same way in every run.
    let (mut files, mut rows, mut is_all) = (BTreeMap::new(), 0_u64, true);
    while let Some(file) = planned.try_next().await? {
        rows = rows.saturating_add(file.record_count().unwrap_or(u64::MAX));
        files.insert((xxh3_64(file.data_file_path().as_bytes()), file.start()), file);
        is_all &= files.len() <= MOST_FILES || files.pop_last().is_none();
    }
    if files.values().any(|file| file.data_file_format() != DataFileFormat::Parquet) {
        return Ok(Extent::None);
    }
    let wanted = u64::from(out.request.rows);
    let is_whole = is_all && rows <= wanted || files.len() == 1;
    let extent = if is_whole { Extent::All } else { Extent::Spread };
    // Each of the first files gives the same share of its rows, so that a small one counts for little.
    // Later files make up for any rows that are still lacking.
    let size = |file: &FileScanTask| file.record_count().unwrap_or(wanted) as f64;
    let share = wanted as f64 / files.values().take(FEWEST_FILES).map(size).sum::<f64>().max(1.0);
    for file in files.into_values() {
        let quota = if is_whole { u64::MAX } else { (size(&file) * share).ceil() as u64 };
        let reader = table
            .reader_builder()
            .with_batch_size(BATCH_ROWS)
            .with_data_file_concurrency_limit(1)
            .build();
        let (mut batches, mut left) =
            (reader.read(stream::iter([Ok(file)]).boxed())?.stream(), quota);
        while left > 0
            && let Some(batch) = batches.try_next().await?
        {
            let count = left.min(batch.num_rows() as u64);
            left -= count;
            if !offer(&batch.slice(0, count as usize), &names, out)
                .map_err(|error| Error::Other(error.to_string()))?
            {
                return Ok(extent);
            }
        }
    }
    Ok(extent)
}

/// Says whether all the rows were taken.
fn offer(
    batch: &RecordBatch,
    names: &[Option<String>],
    out: &mut Current,
) -> Result<bool, arrow_schema::ArrowError> {
    let column = |(name, wanted): (&Option<String>, &SampleColumn)| match name
        .as_ref()
        .and_then(|name| batch.column_by_name(name))
    {
        Some(array) => texts(array, wanted.reading),
        None => Ok(vec![None; batch.num_rows()]),
    };
    let columns: Vec<_> =
        names.iter().zip(&out.request.columns).map(column).collect::<Result<_, _>>()?;
    Ok((0..batch.num_rows()).all(|row| {
        out.row(
            &mut columns
                .iter()
                .map(|column| column[row].as_deref().map(|text| Cell { text, whole_length: None })),
        )
    }))
}

fn texts(
    array: &ArrayRef,
    reading: Reading,
) -> Result<Vec<Option<String>>, arrow_schema::ArrowError> {
    let (nulls, options) = (array.logical_nulls(), FormatOptions::new());
    let formatter = (reading != Reading::Presence)
        .then(|| ArrayFormatter::try_new(array, &options))
        .transpose()?;
    let is_uuid = array.as_fixed_size_binary_opt().is_some_and(|bytes| bytes.value_length() == 16);
    let text = |row: usize| {
        let mut text = formatter
            .as_ref()
            .map(|formatter| formatter.value(row).try_to_string())
            .transpose()?
            .unwrap_or_default();
        if is_uuid && text.len() == 32 {
            [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
        }
        Ok(text)
    };
    (0..array.len())
        .map(|row| {
            nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| text(row)).transpose()
        })
        .collect()
}
