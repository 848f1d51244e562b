//! The export of a metadata job: live entries and links in the shape that an import job takes.

use std::io::Write;

use serde_json::json;
use tributary_model::{Cancel, Entry, GroupName, TypeName};

use super::walk::write_line;
use crate::access::permission::{Permission, Verb};
use crate::error::{Error, Result};
use crate::handle::catalog::Catalog;

/// Dataplex's `ExportJobScope`. A list of types that is empty sets no bound.
#[derive(Debug, Clone, Default)]
pub struct ExportScope {
    /// The groups.
    pub groups: Vec<GroupName>,
    /// Only entries of these types.
    pub entry_types: Vec<TypeName>,
    /// Only aspects of these types.
    pub aspect_types: Vec<TypeName>,
}

impl Catalog {
    /// Writes the entries in scope, and the links between them. Says how many entries.
    pub fn export_entries(
        &self,
        scope: &ExportScope,
        cancel: &Cancel,
        out: &mut impl Write,
    ) -> Result<u64> {
        let rights = self.read()?.rights;
        scope
            .groups
            .iter()
            .try_for_each(|group| rights.require(Permission::EntryGroups(Verb::Export), group))?;
        // The right to export a group does not need the right to read it.
        let reader = self.unchecked().read()?;
        let groups = if scope.groups.is_empty() {
            Vec::new()
        } else {
            reader.groups_to_export(&scope.groups)?
        };
        let allows = |list: &[TypeName], name| list.is_empty() || list.contains(&name);
        let mut write = |line| {
            let written = write_line(out, &line)
                .map_err(|error| Error::Conflict(format!("the file can't be written: {error}")));
            if cancel.is_asked() { Err(Error::Cancelled) } else { written }
        };
        let mut count = 0;
        reader.walk_entries(&groups, |record| {
            let head = &record.head;
            if !head.is_live() || !allows(&scope.entry_types, head.entry_type.clone()) {
                return Ok(());
            }
            let mut entry: Entry = reader.render(&record)?;
            let sees_data = rights.sees_data(&entry.name);
            entry.aspects.retain(|key, _| {
                allows(&scope.aspect_types, key.aspect_type.clone())
                    && (sees_data || !reader.holds_data(key))
            });
            entry
                .parent_entry
                .take_if(|parent| !scope.groups.contains(&parent.group) && !rights.sees(parent));
            count += 1;
            write(json!({ "entry": entry }))
        })?;
        reader.walk_links(&groups, |link, stored| {
            let mut is_inside = stored.visible.is_some();
            for end in link.entry_references.iter().filter(|_| stored.visible.is_some()) {
                is_inside &= scope.groups.contains(&end.name.group)
                    && allows(&scope.entry_types, reader.head_named(&end.name)?.entry_type);
            }
            if is_inside {
                write(json!({ "entryLink": link }))?;
            }
            Ok::<_, Error>(())
        })?;
        Ok(count)
    }
}
