//! Building a project in Python. The work is the SDK's own, in `tributary_sdk.build`.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::scaffold::write_sdk;
use crate::cli::Language;

pub(super) fn build(folder: &Path, output: &Path) -> Result<()> {
    let mut vendor = folder.join("vendor");
    let scratch = tempfile::tempdir()?;
    if !vendor.join(Language::Python.sdk()).exists() {
        vendor = scratch.path().into();
        write_sdk(Language::Python, &vendor)?;
    }
    let own = [".venv/bin/python", ".venv/Scripts/python.exe"].map(|path| folder.join(path));
    let python = own.into_iter().find(|path| path.exists()).unwrap_or_else(|| "python3".into());
    let status = Command::new(&python)
        .args(["-B", "-m", "tributary_sdk.build"])
        .args([folder, output])
        .current_dir(&vendor)
        .env("PYTHONPATH", &vendor)
        .env("PATH", search_path()?)
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .status()
        .with_context(|| format!("can't run {}; install Python 3.11 or later", python.display()))?;
    ensure!(status.success(), "the build failed");
    Ok(())
}

/// `PATH`, and then this program's folder. The wheel's `python` extra puts componentize-py there,
/// and `uv tool install` or `pipx` leaves that folder off the `PATH`.
fn search_path() -> Result<OsString> {
    let program = env::current_exe().context("can't find this program's own folder")?;
    let path = env::var_os("PATH");
    let folders = path.iter().flat_map(env::split_paths).chain(program.parent().map(Into::into));
    Ok(env::join_paths(folders)?)
}
