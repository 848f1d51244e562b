//! The plain data types that all other folders share. They do no I/O.

pub(crate) mod change;
pub(crate) mod clock;
pub(crate) mod defining_sql;
pub(crate) mod definition;
pub(crate) mod document;
pub(crate) mod entry_or_column;
pub(crate) mod insights;
pub(crate) mod key;
pub(crate) mod lease;
pub(crate) mod lineage;
pub(crate) mod link;
pub(crate) mod record;
pub(crate) mod run;
pub(crate) mod search_document;
pub(crate) mod sync;
pub(crate) mod trail;
pub(crate) mod unresolved;
