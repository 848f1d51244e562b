//! `curation`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::EntryOrColumn;
use tributary_model::Selector;
use tributary_service::Service;

use crate::cli::Curation;
use crate::render::Out;
use crate::render::text::counted;

pub(super) fn run(service: &Service, command: &Curation, out: &mut Out) -> Result<()> {
    let Curation::Move { from, to } = command;
    let (from, to) = (find(service, from)?, find(service, to)?);
    let moved = service.move_curation(from.clone(), to.clone())?;
    let values = counted(moved.values as u64, "value", "values");
    let links = counted(moved.links as u64, "link", "links");
    let mut summary = format!("Moved {values} and {links} from {from} to {to}.");
    if moved.kept > 0 {
        summary += &format!(" {} stayed, because {to} has its own.", moved.kept);
    }
    Ok(out.either(&json!({ "from": from, "to": to, "moved": moved }), summary)?)
}

fn find(service: &Service, selector: &Selector) -> Result<EntryOrColumn> {
    let (entry, column) = service.find_entry(selector)?;
    Ok(EntryOrColumn { entry, column })
}
