//! The current time, and stored times that may come from a wrong clock.

use jiff::{SignedDuration, Timestamp};

/// The time, to the precision that stores keep.
pub(crate) fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
}

/// Checks the stored time of a past event. A time that is further ahead than machines' clocks
/// usually differ was written under a wrong clock, so it gives `None`.
pub fn unless_future(time: Timestamp) -> Option<Timestamp> {
    const SKEW: SignedDuration = SignedDuration::from_secs(60);
    let now = now();
    (time.duration_since(now) <= SKEW).then(|| time.min(now))
}
