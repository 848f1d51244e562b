//! What a sync on the fake host emitted, as values and as the text of a snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use super::{is_within, parent};
use crate::Result;
use crate::entry::ADDRESSES;
use crate::wit::emit::{AspectData, Entry, LinkSet, Mark, Status, Subject};

/// What a sync emitted. It prints all of that, in an order that does not depend on the connector's.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Synced {
    /// What `sync` returned.
    pub result: Result<()>,
    /// The ids of the entries that earlier syncs left and this one removes.
    pub removed: BTreeSet<String>,
    /// What it logged as warnings.
    pub warnings: Vec<String>,
    /// Each call that reached the source, such as `GET /tables`, `open orders.csv` or a query.
    pub calls: Vec<String>,
    pub(super) entries: BTreeMap<String, Entry>,
    pub(super) marks: Vec<Mark>,
}

impl Default for Synced {
    fn default() -> Self {
        Self {
            result: Ok(()),
            removed: BTreeSet::new(),
            warnings: Vec::new(),
            calls: Vec::new(),
            entries: BTreeMap::new(),
            marks: Vec::new(),
        }
    }
}

impl Synced {
    /// The ids of the entries that it reported in full, in order.
    pub fn ids(&self) -> Vec<&str> {
        self.entries.keys().map(String::as_str).collect()
    }

    /// The data of an aspect on an entry itself, or null if it gave none.
    pub fn aspect(&self, id: &str, aspect_type: &str) -> Value {
        let mut aspects = self.entries.get(id).into_iter().flat_map(|entry| &entry.aspects);
        match aspects.find(|one| one.aspect_type == aspect_type && one.column.is_empty()) {
            Some(crate::wit::emit::Aspect { data: AspectData::Present(json), .. }) => parsed(json),
            _ => Value::Null,
        }
    }

    /// The addresses that an entry listed, in its order.
    pub fn addresses(&self, id: &str) -> Vec<String> {
        serde_json::from_value(self.aspect(id, ADDRESSES)["names"].clone()).unwrap_or_default()
    }

    /// The ids and addresses that an entry's links of this type lead to, in its order.
    pub fn link_targets(&self, id: &str, link_type: &str) -> Vec<&str> {
        let Some(LinkSet::Present(links)) = self.entries.get(id).map(|entry| &entry.links) else {
            return Vec::new();
        };
        let of_type = links.iter().filter(|link| link.link_type == link_type);
        of_type.map(|link| link.target.as_str()).collect()
    }

    /// Whether this very entry is gone, or `None` if that is its ancestors' to say.
    pub(super) fn is_gone(&self, id: &str, entry_type: &str) -> Option<bool> {
        let own = |mark: &&Mark| matches!(&mark.subject, Subject::Entry(other) if other == id);
        let covering = |mark: &&Mark| {
            matches!(&mark.subject, Subject::Scope(scope) if scope.parent.as_deref() == parent(id)
                && (scope.entry_types.is_empty() || scope.entry_types.iter().any(|one| one == entry_type)))
        };
        if self.entries.contains_key(id) {
            return Some(false);
        }
        let mark = self.marks.iter().rfind(own).or_else(|| self.marks.iter().rfind(covering))?;
        Some(matches!(mark.status, Status::Gone))
    }

    /// Whether anything in a scope was unreadable, which costs it its state.
    pub(super) fn has_trouble(&self, scope: Option<&str>) -> bool {
        let marked = self.marks.iter().filter(|mark| matches!(mark.status, Status::Unreadable(_)));
        let marked = marked.map(|mark| match &mark.subject {
            Subject::Entry(id) => id.as_str(),
            Subject::Scope(scope) => scope.parent.as_deref().unwrap_or_default(),
        });
        let in_part = self.entries.values().filter(|entry| {
            matches!(entry.links, LinkSet::Unreadable(_))
                || entry.aspects.iter().any(|one| matches!(one.data, AspectData::Unreadable(_)))
        });
        let mut troubled = marked.chain(in_part.map(|entry| entry.id.as_str()));
        troubled.any(|id| scope.is_none_or(|scope| is_within(id, scope)))
    }
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json)
        .unwrap_or_else(|error| panic!("an aspect is no JSON ({error}): {json}"))
}

fn at(column: &[String]) -> String {
    if column.is_empty() { String::new() } else { format!("@{}", column.join(".")) }
}

