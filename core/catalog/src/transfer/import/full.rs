//! What a full import removes: all in its scope that its files omit.

use tributary_model::GlossaryKind;
use tributary_model::limits::is_mass_deletion;

use super::importer::Importer;
use crate::data::key::Key;
use crate::data::record::Head;
use crate::error::{Error, Result};
use crate::read::glossary::parts;

const BATCH: usize = 500;

impl Importer<'_> {
    /// They are removed as a sync removes entries, so what people attached is back if they are.
    pub(super) fn remove_omitted_entries(&mut self) -> Result<()> {
        let scope = &self.import.scope;
        let mut in_scope = 0;
        let mut omitted = Vec::<Key>::new();
        let mut judge = |head: Head| {
            if head.is_live() && !head.declared {
                in_scope += 1;
                omitted.extend((!self.entries.contains_key(&head.key)).then_some(head.key));
            }
        };
        for group in &scope.entry_groups {
            self.store.each_page(self.draft.group(group)?, "", |page| {
                page.into_iter()
                    .filter(|head| scope.has_entry_type(&head.entry_type))
                    .for_each(&mut judge);
                Ok::<_, Error>(())
            })?;
        }
        for glossary in &scope.glossaries {
            let held = parts(self.store, glossary)?
                .into_iter()
                .filter(|(name, _)| name.kind() != GlossaryKind::Glossary);
            held.for_each(|(_, head)| judge(head));
        }
        let count = omitted.len() as u64;
        let before = u64::saturating_sub(in_scope, self.report.created_entries);
        if is_mass_deletion(count, before) && !self.import.allow_mass_delete {
            return Err(Error::Conflict(format!(
                "this import would remove {count} of the {before} entries in its scope, so nothing was imported. If they are really gone, add --allow-mass-delete"
            )));
        }
        for batch in omitted.chunks(BATCH) {
            for key in batch {
                self.draft.open_key(self.store, *key)?;
                self.draft.remove(*key);
            }
            self.flush()?;
        }
        self.report.deleted_entries = count;
        Ok(())
    }

    /// Only links of types that the scope names: people make links between imported entries too.
    pub(super) fn remove_omitted_links(&mut self) -> Result<()> {
        let scope = &self.import.scope;
        for group in &scope.entry_groups {
            let mut omitted = self.store.links_in(self.draft.group(group)?)?;
            omitted.retain(|key| {
                scope.link_types.contains(&key.link_type) && !self.links.contains_key(key)
            });
            for batch in omitted.chunks(BATCH) {
                for key in batch {
                    self.draft.load_between(self.store, key.ends[0].0, key.ends[1].0)?;
                    if scope.has_ends(self.draft.end_names(key).iter()) {
                        self.draft.release_link(key);
                    }
                }
                self.flush()?;
            }
        }
        Ok(())
    }
}
