//! Lineage one step from a fully qualified name, as Google's lineage API has it. An end there need
//! not be an entry, so a job's datasets count whether or not a source has them.

use std::collections::BTreeMap;
use std::fmt;

use tributary_model::{
    Address, ColumnEdge, ColumnPath, Columns, EdgeKind, EntryName, GroupKind, OriginKind,
};
use xxhash_rust::xxh3::xxh3_64;

use super::graph::Graph;
use super::hops::Side;
use super::loaded_jobs::{JobDataset, LoadedJobs};
use crate::addresses::finder::Finder;
use crate::data::key::Key;
use crate::data::lineage::{Direction, EdgeOrigin, NamedEnd, NamedLink};
use crate::error::{Error, Result};
use crate::read::reader::Reader;

/// What stands before the full name of an entry that has no fully qualified one.
const WITHOUT_NAME: &str = "custom:";

/// One end of a link, without its column.
#[derive(Clone)]
enum Place {
    Entry(Key),
    /// A job's dataset that is no entry.
    Dataset(Address),
}

/// A place's fully qualified name, and its columns if they are known.
struct Asset {
    name: String,
    columns: Columns,
}

/// Where a link is found again. It is the start of the link's id.
#[derive(Clone, Copy)]
enum Anchor {
    To(Key),
    From(Key),
    /// Neither end is an entry, and the address that it leads to has this digest.
    ToDataset(i64),
}

/// The links that have been found, by id.
struct Links<'r> {
    reader: &'r Reader,
    side: Side,
    by_id: BTreeMap<String, NamedLink>,
}

impl Reader {
    /// The links into what has a name, or out of it: those between whole assets and those that
    /// carry a column's values. A name that the caller can't find has none.
    pub fn links_by_name(&self, name: &str, direction: Direction) -> Result<Vec<NamedLink>> {
        let side = if direction == Direction::Up { Side::Up } else { Side::Down };
        let mut links = Links { reader: self, side, by_id: BTreeMap::new() };
        if let Ok(entry) = name.strip_prefix(WITHOUT_NAME).unwrap_or(name).parse::<EntryName>() {
            let head = self.stored_head(&entry)?.filter(|_| self.rights.sees(&entry));
            head.map(|head| links.add_of_entry(head.key)).transpose()?;
        } else {
            let address: Address = name.parse()?;
            match self.readable_at(&address)? {
                Some(entry) => links.add_of_entry(entry)?,
                None => links.add_of_datasets(address.digest(), |own| own.may_be(&address))?,
            }
        }
        Ok(links.by_id.into_values().collect())
    }

    /// Those of the links with these ids that the caller can find.
    pub fn links_by_id(&self, ids: &[&str]) -> Result<Vec<NamedLink>> {
        let mut by_anchor = BTreeMap::<&str, Vec<&str>>::new();
        for id in ids {
            by_anchor.entry(id.split('-').next().unwrap_or_default()).or_default().push(id);
        }
        let mut found = Vec::new();
        for (anchor, ids) in by_anchor {
            let Some(anchor) = Anchor::parse(anchor) else { continue };
            let side = if matches!(anchor, Anchor::From(_)) { Side::Down } else { Side::Up };
            let mut links = Links { reader: self, side, by_id: BTreeMap::new() };
            match anchor {
                Anchor::To(entry) | Anchor::From(entry) => links.add_of_entry(entry)?,
                Anchor::ToDataset(digest) => links.add_of_datasets(digest, |_| true)?,
            }
            found.extend(ids.into_iter().filter_map(|id| links.by_id.remove(id)));
        }
        Ok(found)
    }

    fn readable_at(&self, address: &Address) -> Result<Option<Key>> {
        let entry = Finder::new(&self.store, self.types())?.find(address)?;
        let name = entry.map(|key| self.name_of(key)).transpose()?.flatten();
        Ok(entry.filter(|_| name.is_some_and(|name| self.rights.sees(&name))))
    }
}

