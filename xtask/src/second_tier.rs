//! The second tier of tests: those whose servers take too long to install or start for every run of CI.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::process::{authoring_python, cargo, root, run, target_dir};
use crate::servers::{self, Server};

/// The tests against one heavy server.
struct Suite {
    name: &'static str,
    /// Starts its servers in a scratch folder, and runs its tests.
    run: fn(&Path) -> Result<()>,
}

const SUITES: [Suite; 1] = [Suite { name: "superset", run: superset }];

/// Runs both tiers. A `filter` that is a suite's name runs only that suite, and any other is for
/// the first tier alone.
pub(crate) fn test_all(filter: Option<&str>) -> Result<()> {
    let Some(filter) = filter else {
        servers::test(None)?;
        return SUITES.iter().try_for_each(test);
    };
    match SUITES.iter().find(|suite| suite.name == filter) {
        Some(suite) => test(suite),
        None => test_first_tier(Some(filter)),
    }
}

/// Runs the first tier, and says what that leaves out.
pub(crate) fn test_first_tier(filter: Option<&str>) -> Result<()> {
    servers::test(filter)?;
    for Suite { name, .. } in &SUITES {
        println!("NOT RUN: the second tier's `cargo xtask test-servers --all {name}`");
    }
    Ok(())
}

fn test(suite: &Suite) -> Result<()> {
    // This builds the binary as the first tier does, so that the two share one build.
    run(cargo().args(["test", "--locked", "--workspace", "--test", "cli", "--no-run"]))?;
    let scratch = tempfile::Builder::new().prefix("tributary-servers-").tempdir()?;
    (suite.run)(scratch.path())
}

fn superset(scratch: &Path) -> Result<()> {
    let postgres = Server::start("postgres", &scratch.join("postgres"), &[])?;
    let superset = Server::start("superset", &scratch.join("superset"), &[])?;
    run(Command::new(authoring_python()?)
        .current_dir(root())
        .args(["-B", "-m", "pytest", "-p", "no:cacheprovider"])
        .arg("examples/superset/tests/real_superset.py")
        .env("TRIBUTARY", target_dir().join("debug/tributary"))
        .env("TEST_POSTGRES", &postgres.url)
        .env("TEST_SUPERSET", &superset.url))
}
