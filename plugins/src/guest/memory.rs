//! The limit on the memory of a sandboxed connector.

use bytesize::ByteSize;
use wasmtime::ResourceLimiter;

use crate::failure::stop;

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
