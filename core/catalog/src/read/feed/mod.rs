//! Following the change log from a cursor, as feeds and other programs do.

pub(crate) mod event;
pub(crate) mod filter;

use std::str::FromStr;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tributary_model::{EntryName, GroupName, Invalid};

use super::reader::Reader;
use super::sweep::Selection;
use crate::access::permission::READ;
use crate::data::key::Key;
use crate::error::{Error, Result};
use crate::store::log::Logged;
use event::{ChangeEvent, group_in};
use filter::ChangeFilter;

/// A page ends after this many of the log's changes were read, however few passed the filter.
const SCANNED: usize = 10_000;
/// A page also ends once its changes take this many bytes in the log.
const PAGE_BYTES: usize = 1 << 20;

/// Where to start in the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Since {
    /// With the oldest change that is kept.
    #[default]
    Oldest,
    /// After the latest.
    Latest,
    /// After the change with this sequence number.
    After(i64),
}

impl FromStr for Since {
    type Err = Invalid;

    fn from_str(text: &str) -> std::result::Result<Self, Invalid> {
        match text.trim() {
            "" | "oldest" => Ok(Self::Oldest),
            "latest" => Ok(Self::Latest),
            number => {
                number.parse().ok().filter(|after| *after >= 0).map(Self::After).ok_or_else(|| {
                    Invalid::new("a cursor is a change's sequence number, `oldest` or `latest`")
                })
            }
        }
    }
}

impl std::fmt::Display for Since {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Oldest => f.write_str("oldest"),
            Self::Latest => f.write_str("latest"),
            Self::After(sequence) => sequence.fmt(f),
        }
    }
}

/// Some changes, in the order of their commits.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangePage {
    /// There may be none, though there are `more`.
    pub changes: Vec<ChangeEvent>,
    /// What the next page comes after.
    pub cursor: i64,
    /// Whether the log goes on past the cursor.
    pub more: bool,
    /// The sequence numbers of damaged changes that were passed over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<i64>,
}

impl Reader {
    /// Turns a starting point into a sequence number. Refuses one whose following changes are no
    /// longer all kept.
    pub fn cursor(&self, since: Since) -> Result<i64> {
        let oldest = self.store.first_sequence()? - 1;
        let last = self.store.last_sequence()?;
        match since {
            Since::Oldest => Ok(oldest),
            Since::Latest => Ok(last),
            Since::After(after) if after < oldest => Err(Error::Conflict(format!(
                "the cursor {after} is too old: the changes up to {oldest} are past their retention \
                 (`retention.changes`); read the catalog anew, or accept the gap and start from `oldest`"
            ))),
            Since::After(after) if after > last => Err(Error::Conflict(format!(
                "the cursor {after} is past the last change, {last}; is it from another catalog, or \
                 from before a restore?"
            ))),
            Since::After(after) => Ok(after),
        }
    }

    /// When the first change after a cursor was made, if there is one.
    pub fn time_after(&self, cursor: i64) -> Result<Option<Timestamp>> {
        self.store.time_after(cursor)
    }

    /// Up to `limit` of the changes that pass a filter, and that the caller may see. With `among`,
    /// only those to these entries and their links.
    pub fn changes(
        &self,
        since: Since,
        filter: &ChangeFilter,
        among: Option<&Selection>,
        limit: usize,
    ) -> Result<ChangePage> {
        let mut cursor = self.cursor(since)?;
        let mut changes = Vec::new();
        let mut scanned = 0;
        let mut bytes = 0;
        let mut unreadable = Vec::new();
        let filter = &filter.with_renames(&self.store.former_names()?);
        self.store.each_change_after(cursor, |logged| {
            scanned += 1;
            let logged = match logged {
                Ok(logged) => logged,
                Err(damaged) => {
                    cursor = damaged.sequence;
                    unreadable.push(cursor);
                    return Ok(scanned < SCANNED);
                }
            };
            cursor = logged.change.sequence;
            let is_among = among.is_none_or(|among| {
                logged.entries.iter().flatten().any(|entry| among.holds(*entry))
            });
            if is_among && self.passes(&logged, filter)? {
                bytes += logged.bytes;
                changes.extend(ChangeEvent::of(logged.change));
            }
            Ok(changes.len() < limit && scanned < SCANNED && bytes < PAGE_BYTES)
        })?;
        Ok(ChangePage { changes, cursor, more: cursor < self.store.last_sequence()?, unreadable })
    }

    /// Whether a change passes the filter, and the caller may see it.
    fn passes(&self, logged: &Logged, filter: &ChangeFilter) -> Result<bool> {
        let detail = &logged.change.detail;
        let Some(group_then) = group_in(&detail.name).filter(|_| filter.takes(detail)) else {
            return Ok(false);
        };
        // The group may have been renamed or deleted since the change.
        let group_now = match logged.group {
            Some(key) => self.groups.iter().find(|group| group.key == key),
            None => self.groups.iter().find(|group| group.name == group_then),
        };
        let group_now = group_now.map(|group| &group.name);
        let group_before_rename = detail.previous_name.as_deref().and_then(group_in);
        let ends = detail.entry_references.iter().flatten();
        let is_covered = std::iter::once(&group_then)
            .chain(group_now)
            .chain(&group_before_rename)
            .chain(ends.map(|end| &end.name.group))
            .any(|group| filter.covers(group));
        Ok(is_covered && self.sees_logged(logged, &group_then, group_now)?)
    }

    /// Whether the caller may read what a change was made to, by today's policies.
    fn sees_logged(
        &self,
        logged: &Logged,
        group_then: &GroupName,
        group_now: Option<&GroupName>,
    ) -> Result<bool> {
        if self.rights.may_anywhere(READ) {
            return Ok(true);
        }
        // A name may since have passed to another group, whose policy must not count.
        let sees_group = |group: &GroupName| match group_now.filter(|_| group == group_then) {
            Some(now) => self.rights.sees_group(now),
            None => self.rights.may(READ, &format!("projects/{}", group.home().project())),
        };
        let sees_entry = |key: Option<Key>, name_then: &EntryName| -> Result<bool> {
            Ok(match key.map(|key| self.name_of(key)).transpose()?.flatten() {
                Some(name_now) => self.rights.sees(&name_now),
                None => sees_group(&name_then.group),
            })
        };
        let detail = &logged.change.detail;
        Ok(match (&detail.entry_references, detail.name.parse()) {
            (Some([first, second]), _) => {
                let is_stored_with_an_end =
                    [first, second].iter().any(|end| end.name.group == *group_then);
                (is_stored_with_an_end || sees_group(group_then))
                    && sees_entry(logged.entries[0], &first.name)?
                    && sees_entry(logged.entries[1], &second.name)?
            }
            (None, Ok(entry)) => sees_entry(logged.entries[0], &entry)?,
            (None, Err(_)) => sees_group(group_then),
        })
    }
}
