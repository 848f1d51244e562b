//! OpenLineage's HTTP API: one event, or a batch of them.

use hyper::StatusCode;
use serde_json::{Value, json};
use tributary_service::{RefusedEvent, Service};

use crate::http::{EventAnswer, EventRoute, Result, Status};

pub(crate) fn answer(service: &Service, route: EventRoute, body: &[u8]) -> Result<EventAnswer> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let json: Value = serde_json::from_slice(body)
        .map_err(|error| Status::invalid(format!("the body is not JSON: {error}")))?;
    match (route, json) {
        (EventRoute::One, Value::Array(_)) => Err(Status::invalid(
            "this path takes one event; send an array to /api/v1/lineage/batch",
        )),
        (EventRoute::One, event) => {
            service.record_lineage_event(&event)?;
            Ok(EventAnswer { status: StatusCode::OK, body: Some(json!({})) })
        }
        (EventRoute::Batch, Value::Array(events)) => {
            Ok(batch_answer(events.len(), &service.record_lineage_events(&events)?))
        }
        (EventRoute::Batch, _) => Err(Status::invalid("the body must be an array of events")),
    }
}

/// A batch with a bad event is a 400, as few senders read the body of a success. The body has
/// OpenLineage's account of a batch beside the usual error.
fn batch_answer(received: usize, refused: &[RefusedEvent]) -> EventAnswer {
    let Some(first) = refused.first() else {
        return EventAnswer { status: StatusCode::NO_CONTENT, body: None };
    };
    let failed = refused.len();
    let successful = received - failed;
    let mut body = Status::invalid(format!(
        "event {}: {} (of {received} events, {successful} were taken and {failed} refused)",
        first.index, first.reason
    ))
    .body();
    body["status"] = "partial_success".into();
    body["summary"] = json!({
        "received": received, "successful": successful, "failed": failed,
        "retriable": 0, "non_retriable": failed,
    });
    let failure = |RefusedEvent { index, reason }: &RefusedEvent| json!({ "index": index, "reason": reason.to_string(), "retriable": false });
    body["failed_events"] = refused.iter().map(failure).collect();
    EventAnswer { status: StatusCode::BAD_REQUEST, body: Some(body) }
}
