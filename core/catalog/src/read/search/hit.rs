//! Saying through which columns and glossary terms an entry matches.

use fixedbitset::FixedBitSet;
use tributary_model::{ColumnPath, GlossaryName};

use super::matching::Matcher;
use super::query::Hit;
use super::wanted::Wanted;
use crate::data::key::Key;
use crate::data::record::Head;
use crate::data::search_document::SearchDocument;
use crate::error::{Error, Result};
use crate::index::words::{folded, words};
use crate::read::asset::links::AssetLink;
use crate::read::reader::Reader;

/// The columns whose names match the most of a query's words and patterns, if any matches.
fn columns_by_name(head: &Head, wanted: &Wanted<'_>) -> Vec<ColumnPath> {
    let count_matches = |column: &ColumnPath| {
        let name = folded(column.as_str()).replace('`', "");
        // A single letter counts only as a whole word.
        let has_stem = |stem: &&String| match stem.len() {
            0 | 1 => words(&name).any(|word| word.whole == **stem),
            _ => name.contains(*stem),
        };
        let patterns = wanted.columns.iter().filter(|pattern| pattern.matches(&name));
        patterns.count() + wanted.stems.iter().filter(has_stem).count()
    };
    let counts: Vec<usize> = head.columns.iter().map(count_matches).collect();
    let most = counts.iter().copied().max().unwrap_or(0);
    let best = head.columns.iter().zip(counts).filter(|(_, count)| most > 0 && *count == most);
    best.map(|(column, _)| column.clone()).collect()
}

impl Reader {
    /// The result for one match, with the columns and the glossary terms that made it one.
    pub(super) fn hit(
        &self,
        key: usize,
        wanted: &Wanted<'_>,
        matcher: &Matcher<'_>,
    ) -> Result<Hit> {
        let head = self.store.head(Key::at(key))?;
        let head = head.ok_or_else(|| Error::damaged("the index has an entry that is missing"))?;
        let mut hit = Hit {
            entry: self.summary(&head)?,
            matched_columns: columns_by_name(&head, wanted),
            matched_terms: Vec::new(),
        };
        if !matcher.meanings.is_clear() && hit.entry.type_id != "glossary-term" {
            self.add_terms(&mut hit, head.key, &matcher.meanings)?;
        }
        if !wanted.lookups.is_empty() {
            self.add_columns_by_aspect(&mut hit, head, wanted)?;
        }
        hit.matched_columns.sort();
        hit.matched_columns.dedup();
        hit.matched_terms.sort();
        hit.matched_terms.dedup();
        Ok(hit)
    }

    /// Adds those of some glossary terms that an entry is linked to, and the columns that have the links.
    fn add_terms(&self, hit: &mut Hit, entry: Key, terms: &FixedBitSet) -> Result<()> {
        for AssetLink { key, link, .. } in self.asset_links(entry)? {
            let gives_meaning = key.link_type.is("definition") || key.link_type.is("synonym");
            let here = usize::from(key.ends[1].0 == entry);
            let (_, column) = &key.ends[here];
            let (term, _) = key.ends[1 - here];
            if link.visible.is_some() && gives_meaning && terms.contains(term.index()) {
                if !column.is_entry() {
                    hit.matched_columns.push(column.clone());
                }
                hit.matched_terms
                    .extend(self.name_of(term)?.as_ref().and_then(GlossaryName::of_entry));
            }
        }
        Ok(())
    }

    /// Adds the columns that have an aspect which the query asks for.
    fn add_columns_by_aspect(&self, hit: &mut Hit, head: Head, wanted: &Wanted<'_>) -> Result<()> {
        let record = match self.merged(head.key, None)? {
            Some(merged) => merged.record,
            None => self.store.record(head)?,
        };
        let name = &hit.entry.name;
        let on_columns = record.layers().filter(|layer| {
            !layer.key.path.is_entry()
                && (self.rights.sees_data(name) || !self.holds_data(&layer.key))
        });
        for (key, data) in record.head.owner(self.types(), &name.group).visible(on_columns) {
            let document = SearchDocument::of_aspect(self.types(), &key, &data);
            if document.terms().any(|term| wanted.lookups.iter().any(|lookup| lookup.finds(term))) {
                hit.matched_columns.push(key.path);
            }
        }
        Ok(())
    }
}