impl Links<'_> {
    fn add_of_entry(&mut self, entry: Key) -> Result<()> {
        let reader = self.reader;
        let table = reader.table_of(entry)?;
        let mut graph = Graph::new(reader);
        graph.load(&[table], self.side)?;
        graph.load_nodes([table].into_iter())?;
        if graph.node(table).is_none() {
            return Ok(());
        }
        for pair in graph.pairs(table, self.side) {
            let far = pair.far_end(self.side);
            // A job is a process there, and never an end.
            let is_job =
                |key| graph.node(key).is_some_and(|it| it.name.group.kind() == GroupKind::Jobs);
            if is_job(far) || is_job(table) {
                continue;
            }
            let flows =
                pair.whole.iter().chain(pair.columns.iter().filter(|flow| flow.is_direct()));
            let edges =
                flows.map(|flow| (flow.edge.clone(), graph.edge(pair, flow, self.side, 1).origins));
            self.add([Place::Entry(table), Place::Entry(far)], edges.collect())?;
        }
        let Some(mut jobs) = LoadedJobs::new(reader) else { return Ok(()) };
        for (_, near) in
            jobs.datasets_at(&reader.with_describers(vec![table])?, self.side.role())?
        {
            self.add_flows(&jobs, &near, &Place::Entry(table))?;
        }
        Ok(())
    }

    /// Adds the links of the datasets that are no entries, and have a wanted name with this digest.
    fn add_of_datasets(&mut self, digest: i64, is_wanted: impl Fn(&Address) -> bool) -> Result<()> {
        let Some(mut jobs) = LoadedJobs::new(self.reader) else { return Ok(()) };
        jobs.load_naming(vec![digest])?;
        for near in jobs.named(digest, self.side.role()) {
            if jobs.names(near).any(&is_wanted) && jobs.entries(near).is_empty() {
                self.add_flows(&jobs, near, &Place::Dataset(near.address.clone()))?;
            }
        }
        Ok(())
    }

    /// Adds those flows of a job's dataset that have an end which is no entry.
    fn add_flows(&mut self, jobs: &LoadedJobs<'_>, near: &JobDataset, place: &Place) -> Result<()> {
        let Some(job) = self.reader.name_of(near.job)? else { return Ok(()) };
        for (far, flow) in jobs.flows(near) {
            let entries = jobs.entries(&far);
            let mut places =
                Vec::from_iter(entries.is_empty().then_some(Place::Dataset(far.address)));
            for entry in entries.into_iter().filter(|_| matches!(place, Place::Dataset(_))) {
                places.push(Place::Entry(self.reader.table_of(entry)?));
            }
            let origin = EdgeOrigin {
                kind: OriginKind::Job,
                entry: job.clone(),
                last_seen: Some(flow.last_seen),
                sql: String::new(),
            };
            let whole = ColumnEdge { kind: EdgeKind::Table, ..ColumnEdge::default() };
            let direct = flow.columns.into_iter().filter(|edge| edge.kind != EdgeKind::Indirect);
            let edges = [whole].into_iter().chain(direct).map(|edge| (edge, vec![origin.clone()]));
            let edges: Vec<_> = edges.collect();
            for far in places {
                self.add([place.clone(), far], edges.clone())?;
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        [near, far]: [Place; 2],
        edges: Vec<(ColumnEdge, Vec<EdgeOrigin>)>,
    ) -> Result<()> {
        let (from, to) = if self.side == Side::Up { (far, near) } else { (near, far) };
        let anchor = match (&from, &to) {
            (_, Place::Entry(entry)) => Anchor::To(*entry),
            (Place::Entry(entry), _) => Anchor::From(*entry),
            (_, Place::Dataset(address)) => Anchor::ToDataset(address.digest()),
        };
        let input = self.describe(from)?;
        let output = self.describe(to)?;
        for (edge, origins) in edges {
            let from = input.end(edge.from);
            let to = output.end(edge.to);
            let ends = format!("{}\0{}\0{}\0{}", from.name, from.column, to.name, to.column);
            let id = format!("{anchor}-{:016x}", xxh3_64(ends.as_bytes()));
            let new = NamedLink { id: id.clone(), from, to, kind: edge.kind, origins: Vec::new() };
            self.by_id.entry(id).or_insert(new).origins.extend(origins);
        }
        Ok(())
    }

    fn describe(&self, place: Place) -> Result<Asset> {
        let key = match place {
            Place::Entry(key) => key,
            Place::Dataset(address) => {
                return Ok(Asset {
                    name: address.fully_qualified_name(),
                    columns: Columns::default(),
                });
            }
        };
        let head = self.reader.store.head(key)?;
        let head = head.ok_or_else(|| Error::damaged("a link has lost an end"))?;
        let name = match head.fully_qualified_name.parse::<Address>() {
            Ok(_) => head.fully_qualified_name,
            Err(_) => format!("{WITHOUT_NAME}{}", self.reader.name(head.group, head.id)?),
        };
        Ok(Asset { name, columns: head.columns })
    }
}

impl Asset {
    fn end(&self, column: ColumnPath) -> NamedEnd {
        NamedEnd {
            name: self.name.clone(),
            column: self.columns.matching(&column).unwrap_or(column),
        }
    }
}

impl Anchor {
    fn parse(text: &str) -> Option<Self> {
        let (letter, digits) = text.split_at_checked(1)?;
        let number = u64::from_str_radix(digits, 16).ok()?.cast_signed();
        match letter {
            "t" => Some(Self::To(Key(number))),
            "f" => Some(Self::From(Key(number))),
            "d" => Some(Self::ToDataset(number)),
            _ => None,
        }
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::To(entry) => write!(f, "t{:x}", entry.0),
            Self::From(entry) => write!(f, "f{:x}", entry.0),
            Self::ToDataset(digest) => write!(f, "d{digest:x}"),
        }
    }
}
