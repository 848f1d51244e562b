//! Where a person's write goes, when what they see of an entry is partly another's.

use tributary_model::{
    AspectInput, AspectKey, ColumnPath, EntryInput, EntryName, EntryReference, LinkInput, Mask,
    ReferenceType, TypeName, Writer,
};

use super::merge::Merged;
use crate::data::key::Key;
use crate::data::link::{LinkKey, references};
use crate::data::record::{Head, Record};
use crate::draft::patch::{EntryPatch, Presence};
use crate::error::Result;
use crate::read::reader::Reader;

impl Reader {
    /// A patch of an entry as it is shown, as a patch of what is stored.
    pub(crate) fn patch_as_stored(&self, mut patch: EntryPatch) -> Result<EntryPatch> {
        let Some((own, merged)) = self.own_and_merged(&patch.entry.name)? else { return Ok(patch) };
        if let Some(elsewhere) = self.edit_in_place(&patch, &merged)? {
            return Ok(elsewhere);
        }
        // A program may send back all that it read. What it read of other entries stays theirs.
        let own = self.render_for_caller(&own)?;
        let shown = self.render_for_caller(&merged.record)?;
        if let Some(given) = &mut patch.entry.entry_source {
            if given.description.as_ref() == Some(&shown.entry_source.description) {
                given.description = Some(own.entry_source.description.clone());
            }
            if given.labels.as_ref() == Some(&shown.entry_source.labels) {
                given.labels = Some(own.entry_source.labels.clone());
            }
        }
        let home = own.name.group.home();
        let is_alone = patch.entry.aspects.len() == 1;
        patch.entry.aspects.retain(|key, input| {
            let [own_data, shown_data] =
                [&own, &shown].map(|it| it.aspects.get(key).map(|it| &it.data));
            let sent = self.types().check_aspect(home, key, input.json()).ok();
            let may_write =
                self.types().check_curation(&own.name.group, &own.entry_type, key).is_ok();
            let is_sent_back =
                input.is_bare() || sent.as_ref() == shown_data && !(is_alone && may_write);
            if own_data == shown_data || !is_sent_back {
                return true;
            }
            *input = AspectInput::default();
            own_data.is_some()
        });
        Ok(patch)
    }

    /// An edit of one value that another entry of the asset holds, as a patch of that entry. The
    /// asset then keeps one value. `None` if the patch is anything else, or may not go there.
    fn edit_in_place(&self, patch: &EntryPatch, merged: &Merged) -> Result<Option<EntryPatch>> {
        let entry = &patch.entry;
        let is_plain = entry.entry_source.is_none() && entry.fully_qualified_name.is_none();
        let [(key, input)] = &Vec::from_iter(&entry.aspects)[..] else { return Ok(None) };
        // A mark is stored where it is put, and from there the write passes it on.
        if !is_plain || !patch.selects(key) || key.aspect_type.is("sensitivity") {
            return Ok(None);
        }
        let mut removed = patch.removals(&merged.record);
        removed.remove(key);
        let holder =
            self.holder_in(merged, key)?.filter(|_| removed.is_empty() && patch.mask != Mask::All);
        let Some((holder, key)) = holder else { return Ok(None) };
        let mut moved = EntryInput::from(holder);
        moved.aspects.insert(key, (*input).clone());
        let moved = EntryPatch::from(moved);
        Ok(self.require_entry_write(&moved, Presence::Existing).is_ok().then_some(moved))
    }

    /// The entry and the key under which the value of a person's that an entry shows is stored.
    pub(crate) fn aspect_as_stored(
        &self,
        name: &EntryName,
        key: &AspectKey,
    ) -> Result<(EntryName, AspectKey)> {
        let merged = self.own_and_merged(name)?;
        let holder = merged.map(|(_, merged)| self.holder_in(&merged, key)).transpose()?;
        Ok(holder.flatten().unwrap_or_else(|| (name.clone(), key.clone())))
    }

