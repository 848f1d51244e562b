//! `search`.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use tributary_catalog::{Dialect, Error, Hit, Order, Query};
use tributary_model::{ColumnPath, GlossaryName};
use tributary_service::Service;

use crate::cli;
use crate::exit::Usage;
use crate::render::Out;
use crate::render::names::called;
use crate::render::text::{brief, clipped, counted, plain};

const COUNTS_SHOWN: usize = 6;

pub(super) fn run(service: &Service, arguments: &cli::Search, out: &mut Out) -> Result<()> {
    let query = Query {
        text: &arguments.query.join(" "),
        dialect: arguments.dialect.map(|dialect| match dialect {
            cli::Dialect::Keyword => Dialect::Keyword,
            cli::Dialect::Semantic => Dialect::Semantic,
        }),
        order: match arguments.order {
            cli::Order::Relevance => Order::Relevance,
            cli::Order::Newest => Order::Newest,
            cli::Order::Oldest => Order::Oldest,
        },
        offset: arguments.offset as usize,
        limit: arguments.limit as usize,
        ..Query::default()
    };
    let reader = service.read()?;
    let found = reader.search(&query).map_err(|error| match error {
        Error::Invalid(why) => Usage(why.to_string()).into(),
        other => anyhow::Error::from(other),
    })?;
    if out.json {
        return Ok(out.value(&found)?);
    }
    let terms = found.results.iter().flat_map(|hit| &hit.matched_terms);
    let names = reader.display_names(&terms.map(GlossaryName::entry).collect::<Vec<_>>())?;
    let row = |Hit { entry, matched_columns, matched_terms }: &Hit| {
        let columns: Vec<&str> = matched_columns.iter().map(ColumnPath::as_str).collect();
        let terms: Vec<&str> = matched_terms
            .iter()
            .map(|term| names.get(&term.entry()).map_or(term.id(), String::as_str))
            .collect();
        [
            entry.name.dotted(),
            called(entry),
            entry.type_id.clone(),
            clipped(&columns.join(", "), 50),
            clipped(&terms.join(", "), 40),
            brief(entry.description.as_deref().unwrap_or_default()),
        ]
    };
    out.table(
        ["ENTRY", "NAME", "TYPE", "MATCHING COLUMNS", "THROUGH TERMS", "DESCRIPTION"],
        &found.results.iter().map(row).collect::<Vec<_>>(),
    )?;
    out.writer.flush()?;
    if found.total_size == 0 {
        out.note("Nothing matches.");
        return Ok(());
    }
    let more = if found.more { "; raise --limit to see more" } else { "" };
    out.note(&format!("\n{}{more}", counted(found.total_size as u64, "match", "matches")));
    for (title, counts) in [
        ("sources", &found.counts.sources),
        ("types", &found.counts.types),
        ("systems", &found.counts.systems),
    ] {
        if !counts.is_empty() {
            out.note(&plain(&format!("  {title}: {}", largest(counts))));
        }
    }
    Ok(())
}

fn largest(counts: &BTreeMap<String, usize>) -> String {
    let mut all: Vec<_> = counts.iter().collect();
    all.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let shown = all.iter().take(COUNTS_SHOWN).map(|(name, count)| format!("{name} {count}"));
    shown.chain((all.len() > COUNTS_SHOWN).then(|| "…".into())).collect::<Vec<_>>().join(", ")
}
