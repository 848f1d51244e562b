//! What makes a template well formed, and which updates of one keep stored data valid.

use std::collections::{HashMap, HashSet};

use super::{FieldType, Template};
use crate::Invalid;
use crate::invalid::clip;
use crate::limits::{self, TEMPLATE_ITEMS, TEMPLATE_LEVELS};

const STRING_TYPES: [&str; 3] = ["richText", "url", "resource"];

impl Template {
    /// Refuses a template that is not well formed.
    pub(crate) fn validate(&self) -> Result<(), Invalid> {
        if self.kind != FieldType::Record {
            return Err(Invalid::new("the top of a template must be a record"));
        }
        // Before any reference is followed, as that searches the whole.
        limits::at_most("the template", self.size(1)?, TEMPLATE_ITEMS, "fields and enum values")?;
        self.validate_part(self, &mut HashSet::new())
    }

    fn size(&self, level: usize) -> Result<usize, Invalid> {
        if level > TEMPLATE_LEVELS {
            return Err(Invalid::new(format!(
                "the template is over the limit of {TEMPLATE_LEVELS} levels"
            )));
        }
        let children: Result<usize, _> = self.children().map(|child| child.size(level + 1)).sum();
        Ok(1 + self.enum_values.len() + children?)
    }

    fn validate_part<'a>(&'a self, root: &Self, ids: &mut HashSet<&'a str>) -> Result<(), Invalid> {
        let kind = self.kind;
        for (present, owner, part) in [
            (!self.record_fields.is_empty(), FieldType::Record, "fields"),
            (
                self.type_id.is_some() || self.type_ref.is_some(),
                FieldType::Record,
                "an id or a reference",
            ),
            (!self.enum_values.is_empty(), FieldType::Enum, "enum values"),
            (self.array_items.is_some(), FieldType::Array, "array items"),
            (self.map_items.is_some(), FieldType::Map, "map items"),
        ] {
            if present && kind != owner {
                return Err(Invalid::new(format!(
                    "its type is {kind}, and only the type {owner} has {part}"
                )));
            }
        }
        if kind == FieldType::Enum && self.enum_values.is_empty() {
            return Err(Invalid::new("an enum needs at least one value"));
        }
        if self.type_ref.is_some() && (self.type_id.is_some() || !self.record_fields.is_empty()) {
            return Err(Invalid::new(
                "a record that refers to another has no fields or id of its own",
            ));
        }
        if let Some(id) = self.type_id.as_deref().filter(|id| !ids.insert(id)) {
            return Err(Invalid::new(format!("two records have the id `{}`", clip(id))));
        }
        let hint = self.annotations.string_type.as_str();
        if !hint.is_empty() && !STRING_TYPES.contains(&hint) {
            return Err(Invalid::unknown("string type", hint, STRING_TYPES.into_iter()));
        }
        self.resolved(root)?;
        check_members(
            "enum value",
            self.enum_values.iter().map(|value| (&value.name, value.index)),
        )?;
        check_members("field", self.record_fields.iter().map(|field| (&field.name, field.index)))?;
        for field in &self.record_fields {
            let check = |ids| {
                limits::characters("its name", &field.name, 128)?;
                field.validate_part(root, ids)
            };
            check(ids).map_err(|error| error.under(&field.name))?;
        }
        self.items().map_or(Ok(()), |items| {
            items.validate_part(root, ids).map_err(|error| error.under("[]"))
        })
    }

    /// Numbers the fields and enum values that have no index: as `earlier` has them, or anew.
    pub(crate) fn number(&mut self, earlier: Option<&Self>) {
        let values = earlier.iter().flat_map(|old| &old.enum_values);
        number(
            self.enum_values.iter_mut().map(|value| (&value.name, &mut value.index)).collect(),
            values.map(|value| (&value.name, value.index)).collect(),
        );
        let fields: HashMap<&String, &Self> = earlier
            .iter()
            .flat_map(|old| &old.record_fields)
            .map(|field| (&field.name, field))
            .collect();
        number(
            self.record_fields.iter_mut().map(|field| (&field.name, &mut field.index)).collect(),
            fields.iter().map(|(name, field)| (*name, field.index)).collect(),
        );
        for field in &mut self.record_fields {
            field.number(fields.get(&field.name).copied());
        }
        for items in self.array_items.iter_mut().chain(&mut self.map_items) {
            items.number(earlier.and_then(Self::items));
        }
    }

    /// Refuses an update from `old` under which some data that `old` allows would be invalid.
    pub(crate) fn check_update(&self, old: &Self) -> Result<(), Invalid> {
        if self.kind != old.kind {
            return Err(Invalid::new(format!(
                "its type can't change from {} to {}",
                old.kind, self.kind
            )));
        }
        if self.type_ref != old.type_ref || old.type_id.is_some() && self.type_id != old.type_id {
            return Err(Invalid::new("a record's id or reference can't change"));
        }
        let values: HashMap<_, _> =
            self.enum_values.iter().map(|value| (&value.name, value.index)).collect();
        for value in &old.enum_values {
            check_kept("enum value", &value.name, value.index, values.get(&value.name).copied())?;
        }
        let [before, after] = [old, self].map(|record| {
            record.record_fields.iter().map(|field| (&field.name, field)).collect::<HashMap<_, _>>()
        });
        for field in &old.record_fields {
            check_kept(
                "field",
                &field.name,
                field.index,
                after.get(&field.name).map(|new| new.index),
            )?;
        }
        for field in &self.record_fields {
            let earlier = before.get(&field.name);
            if field.constraints.required && !earlier.is_some_and(|old| old.constraints.required) {
                return Err(Invalid::new(format!(
                    "the field `{}` can't become required",
                    field.name
                )));
            }
            earlier
                .map(|old| field.check_update(old))
                .transpose()
                .map_err(|error| error.under(&field.name))?;
        }
        if self.items().is_none() && old.items().is_none() {
            return Ok(());
        }
        let strings = Self::default();
        self.items()
            .unwrap_or(&strings)
            .check_update(old.items().unwrap_or(&strings))
            .map_err(|error| error.under("[]"))
    }
}

