//! What a metadata job is asked to do, and what it did.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_model::GroupName;

/// What a metadata job does.
#[derive(Clone, Serialize, Deserialize)]
pub enum JobSpec {
    /// It reads files into the catalog.
    Import(ImportJob),
    /// It writes entries to a file.
    Export(ExportJob),
}

/// An import, as it was asked for.
#[derive(Clone, Serialize, Deserialize)]
pub struct ImportJob {
    /// Its files, as a `gs://` path under `serve.jobs_dir`.
    pub source_uri: String,
    /// When they were made. It is only kept.
    pub source_create_time: Option<Timestamp>,
    /// What it may write.
    pub scope: ImportJobScope,
    /// How entries are written; incrementally, by default.
    pub entry_mode: Option<SyncMode>,
    /// How aspects are written, which can only be incrementally.
    pub aspect_mode: Option<SyncMode>,
    /// Whether a debug log was asked for. It is only kept.
    pub logs_debug: Option<bool>,
    /// Whether to go ahead even if most of the entries in scope would be removed.
    pub allow_mass_delete: Option<bool>,
}

/// The full names of what an import may write.
#[derive(Clone, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct ImportJobScope {
    pub entry_groups: Vec<GroupName>,
    pub entry_types: Vec<String>,
    pub aspect_types: Vec<String>,
    pub glossaries: Vec<String>,
    pub link_types: Vec<String>,
    /// The projects whose entries its links may refer to.
    pub referenced_projects: Vec<String>,
}

/// How an import treats what is stored.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SyncMode {
    /// What the files lack is removed.
    Full,
    /// What the files lack stays.
    Incremental,
    /// Entries must exist, and only their aspects are written.
    None,
}

/// An export, as it was asked for. It is of the whole catalog, of some projects or of some groups.
#[derive(Clone, Serialize, Deserialize)]
pub struct ExportJob {
    /// Its folder, as a `gs://` path under `serve.jobs_dir`.
    pub output_uri: String,
    /// Whether it is of the whole catalog.
    pub is_of_everything: bool,
    /// The projects that it is of.
    pub projects: Vec<String>,
    /// The groups that it is of.
    pub entry_groups: Vec<GroupName>,
    /// Only entries of these types, if any is named.
    pub entry_types: Vec<String>,
    /// Only entries with aspects of these types, if any is named.
    pub aspect_types: Vec<String>,
}

/// What a metadata job did.
#[derive(Clone, Serialize, Deserialize)]
pub enum JobResult {
    /// What an import changed.
    Imported(ImportCounts),
    /// How many entries an export wrote.
    Exported(u64),
}

/// What became of an import's entries and links.
#[derive(Clone, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct ImportCounts {
    pub created_entries: u64,
    pub updated_entries: u64,
    pub deleted_entries: u64,
    pub unchanged_entries: u64,
    pub recreated_entries: u64,
    pub created_links: u64,
    pub deleted_links: u64,
    pub unchanged_links: u64,
}
