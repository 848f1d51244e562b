//! The rows of leases, which only a PostgreSQL store has. They are written outside the one write
//! transaction, so a long import lets none lapse. All times are the server's.

use std::time::Duration;

use super::Store;
use super::cells::{Cell, cells};
use crate::data::lease::{Fence, LiveLease};
use crate::error::Result;

/// A process that has died has no connection left, and nobody need wait for its leases to expire.
macro_rules! is_live {
    () => {
        "(leases.expire_time > clock_timestamp() AND leases.process IN (SELECT application_name FROM pg_stat_activity WHERE application_name <> ''))"
    };
}

/// A lease that is still held.
pub(crate) struct Renewal {
    pub(crate) token: i64,
    pub(crate) stopped_by: Option<String>,
}

fn milliseconds(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Store {
    /// Takes a lease if it is free, has lapsed, or is already held under this token. Says whether
    /// it did.
    pub(crate) fn take_lease(
        &self,
        Fence { name, token }: &Fence,
        process: &str,
        duration: Duration,
    ) -> Result<bool> {
        let sql = concat!(
            "INSERT INTO leases VALUES (?1, ?2, ?3, clock_timestamp() + ?4::bigint * interval '1 ms') ON CONFLICT (name)
             DO UPDATE SET process = ?2, token = ?3, expire_time = excluded.expire_time, note = '', stopped_by = NULL
             WHERE leases.token = ?3 OR NOT ",
            is_live!()
        );
        Ok(self.0.execute(sql, &cells![name, process, *token, milliseconds(duration)])? > 0)
    }

    /// Renews leases by their tokens, and stores each one's note. A lapsed lease is renewed too,
    /// unless another process has taken it.
    pub(crate) fn renew_leases(
        &self,
        notes: &[(i64, String)],
        duration: Duration,
    ) -> Result<Vec<Renewal>> {
        let sql = "UPDATE leases SET expire_time = clock_timestamp() + ?3::bigint * interval '1 ms', note = held.note
                   FROM unnest(?1::bigint[], ?2::text[]) held (token, note) WHERE leases.token = held.token
                   RETURNING leases.token, stopped_by";
        let tokens = notes.iter().map(|it| it.0);
        let notes = notes.iter().map(|it| &it.1);
        self.all(
            sql,
            &cells![Cell::list(tokens), Cell::list(notes), milliseconds(duration)],
            |row| Ok(Renewal { token: row.get(0)?, stopped_by: row.get(1)? }),
        )
    }

    pub(crate) fn release_lease(&self, Fence { name, token }: &Fence) -> Result<()> {
        self.execute("DELETE FROM leases WHERE name = ?1 AND token = ?2", &cells![name, *token])
    }

    /// Whether the lease is still held under this token.
    pub(crate) fn is_lease_held(&self, Fence { name, token }: &Fence) -> Result<bool> {
        Ok(self.value("SELECT token FROM leases WHERE name = ?1", &cells![name])? == Some(*token))
    }

    /// The live leases whose names start with the prefix.
    pub(crate) fn leases(&self, prefix: &str) -> Result<Vec<LiveLease>> {
        let sql = concat!(
            "SELECT name, note, stopped_by IS NOT NULL FROM leases WHERE starts_with(name, ?1) AND ",
            is_live!()
        );
        self.all(sql, &cells![prefix], |row| {
            Ok(LiveLease { name: row.get(0)?, note: row.get(1)?, is_stopping: row.get(2)? })
        })
    }

    /// Whether a process that is still connected holds a lease whose name starts with the prefix,
    /// even a lapsed one.
    pub(crate) fn has_connected_holder(&self, prefix: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM leases JOIN pg_stat_activity ON process = application_name WHERE starts_with(name, ?1)";
        Ok(self.value::<i64>(sql, &cells![prefix])?.is_some())
    }

    pub(crate) fn ask_holder_to_stop(&self, name: &str, user: &str) -> Result<()> {
        self.execute(
            "UPDATE leases SET stopped_by = coalesce(stopped_by, ?2) WHERE name = ?1",
            &cells![name, user],
        )
    }

    /// Ends the open transactions of every process whose own lease has lapsed, since one of them
    /// may block all writers. Also deletes leases that lapsed long ago.
    pub(crate) fn evict_lapsed(&self) -> Result<()> {
        let sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN leases ON name = application_name
                   WHERE expire_time < clock_timestamp() AND xact_start IS NOT NULL AND usename = current_user AND pid <> pg_backend_pid()";
        self.execute(sql, &[])?;
        self.execute(
            "DELETE FROM leases WHERE expire_time < clock_timestamp() - interval '1 hour'
             AND process NOT IN (SELECT application_name FROM pg_stat_activity WHERE application_name <> '')",
            &[],
        )
    }
}
