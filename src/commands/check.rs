//! `check`: is the configuration sound, and can each source be read?

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use tributary_catalog::Catalog;
use tributary_model::SourceName;

use crate::config::Config;
use crate::exit::Exit;
use crate::render::Out;
use crate::render::text::{counted, plain};
use crate::sources::{Ready, concurrently, prepare, refuse_former_name};

#[derive(Serialize)]
struct Checked<'a> {
    source: &'a SourceName,
    ok: bool,
    findings: Vec<String>,
    error: Option<String>,
}

pub(super) fn run(config: &Config, named: &[SourceName], out: &mut Out) -> Result<Exit> {
    let names = config.select(named)?;
    for name in &names {
        config.group(name)?;
        for doubt in config.doubts_on_insights(name) {
            out.note(&plain(&format!("warning: {name}: {doubt}")));
        }
    }
    for why in config.check_serving()? {
        out.note(&plain(&format!("warning: {why}")));
    }
    let sources = prepare(config, &names)?;
    let catalog = Catalog::open_existing(&config.store()?)?;
    let pending = super::apply::first(config, &catalog, true, out)?.changes.len();
    // A connector may bring a type of its own, so an id that is unknown now is no mistake yet.
    for (name, feed) in config.feeds()? {
        if let Err(why) = catalog.read()?.check_filter(&config.less_its_own(feed.filter)) {
            let id = name.rsplit('/').next().unwrap_or_default();
            out.note(&plain(&format!("warning: the feed `{id}` may match nothing: {why}")));
        }
    }
    let check = |Ready { source, connector }| {
        connector.check(&source.grant, &source.options).map_err(|error| error.to_string())
    };
    let checked: Vec<Checked<'_>> = names
        .iter()
        .zip(concurrently(sources, |ready| ready.and_then(check)))
        .map(|(source, result)| {
            let pushed = || {
                vec![format!(
                    "push to it with `tributary import --source {source}`, or through Flight"
                )]
            };
            let named = refuse_former_name(config, &catalog, source).map_err(|why| why.to_string());
            (source, named.and(if config.is_pushed(source) { Ok(pushed()) } else { result }))
        })
        .map(|(source, result)| Checked {
            source,
            ok: result.is_ok(),
            error: result.clone().err(),
            findings: result.unwrap_or_default(),
        })
        .collect();
    if out.json {
        out.value(&json!({ "sources": checked }))?;
    } else if config.declares_anything() {
        let pending = if pending == 0 {
            String::new()
        } else {
            format!(
                "; `tributary apply` would make {}",
                counted(pending as u64, "change", "changes")
            )
        };
        out.line(format!("declarations: ok{pending}"))?;
    }
    for Checked { source, findings, error, .. } in &checked {
        match error {
            Some(error) => out.note(&plain(&format!("error: {source}: {error}"))),
            None if out.json => {}
            None => {
                out.line(format!("{source}: ok"))?;
                findings.iter().try_for_each(|line| out.line(format!("  {line}")))?;
            }
        }
    }
    Ok(Exit::of_all(checked.iter().map(|one| if one.ok { Exit::Done } else { Exit::Failed })))
}
