//! The graph of joins, for Mermaid and for Graphviz. No name can end its quotes in either.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use tributary_model::{EntryName, InferenceSource};
use tributary_scan::Report;

use super::Out;
use super::text::plain;
use crate::cli::GraphFormat;

pub(crate) fn print(out: &mut Out, format: GraphFormat, report: &Report) -> io::Result<()> {
    let ends = report.joins.iter().flat_map(|one| [&one.source.entry, &one.target.entry]);
    let tables: BTreeSet<&EntryName> =
        report.tables.iter().map(|table| &table.entry).chain(ends).collect();
    let is_one_namespace =
        tables.iter().map(|name| (&name.group, name.id.parent())).collect::<BTreeSet<_>>().len()
            == 1;
    let numbers: BTreeMap<&EntryName, usize> = tables.into_iter().zip(0..).collect();
    let quoted = |text: &str| match format {
        GraphFormat::Mermaid => {
            let entity = |c: char| {
                if c.is_alphanumeric() || " _.,-=".contains(c) {
                    c.to_string()
                } else {
                    format!("#{};", u32::from(c))
                }
            };
            format!("\"{}\"", plain(text).chars().map(entity).collect::<String>())
        }
        GraphFormat::Dot => format!(
            "\"{}\"",
            plain(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
        ),
    };
    out.line(match format {
        GraphFormat::Mermaid => "flowchart LR",
        GraphFormat::Dot => "digraph joins {",
    })?;
    if matches!(format, GraphFormat::Dot) {
        out.indented("rankdir=LR;\nnode [shape=box];")?;
    }
    for (name, number) in &numbers {
        let label = quoted(&if is_one_namespace { name.id.leaf() } else { name.dotted() });
        out.indented(&match format {
            GraphFormat::Mermaid => format!("t{number}[{label}]"),
            GraphFormat::Dot => format!("t{number} [label={label}];"),
        })?;
    }
    for one in &report.joins {
        let from = numbers[&one.source.entry];
        let to = numbers[&one.target.entry];
        let label = quoted(&one.source.fields.join(", "));
        let is_guess = one.inference_source == InferenceSource::Agent;
        out.indented(&match format {
            GraphFormat::Mermaid => {
                format!("t{from} {}|{label}| t{to}", if is_guess { "-.->" } else { "-->" })
            }
            GraphFormat::Dot => format!(
                "t{from} -> t{to} [label={label}{}];",
                if is_guess { ", style=dashed" } else { "" }
            ),
        })?;
    }
    if matches!(format, GraphFormat::Dot) { out.line("}") } else { Ok(()) }
}
