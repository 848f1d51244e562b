//! How what people attached to a column follows its rename, by the same rules as for an entry.

use std::collections::BTreeMap;

use tributary_model::{AspectKey, ColumnPath, Writer, rename_described_columns};

use super::Draft;
use super::carry::{Carried, Route};
use crate::data::key::Key;
use crate::data::record::Record;
use crate::data::trail::Trail;

impl Draft<'_> {
    /// Moves curation after an entry got a new schema, so that it follows renamed columns.
    /// `earlier` is the entry before that, or the entry that it was renamed from.
    pub(super) fn follow_columns(&mut self, entry: Key, earlier: &Record) {
        let record = self.record(entry);
        let columns = record.head.columns.clone();
        let renames = record.columns_renamed_since(earlier);
        let renamed: BTreeMap<_, _> = renames.iter().map(|one| (&one.from, one)).collect();
        let carried = self.move_columns(entry, &|column, trail| {
            if let Some(old_name) = trail.go_back(column, &columns) {
                return Some(old_name);
            }
            // The name wins over the id: a column that was built anew and swapped in keeps the curation.
            let rename = *renamed.get(column).filter(|_| !columns.has(column))?;
            trail.follow(rename.clone());
            Some(rename.to.clone())
        });
        let stranded = carried.blocked.into_iter().filter(|column| renamed.contains_key(column));
        self.stranded_columns.extend(stranded.map(|column| (entry, column)));
        self.keep_data_marked(entry, earlier, &renamed);
    }

    /// Moves all that people attached to an entry's columns as `route` says.
    pub(super) fn move_columns(&mut self, entry: Key, route: Route<'_>) -> Carried {
        let mut carried = self.carry(entry, entry, route);
        self.move_descriptions(entry, route, &mut carried);
        self.move_joins(entry, route, &mut carried);
        carried
    }

    /// A person's `descriptions` aspect is on the entry, and names columns within its data.
    fn move_descriptions(&mut self, entry: Key, route: Route<'_>, carried: &mut Carried) {
        let key = AspectKey::system("descriptions");
        let mut layers = self.record(entry).layers.iter_mut();
        let Some(own) = layers.find(|stored| stored.is_personal() && stored.layer.key == key)
        else {
            return;
        };
        let mut trail = own.trail.clone();
        let data = rename_described_columns(&own.layer.data, once_each(route, &mut trail));
        if data != own.layer.data {
            own.layer.data = data;
            own.trail = trail;
            carried.values.push(key);
        }
    }

    fn move_joins(&mut self, entry: Key, route: Route<'_>, carried: &mut Carried) {
        let judged = self.links_of(entry).filter(|(key, link)| {
            key.link_type.is("schema-join") && link.is_claimed_by(Writer::Person)
        });
        for key in judged.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            let end = usize::from(key.ends[0].0 != entry);
            let before = self.join_claims(&key);
            let mut claims = before.clone();
            let mut trail = self.link(&key).trails[end].clone();
            claims.rename_columns(end, once_each(route, &mut trail));
            if claims != before {
                let link = self.link(&key);
                link.claims = claims.into_claims();
                link.trails[end] = trail;
                carried.links.push(key);
            }
        }
    }
}

/// Wraps `route` for a value that may name a column many times but has only one trail. Each column
/// is routed once, so the trail records each move once.
fn once_each<'a>(
    route: Route<'a>,
    trail: &'a mut Trail,
) -> impl FnMut(&ColumnPath) -> Option<ColumnPath> + 'a {
    let mut routed = BTreeMap::new();
    move |column| routed.entry(column.clone()).or_insert_with(|| route(column, trail)).clone()
}
