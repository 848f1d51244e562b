//! `:lookupLineage`.

use schemars::JsonSchema;
use serde::Deserialize;
use tributary_catalog::{Direction, Found, Lineage, LineageQuery};
use tributary_model::{ColumnPath, GroupName};

use crate::http::names::entry_name;
use crate::http::{Call, NoBody, Result, Routes, Status};

/// In each direction.
const USUAL_EDGES: usize = 10_000;
const MOST_EDGES: usize = 50_000;

pub(super) fn add(routes: &mut Routes) {
    routes.add("LookupLineage", "GET L:lookupLineage", look_up);
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct LookupLineageRequest {
    /// The full name of an entry, or of an entry group.
    entry: String,
    /// The dotted path of one of the entry's columns.
    column: String,
    /// The default is both ways.
    direction: LineageDirection,
    /// The most steps. The default is to the end or, from a group or a namespace, one.
    depth: u32,
    /// The most edges in each direction. The default is 10,000, and over 50,000 is read as 50,000.
    limit: usize,
    /// Whether to leave out the edges between columns. It has no effect with `column`.
    tables_only: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum LineageDirection {
    /// To what it is made from.
    Up,
    /// To what is made from it.
    Down,
    /// Each way.
    #[default]
    Both,
}

fn look_up(call: &Call, request: LookupLineageRequest, _: NoBody) -> Result<Lineage> {
    let column = ColumnPath::from_dataplex(&request.column);
    let start = match request.entry.parse::<GroupName>() {
        Ok(group) if column.is_entry() => Found::Group(group),
        Ok(_) => return Err(Status::invalid("`column` needs an entry, and `entry` names a group")),
        Err(_) => Found::Entry(entry_name("entry", &request.entry)?, column),
    };
    let query = LineageQuery {
        direction: match request.direction {
            LineageDirection::Up => Direction::Up,
            LineageDirection::Down => Direction::Down,
            LineageDirection::Both => Direction::Both,
        },
        depth: Some(request.depth).filter(|depth| *depth > 0),
        limit: Some(if request.limit == 0 { USUAL_EDGES } else { request.limit.min(MOST_EDGES) }),
        tables_only: request.tables_only,
    };
    Ok(call.service.read()?.lineage(&start, &query)?)
}
