//! A connector that is a WebAssembly component. Each call to it has a fresh instance.

pub(crate) mod bundled;
pub(crate) mod engine;

use wasmtime::component::{Component, Instance, Linker};
use wasmtime::{Store, Trap};

use crate::Failure;
use crate::bindings::historian::{Historian, HistorianIndices};
use crate::bindings::sampler::{Sampler, SamplerIndices};
use crate::bindings::{Description, Guest, GuestPre};
use crate::exports::{Exports, Returned, check_version};
use crate::grant::limits::{CALL_BYTES, HANDLES};
use crate::guest::{GuestState, Purpose};

const PACKAGE: &str = "tributary:connector/";

pub(crate) struct Sandbox(GuestPre<GuestState>);

impl Sandbox {
    pub(crate) fn link(
        linker: &Linker<GuestState>,
        component: &Component,
    ) -> Result<(Self, Exports), Failure> {
        let (shape, engine) = (component.component_type(), linker.engine());
        let names = shape.exports(engine).chain(shape.imports(engine)).map(|(name, _)| name);
        let versions = names.filter_map(|name| name.strip_prefix(PACKAGE)?.split_once('@'));
        let versions: Vec<_> =
            versions.map(|(_, version)| check_version(version)).collect::<Result<_, _>>()?;
        let wit = versions.into_iter().max().ok_or_else(|| {
            Failure(format!("it is a component, but no connector: it exports nothing of {PACKAGE}"))
        })?;
        let linked = linker.instantiate_pre(component).map_err(|error| {
            Failure(format!(
                "it wants what this Tributary does not offer: {error}; a connector may import only Tributary's \
                 interfaces and WASI 0.2's command-line ones"
            ))
        })?;
        let exports = Exports {
            wit,
            sample: SamplerIndices::new(&linked).is_ok(),
            query_history: HistorianIndices::new(&linked).is_ok(),
        };
        let linked = GuestPre::new(linked).map_err(|error| {
            Failure(format!("it is not a connector that this Tributary can run: {error:#}"))
        })?;
        Ok((Self(linked), exports))
    }

    pub(crate) async fn describe(&self, state: GuestState) -> Result<Description, Failure> {
        let described = self.call(state, async |instance, store| {
            let guest = Guest::new(&mut *store, instance)?;
            guest.tributary_connector_connector().call_describe(store).await
        });
        Ok(described.await?.0)
    }

    /// Calls the export that the state's purpose asks for.
    pub(crate) async fn run(
        &self,
        state: GuestState,
        options: &str,
    ) -> Result<(Returned, GuestState), Failure> {
        self.call(state, async |instance, store| {
            let guest = Guest::new(&mut *store, instance)?;
            let connector = guest.tributary_connector_connector();
            let done = match store.data().purpose {
                Purpose::Asking => return connector.call_check(store, options).await,
                Purpose::Sync(_) => connector.call_sync(store, options).await,
                Purpose::Sample(_) => {
                    let sampler = Sampler::new(&mut *store, instance)?;
                    sampler.tributary_connector_sample().call_sample(store, options).await
                }
                Purpose::History(_) => {
                    let historian = Historian::new(&mut *store, instance)?;
                    let history = historian.tributary_connector_query_history();
                    history.call_query_history(store, options).await
                }
            };
            Ok(done?.map(|()| Vec::new()))
        })
        .await
    }

    async fn call<T>(
        &self,
        state: GuestState,
        export: impl AsyncFnOnce(&Instance, &mut Store<GuestState>) -> wasmtime::Result<T>,
    ) -> Result<(T, GuestState), Failure> {
        let mut store = Store::new(self.0.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(CALL_BYTES);
        store.set_max_component_handles(HANDLES);
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        let call = async {
            let instance = self.0.instance_pre().instantiate_async(&mut store).await?;
            export(&instance, &mut store).await
        };
        match call.await {
            Ok(value) => Ok((value, store.into_data())),
            Err(error) => Err(explain(&error, store.data().last_words.as_deref())),
        }
    }
}

pub(crate) fn explain(error: &wasmtime::Error, last_words: Option<&str>) -> Failure {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.clone();
    }
    let cause = error.root_cause().to_string();
    match (last_words, error.downcast_ref::<Trap>()) {
        (Some(words), _) => Failure::crash(words),
        (None, Some(trap)) => Failure::crash(trap),
        // The type of this error is private to wasmtime.
        _ if cause.contains("fuel allocated for hostcalls") => Failure::oversized(),
        _ => Failure(format!("the connector was stopped: {cause}")),
    }
}
