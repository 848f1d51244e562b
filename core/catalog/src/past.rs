//! Reading the change log and the reports of runs.

use std::collections::BTreeMap;

use tributary_model::{EntryName, GlossaryKind, GlossaryName, GroupName, SourceName};

use crate::access::Verb;
use crate::access::{READ, READ_RUNS};
use crate::change::{Change, Detail, Resource};
use crate::curate::source_group;
use crate::error::{Error, Result};
use crate::run::{RunReport, RunStatus};
use crate::store::ChangesOf;
use crate::{Found, Permission, Reader};

impl Reader {
    /// The latest changes to a source, or to an entry and its links under all its names; newest first.
    /// A glossary's include those to its categories and terms.
    /// A column's are the parts of its table's changes that are about it, under all its names.
    pub fn history(&self, of: &Found, limit: u32) -> Result<Vec<Change>> {
        let mut column = match of {
            Found::Entry(_, column) if !column.is_entry() => column.clone(),
            _ => return self.whole_history(of, limit),
        };
        let mut changes = self.whole_history(of, u32::MAX)?;
        changes.retain_mut(|Change { detail: Detail { diff, .. }, .. }| {
            let is_about_it = diff.narrow(&column);
            if let Some(old) = diff.columns.iter().find_map(|one| one.previous_name.clone()) {
                column = old;
            }
            is_about_it
        });
        changes.truncate(limit as usize);
        Ok(changes)
    }

    fn whole_history(&self, of: &Found, limit: u32) -> Result<Vec<Change>> {
        let mut queue = vec![match of {
            Found::Group(name) => ChangesOf::Group(self.group_named(name)?.key),
            Found::Entry(name, _) => ChangesOf::Entry(self.head_named(name)?.key, i64::MAX),
        }];
        let mut found = match of {
            Found::Entry(name, _) => self.changes_to_parts(name, limit)?,
            Found::Group(_) => BTreeMap::new(),
        };
        while let Some(next) = queue.pop() {
            for (change, other) in self.store.changes(next, limit)? {
                if let (ChangesOf::Entry(key, _), Some(earlier), Resource::Entry) =
                    (next, other, change.detail.resource)
                    && earlier != key
                    && !found.contains_key(&change.sequence)
                {
                    queue.push(ChangesOf::Entry(earlier, change.sequence));
                }
                found.insert(change.sequence, change);
            }
        }
        let is_seen = |Change { detail, .. }: &Change| match detail.resource {
            Resource::IamPolicy => {
                self.rights.may(Permission::EntryGroups(Verb::GetIamPolicy), &detail.name)
            }
            _ => self.rights.sees_change(detail),
        };
        Ok(found.into_values().rev().filter(is_seen).take(limit as usize).collect())
    }

    /// If the entry is a glossary, the latest changes to what it holds or held, by sequence number.
    /// They are found by name, since a part that was deleted has no row.
    fn changes_to_parts(&self, entry: &EntryName, limit: u32) -> Result<BTreeMap<i64, Change>> {
        let mut found = BTreeMap::new();
        if GlossaryName::of_entry(entry).is_some_and(|name| name.kind() == GlossaryKind::Glossary) {
            let prefix = format!("{entry}/");
            self.store.each_change_in(self.head_named(entry)?.group, |change| {
                if change.detail.name.starts_with(&prefix) {
                    found.insert(change.sequence, change);
                }
                found.len() < limit as usize
            })?;
        }
        Ok(found)
    }

    /// Visits in order those of a run's changes that the caller may see.
    pub fn each_change_of_run<E: From<Error>>(
        &self,
        run: i64,
        mut visit: impl FnMut(Change) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        if !self.rights.may_anywhere(READ) {
            let source = self.run(run)?.source;
            self.rights.require(READ, &source_group(&self.store, &source)?.name)?;
        }
        self.store.each_change_of_run(run, |change| {
            if self.rights.sees_change(&change.detail) { visit(change) } else { Ok(()) }
        })
    }

    /// The sequence number of the latest change, which is how many there have been.
    pub fn last_sequence(&self) -> Result<i64> {
        self.store.last_sequence()
    }

    /// The group that a source has in the catalog, whoever may read it.
    pub fn group_of(&self, source: &SourceName) -> Option<&GroupName> {
        self.groups
            .iter()
            .map(|group| &group.name)
            .find(|name| name.source().as_ref() == Some(source))
    }

    /// The name that a source was renamed to, unless another source has taken its old name since.
    pub fn renamed_source(&self, old: &SourceName) -> Result<Option<SourceName>> {
        let mut renames = self.store.former_names()?.into_iter();
        Ok(renames.find(|(former, _)| former == old).map(|(_, now)| now))
    }

    /// The latest runs of one source or of all, newest first. With `before`, those before that one.
    pub fn runs(
        &self,
        source: Option<&SourceName>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<RunReport>> {
        let groups = match source {
            Some(source) => self
                .allow_runs(source)
                .and_then(|()| source_group(&self.store, source))
                .map(|group| vec![group.key])?,
            None => self
                .groups
                .iter()
                .filter(|group| self.rights.may(READ_RUNS, &group.name))
                .map(|group| group.key)
                .collect(),
        };
        let mut runs = Vec::new();
        for group in groups {
            runs.extend(self.store.runs(group, before.unwrap_or(i64::MAX), limit)?);
        }
        runs.sort_by_key(|run| std::cmp::Reverse(run.id));
        Ok(runs.into_iter().take(limit as usize).map(|run| self.checked(run)).collect())
    }

    /// A source's latest run that succeeded, in whole or in part.
    pub fn last_good_run(&self, source: &SourceName) -> Result<Option<RunReport>> {
        self.allow_runs(source)?;
        self.store.last_good_run(source_group(&self.store, source)?.key)
    }

    /// One run's report.
    pub fn run(&self, id: i64) -> Result<RunReport> {
        let run = self.store.run(id)?.filter(|run| self.allow_runs(&run.source).is_ok());
        Ok(self.checked(run.ok_or_else(|| Error::NotFound(format!("there is no run {id}")))?))
    }

    fn allow_runs(&self, source: &SourceName) -> Result<()> {
        match self.group_of(source) {
            Some(group) if self.rights.may(READ_RUNS, group) => Ok(()),
            Some(group) if self.rights.sees_group(group) => self.rights.require(READ_RUNS, group),
            _ => self.rights.require_anywhere(READ_RUNS),
        }
    }

    /// A run whose process died could not say so.
    fn checked(&self, run: RunReport) -> RunReport {
        if run.status != RunStatus::Running || self.catalog.is_busy(&run.source).unwrap_or(true) {
            return run;
        }
        // It may have ended since this snapshot was taken.
        let latest = self.catalog.read().and_then(|reader| reader.store.run(run.id)).ok().flatten();
        latest
            .filter(|run| run.status != RunStatus::Running)
            .unwrap_or(RunReport { status: RunStatus::Interrupted, ..run })
    }
}
