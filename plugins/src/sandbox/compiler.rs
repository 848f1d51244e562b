//! Compiling a component to machine code.

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::failure::Failure;

/// Each thread holds megabytes while it works, and more of them save little time.
const MAX_THREADS: usize = 4;

/// Compiles a component, or takes its code from the engine's cache.
pub(crate) fn compile(engine: &Engine, wasm: &[u8]) -> Result<Component, Failure> {
    if !wasm.starts_with(b"\0asm") {
        return Err(Failure::new("it is not a WebAssembly file"));
    }
    if wasm.starts_with(b"\0asm\x01\0\0\0") {
        return Err(Failure::new(
            "it is a WebAssembly module, not a component; `tributary connector build` makes one of it",
        ));
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let compile_in = |pool: &ThreadPool| pool.install(|| Component::from_binary(engine, wasm));
    // Threads that end give their memory back, which those of a lasting pool would keep.
    let compiled = ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_scoped(ThreadBuilder::run, compile_in)
        .map_err(|error| Failure::new(format!("it can't be compiled: {error}")))?;
    compiled.map_err(|error| {
        Failure::new(format!("it is not a valid WebAssembly component: {}", error.root_cause()))
    })
}
