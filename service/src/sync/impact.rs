//! What a sync's changes break: dropped tables and dropped or narrowed columns, with all that is
//! downstream of them and who owns it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use tributary_catalog::{
    Detail, Direction, EntryOrColumn, Error as CatalogError, Found, LineageQuery, Reader, Resource,
};
use tributary_model::{AspectKey, ChangeKind, ColumnChange, ColumnPath, EntryName, TypeChange};

use super::Synced;
use crate::error::Result;
use crate::service::Service;

/// The most edges that are followed from one change.
const EDGES: usize = 10_000;

/// A change that can break what reads a table.
#[derive(Debug, Serialize)]
pub struct BreakingChange {
    /// The table or the column, under its old name.
    #[serde(flatten)]
    pub subject: EntryOrColumn,
    /// What becomes of it.
    #[serde(flatten)]
    pub change: Breakage,
    /// What is made from it, nearest first. Only a dry run knows that.
    pub downstream: Vec<Affected>,
    /// Whether there is more downstream than is listed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// How a table or a column breaks.
#[derive(Debug, Serialize)]
#[serde(tag = "change", rename_all = "UPPERCASE")]
pub enum Breakage {
    /// It is gone.
    Dropped,
    /// It has another name.
    Renamed {
        /// That name.
        to: String,
    },
    /// Its type holds fewer values.
    Narrowed {
        /// The old type.
        from: String,
        /// The new type.
        to: String,
    },
    /// Its type is of another kind.
    Retyped {
        /// The old type.
        from: String,
        /// The new type.
        to: String,
    },
}

/// An entry or a column that is downstream of a change.
#[derive(Debug, Serialize)]
pub struct Affected {
    /// Which.
    #[serde(flatten)]
    pub place: EntryOrColumn,
    /// How many steps it is from the change.
    pub depth: u32,
    /// The names or addresses of its entry's owners.
    pub owners: Vec<String>,
}

impl Service {
    /// The changes of a sync that can break what reads its sources.
    pub fn breaking_changes(&self, synced: &Synced) -> Result<Vec<BreakingChange>> {
        let runs = synced.outcomes.iter().flat_map(|outcome| &outcome.run);
        let runs =
            runs.filter(|run| run.entries.updated + run.entries.renamed + run.entries.removed > 0);
        let runs: Vec<i64> = runs.map(|run| run.id).collect();
        if runs.is_empty() {
            return Ok(Vec::new());
        }
        // After a dry run, this still has the entries and links as they were.
        let stored = self.read()?;
        let log = synced.preview.as_ref().map_or(&stored, |preview| &preview.copy);
        let mut all = Vec::new();
        for run in runs {
            log.each_change_of_run(run, |change| -> Result<()> {
                all.extend(breaking_in(log, &change.detail));
                Ok(())
            })?;
        }
        all.sort_by(|a, b| a.subject.cmp(&b.subject));
        all.retain(|change| !is_replaced_describer(&stored, log, change));
        if synced.preview.is_some() {
            let mut owners = HashMap::new();
            all.iter_mut().try_for_each(|change| change.find_downstream(&stored, &mut owners))?;
        }
        Ok(all)
    }
}

/// Whether a describer only gives way to another of its source, which describes the same table.
fn is_replaced_describer(before: &Reader, after: &Reader, change: &BreakingChange) -> bool {
    let EntryOrColumn { entry, column } = &change.subject;
    if !column.is_entry() {
        return false;
    }
    let table = before.physical(entry).ok().filter(|table| table != entry);
    let summary = table.and_then(|table| after.summarize(&table).ok());
    summary.is_some_and(|table| table.described_by.iter().any(|other| other.group == entry.group))
}

fn breaking_in(reader: &Reader, event: &Detail) -> Vec<BreakingChange> {
    let is_table = event.type_name.as_ref().is_some_and(|name| reader.types().is_table(name));
    let Ok(entry) = event.name.parse::<EntryName>() else { return Vec::new() };
    let breaking = |column: &ColumnPath, change| BreakingChange {
        subject: EntryOrColumn { entry: entry.clone(), column: column.clone() },
        change,
        downstream: Vec::new(),
        truncated: false,
    };
    match event.change {
        _ if event.resource != Resource::Entry || !is_table => Vec::new(),
        ChangeKind::Create => Vec::new(),
        ChangeKind::Delete => {
            let new_name = event.new_name.as_ref().and_then(|name| name.parse::<EntryName>().ok());
            let change =
                new_name.map_or(Breakage::Dropped, |new| Breakage::Renamed { to: new.dotted() });
            vec![breaking(&ColumnPath::default(), change)]
        }
        ChangeKind::Update => {
            let columns = &event.diff.columns;
            let renamed =
                columns.iter().filter_map(|it| Some((it.previous_name.as_ref()?, &it.column)));
            let renamed: HashMap<&ColumnPath, &ColumnPath> = renamed.collect();
            let of_column = |one: &ColumnChange| {
                Some(breaking(
                    &one.column,
                    column_breakage(one, renamed.get(&one.column).copied())?,
                ))
            };
            columns.iter().filter_map(of_column).collect()
        }
    }
}

fn column_breakage(changed: &ColumnChange, new_name: Option<&ColumnPath>) -> Option<Breakage> {
    if changed.change == ChangeKind::Delete {
        return Some(
            new_name.map_or(Breakage::Dropped, |new| Breakage::Renamed { to: new.to_string() }),
        );
    }
    let types = changed.fields.iter().find(|one| one.field == "dataType")?;
    let from = types.from.as_str().filter(|known| !known.is_empty())?.to_owned();
    let to = types.to.as_str().filter(|known| !known.is_empty())?.to_owned();
    match TypeChange::between(&from, &to) {
        TypeChange::Compatible => None,
        TypeChange::Narrowed => Some(Breakage::Narrowed { from, to }),
        TypeChange::Retyped => Some(Breakage::Retyped { from, to }),
    }
}

impl BreakingChange {
    fn find_downstream(
        &mut self,
        reader: &Reader,
        owners: &mut HashMap<EntryName, Vec<String>>,
    ) -> Result<()> {
        let query = LineageQuery {
            direction: Direction::Down,
            limit: Some(EDGES),
            tables_only: true,
            ..LineageQuery::default()
        };
        let subject = Found::Entry(self.subject.entry.clone(), self.subject.column.clone());
        let lineage = match reader.lineage(&subject, &query) {
            // A real sync may have removed it since the dry run began.
            Err(CatalogError::NotFound(_)) => return Ok(()),
            found => found?,
        };
        self.truncated = lineage.truncated;
        let mut listed = HashSet::from([self.subject.clone()]);
        for edge in lineage.edges.into_iter().filter(|edge| listed.insert(edge.to.clone())) {
            let owners = match owners.entry(edge.to.entry.clone()) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(place) => place.insert(owners_of(reader, &edge.to.entry)?).clone(),
            };
            self.downstream.push(Affected { place: edge.to, depth: edge.depth, owners });
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contacts {
    identities: Vec<Contact>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contact {
    role: String,
    name: String,
    id: String,
}

/// An entry's contacts whose role is `owner`, or else all of them.
pub fn owners_of(reader: &Reader, entry: &EntryName) -> Result<Vec<String>> {
    let aspects = reader.entry(entry)?.aspects;
    let contacts = aspects.get(&AspectKey::system("contacts")).and_then(|it| it.data.read());
    let Contacts { identities: mut all } = contacts.unwrap_or_default();
    let is_owner = |contact: &Contact| contact.role.to_lowercase().contains("owner");
    if all.iter().any(is_owner) {
        all.retain(is_owner);
    }
    let spelled = |Contact { name, id, .. }| {
        if name.is_empty() || id.is_empty() || name == id {
            return if id.is_empty() { name } else { id };
        }
        format!("{name} <{id}>")
    };
    Ok(all.into_iter().map(spelled).filter(|owner| !owner.is_empty()).collect())
}
