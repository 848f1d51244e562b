//! The one Tokio runtime that all outgoing connections share, and blocking on it until cancelled.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tributary_model::Cancel;

use crate::error::Error;

const WORKER_THREADS: usize = 2;
const CANCEL_POLL: Duration = Duration::from_millis(50);

/// The process's runtime. Its threads start at the first call.
pub fn shared() -> Result<&'static Runtime, Error> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(WORKER_THREADS).enable_all().build()
    });
    RUNTIME.as_ref().map_err(|error| Error::Other(error.to_string()))
}

/// Blocks this thread until `work` ends. If `cancel` is asked first, the work is dropped, and the
/// error is [`Error::Cancelled`].
pub fn block_on<T, E: From<Error>>(
    cancel: &Cancel,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    shared()?.block_on(async {
        tokio::select! {
            biased;
            error = cancelled(cancel) => Err(error.into()),
            outcome = work => outcome,
        }
    })
}

async fn cancelled(cancel: &Cancel) -> Error {
    loop {
        match cancel.cause() {
            Some(cause) => return Error::Cancelled(cause.to_string()),
            None => tokio::time::sleep(CANCEL_POLL).await,
        }
    }
}
