//! Reading the links by address that do not show, for a run's report and for an entry's page.

use std::collections::{BTreeSet, HashMap};

use tributary_model::{Address, GroupKind};

use super::reader::Reader;
use crate::addresses::addressed::Addressed;
use crate::addresses::finder::{Finder, Resolved};
use crate::data::key::Key;
use crate::data::run::RunReport;
use crate::data::unresolved::UnresolvedLink;
use crate::error::Result;
use crate::store::groups::source_group;

/// A run's report names this many, and counts the rest.
const NAMED: usize = 100;

impl Reader {
    /// Whether the caller may read all that an address could mean.
    pub(super) fn sees_every_source(&self) -> bool {
        let mut holders =
            self.groups.iter().filter(|group| group.name.kind() != GroupKind::Glossaries);
        holders.all(|group| self.rights.sees_group(&group.name))
    }

    /// Counts and names in a report the unresolved links that its source has now.
    pub(crate) fn count_unresolved(&self, report: &mut RunReport) -> Result<()> {
        let group = source_group(&self.store, &report.source)?.key;
        let missing = self.store.unresolved(group)?;
        let mut invalid = Vec::new();
        for (key, link) in self.store.problems_across(group)? {
            let declarers = link.claims.iter().filter(|claim| claim.by_address);
            invalid.extend(declarers.map(|claim| key.ends[claim.end].0));
        }
        let places = self.store.groups_and_ids(&invalid)?;
        let own: BTreeSet<Key> = places.iter().filter(|it| it.1 == group).map(|it| it.0).collect();
        invalid.retain(|entry| own.contains(entry));
        report.links.unresolved =
            missing.iter().map(|(_, count)| count).sum::<u64>() + invalid.len() as u64;
        let entries: BTreeSet<Key> = missing.iter().map(|(entry, _)| *entry).chain(own).collect();
        report.unresolved =
            self.unresolved_links(&Vec::from_iter(entries.into_iter().take(NAMED)))?;
        report.unresolved.truncate(NAMED);
        Ok(())
    }

    /// The unresolved links of some entries, as far as the caller may know of them.
    pub(super) fn unresolved_links(&self, entries: &[Key]) -> Result<Vec<UnresolvedLink>> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let mut finder = Finder::new(&self.store, self.types())?;
        let mut seekers = finder.read(entries)?;
        seekers.sort_by(|a, b| a.name.cmp(&b.name));
        finder.prepare(&seekers)?;
        let sees_all = self.sees_every_source();
        let mut all = Vec::new();
        for seeker in &seekers {
            let mut resolved = finder.resolve(seeker);
            if seeker.name.group.kind() == GroupKind::Jobs {
                self.drop_other_names(seeker.key, &mut resolved)?;
            }
            for one in resolved {
                let target = one.found().map(|key| self.name_of(key)).transpose()?.flatten();
                if target.is_some_and(|target| self.rights.sees(&target)) {
                    all.extend(self.invalid_link(seeker, &one)?);
                } else if sees_all {
                    all.extend(finder.explain(seeker, &one));
                } else if !one.link.link_type.is("same-as") {
                    // A hidden target and a missing one must look alike.
                    all.push(UnresolvedLink::new(&seeker.name, &one.link));
                }
            }
        }
        Ok(all)
    }

    /// Leaves one link for each of a job's datasets that the caller finds under none of its names.
    /// That is the link to a table's name if there is one, as an alias could settle it.
    fn drop_other_names(&self, job: Key, resolved: &mut Vec<Resolved<'_>>) -> Result<()> {
        let found = self.readable_targets(resolved)?;
        let mut missing = BTreeSet::new();
        for (_, job) in self.store.job_graphs(&[job])? {
            for (role, address, dataset) in job.graph.datasets() {
                let names = || [address].into_iter().chain(&dataset.symlinks);
                if !names().any(|name| found.contains_key(name)) {
                    let on_server = names().find(|name| matches!(name, Address::OnServer { .. }));
                    missing.insert((role.link_type(), on_server.unwrap_or(address).clone()));
                }
            }
        }
        resolved
            .retain(|one| missing.contains(&(one.link.link_type.id(), one.link.target.clone())));
        Ok(())
    }

    /// The entry at each address that was found, if the caller may read it.
    pub(super) fn readable_targets(&self, links: &[Resolved<'_>]) -> Result<HashMap<Address, Key>> {
        self.cache_names(links.iter().filter_map(Resolved::found))?;
        let mut targets = HashMap::new();
        for one in links {
            if let Some(key) = one.found()
                && self.name_of(key)?.is_some_and(|name| self.rights.sees(&name))
            {
                targets.insert(one.link.target.clone(), key);
            }
        }
        Ok(targets)
    }

    /// A link that has its target, if it breaks a rule of its type.
    fn invalid_link(
        &self,
        seeker: &Addressed,
        one: &Resolved<'_>,
    ) -> Result<Option<UnresolvedLink>> {
        let Some(target) = one.found() else { return Ok(None) };
        let ends =
            [(seeker.key, one.link.column.clone()), (target, one.link.target_column.clone())];
        let mut links = self.store.links_between(seeker.key, target)?;
        links.extend(self.store.links_between(target, seeker.key)?);
        links.retain(|(key, _)| {
            key.link_type == one.link.link_type && ends.iter().all(|end| key.ends.contains(end))
        });
        let problem = links.into_iter().find_map(|(_, link)| link.problem);
        Ok(problem.map(|problem| UnresolvedLink {
            reason: format!("it is invalid: {problem}"),
            ..UnresolvedLink::new(&seeker.name, &one.link)
        }))
    }
}
