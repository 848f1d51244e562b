//! A group's tables and namespaces, and which tables are studied together.

use std::collections::{BTreeMap, HashMap};

use tributary_catalog::{OutlineEntry, Reader};
use tributary_model::{EntryId, EntryName, GroupName, Role};
use tributary_sql::TableIndex;

use crate::Result;

/// A database is studied as one namespace while it has no more tables than this. A larger one is
/// studied a schema at a time, which bounds a run's memory by the largest schema.
const UNIT_TABLES: usize = 5000;
/// Bounds a walk up the tree, as people's entries may be nested very deeply, or in a circle.
const LEVELS: usize = 64;

/// The longest chain of renames by which an old statement finds its table.
const RENAMES_FOLLOWED: usize = 100;

/// The tree of a group's entries. A `node` is an index into `nodes`.
pub(crate) struct Layout {
    pub(crate) group: GroupName,
    pub(crate) nodes: Vec<OutlineEntry>,
    roles: Vec<Option<Role>>,
    places: HashMap<EntryId, usize>,
    /// How many live tables lie beneath each entry.
    pub(crate) sizes: Vec<usize>,
}

impl Layout {
    pub(crate) fn read(reader: &Reader, group: &GroupName) -> Result<Self> {
        let nodes = reader.outline(group)?;
        let role = |node: &OutlineEntry| reader.types().entry(&node.entry_type).ok()?.role;
        let mut layout = Self {
            group: group.clone(),
            roles: nodes.iter().map(role).collect(),
            places: nodes.iter().map(|node| node.id.clone()).zip(0..).collect(),
            sizes: Vec::new(),
            nodes,
        };
        let mut sizes = vec![0; layout.nodes.len()];
        layout
            .tables()
            .flat_map(|table| layout.ancestors(table))
            .for_each(|above| sizes[above] += 1);
        layout.sizes = sizes;
        Ok(layout)
    }

    /// The node of an entry.
    pub(crate) fn place(&self, id: &EntryId) -> Option<usize> {
        self.places.get(id).copied()
    }

    pub(crate) fn name(&self, node: usize) -> EntryName {
        EntryName { group: self.group.clone(), id: self.nodes[node].id.clone() }
    }

    /// The role of an entry that is live.
    pub(crate) fn role(&self, node: usize) -> Option<Role> {
        self.roles[node].filter(|_| self.nodes[node].is_live)
    }

    pub(crate) fn with_role(&self, role: Role) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |node| self.role(*node) == Some(role))
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = usize> {
        self.with_role(Role::Table)
    }

    /// The tables that are gone from their source: removed, or held back by the guard.
    pub(crate) fn gone_tables(&self) -> impl Iterator<Item = usize> {
        let is_gone = |node: &OutlineEntry| !node.is_live || node.is_held_back;
        (0..self.nodes.len())
            .filter(move |at| is_gone(&self.nodes[*at]) && self.roles[*at] == Some(Role::Table))
    }

    /// The nodes above one, nearest first.
    pub(crate) fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].parent, |above| self.nodes[*above].parent)
            .take(LEVELS)
    }

    /// Whether an entry is `root` or beneath it. With no root, every entry is.
    pub(crate) fn is_within(&self, node: usize, root: Option<usize>) -> bool {
        root.is_none_or(|root| node == root || self.ancestors(node).any(|above| above == root))
    }

    /// The database or the namespace whose tables are studied together with this table.
    pub(crate) fn unit_of(&self, table: usize) -> Option<usize> {
        self.ancestors(table)
            .filter(|above| self.sizes[*above] <= UNIT_TABLES)
            .last()
            .or(self.nodes[table].parent)
    }

    pub(crate) fn units(&self) -> BTreeMap<Option<usize>, Vec<usize>> {
        let mut units = BTreeMap::<_, Vec<_>>::new();
        self.tables().for_each(|table| units.entry(self.unit_of(table)).or_default().push(table));
        units
    }

    /// The tables by their names, and by their earlier ones: a statement may be from before a rename.
    pub(crate) fn index(&self) -> TableIndex {
        let mut index = TableIndex::default();
        let successor = |node: &usize| self.nodes[*node].successor;
        let renamed = self.gone_tables().filter_map(|node| {
            let mut later =
                std::iter::successors(successor(&node), successor).take(RENAMES_FOLLOWED);
            Some((node, later.find(|at| self.nodes[*at].is_live)?))
        });
        for (named, table) in self.tables().map(|table| (table, table)).chain(renamed) {
            index.add(table, self.name(named).names().into_iter().map(Into::into).collect());
        }
        index
    }
}
