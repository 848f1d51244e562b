//! Turning the items of a parsed query into conditions.

use jiff::Timestamp;
use tributary_model::{Invalid, TypeKind, TypeName, Types};

use super::condition::{Condition, Facet};
use super::query::Dialect;
use super::question::wanted_and_denied;
use super::syntax::{Item, QueryError, Tree};
use super::values::{ValueLookups, Why, refuse_typo, split};
use crate::data::search_document::NameKind;
use crate::index::terms::{CREATED, Lookup, Section, UPDATED, WORD, WORD_BYTES, cut};
use crate::index::wildcard::Pattern;
use crate::index::words::{GAP, folded, words};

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

/// An item of the form `key`, operator, `value`.
struct Comparison<'a> {
    /// The key as it was typed.
    typed_key: &'a str,
    /// The key in lower case.
    key: &'a str,
    operator: &'a str,
    value: &'a str,
}

impl Comparison<'_> {
    /// The label's key in `label.KEY=VALUE`.
    fn label(&self) -> Option<&str> {
        self.key.strip_prefix("label.").or(self.key.strip_prefix("labels."))
    }

    fn has_known_key(&self) -> bool {
        KEYS.contains(&self.key) || self.label().is_some()
    }

    /// Whether the item only looks like a comparison, and is to be searched for as text.
    fn is_text(&self, dialect: Dialect) -> bool {
        let Self { key, operator, value, .. } = *self;
        if self.label().is_some() {
            return false;
        }
        let is_key_character = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
        if operator.is_empty() || !key.chars().all(is_key_character) {
            return true;
        }
        let is_prose = dialect == Dialect::Semantic && value.is_empty();
        let is_qualified_name_or_address = !key.contains('.') && value.contains(['.', '/']);
        let is_time_of_day = key.parse::<u64>().is_ok();
        !key.is_empty()
            && !self.has_known_key()
            && operator == ":"
            && (is_prose || is_qualified_name_or_address || is_time_of_day)
    }

    /// Refuses a missing key or value, and an operator or a wildcard that the key does not take.
    fn check(&self) -> Result<(), Why> {
        let Self { typed_key, key, operator, value } = *self;
        if key.is_empty() {
            return Err(format!("`{operator}` needs a key before it, with no space between"));
        }
        if value.is_empty() && !operator.is_empty() {
            return Err(format!(
                "`{typed_key}{operator}` needs a value after it, with no space between"
            ));
        }
        if let Some(rest) = operator.strip_prefix('!') {
            return Err(format!("there is no `{operator}`; write NOT {typed_key}{rest}{value}"));
        }
        if self.has_known_key() && !key.ends_with("time") && !matches!(operator, ":" | "=" | "") {
            return Err(format!("`{key}` takes `:` or `=`, not `{operator}`"));
        }
        if value.contains('*') && LITERAL_KEYS.contains(&key) {
            return Err(format!("`{key}` takes no `*`; list its values as {key}:(a|b)"));
        }
        Ok(())
    }
}

/// Reads a query's items in one dialect, against the catalog's types.
pub(super) struct Interpreter<'a> {
    pub(super) types: &'a Types,
    pub(super) dialect: Dialect,
    pub(super) now: Timestamp,
}

