//! Times in a query, each of which stands for a period: `2030-01` is that month.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, Timestamp, ToSpan};
use tributary_model::utc_time;

/// Its start, and the first instant after it, in UTC. `-30d` is the day that began 30 days before `now`.
pub(super) fn period(text: &str, now: Timestamp) -> Option<(DateTime, DateTime)> {
    let day = SignedDuration::from_hours(24);
    if let Some(days) = text.strip_prefix('-').and_then(|rest| rest.strip_suffix(['d', 'D'])) {
        let ago = day.checked_mul(days.parse::<u16>().ok()?.into())?;
        let start = Offset::UTC.to_datetime(now).checked_sub(ago).ok()?;
        return Some((start, start.saturating_add(day)));
    }
    if let Some(instant) = utc_time(text).filter(|_| text.contains(['T', 't', ' '])) {
        return Some((instant, instant.saturating_add(1.microsecond())));
    }
    let numbers: Vec<i16> = text
        .split(['-', '/', 'T', 't', ':', ' '])
        .map(|number| number.parse().ok())
        .collect::<Option<_>>()?;
    let lengths: [Span; 6] = [1.year(), 1.month(), 1.day(), 1.hour(), 1.minute(), 1.second()];
    let length = *lengths.get(numbers.len() - 1).filter(|_| numbers[0] >= 1000)?;
    let part = |at: usize, first| i8::try_from(numbers.get(at).copied().unwrap_or(first)).ok();
    let start = DateTime::new(
        numbers[0],
        part(1, 1)?,
        part(2, 1)?,
        part(3, 0)?,
        part(4, 0)?,
        part(5, 0)?,
        0,
    )
    .ok()?;
    Some((start, start.saturating_add(length)))
}
