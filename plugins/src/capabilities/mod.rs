//! The host's side of the WIT, with one module for each capability that a connector may import.

mod emit;
pub(crate) mod evidence;
pub(crate) mod files;
pub(crate) mod http;
pub(crate) mod iceberg;
mod log;
mod secrets;
pub(crate) mod sql;
mod state;
pub(crate) mod tcp;
