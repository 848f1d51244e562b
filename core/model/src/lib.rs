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
mod glossary;
mod invalid;
mod join;
mod layers;
pub mod limits;
mod links;
mod name;
mod patch;
mod schema;
mod selector;
mod stream;
mod template;
mod type_name;
mod types;

pub use aspect::{AspectData, AspectKey};
pub use checked::{CheckedEntry, CheckedLink, settle_fields};
pub use column::{ColumnPath, Columns};
pub use diff::{AspectChange, ChangeKind, ColumnChange, Diff, ValueChange};
pub use entry::{
    Ancestor, Aspect, AspectSource, Entry, EntryLink, EntryReference, EntrySource, ReferenceType,
};
pub use entry_id::EntryId;
pub use filter::{Filter, Verdict};
pub use glossary::{GlossaryKind, GlossaryName};
pub use invalid::{Invalid, nearest, read_json};
pub use join::{Join, JoinSide};
pub use layers::{Description, Layer, Owner, Writer};
pub use links::{Claim, Derived, LinkAspects, LinkEnd};
pub use name::{EntryName, GroupKind, GroupName, Home, LinkName, SourceName};
pub use patch::{AspectInput, EntryInput, KeyPattern, LinkInput, Mask, SourceInput};
pub use schema::{Field, KeyFields, Schema};
pub use selector::{Selector, Target};
pub use stream::{
    Finding, Fingerprint, Level, Mark, ReportedAspect, ReportedEntry, ReportedLink, Sink, Status,
    Stopped, Subject,
};
pub use template::{Annotations, Constraints, EnumValue, FieldType, Template};
pub use type_name::{TypeKind, TypeName};
pub use types::{
    AspectType, ColumnRule, DataClassification, Definition, EndRule, EntryGroup, EntryType,
    LinkType, Placement, Role, Types,
};
