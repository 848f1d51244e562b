//! People's links, and their verdicts on joins.

use tributary_catalog::{Permission, Presence, Verb, Within};
use tributary_model::{
    ColumnPath, EntryLink, EntryName, EntryReference, GroupName, InferenceSource, Join,
    JoinVerdict, LinkInput,
};

use crate::error::{Error, ErrorKind, Result};
use crate::service::Service;

impl Service {
    /// Makes a link, or replaces people's aspects on one. Says whether readers see a change.
    pub fn write_link(&self, link: LinkInput, presence: Presence) -> Result<bool> {
        Ok(self.catalog()?.write_link(&self.user, link, presence)?)
    }

    /// Replaces the aspects that `link` has on a stored link, and keeps the others.
    pub fn patch_link(&self, stored: &EntryLink, link: LinkInput) -> Result<()> {
        let is_given = |end: &EntryReference| {
            let column = ColumnPath::from_dataplex(&end.path);
            link.entry_references.iter().any(|given| {
                (&given.name, given.end) == (&end.name, end.end)
                    && ColumnPath::from_dataplex(&given.path) == column
            })
        };
        if link.entry_link_type != stored.entry_link_type
            || link.entry_references.len() != 2
            || !stored.entry_references.iter().all(is_given)
        {
            return Err(Error::invalid("a link's type and ends can't change"));
        }
        if link.aspects.is_empty() {
            let permission = Permission::EntryLinks(Verb::Update);
            return Ok(self.rights()?.require(permission, &stored.name.group)?);
        }
        self.catalog()?.patch_link(&self.user, link)?;
        Ok(())
    }

    /// Deletes people's link of this type between these ends. Says whether readers see a change.
    pub fn delete_link(&self, link: LinkInput) -> Result<bool> {
        Ok(self.catalog()?.delete_link(&self.user, link)?)
    }

    /// Visits the links that a group keeps, from after a place in their order, until `visit` gives
    /// `false`. With `end`, only the links of that entry are visited.
    pub fn each_link_in(
        &self,
        group: &GroupName,
        end: Option<&EntryName>,
        after: i64,
        mut visit: impl FnMut(i64, EntryLink) -> bool,
    ) -> Result<()> {
        let reader = self.read()?;
        reader.rights().require(Permission::EntryLinks(Verb::Get), group)?;
        let within = end.map_or(Within::Group(group), Within::Entry);
        let visit = |place, link: EntryLink| link.name.group != *group || visit(place, link);
        match reader.each_link(within, after, visit).map_err(Error::from) {
            // An end that the user can't find has no links for them.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Denied)
                    && end.is_some()
                    && reader.groups().any(|known| known == group) =>
            {
                Ok(())
            }
            walked => walked,
        }
    }

    /// Takes a person's verdict on a join between two tables' columns. The side that refers comes
    /// first. Says whether readers see a change.
    pub fn judge_join(
        &self,
        verdict: JoinVerdict,
        tables: [EntryName; 2],
        [source, target]: [Vec<String>; 2],
    ) -> Result<bool> {
        if source.is_empty() || target.is_empty() {
            return Err(Error::invalid("each side needs its `fields`"));
        }
        let join = Join::new(source, target, InferenceSource::User);
        Ok(self.catalog()?.judge_join(&self.user, verdict, tables, join)?)
    }
}
