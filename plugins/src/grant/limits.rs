//! What one run of a connector may use.

use std::time::Duration;

use tributary_net::Timeouts;

/// Bytes that one call may hand to the host.
pub(crate) const MAX_CALL_BYTES: usize = 32 << 20;
/// Handles of any kind that a connector may hold at once.
pub(crate) const MAX_HANDLES: usize = 1000;

/// The limits that a source can set.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Bytes in all of the connector's memories together.
    pub memory: u64,
    /// The whole run.
    pub timeout: Duration,
    /// Connecting and logging in.
    pub connect_timeout: Duration,
    /// One query, or one batch of its rows.
    pub query_timeout: Duration,
    /// One HTTP request, or the reply to what was last written to a TCP connection.
    pub request_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 256 << 20,
            timeout: Duration::from_secs(3600),
            connect_timeout: Timeouts::default().connect,
            query_timeout: Duration::from_secs(600),
            request_timeout: Timeouts::default().request,
        }
    }
}
