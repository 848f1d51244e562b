//! What a name in an expression means.

use std::borrow::Cow;

use sqlparser::ast::Ident;

use super::calls::is_date_part;
use super::scope::{Scope, Slot, Source};
use super::{NAMES_PER_STEP, Resolver, Walked};
use crate::parse::UNPARSED;
use crate::script::Target;
use crate::value::Value;
use crate::{Dialect, Gap};

/// A table's name has at most this many parts.
const QUALIFIERS: usize = 3;

/// Words that look like columns, and columns that servers add to every table.
const PSEUDO_COLUMNS: &[&str] = &[
    "_partitiondate",
    "_partitiontime",
    "_rowid_",
    "_table_suffix",
    "cmax",
    "cmin",
    "ctid",
    "current_catalog",
    "current_role",
    "current_schema",
    "current_user",
    "default",
    "false",
    "level",
    "oid",
    "rowid",
    "rownum",
    "session_user",
    "sysdate",
    "system_user",
    "tableoid",
    "true",
    "user",
    "utc_date",
    "utc_time",
    "utc_timestamp",
    "xmax",
    "xmin",
];

/// What the first parts of a name mean.
enum Meaning {
    /// A column of a source.
    Column(Slot),
    /// A column of the select list, by its position.
    Output(usize),
    /// A source by itself.
    Whole(usize),
    /// A column that this source may have, besides its known ones.
    Other(usize),
    /// A column of one of several sources.
    Ambiguous,
}

struct Found {
    /// The scope, counted from the outermost.
    level: usize,
    meaning: Meaning,
    /// How many parts of the name that took. The rest are fields.
    parts: usize,
}

