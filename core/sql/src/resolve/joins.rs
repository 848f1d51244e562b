//! The joins that a statement makes: columns of two mentions of tables that it holds equal.

use std::collections::{BTreeMap, BTreeSet};

use sqlparser::ast::{BinaryOperator, Expr, UnaryOperator};

use super::{Resolver, Walked};
use crate::JoinedColumns;
use crate::value::{Origin, Relation, Value};

/// Conditions that hold together. Their equalities between two mentions are one join.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Conjunction(usize);

type EqualPlaces = BTreeSet<(usize, usize)>;

#[derive(Default)]
pub(super) struct Equalities {
    /// The table of each mention.
    mentions: Vec<usize>,
    conjunctions: usize,
    /// The places of equal columns, by the two mentions.
    pairs: BTreeMap<(Conjunction, [usize; 2]), EqualPlaces>,
}

impl Equalities {
    pub(super) fn mention(&mut self, table: usize) -> usize {
        self.mentions.push(table);
        self.mentions.len() - 1
    }

    /// Makes a CTE's columns those of new mentions, so that it can be joined to itself.
    pub(super) fn mention_anew(&mut self, relation: &mut Relation) {
        let mut anew = BTreeMap::new();
        for origin in relation.columns.iter_mut().filter_map(|it| it.value.origin.as_mut()) {
            let table = self.mentions[origin.mention];
            origin.mention = *anew.entry(origin.mention).or_insert_with(|| self.mention(table));
        }
    }

    pub(super) fn conjunction(&mut self) -> Conjunction {
        self.conjunctions += 1;
        Conjunction(self.conjunctions)
    }

    pub(super) fn equate(&mut self, sides: [Option<Origin>; 2], conjunction: Conjunction) {
        if let [Some(left), Some(right)] = sides
            && left.mention != right.mention
        {
            let [first, second] = [left.min(right), left.max(right)];
            let pairs = self.pairs.entry((conjunction, [first.mention, second.mention]));
            pairs.or_default().insert((first.place, second.place));
        }
    }

    pub(super) fn into_joins(self) -> BTreeSet<[JoinedColumns; 2]> {
        let mut joins = BTreeSet::new();
        for ((_, mentions), pairs) in self.pairs {
            let [first, second] = mentions.map(|mention| self.mentions[mention]);
            // A table compared with itself on the same columns says nothing of how tables relate.
            if first != second || pairs.iter().any(|(a, b)| a != b) {
                let (here, there) = pairs.into_iter().unzip();
                joins.insert([
                    JoinedColumns { table: first, columns: here },
                    JoinedColumns { table: second, columns: there },
                ]);
            }
        }
        joins
    }
}

impl Resolver<'_> {
    /// Reads the condition of a join, or a `WHERE` clause.
    pub(super) fn condition(&mut self, condition: &Expr, conjunction: Conjunction) -> Walked<()> {
        self.in_condition(|this| this.equate_within(condition, conjunction))
    }

    fn equate_within(&mut self, condition: &Expr, conjunction: Conjunction) -> Walked<()> {
        let mut pending = vec![(condition, conjunction)];
        while let Some((next, conjunction)) = pending.pop() {
            match unwrapped(next) {
                Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
                    pending.extend([(&**left, conjunction), (right, conjunction)]);
                }
                Expr::BinaryOp { left, op: BinaryOperator::Or, right } => {
                    pending.extend([left, right].map(|it| (&**it, self.equalities.conjunction())));
                }
                other => match equal_sides(other) {
                    Some([left, right]) => {
                        let pairs = self.items(left)?.into_iter().zip(self.items(right)?);
                        for (left, right) in pairs {
                            self.equalities.equate([left.origin, right.origin], conjunction);
                        }
                    }
                    None => self.read(other)?,
                },
            }
        }
        Ok(())
    }

    /// The values in a row constructor, or the one value of any other expression.
    pub(super) fn items(&mut self, expr: &Expr) -> Walked<Vec<Value>> {
        match unwrapped(expr) {
            Expr::Tuple(items) => items.iter().map(|item| self.value(item)).collect(),
            other => Ok(vec![self.value(other)?]),
        }
    }
}

/// An expression without its parentheses.
pub(super) fn unwrapped(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

fn equal_sides(condition: &Expr) -> Option<[&Expr; 2]> {
    match condition {
        Expr::BinaryOp { left, op: BinaryOperator::Eq | BinaryOperator::Spaceship, right }
        | Expr::IsNotDistinctFrom(left, right) => Some([left, right]),
        // This is how PostgreSQL stores `IS NOT DISTINCT FROM`.
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => match unwrapped(expr) {
            Expr::IsDistinctFrom(left, right) => Some([left, right]),
            _ => None,
        },
        _ => None,
    }
}
