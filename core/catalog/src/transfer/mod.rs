//! Moving a catalog's content in bulk: import, export, backup and migration.

mod copy;
pub(crate) mod export;
pub(crate) mod glossary_sheet;
pub(crate) mod import;
mod migrate;
