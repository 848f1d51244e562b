//! The catalog: its operations, the rules that need stored state, search and the change log.
//!
//! Every write loads a snapshot into a draft, applies pure rules to it, and hands the store the
//! resulting write set. Only the `sqlite` module knows SQL.

mod catalog;
mod change;
mod curate;
mod draft;
mod error;
mod export;
mod lock;
mod purge;
mod read;
mod record;
mod resolve;
mod run;
mod search;
mod sqlite;
mod sync;
mod writer;

pub use catalog::Catalog;
pub use change::{Change, Detail, Resource};
pub use draft::{Applied, Outcome};
pub use error::Error;
pub use purge::{Doomed, Purge, Purged};
pub use read::{Details, Reader, SourceSummary, Summary};
pub use resolve::Found;
pub use run::{EntryCounts, LinkCounts, RunReport, RunStatus, Warning};
pub use search::Hit;
pub use sync::{Holder, Listed, SourceSync, Successor};
pub use writer::Pending;
