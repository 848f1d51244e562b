//! Leases, as a PostgreSQL store keeps them.

/// One taking of a lease.
#[derive(Debug, Clone)]
pub(crate) struct Fence {
    pub(crate) name: String,
    pub(crate) token: i64,
}

impl Fence {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.into(), token: fastrand::i64(..) }
    }
}

/// Work that some process has leased.
#[derive(Debug, Clone)]
pub struct Leased {
    /// The lease's name.
    pub name: String,
    /// What its holder last said of it.
    pub note: String,
    /// Whether its holder was asked to stop.
    pub is_stopping: bool,
}
