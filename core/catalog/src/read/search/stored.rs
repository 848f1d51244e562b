//! The conditions that the index can't answer. They are tested on the stored entries themselves.

use fixedbitset::FixedBitSet;
use tributary_model::{AspectType, ColumnPath, Descriptions, TypeName, Writer};

use crate::data::key::Key;
use crate::data::record::Record;
use crate::error::Result;
use crate::index::document::each_value;
use crate::index::terms::{Lookup, aspect_term};
use crate::read::reader::Reader;

const BATCH: usize = 500;

/// The index lacks the aspects that drift by themselves, and has only a schema's names and comments.
pub(super) fn is_unindexed(aspect_type: &AspectType, lookup: &Lookup) -> bool {
    aspect_type.volatile || aspect_type.name.is("schema") && lookup.is_of_values()
}

impl Reader {
    /// Those of some entries that have an aspect of this type in which the look-up finds a term.
    pub(super) fn with_stored_term(
        &self,
        aspect_type: &AspectType,
        lookup: &Lookup,
        among: &FixedBitSet,
    ) -> Result<FixedBitSet> {
        let name = &aspect_type.name;
        self.filter_stored(among, std::slice::from_ref(name), |record| {
            let group = self.name(record.head.group, record.head.id.clone())?.group;
            let mut is_found = false;
            for data in record.head.owner(self.types(), &group).visible(record.layers()).values() {
                is_found |= lookup.finds(&aspect_term(name));
                each_value(aspect_type, &data.read().unwrap_or_default(), |prefix, value| {
                    is_found |= lookup.finds(&format!("{prefix}{value}"));
                });
            }
            Ok(is_found)
        })
    }

    /// Those of some entries that a person or their source has described. A column's description
    /// does not count, nor a generated one.
    pub(super) fn described(&self, among: &FixedBitSet) -> Result<FixedBitSet> {
        self.filter_stored(among, &["overview", "descriptions"].map(TypeName::from), |record| {
            let comment = &record.head.source.description;
            let all = Descriptions::new(record.layers()).of(&ColumnPath::default(), comment);
            Ok(all.iter().any(|description| description.writer != Writer::Insights))
        })
    }

    fn filter_stored(
        &self,
        among: &FixedBitSet,
        aspect_types: &[TypeName],
        test: impl Fn(&Record) -> Result<bool>,
    ) -> Result<FixedBitSet> {
        let mut found = FixedBitSet::with_capacity(among.len());
        for keys in among.ones().map(Key::at).collect::<Vec<_>>().chunks(BATCH) {
            self.store.each_record(keys, Some(aspect_types), |record| {
                test(&record).map(|passes| found.set(record.head.key.index(), passes))
            })?;
        }
        Ok(found)
    }
}
