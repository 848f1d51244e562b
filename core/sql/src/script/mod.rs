//! Carrying lineage from one statement to the next, through temporary and renamed tables.
//!
//! A table that the catalog does not have is *local* to the script. It is kept as a CTE is, in terms
//! of stored columns, so a statement that reads it gets edges from those.

mod locals;
mod unordered;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use crate::parse::{Skimmed, skim, with_statement};
use crate::resolve::{OutOfSteps, resolve};
use crate::value::{Column, Relation, Value};
use crate::{
    Analysis, Binding, Dialect, Gap, QueryLineage, StatementLimit, TableName, TableWrite, Tables,
};
use locals::LocalTable;
pub(crate) use locals::{LocalTables, Target};
pub use unordered::analyze_unordered;

/// What a statement does to a table.
pub(crate) enum Effect {
    Create {
        name: TableName,
        is_temporary: bool,
        contents: QueryLineage,
    },
    /// It gives values to the columns that `contents` names.
    Fill {
        target: Target,
        contents: QueryLineage,
    },
    /// It inserts into a table that is neither stored nor local.
    FillUnknown {
        name: TableName,
        contents: QueryLineage,
    },
    /// It updates such a table.
    UpdateUnknown(TableName),
    /// The old name and the new one.
    Rename([TableName; 2]),
    Swap([TableName; 2]),
    Alter(TableName, ColumnChange),
    Empty(TableName),
    Drop(TableName),
}

impl Effect {
    /// What it puts in a table.
    fn contents(&mut self) -> Option<&mut QueryLineage> {
        match self {
            Self::Create { contents, .. }
            | Self::Fill { contents, .. }
            | Self::FillUnknown { contents, .. } => Some(contents),
            _ => None,
        }
    }
}

pub(crate) enum ColumnChange {
    Add(Arc<str>),
    Drop(Arc<str>),
    Rename { old: Arc<str>, new: Arc<str> },
}

/// Reads one statement by itself.
pub fn analyze(text: &str, dialect: Dialect, tables: &mut dyn Tables) -> Analysis {
    StatementSequence::new(dialect).read(text, tables)
}

/// Statements that ran one after another.
pub struct StatementSequence {
    dialect: Dialect,
    locals: LocalTables,
    /// All that has been put in each stored table, which goes with it if it is renamed.
    written: HashMap<usize, QueryLineage>,
}

