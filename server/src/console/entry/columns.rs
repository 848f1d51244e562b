//! The table of an entry's columns.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use serde_json::Value;
use tributary_model::{AspectData, ColumnPath, Field, KeyFields, Schema, Writer};

use super::profile::{Profile, shares};
use super::{Subject, terms};
use crate::console::icons::Icon;
use crate::console::names::short_name;
use crate::console::widgets::{Tone, badge, empty, label, section, table};
use crate::console::{Address, graph, prose};

/// With more columns than this, there is a box to filter them.
const FEW: usize = 12;

/// What marks each column: keys, joins, terms and aspects.
pub(super) struct Marks {
    keys: BTreeMap<ColumnPath, Markup>,
    chips: BTreeMap<ColumnPath, Vec<Markup>>,
}

impl Marks {
    pub(super) fn new(subject: &Subject<'_>, schema: &Schema<'_>) -> Self {
        let mut marks = Self { keys: BTreeMap::new(), chips: BTreeMap::new() };
        for key in &schema.unique_constraints {
            marks.key(key, Tone::Plain, "Unique");
        }
        schema.primary_key.iter().for_each(|key| marks.key(key, Tone::Doubtful, "Primary key"));
        let mut seen = BTreeSet::new();
        let joins = subject.reader.joins(subject.name).unwrap_or_default();
        for one in joins.iter().filter(|one| one.refers) {
            for (own, far) in one.join.source.fields.iter().zip(&one.join.target.fields) {
                let far = ColumnPath::of([far]);
                let chip = html! {
                    a.chip.(graph::kind(&one.join).class) href=(Address::column(&one.other, &far))
                        title=(graph::kind(&one.join).label) { "→ " (short_name(&subject.reader, &one.other)) "." (far) }
                };
                if seen.insert((own, &one.other, far)) {
                    marks.chip(ColumnPath::of([own]), chip);
                }
            }
        }
        marks
    }

    fn key(&mut self, key: &KeyFields, tone: Tone, words: &str) {
        let title = format!("{words}: {}", key.fields.join(", "));
        let mark = html! { span.key.(tone.class()) title=(title) role="img" aria-label=(title) { (Icon::Key) } };
        self.keys.extend(key.fields.iter().map(|name| (ColumnPath::of([name]), mark.clone())));
    }

    fn chip(&mut self, column: ColumnPath, chip: Markup) {
        self.chips.entry(column).or_default().push(chip);
    }

    fn add_curation(&mut self, subject: &Subject<'_>) {
        for (column, term) in terms::attached(subject) {
            self.chip(column, terms::chip(subject, &term));
        }
        for (key, aspect) in &subject.details.entry.aspects {
            let to = Address::column(subject.name, &key.path);
            let chip = match &key.aspect_type {
                name if key.path.is_entry() || name.is("overview") => continue,
                name if name.is("sensitivity") => sensitivity_chip(&aspect.data, to),
                name => html! { a.chip href=(to) { (name.id()) } },
            };
            self.chip(key.path.clone(), chip);
        }
    }

    pub(super) fn key_of(&self, column: &ColumnPath) -> Option<&Markup> {
        self.keys.get(column)
    }

    pub(super) fn chips_of(&self, column: &ColumnPath) -> Option<Markup> {
        self.chips.get(column).map(|all| html! { .chips { @for chip in all { (chip) } } })
    }
}

pub(super) fn sensitivity_chip(data: &AspectData, to: Address) -> Markup {
    match data.read::<Value>().unwrap_or_default()["kind"].as_str() {
        Some("NONE") | None => html! { a.chip href=(to) { "Not personal" } },
        Some(kind) => {
            html! { a.chip.personal href=(to) title="Personal data" { (Icon::Shield) (label(kind)) } }
        }
    }
}

pub(super) fn list(subject: &Subject<'_>) -> Markup {
    let Some(schema) = subject.aspect("schema").and_then(|data| data.read::<Schema<'_>>()) else {
        return html! {};
    };
    let fields = schema.fields.as_deref().unwrap_or_default();
    if fields.is_empty() {
        let why = "The source gave none. The report of its last sync may say why.";
        return section("Columns", "", empty(Icon::Column, "No columns are known", why));
    }
    let mut marks = Marks::new(subject, &schema);
    marks.add_curation(subject);
    let profile = Profile::of(subject);
    let rows = Rows { subject, marks, profile: profile.as_ref() };
    let headings = ["Name", "Type", "Description", "Profile"];
    let filter = html! {
        @if schema.flattened().len() > FEW {
            input type="search" data-filter="columns" placeholder="Filter columns" aria-label="Filter columns";
        }
    };
    let rows = rows.of(&ColumnPath::default(), fields, 0);
    let content = html! {
        @if let Some(profile) = &profile { (profile.extent()) }
        #columns { (table(&headings[..3 + usize::from(profile.is_some())], rows)) }
    };
    section(html! { "Columns " small { (fields.len()) } }, filter, content)
}

struct Rows<'a> {
    subject: &'a Subject<'a>,
    marks: Marks,
    profile: Option<&'a Profile>,
}

impl Rows<'_> {
    fn of(&self, parent: &ColumnPath, fields: &[Field<'_>], depth: usize) -> Markup {
        html! {
            @for field in fields {
                @let path = parent.child(&field.name);
                (self.row(&path, field, depth))
                (self.of(&path, &field.fields, depth + 1))
            }
        }
    }

    fn row(&self, path: &ColumnPath, field: &Field<'_>, depth: usize) -> Markup {
        let descriptions = self.subject.details.descriptions.of(path, &field.description);
        html! {
            tr data-name=(path) {
                th scope="row" { .column {
                    @for _ in 0..depth { span.indent {} }
                    a.name href=(Address::column(self.subject.name, path)) { (field.name) }
                    @if let Some(key) = self.marks.key_of(path) { (key) }
                } }
                td.type {
                    .name.clamped title=(field.data_type) { (field.data_type) }
                    @match &*field.mode { "REQUIRED" => small { "not null" }, "REPEATED" => small { "repeated" }, _ => {} }
                }
                td.wide {
                    @if let Some(first) = descriptions.first() {
                        .clamped {
                            (prose::brief(&first.text, first.format)) " "
                            @match first.writer {
                                Writer::Insights => span.generated role="img" title="Generated" aria-label="Generated" { (Icon::Sparkle) },
                                Writer::Person => (badge(Tone::Good, "By a person")),
                                Writer::Source => @if first.from.is_some() || first.copied_from.is_some() { (prose::author(first)) },
                            }
                        }
                    }
                    (self.marks.chips_of(path).unwrap_or_default())
                }
                @if let Some(profile) = self.profile {
                    td { @if let Some(own) = profile.column(&field.name).filter(|_| depth == 0) { (shares(own)) } }
                }
            }
        }
    }
}
