//! Finding the source or the entry that a person means.

use std::collections::BTreeMap;

use tributary_model::{
    ColumnPath, EntryId, EntryName, GroupKind, GroupName, Selector, Target, nearest,
};

use super::ambiguity::{CANDIDATES_SHOWN, at_most_one};
use super::asset::links::AssetLink;
use super::reader::Reader;
use crate::data::key::{GroupKey, Key};
use crate::data::record::State;
use crate::error::{Error, Result};

/// What a [`Selector`] names.
#[derive(Debug, Clone)]
pub enum Found {
    /// A source's group, or a custom one.
    Group(GroupName),
    /// An entry, live or removed, and perhaps a column that it may or may not have.
    Entry(EntryName, ColumnPath),
}

impl Found {
    /// The group that it is or is in.
    pub fn group(&self) -> &GroupName {
        match self {
            Self::Group(group) => group,
            Self::Entry(name, _) => &name.group,
        }
    }
}

/// How well a dotted name fits an entry. Only the best fits compete.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It matches the end of the entry's path only if case is ignored. That makes a hint, and no match.
    OtherCase,
    /// It is the end of a removed entry's path.
    RemovedTail,
    /// It is the end of a live entry's path.
    LiveTail,
    /// The source and the whole path, so that every entry has a name that is not ambiguous.
    Whole,
}

impl Reader {
    /// Finds what a selector names. A source's name wins, and a live entry wins over a removed one.
    pub fn resolve(&self, selector: &Selector) -> Result<Found> {
        let column = selector.column.clone();
        match &selector.target {
            Target::Group(name) => {
                self.group_named(name).map(|group| Found::Group(group.name.clone()))
            }
            Target::Entry(name) => match (self.head_named(name), name.id.as_str().rsplit_once('@'))
            {
                (Err(Error::NotFound(_)), Some((id, column))) => {
                    let name =
                        EntryName { group: name.group.clone(), id: EntryId::opaque(id.into()) };
                    self.head_named(&name)?;
                    Ok(Found::Entry(name, column.parse()?))
                }
                (found, _) => found.map(|_| Found::Entry(name.clone(), column)),
            },
            Target::Glossary(glossary, kind, part) => {
                Ok(Found::Entry(self.resolve_part(glossary, *kind, part)?.entry(), column))
            }
            Target::Dotted(segments) => match self.resolve_group(segments)? {
                Some(group) if column.is_entry() => Ok(Found::Group(group)),
                _ => {
                    // A custom entry's id may be typed with its slashes.
                    let split: Vec<String> =
                        segments.iter().flat_map(|one| one.split('/')).map(Into::into).collect();
                    let found = self.resolve_dotted(segments).or_else(|error| match error {
                        Error::NotFound(_) if split != *segments => {
                            self.resolve_dotted(&split).map_err(|_| error)
                        }
                        _ => Err(error),
                    });
                    let found = found.or_else(|error| match error {
                        Error::NotFound(_) => self.resolve_job(segments).ok_or(error),
                        _ => Err(error),
                    });
                    Ok(Found::Entry(found?, column))
                }
            },
        }
    }

    /// A job's name often has dots, which may be typed without backticks.
    fn resolve_job(&self, segments: &[String]) -> Option<EntryName> {
        // Its group and its namespace may stand before it.
        (0..segments.len().saturating_sub(1).min(3)).find_map(|before| {
            let joined = [&segments[..before], &[segments[before..].join(".")]].concat();
            self.resolve_dotted(&joined).ok().filter(|name| name.group.kind() == GroupKind::Jobs)
        })
    }

    /// The group of this short name, if there is one.
    fn resolve_group(&self, segments: &[String]) -> Result<Option<GroupName>> {
        let named: Vec<&GroupName> =
            self.groups().filter(|name| is_group(name, segments)).collect();
        at_most_one(&segments.join("."), named).map(Option::<&GroupName>::cloned)
    }

    /// The error for a name that fits nothing. It suggests `near`, or else a name that is like `leaf`.
    fn no_such_name(&self, typed: &str, leaf: &str, near: Option<&EntryName>) -> Result<Error> {
        let readable = self.groups.iter().filter(|group| self.rights.sees_group(&group.name));
        let readable: Vec<i64> = readable.map(|group| group.key.0).collect();
        let leaves = self.store.leaves_like(leaf, &readable)?;
        let known = leaves.iter().map(String::as_str).chain(self.groups().map(GroupName::short));
        let suggestion = near.map(EntryName::dotted).or(nearest(leaf, known).map(str::to_owned));
        let hint = match suggestion {
            Some(suggestion) if suggestion != typed => format!("; did you mean `{suggestion}`?"),
            _ => String::new(),
        };
        Ok(Error::NotFound(format!("no entry or source is named `{typed}`{hint}")))
    }

