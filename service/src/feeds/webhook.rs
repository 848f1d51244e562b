//! A webhook's message, signed as Standard Webhooks has it.

use jiff::Timestamp;
use serde::Serialize;
use tributary_catalog::ChangeEvent;

use super::message::Message;
use super::stored::Feed;
use crate::receiver::SigningKey;

pub(super) fn message(
    feed: &Feed,
    key: Option<&SigningKey>,
    changes: &[ChangeEvent],
) -> Result<Message, String> {
    #[derive(Serialize)]
    struct Body<'a> {
        feed: &'a str,
        changes: &'a [ChangeEvent],
    }
    let key = key.ok_or("it has no secret")?;
    let own_secret = feed.own_settings.as_ref().map(|_| key.secret_of(&feed.uid));
    let derived = own_secret.map(|secret| secret.parse()).transpose()?;
    let body = serde_json::to_vec(&Body { feed: &feed.name, changes });
    let body = body.map_err(|error| error.to_string())?;
    // A receiver may drop a message whose id it has seen, so an id stands for just these bytes.
    let id = format!("msg_{:032x}", xxhash_rust::xxh3::xxh3_128(&body));
    let time = Timestamp::now().as_second().to_string();
    let signature =
        derived.as_ref().unwrap_or(key).sign(&[format!("{id}.{time}.").as_bytes(), &body]);
    let headers = vec![
        ("webhook-id", id),
        ("webhook-timestamp", time),
        ("webhook-signature", format!("v1,{signature}")),
    ];
    Ok(Message { headers, body })
}
