//! The benchmark: Tributary, DataHub and the floor, on the same server in the same run.

mod datahub;
mod estate;
mod measure;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

pub(crate) use estate::Estate;
use measure::{Cost, measure};

use crate::process::{cargo, output, root, run, target_dir};
use crate::servers::Server;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The estates to measure
    #[arg(long = "estate", value_enum, default_values = ["uniform", "varied", "large"])]
    estates: Vec<Estate>,
    /// Leave out DataHub, which takes minutes
    #[arg(long)]
    no_datahub: bool,
    /// How often to time Tributary and the floor
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

struct Figures {
    floor: Cost,
    first: Cost,
    unchanged: Cost,
    store_bytes: u64,
    datahub: Option<Cost>,
}

pub(crate) fn bench(options: &Options) -> Result<()> {
    run(cargo().args(["build", "--release", "--locked"]))?;
    let server = Server::start("postgres", &std::env::temp_dir().join("tributary-bench"), &[])?;
    options.estates.iter().try_for_each(|estate| estate.ensure(&server.url))?;
    let version = output(
        estate::psql(&format!("{}/postgres", server.url)).args(["-c", "show server_version"]),
    )?;
    println!(
        "PostgreSQL {version}, DataHub {}, {} cores\n",
        datahub::VERSION,
        std::thread::available_parallelism()?
    );
    println!(
        "| Estate | Work | Time | Peak memory | Times the floor | Times faster than DataHub |\n|---|---|---|---|---|---|"
    );
    for estate in &options.estates {
        print(*estate, &figures(&server, *estate, options)?);
    }
    Ok(())
}

fn figures(server: &Server, estate: Estate, options: &Options) -> Result<Figures> {
    let url = format!("{}/{}", server.url, estate.name());
    let floor = || {
        Ok::<_, anyhow::Error>(
            measure(
                estate::psql(&url)
                    .args(["-o", "/dev/null", "-f"])
                    .arg(root().join("xtask/bench/floor.sql")),
            )?
            .0,
        )
    };
    // Unmeasured, so that no contender is the one to warm the server's cache.
    floor()?;
    let (mut floors, mut firsts, mut seconds, mut store_bytes) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for _ in 0..options.runs {
        floors.push(floor()?);
        // On a real disk, which the system's temporary folder may not be.
        let folder = tempfile::tempdir_in(target_dir())?;
        let config = format!(
            "[catalog]\ncache_dir = \"cache\"\n[sources.estate]\nconnector = \"sql\"\nurl = \"{url}\"\n"
        );
        fs::write(folder.path().join("catalog.toml"), config)?;
        firsts.push(sync(folder.path(), estate, "created")?);
        seconds.push(sync(folder.path(), estate, "unchanged")?);
        store_bytes = fs::metadata(folder.path().join(".tributary/catalog.db"))?.len();
        let found: Value = serde_json::from_str(&output(
            tributary(folder.path()).args(["search", "s0007", "t042", "parent"]),
        )?)?;
        ensure!(
            found["results"][0]["displayName"] == "t042",
            "the store can't be searched: {found}"
        );
    }
    let with_peer = !options.no_datahub && estate != Estate::Large;
    let datahub = with_peer
        .then(|| datahub::ingest(server.port, estate, tempfile::tempdir_in(target_dir())?.path()))
        .transpose()?;
    Ok(Figures {
        floor: Cost::of_runs(floors),
        first: Cost::of_runs(firsts),
        unchanged: Cost::of_runs(seconds),
        store_bytes,
        datahub,
    })
}

fn tributary(folder: &Path) -> Command {
    let mut command = Command::new(target_dir().join("release/tributary"));
    command.current_dir(folder).env_remove("TRIBUTARY_CONFIG").arg("--json");
    command
}

/// Times a sync, and checks that it gave every table that outcome.
fn sync(folder: &Path, estate: Estate, outcome: &str) -> Result<Cost> {
    let (cost, printed) = measure(tributary(folder).arg("sync"))?;
    let report: Value = serde_json::from_str(&printed)?;
    let count = report["runs"][0]["entries"][outcome].as_u64();
    ensure!(count >= Some(estate.tables().into()), "too few entries are {outcome}: {report}");
    Ok(cost)
}

fn print(estate: Estate, figures: &Figures) {
    let row = |work: &str, cost: Cost, against: Option<Cost>| {
        let faster =
            against.map(|peer| format!("{:.0}", peer.seconds / cost.seconds)).unwrap_or_default();
        let Cost { seconds, mebibytes } = cost;
        println!(
            "| {} | {work} | {seconds:.2} s | {mebibytes:.0} MiB | {:.1} | {faster} |",
            estate.name(),
            seconds / figures.floor.seconds
        );
    };
    row("Floor", figures.floor, None);
    row(
        &format!("First sync ({} MiB stored)", figures.store_bytes >> 20),
        figures.first,
        figures.datahub,
    );
    row("Sync with nothing changed", figures.unchanged, None);
    if let Some(cost) = figures.datahub {
        row("DataHub", cost, None);
    }
}
