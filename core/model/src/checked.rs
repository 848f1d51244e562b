//! The check that stands between a connector's report and the catalog.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;

use serde::Deserialize;

use crate::address::normalized_addresses;
use crate::limits::{self, ITEMS_PER_ENTRY, NAME_CHARACTERS};
use crate::{Address, AddressLink, LinkTarget};

use crate::{
    AspectData, AspectKey, ColumnPath, Columns, EntryId, EntrySource, Finding, Fingerprint,
    GroupKind, GroupName, Home, Invalid, Join, LinkAspects, Placement, ReportedAspect,
    ReportedEntry, ReportedLink, Schema, TypeName, Types,
};

/// A report that keeps every rule which needs no stored state. Only [`Self::new`] makes one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CheckedEntry {
    /// Its id in the source's group.
    pub id: EntryId,
    /// Its type.
    pub entry_type: TypeName,
    /// An id that outlives a rename.
    pub stable_id: Option<String>,
    /// The name by which other systems know it.
    pub fully_qualified_name: String,
    /// What the source says of it.
    pub source: EntrySource,
    /// The source's aspects. `None` keeps the stored one.
    pub aspects: BTreeMap<AspectKey, Option<AspectData>>,
    /// Its columns. `None` keeps the stored ones.
    pub columns: Option<Columns>,
    /// The links that it declares by id, one per type and pair of ends. `None` keeps the stored ones.
    /// Those that it declares by address are among its aspects.
    pub links: Option<Vec<CheckedLink>>,
    /// The digest of the report.
    pub fingerprint: Fingerprint,
}

/// A link of a [`CheckedEntry`]. The rules about its ends apply once both are live.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CheckedLink {
    /// Its type.
    pub link_type: TypeName,
    /// The declaring entry's column, if any.
    pub path: ColumnPath,
    /// The other end.
    pub target: EntryId,
    /// The other end's column, if any.
    pub target_path: ColumnPath,
    /// Its aspects.
    pub aspects: LinkAspects,
}

impl CheckedEntry {
    /// Checks a report for a group against its types and the limits.
    pub fn new(
        types: &Types,
        group: &GroupName,
        mut report: ReportedEntry,
    ) -> Result<Self, Invalid> {
        check_sizes(&report)?;
        let fingerprint = report.fingerprint(types);
        report.mask_credentials();
        if report.source.display_name.is_empty() {
            report.source.display_name = report.id.leaf();
        }
        settle_fields(&mut report.fully_qualified_name, &mut report.source)?;
        report.stable_id.iter_mut().for_each(limits::replace_nul);
        let home = group.home();
        let entry_type = types.entry_for(home, &report.entry_type.as_str().into())?;
        if group.kind() != GroupKind::Glossaries
            && entry_type.name.is_system()
            && entry_type.name.id().starts_with("glossary")
        {
            return Err(Invalid::new(format!(
                "the entry type `{}` is only for glossaries",
                entry_type.name.id()
            )));
        }
        let mut entry = Self {
            id: report.id,
            entry_type: entry_type.name.clone(),
            stable_id: report.stable_id.filter(|id| !id.is_empty()),
            fully_qualified_name: report.fully_qualified_name,
            source: report.source,
            aspects: BTreeMap::new(),
            columns: Some(Columns::default()),
            links: None,
            fingerprint,
        };
        for aspect in report.aspects {
            entry.add_aspect(types, home, aspect)?;
        }
        let is_cleared = |key: &AspectKey, data: &mut Option<AspectData>| {
            let aspect_type = types.aspect(&key.aspect_type).ok();
            aspect_type.zip(data.as_ref()).is_some_and(|(found, data)| found.is_cleared_by(data))
        };
        let cleared: Vec<_> =
            entry.aspects.extract_if(.., is_cleared).map(|(key, _)| key).collect();
        entry_type
            .check_required(|required| entry.aspects.contains_key(&AspectKey::of(required)))?;
        if let Some(key) = entry.aspects.keys().find(|key| {
            !key.path.is_entry() && entry_type.required_aspects.contains(&key.aspect_type)
        }) {
            return Err(Invalid::new(format!(
                "aspect `{}`: a required aspect sits on the entry and never on a column",
                key.short()
            )));
        }
        if let Some(columns) = &entry.columns {
            let given = entry.aspects.iter().filter(|(_, data)| data.is_some());
            for key in given.map(|(key, _)| key).chain(&cleared) {
                columns.require_for(key)?;
            }
        }
        match report.links {
            Finding::Present(links) => entry.add_links(types, home, links)?,
            Finding::Gone => entry.links = Some(Vec::new()),
            _ => _ = entry.aspects.insert(AspectKey::system(AddressLink::ASPECT), None),
        }
        Ok(entry)
    }

    fn add_links(
        &mut self,
        types: &Types,
        home: &Home,
        links: Vec<ReportedLink>,
    ) -> Result<(), Invalid> {
        let mut by_id = Vec::new();
        let mut by_address = Vec::new();
        for ((link_type, path, target, target_path), aspects) in
            check_links(types, home, &self.id, links)?
        {
            match target {
                OtherEnd::Entry(target) => {
                    by_id.push(CheckedLink { link_type, path, target, target_path, aspects });
                }
                OtherEnd::Address(target) => by_address.push(AddressLink {
                    link_type,
                    column: path,
                    target,
                    target_column: target_path,
                    aspects,
                }),
            }
        }
        self.links = Some(by_id);
        if !by_address.is_empty() {
            let key = AspectKey::system(AddressLink::ASPECT);
            let data = types.check_aspect(home, &key, AddressLink::aspect(by_address).as_str())?;
            self.aspects.insert(key, Some(data));
        }
        Ok(())
    }

