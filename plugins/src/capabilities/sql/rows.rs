//! Batches of rows, and a spool of them for drivers that can't hold several results open.

use std::io::{Read, Seek, Write};

use tempfile::SpooledTempFile;

use super::fault::SqlFault;
use crate::bindings::wit::sql::Rows;
use crate::bindings::wit::types::Error;

const MAX_BATCH_BYTES: usize = 64 << 20;
/// A spool ends a batch once it has this many bytes.
const FULL_BATCH_BYTES: usize = 1 << 20;
const SPOOL_BYTES_IN_MEMORY: usize = 2 << 20;
const MAX_SPOOL_BYTES: u64 = 4 << 30;
/// Each batch counts for this much more than its size, so that the number of batches is bounded too.
const BATCH_OVERHEAD_BYTES: usize = 256;
const NULL_LENGTH: i32 = -1;

/// Rows as the connector gets them: one text, and the length of each cell in it.
pub(super) struct RowBatch {
    rows: Rows,
}

impl RowBatch {
    pub(super) fn new() -> Self {
        Self { rows: Rows { width: 0, text: String::new(), lengths: Vec::new() } }
    }

    pub(super) fn push(
        &mut self,
        cells: impl Iterator<Item = Option<impl AsRef<str>>>,
    ) -> Result<(), SqlFault> {
        let Rows { width, text, lengths } = &mut self.rows;
        *width = 0;
        for cell in cells {
            let cell = cell.as_ref().map(AsRef::as_ref);
            let bytes = text.len() + size_of_val(&lengths[..]) + cell.map_or(0, str::len);
            if bytes > MAX_BATCH_BYTES {
                let mebibytes = MAX_BATCH_BYTES >> 20;
                let why = format!("a batch of rows is over the limit of {mebibytes} MiB");
                return Err(Error::Other(why).into());
            }
            text.push_str(cell.unwrap_or_default());
            lengths.push(cell.map_or(NULL_LENGTH, |cell| cell.len() as i32));
            *width += 1;
        }
        Ok(())
    }

    pub(super) fn row_count(&self) -> usize {
        self.rows.lengths.len().checked_div(self.rows.width as usize).unwrap_or(0)
    }

    /// `None` if it is empty.
    pub(super) fn finish(self) -> Option<Rows> {
        (!self.rows.lengths.is_empty()).then_some(self.rows)
    }
}

fn failed(error: impl std::fmt::Display) -> SqlFault {
    Error::Other(format!("a query's rows can't be kept in temporary storage: {error}")).into()
}

/// A whole result, in memory if it is small and otherwise in a temporary file.
pub(super) struct RowSpool {
    file: SpooledTempFile,
    /// The encoded size of each batch in the file that has not been read.
    sizes: std::collections::VecDeque<usize>,
    bytes: u64,
    /// The last batch, which is never written to the file.
    batch: RowBatch,
    batch_rows: usize,
}

impl RowSpool {
    pub(super) fn new(batch_rows: u32) -> Self {
        let file = tempfile::spooled_tempfile(SPOOL_BYTES_IN_MEMORY);
        Self {
            file,
            sizes: Default::default(),
            bytes: 0,
            batch: RowBatch::new(),
            batch_rows: batch_rows as usize,
        }
    }

    pub(super) fn push(
        &mut self,
        cells: impl Iterator<Item = Option<impl AsRef<str>>>,
    ) -> Result<(), SqlFault> {
        self.batch.push(cells)?;
        let is_full = self.batch.row_count() >= self.batch_rows
            || self.batch.rows.text.len() >= FULL_BATCH_BYTES;
        if !is_full {
            return Ok(());
        }
        let full = std::mem::replace(&mut self.batch, RowBatch::new());
        let encoded = postcard::to_stdvec(&full.rows).map_err(failed)?;
        self.bytes += (encoded.len() + BATCH_OVERHEAD_BYTES) as u64;
        if self.bytes > MAX_SPOOL_BYTES {
            let gibibytes = MAX_SPOOL_BYTES >> 30;
            return Err(failed(format_args!("they are over the limit of {gibibytes} GiB")));
        }
        self.sizes.push_back(encoded.len());
        self.file.write_all(&encoded).map_err(failed)
    }

    /// Ends the writing, and readies the spool to be read.
    pub(super) fn finish(mut self) -> Result<Self, SqlFault> {
        self.file.rewind().map_err(failed)?;
        Ok(self)
    }

    pub(super) fn next(&mut self) -> Result<Option<Rows>, SqlFault> {
        let Some(size) = self.sizes.pop_front() else {
            return Ok(std::mem::replace(&mut self.batch, RowBatch::new()).finish());
        };
        let mut encoded = vec![0; size];
        self.file.read_exact(&mut encoded).map_err(failed)?;
        postcard::from_bytes(&encoded).map(Some).map_err(failed)
    }
}
