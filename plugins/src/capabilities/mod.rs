//! The host's side of the WIT, with one module for each capability that a connector may import.
//!
//! A host call returns two layers of `Result`. The outer error ends the run. The inner one goes to
//! the connector, which may handle it and go on.

mod emit;
mod entry_id;
mod evidence;
mod files;
mod http;
mod iceberg;
mod log;
mod secrets;
mod sql;
mod state;
mod tcp;
