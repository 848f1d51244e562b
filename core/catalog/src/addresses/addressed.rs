//! The addresses that an entry has, and those that it looks for.

use std::collections::BTreeSet;

use tributary_model::{
    Address, AddressLink, EntryName, GroupKind, GroupName, TypeName, Types, Writer,
    listed_addresses, storage_location,
};

use crate::data::key::{GroupKey, Key};
use crate::data::record::{Record, State};
use crate::store::addresses::AddressRow;

/// An entry, as far as addresses are concerned.
#[derive(Debug, PartialEq)]
pub(crate) struct Addressed {
    pub(crate) key: Key,
    pub(crate) group: GroupKey,
    pub(crate) name: EntryName,
    pub(crate) is_live: bool,
    pub(crate) successor: Option<Key>,
    /// Its kind of system, which decides how the case of its names is folded.
    pub(crate) system: String,
    /// Whether it is a table of a source, which can describe another or be described.
    pub(crate) is_table: bool,
    /// The surest kinds first.
    pub(crate) addresses: Vec<Address>,
    pub(crate) links: Vec<AddressLink>,
}

impl Addressed {
    /// The types of the aspects that [`Self::of`] reads.
    pub(crate) fn aspect_types() -> [TypeName; 3] {
        ["addresses", AddressLink::ASPECT, "storage"].map(TypeName::from)
    }

    /// `None` for a name that is only awaited, and for a part of a glossary.
    pub(crate) fn of(types: &Types, group: &GroupName, record: &Record) -> Option<Self> {
        let head = &record.head;
        // What people attach to a synced entry does not move other sources' links.
        let maker = match group.kind() {
            _ if head.state == State::Awaited => return None,
            GroupKind::Glossaries => return None,
            GroupKind::Source | GroupKind::Jobs => Writer::Source,
            GroupKind::Custom => Writer::Person,
        };
        let aspect = |id: &str| {
            let mut own = record.layers().filter(|layer| layer.writer == maker);
            let found = own.find(|layer| layer.key.aspect_type.is(id) && layer.key.path.is_entry());
            found.map(|layer| &layer.data)
        };
        let is_table = types.is_table(&head.entry_type);
        let mut addresses = aspect("addresses").map(listed_addresses).unwrap_or_default();
        if !head.fully_qualified_name.is_empty() {
            addresses.extend(head.fully_qualified_name.parse());
        }
        addresses.extend(aspect("storage").filter(|_| is_table).and_then(storage_location));
        addresses.sort();
        addresses.dedup();
        Some(Self {
            key: head.key,
            group: head.group,
            name: EntryName { group: group.clone(), id: head.id.clone() },
            is_live: head.is_live(),
            successor: head.successor,
            system: head.source.system.clone(),
            is_table: is_table && maker == Writer::Source,
            addresses,
            links: aspect(AddressLink::ASPECT).map(AddressLink::all_in).unwrap_or_default(),
        })
    }

    /// The digests of the addresses under which it can be found.
    pub(crate) fn digests(&self) -> impl Iterator<Item = i64> {
        // A `table:` address names another's table, so the entry is not found by it.
        let own = self.addresses.iter().filter(|address| !matches!(address, Address::Table(_)));
        let as_table = self.is_table.then(|| Address::digest_of_names(&self.name.names()));
        own.map(Address::digest).chain(as_table)
    }

    /// The addresses that it looks for, whether or not its source describes another.
    pub(crate) fn sought(&self) -> impl Iterator<Item = &Address> {
        let is_stood_for =
            |address: &&Address| self.is_table && matches!(address, Address::Table(_));
        let all = self.addresses.iter().filter(is_stood_for);
        all.chain(self.links.iter().map(|link| &link.target)).filter(|_| self.is_live)
    }

    /// Its rows in the index.
    pub(crate) fn rows(&self) -> BTreeSet<AddressRow> {
        let row = |digest, is_sought| AddressRow {
            digest,
            entry: self.key,
            is_sought,
            group: self.group,
        };
        let sought = self.sought().map(|address| row(address.digest(), true));
        self.digests().map(|digest| row(digest, false)).chain(sought).collect()
    }
}
