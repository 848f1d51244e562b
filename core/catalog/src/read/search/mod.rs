//! Search. A query becomes look-ups in the index, each of which gives a set of keys; so logic,
//! counts and ranking never read an entry that is not on the page.

mod assets;
mod condition;
mod hit;
mod interpreter;
mod matching;
mod period;
pub(crate) mod query;
mod question;
mod ranking;
mod scoring;
mod stored;
mod syntax;
#[cfg(test)]
mod tests;
mod values;
mod wanted;

use std::collections::HashSet;

use fixedbitset::FixedBitSet;
use tributary_model::GroupName;

use super::reader::Reader;
use super::sweep::Selection;
use crate::data::clock::now;
use crate::error::Result;
use interpreter::Interpreter;
use matching::Matcher;
use query::{Counts, Cursor, Dialect, Facets, Query, Results};
use wanted::Wanted;

/// Counts the matches by source, type and system, and removes those that lack a chosen facet. An
/// asset has the facets of each of its entries, and counts once under each.
fn apply_facets(matcher: &Matcher<'_>, facets: Facets<'_>, found: &mut FixedBitSet) -> Counts {
    let mut counts = Counts::default();
    let mut entries = matcher.assets.with_describers(found);
    let table_by_member = matcher.assets.table_by_member();
    let mut counted: [HashSet<(&str, usize)>; 3] = Default::default();
    for class in &matcher.classes {
        let source = class.group.short();
        let entry_type = class.entry_type.name.id();
        let fits = |chosen: &str, own: &str| chosen.is_empty() || chosen == own;
        let fits_source = fits(facets.source, source);
        let fits_type = fits(facets.entry_type, entry_type);
        let fits_system = fits(facets.system, &class.system);

        let matches =
            class.entries.iter().map(|key| *key as usize).filter(|key| entries.contains(*key));
        let tables: Vec<usize> =
            matches.clone().filter_map(|key| table_by_member.get(&key).copied()).collect();
        let alone = matches.count() - tables.len();
        let tallies = [
            (&mut counts.sources, source, fits_type && fits_system),
            (&mut counts.types, entry_type, fits_source && fits_system),
            (&mut counts.systems, &class.system, fits_source && fits_type),
        ];
        for ((tally, name, fits_the_others), counted) in tallies.into_iter().zip(&mut counted) {
            if alone + tables.len() > 0 && !name.is_empty() && fits_the_others {
                let new = tables.iter().filter(|table| counted.insert((name, **table))).count();
                *tally.entry(name.into()).or_default() += alone + new;
            }
        }
        if !(fits_source && fits_type && fits_system) {
            class.entries.iter().for_each(|key| entries.remove(*key as usize));
        }
    }
    *found = matcher.assets.tables(entries);
    counts
}

impl Reader {
    /// Parses a query, and turns its items into conditions.
    fn interpret(
        &self,
        text: &str,
        dialect: Option<Dialect>,
    ) -> Result<(syntax::Tree<condition::Condition>, Dialect)> {
        let (tree, dialect) = syntax::parse(text, dialect)?;
        let tree = self
            .among_types(|types| {
                Interpreter { types, dialect, now: now() }.conditions(&tree, false)
            })
            .map_err(|error| error.within(text))?;
        Ok((tree, dialect))
    }

    /// All the live entries, or those of a group, that match every word and condition of a query.
    pub fn select(&self, group: Option<&GroupName>, query: Option<&str>) -> Result<Selection> {
        group.map(|group| self.group_named(group)).transpose()?;
        let mut matcher = Matcher::new(self)?;
        let within = matcher.of_classes(|class| group.is_none_or(|group| class.group == group));
        let Some(text) = query else { return Ok(Selection(within)) };
        let (tree, _) = self.interpret(text, Some(Dialect::Keyword))?;
        let found = matcher.find(&tree, &matcher.assets.tables(within.clone()), false)?;
        Ok(Selection(match group {
            Some(_) => &matcher.assets.with_describers(&found) & &within,
            None => found,
        }))
    }

    /// Finds live entries.
    pub fn search(&self, query: &Query<'_>) -> Result<Results> {
        self.find(self.interpret(query.text, query.dialect)?, query, Facets::default())
    }

    /// As [`Self::search`], but narrowed to some facets, and a blank query finds everything. Each
    /// kind of count ignores its own facet, so that it shows what another choice would find.
    pub fn browse(&self, query: &Query<'_>, facets: Facets<'_>) -> Result<Results> {
        let understood = match query.text.trim() {
            "" => (syntax::Tree::All(Vec::new()), Dialect::Keyword),
            _ => self.interpret(query.text, query.dialect)?,
        };
        self.find(understood, query, facets)
    }

    fn find(
        &self,
        (tree, dialect): (syntax::Tree<condition::Condition>, Dialect),
        query: &Query<'_>,
        facets: Facets<'_>,
    ) -> Result<Results> {
        let mut matcher = Matcher::new(self)?;
        matcher.rarities.extend(query.after.iter().flat_map(|after| after.rarities.clone()));
        let within = matcher.of_classes(|class| {
            query.project.is_none_or(|project| class.group.home().project() == project)
        });
        let mut found = matcher.find(&tree, &matcher.assets.tables(within), true)?;

        let counts = apply_facets(&matcher, facets, &mut found);
        let total_size = found.count_ones(..);
        let end = query.offset.saturating_add(query.limit);
        let mut wanted = Wanted::default();
        wanted.add(&tree);
        let scores = std::mem::take(&mut matcher.scores);
        let after = query.after.as_ref().map(|after| after.last);
        let mut page =
            self.rank(scores, &found, &wanted, query.order, after, end.saturating_add(1))?;
        let more = page.len() > end;
        page.truncate(end);
        let results = page
            .iter()
            .skip(query.offset)
            .map(|position| self.hit(position.key, &wanted, &matcher))
            .collect::<Result<_>>()?;
        let next =
            page.pop().filter(|_| more).map(|last| Cursor { last, rarities: matcher.rarities });
        Ok(Results { results, more, next, total_size, counts, dialect })
    }
}
