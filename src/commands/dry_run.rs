//! The diff of a dry run: the change log of a real run on a copy of the catalog.

use anyhow::Result;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use tributary_catalog::{Catalog, Detail, Reader, Resource, RunReport};
use tributary_model::{ChangeKind, EntryName, Schema};

use crate::render::{Out, changes, entry};

/// Of each source.
const OUT_OF_SCOPE_SHOWN: u32 = 1000;

pub(super) struct Changes {
    reader: Reader,
    runs: Vec<i64>,
    pub(super) out_of_scope: Vec<EntryName>,
}

impl Changes {
    pub(super) fn of<'a>(
        copy: &Catalog,
        runs: impl Iterator<Item = &'a RunReport>,
    ) -> Result<Self> {
        let mut changes = Self { reader: copy.read()?, runs: Vec::new(), out_of_scope: Vec::new() };
        for run in runs {
            changes.runs.push(run.id);
            changes
                .out_of_scope
                .extend(changes.reader.out_of_scope(&run.source, OUT_OF_SCOPE_SHOWN)?);
        }
        Ok(changes)
    }

    pub(super) fn print(&self, out: &mut Out) -> Result<()> {
        self.each(|detail| Ok(changes::list(out, std::slice::from_ref(detail))?))?;
        Ok(self
            .out_of_scope
            .iter()
            .try_for_each(|name| out.line(format!("= {} is kept, out of scope", name.dotted())))?)
    }

    fn each(&self, mut visit: impl FnMut(&Detail) -> Result<()>) -> Result<()> {
        self.runs.iter().try_for_each(|run| {
            self.reader.each_change_of_run(*run, |change| {
                let mut detail = change.detail;
                // The log holds no copy of what is created, so its columns are read from the entry.
                if (detail.change, detail.resource) == (ChangeKind::Create, Resource::Entry)
                    && detail.previous_name.is_none()
                {
                    let created = self.reader.entry(&detail.name.parse()?)?;
                    detail.diff.compare_columns(&Schema::default(), &entry::schema(&created));
                }
                visit(&detail)
            })
        })
    }
}

/// Streams, as a first sync's diff is as large as the estate.
impl Serialize for Changes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut list, mut failure) = (serializer.serialize_seq(None)?, None);
        let walked = self.each(|detail| {
            failure = list.serialize_element(detail).err();
            anyhow::ensure!(failure.is_none());
            Ok(())
        });
        walked.map_err(|error| failure.unwrap_or_else(|| S::Error::custom(error)))?;
        list.end()
    }
}
