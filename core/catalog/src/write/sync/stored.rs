//! What a sync reads of its source's stored entries.

use std::collections::HashMap;

use tributary_model::{
    AddressLink, EntryId, Finding, Fingerprint, Layer, ReportedAspect, ReportedEntry, Writer,
};

use super::SourceSync;
use crate::data::record::{Head, Record, State, StoredLayer};
use crate::data::run::RunReport;
use crate::data::sync::{LiveEntry, StableIdOwners};
use crate::error::{Error, Result};

impl SourceSync {
    /// The digest of what was last reported of each of these entries that is live.
    pub fn fingerprints(&self, ids: &[&EntryId]) -> Result<HashMap<EntryId, Fingerprint>> {
        self.store.fingerprints(self.group, ids).map(HashMap::from_iter)
    }

    /// What the source last said of an entry, live or removed, as a report that leaves its links as they are.
    pub fn last_report(&self, id: &EntryId) -> Result<Option<ReportedEntry>> {
        let head = self.store.head_by_id(self.group, id)?;
        let Some(head) = head.filter(|head| head.state != State::Awaited) else { return Ok(None) };
        let Record { head, layers } = self.store.record(head)?;
        let own = layers.into_iter().filter(|StoredLayer { layer, .. }| {
            layer.writer == Writer::Source && !layer.key.aspect_type.is(AddressLink::ASPECT)
        });
        let aspect = |Layer { key, data, .. }| ReportedAspect {
            aspect_type: key.aspect_type.to_string(),
            path: key.path,
            data: Finding::Present(data.as_str().into()),
        };
        Ok(Some(ReportedEntry {
            id: head.id,
            entry_type: head.entry_type.to_string(),
            stable_id: head.stable_id,
            fully_qualified_name: head.fully_qualified_name,
            source: head.source,
            aspects: own.map(|stored| aspect(stored.layer)).collect(),
            links: Finding::Unchanged,
        }))
    }

    /// Whether an entry is live, and the last run did not leave it out.
    pub fn is_in_scope(&self, id: &EntryId) -> Result<bool> {
        let head = self.store.head_by_id(self.group, id)?.filter(Head::is_live);
        head.map_or(Ok(false), |head| Ok(!self.store.is_out_of_scope(self.group, head.key)?))
    }

    /// The entries that have any of these stable ids.
    pub fn stable_id_owners(&self, stable_ids: &[&str]) -> Result<StableIdOwners> {
        let mut all = StableIdOwners(HashMap::new());
        for (stable_id, owner) in self.store.stable_id_owners(self.group, stable_ids)? {
            all.0.entry(stable_id).or_default().push(owner);
        }
        all.0.values_mut().for_each(|owners| owners.sort_by_key(|owner| !owner.is_live));
        Ok(all)
    }

    /// The next page of live entries, in the order of their ids.
    pub fn live_after(&self, after: Option<&EntryId>) -> Result<Vec<LiveEntry>> {
        self.store.live_page(self.group, after)
    }

    /// The live children of an entry, or of the top of the source.
    pub fn children(&self, parent: Option<&EntryId>) -> Result<Vec<EntryId>> {
        let parent = match parent.map(|id| self.store.head_by_id(self.group, id)).transpose()? {
            Some(None) => return Ok(Vec::new()),
            found => found.flatten().map(|head| head.key),
        };
        let mut children = Vec::new();
        self.store.each_child(self.group, parent, |head| {
            children.extend(head.is_live().then_some(head.id));
            Ok::<_, Error>(())
        })?;
        Ok(children)
    }

    /// Adds a warning for each link that is hidden because it breaks a rule.
    pub fn warn_of_hidden_links(&self, report: &mut RunReport) -> Result<()> {
        self.store.each_link_problem(self.group, |link_type, [first, second], problem| {
            let message = format!(
                "its {} link with {} is invalid, and hidden: {problem}",
                link_type.id(),
                second.dotted()
            );
            report.warn(Some(&first), &message);
        })
    }
}
