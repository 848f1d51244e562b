//! The `Catalog` handle, and what it takes to share a store: connections for readers, the one
//! writer, and locks between processes. `read`, `write` and `transfer` add the operations.

pub(crate) mod catalog;
mod daemons;
mod definitions;
mod lease;
pub(crate) mod lock;
pub(crate) mod pool;
pub(crate) mod queue;
pub(crate) mod writer;
