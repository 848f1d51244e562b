//! What each item of a query asks of the index.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use jiff::Timestamp;
use tributary_model::{FieldType, Invalid, Template, TypeKind, TypeName, Types};

use super::Dialect;
use super::names::NameKind;
use super::period::period;
use super::question::wanted_and_denied;
use super::syntax::{Fault, Item, Tree};
use super::terms::{self, CREATED, GAP, Lookup, Part, UPDATED, WORD, WORD_BYTES, cut};
use super::wildcard::Pattern;
use super::words::{folded, words};

const KEYS: [&str; 19] = [
    "name",
    "displayname",
    "column",
    "description",
    "described",
    "parent",
    "type",
    "system",
    "location",
    "projectid",
    "source",
    "term",
    "fully_qualified_name",
    "label",
    "labels",
    "createtime",
    "updatetime",
    "aspect",
    "has",
];

/// The keys whose values can't have a wildcard.
const LITERAL_KEYS: [&str; 7] =
    ["description", "type", "system", "location", "projectid", "source", "term"];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Condition {
    /// All its words are somewhere in the entry, or it is part of a name.
    Text(String),
    /// Any of these words is, each given with its stem. The more the better.
    Question(Vec<(String, String)>),
    /// A name of one of these kinds matches.
    Name(Vec<NameKind>, Pattern),
    /// The parent has such a name.
    Parent(Vec<NameKind>, Pattern),
    /// Whether a person or the source has described the entry itself.
    Described(bool),
    /// The entry has a term that one of these finds.
    Terms(Vec<Lookup>),
    /// The entry is linked to a glossary term whose name has these words, or to a synonym of that.
    Meaning(String),
    Facet(Facet, String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Facet {
    Type,
    System,
    Location,
    Source,
    Project,
    PartOfProject,
}

pub(super) struct Meanings<'a> {
    pub(super) types: &'a Types,
    pub(super) dialect: Dialect,
    pub(super) now: Timestamp,
}

type Why = String;

impl Meanings<'_> {
    pub(super) fn of(&self, tree: &Tree<Item>, negated: bool) -> Result<Tree<Condition>, Fault> {
        let each = |branches: &[Tree<Item>]| {
            branches.iter().map(|branch| self.of(branch, negated)).collect::<Result<Vec<_>, _>>()
        };
        Ok(match tree {
            Tree::Not(inner) => Tree::Not(self.of(inner, !negated)?.into()),
            Tree::Any(branches) => Tree::Any(each(branches)?),
            Tree::All(items) => {
                let mut branches = each(items)?;
                let loose = |(branch, item): &(Tree<Condition>, &Tree<Item>)| {
                    matches!(
                        (branch, item),
                        (Tree::Item(Condition::Text(_)), Tree::Item(Item { quoted: false, .. }))
                    )
                };
                let (words, others): (Vec<_>, Vec<_>) =
                    branches.iter().cloned().zip(items).partition(loose);
                let text = words.iter().filter_map(|(_, item)| {
                    if let Tree::Item(item) = item { Some(&*item.text) } else { None }
                });
                let [question, denied] = wanted_and_denied(&text.collect::<Vec<_>>());
                if self.dialect == Dialect::Semantic
                    && !negated
                    && !(question.is_empty() && denied.is_empty() && others.is_empty())
                {
                    branches = others.into_iter().map(|(branch, _)| branch).collect();
                    branches.extend(
                        (!question.is_empty()).then_some(Tree::Item(Condition::Question(question))),
                    );
                    branches.extend(
                        (!denied.is_empty())
                            .then(|| Tree::Not(Tree::Item(Condition::Question(denied)).into())),
                    );
                }
                Tree::All(branches)
            }
            Tree::Item(item) => self.item(item).map_err(|why| Fault(item.span.clone(), why))?,
        })
    }

    fn item(&self, Item { text, quoted, .. }: &Item) -> Result<Tree<Condition>, Why> {
        let plain = Ok(Tree::Item(Condition::Text(text.clone())));
        if text == "*" && !quoted {
            return Ok(Tree::All(Vec::new()));
        }
        let (typed_key, operator, value) = split(text);
        if operator.is_empty() && !quoted && text.contains('*') && self.dialect == Dialect::Keyword
        {
            let kinds = vec![NameKind::DisplayName, NameKind::Columns];
            let names = Tree::Item(Condition::Name(kinds, Pattern::new(text, false)));
            return Ok(Tree::Any(vec![names, Tree::Item(Condition::Text(text.clone()))]));
        }
        let (key, semantic) = (typed_key.to_lowercase(), self.dialect == Dialect::Semantic);
        let label = key.strip_prefix("label.").or(key.strip_prefix("labels."));
        let is_key = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
        if *quoted
            || operator.is_empty() && label.is_none()
            || label.is_none() && !key.chars().all(is_key)
        {
            return plain;
        }
        if key.is_empty() {
            return Err(format!("`{operator}` needs a key before it, with no space between"));
        }
        let known = KEYS.contains(&&*key) || label.is_some();
        if !known
            && operator == ":"
            && (semantic && value.is_empty()
                || !key.contains('.') && value.contains(['.', '/'])
                || key.parse::<u64>().is_ok())
        {
            // Prose, a fully qualified name, an address or a time of day.
            return plain;
        }
        if value.is_empty() && !operator.is_empty() {
            return Err(format!(
                "`{typed_key}{operator}` needs a value after it, with no space between"
            ));
        }
        if let Some(rest) = operator.strip_prefix('!') {
            return Err(format!("there is no `{operator}`; write NOT {typed_key}{rest}{value}"));
        }
        let exact = operator == "=";
        if known && !key.ends_with("time") && !matches!(operator, ":" | "=" | "") {
            return Err(format!("`{key}` takes `:` or `=`, not `{operator}`"));
        }
        let has_wildcard = value.contains('*');
        if has_wildcard && LITERAL_KEYS.contains(&&*key) {
            return Err(format!("`{key}` takes no `*`; list its values as {key}:(a|b)"));
        }
        let needle = || Pattern::new(value, exact);
        let facet = |facet| Condition::Facet(facet, folded(value));
        Ok(Tree::Item(match &*key {
            "name" if semantic || exact || has_wildcard => {
                Condition::Name(vec![NameKind::Id, NameKind::DisplayName], needle())
            }
            "name" => Condition::Name(vec![NameKind::Id], needle()),
            "displayname" => Condition::Name(vec![NameKind::DisplayName], needle()),
            "column" => Condition::Name(
                vec![NameKind::Columns],
                Pattern::new(&value.replace('`', ""), exact),
            ),
            "fully_qualified_name" => Condition::Name(vec![NameKind::Qualified], needle()),
            "parent" if semantic || exact || has_wildcard => Condition::Parent(
                vec![NameKind::Qualified, NameKind::Id, NameKind::DisplayName],
                needle(),
            ),
            "parent" => Condition::Parent(vec![NameKind::Qualified], needle()),
            "description" => {
                let term = |word: &str| {
                    format!("{WORD}{}{GAP}{}", cut(word, WORD_BYTES), Part::Description.letter())
                };
                let all: Vec<_> = words(value)
                    .map(|word| {
                        Tree::Item(Condition::Terms(vec![Lookup::exact(&term(&word.whole))]))
                    })
                    .collect();
                return if all.is_empty() {
                    Err("`description` is searched by whole words, and this has none".into())
                } else {
                    Ok(Tree::All(all))
                };
            }
            "described" => Condition::Described(
                folded(value).parse().map_err(|_| "`described` is true or false")?,
            ),
            "type" if value.contains(['.', '/']) => {
                Condition::Facet(Facet::Type, folded(TypeName::from(value).as_str()))
            }
            "type" => {
                let types = self
                    .types
                    .names(TypeKind::Entry)
                    .filter_map(|name| self.types.entry(name).ok());
                let names = types.flat_map(|found| {
                    found.type_aliases.iter().map(String::as_str).chain([found.name.id()])
                });
                refuse_slip("entry type", value, names)?;
                facet(Facet::Type)
            }
            "system" => facet(Facet::System),
            "location" => facet(Facet::Location),
            "source" => facet(Facet::Source),
            "projectid" => facet(if exact { Facet::Project } else { Facet::PartOfProject }),
            // A catalog is one organization.
            "orgid" => return Ok(Tree::All(Vec::new())),
            "term" => Condition::Meaning(value.into()),
            "createtime" => {
                Condition::Terms(vec![self.times(&CREATED.to_string(), operator, value)?])
            }
            "updatetime" => {
                Condition::Terms(vec![self.times(&UPDATED.to_string(), operator, value)?])
            }
            "label" | "labels" => Condition::Terms(vec![any_label(exact, value)]),
            "aspect" | "has" => Condition::Terms(self.aspect(exact, value)?),
            _ if let Some(label) = label => {
                Condition::Terms(vec![Lookup::label(Pattern::new(label, true), needle())])
            }
            _ if key.contains('.') => Condition::Terms(self.values(typed_key, operator, value)?),
            _ => {
                return Err(format!(
                    "{} (to search for it as text, put it in double quotes)",
                    Invalid::unknown("key", typed_key, KEYS.into_iter())
                ));
            }
        }))
    }

    fn aspect(&self, exact: bool, text: &str) -> Result<Vec<Lookup>, Why> {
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
        refuse_slip("aspect type", path, self.types.names(TypeKind::Aspect).map(TypeName::id))?;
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

    /// The top-level fields that `TYPE.FIELD` names, with the start of their terms. Types and fields
    /// that it names whole come before those that it is only a substring of.
    fn fields(&self, path: &str) -> Result<Vec<(String, &Template)>, Why> {
        let wanted = folded(path);
        let (type_part, field_part) = wanted.rsplit_once('.').unwrap_or(("", &wanted));
        let (mut whole, mut partly, mut siblings) = (Vec::new(), Vec::new(), Vec::new());
        for aspect_type in
            self.types.names(TypeKind::Aspect).filter_map(|name| self.types.aspect(name).ok())
        {
            let (name, named) = (aspect_type.name.as_str(), is_tail(type_part, &aspect_type.name));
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

    fn values(&self, path: &str, operator: &str, value: &str) -> Result<Vec<Lookup>, Why> {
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

    fn times(&self, prefix: &str, operator: &str, value: &str) -> Result<Lookup, Why> {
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

/// Nothing has a type that does not exist, so asking for one is no error. But a name that is one
/// slip from a known one is a typing mistake, and `NOT` before it would list everything.
fn refuse_slip<'a>(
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

/// Compares with a value that begins at `start`, lasts `until` a bound, and has all else `after` one.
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

/// `label:KEY[:VALUE]` is by substring, and `label=KEY[:VALUE]` exact.
fn any_label(exact: bool, text: &str) -> Lookup {
    let (key, value) = text.split_once([':', '=']).unwrap_or((text, ""));
    Lookup::label(Pattern::new(key, exact), Pattern::new(value, exact && !value.is_empty()))
}

/// Whether folded text is a type's id, alone or after its project, its location or both.
fn is_tail(text: &str, name: &TypeName) -> bool {
    let dotted = folded(name.as_str());
    let parts: Vec<&str> = dotted.split('.').collect();
    let given: Vec<&str> = text.split('.').collect();
    parts.ends_with(&given)
        || matches!((&parts[..], &given[..]), ([project, _, id], [a, b]) if (project, id) == (a, b))
}

/// What stands before the first operator, the operator, and the rest.
fn split(text: &str) -> (&str, &str, &str) {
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
