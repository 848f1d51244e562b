//! What Tributary does with a configuration.
//!
//! Each door (the terminal, the REST API, the console, Flight and MCP) parses a request, calls a
//! method of [`Service`], and renders the result. The rules and the permission checks are here, or
//! in the catalog beneath. A [`Daemon`] adds what outlasts a request: schedules, jobs and feeds.
//!
//! The modules stand in layers, and each imports only from the layers before its own.

// Plain values, and the configuration.
mod config;
mod error;
mod mutex;
mod names;
mod receiver;
mod schedule;
mod text_file;

// Running a source's connector, and the state of a daemon.
mod daemon;
mod sources;

// The handle that every door calls.
mod service;

// What a door can ask of it.
mod access;
mod check;
mod context;
mod curation;
mod declarations;
mod feeds;
mod insights;
mod jobs;
mod links;
mod lookup;
mod metrics;
mod operations;
mod scans;
mod sync;
mod transfer;
mod upgrade;
mod upkeep;

// What a daemon does by itself.
mod background;

pub use access::SESSION_LIFE;
pub use check::{Checked, CheckedSource};
pub use config::{
    Config, ConnectorLocation, ConnectorRef, RequestLimits, SourceAccess, StartSettings,
    listen_address,
};
pub use context::ContextRequest;
pub use curation::{LabelEdits, may_write_aspect};
pub use daemon::{Daemon, FeedHealth, JobState, SyncProgress};
pub use declarations::declare;
pub use error::{Error, ErrorKind, Result};
pub use feeds::{Feed, FeedState, FeedStatus, NewFeed};
pub use insights::{Refreshed, ScheduledInsights};
pub use jobs::{
    ExportJob, ImportCounts, ImportJob, ImportJobScope, Job, JobResult, JobSpec, SyncMode,
};
pub use operations::Operation;
pub use receiver::{FeedSettings, FeedTarget};
pub use scans::{
    ColumnProfile, Documentation, DocumentationPart, DocumentationSpec, FoundJoin, JobTimes,
    JoinedColumns, Lengths, Numbers, ProfileMode, ProfileSpec, RequestedInsights, Scan, ScanJob,
    ScanResult, ScanSettings, ScanSpec, TableProfile, TopValue, Trigger,
};
pub use service::Service;
pub use sources::{PreparedSource, ReadySource};
pub use sync::{
    ConfigurationProblem, Preview, SourceOutcome, SourceRun, SourceState, SourceStatus,
    SyncOptions, Synced, Watch, source_resource, unwatched,
};
pub use text_file::{read_encoded, read_text};
pub use upkeep::Moved;
