//! The benchmark: Tributary, DataHub and the floor, on the same server in the same run.

mod console;
mod daemon;
mod datahub;
mod delay;
mod estate;
mod flight;
mod measure;
mod postgres;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

pub(crate) use estate::Estate;
use measure::{Cost, measure};

use crate::process::{cargo, output, run, target_dir};

const LARGE_COLUMNS: u64 = 2_000_000;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The estates to measure
    #[arg(long = "estate", value_enum, default_values = ["uniform", "varied", "large", "schema1k", "schema10k", "hive", "iceberg"])]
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
    /// A first sync that finds the connector's code in the cache.
    compiled: Cost,
    unchanged: Cost,
    /// Showing the whole source's insights, and publishing them.
    insights: Option<[Cost; 2]>,
    distant: Option<Cost>,
    store_bytes: u64,
    datahub: Option<Cost>,
    /// Tables of searches, and of the daemon.
    tables: Vec<String>,
}

pub(crate) fn bench(options: &Options) -> Result<()> {
    run(cargo().args(["build", "--release", "--locked"]))?;
    println!("DataHub {}, {} cores\n", datahub::VERSION, std::thread::available_parallelism()?);
    println!(
        "| Estate | Work | Time | Peak memory | Times the floor | Times faster than DataHub |\n|---|---|---|---|---|---|"
    );
    let mut tables = Vec::new();
    for estate in &options.estates {
        let figures = figures(*estate, options)?;
        print(*estate, &figures);
        tables.extend(figures.tables);
    }
    tables.iter().for_each(|table| println!("\n{table}"));
    Ok(())
}

fn figures(estate: Estate, options: &Options) -> Result<Figures> {
    let mut served = estate.serve()?;
    let mut floor = || {
        let (cost, printed) = measure(&mut served.floor)?;
        anyhow::Ok(Cost {
            seconds: std::io::read_to_string(printed)?.trim().parse().unwrap_or(cost.seconds),
            ..cost
        })
    };
    // Unmeasured, so that no contender is the one to warm the server's caches, or its JIT.
    for _ in 0..if estate == Estate::Hive { 4 } else { 1 } {
        floor()?;
    }
    let [mut floors, mut firsts, mut compileds, mut seconds, mut showns, mut publisheds] =
        [const { Vec::new() }; 6];
    let (mut store_bytes, mut tables) = (0, Vec::new());
    for round in 1..=options.runs {
        floors.push(floor()?);
        let folder = project(&served.source)?;
        firsts.push(sync(folder.path(), estate, "created")?);
        fs::remove_dir_all(folder.path().join(".tributary"))?;
        compileds.push(sync(folder.path(), estate, "created")?);
        seconds.push(sync(folder.path(), estate, "unchanged")?);
        let store = folder.path().join(".tributary/catalog.db");
        store_bytes = fs::metadata(&store)?.len();
        let found: Value =
            serde_json::from_str(&output(tributary(folder.path()).args(["search", "column"]))?)?;
        ensure!(found["more"] == true, "the store can't be searched: {found}");
        if estate == Estate::Large && round == options.runs {
            let example = [
                "run",
                "--quiet",
                "--release",
                "--locked",
                "--package",
                "tributary-catalog",
                "--example",
                "lookups",
            ];
            tables.push(output(cargo().args(example).arg(store))?);
            tables.push(daemon::reads(folder.path(), &served.source, LARGE_COLUMNS)?);
        }
        if estate.is_one_schema() || estate == Estate::Varied {
            showns.push(insights(folder.path(), estate, &[])?);
            publisheds.push(insights(folder.path(), estate, &["--publish"])?);
        }
    }
    if estate == Estate::Schema1k {
        tables.push(daemon::memory(project(&served.source)?.path())?);
    }
    let distant = served
        .distant_source
        .as_ref()
        .map(|source| sync(project(source)?.path(), estate, "created"))
        .transpose()?;
    let peer = served.datahub.as_ref().filter(|_| !options.no_datahub);
    let datahub =
        peer.map(|source| datahub::ingest(source, estate, project("")?.path())).transpose()?;
    let [floor, first, compiled, unchanged] =
        [floors, firsts, compileds, seconds].map(Cost::of_runs);
    let insights = (!showns.is_empty()).then(|| [showns, publisheds].map(Cost::of_runs));
    Ok(Figures {
        floor,
        first,
        compiled,
        unchanged,
        insights,
        distant,
        store_bytes,
        datahub,
        tables,
    })
}

/// A new folder with no store and no compiled code. It is on a real disk, which the system's
/// temporary folder may not be.
fn project(source: &str) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir_in(target_dir())?;
    fs::write(
        folder.path().join("catalog.toml"),
        format!("[catalog]\ncache_dir = 'cache'\n[sources.estate]\n{source}\n"),
    )?;
    Ok(folder)
}

fn tributary(folder: &Path) -> Command {
    let mut command = Command::new(target_dir().join("release/tributary"));
    command.current_dir(folder).env_remove("TRIBUTARY_CONFIG").arg("--json");
    command
}

/// Times a sync, and checks that it gave every table that outcome.
fn sync(folder: &Path, estate: Estate, outcome: &str) -> Result<Cost> {
    let (cost, printed) = measure(tributary(folder).arg("sync"))?;
    let report: Value = serde_json::from_reader(printed)?;
    let count = report["runs"][0]["entries"][outcome].as_u64();
    ensure!(count >= Some(estate.tables().into()), "too few entries are {outcome}: {report}");
    Ok(cost)
}

#[derive(Deserialize)]
struct InsightsReport {
    tables: Vec<IgnoredAny>,
    joins: Vec<IgnoredAny>,
}

/// Times the insights of a whole source, and checks that they cover it and find its joins.
fn insights(folder: &Path, estate: Estate, flags: &[&str]) -> Result<Cost> {
    let (cost, printed) = measure(tributary(folder).args(["insights", "estate"]).args(flags))?;
    let report: InsightsReport = serde_json::from_reader(printed)?;
    let (tables, joins) = (estate.tables() as usize, report.joins.len());
    let expected = if estate.is_one_schema() { 3 * tables } else { tables };
    ensure!(
        report.tables.len() == tables && joins.abs_diff(expected) < tables / 20,
        "insights found {joins} joins, of about {expected}"
    );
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
    row("First sync, connector already compiled", figures.compiled, figures.datahub);
    row("Sync with nothing changed", figures.unchanged, None);
    for (work, cost) in
        ["Insights", "Insights, published"].into_iter().zip(figures.insights.into_iter().flatten())
    {
        row(
            &format!("{work} ({:.1} times the first sync)", cost.seconds / figures.first.seconds),
            cost,
            None,
        );
    }
    if let Some(cost) = figures.distant {
        row(&format!("First sync, each reply {:?} late", delay::DELAY), cost, None);
    }
    if let Some(cost) = figures.datahub {
        row("DataHub", cost, None);
    }
}
