//! The tables that are studied together, with what the catalog holds of them.

use std::collections::{BTreeMap, HashMap};

use serde::de::DeserializeOwned;
use tributary_catalog::{Error, EvidenceKind, Reader, Revision, StudiedEntry};
use tributary_insights::{Dialect, History, Table};
use tributary_model::{EntryName, JoinClaims, Layer, Writer};

use crate::Result;
use crate::layout::Layout;

/// What a run knows of one table besides the [`Table`] itself. Both have the same index in their
/// [`Unit`].
pub(crate) struct Member {
    /// Its node in the layout, unless it is in another group.
    pub(crate) node: Option<usize>,
    pub(crate) revision: Revision,
    /// Whether the run is about it.
    pub(crate) covered: bool,
    /// Whether it is in scope and has columns, so that its rows could be read.
    pub(crate) is_readable: bool,
    /// Whether reading it runs a query, which takes the opt-in for views.
    pub(crate) is_view: bool,
    /// Whether evidence of its values should be there, and is not.
    pub(crate) unread: bool,
    pub(crate) history: Option<History>,
    /// Whether its history said what fills it, before this run.
    pub(crate) had_inputs: bool,
    /// What people and the source wrote of the aspects that insights write.
    pub(crate) edits: Vec<Layer>,
    /// Whether a table that it joined has gone.
    pub(crate) lost_a_neighbour: bool,
}

#[derive(Default)]
pub(crate) struct Unit {
    /// Its own tables, and after them those that they are known to join.
    pub(crate) tables: Vec<Table>,
    pub(crate) members: Vec<Member>,
    /// How many of `tables` are its own.
    pub(crate) inside: usize,
    pub(crate) links: BTreeMap<[usize; 2], JoinClaims>,
    pub(crate) dialect: Option<Dialect>,
    places: HashMap<EntryName, usize>,
}

/// Reads what an earlier run stored. If that can't be parsed it counts as missing, and this run
/// collects it anew.
pub(crate) fn evidence<T: DeserializeOwned>(
    reader: &Reader,
    name: &EntryName,
    kind: EvidenceKind,
) -> Result<Option<T>> {
    Ok(reader.evidence(name, kind)?.and_then(|json| serde_json::from_str(&json).ok()))
}

/// `None` for an entry that has gone since the run began.
pub(crate) fn study(reader: &Reader, name: &EntryName) -> Result<Option<StudiedEntry>> {
    match reader.study(name) {
        Err(Error::NotFound(_)) => Ok(None),
        found => Ok(Some(found?).filter(|studied| studied.is_live)),
    }
}

pub(crate) fn edits(mut layers: Vec<Layer>) -> Vec<Layer> {
    layers.retain(|layer| layer.writer != Writer::Insights && layer.key.is_shared_with_insights());
    layers.shrink_to_fit();
    layers
}

impl Unit {
    pub(crate) fn load(
        reader: &Reader,
        layout: &Layout,
        tables: &[usize],
        covers: &dyn Fn(usize) -> bool,
    ) -> Result<Self> {
        let mut unit = Self::default();
        let mut links = Vec::new();
        for node in tables {
            links.extend(unit.add(reader, layout, &layout.name(*node), covers)?);
        }
        unit.inside = unit.tables.len();
        for (ends, claims) in links {
            let first = unit.include(reader, layout, &ends[0], covers)?;
            let second = unit.include(reader, layout, &ends[1], covers)?;
            match (first, second) {
                (Some(first), Some(second)) => {
                    unit.links.insert([first, second], claims);
                }
                (Some(end), None) | (None, Some(end)) => unit.members[end].lost_a_neighbour = true,
                (None, None) => {}
            }
        }
        unit.unmark_plain_references();
        for (table, member) in unit.tables.iter_mut().zip(&mut unit.members).take(unit.inside) {
            evidence(reader, &table.name, EvidenceKind::Sample)?
                .into_iter()
                .for_each(|sample| table.attach(sample));
            member.history = evidence(reader, &table.name, EvidenceKind::History)?;
        }
        Ok(unit)
    }

    /// The index of a table in the unit.
    pub(crate) fn place(&self, name: &EntryName) -> Option<usize> {
        self.places.get(name).copied()
    }

    /// The index of a table, which is loaded from outside the unit if need be.
    pub(crate) fn include(
        &mut self,
        reader: &Reader,
        layout: &Layout,
        name: &EntryName,
        covers: &dyn Fn(usize) -> bool,
    ) -> Result<Option<usize>> {
        if self.place(name).is_none() {
            self.add(reader, layout, name, covers)?;
        }
        Ok(self.place(name))
    }

    fn add(
        &mut self,
        reader: &Reader,
        layout: &Layout,
        name: &EntryName,
        covers: &dyn Fn(usize) -> bool,
    ) -> Result<Vec<([EntryName; 2], JoinClaims)>> {
        let Some(StudiedEntry { source, aspects, layers, out_of_scope, revision, joins, .. }) =
            study(reader, name)?
        else {
            return Ok(Vec::new());
        };
        let table = Table::read(name.clone(), &source, &aspects, &layers);
        let node = layout.place(&name.id).filter(|_| name.group == layout.group);
        let is_view = table.is_computed()
            || node.is_some_and(|node| {
                layout.nodes[node].entry_type.is("view") && !table.is_materialized()
            });
        let is_readable = !out_of_scope && table.has_columns();
        if self.tables.is_empty() {
            self.dialect = Dialect::of_source(&source);
        }
        self.places.insert(name.clone(), self.tables.len());
        self.tables.push(table);
        self.members.push(Member {
            node,
            revision,
            covered: node.is_some_and(covers),
            is_readable,
            is_view,
            unread: false,
            history: None,
            had_inputs: false,
            edits: edits(layers),
            lost_a_neighbour: false,
        });
        Ok(joins)
    }

    /// The indexes of its own tables that the run is about.
    pub(crate) fn covered(&self) -> impl Iterator<Item = usize> {
        (0..self.inside).filter(|at| self.members[*at].covered)
    }
}
