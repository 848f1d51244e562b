//! Google's `fields` parameter, which asks for a part of a reply: `entries(name,entrySource/labels),nextPageToken`.

use std::collections::BTreeMap;

use heck::ToLowerCamelCase;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tributary_model::Invalid;

use super::{Result, Status};

const CHARACTERS: usize = 2000;
const LEVELS: usize = 32;

/// The paths that are asked for, each from the top of the reply.
pub(super) struct Fields(Vec<Vec<String>>);

impl Fields {
    /// Those that a query string asks for, if it asks for only some.
    pub(super) fn in_query(query: &str) -> Result<Option<Self>> {
        let mut parameters = url::form_urlencoded::parse(query.as_bytes());
        let given = parameters.find(|(key, _)| matches!(&**key, "fields" | "$fields"));
        let text = given.map(|(_, text)| text).filter(|text| !text.trim().is_empty());
        let refuse = |why| Status::invalid(format!("fields: {why}"));
        text.map(|text| Self::parse(&text).map_err(refuse)).transpose()
    }

    fn parse(text: &str) -> std::result::Result<Self, &'static str> {
        if text.len() > CHARACTERS {
            return Err("it is over the limit of 2,000 characters");
        }
        let mut paths = Vec::new();
        // The path before each `(` that is still open.
        let mut open: Vec<Vec<String>> = Vec::new();
        let mut follows_group = false;
        for piece in format!("{text},").split_inclusive([',', '(', ')']) {
            let (name, separator) = piece.split_at(piece.len() - 1);
            let name = name.trim();
            if name.is_empty() != follows_group || follows_group && separator == "(" {
                return Err(
                    "expected names with commas between, such as name,entrySource(system,labels)",
                );
            }
            let mut path = open.last().cloned().unwrap_or_default();
            path.extend(name.split(['/', '.']).map(String::from));
            if path.len() > LEVELS {
                return Err("it is nested over the limit of 32 levels");
            }
            match separator {
                "(" => open.push(path),
                _ if follows_group => {}
                _ => paths.push(path),
            }
            follows_group = separator == ")";
            if follows_group && open.pop().is_none() {
                return Err("a `)` closes nothing");
            }
        }
        if open.is_empty() { Ok(Self(paths)) } else { Err("a `(` is not closed") }
    }

    /// Refuses a path that starts with none of the reply's fields.
    pub(super) fn check(&self, known: &Map<String, Value>) -> Result<()> {
        let is_known =
            |name: &String| name == "*" || known.contains_key(&name.to_lower_camel_case());
        match self.0.iter().map(|path| &path[0]).find(|name| !is_known(name)) {
            Some(name) => {
                let why = Invalid::unknown("field", name, known.keys().map(String::as_str));
                Err(why.within("fields").into())
            }
            None => Ok(()),
        }
    }

    /// The part of a reply that is asked for.
    pub(super) fn select(&self, reply: &[u8]) -> serde_json::Result<Vec<u8>> {
        let paths: Vec<_> = self.0.iter().map(Vec::as_slice).collect();
        serde_json::to_vec(&select(serde_json::from_slice(reply)?, &paths)?)
    }
}

/// Values stay raw, as an aspect's data may be nested deeper than a parser of the whole reply allows.
fn select(value: &RawValue, paths: &[&[String]]) -> serde_json::Result<Box<RawValue>> {
    match value.get().as_bytes() {
        _ if paths.iter().any(|path| path.is_empty()) => Ok(value.to_owned()),
        [b'[', ..] => {
            let items: Vec<&RawValue> = serde_json::from_str(value.get())?;
            let parts = items.into_iter().map(|item| select(item, paths));
            serde_json::value::to_raw_value(&parts.collect::<serde_json::Result<Vec<_>>>()?)
        }
        [b'{', ..] => {
            let mut parts = BTreeMap::new();
            for (key, field) in serde_json::from_str::<BTreeMap<String, &RawValue>>(value.get())? {
                let within: Vec<_> = paths.iter().filter_map(|path| past_key(path, &key)).collect();
                if !within.is_empty() {
                    parts.insert(key, select(field, &within)?);
                }
            }
            serde_json::value::to_raw_value(&parts)
        }
        _ => Ok(value.to_owned()),
    }
}

/// The rest of a path that starts with this key. An aspect's key has dots, and so is several steps.
fn past_key<'a>(path: &'a [String], key: &str) -> Option<&'a [String]> {
    if path[0] == "*" || path[0].to_lower_camel_case() == key {
        return Some(&path[1..]);
    }
    let (start, rest) = path.split_at_checked(key.split('.').count())?;
    key.split('.').eq(start).then_some(rest)
}
