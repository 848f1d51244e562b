//! The `emit` capability: a connector's reports, turned into the model's.

use jiff::Timestamp;
use tributary_model::{
    ColumnPath, EntrySource, Finding, LinkTarget, Mark, ReportedAspect, ReportedEntry,
    ReportedLink, Status, Subject,
};
use wasmtime::Result;

use super::entry_id::entry_id;
use crate::bindings::wit::emit::{self, AspectData, LinkSet};
use crate::failure::stop;
use crate::grant::Grant;
use crate::guest::GuestState;

impl emit::Host for GuestState {
    fn entries(&mut self, batch: Vec<emit::Entry>) -> Result<()> {
        let batch = batch.into_iter().map(entry).collect::<Result<_>>()?;
        self.with_sink(|sink| sink.entries(batch))?.ok_or_else(outside_sync)
    }

    fn marks(&mut self, batch: Vec<emit::Mark>) -> Result<()> {
        let batch = batch.into_iter().map(|one| mark(one, &self.grant)).collect::<Result<_>>()?;
        self.with_sink(|sink| sink.marks(batch))?.ok_or_else(outside_sync)
    }
}

fn outside_sync() -> wasmtime::Error {
    stop("the connector was stopped: it may emit only during a sync")
}

fn entry(entry: emit::Entry) -> Result<ReportedEntry> {
    let time = |microseconds: Option<i64>| {
        let time = microseconds.map(Timestamp::from_microsecond).transpose();
        time.map_err(|_| {
            stop(format!("the connector was stopped: a time of `{}` is out of range", entry.id))
        })
    };
    let create_time = time(entry.create_time)?;
    let update_time = time(entry.update_time)?;
    Ok(ReportedEntry {
        id: entry_id(entry.id)?,
        entry_type: entry.entry_type,
        stable_id: Some(entry.stable_id).filter(|id| !id.is_empty()),
        fully_qualified_name: entry.fully_qualified_name,
        source: EntrySource {
            ancestors: Vec::new(),
            resource: entry.resource,
            system: entry.system,
            platform: entry.platform,
            display_name: entry.display_name,
            description: entry.description,
            labels: entry.labels.into_iter().collect(),
            create_time,
            update_time,
        },
        aspects: entry.aspects.into_iter().map(aspect).collect(),
        links: match entry.links {
            LinkSet::Present(links) => {
                Finding::Present(links.into_iter().map(link).collect::<Result<_>>()?)
            }
            LinkSet::Unchanged => Finding::Unchanged,
            LinkSet::Unreadable(why) => Finding::Unreadable(why),
        },
    })
}

fn aspect(aspect: emit::Aspect) -> ReportedAspect {
    let data = match aspect.data {
        AspectData::Present(json) => Finding::Present(json),
        AspectData::Unchanged => Finding::Unchanged,
        AspectData::Unreadable(why) => Finding::Unreadable(why),
        AspectData::Filtered => Finding::Filtered,
        AspectData::Gone => Finding::Gone,
    };
    ReportedAspect { aspect_type: aspect.aspect_type, path: ColumnPath::of(aspect.column), data }
}

fn link(link: emit::Link) -> Result<ReportedLink> {
    Ok(ReportedLink {
        link_type: link.link_type,
        path: ColumnPath::of(link.column),
        target: LinkTarget::read(link.target, entry_id)?,
        target_path: ColumnPath::of(link.target_column),
        aspects: link.aspects,
    })
}

fn mark(mark: emit::Mark, grant: &Grant) -> Result<Mark> {
    let subject = match mark.subject {
        emit::Subject::Entry(id) => Subject::Entry(entry_id(id)?),
        emit::Subject::Scope(emit::Scope { parent, entry_types }) => {
            Subject::Scope { parent: parent.map(entry_id).transpose()?, entry_types }
        }
    };
    let status = match mark.status {
        emit::Status::Unchanged => Status::Unchanged,
        emit::Status::Unreadable(why) => Status::Unreadable(grant.without_secrets(why)),
        emit::Status::NoAccess(why) => Status::NoAccess(grant.without_secrets(why)),
        emit::Status::Filtered => Status::Filtered,
        emit::Status::Gone => Status::Gone,
    };
    Ok(Mark { subject, status })
}
