//! The catalog: its operations, the rules that need stored state, search and the change log.
//!
//! Every write loads what it touches into a draft, applies pure rules to it, and hands the store the
//! resulting write set. Each module imports only from those above it in this table.
//!
//! | Module | Its job |
//! |---|---|
//! | `error`, `mutex` | The error type, and locking a mutex |
//! | `data` | The plain data types that all share |
//! | `access` | Roles, policies, and what a caller may do |
//! | `store` | Rows in SQLite or PostgreSQL. No other module knows SQL |
//! | `index` | The search index |
//! | `addresses` | Which entry an address means |
//! | `draft` | The rules of every write |
//! | `handle` | [`Catalog`]: connections, the one writer, and locks between processes |
//! | `read` | [`Reader`]: every read, search and feeds among them |
//! | `write` | Every write: people's, a sync's, and those of insights |
//! | `transfer` | Import, export, backup and migration |
//! | `open`, `verify` | Opening a catalog, and checking a whole store |

mod access;
mod addresses;
mod data;
mod draft;
mod error;
mod handle;
mod index;
mod mutex;
mod open;
mod read;
mod store;
#[cfg(test)]
mod tests;
mod transfer;
mod verify;
mod write;

pub use access::permission::{Permission, Verb};
pub use access::policy::Policy;
pub use access::rights::{Caller, Rights};
pub use access::roles::Role;
pub use data::change::{Change, Detail, Resource};
pub use data::clock::unless_future;
pub use data::defining_sql::{NameDigest, SqlTable, StaleSql, TracedSql};
pub use data::definition::{DatedDefinition, Defined, Origin};
pub use data::document::{Document, SESSIONS};
pub use data::entry_or_column::EntryOrColumn;
pub use data::insights::{
    EntryFindings, EvidenceKind, InsightsState, JoinFindings, OutdatedGroup, OutlineEntry,
    Published, Revision, StudiedEntry,
};
pub use data::lease::LiveLease;
pub use data::lineage::{
    Direction, Edge, EdgeOrigin, Lineage, LineageFindings, LineageQuery, NamedEnd, NamedLink,
};
pub use data::run::{EntryCounts, LinkCounts, RunReport, RunStatus, Warning};
pub use data::sync::{LiveEntry, StableIdOwner, StableIdOwners, Successor};
pub use data::unresolved::UnresolvedLink;
pub use draft::dormant::MovedCuration;
pub use draft::glossary::GlossaryPart;
pub use draft::patch::{EntryPatch, Presence};
pub use draft::{AppliedBatch, Outcome};
pub use error::Error;
pub use handle::catalog::Catalog;
pub use handle::lock::{Lock, source_lease};
pub use handle::queue::{WaitingWrite, WriteLimits};
pub use handle::writer::Pending;
pub use read::dormant::DormantCuration;
pub use read::entry::Details;
pub use read::feed::event::{ChangeEvent, ChangedColumn, Subject};
pub use read::feed::filter::ChangeFilter;
pub use read::feed::{ChangePage, Since};
pub use read::glossary::{GlossaryItem, glossary_id};
pub use read::joins::{Network, RejectedJoin, TableJoin};
pub use read::lineage::explorer::{LineageExplorer, LineageStep};
pub use read::listing::Within;
pub use read::mention::Mention;
pub use read::reader::Reader;
pub use read::resolve::Found;
pub use read::search::query::{Counts, Cursor, Dialect, Facets, Hit, Order, Query, Results};
pub use read::sources::SourceSummary;
pub use read::summary::Summary;
pub use read::sweep::Selection;
pub use store::location::{Location, PostgresLogin};
pub use transfer::export::dataplex::LeftOut;
pub use transfer::export::job::ExportScope;
pub use transfer::glossary_sheet::{SheetReport, SheetRow};
pub use transfer::import::file::ImportFile;
pub use transfer::import::request::{Import, ImportMode, Imported};
pub use transfer::import::scope::ImportScope;
pub use verify::Verified;
pub use write::apply::{Declarations, DeclaredPart, Reconciled};
pub use write::documents::Documents;
pub use write::purge::{Purge, Purged, PurgedEntry};
pub use write::retention::{Expired, RetentionCutoffs};
pub use write::sync::{SourceSync, SqlGroup};
