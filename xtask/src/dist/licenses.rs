//! The licences of the crates whose code is in the binary, or in a connector that it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::plugins::TARGET;
use crate::process::{cargo, output};

const INTRODUCTION: &str = "\
Tributary and its bundled connectors hold code from these crates, and from Rust's standard library
(MIT OR Apache-2.0). Each crate is listed with its licence and the place of its source. The licence
files that the crates come with follow the list.
";
/// How the names of licence files start.
const FILE_NAMES: [&str; 6] = ["license", "licence", "copying", "copyright", "notice", "unlicense"];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    repository: Option<String>,
    /// `None` for a crate of this repository.
    source: Option<String>,
    manifest_path: PathBuf,
}

/// A list of the crates, and then each distinct licence text with the crates that carry it.
pub(super) fn of_dependencies() -> Result<String> {
    let mut packages = linked("Cargo.toml", "host-tuple")?;
    packages.extend(linked("connectors/Cargo.toml", TARGET)?);
    let mut document = format!("{INTRODUCTION}\n");
    let mut carriers_of_text: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for (title, package) in &packages {
        let license =
            package.license.as_ref().with_context(|| format!("{title} has no licence"))?;
        let repository = package.repository.as_deref().unwrap_or_default();
        writeln!(document, "{}", format!("{title}: {license}  {repository}").trim_end())?;
        for text in license_texts(package)? {
            carriers_of_text.entry(text).or_default().insert(title);
        }
    }
    for (text, carriers) in carriers_of_text {
        let rule = "=".repeat(100);
        write!(document, "\n{rule}\n{}\n{rule}\n\n{text}\n", Vec::from_iter(carriers).join("\n"))?;
    }
    Ok(document)
}

/// Other people's crates that a build for `target` links, each under its title, such as `url v2.5.7`.
fn linked(manifest: &str, target: &str) -> Result<BTreeMap<String, Package>> {
    let workspace = ["--locked", "--manifest-path", manifest];
    // `cargo metadata` also has what only tests, macros or features that are off would need.
    let mut tree = cargo();
    tree.arg("tree").args(workspace).args(["--target", target]);
    tree.args(["--edges", "normal,no-proc-macro", "--prefix", "none", "--format", "{p}"]);
    let tree = output(&mut tree)?;
    let titles: BTreeSet<&str> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();

    let mut metadata = cargo();
    metadata.args(["metadata", "--format-version", "1", "--filter-platform", target]);
    let Metadata { packages } = serde_json::from_str(&output(metadata.args(workspace))?)?;
    let others = packages.into_iter().filter(|package| package.source.is_some());
    let titled = others.map(|package| (format!("{} v{}", package.name, package.version), package));
    Ok(titled.filter(|(title, _)| titles.contains(title.as_str())).collect())
}

/// The whole folder is searched, as C code within a crate has a licence of its own.
fn license_texts(package: &Package) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for file in WalkDir::new(package.manifest_path.with_file_name("")) {
        let file = file?;
        let name = file.file_name().to_string_lossy().to_lowercase();
        let is_license = FILE_NAMES.iter().any(|start| name.starts_with(start));
        if is_license && file.file_type().is_file() && !name.ends_with(".rs") {
            texts.push(String::from_utf8_lossy(&fs::read(file.path())?).trim_end().to_owned());
        }
    }
    Ok(texts)
}
