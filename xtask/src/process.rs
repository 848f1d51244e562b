//! Where things are, and running other programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The checkout. Cargo says where at run time, as one build may serve several.
pub(crate) fn root() -> PathBuf {
    let manifest =
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&manifest).ancestors().nth(1).map(Into::into).unwrap_or_default()
}

/// Where compilers, servers and the benchmark's peer are installed.
pub(crate) fn tools() -> PathBuf {
    let cache = || dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("tributary-tools");
    std::env::var_os("TOOLS").map_or_else(cache, Into::into)
}

pub(crate) fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub(crate) fn cargo() -> Command {
    without_cargos_variables("cargo")
}

/// A program that builds crates must not inherit what Cargo set for this one, or it would rebuild them.
pub(crate) fn without_cargos_variables(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command.current_dir(root());
    command
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("can't run {program}"))?;
    ensure!(status.success(), "{program} failed: {status}");
    Ok(())
}

/// Runs a command, and gives what it printed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("can't run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// Installs the packages that follow a file's name, unless that file is there.
pub(crate) fn debian_packages(wanted: &str) -> Result<()> {
    let script = format!(". tests/servers/install.sh; debian_packages {wanted}");
    run(Command::new("bash").current_dir(root()).args(["-c", &script]))
}

/// The path of a Python that has the packages. They are installed if need be, in a folder of this name.
pub(crate) fn python_with(name: &str, packages: &[&str]) -> Result<String> {
    let script = ". tests/servers/install.sh; python_with \"$@\"";
    output(
        Command::new("bash").current_dir(root()).args(["-c", script, "bash", name]).args(packages),
    )
}

/// The path of a Python that builds and tests connectors. It is installed if need be.
pub(crate) fn authoring_python() -> Result<String> {
    let script = ". tests/servers/install.sh; authoring_python";
    output(Command::new("bash").current_dir(root()).args(["-c", script]))
}
