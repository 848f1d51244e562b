//! The `log` and `progress` capabilities.

use tributary_model::Level;
use wasmtime::Result;

use crate::bindings::wit::{log, progress};
use crate::guest::GuestState;

/// A longer message is cut.
const LINE_CHARACTERS: usize = 2000;

impl log::Host for GuestState {
    fn write(&mut self, level: log::Level, message: String) -> Result<()> {
        let message: String =
            self.grant.without_secrets(message).chars().take(LINE_CHARACTERS).collect();
        let level = match level {
            log::Level::Debug => Level::Debug,
            log::Level::Info => Level::Info,
            log::Level::Warning => Level::Warning,
            log::Level::Fatal => {
                self.panic_message = Some(message);
                return Ok(());
            }
        };
        self.with_sink(|sink| {
            sink.log(level, &message);
            Ok(())
        })
        .map(drop)
    }
}

impl progress::Host for GuestState {
    fn expect(&mut self, entries: u64) -> Result<()> {
        self.with_sink(|sink| {
            sink.expect(entries);
            Ok(())
        })
        .map(drop)
    }
}
