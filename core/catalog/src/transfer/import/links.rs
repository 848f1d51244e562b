//! Importing the line of a link.

use tributary_model::{GroupKind, GroupName, TypeKind};

use super::importer::Importer;
use super::lines::ImportLine;
use super::problems::FileLine;
use crate::access::permission::Verb;
use crate::draft::patch::Presence;
use crate::draft::restore::SavedLink;
use crate::error::{Error, Result};
use crate::write::curate::link_label;

impl Importer<'_> {
    pub(super) fn link(&mut self, line: ImportLine, place: FileLine) -> Result<()> {
        let hidden = line.hidden_link.is_some();
        let Some(link) = line.entry_link.or(line.hidden_link) else { return Ok(()) };
        let is_export = self.survey.exports.contains(&place.file);
        // The export of that other group has this link too.
        let lacks_group = link
            .entry_references
            .iter()
            .map(|end| &end.name.group)
            .any(|group| group.kind() == GroupKind::Custom && self.draft.group(group).is_err());
        if !self.import.scope.takes_link(&link)
            || is_export && lacks_group && !line.claims.is_empty()
        {
            self.report.skipped += 1;
            return Ok(());
        }
        let label = link_label(&link);
        let write = || {
            self.rights.require_on_type(Verb::Use, TypeKind::Link, &link.entry_link_type)?;
            self.require_ends(link.entry_references.iter().map(|end| &end.name))?;
            let key = if is_export && !line.claims.is_empty() {
                // An export of some groups has their links to others, which wait for those.
                let groups: Vec<GroupName> =
                    link.entry_references.iter().map(|end| end.name.group.clone()).collect();
                let must_show =
                    !hidden && groups.iter().all(|group| self.survey.groups.contains(group));
                for group in groups.iter().filter(|group| group.kind() != GroupKind::Custom) {
                    self.draft.group_or_new(self.store, group)?;
                }
                self.draft.restore_link(
                    self.store,
                    SavedLink {
                        link,
                        must_show,
                        claims: line.claims,
                        carried_from: line.carried_from,
                    },
                )?
            } else if hidden {
                return Err(Error::invalid(
                    "a hidden link needs its `claims`, and the export's `formatVersion` line",
                ));
            } else {
                self.draft.write_link(self.store, &link, Presence::Either)?
            };
            let first = self.links.insert(key, place);
            self.batch_links += u64::from(!hidden && first.is_none());
            self.refuse_repeat(first.filter(|first| !is_export || first.file == place.file))
        };
        write().map_err(|error: Error| error.within(label))
    }
}
