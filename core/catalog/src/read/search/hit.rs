//! Saying through which columns and glossary terms an entry matches.

use tributary_model::{ColumnPath, GlossaryName};

use super::matching::Matcher;
use super::query::Hit;
use super::wanted::Wanted;
use crate::data::key::Key;
use crate::data::search_document::SearchDocument;
use crate::error::{Error, Result};
use crate::index::words::{folded, words};
use crate::read::reader::Reader;

impl Reader {
    /// The result for one match, with the columns and the glossary terms that made it one.
    pub(super) fn hit(
        &self,
        key: usize,
        wanted: &Wanted<'_>,
        matcher: &Matcher<'_>,
    ) -> Result<Hit> {
        let head = self
            .store
            .head(Key::at(key))?
            .ok_or_else(|| Error::damaged("the index has an entry that is missing"))?;
        let entry = self.summary(&head)?;
        let fit = |column: &ColumnPath| {
            let name = folded(column.as_str()).replace('`', "");
            let patterns = wanted.columns.iter().filter(|pattern| pattern.matches(&name));
            patterns.count()
                + wanted
                    .stems
                    .iter()
                    .map(String::as_str)
                    .filter(|stem| stem.len() > 1 || words(&name).any(|word| word.whole == *stem))
                    .filter(|text| name.contains(text))
                    .count()
        };
        let fits: Vec<usize> = head.columns.iter().map(fit).collect();
        let best = fits.iter().max().filter(|best| **best > 0);
        let fittest = head.columns.iter().zip(&fits).filter(|(_, fit)| Some(*fit) == best);
        let mut matched_columns: Vec<ColumnPath> =
            fittest.map(|(column, _)| column.clone()).collect();
        let mut matched_terms = Vec::new();
        let links = if matcher.meanings.is_clear() || entry.type_id == "glossary-term" {
            Vec::new()
        } else {
            self.store.links_of(head.key)?
        };
        for (link, _) in links.iter().filter(|(key, link)| {
            link.visible.is_some()
                && ["definition", "synonym"].iter().any(|id| key.link_type.is(id))
        }) {
            let here = usize::from(link.ends[1].0 == head.key);
            let (_, column) = &link.ends[here];
            let (other, _) = link.ends[1 - here].clone();
            if matcher.meanings.contains(other.index()) {
                matched_columns.extend((!column.is_entry()).then(|| column.clone()));
                matched_terms
                    .extend(self.name_of(other)?.as_ref().and_then(GlossaryName::of_entry));
            }
        }
        if !wanted.lookups.is_empty() {
            let record = self.store.record(head)?;
            let on_columns = record.layers().filter(|layer| {
                !layer.key.path.is_entry()
                    && (self.rights.sees_data(&entry.name) || !self.holds_data(&layer.key))
            });
            for (key, data) in
                record.head.owner(self.types(), &entry.name.group).visible(on_columns)
            {
                let document = SearchDocument::of_aspect(self.types(), &key, &data);
                let matches = document
                    .terms()
                    .any(|term| wanted.lookups.iter().any(|lookup| lookup.finds(term)));
                matched_columns.extend(matches.then_some(key.path));
            }
        }
        matched_columns.sort();
        matched_columns.dedup();
        matched_terms.sort();
        matched_terms.dedup();
        Ok(Hit { entry, matched_columns, matched_terms })
    }
}