    fn resolve_dotted(&self, segments: &[String]) -> Result<EntryName> {
        let leaf = segments.last().map_or("", String::as_str);
        let mut best = Fit::OtherCase;
        let mut candidates = Vec::new();
        let mut namesake = None;
        self.store.each_named(leaf, |key, group, id, state| {
            let Some(name) = self.name(group, id).ok().filter(|name| {
                name.group.kind() != GroupKind::Glossaries && self.rights.sees(name)
            }) else {
                return;
            };
            let Some(fit) = fit(&name, state, segments) else {
                namesake.get_or_insert(name);
                return;
            };
            if fit > best {
                best = fit;
                candidates = Vec::new();
            }
            if fit == best {
                candidates.push((key, name));
            }
        })?;
        let typed = segments.join(".");
        if best == Fit::OtherCase {
            let near = candidates.first().map(|(_, name)| name).or(namesake.as_ref());
            return Err(self.no_such_name(&typed, leaf, near)?);
        }
        // A job is often named for its table, and a name that fits both means the table.
        let is_job = |(_, name): &(Key, EntryName)| name.group.kind() == GroupKind::Jobs;
        if !candidates.iter().all(is_job) {
            candidates.retain(|candidate| !is_job(candidate));
        }
        let mut candidates = match best {
            Fit::LiveTail => self.tables_meant(candidates, segments)?,
            _ => candidates.into_iter().map(|(_, name)| name).collect(),
        };
        let count = candidates.len();
        if count == 1 {
            return Ok(candidates.remove(0));
        }
        let spell =
            |name: &EntryName| if best == Fit::Whole { name.to_string() } else { name.dotted() };
        let mut lines: Vec<String> = candidates.iter().take(CANDIDATES_SHOWN).map(spell).collect();
        lines.sort();
        lines.extend(
            (count > CANDIDATES_SHOWN).then(|| format!("and {} more", count - CANDIDATES_SHOWN)),
        );
        Err(Error::Ambiguous(format!(
            "`{typed}` is ambiguous; it could be:\n  {}",
            lines.join("\n  ")
        )))
    }
}

impl Reader {
    /// What is left of the entries that a name fits, given that a bare name means the physical
    /// table. A describer gives way to its table, and so does a dataset or a chart that reads it.
    fn tables_meant(
        &self,
        fitting: Vec<(Key, EntryName)>,
        segments: &[String],
    ) -> Result<Vec<EntryName>> {
        let names_source =
            |name: &EntryName| segments.len() > 1 && is_group(&name.group, &segments[..1]);
        let bare = fitting.iter().filter(|(_, name)| !names_source(name)).map(|(key, _)| *key);
        let tables = self.tables_of(&Vec::from_iter(bare))?;
        let mut meant = BTreeMap::new();
        for (key, name) in fitting {
            let table = tables.get(&key).copied();
            let table_name = table.map(|table| self.name_of(table)).transpose()?.flatten();
            meant.insert(table.unwrap_or(key), table_name.unwrap_or(name));
        }
        if (2..=CANDIDATES_SHOWN).contains(&meant.len()) {
            let heads = self.store.heads(meant.keys().copied())?;
            let (tables, others): (Vec<_>, Vec<_>) =
                heads.into_iter().partition(|head| self.types().is_table(&head.entry_type));
            let is_table = |key: Key| tables.iter().any(|table| table.key == key);
            for other in others {
                let reads_one = |one: &AssetLink| {
                    let is_by_address = one.link.claims.iter().any(|claim| claim.by_address);
                    is_by_address && one.link.visible.is_some() && is_table(one.key.ends[1].0)
                };
                if self.asset_links(other.key)?.iter().any(reads_one) {
                    meant.remove(&other.key);
                }
            }
        }
        Ok(meant.into_values().collect())
    }
}

fn is_group(group: &GroupName, segments: &[String]) -> bool {
    matches!(segments, [name] if group.short() == name && group.kind() != GroupKind::Glossaries)
}

fn fit(name: &EntryName, state: State, segments: &[String]) -> Option<Fit> {
    let names = name.names();
    let after_group = segments
        .split_at_checked(1)
        .filter(|(first, _)| is_group(&name.group, first))
        .map(|(_, rest)| rest);
    let ends_with = |tail: &[String], same: fn(&str, &str) -> bool| {
        !tail.is_empty()
            && tail.len() <= names.len()
            && names.iter().rev().zip(tail.iter().rev()).all(|(a, b)| same(a, b))
    };
    let either =
        |same| ends_with(segments, same) || after_group.is_some_and(|rest| ends_with(rest, same));
    if after_group.is_some_and(|rest| rest == names) {
        Some(Fit::Whole)
    } else if either(|a, b| a == b) {
        Some(if state == State::Live { Fit::LiveTail } else { Fit::RemovedTail })
    } else {
        either(str::eq_ignore_ascii_case).then_some(Fit::OtherCase)
    }
}

impl Reader {
    pub(crate) fn keys_of(&self, found: &Found) -> Result<(GroupKey, Option<Key>)> {
        match found {
            Found::Group(name) => Ok((self.group_named(name)?.key, None)),
            Found::Entry(name, _) => self.head_named(name).map(|head| (head.group, Some(head.key))),
        }
    }
}
