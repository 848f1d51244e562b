//! Google's Data Lineage API: finding links and the processes behind them, and OpenLineage's events.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;
use tributary_catalog::{Direction, NamedEnd, NamedLink};
use tributary_model::{ColumnPath, EdgeKind, EntryName, Home};
use xxhash_rust::xxh3::xxh3_64;

use super::lists::{List, Listed, Page};
use super::wire::{At, numbered};
use crate::http::names::required;
use crate::http::{Call, NoBody, Result, Routes, Status};

const ENTITIES_PER_SEARCH: usize = 20;
const LINKS_PER_SEARCH: usize = 100;
/// How much of an entry's name is in the id of its process. Google's ids have up to 200 characters.
const NAME_IN_ID: usize = 180;

pub(super) fn add(routes: &mut Routes) {
    routes.add("SearchLinks", "POST L:searchLinks", search_links);
    routes.add("BatchSearchLinkProcesses", "POST L:batchSearchLinkProcesses", search_processes);
    routes.add("ProcessOpenLineageRunEvent", "POST L:processOpenLineageRunEvent", process_event);
}

/// An asset or one of its columns.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct EntityReference {
    /// Its fully qualified name, or any other address.
    fully_qualified_name: String,
    /// The names down to a column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    field: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MultipleEntityReference {
    /// Up to 20, with one fully qualified name.
    entities: Vec<EntityReference>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct SearchLinksRequest {
    /// Finds what this feeds.
    source: Option<EntityReference>,
    /// Finds what feeds this.
    target: Option<EntityReference>,
    sources: Option<MultipleEntityReference>,
    targets: Option<MultipleEntityReference>,
    #[serde(flatten)]
    page: Page,
}

/// Data flows from its source to its target.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LineageLink {
    name: String,
    source: EntityReference,
    target: EntityReference,
    /// When a job or a statement last made it true.
    end_time: Option<At>,
    /// Only on a link between columns.
    dependency_info: Option<Vec<DependencyInfo>>,
}

impl Listed for LineageLink {
    const FIELD: &'static str = "links";
    const FILTERS: &'static [&'static str] = &[];
    const LARGEST_PAGE: usize = 100;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DependencyInfo {
    dependency_type: DependencyType,
}

numbered!(DependencyType { ExactCopy = 1, Other = 3 });

fn search_links(call: &Call, _: NoBody, request: SearchLinksRequest) -> Result<List<LineageLink>> {
    let home = call.path().home()?;
    let (direction, entities) =
        match (request.source, request.target, request.sources, request.targets) {
            (Some(one), None, None, None) => (Direction::Down, vec![one]),
            (None, Some(one), None, None) => (Direction::Up, vec![one]),
            (None, None, Some(all), None) => (Direction::Down, all.entities),
            (None, None, None, Some(all)) => (Direction::Up, all.entities),
            _ => {
                return Err(Status::invalid(
                    "give one of `source`, `target`, `sources` and `targets`",
                ));
            }
        };
    let name = entities.first().map_or("", |entity| &entity.fully_qualified_name);
    let name = required("fullyQualifiedName", name)?;
    if entities.len() > ENTITIES_PER_SEARCH
        || entities.iter().any(|it| it.fully_qualified_name != name)
    {
        return Err(Status::invalid(format!(
            "`entities` takes up to {ENTITIES_PER_SEARCH}, which have one `fullyQualifiedName`"
        )));
    }
    let columns: Vec<ColumnPath> = entities.iter().map(|it| ColumnPath::of(&it.field)).collect();
    let criteria = json!({ "entities": entities, "isUpstream": direction == Direction::Up });
    let mut pager = request.page.pager::<String, _>(&with_query(call, criteria))?;
    for mut link in call.service.read()?.links_by_name(name, direction)? {
        let near = if direction == Direction::Up { &mut link.to } else { &mut link.from };
        if !columns.contains(&near.column) || pager.after.as_ref() >= Some(&link.id) {
            continue;
        }
        // The caller finds their own spelling in the reply.
        name.clone_into(&mut near.name);
        if !pager.push(link.id.clone(), LineageLink::new(&home, link)) {
            break;
        }
    }
    Ok(pager.finish())
}

/// A page's token is bound to the parameters, which these methods have in their bodies.
fn with_query(call: &Call, query: Value) -> Call {
    Call { query, ..call.clone() }
}

