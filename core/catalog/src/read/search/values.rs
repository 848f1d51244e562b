//! The look-ups for conditions on aspects, their values, and times.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use jiff::Timestamp;
use tributary_model::{FieldType, Invalid, Template, TypeKind, TypeName, Types};

use super::period::period;
use crate::index::terms::{self, Lookup};
use crate::index::wildcard::Pattern;
use crate::index::words::folded;

/// Why a condition is refused.
pub(super) type Why = String;

/// Turns conditions on values into look-ups.
pub(super) struct ValueLookups<'a> {
    pub(super) types: &'a Types,
    /// What a time such as `-30d` counts back from.
    pub(super) now: Timestamp,
}

impl ValueLookups<'_> {
    /// The look-ups for what follows `aspect:` or `has:`, which is a type, a field, or a comparison.
    pub(super) fn aspect(&self, exact: bool, text: &str) -> Result<Vec<Lookup>, Why> {
        let (path, operator, value) = split(text);
        if !operator.is_empty() {
            return self.values(path, operator, value);
        }
        let wanted = folded(path);
        let full = folded(TypeName::from(path).as_str());
        let pattern = Pattern::new(path, exact);
        let mut lookups = Vec::new();
        for name in self.types.names(TypeKind::Aspect) {
            let dotted = folded(name.as_str());
            let matches = pattern.matches(&dotted) || pattern.matches(&folded(name.id()));
            if dotted == full || is_tail(&wanted, name) || matches {
                lookups.push(Lookup::exact(&terms::aspect_term(name)));
            }
        }
        if !lookups.is_empty() {
            return Ok(lookups);
        }
        if path.contains('@') {
            return Err(
                "an aspect is found on the entry and on any column, so it takes no `@`".into()
            );
        }
        refuse_typo("aspect type", path, self.types.names(TypeKind::Aspect).map(TypeName::id))?;
        // `aspect:TYPE.FIELD` asks for any value. An empty text is none.
        let any_value = |(prefix, field): (String, &Template)| match field.kind {
            FieldType::String => Lookup::between(&prefix, Excluded(String::new()), Unbounded),
            _ => Lookup::prefix(&prefix),
        };
        let is_of_known_type = wanted.match_indices('.').any(|(end, _)| {
            self.types.names(TypeKind::Aspect).any(|name| is_tail(&wanted[..end], name))
        });
        let fields = match self.fields(path) {
            Ok(fields) if path.contains('.') => fields,
            Err(why) if is_of_known_type => return Err(why),
            // No entry has an aspect of a type that does not exist.
            _ => Vec::new(),
        };
        Ok(fields.into_iter().map(any_value).collect())
    }

    /// The top-level fields that `TYPE.FIELD` names, each after the prefix of its terms. If it
    /// names none exactly, those whose full names contain it.
    fn fields(&self, path: &str) -> Result<Vec<(String, &Template)>, Why> {
        let wanted = folded(path);
        let (type_part, field_part) = wanted.rsplit_once('.').unwrap_or(("", &wanted));
        let mut whole = Vec::new();
        let mut partly = Vec::new();
        let mut siblings = Vec::new();
        for aspect_type in
            self.types.names(TypeKind::Aspect).filter_map(|name| self.types.aspect(name).ok())
        {
            let name = aspect_type.name.as_str();
            let named = is_tail(type_part, &aspect_type.name);
            for field in &aspect_type.metadata_template.record_fields {
                let found = (terms::field_prefix(name, &field.name), field);
                if named && folded(&field.name) == field_part {
                    whole.push(found);
                } else if folded(&format!("{name}.{}", field.name)).contains(&wanted) {
                    partly.push(found);
                }
                siblings.extend(named.then_some(&*field.name));
            }
        }
        match (whole.is_empty(), partly.is_empty()) {
            (false, _) => Ok(whole),
            (_, false) => Ok(partly),
            _ if !siblings.is_empty() => {
                Err(Invalid::unknown("top-level field", field_part, siblings.into_iter())
                    .to_string())
            }
            _ if type_part.is_empty() => Err("expected aspect:TYPE.FIELD=VALUE".into()),
            _ => Err(Invalid::unknown(
                "aspect type",
                type_part,
                self.types.names(TypeKind::Aspect).map(TypeName::id),
            )
            .to_string()),
        }
    }

    /// The look-ups for `TYPE.FIELD`, an operator and a value.
    pub(super) fn values(
        &self,
        path: &str,
        operator: &str,
        value: &str,
    ) -> Result<Vec<Lookup>, Why> {
        if value.is_empty() || operator.starts_with('!') {
            return Err(
                "expected aspect:TYPE.FIELD=VALUE, with NOT before it for the opposite".into()
            );
        }
        let lookup = |(prefix, field): (String, &Template)| match (
            field.items().unwrap_or(field).kind,
            operator,
        ) {
            (kind, _) if kind == FieldType::Record || field.kind == FieldType::Map => Err(format!(
                "`{}` is a {}, and only top-level values can be searched",
                field.name, field.kind
            )),
            (FieldType::Datetime, _) => self.times(&prefix, operator, value),
            (FieldType::Int | FieldType::Double, _) => {
                let number =
                    value.parse().ok().filter(|number: &f64| number.is_finite()).map(terms::number);
                let number = number
                    .ok_or_else(|| format!("`{}` is a number, and `{value}` is not", field.name))?;
                Ok(compare(
                    &prefix,
                    operator,
                    number.clone(),
                    Included(number.clone()),
                    Excluded(number),
                ))
            }
            (FieldType::Bool, _) if !["true", "false"].contains(&&*folded(value)) => {
                Err(format!("`{}` is true or false", field.name))
            }
            (FieldType::Enum, ":" | "=")
                if enum_values(field).all(|name| folded(name) != folded(value)) =>
            {
                Err(Invalid::unknown("value", value, enum_values(field)).to_string())
            }
            (FieldType::String | FieldType::Array, ":" | "=") => {
                Ok(Lookup::matching(&prefix, Pattern::new(value, operator == "=")))
            }
            (_, ":" | "=") => Ok(Lookup::exact(&(prefix + &terms::text_value(value)))),
            (kind, _) => Err(format!(
                "`{}` is of the type {kind}, and `{operator}` compares only numbers and times",
                field.name
            )),
        };
        let (fitting, unfit): (Vec<_>, Vec<_>) =
            self.fields(path)?.into_iter().map(lookup).partition(Result::is_ok);
        if fitting.is_empty() { unfit } else { fitting }.into_iter().collect()
    }

    pub(super) fn times(&self, prefix: &str, operator: &str, value: &str) -> Result<Lookup, Why> {
        let bad = || {
            format!(
                "`{value}` is no time; write one in UTC as 2030, 2030-01-31 or 2030-01-31T09:00, or as -30d for 30 days ago"
            )
        };
        let (start, end) = period(value, self.now).ok_or_else(bad)?;
        // "After 30 days ago" means that instant, not the end of its day.
        let end = terms::utc_time(if value.starts_with('-') && !matches!(operator, ":" | "=") {
            start
        } else {
            end
        });
        Ok(compare(prefix, operator, terms::utc_time(start), Excluded(end.clone()), Included(end)))
    }
}

