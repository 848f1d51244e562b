//! The export: JSON Lines that depend on the catalog's content alone, not on how it came about.

use std::io::Write;

use serde::Serialize;
use tributary_model::{Claim, Entry, EntryLink, EntryName, GroupName, Layer, SourceName, Writer};

use crate::Reader;
use crate::curate::source_group;
use crate::error::{Error, Result};
use crate::read::link_order;
use crate::record::{Head, Key, State};
use crate::sqlite::{Group, Stretch};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Subject {
    FormatVersion(u32),
    EntryGroup { name: GroupName },
    Entry(Entry),
    RemovedEntry(Entry),
    EntryLink(EntryLink),
    HiddenLink(EntryLink),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    #[serde(flatten)]
    subject: Subject,
    #[serde(skip_serializing_if = "Option::is_none")]
    stable_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    renamed_to: Option<EntryName>,
    /// Every layer, but for a source's that is all there is to a visible aspect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    layers: Vec<LayerLine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    claims: Vec<Claim>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LayerLine {
    #[serde(flatten)]
    layer: Layer,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    carried_from: Vec<EntryName>,
}

impl From<Subject> for Line {
    fn from(subject: Subject) -> Self {
        Self { subject, stable_id: None, renamed_to: None, layers: Vec::new(), claims: Vec::new() }
    }
}

impl Reader {
    /// Writes these sources, or all if there are none: first groups, then entries, then links.
    pub fn export<E>(
        &self,
        sources: &[SourceName],
        out: &mut impl Write,
    ) -> std::result::Result<(), E>
    where
        E: From<Error> + From<std::io::Error>,
    {
        for source in sources {
            source_group(&self.store, source)?;
        }
        let chosen = |group: &&Group| {
            sources.is_empty() || group.name.source().is_some_and(|name| sources.contains(&name))
        };
        let groups: Vec<&Group> = self.groups.iter().filter(chosen).collect();
        let mut write = |line: Line| -> std::result::Result<(), E> {
            serde_json::to_writer(&mut *out, &line).map_err(std::io::Error::from)?;
            Ok(out.write_all(b"\n")?)
        };
        write(Subject::FormatVersion(FORMAT_VERSION).into())?;
        for group in &groups {
            write(Subject::EntryGroup { name: group.name.clone() }.into())?;
        }
        for lines_of in [Self::entry_lines, Self::link_lines] {
            for group in &groups {
                let mut after = None;
                loop {
                    let page = self.store.page(&Stretch {
                        group: group.key,
                        prefix: "",
                        after: after.as_ref(),
                    })?;
                    let Some(last) = page.last() else { break };
                    after = Some(last.id.clone());
                    for head in page {
                        lines_of(self, head)?.into_iter().try_for_each(&mut write)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn entry_lines(&self, head: Head) -> Result<Vec<Line>> {
        if head.state == State::Awaited {
            return Ok(Vec::new());
        }
        let record = self.store.record(head)?;
        let entry = Entry { create_time: None, update_time: None, ..self.render(&record)? };
        let names = |keys: &[Key]| {
            keys.iter().filter_map(|key| self.name_of(*key).transpose()).collect::<Result<Vec<_>>>()
        };
        let mut layers = Vec::new();
        for stack in record.layers.chunk_by(|a, b| a.layer.key == b.layer.key) {
            if matches!(stack, [only] if only.layer.writer == Writer::Source && entry.aspects.contains_key(&only.layer.key))
            {
                continue;
            }
            for stored in stack {
                layers.push(LayerLine {
                    layer: stored.layer.clone(),
                    carried_from: names(&stored.trail)?,
                });
            }
        }
        Ok(vec![Line {
            subject: if record.head.is_live() {
                Subject::Entry(entry)
            } else {
                Subject::RemovedEntry(entry)
            },
            renamed_to: names(record.head.successor.as_slice())?.pop(),
            stable_id: record.head.stable_id,
            layers,
            claims: Vec::new(),
        }])
    }

    fn link_lines(&self, head: Head) -> Result<Vec<Line>> {
        let mut links = Vec::new();
        for (key, link) in self.store.links_from(head.key)? {
            links.push((
                self.render_link(&key, link.visible.as_ref().unwrap_or(&Default::default()))?,
                link,
            ));
        }
        links.sort_by_cached_key(|(rendered, _)| link_order(rendered));
        let line = |(rendered, link): (EntryLink, crate::record::Link)| {
            let subject = if link.visible.is_some() {
                Subject::EntryLink(rendered)
            } else {
                Subject::HiddenLink(rendered)
            };
            Line { claims: link.claims, ..subject.into() }
        };
        Ok(links.into_iter().map(line).collect())
    }
}
