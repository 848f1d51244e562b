//! Reading one snapshot of the catalog: its sources and entries.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use tributary_model::{
    Aspect, AspectData, AspectKey, ColumnPath, Definition, Descriptions, Entry, EntryId, EntryLink,
    EntryName, EntryReference, GroupKind, GroupName, Layer, LinkAspects, LinkName, ReferenceType,
    SourceName, TextFormat, TypeName, Types,
};

use crate::access::{READ, READ_RUNS, Rights};
use crate::curate::source_group;
use crate::error::{Error, Result};
use crate::pool::Snapshot;
use crate::record::{GroupKey, Head, Key, Link, LinkKey, Record, State};
use crate::run::RunReport;
use crate::store::Group;
use crate::{Catalog, Defined, Found, Origin, RejectedJoin};

const NAMES_KEPT: usize = 4096;

/// One consistent view of the catalog. It never waits for a writer.
pub struct Reader {
    pub(crate) store: Snapshot,
    pub(crate) rights: Rights,
    pub(crate) groups: Vec<Group>,
    pub(crate) catalog: Catalog,
    types: Arc<Types>,
    names: RefCell<HashMap<Key, EntryName>>,
}

/// A source that the catalog holds.
#[derive(Debug, Clone)]
pub struct SourceSummary {
    /// Its name.
    pub source: SourceName,
    /// Its group.
    pub group: GroupName,
    /// How many live tables and views it has.
    pub tables: u64,
    /// Its latest run.
    pub last_run: Option<RunReport>,
}

/// An entry in a listing.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// Its full name.
    pub name: EntryName,
    /// Its type's short id.
    #[serde(rename = "type")]
    pub type_id: String,
    /// Its plain name.
    pub display_name: String,
    /// The description that readers see.
    pub description: Option<String>,
    /// How that is marked up.
    #[serde(skip)]
    pub format: TextFormat,
    /// How many top-level columns it has.
    pub columns: usize,
    /// Whether it is gone from its source.
    pub removed: bool,
    /// Whether the last sync left it out.
    pub out_of_scope: bool,
}

/// All that the catalog holds of an entry.
#[derive(Debug, Clone)]
pub struct Details {
    /// The entry with its visible aspects or, if it is removed, its last ones.
    pub entry: Entry,
    /// Whether it is gone from its source.
    pub removed: bool,
    /// What it was renamed to, if that is how it went.
    pub renamed_to: Option<EntryName>,
    /// Whether the last sync left it out.
    pub out_of_scope: bool,
    /// Every writer's values, but for the dormant.
    pub layers: Vec<Layer>,
    /// The values that wait for a column or a type.
    pub dormant: Vec<Layer>,
    /// Its visible links.
    pub links: Vec<EntryLink>,
    /// People's links that wait for an end, or for its column.
    pub dormant_links: Vec<EntryLink>,
    /// The joins that people rejected.
    pub rejected_joins: Vec<RejectedJoin>,
    /// Whether the configuration declares it.
    pub declared: bool,
}

impl Catalog {
    /// Takes a snapshot to read.
    pub fn read(&self) -> Result<Reader> {
        self.reader(self.snapshot()?)
    }

    /// Takes a snapshot that stays open for as long as a client takes to read a stream.
    pub fn read_for_stream(&self) -> Result<Reader> {
        self.reader(self.snapshot_for_stream()?)
    }

    fn reader(&self, (store, types, rights): (Snapshot, Arc<Types>, Rights)) -> Result<Reader> {
        Ok(Reader {
            groups: store.groups()?,
            types,
            rights,
            store,
            catalog: self.clone(),
            names: RefCell::default(),
        })
    }
}

impl Reader {
    /// The names of the sources that it holds.
    pub fn source_names(&self) -> impl Iterator<Item = SourceName> {
        self.groups().filter_map(GroupName::source)
    }

    /// What its caller may do.
    pub fn rights(&self) -> &Rights {
        &self.rights
    }

    /// The names of its groups, of every kind.
    pub fn groups(&self) -> impl Iterator<Item = &GroupName> {
        self.groups.iter().map(|group| &group.name).filter(|name| self.rights.sees_group(name))
    }

