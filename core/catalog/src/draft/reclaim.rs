//! Telling people's text from that of insights in a store of format 1, which kept both in one layer.
//!
//! The change log has the value from before a person's edits. So their last write can be split again,
//! by the rule that splits a write today.

use serde_json::{Map, Value};
use tributary_model::{AspectData, AspectKey, Layer, SampleQuery, Writer};

use super::Draft;
use crate::data::change::Change;
use crate::data::key::Key;
use crate::data::record::StoredLayer;

impl Draft<'_> {
    /// `history` is the entry's, newest first.
    pub(crate) fn reclaim_edits(&mut self, entry: Key, history: &[Change]) {
        for id in ["descriptions", "queries"] {
            self.reclaim_aspect(entry, AspectKey::system(id), history);
        }
        let joins = self.links_of(entry).filter(|(key, _)| key.link_type.is("schema-join"));
        for key in joins.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            let mut claims = self.join_claims(&key);
            if claims.claim_described() {
                self.link(&key).claims = claims.into_claims();
            }
        }
    }

    fn reclaim_aspect(&mut self, entry: Key, key: AspectKey, history: &[Change]) {
        let record = self.record(entry).clone();
        let is_generated = |layer: &Layer| layer.key == key && layer.writer == Writer::Insights;
        // What only a source wrote has no run's stamp either, and is nobody's edit.
        if !record.layers().any(is_generated) {
            return;
        }
        let Some(sent) = record.logged_aspects(&self.owner(&record.head)).remove(&key) else {
            return;
        };
        let Some(generated) = before_edits(&key, &sent, history) else { return };
        let generated = Layer::new(key.clone(), Writer::Insights, generated);
        let others = record.layers().filter(|layer| layer.key == key && !is_generated(layer));
        let stack: Vec<&Layer> = others.chain([&generated]).collect();
        let layers = &mut self.record(entry).layers;
        for (writer, data) in key.split_write(sent, &stack) {
            let Some(data) = data else { continue };
            let is_replaced = |layer: &Layer| layer.key == key && layer.writer == writer;
            match layers.iter_mut().find(|stored| is_replaced(&stored.layer)) {
                Some(stored) => stored.layer.data = data,
                None => layers.push(StoredLayer::new(key.clone(), writer, data)),
            }
        }
    }
}

/// What insights wrote, if people have edited the aspect since.
fn before_edits(key: &AspectKey, sent: &AspectData, history: &[Change]) -> Option<AspectData> {
    let changes = history.iter().filter_map(|change| {
        let aspect = change.detail.diff.aspects.iter().find(|aspect| aspect.key == *key)?;
        Some((&change.actor, aspect))
    });
    let edits: Vec<_> = changes.take_while(|(actor, _)| actor.starts_with("user:")).collect();
    let mut fields: Map<String, Value> = sent.read()?;
    if edits.is_empty() {
        // Every run stamps what it writes.
        return (!fields.contains_key("job")).then(|| AspectData::stored("{}"));
    }
    for change in edits.iter().flat_map(|(_, aspect)| &aspect.fields) {
        let old = match (change.field.as_str(), &change.from) {
            (field, Value::Null) => {
                fields.remove(field);
                continue;
            }
            ("fields", Value::String(cut)) => whole_items(cut).into(),
            ("queries", Value::String(cut)) => with_unknown_queries(whole_items(cut), sent),
            (_, old) => old.clone(),
        };
        fields.insert(change.field.clone(), old);
    }
    Some(AspectData::from(&Value::from(fields)))
}

/// The log has only the start of a long list, as text. These are the items before the cut.
fn whole_items(cut: &str) -> Vec<Value> {
    let up_to = |(end, _)| serde_json::from_str(&format!("{}]", &cut[..=end])).ok();
    cut.rmatch_indices("},{").find_map(up_to).unwrap_or_default()
}

/// People mostly added their own queries, and left the others alone. So a query from past the cut
/// is taken to be unchanged.
fn with_unknown_queries(known: Vec<Value>, sent: &AspectData) -> Value {
    let mut queries: Vec<SampleQuery> = serde_json::from_value(known.into()).unwrap_or_default();
    let mut unknown = SampleQuery::all_in(sent);
    unknown.retain(|query| !queries.iter().any(|old| query.supersedes(old)));
    queries.append(&mut unknown);
    serde_json::json!(queries)
}
