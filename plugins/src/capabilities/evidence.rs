//! The `evidence` capability: a connector's samples and statements, turned into the model's.

use jiff::Timestamp;
use tributary_model::{
    Cell, ColumnStatistics, LoggedStatement, Reading, SampleColumn, SampleRequest, TableStatistics,
};
use wasmtime::Result;

use super::entry_id::entry_id;
use crate::bindings::wit::evidence as wit;
use crate::bindings::wit::types::Error;
use crate::failure::Failure;
use crate::guest::GuestState;
use crate::guest::sample::bad_evidence;

impl wit::Host for GuestState {
    fn next_table(&mut self) -> Result<Option<wit::WantedTable>> {
        Ok(self.purpose.sample_run()?.begin_table().map(wanted_table))
    }

    /// Says whether all the rows were taken.
    fn add_rows(&mut self, rows: wit::Rows) -> Result<bool> {
        let table = self.purpose.sample_run()?.table()?;
        let cells = cells(&rows)?;
        let width = table.request.columns.len().max(1);
        if !cells.len().is_multiple_of(width) {
            return Err(bad_evidence("a row lacks some of its cells"));
        }
        Ok(cells.chunks(width).all(|row| table.offer_row(&mut row.iter().copied())))
    }

    fn add_statistics(
        &mut self,
        rows: Option<u64>,
        columns: Vec<wit::ColumnStatistics>,
    ) -> Result<()> {
        let columns = columns.into_iter().map(column_statistics).collect();
        self.purpose.sample_run()?.table()?.add_statistics(TableStatistics { rows, columns });
        Ok(())
    }

    fn end_table(&mut self, outcome: Result<wit::Extent, Error>) -> Result<()> {
        let table = self.purpose.sample_run()?.take_table()?;
        match outcome {
            Ok(extent) => table.finish(extent),
            Err(Error::Retryable(_)) if table.is_out_of_time() => {
                table.fail("it took longer than `insights.sample_timeout`".into());
            }
            Err(error) => table.fail(Failure::from(error).without_secrets(&self.grant).to_string()),
        }
        Ok(())
    }

    fn add_statements(&mut self, batch: Vec<wit::Statement>) -> Result<()> {
        let history = self.purpose.history()?;
        for statement in batch {
            history.push(logged_statement(statement)?)?;
        }
        Ok(())
    }
}

fn wanted_table(request: &SampleRequest) -> wit::WantedTable {
    wit::WantedTable {
        id: request.id.to_string(),
        columns: request.columns.iter().map(wanted_column).collect(),
        rows: request.rows,
        estimated_rows: request.estimated_rows,
        foreign: request.foreign,
    }
}

fn wanted_column(column: &SampleColumn) -> wit::WantedColumn {
    let reading = match column.reading {
        Reading::Scalar => wit::Reading::Scalar,
        Reading::Text => wit::Reading::Text,
        Reading::Presence => wit::Reading::Presence,
    };
    wit::WantedColumn { name: column.name.clone(), data_type: column.data_type.clone(), reading }
}

/// Splits the rows' one text into its cells. A negative length stands for a null.
fn cells(rows: &wit::Rows) -> Result<Vec<Option<Cell<'_>>>> {
    let mut rest = rows.text.as_str();
    // The index and the whole length of each cell that was cut short, in order.
    let mut cut_cells = rows.cut.iter().copied().peekable();
    let mut cells = Vec::with_capacity(rows.lengths.len());
    for (&length, index) in rows.lengths.iter().zip(0..) {
        let cut = cut_cells.next_if(|(cut_index, _)| *cut_index == index);
        let Ok(length) = usize::try_from(length) else {
            cells.push(None);
            continue;
        };
        let (text, after) = rest
            .split_at_checked(length)
            .ok_or_else(|| bad_evidence("a cell's length does not fit the text"))?;
        cells.push(Some(Cell { text, whole_length: cut.map(|(_, whole_length)| whole_length) }));
        rest = after;
    }
    Ok(cells)
}

fn column_statistics(column: wit::ColumnStatistics) -> ColumnStatistics {
    let wit::ColumnStatistics { name, nulls, distinct, min, max, average_length, max_length } =
        column;
    ColumnStatistics { name, nulls, distinct, min, max, average_length, max_length }
}

fn logged_statement(statement: wit::Statement) -> Result<LoggedStatement> {
    let wit::Statement { id, text, scope, calls, milliseconds, last_run } = statement;
    Ok(LoggedStatement {
        id,
        text,
        scope: scope.map(entry_id).transpose()?,
        calls,
        milliseconds: if milliseconds.is_finite() { milliseconds.max(0.0) } else { 0.0 },
        last_run: last_run.and_then(|time| Timestamp::from_microsecond(time).ok()),
    })
}
