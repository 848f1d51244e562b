//! Who may do what. A handle that acts for a caller checks each operation against the caller's
//! rights, and its readers see only what the caller may.

pub(crate) mod author;
mod definitions;
pub(crate) mod permission;
pub(crate) mod policy;
pub(crate) mod rights;
pub(crate) mod roles;
mod writes;
