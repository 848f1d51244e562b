//! The settings that compiled code depends on. The build script includes this file too.

pub(crate) fn config() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true);
    config
}