    /// The sources that it holds, by name.
    pub fn sources(&self) -> Result<Vec<SourceSummary>> {
        let summarize = |(group, source): (&Group, SourceName)| {
            let census = self.store.census(group.key)?;
            let tables = census
                .iter()
                .filter(|(kind, _)| self.types().is_table(kind))
                .map(|(_, count)| count)
                .sum();
            let runs =
                self.rights.may(READ_RUNS, &group.name).then(|| self.runs(Some(&source), None, 1));
            Ok(SourceSummary {
                group: group.name.clone(),
                tables,
                last_run: runs.transpose()?.and_then(|mut runs| runs.pop()),
                source,
            })
        };
        self.groups
            .iter()
            .filter(|group| self.rights.sees_group(&group.name))
            .filter_map(|group| Some((group, group.name.source()?)))
            .map(summarize)
            .collect()
    }

    /// Visits the children of a source or an entry by name, removed ones too.
    pub fn each_child<E: From<Error>>(
        &self,
        parent: &Found,
        mut visit: impl FnMut(Summary) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (group, key) = self.keys_of(parent)?;
        self.store.each_child(group, key, |head| {
            let child = self.summary(&head)?;
            if self.rights.sees(&child.name) { visit(child) } else { Ok(()) }
        })
    }

    /// A page of the live children of a source or an entry, by name.
    pub fn children(&self, parent: &Found, offset: u32, limit: u32) -> Result<Vec<Summary>> {
        let (group, key) = self.keys_of(parent)?;
        let page = self.store.live_children_page(group, key, offset, limit)?;
        let mut children =
            page.iter().map(|head| self.summary(head)).collect::<Result<Vec<_>>>()?;
        children.retain(|child| self.rights.sees(&child.name));
        Ok(children)
    }

    /// An entry as a listing has it.
    pub fn summarize(&self, name: &EntryName) -> Result<Summary> {
        self.summary(&self.head_named(name)?)
    }

    pub(crate) fn keys_of(&self, found: &Found) -> Result<(GroupKey, Option<Key>)> {
        match found {
            Found::Group(name) => Ok((self.group_named(name)?.key, None)),
            Found::Entry(name, _) => self.head_named(name).map(|head| (head.group, Some(head.key))),
        }
    }

    /// The first entries that a source's last sync left out, less those beneath another such.
    pub fn out_of_scope(&self, source: &SourceName, limit: u32) -> Result<Vec<EntryName>> {
        let group = self.group_named(&source_group(&self.store, source)?.name)?.key;
        self.store
            .outermost_out_of_scope(group, limit)?
            .into_iter()
            .map(|id| self.name(group, id))
            .collect()
    }

    /// An entry, live or removed, with its visible aspects. Those that hold data which the caller
    /// may not read are empty.
    pub fn entry(&self, name: &EntryName) -> Result<Entry> {
        self.whole(self.head_named(name)?)
    }

    /// The same, of an entry that is live.
    pub fn live_entry(&self, name: &EntryName) -> Result<Entry> {
        self.whole(self.live_head(name)?)
    }

    fn whole(&self, head: Head) -> Result<Entry> {
        self.as_seen(&self.store.record(head)?)
    }

    pub(crate) fn as_seen(&self, record: &Record) -> Result<Entry> {
        let mut entry = self.render(record)?;
        if !self.rights.sees_data(&entry.name) {
            for (_, aspect) in entry.aspects.iter_mut().filter(|(key, _)| self.holds_data(key)) {
                aspect.data = AspectData::stored("{}");
            }
        }
        Ok(entry)
    }

    pub(crate) fn holds_data(&self, key: &AspectKey) -> bool {
        // What a deleted type left may be data too.
        self.types.aspect(&key.aspect_type).ok().is_none_or(|found| found.holds_data())
    }

    /// All that the catalog holds of an entry.
    pub fn details(&self, name: &EntryName) -> Result<Details> {
        let mut record = self.store.record(self.head_named(name)?)?;
        if !self.rights.sees_data(name) {
            record.layers.retain(|stored| !self.holds_data(&stored.layer.key));
        }
        let head = &record.head;
        let (mut links, mut dormant_links, mut rejected) = (Vec::new(), Vec::new(), Vec::new());
        for (key, link) in self.links_of(head.key)? {
            if !self.sees_link(&key, &link)? {
                continue;
            }
            rejected.extend(self.rejections(&key, &link)?);
            let (list, aspects) = match &link.visible {
                Some(aspects) => (&mut links, aspects),
                None if link.is_affirmed(&key) => (&mut dormant_links, &LinkAspects::new()),
                None => continue,
            };
            let (create_time, update_time) = (Some(link.create_time), Some(link.update_time));
            list.push(EntryLink {
                create_time,
                update_time,
                ..self.render_link(&key, &link, aspects)?
            });
        }
        links.sort_by_cached_key(link_order);
        dormant_links.sort_by_cached_key(link_order);
        let owner = head.owner(self.types(), &name.group);
        let (dormant, layers) = record.layers().cloned().partition(|layer| owner.is_dormant(layer));
        Ok(Details {
            entry: self.render(&record)?,
            removed: !head.is_live(),
            renamed_to: head.successor.map(|key| self.name_of(key)).transpose()?.flatten(),
            out_of_scope: self.store.is_out_of_scope(head.group, head.key)?,
            layers,
            dormant,
            links,
            dormant_links,
            rejected_joins: rejected,
            declared: head.declared,
        })
    }