    fn add_aspect(
        &mut self,
        types: &Types,
        home: &Home,
        aspect: ReportedAspect,
    ) -> Result<(), Invalid> {
        let aspect_type = types.aspect_for(home, &aspect.aspect_type.as_str().into())?;
        let key = AspectKey { aspect_type: aspect_type.name.clone(), path: aspect.path };
        if key.aspect_type.is(AddressLink::ASPECT) {
            return Err(Invalid::new(
                "the aspect `address-links` is made from the entry's links; declare those instead",
            ));
        }
        let mut value = match aspect.data {
            Finding::Gone => return Ok(()),
            Finding::Present(json) => Some(aspect_type.parse(Placement::at(&key.path), &json)?),
            _ => None,
        };
        if key.aspect_type.is("addresses") {
            value = value.as_ref().map(normalized_addresses).transpose()?;
        }
        if key.is_schema() {
            let columns = value
                .as_ref()
                .map(|value| Schema::deserialize(value).unwrap_or_default().columns());
            self.columns = columns.transpose().map_err(|error| error.within("aspect `schema`"))?;
        }
        let data = value.as_ref().map(AspectData::from);
        data.iter().try_for_each(|data| aspect_type.refuse_blanks(data))?;
        match self.aspects.entry(key) {
            Slot::Vacant(slot) => slot.insert(data),
            Slot::Occupied(slot) => {
                return Err(Invalid::new(format!(
                    "the aspect `{}` is given twice",
                    slot.key().short()
                )));
            }
        };
        Ok(())
    }
}

fn check_sizes(report: &ReportedEntry) -> Result<(), Invalid> {
    limits::at_most("the entry", report.size(), limits::ENTRY_BYTES, "bytes")?;
    limits::at_most("the entry", report.aspects.len(), ITEMS_PER_ENTRY, "aspects")?;
    limits::characters("its id", report.id.as_str(), NAME_CHARACTERS)?;
    limits::characters(
        "its stable id",
        report.stable_id.as_deref().unwrap_or_default(),
        NAME_CHARACTERS,
    )
}

/// Checks an entry's own fields against the limits, and gives them their stored spelling.
pub fn settle_fields(
    fully_qualified_name: &mut String,
    source: &mut EntrySource,
) -> Result<(), Invalid> {
    limits::characters("its fully qualified name", fully_qualified_name, NAME_CHARACTERS)?;
    limits::replace_nul(fully_qualified_name);
    source.settle()
}

/// A link's target, once it is checked.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum OtherEnd {
    Entry(EntryId),
    Address(Address),
}

/// A link's type, its column, its target, and the target's column.
type LinkIdentity = (TypeName, ColumnPath, OtherEnd, ColumnPath);

/// Two foreign keys to one table are two joins on one link.
fn check_links(
    types: &Types,
    home: &Home,
    id: &EntryId,
    links: Vec<ReportedLink>,
) -> Result<Vec<(LinkIdentity, LinkAspects)>, Invalid> {
    limits::at_most("the entry", links.len(), ITEMS_PER_ENTRY, "links")?;
    let mut by_ends = BTreeMap::<LinkIdentity, (LinkAspects, Vec<Join>)>::new();
    for link in links {
        let link_type = types.link_for(home, &link.link_type.as_str().into())?;
        link_type.refuse_if_derived()?;
        let kind = link_type.name.id();
        limits::characters("its target", link.target.as_str(), NAME_CHARACTERS)
            .map_err(|error| error.within(format_args!("a {kind} link")))?;
        let target = match link.target {
            LinkTarget::Entry(id) => OtherEnd::Entry(id),
            LinkTarget::Address(text) => OtherEnd::Address(
                Address::checked(&text)
                    .map_err(|error| error.within(format_args!("a {kind} link")))?,
            ),
        };
        let is_to_itself = matches!(&target, OtherEnd::Entry(target) if target == id);
        let same = is_to_itself && link.path == link.target_path;
        let given = link.aspects.iter().map(|(name, json)| (name.as_str().into(), json.as_str()));
        let aspects = link_type
            .check_shape([&link.path, &link.target_path], same)
            .and_then(|()| link_type.check_aspects(types, home, given))
            .map_err(|error| {
                let target = match &target {
                    OtherEnd::Entry(id) => id.dotted(),
                    OtherEnd::Address(address) => address.to_string(),
                };
                error.within(format_args!("the {kind} link to {target}"))
            })?;
        let (merged, joins) = by_ends
            .entry((link_type.name.clone(), link.path, target, link.target_path))
            .or_default();
        for (name, data) in aspects {
            if name.is("schema-join") {
                joins.extend(Join::all_in(&data));
            }
            merged.insert(name, data);
        }
    }
    let merged = by_ends.into_iter().map(|(identity, (mut aspects, mut joins))| {
        if !joins.is_empty() {
            joins.sort_by(|a, b| a.order().cmp(&b.order()));
            aspects.insert("schema-join".into(), Join::aspect(&joins));
        }
        (identity, aspects)
    });
    Ok(merged.collect())
}
