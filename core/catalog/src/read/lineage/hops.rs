//! The single steps of lineage, as they are stored.

use tributary_model::{ColumnEdge, ColumnPath, EdgeKind, LineageClaim};

use crate::data::key::Key;
use crate::data::lineage::Direction;
use crate::error::Result;
use crate::read::reader::Reader;
use crate::store::lineage::Dependency;

/// One of the two ways along an edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    /// To what an entry is made from.
    Up,
    /// To what is made from it.
    Down,
}

impl Side {
    /// The ways that a direction takes in.
    pub(super) fn all_of(direction: Direction) -> &'static [Self] {
        match direction {
            Direction::Up => &[Self::Up],
            Direction::Down => &[Self::Down],
            Direction::Both => &[Self::Up, Self::Down],
        }
    }
}

/// One origin's word that data flows from one entry to another.
pub(super) struct Hop {
    pub(super) from: Key,
    pub(super) to: Key,
    /// The entry that the word is stored with: a view, a model, a job, or whatever has the link.
    pub(super) holder: Key,
    pub(super) claim: LineageClaim,
    /// Whether it speaks of one column, and says nothing of the others.
    pub(super) is_of_one_column: bool,
}

impl Reader {
    /// The hops into some entries, or out of them. The caller may not be allowed to read their other ends.
    pub(super) fn hops(&self, entries: &[Key], side: Side) -> Result<Vec<Hop>> {
        let mut links = match side {
            Side::Up => self.store.dependencies_of(entries)?,
            Side::Down => self.store.dependencies_on(entries)?,
        };
        links.retain(|link| {
            let kept_in = self.groups.iter().find(|group| Some(group.key) == link.kept_in);
            kept_in.is_none_or(|group| self.rights.sees_group(&group.name))
        });
        let mut hops = Vec::new();
        for Dependency { user, used, claims, .. } in links {
            let column = column_edge(used.1, user.1);
            for mut claim in claims.iter().flat_map(LineageClaim::all_of) {
                if let Some(column) = &column {
                    claim.columns = vec![column.clone()];
                }
                let is_of_one_column = column.is_some();
                hops.push(Hop {
                    from: used.0,
                    to: user.0,
                    holder: user.0,
                    claim,
                    is_of_one_column,
                });
            }
        }
        Ok(hops)
    }
}

/// The edge that a link stands for, if either of its ends is a column.
fn column_edge(from: ColumnPath, to: ColumnPath) -> Option<ColumnEdge> {
    let is_on_a_column = !from.is_entry() || !to.is_entry();
    is_on_a_column.then_some(ColumnEdge {
        from,
        kind: EdgeKind::Transform,
        to,
        hides_values: false,
    })
}
