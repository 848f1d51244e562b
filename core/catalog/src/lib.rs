//! The catalog: its operations, the rules that need stored state, search and the change log.
//!
//! Every write loads a snapshot into a draft, applies pure rules to it, and hands the store the
//! resulting write set. Only the `store` module knows SQL.

mod access;
mod apply;
mod catalog;
mod change;
mod curate;
mod define;
mod documents;
mod dormant;
mod draft;
mod error;
mod export;
mod feed;
mod glossary;
mod import;
mod insights;
mod joins;
mod lease;
mod listing;
mod location;
mod lock;
mod manage;
mod mention;
mod past;
mod pool;
mod purge;
mod queue;
mod read;
mod record;
mod resolve;
mod retention;
mod run;
mod search;
mod store;
mod sweep;
mod sync;
mod trail;
mod transfer;
mod upgrade;
mod verify;
mod writer;

pub use access::{Caller, Permission, Policy, Rights, Role, Verb};
pub use apply::{Declarations, DeclaredPart, Reconciled};
pub use catalog::Catalog;
pub use change::{Change, Detail, Resource, unless_future};
pub use define::{Defined, Origin};
pub use documents::{Document, Documents, SESSIONS};
pub use dormant::DormantCuration;
pub use draft::{
    Applied, EntryOrColumn, EntryPatch, GlossaryPart, MovedCuration, Outcome, Presence,
};
pub use error::Error;
pub use export::{ExportScope, LeftOut};
pub use feed::{ChangeEvent, ChangeFilter, ChangePage, ChangedColumn, Since, Subject};
pub use glossary::{GlossaryItem, SheetReport, SheetRow, glossary_id};
pub use import::{Import, ImportFile, ImportMode, ImportScope, Imported};
pub use insights::{
    EntryFindings, EvidenceKind, JoinFindings, OutdatedGroup, Outlined, Published, Revision,
    Standing, Studied,
};
pub use joins::{Joining, Network, RejectedJoin};
pub use lease::Leased;
pub use listing::Within;
pub use location::{Location, PostgresLogin};
pub use lock::{Lock, source_lease};
pub use manage::Dated;
pub use mention::Mention;
pub use purge::{Doomed, Purge, Purged};
pub use queue::WriteLimits;
pub use read::{Details, Reader, SourceSummary, Summary};
pub use resolve::Found;
pub use retention::{Expired, Horizons};
pub use run::{EntryCounts, LinkCounts, RunReport, RunStatus, Warning};
pub use search::{Counts, Cursor, Dialect, Facets, Hit, Order, Query, Results};
pub use sweep::Selection;
pub use sync::{Holder, Holders, Listed, SourceSync, Successor};
pub use verify::Verified;
pub use writer::Pending;
