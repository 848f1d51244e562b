//! What the Lineage tab shows: a card for each entry, and a wire for each edge.

use std::collections::{HashMap, HashSet};

use tributary_catalog::{Direction, Edge, EntryOrColumn, Reader};
use tributary_model::{ColumnPath, Columns, EntryName};

use crate::console::Address;
use crate::console::address::digest;
use crate::console::icons::Icon;
use crate::http::Result;

/// One of the two ways from the page's own entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Way {
    Up,
    Down,
}

impl Way {
    pub(super) const BOTH: [Self; 2] = [Self::Up, Self::Down];

    pub(super) fn of(edge: &Edge) -> Self {
        if edge.is_upstream { Self::Up } else { Self::Down }
    }

    pub(super) fn direction(self) -> Direction {
        match self {
            Self::Up => Direction::Up,
            Self::Down => Direction::Down,
        }
    }

    /// Its name in an address.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Down => "down",
        }
    }

    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Up => "Comes from",
            Self::Down => "Feeds",
        }
    }
}

/// An entry that is shown.
pub(super) struct EntryCard {
    pub(super) name: EntryName,
    /// Its name in an address.
    pub(super) id: String,
    /// Its display name, or else the end of its id.
    pub(super) label: String,
    /// Its display name, or else its dotted name.
    pub(super) title: String,
    pub(super) type_id: String,
    /// The columns that wires end at.
    pub(super) rows: Vec<ColumnPath>,
    /// How many steps downstream it was first met. It is negative upstream.
    pub(super) level: i64,
    /// For each way, how many of the entries that are one step from it have no wire to it yet.
    pub(super) hidden: HashMap<Way, usize>,
    pub(super) has_unresolved_links: bool,
    columns: Columns,
}

impl EntryCard {
    pub(super) fn icon(&self) -> Icon {
        Icon::of(&self.type_id)
    }

    /// The page of the entry or of one of its columns. A column that its schema lacks has none.
    pub(super) fn address(&self, column: &ColumnPath) -> Option<Address> {
        self.columns.has(column).then(|| Address::column(&self.name, column))
    }

    /// The value of `open` that shows more on one side of it.
    pub(super) fn opener(&self, way: Way) -> String {
        format!("{}-{}", way.key(), self.id)
    }
}

/// An edge between two cards.
pub(super) struct Wire {
    /// Its name in an address.
    pub(super) id: String,
    /// The card that data flows from, as its place among the cards.
    pub(super) from: usize,
    /// The card that data flows to.
    pub(super) to: usize,
    pub(super) edge: Edge,
}

#[derive(Default)]
pub(super) struct Chart {
    pub(super) cards: Vec<EntryCard>,
    pub(super) wires: Vec<Wire>,
    places: HashMap<EntryName, usize>,
    wire_ids: HashSet<String>,
}

impl Chart {
    /// The chart of all these edges.
    pub(super) fn of(reader: &Reader, edges: impl IntoIterator<Item = Edge>) -> Result<Self> {
        let mut chart = Self::default();
        for edge in edges {
            chart.add_wire(reader, edge)?;
        }
        Ok(chart)
    }

    /// The place of an entry's card, if it has one.
    pub(super) fn place_of(&self, entry: &EntryName) -> Option<usize> {
        self.places.get(entry).copied()
    }

    /// Gives an entry a card and a column a row, unless they have them. Returns the card's place.
    pub(super) fn add_end(&mut self, reader: &Reader, end: &EntryOrColumn) -> Result<usize> {
        let at = match self.place_of(&end.entry) {
            Some(at) => at,
            None => {
                self.places.insert(end.entry.clone(), self.cards.len());
                self.cards.push(read_card(reader, &end.entry)?);
                self.cards.len() - 1
            }
        };
        let rows = &mut self.cards[at].rows;
        if !end.column.is_entry() && !rows.contains(&end.column) {
            rows.push(end.column.clone());
        }
        Ok(at)
    }

    /// Adds an edge with its ends. In a cycle an edge is met from both sides, and is added once.
    pub(super) fn add_wire(&mut self, reader: &Reader, edge: Edge) -> Result<()> {
        let id = wire_id(&edge.from, &edge.to);
        if self.wire_ids.insert(id.clone()) {
            let from = self.add_end(reader, &edge.from)?;
            let to = self.add_end(reader, &edge.to)?;
            self.wires.push(Wire { id, from, to, edge });
        }
        Ok(())
    }

    /// `orders@total → revenue@sum`.
    pub(super) fn spelled(&self, wire: &Wire) -> String {
        let end = |card: usize, column: &ColumnPath| match &self.cards[card].label {
            label if column.is_entry() => label.clone(),
            label => format!("{label}@{column}"),
        };
        let from = end(wire.from, &wire.edge.from.column);
        format!("{from} → {}", end(wire.to, &wire.edge.to.column))
    }
}

fn wire_id(from: &EntryOrColumn, to: &EntryOrColumn) -> String {
    digest(&format!("{}\n{}\n{}\n{}", from.entry, from.column, to.entry, to.column))
}

fn read_card(reader: &Reader, name: &EntryName) -> Result<EntryCard> {
    let summary = reader.summarize(name)?;
    let mention = reader.mention(name)?;
    Ok(EntryCard {
        name: name.clone(),
        id: digest(name),
        label: summary.display_name,
        title: mention.display_name.unwrap_or_else(|| name.dotted()),
        type_id: summary.type_id,
        rows: Vec::new(),
        level: 0,
        hidden: HashMap::new(),
        has_unresolved_links: false,
        columns: mention.columns,
    })
}
