//! Checking SQL that a language model wrote.

use std::sync::Arc;

use tributary_sql::{
    Dialect, TableColumn, TableIndex, TableName, TableShape, Tables, analyze, harmless_select,
};

use crate::Table;
use crate::sensitivity::Secrecy;

/// The tables that the model was told of, numbered by their positions.
struct Offered<'a> {
    tables: &'a [&'a Table],
    index: TableIndex,
    dialect: Dialect,
}

impl Offered<'_> {
    fn number(&self, name: &TableName) -> Option<usize> {
        self.index.find(name, self.tables.first()?.namespace(), self.dialect)
    }
}

impl Tables for Offered<'_> {
    fn find(&mut self, name: &TableName) -> Option<usize> {
        self.number(name)
    }

    fn shape(&mut self, table: usize) -> Option<Arc<TableShape>> {
        Some(Arc::new(TableShape::new(&self.tables[table].columns, |column| (&column.name, &[]))))
    }
}

/// The query with its tables' names in full, if it is one SELECT over these tables and their columns,
/// and gives no personal data.
pub(crate) fn vetted(sql: &str, tables: &[&Table], dialect: Dialect) -> Option<String> {
    let mut offered = Offered { tables, index: TableIndex::default(), dialect };
    for (number, table) in tables.iter().enumerate().filter(|(_, table)| table.is_queryable) {
        offered.index.add(number, table.path.clone());
    }
    let printed = harmless_select(sql, dialect, &|name| Some(&tables[offered.number(name)?].path))?;
    let analysis = analyze(sql, dialect, &mut offered);
    let is_personal = |TableColumn { table, place }| {
        matches!(tables[table].columns[place].secrecy(), Some(Secrecy::Personal(_)))
    };
    let shows_personal_data =
        analysis.result.as_ref()?.disclosures().flat_map(|(_, shown)| shown).any(is_personal);
    (analysis.is_confirmed() && !analysis.tables.is_empty() && !shows_personal_data)
        .then_some(printed)
}
