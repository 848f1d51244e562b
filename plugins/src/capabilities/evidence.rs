//! The `evidence` capability: samples and statements on their way to insights, within their bounds.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tributary_model::{
    Cell, ColumnStatistics, Extent, LoggedStatement, Reading, SampleColumn, SampleRequest,
    SampleSink, TableStatistics,
};
use wasmtime::Result;

use crate::Failure;
use crate::failure::stop;
use crate::guest::{GuestState, Purpose, entry_id};
use crate::wit::evidence as wit;
use crate::wit::types::Error;

const STATEMENTS: usize = 100_000;
const STATEMENT_BYTES: usize = 64 << 20;

pub(crate) struct Sampling {
    sink: Arc<Mutex<dyn SampleSink>>,
    each: Duration,
    current: Option<Current>,
}

/// The table being read.
pub(crate) struct Current {
    sink: Arc<Mutex<dyn SampleSink>>,
    pub(crate) request: SampleRequest,
    pub(crate) deadline: Instant,
    pub(crate) taken: u32,
    /// Whether a row was turned away.
    is_cut: bool,
    /// Whether that was because time ran out.
    is_late: bool,
}

#[derive(Default)]
pub(crate) struct Statements {
    all: Vec<LoggedStatement>,
    bytes: usize,
}

impl Sampling {
    pub(crate) fn new(sink: Arc<Mutex<dyn SampleSink>>, each: Duration) -> Self {
        Self { sink, each, current: None }
    }

    pub(crate) fn current(&mut self) -> Result<&mut Current> {
        self.current.as_mut().ok_or_else(|| misplaced("no table was begun"))
    }
}

impl Current {
    fn sink(&self) -> MutexGuard<'_, dyn SampleSink + 'static> {
        self.sink.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says whether it was taken.
    pub(crate) fn row(&mut self, cells: &mut dyn Iterator<Item = Option<Cell<'_>>>) -> bool {
        let is_full = self.taken >= self.request.rows;
        self.is_late |= !is_full && self.taken % 64 == 63 && Instant::now() > self.deadline;
        self.is_cut |= is_full || self.is_late;
        if !self.is_cut {
            self.taken += 1;
            self.sink().row(cells);
        }
        !self.is_cut
    }

    pub(crate) fn statistics(&self, statistics: TableStatistics) {
        self.sink().statistics(statistics);
    }
}

fn misplaced(why: &str) -> wasmtime::Error {
    stop(format!("the connector was stopped: it gave evidence, but {why}"))
}

impl Purpose {
    pub(crate) fn sampling(&mut self) -> Result<&mut Sampling> {
        if let Self::Sample(sampling) = self {
            Ok(sampling)
        } else {
            Err(misplaced("no sample was asked for"))
        }
    }
}

impl GuestState {
    pub(crate) fn take_statements(&mut self) -> Vec<LoggedStatement> {
        if let Purpose::History(statements) = &mut self.purpose {
            std::mem::take(&mut statements.all)
        } else {
            Vec::new()
        }
    }
}

impl wit::Host for GuestState {
    fn next_table(&mut self) -> Result<Option<wit::WantedTable>> {
        let Sampling { sink, each, current } = self.purpose.sampling()?;
        let request = sink.lock().unwrap_or_else(PoisonError::into_inner).next_table();
        *current = request.map(|request| Current {
            sink: sink.clone(),
            request,
            deadline: Instant::now() + *each,
            taken: 0,
            is_cut: false,
            is_late: false,
        });
        let column = |SampleColumn { name, data_type, reading }| {
            let reading = match reading {
                Reading::Scalar => wit::Reading::Scalar,
                Reading::Text => wit::Reading::Text,
                Reading::Presence => wit::Reading::Presence,
            };
            wit::WantedColumn { name, data_type, reading }
        };
        let wanted =
            |SampleRequest { id, columns, rows, estimated_rows, foreign }| wit::WantedTable {
                id: id.to_string(),
                columns: columns.into_iter().map(column).collect(),
                rows,
                estimated_rows,
                foreign,
            };
        Ok(current.as_ref().map(|current| wanted(current.request.clone())))
    }

    fn add_rows(&mut self, wit::Rows { text, lengths, cut }: wit::Rows) -> Result<bool> {
        let current = self.purpose.sampling()?.current()?;
        let (mut rest, mut cut) = (text.as_str(), cut.into_iter().peekable());
        let mut cells = Vec::with_capacity(lengths.len());
        for (length, place) in lengths.into_iter().zip(0..) {
            let whole_length = cut.next_if(|(at, _)| *at == place).map(|(_, length)| length);
            let Ok(length) = usize::try_from(length) else {
                cells.push(None);
                continue;
            };
            let (text, after) = rest
                .split_at_checked(length)
                .ok_or_else(|| misplaced("a cell's length does not fit the text"))?;
            cells.push(Some(Cell { text, whole_length }));
            rest = after;
        }
        let width = current.request.columns.len().max(1);
        if !cells.len().is_multiple_of(width) {
            return Err(misplaced("a row lacks some of its cells"));
        }
        Ok(cells.chunks(width).all(|row| current.row(&mut row.iter().copied())))
    }

    fn add_statistics(
        &mut self,
        rows: Option<u64>,
        columns: Vec<wit::ColumnStatistics>,
    ) -> Result<()> {
        let column = |wit::ColumnStatistics {
                          name,
                          nulls,
                          distinct,
                          min,
                          max,
                          average_length,
                          max_length,
                      }| {
            ColumnStatistics { name, nulls, distinct, min, max, average_length, max_length }
        };
        let columns = columns.into_iter().map(column).collect();
        self.purpose
            .sampling()?
            .current()
            .map(|current| current.statistics(TableStatistics { rows, columns }))
    }

    fn end_table(&mut self, outcome: std::result::Result<wit::Extent, Error>) -> Result<()> {
        let sampling = self.purpose.sampling()?;
        let current = sampling.current()?;
        current.sink().end_table(match outcome {
            Ok(wit::Extent::All) if !current.is_cut => Ok(Extent::All),
            Ok(_) if current.taken == 0 => Ok(Extent::None),
            // A sample that was broken off may cover only the start of the table.
            Ok(wit::Extent::Spread) if !current.is_late => Ok(Extent::Spread),
            Ok(_) => Ok(Extent::First),
            Err(Error::Retryable(_)) if Instant::now() > current.deadline => {
                Err("it took longer than `insights.sample_timeout`".into())
            }
            Err(error) => Err(self.grant.without_secrets(Failure::from(error).0)),
        });
        sampling.current = None;
        Ok(())
    }

    fn add_statements(&mut self, batch: Vec<wit::Statement>) -> Result<()> {
        let Purpose::History(statements) = &mut self.purpose else {
            return Err(misplaced("no history was asked for"));
        };
        for wit::Statement { id, text, scope, calls, milliseconds, last_run } in batch {
            statements.bytes += id.len() + text.len();
            if statements.all.len() >= STATEMENTS || statements.bytes > STATEMENT_BYTES {
                let mebibytes = STATEMENT_BYTES >> 20;
                return Err(stop(format!(
                    "the history is over the limit of {STATEMENTS} statements, or {mebibytes} MiB"
                )));
            }
            statements.all.push(LoggedStatement {
                id,
                text,
                scope: scope.map(entry_id).transpose()?,
                calls,
                milliseconds: if milliseconds.is_finite() { milliseconds.max(0.0) } else { 0.0 },
                last_run: last_run.and_then(|time| Timestamp::from_microsecond(time).ok()),
            });
        }
        Ok(())
    }
}
