//! Tributary's model, which is Dataplex's: names, entries, aspects, links, their types, and the
//! rules that need no stored state. It does no I/O.

mod address;
mod aspect;
mod cancel;
mod checked;
mod column;
mod column_identity;
mod contrast;
mod credentials;
mod descriptions;
mod diff;
mod dotted;
mod entry;
mod entry_id;
mod evidence;
mod filter;
mod generated;
mod glossary;
mod invalid;
mod join;
mod join_claims;
mod json_schema;
mod layers;
pub mod limits;
mod lineage;
mod links;
mod name;
mod narrowing;
mod open_lineage;
mod patch;
mod schema;
mod selector;
mod stream;
mod template;
mod time;
mod type_name;
mod types;

pub use address::{
    Address, AddressLink, Addressing, Described, Describes, Relation, Server, Spelling,
    default_port, listed_addresses, spelling, storage_location,
};
pub use aspect::{AspectData, AspectKey};
pub use cancel::{Cancel, Cause};
pub use checked::{CheckedEntry, CheckedLink, settle_fields};
pub use column::{ColumnPath, Columns};
pub use column_identity::{ColumnRename, FIELD_ID};
pub use contrast::{Contrast, Passage};
pub use credentials::mask_credentials;
pub use descriptions::{described_columns, rename_described_columns, with_descriptions};
pub use diff::{AspectChange, ChangeKind, ColumnChange, Diff, ValueChange};
pub use entry::{
    Ancestor, Aspect, AspectSource, Entry, EntryLink, EntryReference, EntrySource, ReferenceType,
};
pub use entry_id::EntryId;
pub use evidence::{
    Cell, ColumnStatistics, Extent, LoggedStatement, Reading, SampleColumn, SampleRequest,
    SampleSink, TableStatistics,
};
pub use filter::{Filter, Verdict};
pub use generated::{PersonalData, SampleQuery, Sensitivity, withhold_values};
pub use glossary::{GlossaryKind, GlossaryName};
pub use invalid::{Invalid, nearest, read_json};
pub use join::{InferenceSource, Join, JoinSide};
pub use join_claims::{ColumnPairs, DirectedJoin, JoinClaims, JoinVerdict};
pub use json_schema::Time;
pub use layers::{Description, Descriptions, Layer, Owner, TextFormat, Writer, merge_layers};
pub use lineage::{ColumnEdge, EdgeKind, LineageClaim, OriginKind};
pub use links::{Claim, Derived, LinkAspects, LinkEnd};
pub use name::{EntryName, GroupKind, GroupName, Home, LinkName, SourceName};
pub use narrowing::TypeChange;
pub use open_lineage::{Dataset, DatasetRole, Flow, JobGraph, JobName, LineageEvent, ObservedJob};
pub use patch::{AspectInput, EntryInput, KeyPattern, LinkInput, Mask, MaskInput, SourceInput};
pub use schema::{Field, KeyFields, Schema};
pub use selector::{Selector, Target};
pub use stream::{
    Finding, Fingerprint, Level, LinkTarget, Mark, ReportedAspect, ReportedEntry, ReportedLink,
    Sink, Status, Stopped, Subject,
};
pub use template::{Annotations, Constraints, EnumValue, FieldType, Template};
pub use time::utc_time;
pub use type_name::{TypeKind, TypeName};
pub use types::{
    AspectType, ColumnRule, DataClassification, Definition, EndRule, EntryGroup, EntryType,
    LinkType, Placement, Role, Types,
};
