//! A sample on its way to insights. The host holds each table to its number of rows and its time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tributary_model::{Cell, Extent, SampleRequest, SampleSink, TableStatistics};
use wasmtime::Result;

use crate::bindings::wit::evidence::Extent as ClaimedExtent;
use crate::failure::stop;

/// Reading the clock for every row would cost too much.
const ROWS_PER_CLOCK_CHECK: u32 = 64;

/// One call of a connector's `sample`, which reads table after table.
pub(crate) struct SampleRun {
    sink: Arc<Mutex<dyn SampleSink>>,
    time_per_table: Duration,
    table: Option<SampledTable>,
}

/// The table that is being read.
pub(crate) struct SampledTable {
    sink: Arc<Mutex<dyn SampleSink>>,
    pub(crate) request: SampleRequest,
    pub(crate) deadline: Instant,
    pub(crate) rows_taken: u32,
    /// Set once a row has been turned away.
    cut_off: Option<CutOff>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CutOff {
    EnoughRows,
    OutOfTime,
}

/// Ends the run over evidence that is malformed or was not asked for.
pub(crate) fn bad_evidence(why: &str) -> wasmtime::Error {
    stop(format!("the connector was stopped: it gave evidence, but {why}"))
}

fn no_table() -> wasmtime::Error {
    bad_evidence("no table was begun")
}

impl SampleRun {
    pub(crate) fn new(sink: Arc<Mutex<dyn SampleSink>>, time_per_table: Duration) -> Self {
        Self { sink, time_per_table, table: None }
    }

    /// Begins the next table that the sink asks for, and starts its clock.
    pub(crate) fn begin_table(&mut self) -> Option<&SampleRequest> {
        let request = self.sink.lock().unwrap_or_else(PoisonError::into_inner).next_table();
        self.table = request.map(|request| SampledTable {
            sink: self.sink.clone(),
            request,
            deadline: Instant::now() + self.time_per_table,
            rows_taken: 0,
            cut_off: None,
        });
        self.table.as_ref().map(|table| &table.request)
    }

    pub(crate) fn table(&mut self) -> Result<&mut SampledTable> {
        self.table.as_mut().ok_or_else(no_table)
    }

    pub(crate) fn take_table(&mut self) -> Result<SampledTable> {
        self.table.take().ok_or_else(no_table)
    }
}

impl SampledTable {
    fn sink(&self) -> MutexGuard<'_, dyn SampleSink + 'static> {
        self.sink.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_out_of_time(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// Says whether the row was taken. Once one is not, no later one is.
    pub(crate) fn offer_row(&mut self, cells: &mut dyn Iterator<Item = Option<Cell<'_>>>) -> bool {
        if self.rows_taken >= self.request.rows {
            self.cut_off = Some(CutOff::EnoughRows);
        } else if (self.rows_taken + 1).is_multiple_of(ROWS_PER_CLOCK_CHECK)
            && self.is_out_of_time()
        {
            self.cut_off = Some(CutOff::OutOfTime);
        }
        if self.cut_off.is_some() {
            return false;
        }
        self.rows_taken += 1;
        self.sink().row(cells);
        true
    }

    pub(crate) fn add_statistics(&self, statistics: TableStatistics) {
        self.sink().statistics(statistics);
    }

    /// Ends the table. The connector says how much of it the rows cover, but the host may have
    /// turned some of them away.
    pub(crate) fn finish(self, claimed: ClaimedExtent) {
        let extent = match claimed {
            ClaimedExtent::All if self.cut_off.is_none() => Extent::All,
            _ if self.rows_taken == 0 => Extent::None,
            // A sample that ran out of time may cover only the start of the table.
            ClaimedExtent::Spread if self.cut_off != Some(CutOff::OutOfTime) => Extent::Spread,
            _ => Extent::First,
        };
        self.sink().end_table(Ok(extent));
    }

    pub(crate) fn fail(self, why: String) {
        self.sink().end_table(Err(why));
    }
}
