//! The tables that a column's name may point to, and how strongly.

use super::directory::{Alias, Directory};
use super::keys::Shape;
use super::naming::{ColumnName, Likeness, is_in};
use crate::words::{numberless, same, split};

/// The strength of sharing a name with a column that is unique, but is not its table's key.
pub(super) const ALTERNATE: f64 = 0.6;

/// A word with no marker that ends more tables' names than this picks out none.
const BARE_CROWD: usize = 8;

/// Stems that the end of almost any table's name fits.
const VAGUE: &str = "type status state category group class item source target object entity value \
    parent child data event record reference external link log history set list line version request";
/// Roles that say a value is another system's.
const FOREIGN_ROLES: &str = "external ext remote legacy";

const SELF_ROLES: &str = "parent previous prev next root ancestor predecessor successor reply duplicate \
    original superseded replaced merged";
/// The two ends of a row that relates rows of one table.
const ENDS: &str =
    "subject object source target from to left right parent child ancestor descendant";
const FILLER: &str = "in to of by into with";
/// Roles that people play, and the tables that hold such people, likeliest first.
const PEOPLE: [(&str, &str); 3] = [
    (
        "manager mgr supervisor boss reports rep representative agent salesperson salesman clerk cashier technician",
        "employee emp staff person user",
    ),
    (
        "creator author owner assignee approver reviewer editor modifier updater sender recipient requester \
         reporter actor moderator admin inviter follower assigned subscriber granter revoker viewer uploader \
         submitter commenter watcher voter",
        "user account person member employee staff",
    ),
    ("buyer client purchaser", "customer"),
];

/// How a name points to a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cue {
    /// It has the table's name.
    Name,
    /// It has part of it.
    Part,
    /// It has the name of the table's key.
    Key,
    Abbreviation,
    /// It has the table's name, read together with that of its own.
    Context,
    /// It is a role that the table's rows can play.
    Role,
    /// Columns of that name join the table elsewhere.
    Precedent,
    /// Only its values do.
    Values,
}

#[derive(Debug, Clone)]
pub(super) struct Pointer {
    pub(super) table: usize,
    pub(super) strength: f64,
    pub(super) cue: Cue,
    /// How many words of the stem come before what points.
    pub(super) role: usize,
}

pub(super) struct Namer<'a> {
    pub(super) shapes: &'a [Shape],
    pub(super) directory: &'a Directory<'a>,
}