impl LineageLink {
    fn new(home: &Home, link: NamedLink) -> Self {
        let entity = |NamedEnd { name, column }| EntityReference {
            fully_qualified_name: name,
            field: column.names(),
        };
        let dependency_type = match link.kind {
            EdgeKind::Table => None,
            EdgeKind::Copy => Some(DependencyType::ExactCopy),
            _ => Some(DependencyType::Other),
        };
        Self {
            name: link_name(home, &link),
            end_time: link.origins.iter().filter_map(|origin| origin.last_seen).max().map(At),
            source: entity(link.from),
            target: entity(link.to),
            dependency_info: dependency_type.map(|it| vec![DependencyInfo { dependency_type: it }]),
        }
    }
}

fn link_name(home: &Home, link: &NamedLink) -> String {
    format!("{home}/links/{}", link.id)
}

/// The job, the view or the model behind a link. Its id has the entry's name, as far as an id can.
fn process_name(home: &Home, entry: &EntryName) -> String {
    let names = [entry.group.short().into()].into_iter().chain(entry.names());
    let readable = in_id(&names.collect::<Vec<_>>().join(":"));
    format!("{home}/processes/{readable}-{:016x}", xxh3_64(entry.to_string().as_bytes()))
}

fn in_id(text: &str) -> String {
    let is_allowed = |c: &char| c.is_ascii_alphanumeric() || "_-:.".contains(*c);
    text.chars().map(|c| Some(c).filter(is_allowed).unwrap_or('_')).take(NAME_IN_ID).collect()
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct BatchSearchLinkProcessesRequest {
    /// The names of up to 100 links.
    links: Vec<String>,
    #[serde(flatten)]
    page: Page,
}

/// A process, and those of the links that it makes.
#[derive(Serialize, JsonSchema)]
struct ProcessLinks {
    process: String,
    links: Vec<ProcessLinkInfo>,
}

impl Listed for ProcessLinks {
    const FIELD: &'static str = "processLinks";
    const FILTERS: &'static [&'static str] = &[];
    const PAGE: usize = 50;
    const LARGEST_PAGE: usize = 100;
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ProcessLinkInfo {
    link: String,
    /// When the process last made it true.
    end_time: Option<At>,
}

fn search_processes(
    call: &Call,
    _: NoBody,
    request: BatchSearchLinkProcessesRequest,
) -> Result<List<ProcessLinks>> {
    let home = call.path().home()?;
    if request.links.len() > LINKS_PER_SEARCH {
        return Err(Status::invalid(format!("`links` takes up to {LINKS_PER_SEARCH} names")));
    }
    let ids = request.links.iter().map(|name| Some(name.rsplit_once("/links/")?.1));
    let ids: Option<Vec<&str>> = ids.collect();
    let ids =
        ids.ok_or_else(|| Status::invalid("each of `links` is projects/P/locations/L/links/ID"))?;
    let mut pager = request.page.pager(&with_query(call, json!({ "links": request.links })))?;
    let mut by_process = BTreeMap::<String, BTreeMap<String, Option<At>>>::new();
    for link in call.service.read()?.links_by_id(&ids)? {
        for origin in &link.origins {
            let links = by_process.entry(process_name(&home, &origin.entry)).or_default();
            let end_time = links.entry(link_name(&home, &link)).or_default();
            *end_time = origin.last_seen.map(At).max(*end_time);
        }
    }
    by_process.retain(|process, _| pager.after.as_ref() < Some(process));
    for (process, links) in by_process {
        let links = links.into_iter().map(|(link, end_time)| ProcessLinkInfo { link, end_time });
        if !pager.push(process.clone(), ProcessLinks { process, links: links.collect() }) {
            break;
        }
    }
    Ok(pager.finish())
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct ProcessEventQuery {
    /// It has no effect, as an event may always be sent again.
    request_id: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ProcessedEvent {
    process: String,
    run: Option<String>,
    lineage_events: Vec<String>,
}

fn process_event(
    call: &Call,
    _: ProcessEventQuery,
    event: Map<String, Value>,
) -> Result<ProcessedEvent> {
    let home = call.path().home()?;
    let (job, event) = call.service.record_lineage_event(&event.into())?;
    let process = process_name(&home, &job);
    let run = event.run_id().map(|id| format!("{process}/runs/{}", in_id(id)));
    let time = event.time().as_microsecond();
    let lineage_events = run.iter().map(|run| format!("{run}/lineageEvents/{time}")).collect();
    Ok(ProcessedEvent { process, run, lineage_events })
}
