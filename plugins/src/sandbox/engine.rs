//! The settings that compiled code depends on. The build script has them too.

pub(crate) fn config() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true);
    config
}
