//! Compiles the bundled connectors to machine code, which spares each user's first sync that wait.

use std::path::PathBuf;

#[path = "src/sandbox/engine.rs"]
mod engine;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=bundled");
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    let mut config = engine::config();
    // With a named target, the code uses no feature that only this machine's processor has.
    config.target(&std::env::var("TARGET")?)?;
    // The compiler knows only this machine's architecture. For another, they are compiled when first used.
    let engine = wasmtime::Engine::new(&config).ok();
    for file in std::fs::read_dir("bundled")? {
        let file = file?;
        let wasm = std::fs::read(file.path())?;
        let code = engine.as_ref().map(|engine| engine.precompile_component(&wasm)).transpose()?;
        std::fs::write(folder.join(file.file_name()), code.unwrap_or_default())?;
    }
    Ok(())
}