impl Interpreter<'_> {
    /// The conditions for a parsed query. `negated` says that the tree stands under a `NOT`.
    pub(super) fn conditions(
        &self,
        tree: &Tree<Item>,
        negated: bool,
    ) -> Result<Tree<Condition>, QueryError> {
        let each = |branches: &[Tree<Item>]| -> Result<Vec<_>, QueryError> {
            branches.iter().map(|branch| self.conditions(branch, negated)).collect()
        };
        Ok(match tree {
            Tree::Not(inner) => Tree::Not(self.conditions(inner, !negated)?.into()),
            Tree::Any(branches) => Tree::Any(each(branches)?),
            Tree::All(items) if self.dialect == Dialect::Semantic && !negated => {
                Tree::All(with_question(items, each(items)?))
            }
            Tree::All(items) => Tree::All(each(items)?),
            Tree::Item(item) => {
                self.item(item).map_err(|why| QueryError::new(item.span.clone(), why))?
            }
        })
    }

    fn item(&self, Item { text, quoted, .. }: &Item) -> Result<Tree<Condition>, Why> {
        let as_text = Tree::Item(Condition::Text(text.clone()));
        if *quoted {
            return Ok(as_text);
        }
        if text == "*" {
            return Ok(Tree::All(Vec::new()));
        }
        let (typed_key, operator, value) = split(text);
        if operator.is_empty() && text.contains('*') && self.dialect == Dialect::Keyword {
            let kinds = vec![NameKind::DisplayName, NameKind::Columns];
            let as_name = Tree::Item(Condition::Name(kinds, Pattern::new(text, false)));
            return Ok(Tree::Any(vec![as_name, as_text]));
        }
        let comparison = Comparison { typed_key, key: &typed_key.to_lowercase(), operator, value };
        if comparison.is_text(self.dialect) {
            return Ok(as_text);
        }
        comparison.check()?;
        self.comparison(&comparison)
    }

    /// What each key means.
    fn comparison(&self, comparison: &Comparison<'_>) -> Result<Tree<Condition>, Why> {
        let Comparison { typed_key, key, operator, value } = *comparison;
        let exact = operator == "=";
        let takes_any_name = self.dialect == Dialect::Semantic || exact || value.contains('*');
        let needle = || Pattern::new(value, exact);
        let facet = |facet| Condition::Facet(facet, folded(value));
        let lookups = ValueLookups { types: self.types, now: self.now };
        Ok(Tree::Item(match key {
            "name" if takes_any_name => {
                Condition::Name(vec![NameKind::Id, NameKind::DisplayName], needle())
            }
            "name" => Condition::Name(vec![NameKind::Id], needle()),
            "displayname" => Condition::Name(vec![NameKind::DisplayName], needle()),
            "column" => Condition::Name(
                vec![NameKind::Columns],
                Pattern::new(&value.replace('`', ""), exact),
            ),
            "fully_qualified_name" => Condition::Name(vec![NameKind::Qualified], needle()),
            "parent" if takes_any_name => Condition::Parent(
                vec![NameKind::Qualified, NameKind::Id, NameKind::DisplayName],
                needle(),
            ),
            "parent" => Condition::Parent(vec![NameKind::Qualified], needle()),
            "description" => {
                let term = |word: &str| {
                    format!("{WORD}{}{GAP}{}", cut(word, WORD_BYTES), Section::Description.letter())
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
                refuse_typo("entry type", value, names)?;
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
                Condition::Terms(vec![lookups.times(&CREATED.to_string(), operator, value)?])
            }
            "updatetime" => {
                Condition::Terms(vec![lookups.times(&UPDATED.to_string(), operator, value)?])
            }
            "label" | "labels" => Condition::Terms(vec![any_label(exact, value)]),
            "aspect" | "has" => Condition::Terms(lookups.aspect(exact, value)?),
            _ if let Some(label) = comparison.label() => {
                Condition::Terms(vec![Lookup::label(Pattern::new(label, true), needle())])
            }
            _ if key.contains('.') => Condition::Terms(lookups.values(typed_key, operator, value)?),
            _ => {
                return Err(format!(
                    "{} (to search for it as text, put it in double quotes)",
                    Invalid::unknown("key", typed_key, KEYS.into_iter())
                ));
            }
        }))
    }
}

/// Joins the plain words among some items into one question, and those after a word such as
/// `without` into a negated one. `conditions` has what each of the `items` means by itself.
fn with_question(items: &[Tree<Item>], conditions: Vec<Tree<Condition>>) -> Vec<Tree<Condition>> {
    let mut words = Vec::new();
    let mut branches = Vec::new();
    for pair in items.iter().zip(&conditions) {
        match pair {
            (Tree::Item(item), Tree::Item(Condition::Text(_))) if !item.quoted => {
                words.push(item.text.as_str());
            }
            (_, condition) => branches.push(condition.clone()),
        }
    }
    let [wanted, denied] = wanted_and_denied(&words);
    if !wanted.is_empty() {
        branches.push(Tree::Item(Condition::Question(wanted)));
    }
    if !denied.is_empty() {
        branches.push(Tree::Not(Tree::Item(Condition::Question(denied)).into()));
    }
    // A query of nothing but stop words is searched for as it is.
    if branches.is_empty() { conditions } else { branches }
}

/// `label:KEY[:VALUE]` is by substring, and `label=KEY[:VALUE]` exact.
fn any_label(exact: bool, text: &str) -> Lookup {
    let (key, value) = text.split_once([':', '=']).unwrap_or((text, ""));
    Lookup::label(Pattern::new(key, exact), Pattern::new(value, exact && !value.is_empty()))
}
