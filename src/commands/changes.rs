//! `changes`: the change log from a cursor, as JSON Lines.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tributary_catalog::{ChangeFilter, ChangePage, Since};
use tributary_service::Service;

use crate::cli::Changes;
use crate::remote::{Remote, Unreachable};
use crate::render::Out;
use crate::render::text::plain;

const PAGE: usize = 1000;
const POLL: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(1);

/// Gives up to so many changes from a cursor.
type Pages<'a> = Box<dyn FnMut(Since, usize) -> Result<ChangePage> + 'a>;

pub(super) fn run(
    path: &Path,
    server: Option<&str>,
    arguments: Changes,
    out: &mut Out,
) -> Result<()> {
    let Changes { mut after, follow, limit, filter } = arguments;
    let filter = ChangeFilter::from(filter);
    let mut pages = match server {
        Some(server) => from_daemon(Remote::new(server)?, &filter),
        None => from_store(super::open(path)?, &filter, follow)?,
    };
    // A daemon that has never answered may be a mistyped one.
    let mut has_answered = false;
    let mut is_lost = false;
    let mut left = limit.unwrap_or(usize::MAX);
    while left > 0 {
        let page = match pages(after, left.min(PAGE)) {
            Err(error) if follow && has_answered && error.is::<Unreachable>() => {
                if !std::mem::replace(&mut is_lost, true) {
                    out.note(&plain(&format!("warning: {error}; trying again")));
                }
                std::thread::sleep(RETRY);
                continue;
            }
            page => page?,
        };
        for sequence in &page.unreadable {
            out.note(&format!("warning: change {sequence} is damaged, and was passed over"));
        }
        for change in &page.changes {
            writeln!(out.writer, "{}", serde_json::to_string(change)?)?;
        }
        out.writer.flush()?;
        left = left.saturating_sub(page.changes.len());
        after = Since::After(page.cursor);
        has_answered = true;
        is_lost = false;
        match (page.more || left == 0, follow) {
            (true, _) => {}
            (false, true) => std::thread::sleep(POLL),
            (false, false) => break,
        }
    }
    Ok(())
}

fn from_store(service: Service, filter: &ChangeFilter, follow: bool) -> Result<Pages<'_>> {
    // One who follows waits for the first sync too.
    if follow {
        service.make_store()?;
    }
    service.check_change_filter(filter)?;
    Ok(Box::new(move |since, size| Ok(service.changes(since, filter, size)?)))
}

fn from_daemon<'a>(remote: Remote, filter: &ChangeFilter) -> Pages<'a> {
    let filter = json!(filter);
    Box::new(move |since, size| {
        let lists = filter.as_object().into_iter().flatten();
        let items = lists.flat_map(|(key, list)| {
            let texts = list.as_array().into_iter().flatten().filter_map(Value::as_str);
            texts.map(move |text| (key.as_str(), text.to_owned()))
        });
        remote.get(
            "v1/changes",
            items.chain([("after", since.to_string()), ("pageSize", size.to_string())]),
        )
    })
}
