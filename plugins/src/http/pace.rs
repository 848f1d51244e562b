//! When the next request may go: the rate limit, back-off, and the server's own `Retry-After`.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use tokio::time::{Instant, sleep, sleep_until};

const FIRST_WAIT: Duration = Duration::from_millis(200);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(10);
/// A server that asks for a longer pause is taken to have refused.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// Once this many requests in a row have used up their retries, the server is down and not busy.
const HOPELESS: u32 = 8;

pub(super) struct Pace {
    interval: Duration,
    retries: u8,
    next: Mutex<Instant>,
    paused_until: Mutex<Instant>,
    failures_in_a_row: AtomicU32,
}

impl Pace {
    pub(super) fn new(rate_limit: Option<f64>, retries: u8) -> Self {
        let interval = rate_limit
            .and_then(|rate| Duration::try_from_secs_f64(1.0 / rate).ok())
            .unwrap_or_default();
        let now = Instant::now();
        Self {
            interval,
            retries,
            next: Mutex::new(now),
            paused_until: Mutex::new(now),
            failures_in_a_row: AtomicU32::new(0),
        }
    }

    /// Waits for this request's turn.
    pub(super) async fn turn(&self) {
        let paused_until = *self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let turn = {
            let mut next = self.next.lock().unwrap_or_else(PoisonError::into_inner);
            let turn = now.max(*next).max(paused_until);
            *next = turn + self.interval;
            turn
        };
        if turn > now {
            sleep_until(turn).await;
        }
    }

    pub(super) fn succeeded(&self) {
        self.failures_in_a_row.store(0, Ordering::Relaxed);
    }

    /// Waits before another try, given how many there were, or says that there is to be none.
    pub(super) async fn retry(&self, tries: u8, headers: Option<&HeaderMap>) -> bool {
        let pause = headers.and_then(retry_after);
        if tries > self.retries
            || pause > Some(LONGEST_PAUSE)
            || self.failures_in_a_row.load(Ordering::Relaxed) >= HOPELESS
        {
            self.failures_in_a_row.fetch_add(1, Ordering::Relaxed);
            return false;
        }
        if let Some(pause) = pause {
            // For every request: the server speaks of this client, not of one URL.
            let mut until = self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
            *until = (Instant::now() + pause).max(*until);
        }
        let back_off = FIRST_WAIT
            .saturating_mul(2_u32.saturating_pow(u32::from(tries) - 1))
            .min(LONGEST_BACK_OFF);
        sleep(back_off.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        true
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse()
        .map(Duration::from_secs)
        .ok()
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}
