//! Scoring the joins on keys of several columns.

use super::candidates::{Cue, Pointer};
use super::keys::Basis;
use super::naming::{Likeness, Marker};
use super::overlap::{Overlap, type_fit};
use super::{Candidate, Inference, Side, THRESHOLD};
use crate::profile::Sketch;
use crate::table::Class;
use crate::words::{numberless, same};

impl Inference<'_> {
    /// The composite keys that a table may refer to.
    pub(super) fn composites(&self, table: usize) -> Vec<Candidate> {
        let shape = &self.shapes[table];
        let mut found = Vec::new();
        for column in (0..shape.columns.len()).filter(|column| self.can_refer(table, *column)) {
            let name = &shape.columns[column];
            let mut pointers = self.namer().by_name(table, name);
            if pointers.is_empty() {
                pointers =
                    self.namer().by_role(table, name, self.tables[table].columns[column].required);
            }
            found.extend(
                pointers.iter().filter_map(|pointer| self.anchored(table, column, pointer)),
            );
            if !self.referring.contains(&(table, column))
                && !shape.key.contains(&column)
                && pointers.is_empty()
            {
                for (target, key) in self.holders(table, column) {
                    let pointer =
                        Pointer { table: target, strength: 0.3, cue: Cue::Values, role: 0 };
                    found
                        .extend(self.anchored(table, column, &pointer).filter(|one| {
                            one.anchor.map(|at| one.target.columns[at]) == Some(key)
                        }));
                }
            }
            let namesakes =
                self.directory.keyed_by(name.own_stem(), table).filter(|target| *target != table);
            found.extend(namesakes.filter_map(|target| self.namesake(table, target)));
        }
        found.retain(|one| one.score >= THRESHOLD);
        found
    }

    /// The part of a composite key that is the table's own, and not a reference or a scope.
    fn own_part(&self, table: usize) -> Option<usize> {
        let shape = &self.shapes[table];
        let own =
            shape.key.iter().copied().filter(|column| shape.likeness(*column) >= Likeness::End);
        own.max_by_key(|column| {
            (!self.referring.contains(&(table, *column)), shape.likeness(*column))
        })
        .filter(|column| {
            shape.key.len() > 1
                && (shape.likeness(*column) > Likeness::End
                    || !self.referring.contains(&(table, *column)))
        })
    }

    /// One column names the table, and others have the names of the rest of its key.
    fn anchored(&self, table: usize, column: usize, pointer: &Pointer) -> Option<Candidate> {
        let target = pointer.table;
        let own = self.own_part(pointer.table)?;
        let name = &self.shapes[table].columns[column];
        let class = self.tables[table].columns[column].class;
        let key = &self.shapes[target].key;
        let role = name.stem.get(name.free.min(pointer.role)..pointer.role).unwrap_or_default();
        let partner = |part: &usize| {
            if *part == own { Some(column) } else { self.partner(table, target, *part, role) }
        };
        let columns: Vec<usize> = key.iter().map(partner).collect::<Option<_>>()?;
        let fit = match (name.marker, self.shapes[target].columns[own].marker) {
            (mine, theirs) if mine == theirs => 1.0,
            (Some(Marker::Name), _) => return None,
            (Some(Marker::Id), _) => 0.9,
            (None, _)
                if self.bare_references || class == Class::Text || pointer.cue == Cue::Role =>
            {
                0.85
            }
            _ => 0.5,
        };
        let strength = self.strength(table, column, pointer) * fit;
        self.candidate(
            table,
            columns,
            target,
            strength,
            pointer.cue,
            key.iter().position(|part| *part == own),
        )
    }

    /// The table has a column of the name of each part of another's key.
    fn namesake(&self, table: usize, target: usize) -> Option<Candidate> {
        let (shape, other) = (&self.shapes[table], &self.shapes[target]);
        let like = |part: &usize| {
            shape.columns.iter().position(|name| name.is_like(&other.columns[*part]))
        };
        let columns: Vec<usize> = other.key.iter().map(like).collect::<Option<_>>()?;
        let is_reference = |part: &usize| self.referring.contains(&(target, *part));
        let has_own_part = other.key.iter().any(|part| !is_reference(part));
        let shares_key =
            shape.key.len() == columns.len() && columns.iter().all(|at| shape.key.contains(at));
        let is_own = |at: &usize| columns.contains(at) || !self.referring.contains(&(table, *at));
        let extends_key =
            columns.iter().all(|at| shape.key.contains(at)) && shape.key.iter().all(is_own);
        let extends_name = shape.name.core.len() > other.name.core.len()
            && same(&shape.name.core[..other.name.core.len()], &other.name.core);
        let is_nullable = columns.iter().any(|at| {
            self.tables[table].columns[*at]
                .sample
                .as_ref()
                .is_some_and(|sample| sample.nullness > Some(0.0))
        });
        let all_marked = other.key.iter().all(|part| other.columns[*part].is_marked());
        let strength = match has_own_part {
            _ if !all_marked && !extends_name => return None,
            _ if shares_key => {
                if extends_name {
                    0.3
                } else {
                    0.0
                }
            }
            true if other.basis == Basis::Named => 0.62,
            true => 0.72,
            // A table that only pairs two others is seldom what a third refers to.
            false if is_nullable => 0.0,
            false if extends_key => 0.52,
            false => 0.3,
        };
        let strength = strength * if shape.namespace == other.namespace { 1.0 } else { 0.8 };
        self.candidate(table, columns, target, strength, Cue::Key, None).filter(|_| strength > 0.0)
    }

    /// The column of `table` that stands for one part of `target`'s key.
    fn partner(&self, table: usize, target: usize, part: usize, role: &[String]) -> Option<usize> {
        let shape = &self.shapes[table];
        let wanted = &self.shapes[target].columns[part];
        let with_role = [role, wanted.own_stem()].concat();
        let named = |stem: &[String]| {
            shape
                .columns
                .iter()
                .position(|name| name.marker == wanted.marker && same(name.own_stem(), stem))
        };
        // A part that refers to this very table, or has its name, is met by the table's own key.
        let is_this = |column: &usize| {
            self.targets.get(&(target, part)) == Some(&(table, *column))
                || self.own_part(table) == Some(*column)
                    && numberless(&wanted.own_stem().concat())
                        == numberless(&shape.name.core.concat())
        };
        let same_target = |column: &usize| {
            self.targets
                .get(&(target, part))
                .is_some_and(|key| self.targets.get(&(table, *column)) == Some(key))
        };
        let prefixed = || {
            shape.name.prefix.as_ref().and_then(|_| {
                named(
                    &[&self.shapes[target].columns[self.own_part(target)?].stem, wanted.own_stem()]
                        .concat(),
                )
            })
        };
        let all = || 0..shape.columns.len();
        prefixed()
            .or_else(|| named(&with_role))
            .or_else(|| named(wanted.own_stem()))
            .or_else(|| all().find(is_this))
            .or_else(|| all().find(same_target))
    }

    fn candidate(
        &self,
        table: usize,
        columns: Vec<usize>,
        target: usize,
        strength: f64,
        cue: Cue,
        anchor: Option<usize>,
    ) -> Option<Candidate> {
        let own = &self.tables[table];
        let theirs = &self.tables[target];
        let key = &self.shapes[target].key;
        let repeats = (1..columns.len()).any(|at| columns[..at].contains(&columns[at]));
        if repeats || table == target && columns == *key {
            return None;
        }
        let pairs =
            || columns.iter().zip(key).map(|(a, b)| (&own.columns[*a], &theirs.columns[*b]));
        let prior = pairs().fold(strength, |prior, (a, b)| prior * type_fit(a, b, false));
        let sketch = |table: &'_ crate::Table, a: usize, b: usize| -> Option<Sketch> {
            let names = (&table.columns[a].name, &table.columns[b].name);
            table
                .sample
                .as_ref()?
                .pairs
                .iter()
                .find(|(a, b, _)| (a, b) == names)
                .map(|(.., sketch)| sketch.clone())
        };
        let places = (0..key.len()).flat_map(|a| (0..key.len()).map(move |b| (a, b)));
        let together: Vec<Overlap> = places
            .filter_map(|(a, b)| {
                Some(Overlap::of_pairs(
                    &sketch(own, columns[a], columns[b])?,
                    theirs,
                    &sketch(theirs, key[a], key[b])?,
                ))
            })
            .collect();
        let apart: Vec<Overlap> = pairs().map(|(a, b)| Overlap::of(a, theirs, b)).collect();
        let weakest = |all: &[Overlap]| {
            all.iter().copied().min_by(|a, b| a.weigh(prior).total_cmp(&b.weigh(prior)))
        };
        // Any part can speak against the join; only the whole, or the part that names it, for it.
        let against = weakest(&[&together[..], &apart].concat())
            .filter(|overlap| overlap.weigh(prior) < prior);
        let overlap = against
            .or(weakest(&together))
            .or(anchor.map(|at| apart[at]))
            .unwrap_or(Overlap::Unknown);
        let source = Side { table, columns };
        let target = Side { table: target, columns: key.clone() };
        (prior > 0.0).then(|| Candidate {
            source,
            target,
            score: overlap.weigh(prior),
            cue,
            overlap,
            anchor,
        })
    }
}
