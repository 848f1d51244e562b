//! The flights: each one's columns, and its rows.

use std::collections::BTreeMap;

use arrow_schema::SchemaRef;
use serde::Deserialize;
use serde_json::json;
use tributary_catalog::{ChangeFilter, Edge, Reader, Selection, Since};
use tributary_model::{
    AspectKey, ColumnPath, Entry, EntryLink, EntryName, GroupName, ReferenceType, Schema, TypeKind,
};

use super::batches::{Batches, Cell, Kind, schema};
use super::relay::each_entry;
use crate::http::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Table {
    Entries,
    Columns,
    Aspects,
    Links,
    Lineage,
    Changes,
}

/// The part of one snapshot that a ticket asks for.
pub(super) struct Part {
    pub(super) reader: Reader,
    pub(super) entries: Selection,
    pub(super) group: Option<GroupName>,
    pub(super) is_searched: bool,
    /// What changes come after.
    pub(super) cursor: i64,
}

impl Table {
    pub(super) const ALL: [(&str, Self); 6] = [
        ("entries", Self::Entries),
        ("columns", Self::Columns),
        ("aspects", Self::Aspects),
        ("links", Self::Links),
        ("changes", Self::Changes),
        ("lineage", Self::Lineage),
    ];

    pub(super) fn schema(self) -> SchemaRef {
        schema(match self {
            Self::Entries => ENTRIES,
            Self::Columns => COLUMNS,
            Self::Aspects => ASPECTS,
            Self::Links => LINKS,
            Self::Lineage => LINEAGE,
            Self::Changes => CHANGES,
        })
    }

    pub(super) fn fill(self, part: &Part, rows: &mut Batches<'_>) -> Result<()> {
        match self {
            Self::Entries => entries(part, rows),
            Self::Columns => columns(part, rows),
            Self::Aspects => aspects(part, rows),
            Self::Links => links(part, rows),
            Self::Lineage => lineage(part, rows),
            Self::Changes => changes(part, rows),
        }
    }
}

const ENTRIES: &[(&str, Kind)] = &[
    ("entry_name", Kind::Text),
    ("entry_group", Kind::Text),
    ("dotted_name", Kind::Text),
    ("entry_type", Kind::Text),
    ("entry_type_name", Kind::Text),
    ("parent_entry", Kind::Text),
    ("fully_qualified_name", Kind::Text),
    ("display_name", Kind::Text),
    ("description", Kind::Text),
    ("system", Kind::Text),
    ("platform", Kind::Text),
    ("resource", Kind::Text),
    ("labels", Kind::Text),
    ("create_time", Kind::Time),
    ("update_time", Kind::Time),
];

fn entries(part: &Part, rows: &mut Batches<'_>) -> Result<()> {
    each_entry(part, Some(&[]), |entry, descriptions| {
        let Entry { name, entry_type, entry_source: source, .. } = entry;
        let described = descriptions.first(&ColumnPath::default(), &source.description);
        rows.push(&[
            Cell::Text(&name.to_string()),
            Cell::Text(name.group.short()),
            Cell::Text(&name.dotted()),
            Cell::Text(entry_type.id()),
            Cell::Text(&entry_type.resource(TypeKind::Entry)),
            Cell::Text(&entry.parent_entry.as_ref().map(ToString::to_string).unwrap_or_default()),
            Cell::Text(&entry.fully_qualified_name),
            Cell::Text(&source.display_name),
            Cell::Text(described),
            Cell::Text(&source.system),
            Cell::Text(&source.platform),
            Cell::Text(&source.resource),
            Cell::Text(&json!(source.labels).to_string()),
            Cell::Time(entry.create_time),
            Cell::Time(entry.update_time),
        ])
    })
}

