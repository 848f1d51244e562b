//! A sampled date or time.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};
use tributary_model::utc_time;

/// A time in UTC, in the years 1 to 9999. A `Timestamp` could not hold `9999-12-31`, which often
/// stands for "no end".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Time(pub(super) DateTime);

impl Time {
    /// One with no offset is taken as UTC.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let time = utc_time(text).or_else(|| utc_time(&format!("{text}Z")))?;
        (time.year() > 0).then_some(Self(time))
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        format!("{}Z", time.0)
    }
}

impl TryFrom<String> for Time {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("it is no time")
    }
}
