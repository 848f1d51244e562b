//! The rules of the lineage that Tributary works out itself, and of the marks that follow it.

use std::collections::BTreeMap;

use tributary_model::{
    AspectData, AspectKey, Claim, ColumnPath, FIELD_ID, Layer, LineageClaim, OriginKind, Schema,
    TypeName, Writer, limits, withhold_values,
};

use super::Draft;
use crate::data::key::{GroupKey, Key};
use crate::data::lineage::LineageFindings;
use crate::data::link::LinkKey;
use crate::data::record::{Record, StoredLayer};
use crate::error::Result;
use crate::store::Store;

impl Draft<'_> {
    /// Replaces each origin's claims of what an entry is made from. Entries that are not live are
    /// skipped, and so is an entry that reads itself.
    pub(crate) fn put_lineage(
        &mut self,
        store: &Store,
        group: GroupKey,
        all: Vec<LineageFindings>,
    ) -> Result<()> {
        let users =
            self.load_heads(store, group, &Vec::from_iter(all.iter().map(|it| &it.entry)))?;
        let inputs = all.iter().flat_map(|one| &one.inputs).map(|(id, _)| id);
        self.load_heads(store, group, &Vec::from_iter(inputs))?;
        self.load_links(store, store.links_from(&users, &"depends-on".into())?)?;
        for LineageFindings { entry, origin, inputs } in all {
            let live = |id| {
                self.key_of(group, id).filter(|key| self.head(*key).is_some_and(|it| it.is_live()))
            };
            let Some(user) = live(&entry) else { continue };
            let keys: Vec<Option<Key>> = inputs.iter().map(|(id, _)| live(id)).collect();
            let mut found = BTreeMap::<LinkKey, Vec<LineageClaim>>::new();
            for (key, link) in self.links_of(user) {
                if key.ends[0].0 == user && link.is_claimed_by(Writer::Insights) {
                    found.entry(key.clone()).or_default();
                }
            }
            for (input, (_, claim)) in keys.into_iter().zip(inputs) {
                let Some(input) = input.filter(|input| *input != user) else { continue };
                let ends = [user, input].map(|end| (end, ColumnPath::default()));
                let key = LinkKey { ends, link_type: "depends-on".into() };
                found.entry(key).or_default().push(LineageClaim { origin: Some(origin), ..claim });
            }
            for (key, claims) in found {
                self.replace_claims(&key, origin, claims);
            }
        }
        Ok(())
    }

    /// Gives a renamed table the edges that the query history gave its old name. Those of views
    /// are worked out again.
    pub(super) fn carry_history(&mut self, old: Key, new: Key) {
        let mut carried = Vec::new();
        for (key, link) in self.links_of(old).filter(|(key, _)| key.link_type.is("depends-on")) {
            let mut claims: Vec<_> = link.claims.iter().flat_map(LineageClaim::all_of).collect();
            claims.retain(|claim| claim.origin == Some(OriginKind::QueryHistory));
            let mut moved = key.clone();
            moved.ends.iter_mut().filter(|end| end.0 == old).for_each(|end| end.0 = new);
            if !claims.is_empty() && moved.ends[0].0 != moved.ends[1].0 {
                carried.push((key.clone(), moved, claims));
            }
        }
        for (key, moved, claims) in carried {
            self.replace_claims(&key, OriginKind::QueryHistory, Vec::new());
            self.replace_claims(&moved, OriginKind::QueryHistory, claims);
        }
    }

    fn replace_claims(&mut self, key: &LinkKey, origin: OriginKind, mut new: Vec<LineageClaim>) {
        let writers = &mut self.link(key).claims;
        let earlier = writers.extract_if(.., |writer| writer.writer == Writer::Insights);
        let mut all: Vec<_> = earlier.flat_map(|writer| LineageClaim::all_of(&writer)).collect();
        all.retain(|claim| claim.origin != Some(origin));
        for claim in &mut new {
            claim.columns.sort_unstable();
            claim.columns.dedup();
        }
        all.append(&mut new);
        all.sort_by_key(|claim| claim.origin);
        if !all.is_empty() {
            let aspects = [(TypeName::from(LineageClaim::ASPECT), within_limit(all))];
            writers.push(Claim::new(Writer::Insights, 0, aspects.into()));
        }
    }

    /// A copy of an open entry, if any of its columns inherits a mark.
    pub(super) fn with_inherited_marks(&mut self, entry: Key) -> Option<Record> {
        let record = self.record(entry);
        record.layers().any(Layer::is_inherited_mark).then(|| record.clone())
    }

    /// Gives an entry the inherited marks that it had in an earlier state or under an earlier name,
    /// on the columns that now hold those values. In a table whose columns have no ids, a column
    /// that is gone may be any new one of its type.
    pub(super) fn keep_inherited_marks(&mut self, entry: Key, earlier: &Record) {
        let now = self.record(entry).clone();
        let renames = now.columns_renamed_since(earlier);
        let [old_schema, new_schema]: [Schema<'_>; 2] =
            [earlier, &now].map(|it| it.schema().and_then(|data| data.read()).unwrap_or_default());
        let old_fields: BTreeMap<_, _> = old_schema.flattened().into_iter().collect();
        let mut new_fields = new_schema.flattened();
        new_fields.retain(|(path, _)| !old_fields.contains_key(path));
        let inherited = |record: &Record| -> BTreeMap<ColumnPath, AspectData> {
            let marks = record.layers().filter(|layer| layer.is_inherited_mark());
            marks.map(|layer| (layer.key.path.clone(), layer.data.clone())).collect()
        };
        let mut marks = inherited(&now);
        for (column, data) in inherited(earlier) {
            let renamed = renames.iter().filter(|one| one.from == column);
            marks.extend(renamed.map(|one| (one.to.clone(), data.clone())));
            let is_gone = !now.head.columns.has(&column) && now.head.entry_type.is("table");
            let old = old_fields.get(&column).filter(|_| is_gone);
            if let Some(old) = old.filter(|old| !old.annotations.contains_key(FIELD_ID)) {
                let alike = new_fields.iter().filter(|(_, new)| new.data_type == old.data_type);
                marks.extend(alike.map(|(path, _)| (path.clone(), data.clone())));
            }
            marks.insert(column, data);
        }
        marks.retain(|column, _| now.head.columns.has(column));
        if marks != inherited(&now) {
            self.put_inherited_marks(entry, marks);
        }
    }

    /// Replaces the marks that an open entry's columns inherit. A column that insights have marked
    /// for a reason of their own keeps that mark.
    pub(crate) fn put_inherited_marks(
        &mut self,
        entry: Key,
        marks: BTreeMap<ColumnPath, AspectData>,
    ) {
        let layers = &mut self.record(entry).layers;
        layers.retain(|stored| !stored.layer.is_inherited_mark());
        for (path, data) in marks {
            let key = AspectKey { path, ..AspectKey::system("sensitivity") };
            let is_taken =
                layers.iter().any(|it| it.layer.writer == Writer::Insights && it.layer.key == key);
            layers.extend((!is_taken).then(|| StoredLayer::new(key, Writer::Insights, data)));
        }
        withhold_values(layers.iter_mut().map(|stored| &mut stored.layer));
        self.outdated.insert(entry);
    }
}

/// The aspect with these claims. If that is too large, it only says which origins have any.
fn within_limit(claims: Vec<LineageClaim>) -> AspectData {
    let mut origins: Vec<_> = claims.iter().map(|claim| claim.origin).collect();
    let data = LineageClaim::aspect(claims);
    if data.as_str().len() <= limits::ASPECT_BYTES {
        return data;
    }
    origins.dedup();
    let bare = |origin| LineageClaim { origin, partial: true, ..LineageClaim::default() };
    LineageClaim::aspect(origins.into_iter().map(bare).collect())
}
