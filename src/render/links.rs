//! An entry's links, in words.

use std::collections::BTreeMap;
use std::io;

use tributary_catalog::{Details, Edge, RejectedJoin, UnresolvedLink};
use tributary_model::{
    ColumnPath, EntryLink, EntryReference, GlossaryName, GroupKind, InferenceSource, Join,
    JoinSide, OriginKind, ReferenceType,
};

use super::insights::origin;
use super::names::Names;
use super::text::clipped;
use super::{Out, lineage};

/// `shop.main.orders@total -> term:sales/revenue`.
pub(crate) fn ends(first: &EntryReference, second: &EntryReference) -> String {
    named_ends(first, second, &Names::default())
}

/// The same, with display names.
pub(crate) fn named_ends(first: &EntryReference, second: &EntryReference, names: &Names) -> String {
    format!(
        "{} {} {}",
        names.end(first),
        if first.end == ReferenceType::Source { "->" } else { "<->" },
        names.end(second)
    )
}

/// Whether a link is on an entry or, given a column, on that.
pub(crate) fn touches(link: &EntryLink, entry: &Details, column: &ColumnPath) -> bool {
    let is_end = |end: &EntryReference| {
        end.name == entry.entry.name && ColumnPath::from_dataplex(&end.path) == *column
    };
    column.is_entry()
        || link.entry_references.iter().any(is_end)
        || joins(link).any(|join| {
            [&join.source, &join.target].iter().any(|side| is_here(side, entry, column))
        })
}

fn joins(link: &EntryLink) -> impl Iterator<Item = Join> {
    link.aspects
        .iter()
        .filter(|(key, _)| key.is("schema-join"))
        .flat_map(|(_, aspect)| Join::all_in(&aspect.data))
}

fn is_here(side: &JoinSide, entry: &Details, column: &ColumnPath) -> bool {
    side.name == entry.sql_name
        && (column.is_entry() || side.fields.iter().any(|field| ColumnPath::of([field]) == *column))
}

/// A section for each kind of link on an entry or on one of its columns.
pub(super) fn sections(
    out: &mut Out,
    details: &Details,
    column: &ColumnPath,
    edges: &[Edge],
    names: &Names,
) -> io::Result<()> {
    let spelled = |link| spelled(link, names);
    let here = &details.entry.name;
    let mut sections: BTreeMap<(u8, &str), Vec<String>> = BTreeMap::new();
    for link in details.links.iter().filter(|link| touches(link, details, column)) {
        let [first, second] = &link.entry_references;
        let is_this = |end: &EntryReference| {
            end.name == *here
                && (column.is_entry() || ColumnPath::from_dataplex(&end.path) == *column)
        };
        let (this, other) =
            if is_this(first) || second.name != *here { (first, second) } else { (second, first) };
        let lender = link.lender().map(|group| format!(" (from {})", group.short()));
        let lender = lender.unwrap_or_default();
        let mut add =
            |section, line: String| sections.entry(section).or_default().push(line + &lender);
        let mut joined = false;
        for join in joins(link) {
            let origin = match join.strength() {
                InferenceSource::TableConstraints => String::new(),
                known => format!(
                    "  {}",
                    origin(known, join.confidence.as_ref().and_then(serde_json::Number::as_f64))
                ),
            };
            let Join { source, target, .. } = join;
            let from = source.fields.join(", ");
            let to = target.fields.join(", ");
            let other = other.name.dotted();
            if is_here(&source, details, column) {
                add((0, "Refers to"), format!("({from}) -> {other} ({to}){origin}"));
            }
            if is_here(&target, details, column) {
                add((1, "Referred to by"), format!("{other} ({from}) -> ({to}){origin}"));
            }
            joined = true;
        }
        let own = ColumnPath::from_dataplex(&this.path);
        let line =
            if own == *column { names.end(other) } else { format!("{own}: {}", names.end(other)) };
        let is_source = this.end == ReferenceType::Source;
        match if link.entry_link_type.is_system() { link.entry_link_type.id() } else { "" } {
            _ if joined => {}
            // The page's facts name the other entries of the same table.
            "same-as" => {}
            // A column's are among its edges.
            "depends-on" if !column.is_entry() => {}
            "depends-on" => add(lineage_section(is_source), line),
            "reads-from" => add(if is_source { (2, "Reads") } else { (3, "Read by") }, line),
            "writes-to" => add(if is_source { (3, "Writes") } else { (2, "Written by") }, line),
            "definition" => add(if is_source { (4, "Terms") } else { (4, "Defines") }, line),
            "synonym" if GlossaryName::of_entry(here).is_some() => add((5, "Synonyms"), line),
            "related" => add((6, "Related"), line),
            _ => add((7, "Links"), spelled(link)),
        }
    }
    // What only jobs have said of a table is no link of its own.
    let is_from_jobs = |edge: &Edge| {
        let ends_at_job =
            edge.near_and_far().iter().any(|it| it.entry.group.kind() == GroupKind::Jobs);
        !ends_at_job && edge.origins.iter().all(|it| it.kind == OriginKind::Job)
    };
    for edge in edges.iter().filter(|edge| !column.is_entry() || is_from_jobs(edge)) {
        let section = sections.entry(lineage_section(edge.is_upstream)).or_default();
        section.push(lineage::far_end(edge, column, names));
    }
    let rejected = |RejectedJoin { entries, columns }: &RejectedJoin| {
        let (first, second): (Vec<_>, Vec<_>) = columns.0.iter().cloned().unzip();
        format!(
            "{} ({}) = {} ({})",
            entries[0].dotted(),
            first.join(", "),
            entries[1].dotted(),
            second.join(", ")
        )
    };
    sections.insert(
        (9, "Rejected joins"),
        details.rejected_joins.iter().filter(|_| column.is_entry()).map(rejected).collect(),
    );
    let dormant = details.dormant_links.iter().filter(|link| touches(link, details, column));
    let unresolved =
        details.unresolved.iter().filter(|link| column.is_entry() || link.column == *column);
    sections.insert((10, "Unresolved links"), unresolved.flat_map(unresolved_lines).collect());
    sections
        .insert((8, "Dormant links, until their ends are back"), dormant.map(spelled).collect());
    sections.into_iter().try_for_each(|((_, title), lines)| out.section(title, lines))
}

fn lineage_section(is_upstream: bool) -> (u8, &'static str) {
    if is_upstream { (2, "Depends on") } else { (3, "Used by") }
}

/// `depends-on s3://lake/orders: no entry has this address`.
pub(crate) fn unresolved(link: &UnresolvedLink) -> String {
    format!("{} {}: {}", link.link_type, link.address, link.reason)
}

fn unresolved_lines(link: &UnresolvedLink) -> Vec<String> {
    let column = if link.column.is_entry() { String::new() } else { format!("{}: ", link.column) };
    let fix = link.fix.iter().map(|fix| format!("  fix: {fix}"));
    [column + &unresolved(link)].into_iter().chain(fix).collect()
}

fn spelled(link: &EntryLink, names: &Names) -> String {
    let aspects = link
        .aspects
        .iter()
        .map(|(key, aspect)| format!("; {}: {}", key.id(), clipped(aspect.data.as_str(), 200)));
    format!(
        "{}: {}{}",
        link.entry_link_type.id(),
        named_ends(&link.entry_references[0], &link.entry_references[1], names),
        aspects.collect::<String>()
    )
}
