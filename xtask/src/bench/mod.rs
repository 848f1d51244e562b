//! The benchmark: Tributary, DataHub and the floor, on the same server in the same run.

mod console;
mod daemon;
mod datahub;
mod dbt;
mod delay;
mod estate;
mod flight;
mod lineage;
mod measure;
mod mysql;
mod postgres;
mod shared_store;
mod views;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

pub(crate) use estate::Estate;
use measure::{Cost, measure};
use shared_store::SharedStore;

use crate::process::{cargo, output, run, target_dir};

const FLOOR: &str = "Floor";
const FIRST: &str = "First sync";
const FIRST_EVER: &str = "First sync, compiling the connector";
const DATAHUB: &str = "DataHub";
const LARGE_COLUMNS: u64 = 2_000_000;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The estates to measure
    #[arg(long = "estate", value_enum, default_values = ["uniform", "varied", "large", "schema1k", "schema10k", "views", "mysql", "hive", "iceberg", "lineage"])]
    estates: Vec<Estate>,
    /// Leave out DataHub, which takes minutes
    #[arg(long)]
    no_datahub: bool,
    /// Only make the estates and install the peer, for a later benchmark
    #[arg(long)]
    prepare: bool,
    /// How often to time Tributary and the floor
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

/// Each kind of work with its costs, in the order in which they were first measured.
#[derive(Default)]
struct Figures(Vec<(&'static str, Vec<Cost>)>);

impl Figures {
    fn add(&mut self, work: &'static str, cost: Cost) {
        match self.0.iter_mut().find(|(known, _)| *known == work) {
            Some((_, costs)) => costs.push(cost),
            None => self.0.push((work, vec![cost])),
        }
    }

    fn of(&self, work: &str) -> Option<Cost> {
        self.0
            .iter()
            .find(|(known, _)| *known == work)
            .map(|(_, costs)| Cost::of_runs(costs.clone()))
    }

    fn print(&self, estate: Estate) {
        let seconds = |work| self.of(work).map(|cost| cost.seconds);
        for (work, costs) in &self.0 {
            let Cost { seconds: own, mebibytes } = Cost::of_runs(costs.clone());
            let times =
                |work| seconds(work).map(|other| format!("{:.2}", own / other)).unwrap_or_default();
            let peer = seconds(DATAHUB).filter(|_| work.starts_with(FIRST));
            let faster = peer.map(|peer| format!("{:.0}", peer / own)).unwrap_or_default();
            let time =
                if own < 0.1 { format!("{:.0} ms", own * 1000.0) } else { format!("{own:.2} s") };
            println!(
                "| {} | {work} | {time} | {mebibytes:.0} MiB | {} | {} | {faster} |",
                estate.name(),
                times(FLOOR),
                times(FIRST)
            );
        }
    }
}

pub(crate) fn bench(options: &Options) -> Result<()> {
    if options.prepare {
        let mut served = options.estates.iter().filter(|estate| **estate != Estate::Lineage);
        served.try_for_each(|estate| estate.serve().map(drop))?;
        return if options.no_datahub { Ok(()) } else { datahub::python().map(drop) };
    }
    run(cargo().args(["build", "--release", "--locked"]))?;
    println!("DataHub {}, {} cores\n", datahub::VERSION, std::thread::available_parallelism()?);
    println!(
        "| Estate | Work | Time | Peak memory | Times the floor | Times the first sync | Times faster than DataHub |\n|---|---|---|---|---|---|---|"
    );
    let mut tables = Vec::new();
    for estate in &options.estates {
        match estate {
            Estate::Lineage => tables.push(lineage::walks(estate.tables())?),
            _ => figures(*estate, options, &mut tables)?.print(*estate),
        }
    }
    tables.iter().for_each(|table| println!("\n{table}"));
    Ok(())
}

/// Also adds to `tables` those of searches, and of the daemon.
fn figures(estate: Estate, options: &Options, tables: &mut Vec<String>) -> Result<Figures> {
    let mut served = estate.serve()?;
    let mut figures = Figures::default();
    let mut floor = || {
        let (cost, printed) = measure(&mut served.floor)?;
        let own = std::io::read_to_string(printed.take(32))?.trim().parse();
        anyhow::Ok(Cost { seconds: own.unwrap_or(cost.seconds), ..cost })
    };
    // Unmeasured, so that no contender is the one to warm the server's caches, or its JIT.
    for _ in 0..if estate == Estate::Hive { 4 } else { 1 } {
        floor()?;
    }
    let shared = matches!(estate, Estate::Uniform | Estate::Varied | Estate::Large)
        .then(SharedStore::start)
        .transpose()?;
    let all = estate.tables();
    for round in 1..=options.runs {
        figures.add(FLOOR, floor()?);
        if cache().exists() {
            fs::remove_dir_all(cache())?;
        }
        let first_ever = project("", &served.source)?;
        figures.add(FIRST_EVER, sync(first_ever.path(), "created", all)?);
        let project = project("", &served.source)?;
        let folder = project.path();
        figures.add(FIRST, sync(folder, "created", all)?);
        figures.add("Sync with nothing changed", sync(folder, "unchanged", all)?);
        if let Some(change) = &mut served.change {
            run(change)?;
            figures.add("Sync with one table changed", sync(folder, "updated", 1)?);
        }
        if estate == Estate::Views {
            views::compare(folder, &served.source, all, &mut figures)?;
        }
        if let Some(manifest) = &mut served.dbt_manifest {
            dbt::describe(first_ever.path(), manifest, all, &mut figures)?;
        }
        drop(first_ever);
        let found: Value =
            serde_json::from_str(&output(tributary(folder).args(["search", "column"]))?)?;
        ensure!(found["more"] == true, "the store can't be searched: {found}");
        if matches!(estate, Estate::Uniform | Estate::Large) {
            let table = found["results"][0]["name"].as_str().unwrap_or_default();
            for _ in 0..5 {
                figures.add("`show`", measure(tributary(folder).args(["show", table]))?.0);
            }
        }
        if let Some(store) = &shared {
            let project = self::project(&store.fresh()?, &served.source)?;
            figures.add("First sync, into PostgreSQL", sync(project.path(), "created", all)?);
            figures.add(
                "Sync with nothing changed, in PostgreSQL",
                sync(project.path(), "unchanged", all)?,
            );
        }
        if round == options.runs {
            let store = folder.join(".tributary/catalog.db");
            eprintln!(
                "the {} estate's store has {} MiB",
                estate.name(),
                fs::metadata(&store)?.len() >> 20
            );
            if estate == Estate::Large {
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
                tables.push(daemon::reads(folder, &served.source, LARGE_COLUMNS)?);
            }
        }
        if estate.is_one_schema() || estate == Estate::Varied {
            figures.add("Insights", insights(folder, estate, &[])?);
            figures.add("Insights, published", insights(folder, estate, &["--publish"])?);
        }
    }
    if estate == Estate::Views {
        tables.push(views::speed(&format!("{}/{}", served.server.url, estate.name()))?);
    }
    if estate == Estate::Schema1k {
        tables.push(daemon::memory(project("", &served.source)?.path())?);
    }
    if let Some(source) = &served.distant_source {
        figures
            .add("First sync, each reply late", sync(project("", source)?.path(), "created", all)?);
    }
    if let Some(source) = served.datahub.as_ref().filter(|_| !options.no_datahub) {
        figures.add(DATAHUB, datahub::ingest(source, estate, project("", "")?.path())?);
    }
    Ok(figures)
}

/// Where the connectors' compiled code is kept between syncs.
fn cache() -> PathBuf {
    target_dir().join("bench-cache")
}

/// A new folder with no store. It is on a real disk, which the system's temporary folder may not be.
fn project(settings: &str, source: &str) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir_in(target_dir())?;
    fs::write(
        folder.path().join("catalog.toml"),
        format!("[catalog]\ncache_dir = {:?}\n{settings}\n[sources.estate]\n{source}\n", cache()),
    )?;
    Ok(folder)
}

fn tributary(folder: &Path) -> Command {
    let mut command = Command::new(target_dir().join("release/tributary"));
    command.current_dir(folder).env_remove("TRIBUTARY_CONFIG").arg("--json");
    command
}

/// Times a sync, and checks that it gave at least so many entries that outcome.
fn sync(folder: &Path, outcome: &str, entries: u32) -> Result<Cost> {
    let (cost, printed) = measure(tributary(folder).arg("sync"))?;
    let report: Value = serde_json::from_reader(printed)?;
    let count = report["runs"][0]["entries"][outcome].as_u64();
    ensure!(count >= Some(entries.into()), "too few entries are {outcome}: {report}");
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
    let tables = estate.tables() as usize;
    let joins = report.joins.len();
    let expected = if estate.is_one_schema() { 3 * tables } else { tables };
    ensure!(
        report.tables.len() == tables && joins.abs_diff(expected) < tables / 20,
        "insights found {joins} joins, of about {expected}"
    );
    Ok(cost)
}
