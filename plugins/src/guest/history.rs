//! The statements of a query history, and the limits on them.

use tributary_model::LoggedStatement;

use crate::failure::stop;

const MAX_STATEMENTS: usize = 100_000;
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct LoggedStatements {
    statements: Vec<LoggedStatement>,
    bytes: usize,
}

impl LoggedStatements {
    /// Ends the run if the statement takes the history over a limit.
    pub(crate) fn push(&mut self, statement: LoggedStatement) -> wasmtime::Result<()> {
        self.bytes += statement.id.len() + statement.text.len();
        if self.statements.len() >= MAX_STATEMENTS || self.bytes > MAX_BYTES {
            let mebibytes = MAX_BYTES >> 20;
            return Err(stop(format!(
                "the history is over the limit of {MAX_STATEMENTS} statements, or {mebibytes} MiB"
            )));
        }
        self.statements.push(statement);
        Ok(())
    }

    pub(super) fn into_vec(self) -> Vec<LoggedStatement> {
        self.statements
    }
}
