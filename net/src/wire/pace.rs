//! When the next request may go: the rate limit, back-off, and the server's own `Retry-After`.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use tokio::time::{Instant, sleep, sleep_until};

use super::reply::RawReply;

const FIRST_BACK_OFF: Duration = Duration::from_millis(200);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(10);
/// A server that asks for a longer pause is taken to have refused.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// Once this many requests in a row have used up their retries, the server is down and not busy.
const FAILURES_TO_GIVE_UP: u32 = 8;
/// A throttled request has this many times the usual retries: its server is up, and asks it to wait.
const THROTTLED_PATIENCE: u32 = 3;

/// How one request has fared so far.
#[derive(Default)]
pub(super) struct Tries {
    total: u32,
    /// The times that it failed, other than by being throttled.
    failed: u32,
    /// The times that it was throttled since any request last got through.
    throttled: u32,
    /// [`Pace::successes`] at its last try.
    successes_seen: u64,
}

/// Shared by all the requests of one client.
pub(super) struct Pace {
    /// The least time between two requests.
    interval: Duration,
    retries: u8,
    next_turn: Mutex<Instant>,
    paused_until: Mutex<Instant>,
    failures_in_a_row: AtomicU32,
    successes: AtomicU64,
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
            next_turn: Mutex::new(now),
            paused_until: Mutex::new(now),
            failures_in_a_row: AtomicU32::new(0),
            successes: AtomicU64::new(0),
        }
    }

    pub(super) async fn wait_for_turn(&self) {
        let paused_until = *self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let turn = {
            let mut next = self.next_turn.lock().unwrap_or_else(PoisonError::into_inner);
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
        self.successes.fetch_add(1, Ordering::Relaxed);
    }

    /// Counts a try that failed, with this reply or with none. Says whether to try again, and if so,
    /// first waits until it is time to.
    pub(super) async fn retry(&self, tries: &mut Tries, reply: Option<&RawReply>) -> bool {
        tries.total += 1;
        let successes = self.successes.load(Ordering::Relaxed);
        if tries.successes_seen != successes {
            tries.successes_seen = successes;
            tries.throttled = 0;
        }
        if reply.is_some_and(|reply| reply.status == StatusCode::TOO_MANY_REQUESTS) {
            tries.throttled += 1;
        } else {
            tries.failed += 1;
        }
        let pause = reply.and_then(|reply| retry_after(&reply.headers));
        let retries = u32::from(self.retries);
        if tries.failed > retries
            || tries.throttled > retries * THROTTLED_PATIENCE
            || pause > Some(LONGEST_PAUSE)
            || self.failures_in_a_row.load(Ordering::Relaxed) >= FAILURES_TO_GIVE_UP
        {
            self.failures_in_a_row.fetch_add(1, Ordering::Relaxed);
            return false;
        }
        if let Some(pause) = pause {
            // For every request: the server speaks of this client, not of one URL.
            let mut until = self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
            *until = (Instant::now() + pause).max(*until);
        }
        let doubled = FIRST_BACK_OFF.saturating_mul(2_u32.saturating_pow(tries.total - 1));
        // Between half and all of it, so that requests that failed together don't return together.
        let jitter = 0.5 + fastrand::f64() / 2.0;
        sleep(doubled.min(LONGEST_BACK_OFF).mul_f64(jitter)).await;
        true
    }
}

/// The header holds a number of seconds, or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    match text.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
