//! Reading. Every read is a method of `Reader`, which sees one snapshot as its caller may.

pub(crate) mod ambiguity;
mod asset;
pub(crate) mod definitions;
mod documents;
pub(crate) mod dormant;
pub(crate) mod entry;
pub(crate) mod feed;
pub(crate) mod glossary;
mod history;
mod insights;
pub(crate) mod joins;
pub(crate) mod lineage;
pub(crate) mod listing;
pub(crate) mod mention;
mod policy;
pub(crate) mod reader;
pub(crate) mod render;
pub(crate) mod resolve;
mod runs;
pub(crate) mod search;
pub(crate) mod sources;
pub(crate) mod summary;
pub(crate) mod sweep;
mod unresolved;