impl StatementSequence {
    /// One with no statements yet.
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, locals: LocalTables::default(), written: HashMap::default() }
    }

    /// Reads the next statement. Each call must number the tables in the same way.
    pub fn read(&mut self, text: &str, tables: &mut dyn Tables) -> Analysis {
        let (mut analysis, effects) = self.walk(text, tables);
        self.apply_all(effects, &mut analysis, tables);
        analysis
    }

    fn walk(&self, text: &str, tables: &mut dyn Tables) -> (Analysis, Vec<Effect>) {
        let walked = with_statement(text, self.dialect, |statement| {
            resolve(statement, self.dialect, tables, &self.locals)
        });
        let walked =
            walked.and_then(|it| it.map_err(|OutOfSteps| Gap::OverLimit(StatementLimit::Work)));
        match walked {
            Ok((mut analysis, mut effects)) => {
                let skips_part =
                    |gap: &Gap| matches!(gap, Gap::UnparsedArgument | Gap::Unsupported(_));
                // A part that the walk skipped may name tables.
                let mut skipped = BTreeSet::new();
                if analysis.gaps.iter().any(skips_part) {
                    skipped = &self.stored_behind(&skim(text, self.dialect).sources, tables)
                        - &analysis.tables;
                }
                for contents in
                    effects.iter_mut().filter_map(Effect::contents).chain(&mut analysis.result)
                {
                    contents.reads.tables.extend(&skipped);
                    contents.reads.is_partial |= !analysis.gaps.is_empty();
                }
                analysis.tables.extend(skipped);
                (analysis, effects)
            }
            Err(gap) => self.tables_only(skim(text, self.dialect), gap, tables),
        }
    }

    /// The stored tables behind some names.
    fn stored_behind(&self, names: &[TableName], tables: &mut dyn Tables) -> BTreeSet<usize> {
        let mut stored = BTreeSet::new();
        for name in names {
            match self.locals.target(name, self.dialect, tables) {
                Some(Target::Stored(table)) => stored.extend([table]),
                Some(Target::Local(local)) => {
                    stored.extend(&self.locals.contents(&local).reads.tables)
                }
                None => {}
            }
        }
        stored
    }

    /// What is known of a statement that can't be walked.
    fn tables_only(
        &self,
        skimmed: Skimmed,
        gap: Gap,
        tables: &mut dyn Tables,
    ) -> (Analysis, Vec<Effect>) {
        let sources = self.stored_behind(&skimmed.sources, tables);
        let mut analysis = Analysis { tables: sources.clone(), ..Analysis::default() };
        analysis.gaps.insert(gap);
        for name in skimmed.sources {
            if self.locals.target(&name, self.dialect, tables).is_none() {
                analysis.gaps.insert(Gap::MissingTable(name));
            }
        }
        let contents = QueryLineage::of_tables(sources);
        let effect = match skimmed.target {
            Some(name) => Some(match self.locals.target(&name, self.dialect, tables) {
                Some(target) => Effect::Fill { target, contents },
                None => Effect::FillUnknown { name, contents },
            }),
            None => {
                analysis.result = skimmed.gives_result.then_some(contents);
                None
            }
        };
        (analysis, Vec::from_iter(effect))
    }

    fn apply_all(
        &mut self,
        effects: Vec<Effect>,
        analysis: &mut Analysis,
        tables: &mut dyn Tables,
    ) {
        for effect in effects {
            analysis.has_effects = true;
            analysis.writes.extend(self.apply(effect, tables));
        }
        analysis.tables.extend(analysis.writes.iter().map(|write| write.table));
    }

    fn apply(&mut self, effect: Effect, tables: &mut dyn Tables) -> Vec<TableWrite> {
        let dialect = self.dialect;
        match effect {
            Effect::Create { name, is_temporary, mut contents } => {
                forget_mentions(&mut contents);
                match tables.find(&name).filter(|_| !is_temporary) {
                    Some(table) => {
                        self.locals.remove_alike(&name, dialect);
                        self.written.remove(&table);
                        return vec![self.fill_stored(table, contents, tables)];
                    }
                    None => self.locals.insert(name, LocalTable::Made(contents), dialect),
                }
            }
            Effect::Fill { target: Target::Stored(table), contents } => {
                return vec![self.fill_stored(table, contents, tables)];
            }
            Effect::Fill { target: Target::Local(name), contents } => {
                if let Some(own) = self.locals.contents_mut(&name) {
                    add(own, contents, dialect);
                }
            }
            Effect::FillUnknown { name, mut contents } => {
                forget_mentions(&mut contents);
                contents.relation.add_others(None);
                self.locals.insert(name, LocalTable::Made(contents), dialect);
            }
            Effect::UpdateUnknown(_) => {}
            Effect::Rename([old, new]) => {
                let moved = self.take(&old, tables);
                return Vec::from_iter(moved.and_then(|moved| self.put(new, moved, tables)));
            }
            Effect::Swap([first, second]) => {
                let moved = [self.take(&first, tables), self.take(&second, tables)];
                let pairs = [second, first].into_iter().zip(moved);
                return pairs.filter_map(|(name, moved)| self.put(name, moved?, tables)).collect();
            }
            Effect::Alter(name, change) => {
                let local = self.local_contents(&name, tables);
                local.into_iter().for_each(|local| alter(&mut local.relation, &change, dialect));
            }
            Effect::Empty(name) => {
                if let Some(local) = self.local_contents(&name, tables) {
                    local.reads = Default::default();
                    local.relation.columns.iter_mut().for_each(|it| it.value = Value::default());
                }
            }
            Effect::Drop(name) => drop(self.take(&name, tables)),
        }
        Vec::new()
    }

    fn local_contents(
        &mut self,
        name: &TableName,
        tables: &mut dyn Tables,
    ) -> Option<&mut QueryLineage> {
        match self.locals.target(name, self.dialect, tables)? {
            Target::Local(local) => self.locals.contents_mut(&local),
            Target::Stored(_) => None,
        }
    }

    fn fill_stored(
        &mut self,
        table: usize,
        contents: QueryLineage,
        tables: &mut dyn Tables,
    ) -> TableWrite {
        let write = write_of(table, &contents, tables);
        match self.written.get_mut(&table) {
            Some(written) => add(written, contents, self.dialect),
            None => drop(self.written.insert(table, contents)),
        }
        write
    }

    /// Takes a table from under its name.
    fn take(&mut self, name: &TableName, tables: &mut dyn Tables) -> Option<LocalTable> {
        match self.locals.target(name, self.dialect, tables)? {
            Target::Local(local) => self.locals.remove_alike(&local, self.dialect),
            Target::Stored(table) => {
                self.locals.remove_alike(name, self.dialect);
                Some(LocalTable::Renamed(table))
            }
        }
    }

    /// Puts a table under a name. If that is a stored table's, it gets all that the other was given.
    fn put(
        &mut self,
        name: TableName,
        moved: LocalTable,
        tables: &mut dyn Tables,
    ) -> Option<TableWrite> {
        let Some(table) = tables.find(&name) else {
            self.locals.insert(name, moved, self.dialect);
            return None;
        };
        match &moved {
            LocalTable::Made(contents) => Some(write_of(table, contents, tables)),
            LocalTable::Renamed(old) if *old == table => None,
            LocalTable::Renamed(old) => Some(write_of(table, self.written.get(old)?, tables)),
        }
    }
}

