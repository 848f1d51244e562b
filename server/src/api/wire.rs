//! The small types of protobuf's JSON.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tributary_model::Time;
use xxhash_rust::xxh3::xxh3_128;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
#[schemars(inline)]
pub(crate) struct At(#[schemars(with = "Time")] pub(crate) Timestamp);

/// What an operation gives. Google's clients refuse a field here that Google's message lacks.
pub(super) enum Payload {
    Empty,
    /// A message of Dataplex's, by name.
    Googles(&'static str, Value),
    Ours(Value),
}

impl Payload {
    /// As protobuf writes an `Any`.
    pub(super) fn into_json(self) -> Value {
        let (message, mut fields) = match self {
            Self::Empty => ("protobuf.Empty".into(), json!({})),
            Self::Googles(message, fields) => (format!("cloud.dataplex.v1.{message}"), fields),
            Self::Ours(fields) => ("protobuf.Struct".into(), json!({ "value": fields })),
        };
        fields["@type"] = format!("type.googleapis.com/google.{message}").into();
        fields
    }
}

pub(super) type Labels = std::collections::BTreeMap<String, String>;

/// Differs for what is made again under the same name.
pub(super) fn uid(name: &str, made: Option<At>) -> String {
    uuid::Builder::from_random_bytes(xxh3_128(format!("{name} {made:?}").as_bytes()).to_be_bytes())
        .into_uuid()
        .to_string()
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

/// Looks up the API's value of an enum in a table of pairs with the service's.
pub(super) fn to_wire<W: Copy, S: PartialEq>(pairs: &[(W, S)], value: S) -> Option<W> {
    pairs.iter().find(|(_, own)| *own == value).map(|(wire, _)| *wire)
}

/// The reverse of [`to_wire`].
pub(super) fn from_wire<W: PartialEq, S: Copy>(pairs: &[(W, S)], value: W) -> Option<S> {
    pairs.iter().find(|(wire, _)| *wire == value).map(|(_, own)| *own)
}
