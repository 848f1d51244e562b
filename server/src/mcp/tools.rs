//! The tools. All of them only read.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tributary_catalog::{Found, Hit, Query, Reader};
use tributary_model::{EntryName, Invalid, Selector, limits, read_json};
use tributary_service::{ContextRequest, Service};

use super::lineage::{self, Trace};
use super::lookup::{self, Lookup, brief};
use crate::http::{Result, Status};

const RESULTS: usize = 100;
const TABLES: usize = 25;

/// A tool's name, its description for an agent, its arguments and its work.
pub(super) struct Offered {
    name: &'static str,
    description: &'static str,
    with_arguments: fn(Tool) -> Tool,
    run: fn(&Reader, &str) -> Result<Value>,
}

const TOOLS: [Offered; 5] = [
    Offered {
        name: "search",
        description: "Find tables, views, business terms and other entries by words, by a question, or by conditions. \
            It matches names, columns, descriptions and terms, and gives the best first.",
        with_arguments: Tool::with_input_schema::<Search>,
        run: |reader, json| search(reader, arguments(json)?),
    },
    Offered {
        name: "lookup_entry",
        description: "Show one entry or column with its aspects (schema, owners, profile, usage), its links and its \
            children. Give a source or a schema to list what it holds, or nothing to list the sources.",
        with_arguments: Tool::with_input_schema::<Lookup>,
        run: |reader, json| lookup::look_up(reader, arguments(json)?),
    },
    Offered {
        name: "get_context",
        description: "Get what it takes to write SQL on some tables, within a size budget: columns and types, keys, \
            descriptions, business terms, known joins and sample queries.",
        with_arguments: Tool::with_input_schema::<Context>,
        run: |reader, json| context(reader, arguments(json)?),
    },
    Offered {
        name: "find_join_path",
        description: "Find the best chain of known joins between two tables of one source, as a FROM clause in that \
            source's SQL dialect. Each join comes with its cardinality and how it is known: USER (a person says so), \
            TABLE_CONSTRAINTS (a foreign key), QUERY_HISTORY (seen in queries) or AGENT (inferred, and may be wrong). \
            A `runnerUp` goes through other tables; take whichever fits the question.",
        with_arguments: Tool::with_input_schema::<Ends>,
        run: |reader, json| join_path(reader, arguments(json)?),
    },
    Offered {
        name: "trace_lineage",
        description: "Trace where a column's or a table's data comes from (`comesFrom`), and what would break if it were \
            dropped or changed (`feeds`, with the `owners` to tell), across sources and down to dashboards. Data flows from \
            an edge's `from` to its `to`. Its `kind` is COPY, TRANSFORM, AGGREGATE, INDIRECT (the column only filters, joins, \
            groups or orders) or TABLE (between whole entries; from a column, it means that the column may be used). \
            An empty list means that nothing is known, which does not prove that nothing is there.",
        with_arguments: Tool::with_input_schema::<Trace>,
        run: |reader, json| lineage::trace(reader, arguments(json)?),
    },
];

pub(super) fn described() -> Vec<Tool> {
    let describe = |offered: &Offered| {
        let tool = Tool::new(offered.name, offered.description, JsonObject::new());
        (offered.with_arguments)(tool)
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
    };
    TOOLS.iter().map(describe).collect()
}

pub(super) fn named(name: &str) -> std::result::Result<&'static Offered, Invalid> {
    let found = TOOLS.iter().find(|tool| tool.name == name);
    found.ok_or_else(|| Invalid::unknown("tool", name, TOOLS.iter().map(|tool| tool.name)))
}

/// Calls a tool with the rights of the service's user. It gives text, or an object.
pub fn use_tool(
    service: &Service,
    name: &str,
    mut arguments: Value,
) -> std::result::Result<Value, String> {
    // Some models must fill in every argument, and give null for those that they mean to leave out.
    if let Some(arguments) = arguments.as_object_mut() {
        arguments.retain(|_, value| !value.is_null());
    }
    let run = || (named(name)?.run)(&service.read()?, &arguments.to_string());
    run().map_err(|status: Status| status.discreet().message)
}

fn arguments<T: DeserializeOwned>(json: &str) -> Result<T> {
    Ok(read_json(json).map_err(|why| why.within("the arguments"))?)
}

fn entry(reader: &Reader, text: &str) -> Result<EntryName> {
    match reader.resolve(&text.trim().parse::<Selector>()?)? {
        Found::Entry(name, _) => Ok(name),
        Found::Group(group) => Err(Status::invalid(format!(
            "`{}` is a source or a group, not a table; `lookup_entry` lists what it holds",
            group.short()
        ))),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// Words, a question, or conditions such as `column:email type=table -name:staging`.
    query: String,
    /// The most results to give, up to 100.
    #[serde(default = "usual_limit")]
    limit: usize,
    /// How many results to pass over first.
    #[serde(default)]
    offset: usize,
}

fn usual_limit() -> usize {
    10
}

fn search(reader: &Reader, Search { query, limit, offset }: Search) -> Result<Value> {
    let limit = limit.clamp(1, RESULTS);
    let found = reader.search(&Query { text: &query, limit, offset, ..Query::default() })?;
    let result = |Hit { entry, matched_columns, matched_terms }: &Hit| {
        let mut result = brief(entry);
        if !matched_columns.is_empty() {
            result["matchedColumns"] =
                json!(matched_columns.iter().take(RESULTS).collect::<Vec<_>>());
        }
        if !matched_terms.is_empty() {
            result["matchedTerms"] =
                matched_terms.iter().map(|term| term.entry().dotted()).collect();
        }
        result
    };
    let results: Vec<_> = found.results.iter().map(result).collect();
    Ok(json!({ "results": results, "total": found.total_size }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Context {
    /// Up to 25 tables, each by a name that `search` gave, or by a unique tail of one such as `public.orders`.
    tables: Vec<String>,
    /// What the query is to answer. Columns that this names are the last to be cut.
    #[serde(default)]
    question: String,
    /// The most characters to give.
    #[serde(default = "usual_budget")]
    budget: usize,
}

fn usual_budget() -> usize {
    20_000
}

fn context(reader: &Reader, Context { tables, question, budget }: Context) -> Result<Value> {
    limits::at_most("`tables`", tables.len(), TABLES, "names")?;
    limits::at_most("`question`", question.len(), limits::DESCRIPTION_CHARACTERS, "bytes")?;
    let mut names = Vec::new();
    for text in &tables {
        let name = entry(reader, text)?;
        names.extend((!names.contains(&name)).then_some(name));
    }
    if names.is_empty() {
        return Err(Status::invalid("`tables` is empty; find some with `search`"));
    }
    let text = ContextRequest { purpose: &question, format: "yaml", budget }.of(reader, &names)?;
    match text.chars().count() {
        least if least > budget => Err(Status::invalid(format!(
            "the names of these tables alone take {least} characters; raise `budget`, or ask for fewer"
        ))),
        _ => Ok(text.into()),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ends {
    /// The table that the FROM clause starts with.
    from: String,
    /// The table to reach.
    to: String,
}

fn join_path(reader: &Reader, Ends { from, to }: Ends) -> Result<Value> {
    Ok(json!(tributary_scan::join_path(reader, &entry(reader, &from)?, &entry(reader, &to)?)?))
}
