//! Carrying marks of personal data along a unit's foreign keys, and withholding values.

use crate::Report;
use crate::unit::Unit;

/// A table's place in the unit, and a column's in the table.
type ColumnPlace = (usize, usize);

impl Unit {
    /// Each column that a person or the source says refers to another, with that one.
    fn references(&self) -> Vec<[ColumnPlace; 2]> {
        let relations = self.links.iter().flat_map(|(ends, claims)| {
            claims.vouched().filter_map(|one| self.relation(*ends, one))
        });
        let mut all = Vec::new();
        for one in relations {
            let pairs = one.source.columns.iter().zip(&one.target.columns);
            all.extend(
                pairs.map(|(from, to)| [(one.source.table, *from), (one.target.table, *to)]),
            );
        }
        all
    }

    /// Unmarks the columns that only sound personal, as they refer to a key that is not.
    pub(crate) fn unmark_plain_references(&mut self) {
        for [(table, column), (target, key)] in self.references() {
            if self.tables[target].personal_at(key).is_none() {
                let name = self.tables[target].leaf().to_owned();
                self.tables[table].refers_to_plain_key(column, &name);
            }
        }
    }

    /// Marks the columns that hold the values of a personal key, through any number of references.
    pub(crate) fn mark_personal_references(&mut self) {
        let (references, mut is_news) = (self.references(), true);
        while std::mem::take(&mut is_news) {
            for [(table, column), (target, key)] in &references {
                if let Some(kind) = self.tables[*target].personal_at(*key) {
                    is_news |= self.tables[*table].refers_to_personal_key(*column, kind);
                }
            }
        }
    }

    /// Leaves in the samples only what may be shown.
    pub(crate) fn withhold_unsafe_values(&mut self, report: &mut Report) {
        self.tables.iter_mut().for_each(|table| table.withhold_unsafe_values());
        let sampled = self.covered().map(|at| &self.tables[at]).filter(|table| table.is_sampled());
        for table in sampled.filter(|table| !table.lost_marks.is_empty()) {
            let name = table.name.dotted();
            report.warn(format!(
                "{name} no longer has {}, which a person marked as personal, so none of its values is shown. If the column was renamed, move the mark to it; if it was dropped, run `tributary purge {name} --removed`",
                table.lost_marks.join(", ")
            ));
        }
    }
}
