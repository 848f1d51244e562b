//! The export: JSON Lines that depend on the catalog's content alone, not on how it came about.

use std::io::Write;

use serde::{Deserialize, Serialize};
use tributary_model::{
    Addressing, Claim, Definition, Entry, EntryLink, EntryName, GroupKind, GroupName, SourceName,
};

use super::walk::write_line;
use crate::data::definition::{Defined, Origin};
use crate::data::key::Key;
use crate::data::record::{Group, Record, State};
use crate::data::trail::{Step, Trail};
use crate::draft::restore::SavedLayer;
use crate::error::{Error, Result};
use crate::read::reader::Reader;

pub(crate) const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum LineSubject {
    FormatVersion(u32),
    EntryGroup { name: GroupName },
    Addressing(SavedAddressing),
    Entry(Entry),
    RemovedEntry(Entry),
    EntryLink(EntryLink),
    HiddenLink(EntryLink),
}

/// What a source's configuration says of addresses.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedAddressing {
    pub(crate) source: SourceName,
    pub(crate) settings: Addressing,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ExportLine {
    #[serde(flatten)]
    subject: LineSubject,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stable_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    renamed_to: Option<EntryName>,
    /// Every layer, but for one of the group's usual writer that is all there is to a visible aspect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    layers: Vec<SavedLayer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    claims: Vec<Claim>,
    #[serde(skip_serializing_if = "Option::is_none")]
    carried_from: Option<[Vec<Step<EntryName>>; 2]>,
}

impl From<LineSubject> for ExportLine {
    fn from(subject: LineSubject) -> Self {
        Self {
            subject,
            origin: None,
            stable_id: None,
            renamed_to: None,
            layers: Vec::new(),
            claims: Vec::new(),
            carried_from: None,
        }
    }
}

impl Reader {
    /// Writes these groups, or all if there are none: first groups and types, then entries, then links.
    pub fn export<E: From<Error> + From<std::io::Error>>(
        &self,
        groups: &[GroupName],
        out: &mut impl Write,
    ) -> std::result::Result<(), E> {
        let groups = self.groups_to_export(groups)?;
        write_line(out, &ExportLine::from(LineSubject::FormatVersion(FORMAT_VERSION)))?;
        for group in groups.iter().filter(|group| group.name.kind() != GroupKind::Custom) {
            write_line(
                out,
                &ExportLine::from(LineSubject::EntryGroup { name: group.name.clone() }),
            )?;
        }
        for saved in self.addressing_in_use(&groups)? {
            write_line(out, &ExportLine::from(LineSubject::Addressing(saved)))?;
        }
        let wanted = |one: &&Defined| match &one.definition {
            Definition::EntryGroup(custom) => groups.iter().any(|group| group.name == custom.name),
            _ => one.origin != Origin::System,
        };
        self.definitions()?.iter().filter(wanted).try_for_each(|one| write_line(out, one))?;
        self.walk_entries(&groups, |record| {
            Ok::<_, E>(write_line(out, &self.entry_line(record)?)?)
        })?;
        self.walk_links(&groups, |rendered, link| {
            let subject = if link.visible.is_some() {
                LineSubject::EntryLink(rendered)
            } else {
                LineSubject::HiddenLink(rendered)
            };
            let trails = [self.steps(&link.trails[0])?, self.steps(&link.trails[1])?];
            let carried_from = trails.iter().any(|trail| !trail.is_empty()).then_some(trails);
            Ok(write_line(
                out,
                &ExportLine { claims: link.claims, carried_from, ..subject.into() },
            )?)
        })
    }

    /// The settings of some groups' sources. They are no part of the catalog's content unless a
    /// link may depend on them.
    fn addressing_in_use(&self, groups: &[&Group]) -> Result<Vec<SavedAddressing>> {
        let mut all = self.store.addressing()?;
        if !self.store.has_seekers()? && all.values().all(|one| one.describes.is_none()) {
            return Ok(Vec::new());
        }
        let sources = groups.iter().filter_map(|group| group.name.source());
        let own = sources.filter_map(|source| all.remove_entry(&source));
        Ok(own.map(|(source, settings)| SavedAddressing { source, settings }).collect())
    }

    fn name_unless_purged(&self, key: Key) -> Result<Option<EntryName>> {
        let head = self.store.head(key)?.filter(|head| head.state != State::Awaited);
        head.map(|head| self.name(head.group, head.id)).transpose()
    }

    fn steps(&self, trail: &Trail) -> Result<Vec<Step<EntryName>>> {
        let mut steps = Vec::new();
        for step in &trail.0 {
            steps.extend(match step {
                Step::Entry(key) => self.name_unless_purged(*key)?.map(Step::Entry),
                Step::Column(rename) => Some(Step::Column(rename.clone())),
            });
        }
        Ok(steps)
    }

    fn entry_line(&self, record: Record) -> Result<ExportLine> {
        let entry = Entry { create_time: None, update_time: None, ..self.render(&record)? };
        let usual = SavedLayer::usual_writer(entry.name.group.kind());
        let mut layers = Vec::new();
        for stack in record.layers.chunk_by(|a, b| a.layer.key == b.layer.key) {
            if matches!(stack, [only] if only.layer.writer == usual && entry.aspects.contains_key(&only.layer.key))
            {
                continue;
            }
            for stored in stack {
                layers.push(SavedLayer {
                    key: stored.layer.key.clone(),
                    writer: stored.layer.writer,
                    data: stored.layer.data.clone(),
                    aspect_source: stored.aspect_source.clone(),
                    carried_from: self.steps(&stored.trail)?,
                });
            }
        }
        let head = record.head;
        let subject = if head.is_live() {
            LineSubject::Entry(entry)
        } else {
            LineSubject::RemovedEntry(entry)
        };
        Ok(ExportLine {
            origin: head.declared.then_some(Origin::Declared),
            renamed_to: head
                .successor
                .map(|key| self.name_unless_purged(key))
                .transpose()?
                .flatten(),
            stable_id: head.stable_id,
            layers,
            ..subject.into()
        })
    }
}
