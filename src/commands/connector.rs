//! `connector`: listing, inspecting, making and building connectors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bytesize::ByteSize;
use serde::Serialize;
use serde_json::json;
use tributary_model::SourceName;
use tributary_plugins::BUNDLED;
use tributary_service::{Config, ConnectorLocation, ConnectorRef};

use crate::authoring::{self, Project};
use crate::cli::{Build, Connector, Language};
use crate::exit::{Exit, Usage};
use crate::render::Out;
use crate::render::connectors::About;
use crate::render::text::plain;

pub(super) fn run(path: &Path, command: Connector, out: &mut Out) -> Result<Exit> {
    match command {
        Connector::List => list(&config_if_any(path)?, out),
        Connector::Inspect { connector, trusted } => {
            let about = about(&config_if_any(path)?, &named(&connector, trusted)?)?;
            Ok(if out.json { out.value(&about) } else { about.print(out) }?)
        }
        Connector::New { folder, lang } => new(&folder, lang, out),
        Connector::Build(arguments) => {
            let project = Project::find(&arguments.folder)?.ok_or_else(|| {
                Usage(format!(
                    "{} has no Cargo.toml or pyproject.toml; write a project with `tributary connector new DIR`",
                    arguments.folder.display()
                ))
            })?;
            let (built, about) = build(&project, &arguments, out)?;
            Ok(out.either(&json!({ "path": built, "connector": about }), built.to_string_lossy())?)
        }
        Connector::Test(arguments) => return super::contract::run(path, &arguments, out),
    }?;
    Ok(Exit::Done)
}

/// These commands need none, but heed one's `cache_dir` and sources.
pub(super) fn config_if_any(path: &Path) -> Result<Config> {
    if path.exists() { Ok(Config::load(path)?) } else { Ok(Config::default()) }
}

fn named(text: &str, trusted: bool) -> Result<ConnectorRef> {
    let place = ConnectorLocation::parse(text, Path::new("")).map_err(Usage)?;
    if matches!(place, ConnectorLocation::Library(_)) && !trusted {
        let why = "to describe itself, a native connector must run, outside the sandbox; if you trust it, add --trusted";
        return Err(Usage(why.into()).into());
    }
    Ok(ConnectorRef { location: place, pin: None })
}

fn about(config: &Config, connector: &ConnectorRef) -> Result<About> {
    About::of(&*config.load_connector(connector)?)
}

/// Loading what was built proves it, and leaves its compiled code in the cache.
pub(super) fn build(
    project: &Project,
    arguments: &Build,
    out: &mut Out,
) -> Result<(PathBuf, About)> {
    let built = project.build(arguments)?;
    if let Some(target) = arguments.target.as_deref().filter(|it| project.target() != Some(it)) {
        out.note(&format!(
            "To keep this target in later builds and tests, put `metadata.tributary.target = \"{target}\"` under [package] in Cargo.toml"
        ));
    }
    let size = ByteSize(built.metadata()?.len());
    out.note(&format!("Loading the connector ({size})"));
    let about = about(&Config::default(), &named(&built.to_string_lossy(), true)?)?;
    out.note(&plain(&format!("Built {} {}", about.name, about.version)));
    Ok((built, about))
}

fn new(folder: &Path, language: Language, out: &mut Out) -> Result<()> {
    let name = authoring::create(folder, language)?;
    if out.json {
        return Ok(out.value(&json!({ "name": name, "folder": std::path::absolute(folder)? }))?);
    }
    let (code, steps): (_, &[_]) = match language {
        Language::Rust => ("src/lib.rs", &["cargo test"]),
        Language::Python => (
            "connector.py",
            &[
                "python3 -m venv .venv && .venv/bin/pip install 'componentize-py>=0.25,<0.26' pytest",
                ".venv/bin/pytest",
            ],
        ),
    };
    out.line(format!(
        "Wrote the connector {name}; its code is {}. In its folder, try:",
        folder.join(code).display()
    ))?;
    let shared = [
        "tributary connector build",
        "tributary connector test",
        "tributary sync && tributary show orders",
    ];
    Ok(out.indented(&[steps, &shared].concat().join("\n"))?)
}

#[derive(Serialize)]
struct Listed<'a> {
    /// As a source names it.
    connector: String,
    bundled: bool,
    sources: Vec<&'a SourceName>,
    #[serde(flatten)]
    about: Option<About>,
    error: Option<String>,
}

fn list(config: &Config, out: &mut Out) -> Result<()> {
    let bundled = BUNDLED.iter().map(|(name, wasm)| ConnectorRef {
        location: ConnectorLocation::Bundled(name, wasm),
        pin: None,
    });
    let mut uses: Vec<_> = bundled.map(|connector| (connector, None)).collect();
    for name in config.source_names().filter(|name| !config.is_pushed(name)) {
        match config.connector_of(name)? {
            Ok(connector) => uses.push((connector, Some(name))),
            Err(why) => out.note(&plain(&format!("warning: {name}: {why}"))),
        }
    }
    let mut all = BTreeMap::new();
    for (reference, source) in uses {
        let connector = reference.location.to_string();
        let bundled = reference.location.file().is_none();
        let listed = all.entry((!bundled, connector.clone())).or_insert_with(|| {
            let about = about(config, &reference);
            let error = about.as_ref().err().map(|error| format!("{error:#}"));
            Listed { connector, bundled, sources: Vec::new(), about: about.ok(), error }
        });
        listed.sources.extend(source);
    }
    let all: Vec<_> = all.into_values().collect();
    if out.json {
        return Ok(out.value(&json!({ "connectors": all }))?);
    }
    let row = |Listed { connector, bundled, sources, about, .. }: &Listed<'_>| {
        let cell = |text: fn(&About) -> String| about.as_ref().map(text).unwrap_or_default();
        [
            cell(|about| about.name.clone()),
            cell(|about| about.version.clone()),
            cell(|about| about.kind.into()),
            cell(|about| about.capabilities.join(", ")),
            sources.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(", "),
            if *bundled { "bundled".into() } else { connector.clone() },
        ]
    };
    all.iter()
        .flat_map(|listed| &listed.error)
        .for_each(|why| out.note(&plain(&format!("warning: {why}"))));
    Ok(out.table(
        ["NAME", "VERSION", "KIND", "WANTS", "SOURCES", "FILE"],
        &all.iter().map(row).collect::<Vec<_>>(),
    )?)
}
