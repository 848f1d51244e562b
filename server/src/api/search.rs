//! Search.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tributary_catalog::{Counts, Cursor, Dialect, Hit, Order, Query};
use tributary_model::{ColumnPath, GlossaryName};

use super::entries::{Entry, Shown};
use super::lists::{LARGEST_PAGE, Listed, Page};
use crate::http::names::required;
use crate::http::{Call, NoBody, Result, Routes, Status};

pub(super) fn add(routes: &mut Routes) {
    routes.add("SearchEntries", "POST L:searchEntries", search);
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct SearchQuery {
    /// Words and conditions, or a question.
    query: String,
    #[serde(flatten)]
    page: Page,
    /// `relevance`, `last_modified_timestamp` or `last_modified_timestamp asc`.
    order_by: String,
    /// `projects/ID` for one project. Without it, or with `organizations/ID`, the whole catalog.
    scope: String,
    /// Read the words as a question.
    semantic_search: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SearchEntriesResponse {
    results: Vec<SearchResult>,
    total_size: usize,
    next_page_token: Option<String>,
    counts: Counts,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SearchResult {
    dataplex_entry: Entry,
    /// The source's own name for it.
    linked_resource: String,
    /// Its columns that match.
    matched_columns: Vec<ColumnPath>,
    /// The glossary terms through which it matches.
    matched_terms: Vec<GlossaryName>,
}

impl Listed for SearchResult {
    const FIELD: &str = "results";
    const FILTERS: &[&str] = &[];
}

fn search(call: &Call, query: SearchQuery, _: NoBody) -> Result<SearchEntriesResponse> {
    if query.page.page_size > LARGEST_PAGE as i64 {
        return Err(Status::invalid(format!("`pageSize` is over the limit of {LARGEST_PAGE}")));
    }
    let order = match query.order_by.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["relevance"] => Order::Relevance,
        ["last_modified_timestamp"] | ["last_modified_timestamp", "desc"] => Order::Newest,
        ["last_modified_timestamp", "asc"] => Order::Oldest,
        _ => {
            return Err(Status::invalid(
                "`orderBy` is relevance, last_modified_timestamp or last_modified_timestamp asc",
            ));
        }
    };
    let project = match query.scope.split_once('/') {
        Some(("projects", project)) => Some(project),
        Some(("organizations", _)) => None,
        None if query.scope.is_empty() => None,
        _ => return Err(Status::invalid("`scope` is projects/ID or organizations/ID")),
    };
    let reader = call.service.read()?;
    let mut pager = query.page.pager::<Cursor, SearchResult>(call)?;
    let dialect = Some(if query.semantic_search { Dialect::Semantic } else { Dialect::Keyword });
    let found = reader.search(&Query {
        text: required("query", &query.query)?,
        dialect,
        order,
        project,
        after: pager.after.take(),
        offset: 0,
        limit: pager.size,
    })?;
    let result = |Hit { entry, matched_columns, matched_terms }| {
        let entry = reader.entry(&entry.name)?;
        Ok(SearchResult {
            linked_resource: entry.entry_source.resource.clone(),
            dataplex_entry: Entry::new(entry, |_| Shown::Nothing),
            matched_columns,
            matched_terms,
        })
    };
    Ok(SearchEntriesResponse {
        results: found.results.into_iter().map(result).collect::<Result<_>>()?,
        total_size: found.total_size,
        next_page_token: found.next.map(|next| pager.token(&next)),
        counts: found.counts,
    })
}