/// An array of objects, such as a schema's fields, gets a line for each.
fn data(f: &mut fmt::Formatter<'_>, label: &str, json: &str) -> fmt::Result {
    let (mut value, mut lines) = (parsed(json), String::new());
    value.sort_all_objects();
    if let Value::Object(fields) = &mut value {
        fields.retain(|key, field| {
            let items = field.as_array().filter(|items| items.iter().any(Value::is_object));
            lines.extend(items.into_iter().flatten().map(|item| format!("\n    {key}: {item}")));
            items.is_none()
        });
    }
    match value.to_string() {
        rest if rest == "{}" && !lines.is_empty() => writeln!(f, "  {label}:{lines}"),
        rest => writeln!(f, "  {label}: {rest}{lines}"),
    }
}

fn entry(f: &mut fmt::Formatter<'_>, entry: &Entry) -> fmt::Result {
    writeln!(f, "{} {}", entry.entry_type, entry.id)?;
    let time = |time: Option<i64>| {
        let time = time.and_then(|time| jiff::Timestamp::from_microsecond(time).ok());
        time.map(|time| time.to_string()).unwrap_or_default()
    };
    let facts = [
        ("display name", &entry.display_name),
        ("description", &entry.description),
        ("fully qualified name", &entry.fully_qualified_name),
        ("stable id", &entry.stable_id),
        ("system", &entry.system),
        ("platform", &entry.platform),
        ("resource", &entry.resource),
        ("created", &time(entry.create_time)),
        ("updated", &time(entry.update_time)),
    ];
    for (label, text) in facts.iter().filter(|(_, text)| !text.is_empty()) {
        writeln!(f, "  {label}: {}", text.replace('\n', "\\n"))?;
    }
    for (key, value) in entry.labels.iter().collect::<BTreeSet<_>>() {
        writeln!(f, "  label {key}: {value}")?;
    }
    let aspects = entry.aspects.iter().map(|one| (one.aspect_type.clone() + &at(&one.column), one));
    for (label, aspect) in aspects.collect::<BTreeMap<_, _>>() {
        match &aspect.data {
            AspectData::Present(json) => data(f, &label, json),
            AspectData::Unchanged => writeln!(f, "  {label}: unchanged"),
            AspectData::Unreadable(why) => writeln!(f, "  {label}: unreadable: {why}"),
            AspectData::Filtered => writeln!(f, "  {label}: filtered"),
            AspectData::Gone => writeln!(f, "  {label}: gone"),
        }?;
    }
    let links = match &entry.links {
        LinkSet::Present(links) => links,
        LinkSet::Unchanged => return writeln!(f, "  links: unchanged"),
        LinkSet::Unreadable(why) => return writeln!(f, "  links: unreadable: {why}"),
    };
    let lines = links.iter().map(|link| {
        let (here, there) = (at(&link.column), at(&link.target_column));
        let aspects =
            link.aspects.iter().map(|(name, json)| format!("\n    {name}: {}", parsed(json)));
        format!(
            "  {}{here} -> {}{there}{}",
            link.link_type,
            link.target,
            aspects.collect::<String>()
        )
    });
    lines.collect::<BTreeSet<_>>().iter().try_for_each(|line| writeln!(f, "{line}"))
}

fn mark(Mark { subject, status }: &Mark) -> String {
    let (subject_text, gone) = match subject {
        Subject::Entry(id) => (id.clone(), "gone"),
        Subject::Scope(scope) => {
            let place = scope.parent.as_ref().map_or("the top".into(), |id| format!("within {id}"));
            let types = scope.entry_types.iter().map(|one| format!(" ({one})"));
            (place + &types.collect::<String>(), "listed")
        }
    };
    match status {
        Status::Unchanged => format!("unchanged: {subject_text}"),
        Status::Unreadable(why) => format!("unreadable: {subject_text}: {why}"),
        Status::NoAccess(why) => format!("no access: {subject_text}: {why}"),
        Status::Filtered => format!("filtered: {subject_text}"),
        Status::Gone => format!("{gone}: {subject_text}"),
    }
}

impl fmt::Display for Synced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.values().try_for_each(|one| entry(f, one))?;
        let marks: BTreeSet<String> = self.marks.iter().map(mark).collect();
        let removed = self.removed.iter().map(|id| format!("removes: {id}"));
        let warnings = self.warnings.iter().map(|warning| format!("warning: {warning}"));
        let failure = self.result.as_ref().err().map(|error| format!("failed: {error}"));
        let mut lines = marks.into_iter().chain(removed).chain(warnings).chain(failure);
        lines.try_for_each(|line| writeln!(f, "{line}"))
    }
}