    /// The catalog's types.
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// The custom groups, and then every type by kind and name.
    pub fn definitions(&self) -> Result<Vec<Defined>> {
        let built_in = |definition: &Definition| {
            definition.type_name().is_some_and(|(_, name)| name.is_system())
        };
        let system = self
            .types
            .definitions()
            .filter(built_in)
            .map(|definition| Defined { definition, origin: Origin::System });
        let mut all: Vec<Defined> = self.store.definitions()?.into_iter().chain(system).collect();
        all.retain(|one| self.rights.sees_definition(&one.definition));
        all.sort_by_key(|one| Defined::rank(&one.definition));
        Ok(all)
    }

    /// How many live entries a group has.
    pub fn count(&self, group: &GroupName) -> Result<u64> {
        Ok(self.store.census(self.group_named(group)?.key)?.iter().map(|(_, count)| count).sum())
    }

    pub(crate) fn group_named(&self, name: &GroupName) -> Result<&Group> {
        self.rights.require(READ, name)?;
        let found = self.groups.iter().find(|group| group.name == *name);
        found.ok_or_else(|| Error::NotFound(format!("there is no entry group {name}")))
    }

    pub(crate) fn head_named(&self, name: &EntryName) -> Result<Head> {
        self.rights.require_sight(name)?;
        let head = self.stored_head(name)?.filter(|head| head.state != State::Awaited);
        head.ok_or_else(|| {
            match self.groups.iter().any(|group| group.name == name.group)
                || name.group.kind() == GroupKind::Glossaries
            {
                true => Error::NotFound(format!("there is no entry {name}")),
                false => Error::NotFound(format!("there is no entry group {}", name.group)),
            }
        })
    }

    pub(crate) fn live_head(&self, name: &EntryName) -> Result<Head> {
        Some(self.head_named(name)?)
            .filter(Head::is_live)
            .ok_or_else(|| Error::NotFound(format!("the entry {name} was removed")))
    }

    /// Whoever may see it, and in any state.
    pub(crate) fn stored_head(&self, name: &EntryName) -> Result<Option<Head>> {
        let group = self.groups.iter().find(|group| group.name == name.group);
        group.map_or(Ok(None), |group| self.store.head_by_id(group.key, &name.id))
    }

    pub(crate) fn name(&self, group: GroupKey, id: EntryId) -> Result<EntryName> {
        let group = self.groups.iter().find(|known| known.key == group);
        let group = group
            .ok_or_else(|| Error::Store(format!("the store is damaged: {id} has no group")))?;
        Ok(EntryName { group: group.name.clone(), id })
    }

    pub(crate) fn name_of(&self, key: Key) -> Result<Option<EntryName>> {
        self.learn_names([key])?;
        Ok(self.names.borrow().get(&key).cloned())
    }

    /// Reads names that will soon be asked for, in one round trip.
    pub(crate) fn learn_names(&self, keys: impl IntoIterator<Item = Key>) -> Result<()> {
        let mut names = self.names.borrow_mut();
        let mut keys: Vec<Key> = keys.into_iter().collect();
        if names.len() > NAMES_KEPT && keys.iter().any(|key| !names.contains_key(key)) {
            names.clear();
        }
        keys.retain(|key| !names.contains_key(key));
        for (key, group, id) in self.store.places(&keys)? {
            names.insert(key, self.name(group, id)?);
        }
        Ok(())
    }

    /// The same for the ends of links.
    pub(crate) fn learn_ends(&self, links: &[(LinkKey, Link)]) -> Result<()> {
        self.learn_names(links.iter().flat_map(|(key, _)| key.ends.iter().map(|(end, _)| *end)))
    }

