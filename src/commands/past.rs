//! `history` and `runs`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::Change;
use tributary_model::{Selector, SourceName};
use tributary_service::Service;

use crate::exit::Usage;
use crate::render::text::time;
use crate::render::{Out, changes, runs};

pub(super) fn history(
    service: &Service,
    selector: &Selector,
    limit: u32,
    out: &mut Out,
) -> Result<()> {
    let (reader, found) = service.find(selector)?;
    let history = reader.history(&found, limit)?;
    if out.json {
        return Ok(out.value(&json!({ "changes": history }))?);
    }
    for write in history.chunk_by(Change::is_of_same_write) {
        let run = write[0].run.map(|run| format!(", run {run}")).unwrap_or_default();
        out.line(format!("{}  {}{run}", time(write[0].time), write[0].actor))?;
        for change in write.iter().rev() {
            out.line(format!("  {}", changes::headline(&change.detail)))?;
            changes::differences(&change.detail)
                .iter()
                .try_for_each(|line| out.line(format!("      {line}")))?;
        }
    }
    Ok(())
}

pub(super) fn runs(
    service: &Service,
    which: Option<&str>,
    limit: u32,
    out: &mut Out,
) -> Result<()> {
    let reader = service.read()?;
    if let Some(id) = which.and_then(|which| which.parse().ok()) {
        let run = reader.run(id)?;
        return Ok(if out.json { out.value(&run) } else { runs::report(out, &run) }?);
    }
    let source =
        which.map(str::parse::<SourceName>).transpose().map_err(|why| Usage(why.to_string()))?;
    let never_ran = |name: &SourceName| service.awaits_first_sync(&reader, name.as_str());
    let all = if source.as_ref().is_some_and(never_ran) {
        Vec::new()
    } else {
        reader.runs(source.as_ref(), None, limit)?
    };
    Ok(if out.json { out.value(&json!({ "runs": all })) } else { runs::list(out, &all) }?)
}
