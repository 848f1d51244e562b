//! The tables that a script makes for itself, and that the catalog does not have.

use foldhash::HashMap;

use crate::{Dialect, QueryLineage, TableName, Tables};

/// A table that a statement can read or write.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Target {
    Stored(usize),
    /// By the name that it was made with.
    Local(TableName),
}

pub(super) enum LocalTable {
    /// Its rows, in terms of stored columns.
    Made(QueryLineage),
    /// A stored table that has been given this name for now.
    Renamed(usize),
}

#[derive(Default)]
pub(crate) struct LocalTables {
    /// By their own names in lower case.
    tables: HashMap<String, Vec<(TableName, LocalTable)>>,
    nothing: QueryLineage,
}

impl LocalTables {
    /// The table that a name means. A local one hides a stored one only if it is spelled alike.
    pub(crate) fn target(
        &self,
        name: &TableName,
        dialect: Dialect,
        tables: &mut dyn Tables,
    ) -> Option<Target> {
        if self.tables.is_empty() {
            return tables.find(name).map(Target::Stored);
        }
        let target = |(name, table): &(TableName, LocalTable)| match table {
            LocalTable::Made(_) => Target::Local(name.clone()),
            LocalTable::Renamed(stored) => Target::Stored(*stored),
        };
        let namesakes = || self.namesakes(name).iter().filter(|(own, _)| own.may_be(name, dialect));
        let alike = namesakes().find(|(own, _)| own.parts().len() == name.parts().len());
        let stored = || tables.find(name).map(Target::Stored);
        alike.map(target).or_else(stored).or_else(|| {
            let mut all = namesakes();
            let only = all.next().filter(|_| all.next().is_none());
            only.map(target)
        })
    }

    fn namesakes(&self, name: &TableName) -> &[(TableName, LocalTable)] {
        self.tables.get(&name.leaf().to_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// What is in the table of a [`Target::Local`].
    pub(crate) fn contents(&self, name: &TableName) -> &QueryLineage {
        match self.namesakes(name).iter().find(|(own, _)| own == name) {
            Some((_, LocalTable::Made(contents))) => contents,
            _ => &self.nothing,
        }
    }

    pub(super) fn contents_mut(&mut self, name: &TableName) -> Option<&mut QueryLineage> {
        let namesakes = self.tables.get_mut(&name.leaf().to_lowercase())?;
        match namesakes.iter_mut().find(|(own, _)| own == name) {
            Some((_, LocalTable::Made(contents))) => Some(contents),
            _ => None,
        }
    }

    pub(super) fn insert(&mut self, name: TableName, table: LocalTable, dialect: Dialect) {
        self.remove_alike(&name, dialect);
        self.tables.entry(name.leaf().to_lowercase()).or_default().push((name, table));
    }

    /// Removes the table that is spelled like this name, if there is one.
    pub(super) fn remove_alike(
        &mut self,
        name: &TableName,
        dialect: Dialect,
    ) -> Option<LocalTable> {
        let leaf = name.leaf().to_lowercase();
        let namesakes = self.tables.get_mut(&leaf)?;
        let is_alike =
            |own: &TableName| own.parts().len() == name.parts().len() && own.may_be(name, dialect);
        let at = namesakes.iter().position(|(own, _)| is_alike(own))?;
        let (_, table) = namesakes.remove(at);
        if namesakes.is_empty() {
            self.tables.remove(&leaf);
        }
        Some(table)
    }
}
