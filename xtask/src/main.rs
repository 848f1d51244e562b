//! The project's own commands: `cargo xtask --help`.

mod bench;
mod dist;
mod plugins;
mod process;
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
        /// Only the tests whose names hold this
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
        Task::TestServers { filter } => servers::test(filter.as_deref()),
        Task::Dist(options) => dist::dist(&options),
        Task::Bench(options) => bench::bench(&options),
    }
}
