//! The daemon: it runs sources and scans on their schedules, delivers feeds, and serves the catalog
//! as Dataplex's REST API, a web console, Arrow Flight and MCP. It knows neither `catalog.toml` nor the sandbox;
//! both reach it through a [`Setup`].

mod api;
mod console;
mod context;
mod daemon;
mod feeds;
mod flight;
mod http;
mod mcp;
mod metrics;
mod schedule;
mod session;
mod setup;

pub use daemon::{Ports, ServeError, serve};
pub use feeds::{
    Courier, DeclaredFeed, FeedTarget, Post, SigningKey, declare_feeds, rename_source,
};
pub use mcp::{serve_mcp, use_tool};
pub use schedule::Schedule;
pub use session::{Attachment, Channel, CommandRequest, Session};
pub use setup::{
    Limits, Principal, Pushed, Retention, ScanOrder, Settings, Setup, SourceSettings, SyncOrder,
    TlsFiles,
};

/// No holder leaves what it guards half changed, so a panic elsewhere is no reason to stop.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