    /// The links that have an entry at either end.
    pub(crate) fn links_of(&self, entry: Key) -> Result<Vec<(LinkKey, Link)>> {
        let links = self.store.links_of(entry)?;
        self.learn_ends(&links).map(|()| links)
    }

    pub(crate) fn summary(&self, head: &Head) -> Result<Summary> {
        let mut layers = self.store.layers_of_type(head.key, &"overview".into())?;
        layers.extend(self.store.layers_of_type(head.key, &"descriptions".into())?);
        let descriptions = Descriptions::new(layers.iter().map(|stored| &stored.layer))
            .of(&ColumnPath::default(), &head.source.description);
        Ok(Summary {
            name: self.name(head.group, head.id.clone())?,
            type_id: head.entry_type.id().into(),
            display_name: Some(head.source.display_name.clone())
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| head.id.leaf()),
            format: descriptions.first().map(|first| first.format).unwrap_or_default(),
            description: descriptions.into_iter().next().map(|description| description.text),
            columns: head.columns.iter().filter(|path| !path.is_nested()).count(),
            removed: !head.is_live(),
            out_of_scope: self.store.is_out_of_scope(head.group, head.key)?,
        })
    }

    pub(crate) fn render(&self, record: &Record) -> Result<Entry> {
        let head = &record.head;
        let name = self.name(head.group, head.id.clone())?;
        let visible = head.owner(self.types(), &name.group).visible(record.layers());
        let mut aspects: BTreeMap<_, _> =
            visible.into_iter().map(|(key, data)| (key.clone(), Aspect::new(&key, data))).collect();
        for stored in record.layers.iter().filter(|stored| stored.aspect_source.is_some()) {
            aspects
                .entry(stored.layer.key.clone())
                .and_modify(|aspect| aspect.aspect_source.clone_from(&stored.aspect_source));
        }
        Ok(Entry {
            name,
            entry_type: head.entry_type.clone(),
            create_time: Some(head.create_time),
            update_time: Some(head.update_time),
            parent_entry: head
                .parent
                .map(|key| self.name_of(key))
                .transpose()?
                .flatten()
                .filter(|parent| self.rights.sees(parent)),
            fully_qualified_name: head.fully_qualified_name.clone(),
            entry_source: head.source.clone(),
            aspects,
        })
    }

    /// The link, without its times.
    pub(crate) fn render_link(
        &self,
        key: &LinkKey,
        link: &Link,
        aspects: &LinkAspects,
    ) -> Result<EntryLink> {
        let end = |at: usize| {
            self.name_of(key.ends[at].0)?
                .ok_or_else(|| Error::Store("the store is damaged: a link has lost an end".into()))
        };
        let names = [end(0)?, end(1)?];
        let sees_data = names.iter().all(|end| self.rights.sees_data(end));
        let aspect = |(name, data): (&TypeName, &AspectData)| {
            let key = AspectKey::of(name);
            let data = if sees_data || !self.holds_data(&key) {
                data.clone()
            } else {
                AspectData::stored("{}")
            };
            (name.clone(), Aspect::new(&key, data))
        };
        let given = link.name.as_ref().and_then(|(key, id)| {
            Some(LinkName {
                group: self.groups.iter().find(|group| group.key == *key)?.name.clone(),
                id: id.clone(),
            })
        });
        Ok(EntryLink {
            name: given.unwrap_or_else(|| key.derived_name(&names)),
            entry_link_type: key.link_type.clone(),
            create_time: None,
            update_time: None,
            entry_references: references(self.types(), key, names),
            aspects: aspects.iter().map(aspect).collect(),
        })
    }
}

/// An order that depends on names alone.
pub(crate) fn link_order(link: &EntryLink) -> impl Ord + use<> {
    (link.entry_link_type.clone(), link.entry_references.clone().map(|end| (end.name, end.path)))
}

pub(crate) fn references(
    types: &Types,
    key: &LinkKey,
    [first, second]: [EntryName; 2],
) -> [EntryReference; 2] {
    let directed = types.link(&key.link_type).is_ok_and(|link_type| link_type.directed);
    [(0, first, ReferenceType::Source), (1, second, ReferenceType::Target)].map(
        |(at, name, end)| EntryReference {
            name,
            path: key.ends[at].1.dataplex(),
            end: if directed { end } else { ReferenceType::Unspecified },
        },
    )
}
