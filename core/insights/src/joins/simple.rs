//! Scoring the joins of one column to one column.

use foldhash::HashMap;
use tributary_model::PersonalData;

use super::candidates::{ALTERNATE, Cue, Namer, Pointer};
use super::keys::{Basis, can_identify};
use super::naming::{ColumnName, Likeness, Marker, is_in};
use super::overlap::{Overlap, type_fit};
use super::{Candidate, Inference, Side, THRESHOLD};
use crate::table::Class;
use crate::words::{numberless, same};

/// So many of a column's values are looked up to find the keys that may hold it.
const PROBES: usize = 8;

/// For each name, the key that columns of that name are known to join.
pub(super) type Precedents = HashMap<String, (usize, usize)>;

impl Inference<'_> {
    pub(super) fn namer(&self) -> Namer<'_> {
        Namer { shapes: self.shapes, directory: &self.directory }
    }

    pub(super) fn can_refer(&self, table: usize, column: usize) -> bool {
        let own = &self.tables[table].columns[column];
        let shape = &self.shapes[table];
        can_identify(own, &shape.columns[column]) && !own.annotations.contains_key("identity")
    }

    pub(super) fn by_name(&self, table: usize, column: usize) -> Vec<Candidate> {
        let pointers = self.namer().by_name(table, &self.shapes[table].columns[column]);
        pointers.iter().flat_map(|pointer| self.scored(table, column, pointer)).collect()
    }

    /// For a column whose name points to no table.
    pub(super) fn by_other_signs(
        &self,
        table: usize,
        column: usize,
        precedents: &Precedents,
    ) -> Vec<Candidate> {
        let own = &self.tables[table].columns[column];
        let shape = &self.shapes[table];
        let name = &shape.columns[column];
        let is_own_key = shape.is_own_key(column);
        let mut pointers = self.namer().by_role(table, name, own.required);
        pointers.retain(|_| !is_own_key && (name.is_marked() || own.class != Class::Moment));
        let mut found: Vec<_> =
            pointers.iter().flat_map(|pointer| self.scored(table, column, pointer)).collect();
        if let Some((target, key)) = precedents.get(&precedent(name)).filter(|_| !is_own_key) {
            let pointer = Pointer { table: *target, strength: 0.78, cue: Cue::Precedent, role: 0 };
            found.extend(
                self.scored(table, column, &pointer).filter(|one| one.target.columns == [*key]),
            );
        }
        for (target, key) in self.holders(table, column) {
            let (theirs, other) = (&self.tables[target], &self.shapes[target]);
            let overlap = Overlap::of(own, theirs, &theirs.columns[key]);
            let is_referred = self.referred.contains(&(target, key));
            if (other.simple_key() == Some(key) || is_referred)
                && !self.referring.contains(&(target, key))
                && !is_own_key
            {
                let prior =
                    type_fit(own, &theirs.columns[key], true) * if is_referred { 0.3 } else { 0.2 };
                let score = if own.class == Class::Integer && !name.is_marked() {
                    0.0
                } else {
                    overlap.weigh(prior)
                };
                let [source, target] = [(table, column), (target, key)]
                    .map(|(table, at)| Side { table, columns: vec![at] });
                found.push(Candidate {
                    source,
                    target,
                    score,
                    cue: Cue::Values,
                    overlap,
                    anchor: Some(0),
                });
            }
        }
        found
    }

    /// The key columns that seem to hold a column's values, if it has enough to tell.
    pub(super) fn holders(&self, table: usize, column: usize) -> Vec<(usize, usize)> {
        let sketch = self.tables[table].columns[column]
            .sample
            .as_ref()
            .and_then(|sample| sample.sketch.as_ref());
        let probes = sketch.and_then(|sketch| sketch.hashes.get(..PROBES)).unwrap_or_default();
        // A row's own `name` or `code` refers to nothing, though another may be spelled alike.
        if self.shapes[table].columns[column].stem.is_empty() {
            return Vec::new();
        }
        let mut keys = self.directory.holding(probes, table);
        keys.retain(|key| *key != (table, column));
        keys
    }

    /// A candidate for each column of the table pointed to that identifies its rows.
    fn scored(
        &self,
        table: usize,
        column: usize,
        pointer: &Pointer,
    ) -> impl Iterator<Item = Candidate> {
        let own = &self.tables[table].columns[column];
        let name = &self.shapes[table].columns[column];
        let (target, cue) = (pointer.table, pointer.cue);
        let is_likely = |prior: &f64| *prior >= THRESHOLD * 0.6;
        self.shapes[target]
            .simple_keys()
            .filter(move |(key, _)| (target, *key) != (table, column))
            // An address is unique in a small table by chance, and its values are not kept to show that.
            .filter(move |(key, basis)| {
                *basis != Basis::Sampled
                    || self.shapes[target].key == [*key]
                    || own.personal() != Some(PersonalData::PostalAddress)
            })
            .filter_map(move |(key, basis)| {
                let theirs = &self.tables[target];
                let key_name = &self.shapes[target].columns[key];
                // Each factor is at most 1, so the cheap ones rule out most tables.
                let bound = |fit: f64| is_likely(&(fit * pointer.strength)).then_some(fit);
                let fit = bound(type_fit(own, &theirs.columns[key], name.is_marked()))?;
                let fit = bound(fit * self.key_fit(name, own.class, pointer, key, basis))?;
                let fit = bound(fit * self.bare_fit(name, own.class, key_name, pointer))?;
                let prior = Some(fit * self.strength(table, column, pointer)).filter(is_likely)?;
                let overlap = Overlap::of(own, theirs, &theirs.columns[key]);

                // A column that has its own table's name and no role is a parent only if its values say so.
                let is_unproven = target == table
                    && pointer.role <= name.free
                    && !name.qualified
                    && cue != Cue::Role
                    && (!overlap.is_telling()
                        || self.shapes[table].alternates.iter().any(|(at, _)| *at == column));
                let [source, target] = [(table, column), (target, key)]
                    .map(|(table, at)| Side { table, columns: vec![at] });
                (!is_unproven).then(|| Candidate {
                    source,
                    target,
                    score: overlap.weigh(prior),
                    cue,
                    overlap,
                    anchor: Some(0),
                })
            })
    }

    /// A pointer's strength, given what else the two tables hold and where they are.
    pub(super) fn strength(&self, table: usize, column: usize, pointer: &Pointer) -> f64 {
        let shape = &self.shapes[table];
        let other = &self.shapes[pointer.table];
        let name = &shape.columns[column];
        let is_own_key = shape.is_own_key(column);
        // A table's own key refers only to a table with a better claim to its name, or that it extends.
        let own = shape.likeness(column);
        let (name_here, name_there) = (&shape.name.core, &other.name.core);
        let extends = own < Likeness::End && name_here.starts_with(name_there)
            || own == Likeness::End
                && name_here.len() > name_there.len()
                && name_here.ends_with(name_there);
        let names_another = own < Likeness::End && pointer.cue == Cue::Name;
        if is_own_key && !extends && !names_another && own >= other.name.likeness(name)
            || own == Likeness::Same && pointer.role > name.free
        {
            return 0.0;
        }
        let is_key = |at: usize| {
            other.simple_keys().any(|(key, _)| key == at) && other.likeness(at) > Likeness::None
                || other.key.contains(&at)
        };
        let pointing = name.stem.get(pointer.role..).unwrap_or_default();
        // A table that refers to the thing too is not the thing.
        let is_sibling = pointer.table != table
            && matches!(pointer.cue, Cue::Context | Cue::Part | Cue::Abbreviation)
            && (other.only_pairs()
                || other.columns.iter().enumerate().any(|(at, one)| {
                    one.marker == name.marker
                        && same(one.own_stem(), pointing)
                        && !is_key(at)
                        && self.tables[pointer.table].columns[at].required
                }));
        let says_kind = |(one, column): (&ColumnName, &crate::table::Column)| {
            column.class == Class::Text
                && matches!(one.stem.split_last(), Some((last, rest)) if last == "type" && rest == name.stem)
        };
        let is_polymorphic = pointer.strength < 0.9
            && shape.columns.iter().zip(&self.tables[table].columns).any(says_kind);
        let factors = [
            (is_sibling, 0.0),
            (is_polymorphic, 0.55),
            (is_own_key, 0.9),
            // Two tables that each have a unique column of one name may only be built alike.
            (
                pointer.strength <= ALTERNATE
                    && pointer.cue == Cue::Key
                    && shape.alternates.iter().any(|(at, _)| *at == column),
                0.0,
            ),
            (shape.namespace != other.namespace, 0.88),
            (self.tables[pointer.table].is_view, 0.9),
        ];
        let weight: f64 =
            factors.iter().filter(|(holds, _)| *holds).map(|(_, factor)| factor).product();
        pointer.strength * weight
    }

    /// How well a column's marker fits one of a table's keys.
    fn key_fit(
        &self,
        name: &ColumnName,
        class: Class,
        pointer: &Pointer,
        key: usize,
        basis: Basis,
    ) -> f64 {
        let shape = &self.shapes[pointer.table];
        let theirs = &shape.columns[key];
        let is_main = shape.simple_key() == Some(key);
        let is_own = shape.likeness(key) > Likeness::Start;
        let has_same_name =
            name.marker_word == theirs.marker_word && name.stem.ends_with(theirs.own_stem());
        let fit = match (name.marker, theirs.marker) {
            _ if is_main && has_same_name => 1.0,
            (Some(Marker::Name), _) if class == Class::Integer && is_main => 0.8,
            (Some(Marker::Name), _) => 0.0,
            (Some(_), _) if has_same_name && (is_own || pointer.cue == Cue::Key) => 0.97,
            (Some(own), Some(other)) if own == other && is_main => 0.95,
            (Some(Marker::Id) | None, _) if is_main => 0.94,
            (Some(Marker::Code), _) if is_main && class == Class::Text => 0.75,
            (Some(_), _) if is_main => 0.5,
            (Some(Marker::Code) | None, Some(Marker::Code)) => 0.68,
            // Only values can pick out such a column.
            _ if class == Class::Text
                && basis != Basis::Named
                && theirs.marker != Some(Marker::Name) =>
            {
                0.5
            }
            _ => 0.0,
        };
        let is_borrowed = basis == Basis::Named && is_main && !is_own;
        let is_named_key = match pointer.cue {
            Cue::Key if pointer.strength <= ALTERNATE && !is_main => {
                has_same_name && (is_own || basis == Basis::Declared || class != Class::Integer)
            }
            Cue::Key => is_main && pointer.strength > ALTERNATE || !is_main && has_same_name,
            _ => true,
        };
        if is_named_key { fit * if is_borrowed { 0.75 } else { 1.0 } } else { 0.0 }
    }

    /// A number with no marker is an amount, unless the namespace names its references so.
    fn bare_fit(
        &self,
        name: &ColumnName,
        class: Class,
        key: &ColumnName,
        pointer: &Pointer,
    ) -> f64 {
        let has_role = pointer.role > name.free;

        match class {
            _ if name.is_marked() => 1.0,
            _ if pointer.cue == Cue::Role && class == Class::Text => 0.7,
            _ if matches!(pointer.cue, Cue::Role | Cue::Precedent) => 1.0,
            _ if name.marker == key.marker && !has_role && pointer.cue == Cue::Key => 1.0,
            _ if name.marker == Some(Marker::Name) && key.marker == name.marker => 0.9,
            _ if pointer.cue == Cue::Key && key.is_marked() && pointer.strength < 0.85 => 0.0,
            Class::Uuid => 0.9,
            Class::Moment => 0.7,
            _ if name.is_amount() => 0.3,
            _ if self.bare_references => 0.88,
            Class::Text if !has_role || key.marker.is_none() => 0.7,
            _ if !has_role || name.stem.len() > pointer.role + 1 => 0.66,
            _ => 0.45,
        }
    }

    /// Whether columns here are commonly named just as the tables that they refer to.
    pub(super) fn has_bare_references(&self) -> bool {
        let (mut bare, mut marked) = (0, 0);
        for (table, shape) in self.shapes.iter().enumerate() {
            for (name, column) in shape.columns.iter().zip(&self.tables[table].columns) {
                let fits = |other: usize| {
                    let keys = self.shapes[other].key.iter();
                    other != table
                        && keys.into_iter().any(|key| {
                            type_fit(column, &self.tables[other].columns[*key], false) > 0.0
                        })
                };
                if !name.stem.is_empty()
                    && !name.is_amount()
                    && self.directory.called(name.own_stem(), table).any(fits)
                {
                    *if name.is_marked() { &mut marked } else { &mut bare } += 1;
                }
            }
        }
        bare * 3 >= marked && bare > 1
    }
}

/// What a column's name is remembered under. A name that any table may use has no precedent.
pub(super) fn precedent(name: &ColumnName) -> String {
    let stem = name.own_stem();
    let is_vague = stem
        .iter()
        .all(|word| is_in("parent child type status source target object entity item", word));
    if is_vague || !name.is_marked() && stem.len() < 2 {
        String::new()
    } else {
        format!("{} {}", numberless(&stem.concat()), name.marker_word)
    }
}
