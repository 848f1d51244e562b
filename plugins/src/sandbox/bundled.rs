//! The connectors that are built in.

use wasmtime::Engine;
use wasmtime::component::Component;

macro_rules! bundle {
    ($($name:literal),*) => {
        /// The connectors that are built in, by name.
        pub const BUNDLED: &[(&str, &[u8])] = &[$(($name, include_bytes!(concat!("../../bundled/", $name, ".wasm")))),*];
        /// What the build script made of each.
        static COMPILED: &[&[u8]] = &[$(include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".wasm"))),*];
    };
}

bundle!("sql", "iceberg-rest", "hive");

/// A component's code, if it is a bundled one that was compiled for this machine.
#[allow(unsafe_code)]
pub(crate) fn precompiled(engine: &Engine, wasm: &[u8]) -> Option<Component> {
    let index = BUNDLED.iter().position(|(_, bundled)| *bundled == wasm)?;
    // SAFETY: the bytes are wasmtime's own output, and a part of this binary.
    unsafe { Component::deserialize(engine, COMPILED[index]) }.ok()
}
