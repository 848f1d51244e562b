//! Writing. Each operation checks its caller's rights, and then runs the rules of `draft` in one
//! transaction.

pub(crate) mod addressing;
pub(crate) mod apply;
pub(crate) mod curate;
pub(crate) mod definer;
mod definitions;
pub(crate) mod documents;
mod insights;
mod jobs;
mod lineage;
mod permissions;
mod policy;
pub(crate) mod purge;
mod rename_group;
pub(crate) mod retention;
pub(crate) mod sync;
mod upgrade;