const COLUMNS: &[(&str, Kind)] = &[
    ("entry_name", Kind::Text),
    ("entry_group", Kind::Text),
    ("table_name", Kind::Text),
    ("column_name", Kind::Text),
    ("ordinal", Kind::Number),
    ("data_type", Kind::Text),
    ("metadata_type", Kind::Text),
    ("mode", Kind::Text),
    ("is_primary_key", Kind::Flag),
    ("description", Kind::Text),
    ("sensitivity", Kind::Text),
];

fn columns(part: &Part, rows: &mut Batches<'_>) -> Result<()> {
    #[derive(Deserialize)]
    struct Sensitivity {
        kind: String,
    }
    let types = ["schema", "sensitivity"].map(Into::into);
    let key = AspectKey::system("schema");
    each_entry(part, Some(&types), |entry, descriptions| {
        let schema = entry.aspects.get(&key).and_then(|aspect| aspect.data.read::<Schema<'_>>());
        let Some(schema) = schema else { return Ok(()) };
        let sensitive: BTreeMap<_, _> = (entry.aspects.iter())
            .filter(|(key, _)| key.aspect_type == types[1])
            .filter_map(|(key, aspect)| Some((&key.path, aspect.data.read::<Sensitivity>()?.kind)))
            .filter(|(_, kind)| kind != "NONE")
            .collect();
        let keys = schema.primary_key.iter().flat_map(|key| &key.fields);
        let keys: Vec<_> = keys.map(|name| ColumnPath::of([name])).collect();
        let (name, dotted) = (entry.name.to_string(), entry.name.dotted());
        for (ordinal, (path, field)) in (1..).zip(schema.flattened()) {
            let described = descriptions.first(&path, &field.description);
            rows.push(&[
                Cell::Text(&name),
                Cell::Text(entry.name.group.short()),
                Cell::Text(&dotted),
                Cell::Text(path.as_str()),
                Cell::Number(Some(ordinal)),
                Cell::Text(&field.data_type),
                Cell::Text(&field.metadata_type),
                Cell::Text(&field.mode),
                Cell::Flag(keys.contains(&path)),
                Cell::Text(described),
                Cell::Text(sensitive.get(&path).map_or("", String::as_str)),
            ])?;
        }
        Ok(())
    })
}

const ASPECTS: &[(&str, Kind)] = &[
    ("entry_name", Kind::Text),
    ("entry_group", Kind::Text),
    ("column_name", Kind::Text),
    ("aspect_type", Kind::Text),
    ("aspect_type_name", Kind::Text),
    ("data", Kind::Text),
];

fn aspects(part: &Part, rows: &mut Batches<'_>) -> Result<()> {
    each_entry(part, None, |entry, _| {
        let name = entry.name.to_string();
        entry.aspects.iter().try_for_each(|(key, aspect)| {
            rows.push(&[
                Cell::Text(&name),
                Cell::Text(entry.name.group.short()),
                Cell::Text(key.path.as_str()),
                Cell::Text(key.aspect_type.id()),
                Cell::Text(&key.aspect_type.resource(TypeKind::Aspect)),
                Cell::Text(aspect.data.as_str()),
            ])
        })
    })
}

const LINKS: &[(&str, Kind)] = &[
    ("link_name", Kind::Text),
    ("link_type", Kind::Text),
    ("link_type_name", Kind::Text),
    ("is_directed", Kind::Flag),
    ("source_entry", Kind::Text),
    ("source_column", Kind::Text),
    ("target_entry", Kind::Text),
    ("target_column", Kind::Text),
    ("aspects", Kind::Text),
    ("create_time", Kind::Time),
    ("update_time", Kind::Time),
];

fn links(part: &Part, rows: &mut Batches<'_>) -> Result<()> {
    part.reader.sweep_links(&part.entries, |link| {
        let EntryLink { entry_link_type: kind, entry_references: [source, target], .. } = &link;
        let aspects: BTreeMap<_, _> =
            link.aspects.iter().map(|(key, it)| (key, &it.data)).collect();
        rows.push(&[
            Cell::Text(&link.name.to_string()),
            Cell::Text(kind.id()),
            Cell::Text(&kind.resource(TypeKind::Link)),
            Cell::Flag(source.end == ReferenceType::Source),
            Cell::Text(&source.name.to_string()),
            Cell::Text(ColumnPath::from_dataplex(&source.path).as_str()),
            Cell::Text(&target.name.to_string()),
            Cell::Text(ColumnPath::from_dataplex(&target.path).as_str()),
            Cell::Text(&json!(aspects).to_string()),
            Cell::Time(link.create_time),
            Cell::Time(link.update_time),
        ])
    })
}

const LINEAGE: &[(&str, Kind)] = &[
    ("from_entry", Kind::Text),
    ("from_table", Kind::Text),
    ("from_column", Kind::Text),
    ("to_entry", Kind::Text),
    ("to_table", Kind::Text),
    ("to_column", Kind::Text),
    ("kind", Kind::Text),
    ("origins", Kind::Text),
    ("last_seen", Kind::Time),
];

/// An entry's names as text. Many edges in a row have the same entries, so it keeps the last ones.
#[derive(Default)]
struct SpelledEntry {
    entry: Option<EntryName>,
    full: String,
    dotted: String,
}

impl SpelledEntry {
    fn set(&mut self, entry: EntryName) {
        if self.entry.as_ref() != Some(&entry) {
            *self = Self { full: entry.to_string(), dotted: entry.dotted(), entry: Some(entry) };
        }
    }
}

fn lineage(part: &Part, rows: &mut Batches<'_>) -> Result<()> {
    let mut input = SpelledEntry::default();
    let mut output = SpelledEntry::default();
    part.reader.sweep_lineage(&part.entries, |Edge { from, to, kind, origins, .. }| {
        input.set(from.entry);
        output.set(to.entry);
        rows.push(&[
            Cell::Text(&input.full),
            Cell::Text(&input.dotted),
            Cell::Text(&from.column.as_field()),
            Cell::Text(&output.full),
            Cell::Text(&output.dotted),
            Cell::Text(&to.column.as_field()),
            Cell::Text(json!(kind).as_str().unwrap_or_default()),
            Cell::Text(&serde_json::to_string(&origins).unwrap_or_default()),
            Cell::Time(origins.iter().filter_map(|origin| origin.last_seen).max()),
        ])
    })
}

const CHANGES: &[(&str, Kind)] = &[
    ("sequence", Kind::Number),
    ("time", Kind::Time),
    ("change_type", Kind::Text),
    ("resource", Kind::Text),
    ("name", Kind::Text),
    ("type_name", Kind::Text),
    ("entry_group", Kind::Text),
    ("actor", Kind::Text),
    ("run", Kind::Number),
    ("event", Kind::Text),
];

fn changes(part: &Part, rows: &mut Batches<'_>) -> Result<()> {
    let entry_groups = part.group.iter().map(ToString::to_string).collect();
    let filter = ChangeFilter { entry_groups, ..ChangeFilter::default() };
    let among = part.is_searched.then_some(&part.entries);
    let mut cursor = part.cursor;
    loop {
        let page = part.reader.changes(Since::After(cursor), &filter, among, usize::MAX)?;
        for change in &page.changes {
            let event = json!(change);
            rows.push(&[
                Cell::Number(Some(change.sequence)),
                Cell::Time(Some(change.time)),
                Cell::Text(event["changeType"].as_str().unwrap_or_default()),
                Cell::Text(event["resource"].as_str().unwrap_or_default()),
                Cell::Text(&change.name()),
                Cell::Text(change.type_name().unwrap_or_default()),
                Cell::Text(change.entry_group.short()),
                Cell::Text(&change.actor),
                Cell::Number(change.run),
                Cell::Text(&event.to_string()),
            ])?;
        }
        if !page.more {
            return Ok(());
        }
        cursor = page.cursor;
    }
}
