//! The rules of what insights write.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use tributary_model::{
    AspectData, AspectKey, DirectedJoin, Invalid, Writer, mask_credentials, withhold_values,
};

use super::Draft;
use super::aspects::check_size;
use crate::data::insights::JoinFindings;
use crate::data::key::{GroupKey, Key};
use crate::data::link::LinkKey;
use crate::data::record::StoredLayer;
use crate::error::Result;
use crate::store::Store;

impl Draft<'_> {
    /// Replaces the values that insights wrote of the aspect types in `replaced`. Returns why any
    /// aspect was refused.
    pub(crate) fn put_findings(
        &mut self,
        entry: Key,
        replaced: &[&str],
        aspects: &[(AspectKey, String)],
    ) -> Vec<Invalid> {
        let types = self.types;
        let home = self.name(entry).group.home().clone();
        let record = self.record(entry);
        let mut refused = Vec::new();
        let earlier = record.layers.clone();
        record.layers.retain(|StoredLayer { layer, .. }| {
            layer.writer != Writer::Insights
                || !replaced.iter().any(|id| layer.key.aspect_type.is(id))
                || layer.is_inherited_mark() && aspects.iter().all(|(key, _)| *key != layer.key)
        });
        for (key, json) in aspects {
            // Queries from a source's history may hold credentials.
            let mut json = json.clone();
            mask_credentials(&key.aspect_type, &mut json);
            match types.check_aspect(&home, key, &json) {
                Ok(data) => {
                    let old = earlier
                        .iter()
                        .map(|stored| &stored.layer)
                        .find(|layer| layer.writer == Writer::Insights && layer.key == *key);
                    let kept = old
                        .map(|layer| &layer.data)
                        .filter(|old| unstamped(old) == unstamped(&data));
                    record.layers.push(StoredLayer::new(
                        key.clone(),
                        Writer::Insights,
                        kept.cloned().unwrap_or(data),
                    ));
                }
                Err(why) => refused.push(why),
            }
        }
        if let Err(why) = check_size(&record.layers) {
            record.layers = earlier;
            refused.push(why);
        }
        // A person may have called a column sensitive while the run was under way.
        withhold_values(record.layers.iter_mut().map(|stored| &mut stored.layer));
        refused
    }

    /// Takes what a run found between two tables, if both are still there.
    pub(crate) fn put_joins(
        &mut self,
        store: &Store,
        group: GroupKey,
        JoinFindings { ends, found, complete }: &JoinFindings,
    ) -> Result<std::result::Result<(), Invalid>> {
        let (Some(first), Some(second)) = (
            self.load_head_unless_purged(store, group, &ends[0])?,
            self.load_head_unless_purged(store, group, &ends[1])?,
        ) else {
            return Ok(Ok(()));
        };
        self.load_between(store, first, second)?;
        let (key, flipped) = self.stored_key(LinkKey::join(first, second));
        if !found.is_empty() {
            let link_type = self.types.link(&key.link_type)?;
            let data =
                serde_json::json!({ "joins": Vec::from_iter(found.iter().map(|one| &one.join)) });
            let data = data.to_string();
            let home = self.groups[&group].home();
            let aspect = [(key.link_type.clone(), data.as_str())];
            if let Err(why) = link_type.check_aspects(self.types, home, aspect.into_iter()) {
                return Ok(Err(why));
            }
        }
        let turned = |one: &DirectedJoin| DirectedJoin {
            end: one.end ^ usize::from(flipped),
            join: one.join.clone(),
        };
        let found: Vec<_> = found.iter().map(turned).collect();
        self.edit_joins(store, &key, |claims| {
            claims.record_run(&found, complete);
            Ok(())
        })
        .map(Ok)
    }
}

/// An aspect's fields without the time of its run, so that a run which finds nothing new changes
/// nothing.
fn unstamped(data: &AspectData) -> BTreeMap<&str, &str> {
    let fields: BTreeMap<&str, &RawValue> = data.read().unwrap_or_default();
    let lasting = fields.into_iter().filter(|(name, _)| !matches!(*name, "job" | "refreshTime"));
    lasting.map(|(name, value)| (name, value.get())).collect()
}
