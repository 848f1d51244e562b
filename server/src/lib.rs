//! A daemon's doors: Dataplex's REST API, the web console, Arrow Flight, MCP, OpenLineage, and
//! commands that are sent with `--server`. Each parses a request, calls the service, and renders
//! the result.

mod api;
mod commands;
mod console;
mod flight;
mod http;
mod mcp;
mod open_lineage;
mod serve;

pub use commands::{Attachment, Channel, CommandRequest, CommandRunner, RemoteCommand};
pub use mcp::{serve_mcp, use_tool};
pub use serve::{Ports, serve};