/// Refuses a name that is one typing mistake away from a known one. Other unknown types just match
/// nothing, but here that would hide the mistake, and with `NOT` it would list everything.
pub(super) fn refuse_typo<'a>(
    what: &str,
    given: &str,
    known: impl Iterator<Item = &'a str>,
) -> Result<(), Why> {
    let distances = known.map(|name| (strsim::osa_distance(&folded(given), &folded(name)), name));
    match distances.min() {
        Some((1, near)) if given.len() > 3 => {
            Err(format!("unknown {what} `{given}`; did you mean `{near}`?"))
        }
        _ => Ok(()),
    }
}

fn enum_values(field: &Template) -> impl Iterator<Item = &str> + Clone {
    field.items().unwrap_or(field).enum_values.iter().map(|value| value.name.as_str())
}

/// The look-up for a comparison with a value that may span a range, as a day does. The range begins
/// at `start`. `until` is its upper bound, and `after` is the lower bound of all that follows it.
fn compare(
    prefix: &str,
    operator: &str,
    start: String,
    until: Bound<String>,
    after: Bound<String>,
) -> Lookup {
    let (low, high) = match operator {
        "<" => (Unbounded, Excluded(start)),
        "<=" | "=<" => (Unbounded, until),
        ">" => (after, Unbounded),
        ">=" | "=>" => (Included(start), Unbounded),
        _ => (Included(start), until),
    };
    Lookup::between(prefix, low, high)
}

/// Whether folded text is a type's id, alone or after its project, its location or both.
fn is_tail(text: &str, name: &TypeName) -> bool {
    let dotted = folded(name.as_str());
    let parts: Vec<&str> = dotted.split('.').collect();
    let given: Vec<&str> = text.split('.').collect();
    parts.ends_with(&given)
        || matches!((&parts[..], &given[..]), ([project, _, id], [a, b]) if (project, id) == (a, b))
}

/// Splits a condition into its key, its operator and its value. Plain text has an empty operator.
pub(super) fn split(text: &str) -> (&str, &str, &str) {
    let operator_at = |at: usize| {
        ["<=", ">=", "=<", "=>", "!=", ":", "=", "<", ">"]
            .into_iter()
            .find(|operator| text[at..].starts_with(operator))
    };
    let found = text.char_indices().find_map(|(at, _)| Some((at, operator_at(at)?)));
    found.map_or((text, "", ""), |(at, operator)| {
        (&text[..at], operator, &text[at + operator.len()..])
    })
}
