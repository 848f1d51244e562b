//! The project's own commands: `cargo xtask --help`.

mod bench;
mod dist;
mod plugins;
mod process;
mod second_tier;
mod servers;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Rebuild the committed connectors with the pinned compiler
    Plugins {
        /// Change nothing, and fail unless the committed bytes match
        #[arg(long)]
        check: bool,
    },
    /// Print the folder of the pinned compiler, which has a WebAssembly target, installing it if need be
    Compiler,
    /// Install and start the databases, the Hive Metastore and an Iceberg catalog, and run the tests that need them
    TestServers {
        /// Also run the second tier, whose servers are too heavy for CI: Superset
        #[arg(long)]
        all: bool,
        /// Only the tests whose names hold this; with --all, it may name a server of the second tier
        filter: Option<String>,
    },
    /// Build the Python wheel and the tarball, in dist/
    Dist(dist::Options),
    /// Measure a sync against DataHub and the floor
    Bench(bench::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Plugins { check } => plugins::build(check),
        Task::Compiler => plugins::compiler().map(|folder| println!("{}", folder.display())),
        Task::TestServers { all: true, filter } => second_tier::test_all(filter.as_deref()),
        Task::TestServers { all: false, filter } => second_tier::test_first_tier(filter.as_deref()),
        Task::Dist(options) => dist::dist(&options),
        Task::Bench(options) => bench::bench(&options),
    }
}
