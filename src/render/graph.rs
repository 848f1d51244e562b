//! The graphs of joins and of lineage, for Mermaid and for Graphviz. No name can end its quotes in either.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use tributary_catalog::{Edge, EntryOrColumn};
use tributary_model::{EdgeKind, EntryName, InferenceSource};
use tributary_scan::Report;

use super::Out;
use super::text::plain;
use crate::cli::GraphFormat;

/// An edge between two nodes, which are given by their places.
struct Arrow {
    from: usize,
    to: usize,
    label: Option<String>,
    is_dashed: bool,
}

pub(crate) fn joins(out: &mut Out, format: GraphFormat, report: &Report) -> io::Result<()> {
    let ends = report.joins.iter().flat_map(|one| [&one.source.entry, &one.target.entry]);
    let tables: BTreeSet<&EntryName> =
        report.tables.iter().map(|table| &table.entry).chain(ends).collect();
    let is_one_namespace =
        tables.iter().map(|name| (&name.group, name.id.parent())).collect::<BTreeSet<_>>().len()
            == 1;
    let numbers: BTreeMap<&EntryName, usize> = tables.into_iter().zip(0..).collect();
    let nodes =
        numbers.keys().map(|name| if is_one_namespace { name.id.leaf() } else { name.dotted() });
    let arrows = report.joins.iter().map(|one| Arrow {
        from: numbers[&one.source.entry],
        to: numbers[&one.target.entry],
        label: Some(one.source.fields.join(", ")),
        is_dashed: one.inference_source == InferenceSource::Agent,
    });
    print(out, format, "joins", nodes, arrows)
}

pub(crate) fn lineage(out: &mut Out, format: GraphFormat, edges: &[Edge]) -> io::Result<()> {
    let ends: BTreeSet<&EntryOrColumn> = edges.iter().flat_map(|it| [&it.from, &it.to]).collect();
    let numbers: BTreeMap<&EntryOrColumn, usize> = ends.into_iter().zip(0..).collect();
    let mut arrows = Vec::new();
    for edge in edges {
        let label = super::lineage::kind(edge.kind).map(Into::into);
        let is_dashed = edge.kind == EdgeKind::Indirect;
        arrows.push(Arrow { from: numbers[&edge.from], to: numbers[&edge.to], label, is_dashed });
    }
    // Where a walk from a column goes on by whole entries, the column is tied to its entry.
    for (end, number) in numbers.iter().filter(|(end, _)| !end.column.is_entry()) {
        let whole = EntryOrColumn { entry: end.entry.clone(), column: Default::default() };
        let tie = |to: &usize| Arrow {
            from: *number,
            to: *to,
            label: Some("in".into()),
            is_dashed: true,
        };
        arrows.extend(numbers.get(&whole).map(tie));
    }
    print(out, format, "lineage", numbers.keys().map(ToString::to_string), arrows.into_iter())
}

fn print(
    out: &mut Out,
    format: GraphFormat,
    title: &str,
    nodes: impl Iterator<Item = String>,
    arrows: impl Iterator<Item = Arrow>,
) -> io::Result<()> {
    match format {
        GraphFormat::Mermaid => {
            out.line("flowchart LR")?;
            for (number, label) in nodes.enumerate() {
                out.indented(&format!("t{number}[{}]", for_mermaid(&label)))?;
            }
            for Arrow { from, to, label, is_dashed } in arrows {
                let line = if is_dashed { "-.->" } else { "-->" };
                let label = label.map(|text| format!("|{}|", for_mermaid(&text)));
                out.indented(&format!("t{from} {line}{} t{to}", label.unwrap_or_default()))?;
            }
            Ok(())
        }
        GraphFormat::Dot => {
            out.line(format!("digraph {title} {{"))?;
            out.indented("rankdir=LR;\nnode [shape=box];")?;
            for (number, label) in nodes.enumerate() {
                out.indented(&format!("t{number} [label={}];", for_dot(&label)))?;
            }
            for Arrow { from, to, label, is_dashed } in arrows {
                let label = for_dot(&label.unwrap_or_default());
                let style = if is_dashed { ", style=dashed" } else { "" };
                out.indented(&format!("t{from} -> t{to} [label={label}{style}];"))?;
            }
            out.line("}")
        }
    }
}

fn for_mermaid(text: &str) -> String {
    let entity = |c: char| {
        if c.is_alphanumeric() || " _.,-=".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    format!("\"{}\"", plain(text).chars().map(entity).collect::<String>())
}

fn for_dot(text: &str) -> String {
    format!("\"{}\"", plain(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
