//! Finding curation whose table or column is gone, and guessing where it belongs.

use std::collections::BTreeSet;

use serde::Serialize;
use tributary_model::{
    ChangeKind, ColumnChange, ColumnPath, EntryName, JoinClaims, Writer, described_columns,
};

use super::reader::Reader;
use crate::data::change::Resource;
use crate::data::entry_or_column::EntryOrColumn;
use crate::data::record::{Head, Record};
use crate::error::Result;
use crate::store::log::ChangesOf;

/// How many of an entry's latest changes are searched for the column that replaced another.
const CHANGES_SEARCHED: u32 = 200;
/// How many of a source's newest entries, or of its latest removed ones, are compared with a table.
const ENTRIES_COMPARED: u32 = 2000;

/// What speaks for a new column being an old one, and how much of that makes a suggestion.
mod column_weight {
    pub(super) const CAME_WHEN_THE_OLD_WENT: f64 = 1.0;
    pub(super) const SAME_TYPE: f64 = 1.0;
    pub(super) const SAME_NAME: f64 = 2.0;
    /// In one change, for example, the second column that went and the second that came.
    pub(super) const SAME_ORDER: f64 = 0.5;
    pub(super) const ENOUGH: f64 = 2.0;
}

/// The share of their columns that two tables must have in common for a suggestion.
const SHARED_COLUMNS: f64 = 0.5;

/// A table or a column that is gone, and that people attached something to.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DormantCuration {
    /// Where the curation lies.
    pub from: EntryOrColumn,
    /// What probably took its place.
    pub likely_target: Option<EntryOrColumn>,
}

impl Reader {
    /// The curation that a person may want to move: a removed entry's own, or that of a live
    /// entry's lost columns and of the removed tables that it probably replaced.
    pub fn dormant_curation(&self, name: &EntryName) -> Result<Vec<DormantCuration>> {
        let record = self.store.record(self.head_named(name)?)?;
        let head = &record.head;
        let place = |entry: &EntryName, column| EntryOrColumn { entry: entry.clone(), column };
        let whole = |head: &Head| -> Result<EntryOrColumn> {
            Ok(place(&self.name(head.group, head.id.clone())?, ColumnPath::default()))
        };
        let is_synced = name.group.source().is_some();
        let curated = self.curated_columns(&record)?;
        if !head.is_live() {
            if curated.is_empty() || !is_synced {
                return Ok(Vec::new());
            }
            let likely_target = self.likely_table(head)?.as_ref().map(whole).transpose()?;
            return Ok(vec![DormantCuration { from: whole(head)?, likely_target }]);
        }
        let lost: Vec<_> = curated.into_iter().filter(|path| !head.columns.has(path)).collect();
        let changes = if lost.is_empty() { Vec::new() } else { self.column_changes(head)? };
        let mut all = Vec::new();
        for column in lost {
            let likely_target = likely_column(&column, head, &changes).map(|new| place(name, new));
            all.push(DormantCuration { from: place(name, column), likely_target });
        }
        if is_synced && !head.columns.is_empty() {
            for old in self.store.removed_with_curation(head, ENTRIES_COMPARED)? {
                if table_likeness(&old, head).is_some()
                    && self.likely_table(&old)?.is_some_and(|new| new.key == head.key)
                {
                    let likely_target = Some(whole(head)?);
                    all.push(DormantCuration { from: whole(&old)?, likely_target });
                }
            }
        }
        Ok(all)
    }

