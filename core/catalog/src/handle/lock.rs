//! Locks between processes: files beside an embedded store, which the system frees when their holder
//! dies, or leases in a PostgreSQL store.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use tributary_model::SourceName;

use super::lease::Leases;
use crate::data::lease::Fence;
use crate::error::{Error, Result};
use crate::store::lock_files::LockFiles;

/// A lock between processes. It is held until it is dropped.
#[derive(Default)]
pub struct Lock {
    _file: Option<File>,
    lease: Option<(Arc<Leases>, Fence)>,
}

impl Lock {
    /// Whether another process is known to have taken it over.
    pub fn is_lost(&self) -> bool {
        self.lease.as_ref().is_some_and(|(leases, fence)| !leases.is_held(fence))
    }

    pub(crate) fn fence(&self) -> Option<Fence> {
        self.lease.as_ref().map(|(_, fence)| fence.clone())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some((leases, fence)) = &self.lease {
            leases.release(fence);
        }
    }
}

/// The name of the lease that a sync, a purge or a rename of a source takes.
pub fn source_lease(source: &SourceName) -> String {
    format!("source-{source}")
}

/// How this process takes locks, which depends on the kind of store.
#[derive(Clone)]
pub(crate) enum Locks {
    Files(LockFiles),
    Leases(Arc<Leases>),
}

impl Locks {
    pub(crate) fn take(&self, name: &str) -> Result<Option<Lock>> {
        Ok(match self {
            Self::Files(files) => {
                files.take(name)?.map(|file| Lock { _file: Some(file), lease: None })
            }
            Self::Leases(leases) => leases
                .take(name)?
                .map(|fence| Lock { _file: None, lease: Some((leases.clone(), fence)) }),
        })
    }

    /// Keeps every other sync, purge and rename away from a source.
    pub(crate) fn source(&self, source: &SourceName) -> Result<Lock> {
        // A free lock can look taken for a moment: checking a lock file takes it briefly, and
        // PostgreSQL needs a moment to notice that a process has died. So try a few times.
        for _ in 0..10 {
            match self.take(&source_lease(source))? {
                Some(lock) => return Ok(lock),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        Err(Error::Stale(format!(
            "another sync of `{source}` is already running, or it is being purged or renamed"
        )))
    }
}
