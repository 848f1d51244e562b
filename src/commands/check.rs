//! `check`: is the configuration sound, and can each source be read?

use anyhow::Result;
use serde_json::json;
use tributary_model::SourceName;
use tributary_service::{Checked, CheckedSource, Service};

use super::apply::warn_of_shadows;
use crate::exit::Exit;
use crate::render::Out;
use crate::render::text::{counted, plain};

pub(super) fn run(service: &Service, named: &[SourceName], out: &mut Out) -> Result<Exit> {
    let Checked { pending, sources } = service.check(named, |warning| out.warn(warning))?;
    warn_of_shadows(pending.as_deref().unwrap_or_default(), out);
    match pending.map(|changes| changes.len() as u64) {
        _ if out.json => {
            out.value(&json!({ "sources": sources.iter().map(as_json).collect::<Vec<_>>() }))?
        }
        None => {}
        Some(0) => out.line("declarations: ok")?,
        Some(count) => out.line(format!(
            "declarations: ok; `tributary apply` would make {}",
            counted(count, "change", "changes")
        ))?,
    }
    for CheckedSource { name, findings } in &sources {
        match findings {
            Err(error) => out.note(&plain(&format!("error: {name}: {error}"))),
            Ok(_) if out.json => {}
            Ok(findings) => {
                out.line(format!("{name}: ok"))?;
                findings.iter().try_for_each(|line| out.line(format!("  {line}")))?;
            }
        }
    }
    let exit = |one: &CheckedSource| if one.findings.is_ok() { Exit::Done } else { Exit::Failed };
    Ok(Exit::of_all(sources.iter().map(exit)))
}

fn as_json(CheckedSource { name, findings }: &CheckedSource) -> serde_json::Value {
    json!({
        "source": name,
        "ok": findings.is_ok(),
        "findings": findings.as_deref().unwrap_or_default(),
        "error": findings.as_ref().err(),
    })
}
