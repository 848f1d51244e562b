//! Finding the one entry that an address means.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tributary_model::{
    Address, AddressLink, Addressing, ColumnPath, GroupName, LinkAspects, Server, SourceName,
    Spelling, Types, default_port,
};

use super::addressed::Addressed;
use super::matching::{has_address, is_table_named};
use crate::data::key::{GroupKey, Key};
use crate::error::{Error, Result};
use crate::store::Store;

const BATCH: usize = 500;

/// Resolves addresses against one state of the store.
pub(crate) struct Finder<'a> {
    store: &'a Store,
    types: &'a Types,
    groups: HashMap<GroupKey, GroupName>,
    settings: BTreeMap<SourceName, Addressing>,
    no_settings: Addressing,
    /// The entries that may have the addresses which [`Self::prepare`] was last told of.
    candidates: HashMap<Key, Addressed>,
    by_digest: HashMap<i64, Vec<Key>>,
    /// For each of those that was renamed, its live successor.
    renamed: HashMap<Key, Key>,
    /// The entries that a write has at hand, so that they need not be read back.
    remembered: HashMap<Key, Addressed>,
}

/// What became of the search for an address.
pub(crate) enum Target<'f> {
    Found(Key),
    /// Several entries have it.
    Ambiguous(Vec<&'f Addressed>),
    /// It names no port, and these sources are on different servers of its host.
    AmbiguousServer(BTreeSet<SourceName>),
    Missing,
}

