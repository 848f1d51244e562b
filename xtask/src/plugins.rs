//! Building the connectors, byte for byte the same on every machine.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::process::{cargo, root, run, target_dir, tools};

const COMPILER: &str = "1.96.0";
pub(crate) const TARGET: &str = "wasm32-unknown-unknown";
const LARGEST: usize = 1_000_000;

/// The folder in `connectors/` of the one that only tests use.
const FOR_TESTS: &str = "scripted";

/// The name of each folder in `connectors/` that has a connector's crate.
fn connectors() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for folder in fs::read_dir(root().join("connectors"))? {
        let folder = folder?;
        // The SDK is a link, and so does not count as a folder.
        if folder.file_type()?.is_dir() && folder.path().join("Cargo.toml").exists() {
            names.push(folder.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

pub(crate) fn build(check: bool) -> Result<()> {
    let built = compile()?;
    for name in connectors()? {
        let folder = if name == FOR_TESTS { "tests/fixtures" } else { "plugins/bundled" };
        let committed = format!("{folder}/{name}.wasm");
        let module = built.join(format!("tributary_connector_{}.wasm", name.replace('-', "_")));
        let module =
            fs::read(&module).with_context(|| format!("can't read {}", module.display()))?;
        let component =
            wit_component::ComponentEncoder::default().module(&module)?.validate(true).encode()?;
        ensure!(
            component.len() < LARGEST,
            "{committed} would have {} bytes, which is too many to commit",
            component.len()
        );
        let path = root().join(&committed);
        if fs::read(&path).is_ok_and(|bytes| bytes == component) {
            println!("{committed} matches its source");
        } else {
            ensure!(
                !check,
                "{committed} does not match its source: run `cargo xtask plugins`, and commit it"
            );
            fs::write(&path, &component).with_context(|| format!("can't write {committed}"))?;
            println!("{committed}: {} bytes", component.len());
        }
    }
    Ok(())
}

fn compile() -> Result<PathBuf> {
    let (guests, target) = (root().join("connectors"), target_dir().join("guests"));
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".cargo")));
    let registries = home.context("can't find Cargo's home")?.join("registry/src");
    let paths = env::var_os("PATH").unwrap_or_default();
    let paths = env::join_paths([compiler()?].into_iter().chain(env::split_paths(&paths)))?;
    let pinned_cargo = || {
        let mut command = cargo();
        command
            .current_dir(&guests)
            .env("PATH", &paths)
            .env("CARGO_TARGET_DIR", &target)
            .env_remove("RUSTC");
        command
    };
    run(pinned_cargo().args(["fetch", "--locked", "--target", TARGET]))?;
    // A panic's message holds its file's path, and a registry's folder is named for its mirror.
    let mut flags = vec![format!("--remap-path-prefix={}=connectors", guests.display())];
    for registry in fs::read_dir(registries)? {
        flags.push(format!("--remap-path-prefix={}=crates", registry?.path().display()));
    }
    flags.sort();
    run(pinned_cargo()
        .args(["build", "--release", "--locked", "--target", TARGET])
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))?;
    Ok(target.join(TARGET).join("release"))
}

/// The folder of the pinned `cargo` and `rustc`: rustup's if it has them, or else conda-forge's.
pub(crate) fn compiler() -> Result<PathBuf> {
    let rustup = env::var_os("RUSTUP_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".rustup")));
    let installed = rustup
        .into_iter()
        .flat_map(|home| fs::read_dir(home.join("toolchains")))
        .flatten()
        .flatten();
    let pinned =
        installed.filter(|toolchain| toolchain.file_name().to_string_lossy().starts_with(COMPILER));
    let conda = tools().join(format!("rust-{COMPILER}"));
    let mut candidates = pinned.map(|toolchain| toolchain.path()).chain([conda.clone()]);
    if let Some(found) = candidates.find(|folder| folder.join("lib/rustlib").join(TARGET).is_dir())
    {
        return Ok(found.join("bin"));
    }
    let host = format!("rust-std-{}-unknown-linux-gnu", env::consts::ARCH);
    let packages = ["rust", &host, &format!("rust-std-{TARGET}")]
        .map(|package| format!("{package}={COMPILER}"));
    let mut install = Command::new("micromamba");
    install
        .args(["create", "-q", "-y", "-c", "conda-forge", "--no-deps", "-r"])
        .arg(tools().join("mamba"));
    run(install.arg("-p").arg(&conda).args(packages)).with_context(|| {
        format!(
            "install micromamba, or run `rustup toolchain install {COMPILER} --target {TARGET}`"
        )
    })?;
    Ok(conda.join("bin"))
}
