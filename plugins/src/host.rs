//! The engine: it compiles connectors, keeps their code, and links the capabilities.

use std::path::Path;
use std::time::Duration;

use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Cache, CacheConfig, Engine};

use crate::connector::{Code, ask};
use crate::guest::GuestState;
use crate::native::Library;
use crate::sandbox::{Sandbox, bundled, engine};
use crate::{Connector, Digest, Failure, bindings};

/// How long a connector computes before its deadline is looked at.
const TICK: Duration = Duration::from_millis(50);
/// Each holds megabytes while it works, and more gain a connector little.
const COMPILER_THREADS: usize = 4;

/// Runs connectors. One serves a whole process.
pub struct Host {
    linker: Linker<GuestState>,
}

impl Host {
    /// Starts an engine that keeps compiled code in `cache_dir`, if that folder can be made.
    pub fn new(cache_dir: Option<&Path>) -> Result<Self, Failure> {
        Self::start(cache_dir)
            .map_err(|error| Failure(format!("the sandbox can't start: {error:#}")))
    }

    fn start(cache_dir: Option<&Path>) -> wasmtime::Result<Self> {
        let mut config = engine::config();
        // Host calls run on the guest's stack, and SQLite's are deep.
        config.max_wasm_stack(1 << 20).async_stack_size(8 << 20);
        // A read-only home costs a compilation per run, and no more.
        config.cache(
            cache_dir.and_then(|folder| {
                Cache::new(CacheConfig::new().with_directory(folder).clone()).ok()
            }),
        );
        let engine = Engine::new(&config)?;

        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        bindings::Guest::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;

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
        let component =
            bundled::compiled(self.linker.engine(), wasm).map_or_else(|| self.compile(wasm), Ok)?;
        let (sandbox, exports) = Sandbox::link(&self.linker, &component)?;
        Connector::new(Code::Sandboxed(sandbox), exports, Digest::of(wasm))
    }

    /// Or takes its code from the cache.
    fn compile(&self, wasm: &[u8]) -> Result<Component, Failure> {
        if !wasm.starts_with(b"\0asm") {
            return Err(Failure("it is not a WebAssembly file".into()));
        }
        if wasm.starts_with(b"\0asm\x01\0\0\0") {
            return Err(Failure(
                "it is a WebAssembly module, not a component; `tributary connector build` makes one of it".into(),
            ));
        }
        // Threads that end give their memory back, which those of a lasting pool would keep.
        let threads =
            std::thread::available_parallelism().map_or(1, usize::from).min(COMPILER_THREADS);
        let compile = |pool: &rayon::ThreadPool| {
            pool.install(|| Component::from_binary(self.linker.engine(), wasm))
        };
        let compiled = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_scoped(rayon::ThreadBuilder::run, compile)
            .map_err(|error| Failure(format!("it can't be compiled: {error}")))?;
        compiled.map_err(|error| {
            Failure(format!("it is not a valid WebAssembly component: {}", error.root_cause()))
        })
    }

    /// Loads a shared library whose bytes have this digest. Its code then runs with all the rights
    /// of the process.
    pub fn load_native(&self, path: &Path, digest: Digest) -> Result<Connector, Failure> {
        let library = Library::open(path, digest)?;
        let exports = ask(async |state| library.exports(state).await)?;
        Connector::new(Code::Native(library), exports, digest)
    }
}
