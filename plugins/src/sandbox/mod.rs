//! A connector that is a WebAssembly component. Each call to it has a fresh instance.

pub(crate) mod bundled;
pub(crate) mod compiler;

use wasmtime::Store;
use wasmtime::component::{Component, Instance, Linker};

use crate::bindings::historian::{Historian, HistorianIndices};
use crate::bindings::sampler::{Sampler, SamplerIndices};
use crate::bindings::{Description, Guest, GuestPre};
use crate::exports::{Exports, Returned, check_version};
use crate::failure::Failure;
use crate::grant::limits::{MAX_CALL_BYTES, MAX_HANDLES};
use crate::guest::GuestState;
use crate::guest::purpose::Purpose;

const PACKAGE: &str = "tributary:connector/";

pub(crate) struct Sandbox {
    /// The component with its imports resolved, ready to be instantiated.
    linked: GuestPre<GuestState>,
}

impl Sandbox {
    /// Refuses a component that is no connector, or that imports what the host does not offer.
    pub(crate) fn link(
        linker: &Linker<GuestState>,
        component: &Component,
    ) -> Result<(Self, Exports), Failure> {
        let engine = linker.engine();
        let shape = component.component_type();
        let names = shape.exports(engine).chain(shape.imports(engine)).map(|(name, _)| name);
        let versions = names.filter_map(|name| name.strip_prefix(PACKAGE)?.split_once('@'));
        let versions: Vec<_> =
            versions.map(|(_, version)| check_version(version)).collect::<Result<_, _>>()?;
        let wit_version = versions.into_iter().max().ok_or_else(|| {
            Failure::new(format!(
                "it is a component, but no connector: it exports nothing of {PACKAGE}"
            ))
        })?;
        let linked = linker.instantiate_pre(component).map_err(|error| {
            Failure::new(format!(
                "it wants what this Tributary does not offer: {error}; a connector may import only Tributary's \
                 interfaces and WASI 0.2's command-line ones"
            ))
        })?;
        let exports = Exports {
            wit_version,
            has_sample: SamplerIndices::new(&linked).is_ok(),
            has_query_history: HistorianIndices::new(&linked).is_ok(),
        };
        let linked = GuestPre::new(linked).map_err(|error| {
            Failure::new(format!("it is not a connector that this Tributary can run: {error:#}"))
        })?;
        Ok((Self { linked }, exports))
    }

    pub(crate) async fn describe(&self, state: GuestState) -> Result<Description, Failure> {
        let described = self.call(state, async |instance, store| {
            let guest = Guest::new(&mut *store, instance)?;
            guest.tributary_connector_connector().call_describe(store).await
        });
        let (description, _state) = described.await?;
        Ok(description)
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

    /// Makes an instance under the limits, and calls `export` on it.
    async fn call<T>(
        &self,
        state: GuestState,
        export: impl AsyncFnOnce(&Instance, &mut Store<GuestState>) -> wasmtime::Result<T>,
    ) -> Result<(T, GuestState), Failure> {
        let mut store = Store::new(self.linked.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(MAX_CALL_BYTES);
        store.set_max_component_handles(MAX_HANDLES);
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        let call = async {
            let instance = self.linked.instance_pre().instantiate_async(&mut store).await?;
            export(&instance, &mut store).await
        };
        match call.await {
            Ok(value) => Ok((value, store.into_data())),
            Err(error) => {
                Err(Failure::of_aborted_call(&error, store.data().panic_message.as_deref()))
            }
        }
    }
}
