//! The names that a part of a query can see, and the stored columns behind them.

use std::collections::BTreeMap;

use sqlparser::ast::Ident;

use super::Dialect;
use super::index::folded;
use crate::sensitivity::Secrecy;

/// A column of one mention of a table. A table that is joined to itself has two mentions.
pub(super) type Origin = (usize, usize);

/// The columns of a table, a subquery or a CTE.
#[derive(Clone, Default)]
pub(super) struct Columns {
    /// Each with the stored column that it passes on unchanged, if it does.
    pub(super) named: Vec<(String, Option<Origin>)>,
    /// Whether it may have others.
    pub(super) open: bool,
    /// The places of those that are made from columns that don't show all their values.
    pub(super) secrecy: BTreeMap<usize, Secrecy>,
}

impl Columns {
    pub(super) fn unknown() -> Self {
        Self { open: true, ..Self::default() }
    }

    pub(super) fn greatest_secrecy(&self) -> Option<Secrecy> {
        self.secrecy.values().max().copied()
    }

    pub(super) fn get(&self, name: &Ident, dialect: Dialect) -> Option<Option<Origin>> {
        let exact = folded(name, dialect);
        let loose = || {
            let found = self.named.iter().find(|(own, _)| own.eq_ignore_ascii_case(&exact));
            found.filter(|_| dialect != Dialect::Postgres)
        };
        self.named.iter().find(|(own, _)| *own == exact).or_else(loose).map(|(_, origin)| *origin)
    }
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) ctes: Vec<(String, Columns)>,
    /// What is in FROM, under the names that it goes by.
    pub(super) sources: Vec<(String, Columns)>,
    /// The columns that USING has made one.
    pub(super) merged: Vec<String>,
    /// What the select list gives, which later clauses may name.
    pub(super) outputs: Columns,
}

impl Scope {
    /// The sources that go by a name or, with none, all.
    fn sources_named(&self, name: Option<&Ident>) -> impl Iterator<Item = &Columns> {
        let is_meant =
            move |alias: &str| name.is_none_or(|given| given.value.eq_ignore_ascii_case(alias));
        self.sources.iter().filter(move |(alias, _)| is_meant(alias)).map(|(_, columns)| columns)
    }
}

pub(super) enum Lookup {
    Found(Option<Origin>),
    Missing,
    Ambiguous,
}

/// The greatest secrecy of the columns that a name may mean, if it means any.
pub(super) fn column_secrecy(scopes: &[Scope], name: &[Ident]) -> Option<Option<Secrecy>> {
    let (column, qualifiers) = name.split_last()?;
    let mut greatest = None;
    for scope in scopes.iter().rev() {
        let mut is_found = false;
        for columns in scope.sources_named(qualifiers.last()) {
            let named = columns.named.iter().enumerate();
            let meant = named.filter(|(_, (name, _))| name.eq_ignore_ascii_case(&column.value));
            let own = meant.map(|(at, _)| columns.secrecy.get(&at).copied()).max();
            is_found |= own.is_some();
            // Where not all names are known, it may mean any column.
            greatest = greatest.max(own.or(columns.open.then(|| columns.greatest_secrecy())));
        }
        if is_found {
            break;
        }
    }
    greatest
}

/// The greatest secrecy in a whole row of the table of this name or, with none, of every table.
pub(super) fn row_secrecy(scopes: &[Scope], table: Option<&Ident>) -> Option<Secrecy> {
    let sources = scopes.iter().flat_map(|scope| scope.sources_named(table));
    sources.filter_map(Columns::greatest_secrecy).max()
}

/// Looks for a column from the innermost scope outwards.
pub(super) fn look_up(scopes: &[Scope], name: &[Ident], dialect: Dialect) -> Lookup {
    let Some((column, qualifiers)) = name.split_last() else { return Lookup::Missing };
    for scope in scopes.iter().rev() {
        let meant = || scope.sources_named(qualifiers.last());
        let found: Vec<_> = meant().filter_map(|columns| columns.get(column, dialect)).collect();
        let output = scope.outputs.get(column, dialect).filter(|_| qualifiers.is_empty());
        match found[..] {
            [only] => return Lookup::Found(only),
            [first, ..]
                if scope.merged.iter().any(|name| name.eq_ignore_ascii_case(&column.value)) =>
            {
                return Lookup::Found(first);
            }
            _ if output.is_some() => return Lookup::Found(None),
            [] if meant().any(|columns| columns.open) => return Lookup::Found(None),
            [] => {}
            _ => return Lookup::Ambiguous,
        }
    }
    Lookup::Missing
}