impl Namer<'_> {
    pub(super) fn by_name(&self, from: usize, name: &ColumnName) -> Vec<Pointer> {
        let mut found = self.in_context(from, name);
        // Whether more of the name than is left has named another table in full.
        let mut was_taken = false;

        for role in 0..name.stem.len() {
            let (before, words) = name.stem.split_at(role);
            let weight = match &before[name.free.min(role)..] {
                [] => 1.0,
                [.., last] if is_in(FOREIGN_ROLES, last) => 0.5,
                roles => 0.9 - 0.02 * roles.len() as f64,
            };
            let mut add = |table, strength: f64, cue| {
                found.push(Pointer { table, strength: strength * weight, cue, role })
            };
            let mut named = self.directory.named(words, from);
            if was_taken || !name.is_marked() && named.len() > BARE_CROWD {
                named.retain(|(_, alias)| !matches!(alias, Alias::Tail(_)));
            }
            let keyed = named.iter().filter(|(_, alias)| matches!(alias, Alias::Key(_)));
            let bases: Vec<_> = keyed.map(|(table, _)| &self.shapes[*table].name.core).collect();
            let is_taken = named.iter().any(|(table, alias)| {
                matches!(alias, Alias::Whole | Alias::Core) && !self.shapes[*table].key.is_empty()
            });
            for (table, alias) in &named {
                // `shop_tax_rule` only extends `tax_rule`, if both are keyed by `rule_id`.
                let core = &self.shapes[*table].name.core;
                let is_base = |base: &&Vec<String>| base.len() < core.len() && core.ends_with(base);
                let is_weak = matches!(
                    alias,
                    Alias::Key(Likeness::None | Likeness::Start) | Alias::Alternate
                );
                if !(is_taken && is_weak || bases.iter().any(is_base) && *alias != Alias::Whole) {
                    let (strength, cue) = self.alias_strength(from, words, *table, *alias);
                    add(*table, strength, cue);
                }
            }
            was_taken |= is_taken && self.directory.called(words, from).any(|table| table != from);
            if !is_taken && !was_taken && name.is_marked() {
                let strength = if words.concat().len() > 2 { 0.7 } else { 0.56 };
                self.directory
                    .abbreviated(words, from)
                    .into_iter()
                    .for_each(|table| add(table, strength, Cue::Abbreviation));
            }
        }
        if let (true, Some(last)) = (found.is_empty() && name.is_marked(), name.stem.last()) {
            // A role may be run together with the name, as in `shiptoaddressid`.
            let ends =
                last.char_indices().skip(1).map(|(at, _)| &last[at..]).filter(|end| end.len() > 3);
            for end in ends {
                let named = self.directory.named(&[end.into()], from).into_iter();
                let sure = named.filter(|(_, alias)| {
                    matches!(
                        alias,
                        Alias::Whole
                            | Alias::Core
                            | Alias::Key(Likeness::End | Likeness::Abbreviation | Likeness::Same)
                    )
                });
                let strength = 0.66 + 0.01 * end.len().min(12) as f64;
                found.extend(sure.map(|(table, _)| Pointer {
                    table,
                    strength,
                    cue: Cue::Name,
                    role: name.stem.len(),
                }));
            }
        }
        found
    }

    fn alias_strength(
        &self,
        from: usize,
        words: &[String],
        table: usize,
        alias: Alias,
    ) -> (f64, Cue) {
        let core = &self.shapes[table].name.core;
        match alias {
            Alias::Whole => (0.95, Cue::Name),
            Alias::Core => (0.93, Cue::Name),
            Alias::Alternate => (ALTERNATE, Cue::Key),
            Alias::Head => (0.62, Cue::Part),
            Alias::Tail(_) if matches!(words, [only] if is_in(VAGUE, only)) => (0.42, Cue::Part),
            Alias::Tail(1) if self.directory.is_label(&core[0], from) => (0.8, Cue::Part),
            Alias::Tail(dropped) => {
                (0.68 + 0.04 * words.len() as f64 - 0.04 * dropped as f64, Cue::Part)
            }
            Alias::Key(likeness) => {
                let strength = match likeness {
                    Likeness::Same => 0.95,
                    Likeness::Abbreviation => 0.92,
                    Likeness::End => 0.9,
                    Likeness::Start => 0.8,
                    Likeness::None => 0.78,
                };
                (strength - 0.03 * (core.len().clamp(1, 5) - 1) as f64, Cue::Key)
            }
        }
    }

    /// `type_id` in `invoice` may mean `invoice_type`; and `entity_id` in `order_note` the `order`
    /// whose key has that name.
    fn in_context(&self, from: usize, name: &ColumnName) -> Vec<Pointer> {
        let own = &self.shapes[from].name;
        let mut found = Vec::new();
        for words in [&own.words, &own.core].into_iter().filter(|_| !name.stem.is_empty()) {
            for count in 1..=words.len() {
                let start = &words[..count];
                let extra = 0.005 * count.min(6) as f64;
                let strength = if count == words.len() { 0.97 } else { 0.9 + extra };
                let joined = self
                    .directory
                    .called(&[start, name.own_stem()].concat(), from)
                    .filter(|table| *table != from);
                found.extend(joined.map(|table| Pointer {
                    table,
                    strength,
                    cue: Cue::Context,
                    role: 0,
                }));
                let has_key = |table: &usize| {
                    let shape = &self.shapes[*table];
                    *table != from
                        && shape.simple_key().is_some_and(|key| shape.columns[key].is_like(name))
                };
                let parts = [start, &words[words.len() - count..]]
                    .map(|part| self.directory.called(part, from));
                let holders =
                    parts.into_iter().flatten().filter(has_key).filter(|_| name.is_marked());
                found.extend(holders.map(|table| Pointer {
                    table,
                    strength: 0.95 + 4.0 * extra,
                    cue: Cue::Key,
                    role: 0,
                }));
            }
        }
        found
    }

    /// For a name such as `parent_id` or `approved_by`, which says only what part a row plays.
    pub(super) fn by_role(&self, from: usize, name: &ColumnName, required: bool) -> Vec<Pointer> {
        let stem = name.own_stem();
        let own = &self.shapes[from].name.core;
        let pointer =
            |table, strength| Pointer { table, strength, cue: Cue::Role, role: stem.len() };
        let mut owners =
            (1..own.len()).rev().flat_map(|count| self.directory.called(&own[..count], from));
        let is_end = |name: &ColumnName| {
            name.is_marked() && matches!(name.own_stem(), [only] if is_in(ENDS, only))
        };
        if is_end(name)
            && self.shapes[from].columns.iter().filter(|other| is_end(other)).count() > 1
            && let Some(owner) = owners.next()
        {
            return vec![pointer(owner, 0.66)];
        }
        let words: Vec<&String> = stem.iter().filter(|word| !is_in(FILLER, word)).collect();
        let Some(last) = words.last() else { return Vec::new() };
        if words.iter().all(|word| is_in(SELF_ROLES, word))
            || name.is_marked() && stem.ends_with(&["of".into()])
        {
            // A table's first row has no parent in it, so one that is required is often in another.
            let owner = owners.next().filter(|_| required && *last == "parent");
            return vec![pointer(
                owner.unwrap_or(from),
                if *last == "parent" { 0.72 } else { 0.58 },
            )];
        }
        let by = stem.last().is_some_and(|word| word == "by");
        let Some((_, holders)) =
            PEOPLE.iter().find(|(roles, _)| is_in(roles, last)).or(by.then_some(&PEOPLE[1]))
        else {
            return Vec::new();
        };
        let strength = if name.is_marked() || words.len() < stem.len() { 0.68 } else { 0.6 };
        let mut found = Vec::new();
        for (rank, holder) in holders.split(' ').enumerate() {
            let named = self.directory.named(&split(holder), from).into_iter();
            let tables = named.filter_map(|(table, alias)| match alias {
                Alias::Whole | Alias::Core => Some((table, 0.0)),
                Alias::Tail(1)
                    if self.directory.is_label(&self.shapes[table].name.core[0], from) =>
                {
                    Some((table, 0.04))
                }
                _ => None,
            });
            found.extend(
                tables.map(|(table, less)| pointer(table, strength - less - 0.02 * rank as f64)),
            );
        }
        found
    }

    /// A little, for tables whose names start alike or that are kept for looking things up.
    pub(super) fn kinship(&self, from: usize, to: usize) -> f64 {
        let [own, other] = [from, to].map(|table| &self.shapes[table].name.words);
        let shared =
            own.iter().zip(other).take_while(|(a, b)| numberless(a) == numberless(b)).count();
        let is_dimension = other.iter().any(|word| word == "dim");
        0.03 * shared.min(3) as f64 + if is_dimension && !same(own, other) { 0.025 } else { 0.0 }
    }
}
