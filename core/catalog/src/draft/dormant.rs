//! The rules by which a person moves dormant curation to the table or column that took its place.

use serde::Serialize;
use tributary_model::{ColumnPath, EntryId, EntryName, GroupKind};

use super::Draft;
use super::carry::Carried;
use super::patch::Presence;
use crate::access::permission::Verb;
use crate::data::entry_or_column::EntryOrColumn;
use crate::data::key::Key;
use crate::data::record::State;
use crate::data::trail::Trail;
use crate::error::{Error, Result};
use crate::store::Store;

/// What a move of curation did.
#[derive(Debug, Clone, Copy, Default, Serialize, schemars::JsonSchema)]
pub struct MovedCuration {
    /// How many aspects moved.
    pub values: usize,
    /// How many links moved, joins among them.
    pub links: usize,
    /// How many aspects and links stayed, because they would have overwritten another.
    pub kept: usize,
}

impl Draft<'_> {
    /// Moves what people attached to something that is gone. It then stays, even if that returns.
    pub(crate) fn move_curation(
        &mut self,
        store: &Store,
        from: &EntryOrColumn,
        to: &EntryOrColumn,
    ) -> Result<MovedCuration> {
        if from.column.is_entry() != to.column.is_entry() {
            return Err(Error::invalid(
                "curation moves between two entries, or between two columns",
            ));
        }
        if from.entry.group != to.entry.group {
            return Err(Error::invalid("curation moves only within one source"));
        }
        let old = self.open_as(store, &from.entry, Presence::Either)?;
        let new =
            self.open_as(store, &to.entry, Presence::Existing).map_err(|error| error.within(to))?;
        self.record(new).head.columns.require(&to.column).map_err(|error| error.within(to))?;
        let head = &self.record(old).head;
        if head.is_live() && head.columns.has(&from.column) {
            return Err(Error::Conflict(format!(
                "{from} is still there, and only the curation of what is gone can be moved"
            )));
        }
        // The other entries of people's making hold their own definition among their aspects.
        if old != new && from.entry.group.kind() != GroupKind::Source {
            return Err(Error::invalid("curation moves only between the entries of a source"));
        }
        let mut pairs = vec![(old, new)];
        if from.column.is_entry() {
            pairs.extend(self.counterparts(store, &from.entry, &to.entry.id)?);
        }
        let route = |column: &ColumnPath, trail: &mut Trail| {
            let moved = column.rebased(&from.column, &to.column)?;
            *trail = Trail::default();
            Some(moved)
        };
        let mut moved = MovedCuration::default();
        for (old, new) in pairs {
            let Carried { values, links, blocked } = if old == new {
                self.move_columns(old, &route)
            } else {
                self.carry(old, new, &route)
            };
            self.author.rights.require_aspects(&to.entry, &values)?;
            links.iter().try_for_each(|key| self.require_link_permission(Verb::Update, key))?;
            self.outdated.insert(new);
            moved.values += values.len();
            moved.links += links.len();
            moved.kept += blocked.len();
        }
        match moved {
            MovedCuration { values: 0, links: 0, kept: 0 } => {
                Err(Error::Conflict(format!("people attached nothing to {from}")))
            }
            MovedCuration { values: 0, links: 0, .. } => Err(Error::Conflict(format!(
                "nothing was moved, because {to} has its own values of the same types; remove those first"
            ))),
            _ => Ok(moved),
        }
    }

    /// Opens each removed entry beneath `from`, and the live one of the same name beneath `to`.
    fn counterparts(
        &mut self,
        store: &Store,
        from: &EntryName,
        to: &EntryId,
    ) -> Result<Vec<(Key, Key)>> {
        let group = self.group(&from.group)?;
        let prefix = format!("{}/", from.id);
        let mut pairs = Vec::new();
        store.each_page(group, &prefix, |page| {
            for old in page.into_iter().filter(|head| head.state == State::Removed) {
                let id = EntryId::opaque(format!("{to}/{}", &old.id.as_str()[prefix.len()..]));
                if let Some(new) = self.open(store, group, &id)?
                    && self.record(new).head.is_live()
                {
                    self.open_key(store, old.key)?;
                    pairs.push((old.key, new));
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(pairs)
    }
}
