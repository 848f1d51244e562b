//! Addresses: which entry has which, and which entry a link by address or a `describes` means.
//!
//! What an address resolves to depends only on what is stored, never on the order of writes. So
//! each write updates the index, and the entries that look for a changed address are resolved again.

pub(crate) mod addressed;
mod explain;
pub(crate) mod finder;
pub(crate) mod index;
mod matching;
