//! All that the host holds for one instance of a connector.

pub(crate) mod handles;
pub(crate) mod history;
mod memory;
pub(crate) mod purpose;
pub(crate) mod requests;
pub(crate) mod sample;
pub(crate) mod storage_clients;

use std::sync::PoisonError;

use tributary_model::{Sink, Stopped};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use self::handles::Handles;
use self::memory::MemoryBudget;
use self::purpose::Purpose;
use self::requests::Requests;
use self::storage_clients::StorageClients;
use crate::bindings::wit;
use crate::failure::stop;
use crate::grant::Grant;

pub(crate) struct GuestState {
    pub(crate) grant: Grant,
    pub(crate) purpose: Purpose,
    pub(crate) memory: MemoryBudget,
    pub(crate) handles: Handles,
    pub(crate) open: OpenCounts,
    pub(crate) requests: Requests,
    pub(crate) storage_clients: StorageClients,
    /// The index of the TCP source's address that the next connection tries first.
    pub(crate) next_tcp_address: usize,
    /// What the connector logged as fatal, which it does just before it traps.
    pub(crate) panic_message: Option<String>,
    wasi: WasiCtx,
}

/// How many resources of each kind the connector holds. Each kind has a limit.
#[derive(Default)]
pub(crate) struct OpenCounts {
    pub(crate) files: usize,
    pub(crate) sql_sessions: usize,
    pub(crate) sql_cursors: usize,
    pub(crate) tcp_connections: usize,
}

impl GuestState {
    pub(crate) fn new(grant: Grant, purpose: Purpose) -> Self {
        // No files, environment, arguments or streams; and no sockets, which are on by default.
        let wasi = WasiCtx::builder()
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        Self {
            memory: MemoryBudget::new(grant.limits.memory),
            grant,
            purpose,
            handles: Handles::new(),
            open: OpenCounts::default(),
            requests: Requests::default(),
            storage_clients: StorageClients::default(),
            next_tcp_address: 0,
            panic_message: None,
            wasi,
        }
    }

    /// Calls the sink, or gives `None` outside a sync.
    pub(crate) fn with_sink<T>(
        &self,
        call: impl FnOnce(&mut dyn Sink) -> Result<T, Stopped>,
    ) -> wasmtime::Result<Option<T>> {
        let Purpose::Sync(sink) = &self.purpose else { return Ok(None) };
        let mut sink = sink.lock().unwrap_or_else(PoisonError::into_inner);
        call(&mut *sink).map(Some).map_err(stop)
    }
}

impl WasiView for GuestState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles.table }
    }
}

impl wit::types::Host for GuestState {}
