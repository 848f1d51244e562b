//! Starting the WebAssembly engine with the capabilities linked, and loading connectors.

use std::path::Path;
use std::time::Duration;

use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Cache, CacheConfig, Config, Engine};

use crate::bindings;
use crate::connector::{Connector, ConnectorCode, call_with_no_grant};
use crate::digest::Digest;
use crate::failure::Failure;
use crate::guest::GuestState;
use crate::native::Library;
use crate::sandbox::Sandbox;
use crate::sandbox::compiler::compile;

/// How long a connector computes before its deadline is looked at.
const TICK: Duration = Duration::from_millis(50);

/// Runs connectors. One serves a whole process.
pub struct Host {
    linker: Linker<GuestState>,
}

impl Host {
    /// Starts an engine that keeps compiled code in `cache_dir`, if that folder can be made.
    pub fn new(cache_dir: Option<&Path>) -> Result<Self, Failure> {
        Self::start(cache_dir)
            .map_err(|error| Failure::new(format!("the sandbox can't start: {error:#}")))
    }

    fn start(cache_dir: Option<&Path>) -> wasmtime::Result<Self> {
        let mut config = Config::new();
        config.epoch_interruption(true);
        // Host calls run on the guest's stack, and SQLite's are deep.
        config.max_wasm_stack(1 << 20).async_stack_size(8 << 20);
        // If the cache can't be opened, as in a read-only home, each process compiles again.
        let open_cache =
            |folder| Cache::new(CacheConfig::new().with_directory(folder).clone()).ok();
        config.cache(cache_dir.and_then(open_cache));
        let engine = Engine::new(&config)?;

        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        bindings::Guest::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;

        // At each tick a running connector yields, so that it can be stopped.
        let engine = engine.weak();
        tributary_net::runtime::shared()?.spawn(async move {
            loop {
                tokio::time::sleep(TICK).await;
                let Some(engine) = engine.upgrade() else { return };
                engine.increment_epoch();
            }
        });
        Ok(Self { linker })
    }

    /// Loads a component, and asks it to describe itself.
    pub fn load(&self, wasm: &[u8]) -> Result<Connector, Failure> {
        let component = compile(self.linker.engine(), wasm)?;
        let (sandbox, exports) = Sandbox::link(&self.linker, &component)?;
        Connector::new(ConnectorCode::Sandboxed(sandbox), exports, Digest::of(wasm))
    }

    /// Loads a shared library whose bytes have this digest. Its code then runs with all the rights
    /// of the process.
    pub fn load_native(&self, path: &Path, digest: Digest) -> Result<Connector, Failure> {
        let library = Library::open(path, digest)?;
        let exports = call_with_no_grant(async |state| library.exports(state).await)?;
        Connector::new(ConnectorCode::Native(library), exports, digest)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use serde_json::json;
    use tributary_model::{EntryId, Level, Mark, ReportedEntry, Sink, Stopped};

    use super::*;
    use crate::grant::Grant;
    use crate::grant::trial::Trial;

    struct Discard;

    impl Sink for Discard {
        fn entries(&mut self, _: Vec<ReportedEntry>) -> Result<(), Stopped> {
            Ok(())
        }

        fn marks(&mut self, _: Vec<Mark>) -> Result<(), Stopped> {
            Ok(())
        }

        fn state(&mut self, _: Option<&EntryId>) -> Result<Option<Vec<u8>>, Stopped> {
            Ok(None)
        }

        fn set_state(&mut self, _: Option<&EntryId>, _: &[u8]) -> Result<(), Stopped> {
            Ok(())
        }

        fn children(&mut self, _: Option<&EntryId>) -> Result<Vec<EntryId>, Stopped> {
            Ok(Vec::new())
        }

        fn log(&mut self, _: Level, _: &str) {}

        fn expect(&mut self, _: u64) {}
    }

    #[test]
    fn a_trial_records_a_panic_as_a_crash_and_not_an_error_in_the_same_words() {
        let wasm = std::fs::read("../tests/fixtures/scripted.wasm").unwrap();
        let connector = Host::new(None).unwrap().load(&wasm).unwrap();
        for (step, is_crash) in [("panic", true), ("fail", false)] {
            let trial = Arc::new(Trial::default());
            let grant = Grant { trial: Some(trial.clone()), ..Grant::default() };
            let options =
                json!({ "script": json!([{ step: "the connector crashed" }]).to_string() });
            let failure =
                connector.sync(&grant, &options, Arc::new(Mutex::new(Discard))).unwrap_err();
            assert!(failure.to_string().starts_with("the connector crashed"), "{failure}");
            assert_eq!(trial.crashed(), is_crash, "{step}");
        }
    }
}