/// A table is no source of itself, though one of its columns may be of another.
fn write_of(table: usize, contents: &QueryLineage, tables: &mut dyn Tables) -> TableWrite {
    let shape = tables.shape(table);
    let mut flow =
        contents.flow(shape.as_deref().unwrap_or(&Default::default()), Binding::Written, tables);
    flow.is_partial |= shape.is_none();
    flow.tables.remove(&table);
    flow.edges.retain(|it| it.from.table != table || it.to.is_some_and(|to| to != it.from.place));
    TableWrite { table, flow }
}

/// Mentions are numbered within one statement.
fn forget_mentions(contents: &mut QueryLineage) {
    contents.relation.columns.iter_mut().for_each(|column| column.value.origin = None);
}

/// Adds what one more statement puts in a table.
fn add(own: &mut QueryLineage, added: QueryLineage, dialect: Dialect) {
    own.reads.add(&added.reads);
    let is_unnamed =
        |relation: &Relation| relation.columns.iter().all(|column| column.name.is_empty());
    if is_unnamed(&added.relation) {
        // They can only go by position.
        let placed = own.relation.placed().min(added.relation.placed());
        let pairs = own.relation.columns.iter_mut().zip(added.relation.columns).take(placed);
        pairs.for_each(|(own, added)| own.value.absorb(added.value));
        added.relation.others.into_iter().for_each(|_| own.relation.add_others(None));
    } else {
        own.relation.merge_by_name(added.relation, dialect);
    }
    own.relation.columns.iter_mut().for_each(|column| column.value.tidy());
}

fn alter(relation: &mut Relation, change: &ColumnChange, dialect: Dialect) {
    match change {
        ColumnChange::Add(name) => {
            let column = Column { name: name.clone(), value: Value::default() };
            relation.merge_by_name(Relation::of(vec![column]), dialect);
        }
        ColumnChange::Drop(name) => relation.retain(|column| !dialect.is_same(&column.name, name)),
        ColumnChange::Rename { old, new } => {
            if let Some(at) = relation.position(old, dialect) {
                relation.columns[at].name = new.clone();
            }
        }
    }
}