    /// Every column that people attached something to, with the empty path for the entry itself.
    fn curated_columns(&self, record: &Record) -> Result<BTreeSet<ColumnPath>> {
        let head = &record.head;
        let sees_data = self.rights.sees_data(&self.name(head.group, head.id.clone())?);
        let mut columns = BTreeSet::new();
        for layer in record.layers().filter(|layer| layer.writer == Writer::Person) {
            if sees_data || !self.holds_data(&layer.key) {
                columns.insert(layer.key.path.clone());
            }
            if layer.key.aspect_type.is("descriptions") {
                columns.extend(described_columns(&layer.data).into_keys());
            }
        }
        for (key, link) in self.store.links_of(head.key)? {
            if !link.is_claimed_by(Writer::Person) || !self.sees_link(&key, &link)? {
                continue;
            }
            for (end, (_, column)) in
                key.ends.iter().enumerate().filter(|(_, end)| end.0 == head.key)
            {
                columns.insert(column.clone());
                if key.link_type.is("schema-join") {
                    let claims = JoinClaims::new(&link.claims, key.ends[0] == key.ends[1]);
                    let lost = claims.judged_fields(end).into_iter().filter(|field| {
                        !ColumnPath::of_field(field).any(|path| head.columns.has(&path))
                    });
                    columns.extend(lost.map(|field| ColumnPath::of([field])));
                }
            }
        }
        Ok(columns)
    }

    /// What each of an entry's latest changes did to its columns, newest first.
    fn column_changes(&self, head: &Head) -> Result<Vec<Vec<ColumnChange>>> {
        let changes = self.store.changes(ChangesOf::Entry(head.key, i64::MAX), CHANGES_SEARCHED)?;
        let details = changes.into_iter().map(|(change, _)| change.detail);
        let own = details.filter(|detail| detail.resource == Resource::Entry);
        Ok(own.map(|detail| detail.diff.columns).collect())
    }

    /// The live entry that a removed one was renamed to, or else the newer table that is most like it.
    fn likely_table(&self, old: &Head) -> Result<Option<Head>> {
        let successor = old.successor.map(|key| self.store.head(key)).transpose()?.flatten();
        if let Some(successor) = successor.filter(Head::is_live) {
            return Ok(Some(successor));
        }
        let newer = self.store.live_from_later_runs(old, ENTRIES_COMPARED)?;
        Ok(best(newer.into_iter().filter_map(|new| Some((table_likeness(old, &new)?, new)))))
    }
}

/// The column that most probably replaced a lost one. `changes` has the columns of each of the
/// table's changes, newest first.
fn likely_column(
    lost: &ColumnPath,
    table: &Head,
    changes: &[Vec<ColumnChange>],
) -> Option<ColumnPath> {
    let of_kind = |at: usize, kind| changes[at].iter().filter(move |one| one.change == kind);
    let (went_at, old_order, old) = (0..changes.len()).find_map(|at| {
        let mut gone = of_kind(at, ChangeKind::Delete).enumerate();
        gone.find(|(_, one)| one.column == *lost).map(|(order, one)| (at, order, one))
    })?;
    let mut scored = Vec::new();
    for at in 0..changes.len() {
        for (order, new) in of_kind(at, ChangeKind::Create).enumerate() {
            let came_then = at == went_at;
            let score = column_weight::CAME_WHEN_THE_OLD_WENT * f64::from(came_then)
                + column_weight::SAME_ORDER * f64::from(came_then && order == old_order)
                + column_weight::SAME_TYPE * f64::from(new.data_type == old.data_type)
                + column_weight::SAME_NAME * name_likeness(lost.as_str(), new.column.as_str());
            if score >= column_weight::ENOUGH && table.columns.has(&new.column) {
                scored.push((score, new.column.clone()));
            }
        }
    }
    best(scored)
}

/// How alike two tables are by their columns and names, if they are alike enough.
fn table_likeness(old: &Head, new: &Head) -> Option<f64> {
    let shared = old.columns.iter().filter(|column| new.columns.has(column)).count();
    let most = old.columns.iter().len().max(new.columns.iter().len());
    let share = shared as f64 / most.max(1) as f64;
    (share >= SHARED_COLUMNS).then(|| share + name_likeness(&old.id.leaf(), &new.id.leaf()))
}

/// From 0 to 1.
fn name_likeness(first: &str, second: &str) -> f64 {
    strsim::sorensen_dice(&first.to_lowercase(), &second.to_lowercase())
}

/// The candidate with the highest score, unless another has the same score.
fn best<T>(scored: impl IntoIterator<Item = (f64, T)>) -> Option<T> {
    let mut scored: Vec<_> = scored.into_iter().collect();
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (highest, candidate) = scored.pop()?;
    scored.last().is_none_or(|(next, _)| *next < highest).then_some(candidate)
}
