//! All that the host holds for one instance of a connector.

use std::sync::{Arc, Mutex, PoisonError};

use tributary_model::{EntryId, Sink, Stopped};
use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::failure::stop;
use crate::grant::limits::{HANDLES, MemoryBudget};
use crate::{Grant, wit};

/// What a call is for, with whatever receives its results.
pub(crate) enum Purpose {
    Asking,
    Sync(Arc<Mutex<dyn Sink>>),
    Sample(crate::capabilities::evidence::Sampling),
    History(crate::capabilities::evidence::Statements),
}

pub(crate) struct GuestState {
    pub(crate) grant: Grant,
    pub(crate) table: ResourceTable,
    pub(crate) memory: MemoryBudget,
    pub(crate) purpose: Purpose,
    pub(crate) open: crate::capabilities::sql::OpenCounts,
    pub(crate) http: crate::capabilities::http::Requests,
    pub(crate) tcp: crate::capabilities::tcp::Connections,
    pub(crate) files: crate::capabilities::iceberg::Clients,
    pub(crate) open_files: usize,
    /// What the connector said before it trapped.
    pub(crate) last_words: Option<String>,
    wasi: WasiCtx,
}

impl GuestState {
    pub(crate) fn new(grant: Grant, purpose: Purpose) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(HANDLES);
        // No files, environment, arguments or streams; and no sockets, which are on by default.
        let wasi = WasiCtx::builder()
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        Self {
            memory: MemoryBudget::new(grant.limits.memory),
            grant,
            table,
            purpose,
            files: Default::default(),
            open_files: 0,
            open: Default::default(),
            http: Default::default(),
            tcp: Default::default(),
            last_words: None,
            wasi,
        }
    }

    /// Calls the sink, or gives `None` outside a sync.
    pub(crate) fn with_sink<T>(
        &self,
        call: impl FnOnce(&mut dyn Sink) -> Result<T, Stopped>,
    ) -> wasmtime::Result<Option<T>> {
        let Purpose::Sync(sink) = &self.purpose else { return Ok(None) };
        call(&mut *sink.lock().unwrap_or_else(PoisonError::into_inner)).map(Some).map_err(stop)
    }
}

/// An id that leaves the source's group, or is no id, ends the run.
pub(crate) fn entry_id(id: String) -> wasmtime::Result<EntryId> {
    EntryId::typed_path(id).map_err(|why| stop(format!("the connector was stopped: {why}")))
}

impl WasiView for GuestState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl wit::types::Host for GuestState {}
