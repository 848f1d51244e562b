//! The stored report of one sync of one source.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tributary_model::{EntryId, SourceName, Time};

use super::unresolved::UnresolvedLink;

/// A report lists this many warnings, and counts the rest.
const WARNINGS_KEPT: usize = 100;
/// It names this many of the entries that were held back.
const HELD_BACK_NAMED: usize = 100;
const MESSAGE_CHARACTERS: usize = 2000;

/// What one sync of one source did.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunReport {
    /// Its number in the catalog.
    pub id: i64,
    /// Its source.
    pub source: SourceName,
    /// How it ended.
    pub status: RunStatus,
    /// When it began.
    #[schemars(with = "Time")]
    pub start_time: Timestamp,
    /// When it ended, if it did.
    #[schemars(with = "Option<Time>")]
    pub end_time: Option<Timestamp>,
    /// Who asked the daemon for it, if anyone did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_by: Option<String>,
    /// What became of entries.
    pub entries: EntryCounts,
    /// What became of links.
    pub links: LinkCounts,
    /// The part of `links` that has an end in another source or group.
    #[serde(default, skip_serializing_if = "LinkCounts::is_empty")]
    pub links_across: LinkCounts,
    /// The first of the source's links by address that do not show.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unresolved: Vec<UnresolvedLink>,
    /// The first of the source's views and models whose SQL can't be followed in full, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unfollowed: Vec<Warning>,
    /// How many more there are.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub more_unfollowed: u64,
    /// Why it failed, or why it held back its removals.
    pub error: Option<String>,
    /// The dotted names of the first entries that the guard kept, though they are gone from the source.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held_back: Vec<String>,
    /// Its first warnings.
    pub warnings: Vec<Warning>,
    /// How many more there were.
    pub more_warnings: u64,
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    /// It has not.
    Running,
    /// The catalog matches the source.
    Succeeded,
    /// Something was unreadable or refused, or removals were held back.
    Partial,
    /// It stopped with an error, and removed nothing.
    Failed,
    /// Its process died, or was stopped.
    Interrupted,
    /// A person stopped it, and it removed nothing.
    Cancelled,
}

/// Entries by what a run did with them.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "camelCase", default)]
pub struct EntryCounts {
    /// New, or back after a removal.
    pub created: u64,
    /// Changed, in themselves or in the links that they declare.
    pub updated: u64,
    /// As they were.
    pub unchanged: u64,
    /// Found under a new name.
    pub renamed: u64,
    /// Gone from the source.
    pub removed: u64,
    /// Not read, in whole or in part. What was stored stays.
    pub unreadable: u64,
    /// In the catalog, and left out by the source's settings.
    pub out_of_scope: u64,
    /// Invalid as the connector gave them. What was stored stays.
    pub refused: u64,
    /// Gone from the source, and kept by the guard against mass deletion.
    pub held_back: u64,
}

/// Links by what a run did with them.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(default)]
pub struct LinkCounts {
    /// Newly visible.
    pub created: u64,
    /// Changed.
    pub updated: u64,
    /// Gone or hidden.
    pub removed: u64,
    /// Declared by address, in this run or an earlier one, and without a target when it ended.
    #[serde(skip_serializing_if = "is_zero")]
    pub unresolved: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl LinkCounts {
    /// Whether it counts nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl std::ops::AddAssign for LinkCounts {
    fn add_assign(&mut self, other: Self) {
        self.created += other.created;
        self.updated += other.updated;
        self.removed += other.removed;
    }
}

/// Something that a run went on after.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Warning {
    /// The dotted name of the entry that it is about, if any.
    pub entry: Option<String>,
    /// What happened.
    pub message: String,
}

impl RunReport {
    /// Whether it succeeded, in whole or in part.
    pub fn has_synced(&self) -> bool {
        matches!(self.status, RunStatus::Succeeded | RunStatus::Partial)
    }

    /// Adds a warning.
    pub fn warn(&mut self, entry: Option<&EntryId>, message: &str) {
        if self.warnings.len() < WARNINGS_KEPT {
            self.warnings.push(Warning {
                entry: entry.map(|id| shortened(&id.dotted())),
                message: shortened(message),
            });
        } else {
            self.more_warnings += 1;
        }
    }

    /// Takes how many entries have SQL that can't be followed in full, and the first of them.
    pub(crate) fn set_unfollowed(&mut self, count: u64, named: &[(EntryId, String)]) {
        let warning = |(id, why): &(EntryId, String)| Warning {
            entry: Some(shortened(&id.dotted())),
            message: shortened(why),
        };
        self.unfollowed = named.iter().map(warning).collect();
        self.more_unfollowed = count.saturating_sub(named.len() as u64);
    }

    /// Counts and names an entry that is held back. Entries must come in falling order of their ids.
    pub fn hold_back(&mut self, entry: &EntryId) {
        self.entries.held_back += 1;
        self.held_back.insert(0, shortened(&entry.dotted()));
        self.held_back.truncate(HELD_BACK_NAMED);
    }

    /// Takes out all that depends on what other groups hold.
    pub(crate) fn keep_to_its_source(&mut self) {
        let across = std::mem::take(&mut self.links_across);
        self.links = LinkCounts {
            created: self.links.created.saturating_sub(across.created),
            updated: self.links.updated.saturating_sub(across.updated),
            removed: self.links.removed.saturating_sub(across.removed),
            unresolved: 0,
        };
        self.unresolved.clear();
    }

    /// Marks the run as failed.
    pub fn fail(&mut self, why: &str) {
        self.status = RunStatus::Failed;
        self.error = Some(shortened(why));
    }
}

fn shortened(text: &str) -> String {
    text.chars().take(MESSAGE_CHARACTERS).collect()
}
