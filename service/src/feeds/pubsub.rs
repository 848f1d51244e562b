//! Changes as requests to Pub/Sub's `publish`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tributary_catalog::ChangeEvent;

use super::message::Message;

/// Pub/Sub refuses a longer attribute. The data still has it.
const ATTRIBUTE_BYTES: usize = 1024;
const QUOTED_CHARACTERS: usize = 300;

/// One for each group: that is the ordering key, and a request may hold only one.
pub(super) fn messages(feed: &str, changes: &[ChangeEvent]) -> Vec<Message> {
    let mut by_key = BTreeMap::<String, Vec<Value>>::new();
    for change in changes {
        let key = change.entry_group.to_string();
        let data = json!(change);
        let sequence = change.sequence.to_string();
        let kind = data["changeType"].as_str();
        let attributes = [
            ("timestamp", data["time"].as_str()),
            ("feed_name", Some(feed)),
            ("entry_name", change.entry_name.as_deref()),
            ("entry_type", change.entry_type.as_deref()),
            ("entry_change_type", kind.filter(|_| change.entry_name.is_some())),
            ("entry_link_name", change.entry_link_name.as_deref()),
            ("entry_link_type", change.entry_link_type.as_deref()),
            ("change_type", kind),
            ("resource", data["resource"].as_str()),
            ("actor", Some(&*change.actor)),
            ("sequence", Some(&*sequence)),
        ];
        let attributes: BTreeMap<_, _> = attributes
            .into_iter()
            .filter_map(|(name, value)| {
                Some((name, value.filter(|it| it.len() <= ATTRIBUTE_BYTES)?))
            })
            .collect();
        let encoded = BASE64_STANDARD.encode(data.to_string());
        let message = json!({ "data": encoded, "attributes": attributes, "orderingKey": key });
        by_key.entry(key).or_default().push(message);
    }
    let request = |messages| Message {
        headers: Vec::new(),
        body: json!({ "messages": messages }).to_string().into(),
    };
    by_key.into_values().map(request).collect()
}

/// What Pub/Sub says in refusing.
pub(super) fn reason(answer: &[u8]) -> Option<String> {
    let answer: Value = serde_json::from_slice(answer).ok()?;
    Some(answer["error"]["message"].as_str()?.chars().take(QUOTED_CHARACTERS).collect())
}
