//! What one run of a connector may use.

use std::time::Duration;

use bytesize::ByteSize;
use wasmtime::ResourceLimiter;

use crate::failure::stop;

/// Bytes that one call may hand to the host.
pub(crate) const CALL_BYTES: usize = 32 << 20;
/// Handles of any kind that a connector may hold at once.
pub(crate) const HANDLES: usize = 1000;

/// The limits that a source can set.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Bytes in all of the connector's memories together.
    pub memory: u64,
    /// The whole run.
    pub timeout: Duration,
    /// Connecting and logging in.
    pub connect_timeout: Duration,
    /// One query, or one batch of its rows.
    pub query_timeout: Duration,
    /// One HTTP request, or the reply to what was last written to a TCP connection.
    pub request_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 256 << 20,
            timeout: Duration::from_secs(3600),
            connect_timeout: Duration::from_secs(10),
            query_timeout: Duration::from_secs(600),
            request_timeout: Duration::from_secs(30),
        }
    }
}

/// Sums a store's memories and tables. It traps where wasm would see a failed allocation, so that
/// the user is told which limit it was.
pub(crate) struct MemoryBudget {
    limit: u64,
    used: u64,
}

impl MemoryBudget {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, used: 0 }
    }

    fn spend(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes as u64);
        if self.used > self.limit {
            let limit = ByteSize(self.limit);
            return Err(stop(format!(
                "the connector was stopped at its memory limit of {limit} (`limits.memory`)"
            )));
        }
        Ok(true)
    }
}

impl ResourceLimiter for MemoryBudget {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.spend(desired.saturating_sub(current))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.spend(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }
}
