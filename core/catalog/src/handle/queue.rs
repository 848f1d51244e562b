//! Bounds on how long people's writes wait for the writer, and on how many wait at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use crate::error::{Error, Result};

/// How a handle's writes wait while others hold the store, as during a large import.
#[derive(Debug, Clone, Copy)]
pub struct WriteLimits {
    /// A write that has not begun by then is dropped.
    pub deadline: Option<Instant>,
    /// A write is refused if this many are waiting already.
    pub most_waiting: usize,
}

/// Counts the writes that wait under [`WriteLimits`].
#[derive(Default)]
pub(crate) struct WaitingWrites(AtomicUsize);

/// Counts as a waiting write until it is dropped.
pub struct WaitingWrite<'a>(&'a WaitingWrites);

impl WaitingWrites {
    pub(crate) fn count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn add(&self, most: usize) -> Result<WaitingWrite<'_>> {
        let others = self.0.fetch_add(1, Ordering::Relaxed);
        let write = WaitingWrite(self);
        if others >= most {
            let why = format!("{most} writes are waiting for the store, which is the limit");
            return Err(Error::Busy(why));
        }
        Ok(write)
    }
}

impl Drop for WaitingWrite<'_> {
    fn drop(&mut self) {
        let WaitingWrite(WaitingWrites(count)) = self;
        count.fetch_sub(1, Ordering::Relaxed);
    }
}