/// A link that an entry declares by address, or the `same-as` link of a describer.
pub(crate) struct Resolved<'f> {
    pub(crate) link: AddressLink,
    pub(crate) target: Target<'f>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(store: &'a Store, types: &'a Types) -> Result<Self> {
        Ok(Self {
            store,
            types,
            groups: store.groups()?.into_iter().map(|group| (group.key, group.name)).collect(),
            settings: store.addressing()?,
            no_settings: Addressing::default(),
            candidates: HashMap::new(),
            by_digest: HashMap::new(),
            renamed: HashMap::new(),
            remembered: HashMap::new(),
        })
    }

    /// The groups whose sources have a `describes`.
    pub(crate) fn describing_groups(&self) -> Vec<GroupKey> {
        let describes = |name: &GroupName| self.settings_of(name).describes.is_some();
        self.groups.iter().filter(|(_, name)| describes(name)).map(|(key, _)| *key).collect()
    }

    pub(super) fn settings_of(&self, group: &GroupName) -> &Addressing {
        group.source().and_then(|source| self.settings.get(&source)).unwrap_or(&self.no_settings)
    }

    /// Whether some source is known to be on this server.
    pub(super) fn is_a_source(&self, server: &Server) -> bool {
        let mut known =
            self.settings.values().flat_map(|one| one.servers.iter().chain(&one.aliases));
        known.any(|own| own.may_be(server))
    }

    /// Reads those of some entries that have any part in addresses.
    pub(crate) fn read(&self, keys: &[Key]) -> Result<Vec<Addressed>> {
        let mut all = Vec::new();
        for batch in keys.chunks(BATCH) {
            self.store.each_record(batch, Some(&Addressed::aspect_types()), |record| {
                let group = self.groups.get(&record.head.group);
                let group = group.ok_or_else(|| Error::damaged("an entry has no group"))?;
                all.extend(Addressed::of(self.types, group, &record));
                Ok::<_, Error>(())
            })?;
        }
        Ok(all)
    }

    /// Takes entries as they have just been stored.
    pub(crate) fn remember(&mut self, entries: impl Iterator<Item = Addressed>) {
        self.remembered.extend(entries.map(|entry| (entry.key, entry)));
    }

    /// As [`Self::read`], but those that were remembered are handed over and not read.
    pub(crate) fn take(&mut self, keys: &[Key]) -> Result<Vec<Addressed>> {
        let (known, others): (Vec<Key>, Vec<Key>) =
            keys.iter().partition(|key| self.remembered.contains_key(key));
        let mut all = self.read(&others)?;
        all.extend(known.iter().filter_map(|key| self.remembered.remove(key)));
        all.sort_by_key(|entry| entry.key);
        Ok(all)
    }

    /// Loads all that [`Self::resolve`] needs for these entries.
    pub(crate) fn prepare(&mut self, seekers: &[Addressed]) -> Result<()> {
        let mut digests = BTreeSet::new();
        for seeker in seekers {
            digests.extend(seeker.sought().map(Address::digest));
            if self.settings_of(&seeker.name.group).describes.is_some() {
                digests.extend(seeker.addresses.iter().map(Address::digest));
            }
        }
        self.load(&Vec::from_iter(digests))
    }

    /// The one entry that has an address, for someone who is no source and describes none.
    pub(crate) fn find(&mut self, address: &Address) -> Result<Option<Key>> {
        self.load(&[address.digest()])?;
        let settings = &self.no_settings;
        Ok(match self.target_of(settings, address) {
            Target::Found(key) => Some(key),
            Target::Ambiguous(_) | Target::AmbiguousServer(_) | Target::Missing => None,
        })
    }

    /// Loads the entries that may have addresses with these digests.
    fn load(&mut self, digests: &[i64]) -> Result<()> {
        let rows = self.store.address_rows(digests)?;
        self.by_digest.clear();
        for row in rows.iter().filter(|row| !row.is_sought) {
            self.by_digest.entry(row.digest).or_default().push(row.entry);
        }
        let keys: BTreeSet<Key> = self.by_digest.values().flatten().copied().collect();
        let candidates = self.read(&Vec::from_iter(keys))?;
        self.renamed.clear();
        for candidate in &candidates {
            let successor = self.live_successor(candidate.successor)?;
            self.renamed.extend(successor.map(|successor| (candidate.key, successor)));
        }
        self.candidates = candidates.into_iter().map(|one| (one.key, one)).collect();
        Ok(())
    }

    /// Follows renames from an entry's successor on, to the entry that is live.
    fn live_successor(&self, mut next: Option<Key>) -> Result<Option<Key>> {
        let mut visited = BTreeSet::new();
        while let Some(key) = next.filter(|key| visited.insert(*key))
            && let Some(head) = self.store.head(key)?
        {
            if head.is_live() {
                return Ok(Some(key));
            }
            next = head.successor;
        }
        Ok(None)
    }

    /// Each link that an entry makes by address, with what that address means.
    pub(crate) fn resolve(&self, seeker: &Addressed) -> Vec<Resolved<'_>> {
        if !seeker.is_live {
            return Vec::new();
        }
        let settings = self.settings_of(&seeker.name.group);
        let resolve = |link: &AddressLink| Resolved {
            target: self.target_of(settings, &link.target),
            link: link.clone(),
        };
        self.same_as(seeker).into_iter().chain(seeker.links.iter().map(resolve)).collect()
    }

    /// What an address means to a source with these settings.
    fn target_of(&self, settings: &Addressing, address: &Address) -> Target<'_> {
        let having = self.having(settings, address);
        let rivals = self.rival_sources(address);
        if rivals.is_empty() {
            return self.choose(settings, having);
        }
        // That only one of the servers has the table just now does not make it the one that is meant.
        if !rivals.iter().any(|source| settings.is_describer_of(source)) {
            return Target::AmbiguousServer(rivals);
        }
        let is_described = |(entry, _): &(&Addressed, Spelling)| {
            entry.name.group.source().is_some_and(|source| settings.is_describer_of(&source))
        };
        self.choose(settings, having.into_iter().filter(is_described).collect())
    }

    /// The sources that an address with no port could mean, if they are not all on one server.
    fn rival_sources(&self, address: &Address) -> BTreeSet<SourceName> {
        let Address::OnServer { system, server, names } = address else { return BTreeSet::new() };
        let mut sources = BTreeSet::new();
        let mut ports = BTreeSet::new();
        for (source, settings) in self.settings.iter().filter(|_| server.port().is_none()) {
            let is_database =
                |own: &String| names.first().is_none_or(|it| it.eq_ignore_ascii_case(own));
            // A connection to MySQL reads the server's other databases too.
            let may_have_it =
                system != "postgresql" || settings.database.as_ref().is_none_or(is_database);
            let own =
                settings.servers.iter().chain(&settings.aliases).find(|own| own.may_be(server));
            if let Some(own) =
                own.filter(|_| may_have_it && settings.system.as_ref() == Some(system))
            {
                sources.insert(source.clone());
                ports.insert(own.port().or(default_port(system)));
            }
        }
        if ports.len() > 1 { sources } else { BTreeSet::new() }
    }

    /// Whether a source has begun its first sync.
    pub(super) fn is_stored(&self, source: &SourceName) -> bool {
        self.groups.values().any(|group| group.source().as_ref() == Some(source))
    }

    /// The link to the table that an entry describes. There is none if it need not describe any.
    fn same_as(&self, seeker: &Addressed) -> Option<Resolved<'_>> {
        let settings = self.settings_of(&seeker.name.group);
        let is_described = |(table, _): &(&Addressed, Spelling)| {
            let source = table.name.group.source();
            table.is_table && source.is_some_and(|source| settings.is_describer_of(&source))
        };
        let link = |address: &Address, target| Resolved {
            link: AddressLink {
                link_type: "same-as".into(),
                column: ColumnPath::default(),
                target: address.clone(),
                target_column: ColumnPath::default(),
                aspects: LinkAspects::new(),
            },
            target,
        };
        let addresses = || seeker.addresses.iter().filter(|_| seeker.is_table);
        for address in addresses() {
            let tables = self.having(settings, address).into_iter().filter(is_described).collect();
            match self.choose(settings, tables) {
                Target::Missing => {}
                target => return Some(link(address, target)),
            }
        }
        // Most of a metastore's tables are in no other catalog, so a lone location is not missed.
        // Without a `describes`, a name is missed only if some source could be meant.
        let is_missed = |address: &&Address| match address {
            Address::Uuid(_) | Address::Table(_) if settings.describes.is_some() => true,
            Address::Table(names) => !self.namesakes(seeker, names).is_empty(),
            _ => false,
        };
        addresses().find(is_missed).map(|address| link(address, Target::Missing))
    }

    /// The live and removed entries whose addresses have the digest of this one.
    pub(super) fn candidates(&self, digest: i64) -> impl Iterator<Item = &Addressed> {
        let keys = self.by_digest.get(&digest).into_iter().flatten();
        keys.filter_map(|key| self.candidates.get(key))
    }

    /// The live and removed entries that have an address, as a source with these settings means it.
    fn having(&self, seeker: &Addressing, address: &Address) -> Vec<(&Addressed, Spelling)> {
        let describes = seeker.describes.as_ref();
        let agreement = |candidate: &Addressed| {
            let settings = self.settings_of(&candidate.name.group);
            match address {
                Address::Table(names) => is_table_named(candidate, settings, describes?, names),
                _ => has_address(candidate, settings, address),
            }
        };
        let all = self.candidates(address.digest());
        all.filter_map(|candidate| Some((candidate, agreement(candidate)?))).collect()
    }

    /// Which of the entries that have an address is meant. Nothing is guessed between equals.
    fn choose<'f>(
        &self,
        seeker: &Addressing,
        mut having: Vec<(&'f Addressed, Spelling)>,
    ) -> Target<'f> {
        let describes = |settings: &Addressing, table: &Addressed| {
            table.name.group.source().is_some_and(|source| settings.is_describer_of(&source))
        };
        // A removed entry ranks too, so that a link does not pass to a worse match when its target goes.
        let rank = |(entry, spelling): &(&Addressed, Spelling)| {
            let has_successor = self.renamed.contains_key(&entry.key);
            (describes(seeker, entry), *spelling, entry.is_live, has_successor)
        };
        let best = having.iter().map(rank).max();
        having.retain(|one| Some(rank(one)) == best);
        // A describer and its table are one, and the address means the table.
        let is_describer = |entry: &Addressed| {
            let settings = self.settings_of(&entry.name.group);
            having.iter().any(|(other, _)| describes(settings, other))
        };
        let mut targets = BTreeMap::new();
        for (entry, _) in having.iter().filter(|(entry, _)| !is_describer(entry)) {
            let live = if entry.is_live { Some(&entry.key) } else { self.renamed.get(&entry.key) };
            targets.extend(live.map(|key| (*key, *entry)));
        }
        match Vec::from_iter(targets.keys().copied())[..] {
            [] => Target::Missing,
            [only] => Target::Found(only),
            _ => Target::Ambiguous(targets.into_values().collect()),
        }
    }
}

impl Resolved<'_> {
    pub(crate) fn found(&self) -> Option<Key> {
        if let Target::Found(key) = self.target { Some(key) } else { None }
    }
}
