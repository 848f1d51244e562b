//! What Tributary does with a configuration.
//!
//! Each door (the terminal, the REST API, the console, Flight and MCP) parses a request, calls a
//! method of [`Service`], and renders the result. The rules and the permission checks are here, or
//! in the catalog beneath. A [`Daemon`] adds what outlasts a request: schedules, jobs and feeds.
//!
//! Each module imports only from those above it in this table.
//!
//! | Module | Its job |
//! |---|---|
//! | `error`, `mutex`, `names`, `text_file` | The error type, and small things that all share |
//! | `schedule`, `receiver` | When work is due, and where a feed delivers to |
//! | `config` | Reading `catalog.toml` |
//! | `starter` | Writing a first `catalog.toml`, and adding a source to one |
//! | `sources` | Loading a source's connector, and running it once |
//! | `daemon` | The state that a daemon's requests and threads share |
//! | `service` | [`Service`], the handle that every door calls |
//! | `lookup`, `context` | Finding what a person names, and what a language model should know of it |
//! | `curation`, `links`, `transfer` | People's writes, imports and exports |
//! | `lineage_events` | Taking in the events of OpenLineage |
//! | `feeds`, `declarations`, `check` | Feeds; applying and checking the configuration |
//! | `insights`, `sync` | Running insights, and keeping them current; syncs and pushes |
//! | `operations`, `jobs`, `scans` | The resources whose work outlasts a request |
//! | `access`, `metrics` | Tokens, sessions and policies; what Prometheus is told |
//! | `upgrade`, `upkeep` | Converting older stores' documents; rename, purge, verify, backup and migrate |
//! | `background` | Starting a daemon, and what it does without being asked |

mod access;
mod background;
mod check;
mod config;
mod context;
mod curation;
mod daemon;
mod declarations;
mod error;
mod feeds;
mod insights;
mod jobs;
mod lineage_events;
mod links;
mod lookup;
mod metrics;
mod mutex;
mod names;
mod operations;
mod receiver;
mod scans;
mod schedule;
mod service;
mod sources;
mod starter;
mod sync;
mod text_file;
mod transfer;
mod upgrade;
mod upkeep;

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
pub use lineage_events::RefusedEvent;
pub use operations::Operation;
pub use receiver::{FeedSettings, FeedTarget};
pub use scans::{
    ColumnProfile, Documentation, DocumentationPart, DocumentationSpec, FoundJoin, JobTimes,
    JoinedColumns, Lengths, Numbers, ProfileMode, ProfileSpec, RequestedInsights, Scan, ScanJob,
    ScanResult, ScanSettings, ScanSpec, TableProfile, TopValue, Trigger,
};
pub use service::Service;
pub use sources::{PreparedSource, ReadySource};
pub use starter::{DbtStart, Started, WarehouseChoice, start_configuration};
pub use sync::{
    Affected, Breakage, BreakingChange, ConfigurationProblem, Preview, SourceOutcome, SourceRun,
    SourceState, SourceStatus, SyncOptions, Synced, Watch, owners_of, source_resource, unwatched,
};
pub use text_file::{read_encoded, read_text};
pub use upkeep::Moved;
