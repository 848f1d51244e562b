//! What one entry of an asset shows of the others' values.

use std::collections::BTreeSet;

use tributary_model::{
    AddressLink, ColumnPath, Descriptions, EntryName, Layer, Schema, Types, Writer,
    rename_described_columns, withhold_values,
};

use super::schema::merge_schemas;
use crate::data::key::Key;
use crate::data::record::{Record, StoredLayer};

/// One entry of an asset.
pub(crate) struct Member {
    pub(crate) name: EntryName,
    pub(crate) record: Record,
}

/// An entry as it is seen with the rest of its asset.
pub(crate) struct Merged {
    /// Its own name, type and columns, with the values of the whole asset. Of one writer's values
    /// of an aspect, the one that shows comes first.
    pub(crate) record: Record,
    pub(crate) descriptions: Descriptions,
    /// The table, unless that is the entry itself.
    pub(crate) describes: Option<EntryName>,
    /// The table's describers, but for the entry itself.
    pub(crate) described_by: Vec<EntryName>,
    /// The table's qualified SQL name.
    pub(crate) sql_name: String,
}

impl Merged {
    /// An entry that is the only one of its asset.
    pub(crate) fn alone(name: &EntryName, record: Record) -> Self {
        Self {
            descriptions: Descriptions::new(record.layers()),
            describes: None,
            described_by: Vec::new(),
            sql_name: record.head.relation.sql_name(name),
            record,
        }
    }

    /// `members` has the describers first, and the table last. `entry` is the one to show.
    pub(super) fn new(types: &Types, members: &[Member], entry: Key) -> Option<Self> {
        let own = members.iter().find(|member| member.record.head.key == entry)?;
        let (table, describers) = members.split_last()?;
        let is_own = |member: &Member| member.record.head.key == entry;
        let lent: Vec<Vec<StoredLayer>> =
            members
                .iter()
                .map(|member| {
                    if is_own(member) {
                        own.record.layers.clone()
                    } else {
                        lend(types, member, own)
                    }
                })
                .collect();

        let mut record = Record { head: own.record.head.clone(), layers: Vec::new() };
        let mut ranked = Vec::new();
        for (place, (member, layers)) in members.iter().zip(&lent).enumerate() {
            let rank = |layer: &Layer| match layer.writer {
                // Only the table has samples and history, and it has the keys and joins of all.
                Writer::Insights => members.len() - place,
                Writer::Source if layer.key.aspect_type.is("overview") => place,
                Writer::Person | Writer::Source if is_own(member) => 0,
                Writer::Person | Writer::Source => 1 + place,
            };
            ranked.extend(layers.iter().map(|stored| (rank(&stored.layer), stored.clone())));
        }
        ranked.sort_by(|(a_rank, a), (b_rank, b)| {
            (&a.layer.key, a.layer.writer, a_rank).cmp(&(&b.layer.key, b.layer.writer, b_rank))
        });
        let mut generated = BTreeSet::new();
        record.layers.extend(ranked.into_iter().map(|(_, stored)| stored).filter(|stored| {
            stored.layer.writer != Writer::Insights || generated.insert(stored.layer.key.clone())
        }));
        withhold_values(record.layers.iter_mut().map(|stored| &mut stored.layer));

        let mut descriptions =
            Descriptions::new(record.layers().filter(|it| it.writer != Writer::Source));
        let mut comments = Descriptions::default();
        for (member, layers) in members.iter().zip(&lent) {
            let layers = layers.iter().map(|stored| &stored.layer);
            descriptions.append(Descriptions::new(layers.filter(|it| it.writer == Writer::Source)));
            let from = (!is_own(member)).then(|| Box::new(member.name.clone()));
            for (path, text) in comments_of(&member.record) {
                let Some(path) = own.record.head.columns.matching(&path) else { continue };
                comments.add_comment(path.clone(), &text, None);
                descriptions.add_comment(path, &text, from.clone());
            }
            for (key, value) in &member.record.head.source.labels {
                record.head.source.labels.entry(key.clone()).or_insert_with(|| value.clone());
            }
        }
        record.head.source.description = comments.first(&ColumnPath::default(), "").into();
        if let Some(schema) = record.layers.iter_mut().find(|stored| stored.layer.key.is_schema()) {
            let others = members.iter().filter(|member| !is_own(member));
            let others = others.filter_map(|member| member.record.schema());
            let columns = &own.record.head.columns;
            schema.layer.data = merge_schemas(&schema.layer.data, columns, &comments, others);
        }

        let others = describers.iter().filter(|member| !is_own(member));
        Some(Self {
            record,
            descriptions,
            describes: (!is_own(table)).then(|| table.name.clone()),
            described_by: others.map(|member| member.name.clone()).collect(),
            sql_name: table.record.head.relation.sql_name(&table.name),
        })
    }
}

/// The values of one member that another shows, on that other's columns.
fn lend(types: &Types, lender: &Member, borrower: &Member) -> Vec<StoredLayer> {
    let columns = &borrower.record.head.columns;
    let [from, to] = [lender, borrower].map(|it| it.record.head.owner(types, &it.name.group));
    let lent = |stored: &StoredLayer| {
        let mut stored = stored.clone();
        let layer = &mut stored.layer;
        layer.key.path = columns.matching(&layer.key.path)?;
        layer.from = Some(Box::new(lender.name.clone()));
        if layer.key.aspect_type.is("descriptions") {
            layer.data = rename_described_columns(&layer.data, |path| columns.matching(path));
        }
        (!to.is_dormant(layer)).then_some(stored)
    };
    // These say what the entry itself is.
    let is_private = |layer: &Layer| {
        let own_types = ["schema", "addresses", AddressLink::ASPECT, "properties"];
        own_types.iter().any(|id| layer.key.aspect_type.is(id))
    };
    let layers = lender.record.layers.iter();
    layers
        .filter(|it| !is_private(&it.layer) && !from.is_dormant(&it.layer))
        .filter_map(lent)
        .collect()
}

/// What an entry's source says of the entry, and of each column.
fn comments_of(record: &Record) -> Vec<(ColumnPath, String)> {
    let schema: Schema<'_> = record.schema().and_then(|data| data.read()).unwrap_or_default();
    let columns =
        schema.flattened().into_iter().map(|(path, field)| (path, field.description.to_string()));
    [(ColumnPath::default(), record.head.source.description.clone())]
        .into_iter()
        .chain(columns)
        .collect()
}
