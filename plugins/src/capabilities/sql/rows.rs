//! Batches of rows, and a spool of them for drivers that can't hold several results open.

use std::io::{Read, Seek, Write};

use tempfile::SpooledTempFile;

use super::Fault;
use crate::wit::sql::Rows;
use crate::wit::types::Error;

const BATCH_BYTES: usize = 64 << 20;
/// Where rows come one by one, a batch ends once it has this many bytes.
const FULL_BYTES: usize = 1 << 20;
const SPOOL_IN_MEMORY: usize = 2 << 20;
const SPOOL_BYTES: u64 = 4 << 30;

pub(super) struct Batch(Rows);

impl Batch {
    pub(super) fn new() -> Self {
        Self(Rows { width: 0, text: String::new(), lengths: Vec::new() })
    }

    pub(super) fn push(
        &mut self,
        cells: impl Iterator<Item = Option<impl AsRef<str>>>,
    ) -> Result<(), Fault> {
        let Rows { width, text, lengths } = &mut self.0;
        *width = 0;
        for cell in cells {
            let cell = cell.as_ref().map(AsRef::as_ref);
            if text.len() + 4 * lengths.len() + cell.map_or(0, str::len) > BATCH_BYTES {
                return Err(Error::Other(format!(
                    "a batch of rows is over the limit of {} MiB",
                    BATCH_BYTES >> 20
                ))
                .into());
            }
            text.push_str(cell.unwrap_or_default());
            lengths.push(cell.map_or(-1, |cell| cell.len() as i32));
            *width += 1;
        }
        Ok(())
    }

    pub(super) fn rows(&self) -> usize {
        self.0.lengths.len().checked_div(self.0.width as usize).unwrap_or(0)
    }

    pub(super) fn finish(self) -> Option<Rows> {
        (!self.0.lengths.is_empty()).then_some(self.0)
    }
}

fn failed(error: impl std::fmt::Display) -> Fault {
    Error::Other(format!("a query's rows can't be kept in temporary storage: {error}")).into()
}

/// A whole result, in memory if it is small and otherwise in a temporary file.
pub(super) struct Spool {
    file: SpooledTempFile,
    sizes: std::collections::VecDeque<usize>,
    bytes: u64,
    batch: Batch,
    batch_rows: usize,
}

impl Spool {
    pub(super) fn new(batch_rows: u32) -> Self {
        let file = tempfile::spooled_tempfile(SPOOL_IN_MEMORY);
        Self {
            file,
            sizes: Default::default(),
            bytes: 0,
            batch: Batch::new(),
            batch_rows: batch_rows as usize,
        }
    }

    pub(super) fn push(
        &mut self,
        cells: impl Iterator<Item = Option<impl AsRef<str>>>,
    ) -> Result<(), Fault> {
        self.batch.push(cells)?;
        if self.batch.rows() < self.batch_rows && self.batch.0.text.len() < FULL_BYTES {
            return Ok(());
        }
        let Rows { width, text, lengths } = std::mem::replace(&mut self.batch, Batch::new()).0;
        let encoded = postcard::to_stdvec(&(width, text, lengths)).map_err(failed)?;
        self.bytes += (encoded.len() + 256) as u64;
        if self.bytes > SPOOL_BYTES {
            return Err(failed(format_args!(
                "they are over the limit of {} GiB",
                SPOOL_BYTES >> 30
            )));
        }
        self.sizes.push_back(encoded.len());
        self.file.write_all(&encoded).map_err(failed)
    }

    /// Ends the writing, and readies the spool to be read.
    pub(super) fn finish(mut self) -> Result<Self, Fault> {
        self.file.rewind().map_err(failed)?;
        Ok(self)
    }

    pub(super) fn next(&mut self) -> Result<Option<Rows>, Fault> {
        let Some(size) = self.sizes.pop_front() else {
            return Ok(std::mem::replace(&mut self.batch, Batch::new()).finish());
        };
        let mut encoded = vec![0; size];
        self.file.read_exact(&mut encoded).map_err(failed)?;
        let (width, text, lengths) = postcard::from_bytes(&encoded).map_err(failed)?;
        Ok(Some(Rows { width, text, lengths }))
    }
}
