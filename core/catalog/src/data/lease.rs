//! Leases, as a PostgreSQL store keeps them.

/// Proof that this process took a lease. Each taking has a new random token, so a write can check
/// that nobody has taken the lease over since.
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

/// A lease that some process holds.
#[derive(Debug, Clone)]
pub struct LiveLease {
    /// The lease's name.
    pub name: String,
    /// The progress that its holder last published.
    pub note: String,
    /// Whether its holder was asked to stop.
    pub is_stopping: bool,
}
