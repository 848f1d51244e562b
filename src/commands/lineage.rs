//! `lineage`.

use anyhow::Result;
use tributary_catalog::{Direction, EntryOrColumn, Found, LineageQuery};
use tributary_model::Role;
use tributary_service::Service;

use crate::cli::Lineage;
use crate::render::names::Names;
use crate::render::{Out, graph, lineage};

pub(super) fn run(service: &Service, arguments: &Lineage, out: &mut Out) -> Result<()> {
    let direction = match arguments {
        Lineage { up: true, .. } => Direction::Up,
        Lineage { down: true, .. } => Direction::Down,
        _ => Direction::Both,
    };
    let query =
        LineageQuery { direction, depth: arguments.depth, limit: None, tables_only: !out.json };
    let (reader, start) = service.find(&arguments.entry)?;
    let found = reader.lineage(&start, &query)?;
    if out.json {
        drop(reader);
        return Ok(out.value(&found)?);
    }
    let names = Names::of_edges(&reader, &found.edges)?;
    let single = match &start {
        Found::Group(_) => None,
        Found::Entry(name, column) => {
            let role = reader.types().role(&reader.entry(name)?.entry_type);
            let is_namespace = role == Some(Role::Namespace) && column.is_entry();
            (!is_namespace).then(|| EntryOrColumn { entry: name.clone(), column: column.clone() })
        }
    };
    // A long list may go to a slow reader, who must not hold a snapshot open.
    drop(reader);
    match (arguments.format, single) {
        (Some(format), _) => return Ok(graph::lineage(out, format, &found.edges)?),
        (None, Some(start)) => lineage::trees(out, &start, &found.edges, &names)?,
        (None, None) => lineage::list(out, &found.edges)?,
    }
    if found.edges.is_empty() {
        out.line(match direction {
            Direction::Up => "Nothing is known to feed it.",
            Direction::Down => "Nothing is known to be made from it.",
            Direction::Both => "No lineage is known.",
        })?;
    }
    Ok(lineage::unresolved(out, &found.unresolved)?)
}