    fn holder_in(
        &self,
        merged: &Merged,
        key: &AspectKey,
    ) -> Result<Option<(EntryName, AspectKey)>> {
        let mut stack = merged.record.layers.iter().filter(|stored| stored.layer.key == *key);
        let first = stack.find(|stored| stored.is_removable());
        let Some(holder) = first.and_then(|stored| stored.layer.from.as_deref()) else {
            return Ok(None);
        };
        let path = self.head_named(holder)?.columns.matching(&key.path);
        Ok(path.map(|path| (holder.clone(), AspectKey { path, ..key.clone() })))
    }

    fn own_and_merged(&self, name: &EntryName) -> Result<Option<(Record, Merged)>> {
        let Some(head) = self.head_in_asset(name)? else { return Ok(None) };
        let Some(merged) = self.merged(head.key, None)? else { return Ok(None) };
        Ok(Some((self.store.record(head)?, merged)))
    }

    /// The head of an entry, if it could be part of an asset that the caller sees.
    fn head_in_asset(&self, name: &EntryName) -> Result<Option<Head>> {
        if !self.has_describers()? || !self.rights.sees(name) {
            return Ok(None);
        }
        Ok(self.stored_head(name)?.filter(Head::is_live))
    }

    /// A link as it is shown, with the ends between which people's part of it is stored.
    pub(crate) fn link_as_stored(&self, mut link: LinkInput) -> Result<LinkInput> {
        let [first, second] = &link.entry_references[..] else { return Ok(link) };
        let [first, second] =
            if first.end == ReferenceType::Target { [second, first] } else { [first, second] };
        let end = |end: &EntryReference| (end.name.clone(), ColumnPath::from_dataplex(&end.path));
        if let Some(stored) =
            self.personal_link([end(first), end(second)], &link.entry_link_type)?
        {
            let names = self.end_names(&stored)?;
            link.entry_references = references(self.types(), &stored, names).into();
        }
        Ok(link)
    }

    /// The two entries between which people's verdicts on the joins of two tables are stored.
    pub(crate) fn join_as_stored(&self, ends: [EntryName; 2]) -> Result<[EntryName; 2]> {
        let given = ends.clone().map(|name| (name, ColumnPath::default()));
        match self.personal_link(given, &"schema-join".into())? {
            Some(stored) => self.end_names(&stored),
            None => Ok(ends),
        }
    }

    /// The stored link with people's part of the link between two assets, with its ends in the
    /// order of the given ones.
    fn personal_link(
        &self,
        [first, second]: [(EntryName, ColumnPath); 2],
        link_type: &TypeName,
    ) -> Result<Option<LinkKey>> {
        let (Some(near), Some(far)) =
            (self.head_in_asset(&first.0)?, self.head_in_asset(&second.0)?)
        else {
            return Ok(None);
        };
        let given = LinkKey {
            ends: [(near.key, first.1), (far.key, second.1)],
            link_type: link_type.clone(),
        };
        let is_directed = self.types().link(link_type).is_ok_and(|found| found.directed);
        let orders = |key: LinkKey| [Some(key.clone()), (!is_directed).then(|| key.flipped())];
        let mut between = self.store.links_between(near.key, far.key)?;
        between.extend(self.store.links_between(far.key, near.key)?);
        let is_given = |key: &LinkKey| orders(given.clone()).contains(&Some(key.clone()));
        if between.iter().any(|(key, link)| is_given(key) && link.is_claimed_by(Writer::Person)) {
            return Ok(None);
        }
        let near_table = self.table_of(near.key)?;
        let tables: [Key; 2] = [near_table, self.table_of(far.key)?];
        let is_wanted = |key: &LinkKey| {
            (0..2).all(|at| {
                let (entry, column) = &key.ends[at];
                *entry == tables[at]
                    && column.as_str().eq_ignore_ascii_case(given.ends[at].1.as_str())
            })
        };
        for one in self.asset_links(near_table)? {
            let Some(personal) = one.personal.filter(|_| one.key.link_type == *link_type) else {
                continue;
            };
            if orders(one.key).iter().flatten().any(is_wanted) {
                let is_in_order = self.table_of(personal.ends[0].0)? == near_table;
                return Ok(Some(if is_in_order { personal } else { personal.flipped() }));
            }
        }
        Ok(None)
    }
}
