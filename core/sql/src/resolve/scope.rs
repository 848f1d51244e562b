//! The names that one level of a query brings into sight.

use std::sync::Arc;

use crate::Dialect;
use crate::lineage::Reads;
use crate::script::Target;
use crate::value::{Column, Relation, Value};

/// A table, a subquery or a function in `FROM`.
#[derive(Default)]
pub(super) struct Source {
    /// Its alias, or else the table's name. It is empty if there is neither.
    pub(super) name: Vec<String>,
    pub(super) relation: Relation,
    /// What its name means by itself, if not a whole row: the item that a function gives.
    pub(super) item: Option<Value>,
    /// The table that it is a mention of.
    pub(super) table: Option<Target>,
}

impl Source {
    pub(super) fn of(relation: Relation) -> Self {
        Self { relation, ..Self::default() }
    }

    /// Whether these folded qualifiers mean it.
    pub(super) fn is_called(&self, qualifiers: &[impl AsRef<str>], dialect: Dialect) -> bool {
        let mut pairs = self.name.iter().rev().zip(qualifiers.iter().rev());
        !self.name.is_empty() && pairs.all(|(own, given)| dialect.is_same(own, given.as_ref()))
    }

    /// What its name means by itself.
    pub(super) fn whole(&self) -> Value {
        self.item.clone().unwrap_or_else(|| self.relation.row())
    }
}

/// A column of one of a scope's sources.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) source: usize,
    pub(super) position: usize,
}

/// How far a scope's lists had got when a join began.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub(super) sources: usize,
    pub(super) visible: usize,
}

pub(super) struct Cte {
    pub(super) name: Arc<str>,
    pub(super) relation: Relation,
    pub(super) reads: Reads,
    pub(super) is_read: bool,
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) ctes: Vec<Cte>,
    pub(super) sources: Vec<Source>,
    /// The columns that need no qualifier, in the order of `*`. `USING` puts one in place of two.
    pub(super) visible: Vec<Slot>,
    /// While a join's condition is read, where that join began. Its own columns come first.
    pub(super) join: Mark,
    /// Whether its sources are out of sight, as they are for a subquery that is not lateral.
    pub(super) is_hidden: bool,
    /// What the select list has given so far, or the parameters of a lambda.
    pub(super) outputs: Relation,
    /// Whether a name may mean one of `outputs`.
    pub(super) sees_outputs: bool,
    /// The keys of each window of the `WINDOW` clause.
    pub(super) windows: Vec<Column>,
    /// While a `PIVOT` is read, the columns that it has named.
    pub(super) named: Option<Vec<Slot>>,
}

impl Scope {
    /// One in which only these columns are in sight.
    pub(super) fn of_outputs(outputs: Relation) -> Self {
        Self { outputs, sees_outputs: true, ..Self::default() }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { sources: self.sources.len(), visible: self.visible.len() }
    }

    pub(super) fn add(&mut self, source: Source) {
        let slot = |position| Slot { source: self.sources.len(), position };
        self.visible.extend((0..source.relation.columns.len()).map(slot));
        self.sources.push(source);
    }

    /// Removes the sources that were added since a mark.
    pub(super) fn truncate(&mut self, mark: Mark) {
        self.sources.truncate(mark.sources);
        self.visible.truncate(mark.visible);
    }

    pub(super) fn column(&self, slot: Slot) -> &Column {
        &self.sources[slot.source].relation.columns[slot.position]
    }

    /// What `*` gives, of the sources since a mark.
    pub(super) fn star(&self, mark: Mark) -> Relation {
        let slots = &self.visible[mark.visible..];
        let mut open = (mark.sources..self.sources.len())
            .filter_map(|at| Some((at, self.sources[at].relation.others.as_ref()?)));
        let Some((first, others)) = open.next() else {
            return Relation::of(slots.iter().map(|slot| self.column(*slot).clone()).collect());
        };
        let is_placed = |slot: &&Slot| (slot.source, slot.position) < (first, others.from);
        let (placed, unplaced) = slots.split_at(slots.iter().take_while(is_placed).count());
        let mut star = Relation::of(placed.iter().map(|slot| self.column(*slot).clone()).collect());
        star.add_others(others.value.clone().filter(|_| open.next().is_none()));
        star.columns.extend(unplaced.iter().map(|slot| self.column(*slot).clone()));
        star
    }
}
