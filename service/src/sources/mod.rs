//! Running one source: loading its connector, and joining that to a run of the catalog.

mod connectors;
mod ready;
mod run;

use std::sync::Mutex;

pub(crate) use connectors::{Connectors, files_stamp};
pub use ready::{PreparedSource, ReadySource};
pub(crate) use run::{PushedEntries, SyncOrder, Unwatched, refuse_former_name, run_source};

use crate::mutex::lock;

/// How many sources a command works on at once.
const CONCURRENT_SOURCES: usize = 8;

/// Does `work` for each source, several at once. The results are in the sources' order.
pub(crate) fn concurrently<T: Send>(
    sources: Vec<PreparedSource>,
    work: impl Fn(PreparedSource) -> T + Sync,
) -> Vec<T> {
    let workers = sources.len().min(CONCURRENT_SOURCES);
    let queue = Mutex::new(sources.into_iter().enumerate());
    let next = || lock(&queue).next();
    let worker = || -> Vec<(usize, T)> {
        std::iter::from_fn(next).map(|(index, source)| (index, work(source))).collect()
    };
    let mut done: Vec<(usize, T)> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(worker)).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
