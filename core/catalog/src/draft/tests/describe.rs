//! A write set as text.
//!
//! | Line | Meaning |
//! |---|---|
//! | `orders is live` | The entry's row is written. The lines up to the next row are about this entry |
//! | `+ person's overview@note: TEXT` | A layer is written. `(from X)` gives its trail of renames |
//! | `- person's overview@note` | A layer is deleted |
//! | `shows overview: TEXT` | What readers see of an aspect afterwards. The schema is left out |
//! | `dormant overview@note` | A layer that is stored, and that readers don't see |
//! | `link A related B is visible, claimed by person` | A link's row is written |
//! | `join A(x) -> B(y): USER` | A join that the link shows, with its `inferenceSource` |
//! | `log UPDATE orders` | An event for the change log |
//! | `warn that curation stays on orders` | Curation could not follow a rename |
//! | `redo insights of orders` | The entry's published insights are outdated |

use serde_json::Value;
use tributary_model::{AspectData, AspectKey, ColumnPath, Join, Schema, Types, Writer};

use crate::data::change::{Event, Resource};
use crate::data::key::Key;
use crate::data::record::{State, StoredLayer};
use crate::data::trail::Step;
use crate::draft::finish::Committed;
use crate::store::Store;
use crate::store::write_set::{EntryWrite, LinkWrite, WriteSet};
use crate::tests::notation::shop;

/// `store` must already have the write set.
pub(super) fn write_set(
    store: &Store,
    types: &Types,
    writes: &WriteSet,
    committed: &Committed,
) -> Vec<String> {
    let mut text = Text { store, types, lines: Vec::new() };
    writes.entries.iter().for_each(|write| text.entry(write));
    writes.links.iter().for_each(|write| text.link(write));
    writes.events.iter().for_each(|event| text.event(event));
    for (id, column) in &committed.stranded {
        text.lines.push(format!("warn that curation stays on {}", with_column(id.leaf(), column)));
    }
    let mut outdated: Vec<String> =
        writes.outdated.iter().map(|(_, key)| text.name(*key)).collect();
    outdated.sort();
    if !outdated.is_empty() {
        text.lines.push(format!("redo insights of {}", outdated.join(" and ")));
    }
    if text.lines.is_empty() {
        text.lines.push("nothing is written".into());
    }
    text.lines
}

struct Text<'a> {
    store: &'a Store,
    types: &'a Types,
    lines: Vec<String>,
}

impl Text<'_> {
    fn name(&self, key: Key) -> String {
        self.store.head(key).unwrap().unwrap().id.leaf()
    }

    fn entry(&mut self, write: &EntryWrite) {
        let head = &write.head;
        let state = match (head.state, head.successor) {
            (State::Live, _) => "live".into(),
            (State::Removed, None) => "removed".into(),
            (State::Removed, Some(new)) => format!("renamed to {}", self.name(new)),
            (State::Awaited, _) => "only a name".into(),
        };
        self.lines.push(format!("{} is {state}", head.id.leaf()));
        for stored in &write.put_layers {
            let layer = &stored.layer;
            let whose = whose(layer.writer);
            let value = value(&layer.key, &layer.data);
            self.lines.push(format!("+ {whose} {value}{}", self.trail(stored)));
        }
        for (key, writer) in &write.dropped_layers {
            self.lines.push(format!("- {} {}", whose(*writer), key.short()));
        }
        if !head.is_live() {
            return;
        }
        let record = self.store.record(head.clone()).unwrap();
        let group = shop();
        let owner = head.owner(self.types, &group);
        for (key, data) in owner.visible(record.layers()).iter().filter(|(key, _)| !key.is_schema())
        {
            self.lines.push(format!("shows {}", value(key, data)));
        }
        for layer in record.layers().filter(|layer| owner.is_dormant(layer)) {
            self.lines.push(format!("dormant {}", layer.key.short()));
        }
    }

    fn trail(&self, stored: &StoredLayer) -> String {
        let origin = |step: &Step| match step {
            Step::Entry(key) => self.name(*key),
            Step::Column(rename) => format!("@{}", rename.from),
        };
        let origins: Vec<String> = stored.trail.0.iter().map(origin).collect();
        if origins.is_empty() { String::new() } else { format!(" (from {})", origins.join(", ")) }
    }

    fn link(&mut self, write: &LinkWrite) {
        let [first, second] =
            write.key.ends.each_ref().map(|(key, column)| with_column(self.name(*key), column));
        let label = format!("link {first} {} {second}", write.key.link_type.id());
        let Some(link) = &write.link else { return self.lines.push(format!("{label} is deleted")) };
        let state = if link.visible.is_some() { "visible" } else { "hidden" };
        let mut writers: Vec<String> =
            link.claims.iter().map(|claim| format!("{:?}", claim.writer).to_lowercase()).collect();
        writers.dedup();
        self.lines.push(format!("{label} is {state}, claimed by {}", writers.join(" and ")));
        for join in link.visible.iter().flat_map(|aspects| aspects.values()).flat_map(Join::all_in)
        {
            let [source, target] = [&join.source, &join.target]
                .map(|side| format!("{}({})", side.name, side.fields.join(", ")));
            let known_by = serde_json::to_value(join.strength()).unwrap();
            self.lines.push(format!("join {source} -> {target}: {}", known_by.as_str().unwrap()));
        }
        self.lines.extend(link.problem.iter().map(|problem| format!("problem: {problem}")));
    }

    fn event(&mut self, event: &Event) {
        let detail = &event.detail;
        let mut line = format!("log {} ", format!("{:?}", detail.change).to_uppercase());
        if detail.resource == Resource::EntryLink {
            line += &format!("{} link", detail.type_name.as_ref().unwrap().id());
        } else {
            line += &self.name(event.entry.unwrap());
            if let Some(previous) = event.other_entry {
                line += &format!(", which was {}", self.name(previous));
            }
        }
        self.lines.push(line);
    }
}

fn with_column(table: String, column: &ColumnPath) -> String {
    if column.is_entry() { table } else { format!("{table}@{column}") }
}

fn whose(writer: Writer) -> &'static str {
    match writer {
        Writer::Person => "person's",
        Writer::Source => "source's",
        Writer::Insights => "insights'",
    }
}

/// An aspect's key, and its columns, its one text, or else its JSON.
fn value(key: &AspectKey, data: &AspectData) -> String {
    let fields: serde_json::Map<String, Value> = data.read().unwrap();
    let text = match fields.values().collect::<Vec<_>>()[..] {
        _ if key.is_schema() => {
            let columns = data.read::<Schema<'_>>().unwrap().fields.unwrap();
            columns.iter().map(|field| &*field.name).collect::<Vec<_>>().join(", ")
        }
        [Value::String(text)] => text.clone(),
        _ => data.as_str().into(),
    };
    format!("{}: {text}", key.short())
}
