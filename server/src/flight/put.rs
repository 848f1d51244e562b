//! DoPut: rows as the lines of a push.

use std::time::Duration;

use arrow_array::RecordBatch;
use arrow_flight::FlightData;
use arrow_flight::decode::{DecodedPayload, FlightDataDecoder};
use futures::{FutureExt, StreamExt};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::runtime::Handle;
use tonic::Streaming;
use tributary_ingest::{Push, Removals};
use tributary_model::{SourceName, Stopped, read_json};
use tributary_service::{SyncOptions, unwatched};

use super::Call;
use super::service::text_of;
use crate::http::{Code, Result, Status, blocking};

/// A job may work for long between two batches.
const SILENCE: Duration = Duration::from_secs(600);
/// As text, these columns hold JSON.
const NESTED: [&str; 5] = ["entry", "entryLink", "entry_link", "entryLinks", "entry_links"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with a `source`")]
struct Descriptor {
    source: String,
    #[serde(default, alias = "allow_mass_delete")]
    allow_mass_delete: bool,
}

/// Takes a whole push, and gives the report of its run as JSON.
pub(super) async fn take(call: Call, mut stream: Streaming<FlightData>) -> Result<String> {
    let place = call.place()?;
    let runtime = Handle::current();
    let next = move || match runtime
        .block_on(async { tokio::time::timeout(SILENCE, stream.message()).await })
    {
        Ok(Ok(message)) => Ok(message),
        Ok(Err(status)) if status.code() == tonic::Code::OutOfRange => Err(Stopped(format!(
            "a batch is over the limit of {} MiB; write smaller ones",
            super::MESSAGE_BYTES >> 20
        ))),
        Ok(Err(status)) => Err(Stopped(format!("the stream broke off: {}", status.message()))),
        Err(_) => Err(Stopped(format!("the stream was silent for {SILENCE:?}"))),
    };
    blocking(Duration::MAX, move || {
        let _place = place;
        run(&call, next)
    })
    .await
}

type Next = std::result::Result<Option<FlightData>, Stopped>;

fn run(call: &Call, mut next: impl FnMut() -> Next) -> Result<String> {
    let first = next().map_err(|Stopped(why)| Status::invalid(why))?;
    let descriptor = first.as_ref().and_then(|first| first.flight_descriptor.as_ref());
    let Descriptor { source, allow_mass_delete } = match descriptor.map(text_of) {
        Some(json) if json.trim_start().starts_with('{') => {
            read_json(&json).map_err(|why| why.within("the descriptor"))?
        }
        Some(source) => Descriptor { source, allow_mass_delete: false },
        None => {
            return Err(Status::invalid("a push starts with a descriptor that names its source"));
        }
    };
    let source: SourceName = source.parse()?;
    let messages = first.map(Ok).into_iter().chain(std::iter::from_fn(|| next().transpose()));
    // A run that fails is the sender's fault only if their rows could not be read.
    let mut code = Code::Aborted;
    let read = |group| -> Result<_> {
        let pushed = Push::new(group).and_then(|push| gather(push, messages));
        Ok(pushed.inspect_err(|_| code = Code::InvalidArgument))
    };
    let removals = Removals::new(allow_mass_delete, None);
    let options = SyncOptions { removals, ..SyncOptions::default() };
    let run = call.service.push(&source, options, read, &unwatched)?.outcomes.remove(0).run?;
    // A job may never read the report, and must still learn that the guard held it back.
    match &run.error {
        None => Ok(json!(run).to_string()),
        Some(error) => Err(Status::new(code, format!("run {}: {error}", run.id))),
    }
}

fn gather(
    mut push: Push,
    messages: impl Iterator<Item = std::result::Result<FlightData, Stopped>>,
) -> std::result::Result<Push, Stopped> {
    // The decoder takes a stream, and refuses a message that is only metadata.
    let (feed, fed) = futures::channel::mpsc::unbounded();
    let mut decoder = FlightDataDecoder::new(fed);
    let mut rows = 0_u64;
    for message in messages {
        let message = message?;
        let metadata = message.app_metadata.clone();
        if !message.data_header.is_empty() {
            drop(feed.unbounded_send(Ok(message)));
        }
        let decoded = decoder.next().now_or_never().flatten().transpose();
        let decoded =
            decoded.map_err(|error| Stopped(format!("the batch after row {rows}: {error}")))?;
        if let Some(DecodedPayload::RecordBatch(batch)) = decoded.map(|decoded| decoded.payload) {
            for at in 0..batch.num_rows() {
                rows += 1;
                let place = format!("row {rows}");
                let line =
                    line(&batch.slice(at, 1)).map_err(|why| Stopped(format!("{place}: {why}")))?;
                push.add(&place, line.trim())?;
            }
        }
        if !metadata.is_empty() {
            let place = format!("the metadata after row {rows}");
            let line =
                str::from_utf8(&metadata).map_err(|_| Stopped(format!("{place} is not UTF-8")))?;
            push.add(&place, line.trim())?;
        }
    }
    Ok(push)
}

/// A row's column `line`, or else its columns as the keys of one.
fn line(row: &RecordBatch) -> std::result::Result<String, Box<dyn std::error::Error>> {
    let mut writer = arrow_json::LineDelimitedWriter::new(Vec::new());
    writer.write(row)?;
    let mut fields: Map<String, Value> = serde_json::from_slice(&writer.into_inner())?;
    if let (1, Some(Value::String(line))) = (fields.len(), fields.get_mut("line")) {
        return Ok(std::mem::take(line));
    }
    for (key, value) in fields.iter_mut().filter(|(key, _)| NESTED.contains(&key.as_str())) {
        if let Value::String(json) = value {
            *value =
                serde_json::from_str(json).map_err(|why| format!("`{key}` is not JSON: {why}"))?;
        }
    }
    Ok(Value::from(fields).to_string())
}