fn check_members<'a>(
    what: &str,
    members: impl Iterator<Item = (&'a String, u32)>,
) -> Result<(), Invalid> {
    let mut names = HashSet::new();
    let mut indexes = HashSet::new();
    for (name, index) in members {
        let problem = if name.is_empty() || name.contains(char::is_control) {
            "needs a name, without control characters".into()
        } else if !names.insert(name) {
            "is given twice".into()
        } else if i32::try_from(index).is_err() {
            format!("has an index over {}", i32::MAX)
        } else if index != 0 && !indexes.insert(index) {
            format!("has the index {index}, as another does")
        } else {
            continue;
        };
        return Err(Invalid::new(format!("the {what} `{}` {problem}", clip(name))));
    }
    Ok(())
}

fn number(members: Vec<(&String, &mut u32)>, earlier: HashMap<&String, u32>) {
    let taken = members.iter().map(|(_, index)| **index).chain(earlier.values().copied());
    let mut highest = taken.max().unwrap_or(0);
    for (name, index) in members.into_iter().filter(|(_, index)| **index == 0) {
        *index = earlier.get(name).copied().unwrap_or_else(|| {
            highest = highest.saturating_add(1);
            highest
        });
    }
}

fn check_kept(what: &str, name: &str, index: u32, now: Option<u32>) -> Result<(), Invalid> {
    match now {
        None => Err(Invalid::new(format!(
            "the {what} `{name}` can't be removed or renamed, only deprecated"
        ))),
        Some(now) if now != index => Err(Invalid::new(format!(
            "the index of the {what} `{name}` can't change from {index} to {now}"
        ))),
        Some(_) => Ok(()),
    }
}
