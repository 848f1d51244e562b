//! `connector test`: which sources are held to the contract, and what came of it.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use tributary_model::{GroupName, SourceName};
use tributary_plugins::Grant;
use tributary_service::{
    Config, ConnectorLocation, ConnectorRef, PreparedSource, ReadySource, SourceAccess,
};

use super::connector::{build, config_if_any};
use crate::authoring::{Clause, Project, hold};
use crate::cli::{Build, Test};
use crate::exit::{Exit, Usage};
use crate::render::Out;

#[derive(Serialize)]
struct Tested {
    source: SourceName,
    passed: bool,
    clauses: Vec<Clause>,
}

pub(super) fn run(path: &Path, arguments: &Test, out: &mut Out) -> Result<Exit> {
    let (config, candidates) = match arguments.subject.as_deref() {
        Some(folder) if Path::new(folder).is_dir() => {
            of_project(&Path::new(folder).join("catalog.toml"), arguments, out)?
        }
        Some(connector) => of_connector(config_if_any(path)?, connector, arguments)?,
        None => of_project(path, arguments, out)?,
    };
    if candidates.is_empty() {
        return Err(Usage(format!("{} has no source to test with", config.path().display())).into());
    }
    let mut all = Vec::new();
    for PreparedSource { name: source, group, ready } in candidates {
        let mut clauses = Vec::new();
        if !out.json {
            let about = |ready: &ReadySource| {
                format!(": {} {}", ready.connector.name(), ready.connector.version())
            };
            out.line(format!("{source}{}", ready.as_ref().map(about).unwrap_or_default()))?;
        }
        let mut done = |clause: Clause| {
            print(&clause, out)?;
            clauses.push(clause);
            Ok(())
        };
        match ready {
            Ok(ready) => hold(&ready, group, arguments.calls as usize, &config, done),
            Err(detail) => done(Clause { name: "load", passed: false, detail }),
        }?;
        all.push(Tested { source, passed: clauses.iter().all(|clause| clause.passed), clauses });
    }
    let passed = all.iter().all(|tested| tested.passed);
    let verdict = if passed { "The contract holds." } else { "The contract does not hold." };
    out.either(&json!({ "passed": passed, "sources": all }), verdict)?;
    Ok(if passed { Exit::Done } else { Exit::Failed })
}

fn print(Clause { name, passed, detail }: &Clause, out: &mut Out) -> std::io::Result<()> {
    if !out.json {
        let (first, rest) = detail.split_once('\n').unwrap_or((detail, ""));
        out.line(format!("  {:6}  {name:11}  {first}", if *passed { "ok" } else { "FAILED" }))?;
        rest.lines().try_for_each(|line| out.line(format!("{:23}{line}", "")))?;
    }
    out.writer.flush()
}

/// Whether a source's connector is this one, which may be yet to be built.
fn uses(config: &Config, source: &SourceName, place: &ConnectorLocation) -> bool {
    let real = |place: &ConnectorLocation| {
        let path = place.file()?;
        path.ancestors()
            .find_map(|part| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?)))
    };
    let is_same = |used: &ConnectorLocation| {
        used == place || real(used).is_some_and(|used| Some(used) == real(place))
    };
    matches!(config.connector_of(source), Ok(Ok(used)) if is_same(&used.location))
}

/// A test of an old build would say nothing of the code, so a project beside the file is built first.
fn of_project(
    path: &Path,
    arguments: &Test,
    out: &mut Out,
) -> Result<(Config, Vec<PreparedSource>)> {
    let config = Config::load(path)?;
    let mut names = config.select(&arguments.source)?;
    names.retain(|name| !config.is_pushed(name) || arguments.source.contains(name));
    let folder = std::path::absolute(path)?.with_file_name("");
    // A folder that only happens to hold some other project is no reason to fail.
    if let Ok(Some(project)) = Project::find(&folder) {
        for native in [false, true] {
            let output = ConnectorLocation::Component(project.output(native));
            if names.iter().any(|name| uses(&config, name, &output)) && project.is_stale(native) {
                build(&project, &Build { native, ..Build::default() }, out)?;
            }
        }
    }
    let candidates = config.prepare(&names)?;
    Ok((config, candidates))
}

fn of_connector(
    config: Config,
    text: &str,
    arguments: &Test,
) -> Result<(Config, Vec<PreparedSource>)> {
    let place = ConnectorLocation::parse(text, &std::env::current_dir()?)
        .map_err(|why| Usage(format!("there is no folder {text}, and {why}")))?;
    let chosen =
        |name: &&SourceName| arguments.source.is_empty() || arguments.source.contains(name);
    let names: Vec<_> = config
        .source_names()
        .filter(chosen)
        .filter(|name| uses(&config, name, &place))
        .cloned()
        .collect();
    if !names.is_empty() {
        let candidates = config.prepare(&names)?;
        return Ok((config, candidates));
    }
    let unconfigured = |needs: &str| {
        Usage(format!(
            "{text} needs {needs}; give it a source in a catalog.toml, and test it from there"
        ))
    };
    if let ConnectorLocation::Library(_) = place {
        return Err(unconfigured("`trusted = true`").into());
    }
    let connector = config.load_connector(&ConnectorRef { location: place, pin: None })?;
    let source = SourceAccess { grant: Grant::default(), options: json!({}) };
    if !connector.needs().is_empty() {
        return Err(unconfigured(&format!("`{}`", connector.needs().join("`, `"))).into());
    }
    connector.check_options(&source.options).map_err(|_| unconfigured("options"))?;
    let name: SourceName = "sample".parse()?;
    let group = GroupName::of_source(config.default_home()?, &name);
    let ready = Ok(ReadySource { source, connector });
    Ok((config, vec![PreparedSource { name, group, ready }]))
}
