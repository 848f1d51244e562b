//! Carrying marks of personal data between a unit's tables, and withholding values.

use std::collections::BTreeSet;

use tributary_catalog::Reader;
use tributary_insights::{MarkedTables, Table};
use tributary_model::{Sensitivity, Writer};

use crate::layout::Layout;
use crate::unit::Unit;
use crate::{Report, Result};

/// A table's place in the unit, and a column's in the table.
type ColumnPlace = (usize, usize);

/// The tables of a source in which a person, or the source, has marked a column.
pub(crate) struct Marks {
    /// Those that are gone from the source. Each may live on under another name.
    gone: Vec<Table>,
    /// All of them, as a copy may outlast its table.
    all: MarkedTables,
}

impl Marks {
    pub(crate) fn read(reader: &Reader, layout: &Layout) -> Result<Self> {
        let gone = with_marks(reader, layout, layout.gone_tables())?;
        // A table that the guard holds back is live, and also among the gone ones.
        let present = layout.tables().filter(|node| !layout.nodes[*node].is_held_back);
        let mut all = with_marks(reader, layout, present)?;
        all.extend(gone.iter().cloned());
        Ok(Self { gone, all: MarkedTables::new(all) })
    }
}

fn with_marks(
    reader: &Reader,
    layout: &Layout,
    nodes: impl Iterator<Item = usize>,
) -> Result<Vec<Table>> {
    let mut tables = Vec::new();
    for name in nodes.filter(|node| layout.nodes[*node].has_rulings).map(|node| layout.name(node)) {
        let studied = match reader.study(&name) {
            Err(tributary_catalog::Error::NotFound(_)) => continue,
            found => found?,
        };
        let table = Table::read(name, &studied.source, &studied.aspects, &studied.layers);
        // A view's inherited marks repeat those of its tables, whose copies are looked for already.
        let mut marks =
            studied.layers.iter().filter(|layer| layer.key.aspect_type.is("sensitivity"));
        let has_own =
            marks.any(|it| it.writer != Writer::Insights && !Sensitivity::is_inherited(&it.data));
        tables.extend((table.has_marks() && (has_own || !table.is_view)).then_some(table));
    }
    Ok(tables)
}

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

    /// Marks the columns that were marked in a table that is gone, and those that hold the values of a
    /// personal key, through any number of references.
    pub(crate) fn spread_marks(&mut self, Marks { gone, .. }: &Marks) {
        for table in &mut self.tables {
            gone.iter().for_each(|gone| table.heed_marks_of(gone));
        }
        let references = self.references();
        let mut is_news = true;
        while std::mem::take(&mut is_news) {
            for [(table, column), (target, key)] in &references {
                if let Some(kind) = self.tables[*target].personal_at(*key) {
                    is_news |= self.tables[*table].refers_to_personal_key(*column, kind);
                }
            }
        }
    }

    /// Hides the columns that may be copies of marked ones. Gives the tables whose samples lost values.
    pub(crate) fn hide_copies(&mut self, marks: &Marks) -> BTreeSet<usize> {
        (0..self.tables.len())
            .filter(|at| marks.all.hide_copies_in(&mut self.tables[*at]))
            .collect()
    }

    /// Leaves in the samples of some tables only what may be shown.
    pub(crate) fn withhold_unsafe_values(&mut self, which: impl Fn(&Table) -> bool) {
        for table in self.tables.iter_mut().filter(|table| which(table)) {
            table.withhold_unsafe_values();
            // Only now is it known what the inputs of a computed column show.
            if table.trace_computed_columns() {
                table.withhold_unsafe_values();
            }
        }
    }

    pub(crate) fn warn_of_lost_marks(&self, report: &mut Report) {
        let sampled = self.covered().map(|at| &self.tables[at]).filter(|table| table.is_sampled());
        for table in sampled.filter(|table| !table.lost_marks.is_empty()) {
            let name = table.name.dotted();
            report.warn(format!(
                "{name} no longer has {}, which a person marked as personal, so none of its values is shown. If the column was renamed, move the mark with `tributary curation move`; if it was dropped, run `tributary purge {name} --removed`, or purge the removed table that had it",
                table.lost_marks.join(", ")
            ));
        }
    }
}