impl Resolver<'_> {
    /// The value of a column, a field of one, or a whole row.
    pub(super) fn named_value(&mut self, name: &[&Ident]) -> Walked<Value> {
        let parts: Vec<Cow<'_, str>> = name.iter().map(|part| self.dialect.folded(part)).collect();
        let in_sight = self
            .scopes
            .iter()
            .map(|it| 1 + it.sources.len() + it.visible.len() + it.outputs.columns.len());
        self.spend(in_sight.sum::<usize>() / NAMES_PER_STEP)?;
        let found = self.find_known(&parts);
        if found.is_none() && self.is_no_column(name) {
            return Ok(Value::default());
        }
        let Some(found) = found.or_else(|| self.find_unknown(&parts)) else {
            self.gap(Gap::MissingColumn(parts.join(".")));
            return Ok(Value::default());
        };
        let scope = &mut self.scopes[found.level];
        let mut value = match found.meaning {
            Meaning::Column(slot) => {
                scope.named.iter_mut().for_each(|named| named.push(slot));
                scope.column(slot).value.clone()
            }
            Meaning::Output(position) => scope.outputs.columns[position].value.clone(),
            Meaning::Whole(source) => self.whole_source(found.level, source)?,
            Meaning::Other(source) => {
                self.analysis.has_unconfirmed_names = true;
                let others = scope.sources[source].relation.others.as_ref();
                others.and_then(|others| others.value.clone()).unwrap_or_default()
            }
            Meaning::Ambiguous => {
                self.gap(Gap::AmbiguousColumn(parts.join(".")));
                Value::default()
            }
        };
        for field in &parts[found.parts..] {
            value = self.field(value, field)?;
        }
        Ok(value)
    }

    pub(super) fn field(&mut self, value: Value, name: &str) -> Walked<Value> {
        self.spend(value.inputs.len())?;
        let (field, is_known) = value.field(name, self.tables);
        self.analysis.has_unconfirmed_names |= !is_known;
        Ok(field)
    }

    fn whole_source(&mut self, level: usize, source: usize) -> Walked<Value> {
        let source = &self.scopes[level].sources[source];
        if let Some(Target::Stored(table)) = source.table {
            self.analysis.starred.insert(table);
        }
        self.analysis.has_unconfirmed_names = true;
        let value = source.whole();
        self.spend(source.relation.size())?;
        Ok(value)
    }

    /// Whether a name that is no known column's is something else. It notes what that means.
    fn is_no_column(&mut self, name: &[&Ident]) -> bool {
        let (Some(first), Some(last)) = (name.first(), name.last()) else { return true };
        if first.value == UNPARSED {
            self.gap(Gap::UnparsedArgument);
            return true;
        }
        let is_other = match last.quote_style {
            _ if first.quote_style.is_none() && first.value.starts_with(['@', '$']) => true,
            Some('"') => name.len() == 1 && self.dialect.has_double_quoted_strings(),
            Some(_) => false,
            None => {
                PSEUDO_COLUMNS.iter().any(|word| last.value.eq_ignore_ascii_case(word))
                    || name.len() == 1 && is_date_part(last)
            }
        };
        // A function's columns may have any name, such as `level` or `day`.
        let is_of_function = || {
            let mut sources = self.scopes.iter().flat_map(|scope| &scope.sources);
            sources
                .any(|it| it.relation.others.as_ref().is_some_and(|others| others.value.is_some()))
        };
        let is_other = is_other && (first.value.starts_with(['@', '$']) || !is_of_function());
        self.analysis.has_unconfirmed_names |= is_other;
        is_other
    }

    fn scopes_in_sight(&self) -> impl Iterator<Item = (usize, &Scope)> {
        self.scopes.iter().enumerate().rev().filter(|(_, scope)| !scope.is_hidden)
    }

    /// Looks among the columns whose names are known, from the innermost scope outwards.
    fn find_known(&self, parts: &[Cow<'_, str>]) -> Option<Found> {
        let dialect = self.dialect;
        let first = parts.first()?;
        for (level, scope) in self.scopes_in_sight() {
            let found = |meaning, parts| Some(Found { level, meaning, parts });
            for count in 1..parts.len().min(QUALIFIERS + 1) {
                for (source, own) in scope.sources.iter().enumerate() {
                    if !own.is_called(&parts[..count], dialect) {
                        continue;
                    }
                    if let Some(position) = own.relation.position(&parts[count], dialect) {
                        return found(Meaning::Column(Slot { source, position }), count + 1);
                    } else if own.item.is_some() {
                        return found(Meaning::Whole(source), count);
                    } else if own.relation.others.is_some() {
                        return found(Meaning::Other(source), count + 1);
                    }
                }
            }
            if parts.len() > 1 && !dialect.has_dotted_fields() {
                continue;
            }
            let column = unqualified(scope, first, dialect);
            let output = || scope.outputs.position(first, dialect).filter(|_| scope.sees_outputs);
            let whole = || scope.sources.iter().position(|it| it.is_called(&parts[..1], dialect));
            let meaning = match column {
                Some(Meaning::Ambiguous) => output().map(Meaning::Output).or(column),
                Some(_) => column,
                None => output().map(Meaning::Output),
            };
            let meaning =
                meaning.or_else(|| whole().filter(|_| parts.len() == 1).map(Meaning::Whole));
            if let Some(meaning) = meaning {
                return found(meaning, 1);
            }
            // A table that is not known may have it, so that an outer one can't be assumed.
            let is_unknown = |source: &Source| {
                source.relation.others.as_ref().is_some_and(|others| others.value.is_none())
            };
            if parts.len() == 1 && scope.sources.iter().any(is_unknown) {
                return None;
            }
        }
        None
    }

    /// Looks for the source whose columns are not all known, and that must have it.
    fn find_unknown(&self, parts: &[Cow<'_, str>]) -> Option<Found> {
        if parts.len() > 1 && !self.dialect.has_dotted_fields() {
            return None;
        }
        self.scopes_in_sight().find_map(|(level, scope)| {
            let others = |at: &usize| scope.sources[*at].relation.others.as_ref();
            let open: Vec<_> = (0..scope.sources.len()).filter(|at| others(at).is_some()).collect();
            // What is unknown of a table has been reported already.
            let unknown = open.iter().find(|at| others(at).is_some_and(|it| it.value.is_none()));
            let meaning = match (&open[..], unknown) {
                ([], _) => return None,
                ([source], _) | (_, Some(source)) => Meaning::Other(*source),
                _ => Meaning::Ambiguous,
            };
            Some(Found { level, meaning, parts: 1 })
        })
    }
}

/// The column of a scope's sources that a plain name means.
fn unqualified(scope: &Scope, name: &str, dialect: Dialect) -> Option<Meaning> {
    let among = |slots: &[Slot]| {
        let mut best: Option<(Slot, bool)> = None;
        let mut is_ambiguous = false;
        for slot in slots.iter().filter(|slot| dialect.is_same(&scope.column(**slot).name, name)) {
            let is_exact = &*scope.column(*slot).name == name;
            match best {
                Some((other, _)) if other.source != slot.source => is_ambiguous = true,
                Some((_, was_exact)) if was_exact || !is_exact => {}
                _ => best = Some((*slot, is_exact)),
            }
        }
        best.map(|(slot, _)| if is_ambiguous { Meaning::Ambiguous } else { Meaning::Column(slot) })
    };
    let (before, in_join) = scope.visible.split_at(scope.join.visible);
    among(in_join).or_else(|| among(before))
}
