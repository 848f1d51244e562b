//! Search. A query becomes look-ups in the index, each of which gives a set of keys; so logic,
//! counts and ranking never read an entry that is not on the page.

mod condition;
mod hit;
mod interpreter;
mod matching;
mod period;
pub(crate) mod query;
mod question;
mod ranking;
mod stored;
mod syntax;
mod values;
mod wanted;

use tributary_model::GroupName;

use super::reader::Reader;
use super::sweep::Selection;
use crate::data::clock::now;
use crate::error::Result;
use interpreter::Meanings;
use query::{Counts, Cursor, Dialect, Facets, Query, Results};
use wanted::Wanted;

impl Reader {
    fn understand(
        &self,
        text: &str,
        dialect: Option<Dialect>,
    ) -> Result<(syntax::Tree<condition::Condition>, Dialect)> {
        let (tree, dialect) = syntax::parse(text, dialect)?;
        let tree = self
            .among_types(|types| Meanings { types, dialect, now: now() }.of(&tree, false))
            .map_err(|fault| fault.within(text))?;
        Ok((tree, dialect))
    }

    /// All the live entries, or those of a group, that match every word and condition of a query.
    pub fn select(&self, group: Option<&GroupName>, query: Option<&str>) -> Result<Selection> {
        group.map(|group| self.group_named(group)).transpose()?;
        let mut matcher = matching::Matcher::new(self)?;
        let within = matcher.of_classes(|class| group.is_none_or(|group| class.group == group));
        let Some(text) = query else { return Ok(Selection(within)) };
        let (tree, _) = self.understand(text, Some(Dialect::Keyword))?;
        matcher.find(&tree, &within, false).map(Selection)
    }

    /// Finds live entries.
    pub fn search(&self, query: &Query<'_>) -> Result<Results> {
        self.find(self.understand(query.text, query.dialect)?, query, Facets::default())
    }

    /// The same among those with some facets, where a blank query finds all. Each kind of count
    /// passes over its own facet, so that it says what another choice would give.
    pub fn browse(&self, query: &Query<'_>, facets: Facets<'_>) -> Result<Results> {
        let understood = match query.text.trim() {
            "" => (syntax::Tree::All(Vec::new()), Dialect::Keyword),
            _ => self.understand(query.text, query.dialect)?,
        };
        self.find(understood, query, facets)
    }

    fn find(
        &self,
        (tree, dialect): (syntax::Tree<condition::Condition>, Dialect),
        query: &Query<'_>,
        facets: Facets<'_>,
    ) -> Result<Results> {
        let mut matcher = matching::Matcher::new(self)?;
        matcher.rarities.extend(query.after.iter().flat_map(|after| after.rarities.clone()));
        let within = matcher.of_classes(|class| {
            query.project.is_none_or(|project| class.group.home().project() == project)
        });
        let mut found = matcher.find(&tree, &within, true)?;

        let mut counts = Counts::default();
        for class in &matcher.classes {
            let count = class.entries.iter().filter(|key| found.contains(**key as usize)).count();
            let names = [class.group.short(), class.entry_type.name.id(), &class.system];
            let chosen = [facets.source, facets.entry_type, facets.system];
            let misses = |at: &usize| !chosen[*at].is_empty() && chosen[*at] != names[*at];
            let kinds = [&mut counts.sources, &mut counts.types, &mut counts.systems];
            for (at, counted) in kinds.into_iter().enumerate() {
                if count > 0 && !names[at].is_empty() && (0..3).filter(misses).all(|it| it == at) {
                    *counted.entry(names[at].into()).or_default() += count;
                }
            }
            if (0..3).any(|at| misses(&at)) {
                class.entries.iter().for_each(|key| found.remove(*key as usize));
            }
        }
        let (mut wanted, end, total_size) =
            (Wanted::default(), query.offset.saturating_add(query.limit), found.count_ones(..));
        wanted.add(&tree);
        let (scores, after) =
            (std::mem::take(&mut matcher.scores), query.after.as_ref().map(|after| after.last));
        let mut page =
            self.rank(scores, &found, &wanted, query.order, after, end.saturating_add(1))?;
        let more = page.len() > end;
        page.truncate(end);
        let results = page
            .iter()
            .skip(query.offset)
            .map(|(.., key)| self.hit(*key, &wanted, &matcher))
            .collect::<Result<_>>()?;
        let next =
            page.pop().filter(|_| more).map(|last| Cursor { last, rarities: matcher.rarities });
        Ok(Results { results, more, next, total_size, counts, dialect })
    }
}
