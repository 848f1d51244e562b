//! Counts of entries by their role, and which of those counts the guard goes by.

use tributary_model::Role;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) entries: u64,
    tables: u64,
    /// Those that are neither tables nor namespaces, such as dashboards.
    others: u64,
}

/// What the guard counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counted {
    Tables,
    /// In a source that has no tables, all entries but namespaces.
    Others,
}

impl Tally {
    pub(crate) fn add(&mut self, role: Option<Role>, count: u64) {
        self.entries += count;
        match role {
            Some(Role::Table) => self.tables += count,
            Some(Role::Namespace) => {}
            None => self.others += count,
        }
    }

    pub(crate) fn of(self, counted: Counted) -> u64 {
        match counted {
            Counted::Tables => self.tables,
            Counted::Others => self.others,
        }
    }
}

impl Counted {
    /// Goes by what the source had before the run. If it had nothing, by what it has now.
    pub(crate) fn choose(live: Tally, created: Tally) -> Self {
        let had_tables = live.tables > created.tables;
        let had_others = live.others > created.others;
        if had_tables || !had_others && live.tables > 0 { Self::Tables } else { Self::Others }
    }

    pub(crate) fn includes(self, role: Option<Role>) -> bool {
        match self {
            Self::Tables => role == Some(Role::Table),
            Self::Others => role.is_none(),
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Tables => "tables",
            Self::Others => "entries",
        }
    }
}
