//! The packages that people install: a Python wheel and a tarball, which hold the same binary.

mod licenses;

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{output, python_with, root, run, target_dir, without_cargos_variables};

const MATURIN: &str = "maturin==1.12.6";
const LARGEST_BINARY: u64 = 70_000_000;
/// `pyproject.toml` puts this file in the wheel.
const LICENSES: &str = "THIRD-PARTY-LICENSES.txt";
/// Each shell, and the name under which it looks for a command's completions.
const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "tributary.bash"), ("fish", "tributary.fish"), ("zsh", "_tributary")];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Pack the unoptimized binary that the tests use. This is quick, and only for trying the packages
    #[arg(long)]
    debug: bool,
}

/// Fills `dist/`, after emptying it.
pub(crate) fn dist(options: &Options) -> Result<()> {
    let folder = root().join("dist");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    fs::write(folder.join(LICENSES), licenses::of_dependencies()?)?;
    let binary = wheel(&folder, options)?;
    tarball(&folder, &binary)?;

    let size = fs::metadata(&binary)?.len();
    println!("the binary: {}", megabytes(size));
    for file in fs::read_dir(&folder)? {
        let file = file?;
        println!("dist/{}: {}", file.file_name().display(), megabytes(file.metadata()?.len()));
    }
    ensure!(
        options.debug || size <= LARGEST_BINARY,
        "the binary is over its budget of {}",
        megabytes(LARGEST_BINARY)
    );
    Ok(())
}

/// Gives the path of the binary that it built.
fn wheel(folder: &Path, options: &Options) -> Result<PathBuf> {
    let (profile, built) = if options.debug { ("dev", "debug") } else { ("release", "release") };
    let mut maturin = without_cargos_variables(python_with("maturin", &[MATURIN])?);
    run(maturin.args(["-m", "maturin", "build", "--profile", profile, "--out"]).arg(folder))?;
    Ok(target_dir().join(built).join("tributary"))
}

fn tarball(folder: &Path, binary: &Path) -> Result<()> {
    let name = format!("tributary-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let scratch = tempfile::tempdir()?;
    let top = scratch.path().join(&name);
    fs::create_dir_all(top.join("completions"))?;
    fs::copy(binary, top.join("tributary"))?;
    fs::copy(folder.join(LICENSES), top.join(LICENSES))?;
    fs::copy(root().join("LICENSE"), top.join("LICENSE"))?;
    fs::copy(root().join("deploy/tributary.service"), top.join("tributary.service"))?;
    for (shell, file) in COMPLETIONS {
        let script = output(Command::new(binary).args(["completions", shell]))?;
        fs::write(top.join("completions").join(file), script + "\n")?;
    }
    run(Command::new("tar")
        .args(["--create", "--gzip", "--owner=0", "--group=0", "--numeric-owner", "--file"])
        .arg(folder.join(format!("{name}.tar.gz")))
        .arg(&name)
        .current_dir(&scratch))
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
