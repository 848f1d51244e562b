//! `changes`: the change log from a cursor, as JSON Lines.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tributary_catalog::{Catalog, ChangeFilter, ChangePage, Since};

use crate::cli::Changes;
use crate::config::Config;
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
        None => from_store(&Config::load(path)?, &filter, follow)?,
    };
    // A daemon that has never answered may be a mistyped one.
    let (mut left, mut has_answered, mut is_lost) = (limit.unwrap_or(usize::MAX), false, false);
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
        (after, has_answered, is_lost) = (Since::After(page.cursor), true, false);
        match (page.more || left == 0, follow) {
            (true, _) => {}
            (false, true) => std::thread::sleep(POLL),
            (false, false) => break,
        }
    }
    Ok(())
}

fn from_store<'a>(config: &Config, filter: &'a ChangeFilter, follow: bool) -> Result<Pages<'a>> {
    // One who follows waits for the first sync too.
    let open = if follow { Catalog::open } else { Catalog::open_existing };
    let catalog = open(&config.store()?)?;
    catalog.read()?.check_filter(&config.less_its_own(filter.clone()))?;
    Ok(Box::new(move |since, size| Ok(catalog.read()?.changes(since, filter, None, size)?)))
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
