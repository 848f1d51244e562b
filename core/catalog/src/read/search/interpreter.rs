//! Turning the items of a parsed query into conditions.

use jiff::Timestamp;
use tributary_model::{Invalid, TypeKind, TypeName, Types};

use super::condition::{Condition, Facet};
use super::query::Dialect;
use super::question::wanted_and_denied;
use super::syntax::{Fault, Item, Tree};
use super::values::{Why, refuse_slip, split};
use crate::data::search_document::NameKind;
use crate::index::terms::{CREATED, Lookup, Part, UPDATED, WORD, WORD_BYTES, cut};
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

pub(super) struct Meanings<'a> {
    pub(super) types: &'a Types,
    pub(super) dialect: Dialect,
    pub(super) now: Timestamp,
}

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
}

/// `label:KEY[:VALUE]` is by substring, and `label=KEY[:VALUE]` exact.
fn any_label(exact: bool, text: &str) -> Lookup {
    let (key, value) = text.split_once([':', '=']).unwrap_or((text, ""));
    Lookup::label(Pattern::new(key, exact), Pattern::new(value, exact && !value.is_empty()))
}
