//! Letting a bounded number of things run at once, in the order in which they came.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use tributary_model::Cancel;

use crate::mutex::lock;

/// How often one who waits looks whether it has been cancelled.
const CANCEL_POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Turns {
    line: Mutex<Line>,
    changed: Condvar,
}

#[derive(Default)]
struct Line {
    /// The keys of those that run.
    running: Vec<String>,
    waiting: Vec<Waiter>,
    last_ticket: u64,
}

struct Waiter {
    ticket: u64,
    key: String,
}

/// The right to run, until it is dropped.
pub(super) struct Turn {
    turns: Arc<Turns>,
    key: String,
}

impl Line {
    fn is_next(&self, ticket: u64, limit: usize) -> bool {
        let next = self.waiting.iter().find(|waiter| !self.running.contains(&waiter.key));
        self.running.len() < limit && next.is_some_and(|waiter| waiter.ticket == ticket)
    }
}

impl Turns {
    /// Waits until fewer than `limit` run, and none with this key. Gives up when cancelled.
    pub(super) fn take(self: &Arc<Self>, key: &str, limit: usize, cancel: &Cancel) -> Option<Turn> {
        let mut line = lock(&self.line);
        line.last_ticket += 1;
        let ticket = line.last_ticket;
        line.waiting.push(Waiter { ticket, key: key.into() });
        while !cancel.is_asked() && !line.is_next(ticket, limit) {
            let woken = self.changed.wait_timeout(line, CANCEL_POLL);
            (line, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
        line.waiting.retain(|waiter| waiter.ticket != ticket);
        self.changed.notify_all();
        if cancel.is_asked() {
            return None;
        }
        line.running.push(key.into());
        Some(Turn { turns: self.clone(), key: key.into() })
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        lock(&self.turns.line).running.retain(|key| *key != self.key);
        self.turns.changed.notify_all();
    }
}
