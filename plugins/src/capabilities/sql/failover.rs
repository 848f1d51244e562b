//! Connecting to the first of a login's addresses that answers.

use std::time::Duration;

use super::fault::SqlFault;
use crate::bindings::wit::sql::SqlError;
use crate::bindings::wit::types::Error;
use crate::grant::database::login::{ServerAddress, ServerLogin};

/// Each address has an equal part of `wait`. A server that refuses the login ends the search, as it
/// does in libpq.
pub(super) async fn first_that_answers<'a, T, F: Future<Output = Result<T, SqlFault>>>(
    login: &'a ServerLogin,
    wait: Duration,
    connect: impl Fn(&'a ServerAddress) -> F,
) -> Result<T, SqlFault> {
    if let [only] = &login.addresses[..] {
        return connect(only).await;
    }
    let wait_each = wait / login.addresses.len() as u32;
    let mut failures = Vec::new();
    for address in &login.addresses {
        let why = match tokio::time::timeout(wait_each, connect(address)).await {
            Ok(Err(SqlFault::Failed(SqlError { error: Error::Unreachable(why), .. }))) => why,
            Ok(outcome) => return outcome,
            Err(_) => format!("can't connect to {address}: no answer in {wait_each:?}"),
        };
        failures.push(why);
    }
    Err(Error::Unreachable(failures.join("; ")).into())
}
