//! Reading the times that aspects hold.

use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// A date, or a time with an offset, as a time in UTC. A `Timestamp` could not hold `9999-12-31`,
/// which warehouses use for "no end".
pub fn utc_time(text: &str) -> Option<DateTime> {
    let pieces = Pieces::parse(text).ok()?;
    let Some(time) = pieces.time() else {
        return (text.len() == "2030-01-31".len()).then(|| pieces.date().into());
    };
    let offset = pieces.offset()?.to_numeric_offset().duration_since(Offset::UTC);
    pieces.date().to_datetime(time).checked_sub(offset).ok()
}
