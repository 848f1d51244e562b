//! The change log, pulled: by pages, or as a stream of server-sent events.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Semaphore;
use tributary_catalog::{ChangeFilter, ChangePage, Since};

use super::lists::LARGEST_PAGE;
use crate::http::{Call, Code, NoBody, Outlet, Reply, Result, Routes, Status, Streamed, admit};

const PAGE: usize = 100;
const STREAMS: usize = 256;
/// Proxies end a connection that stays silent.
const HEARTBEAT: Duration = Duration::from_secs(5);

static ROOM: Semaphore = Semaphore::const_new(STREAMS);

pub(super) fn add(routes: &mut Routes) {
    routes.add("ListChanges", "GET changes", list);
    routes.add_any("WatchChanges", "GET changes:watch", Streamed::Events.content(), watch);
}

/// A cursor, which a body may give as a number.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Cursor(serde_json::Value);

impl Cursor {
    pub(crate) fn text(&self) -> String {
        match &self.0 {
            serde_json::Value::Null => String::new(),
            serde_json::Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct WatchQuery {
    /// Start after this sequence number; or `oldest`, the default, or `latest`.
    after: String,
    #[serde(flatten)]
    filter: ChangeFilter,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct PageQuery {
    #[serde(flatten)]
    wanted: WatchQuery,
    /// The most that a page holds.
    page_size: u32,
}

fn list(call: &Call, PageQuery { wanted, page_size }: PageQuery, _: NoBody) -> Result<ChangePage> {
    call.service.check_change_filter(&wanted.filter)?;
    let size = if page_size == 0 { PAGE } else { LARGEST_PAGE.min(page_size as usize) };
    Ok(call.service.changes(wanted.after.parse()?, &wanted.filter, size)?)
}

fn watch(call: &Call, WatchQuery { after, filter }: WatchQuery, _: NoBody) -> Result<Reply> {
    let resumed = call.headers.get("last-event-id").map(|id| id.to_str().unwrap_or("?"));
    call.service.check_change_filter(&filter)?;
    let since = resumed.filter(|id| !id.is_empty()).unwrap_or(&after).parse()?;
    let cursor = call.service.read()?.cursor(since)?;
    let place = ROOM.try_acquire().map_err(|_| {
        let why = format!("{STREAMS} streams of changes are open, which is the limit");
        Status::new(Code::ResourceExhausted, why)
    })?;
    let call = call.clone();
    Ok(Reply::Stream(
        Streamed::Events,
        Box::new(move |outlet| {
            let _place = place;
            if let Err(status) = stream(&call, cursor, &filter, &outlet) {
                drop(
                    outlet.send(
                        format!("event: error\ndata: {}\n\n", status.discreet().body()).into(),
                    ),
                );
            }
        }),
    ))
}

fn stream(call: &Call, mut cursor: i64, filter: &ChangeFilter, outlet: &Outlet) -> Result<()> {
    let mut sent: Option<Instant> = None;
    while !call.daemon.is_stopping() {
        // A token that is withdrawn ends its streams.
        let service = admit(&call.daemon, &call.headers)?;
        let page = service.changes(Since::After(cursor), filter, LARGEST_PAGE)?;
        cursor = page.cursor;
        let mut text = String::new();
        for change in &page.changes {
            text += &format!("id: {}\ndata: {}\n\n", change.sequence, json!(change));
        }
        // An id alone is no event, but moves the place that a client resumes from.
        if text.is_empty() && sent.is_none_or(|time| time.elapsed() >= HEARTBEAT) {
            text = format!("id: {cursor}\n\n");
        }
        if !text.is_empty() {
            sent = Some(Instant::now());
            if outlet.send(text.into()).is_err() {
                break;
            }
        }
        call.daemon.await_change(cursor, HEARTBEAT);
    }
    Ok(())
}
