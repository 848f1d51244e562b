//! Tributary's model, which is Dataplex's: names, entries, aspects, links, their types, and the
//! rules that need no stored state. It does no I/O.

mod aspect;
mod checked;
mod column;
mod diff;
mod dotted;
mod entry;
mod entry_id;
mod filter;
mod invalid;
mod layers;
pub mod limits;
mod links;
mod name;
mod schema;
mod selector;
mod stream;
mod template;
mod types;

pub use aspect::{AspectData, AspectKey};
pub use checked::{CheckedEntry, CheckedLink};
pub use column::{ColumnPath, Columns};
pub use diff::{AspectChange, ChangeKind, ColumnChange, Diff, ValueChange};
pub use entry::{Aspect, Entry, EntryLink, EntryReference, EntrySource, ReferenceType};
pub use entry_id::EntryId;
pub use filter::{Filter, Verdict};
pub use invalid::{Invalid, nearest};
pub use layers::{Description, Layer, Owner, Writer};
pub use links::{Claim, Derived, Join, JoinSide, LinkAspects, LinkEnd};
pub use name::{EntryName, GroupName, SourceName, TypeName};
pub use schema::{Field, KeyFields, Schema};
pub use selector::{Selector, Target};
pub use stream::{
    Finding, Fingerprint, Level, Mark, ReportedAspect, ReportedEntry, ReportedLink, Sink, Status,
    Stopped, Subject,
};
pub use types::{AspectType, EntryType, LinkType, Role, Types};
