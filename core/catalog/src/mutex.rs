//! Locking a mutex, even after a panic in another thread.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No holder leaves what it guards half changed, so a panic elsewhere is no reason to stop.
pub(crate) fn hold<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
