//! The small types of protobuf's JSON.

use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tributary_model::Time;
use xxhash_rust::xxh3::xxh3_128;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
#[schemars(inline)]
pub(crate) struct At(#[schemars(with = "Time")] pub(crate) Timestamp);

impl At {
    pub(super) fn now() -> Self {
        Self(Timestamp::now())
    }

    pub(super) fn plus(self, wait: Duration) -> Timestamp {
        self.0.checked_add(wait).unwrap_or(Timestamp::MAX)
    }
}

pub(super) type Labels = std::collections::BTreeMap<String, String>;

/// Differs for what is made again under the same name.
pub(super) fn uid(name: &str, made: Option<At>) -> String {
    uuid::Builder::from_random_bytes(xxh3_128(format!("{name} {made:?}").as_bytes()).to_be_bytes())
        .into_uuid()
        .to_string()
}

pub(super) fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// An enum that is written by name, and read by name or by number.
macro_rules! numbered {
    ($name:ident { $($value:ident = $number:literal),* $(,)? }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        #[schemars(extend("x-enum-numbers" = [$($number),*]))]
        pub(super) enum $name { $($value),* }
    };
}
pub(super) use numbered;
