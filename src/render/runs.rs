//! Run reports.

use std::io;

use tributary_catalog::{RunReport, RunStatus};

use super::Out;
use super::text::{counted, nonzero, time};

pub(crate) fn status(status: RunStatus) -> &'static str {
    match status {
        RunStatus::Running => "running",
        RunStatus::Succeeded => "succeeded",
        RunStatus::Partial => "partial",
        RunStatus::Failed => "failed",
        RunStatus::Interrupted => "interrupted",
        RunStatus::Cancelled => "cancelled",
    }
}

pub(crate) fn took(run: &RunReport) -> String {
    run.end_time
        .map(|end| format!("{:.2}s", end.duration_since(run.start_time).as_secs_f64()))
        .unwrap_or_default()
}

pub(crate) fn entry_counts(RunReport { entries, .. }: &RunReport) -> String {
    nonzero(&[
        (entries.created, "created"),
        (entries.updated, "updated"),
        (entries.renamed, "renamed"),
        (entries.removed, "removed"),
        (entries.unchanged, "unchanged"),
        (entries.unreadable, "unreadable"),
        (entries.refused, "refused"),
        (entries.out_of_scope, "out of scope"),
        (entries.held_back, "held back"),
    ])
}

pub(crate) fn link_counts(RunReport { links, .. }: &RunReport) -> String {
    nonzero(&[(links.created, "created"), (links.updated, "updated"), (links.removed, "removed")])
}

/// The warnings, up to `limit` of them, and then how many more there are.
pub(crate) fn warnings(run: &RunReport, limit: usize) -> Vec<String> {
    let line = |warning: &tributary_catalog::Warning| match &warning.entry {
        Some(entry) => format!("{}.{entry}: {}", run.source, warning.message),
        None => format!("{}: {}", run.source, warning.message),
    };
    let mut lines: Vec<String> = run.warnings.iter().take(limit).map(line).collect();
    let more = (run.warnings.len() - lines.len()) as u64 + run.more_warnings;
    lines
        .extend((more > 0).then(|| {
            format!("{}: {}", run.source, counted(more, "more warning", "more warnings"))
        }));
    lines
}

/// The entries that the guard held back, up to `limit` of them, and then how to see the rest.
pub(crate) fn held_back(run: &RunReport, limit: usize) -> Vec<String> {
    let source = &run.source;
    let named = run.held_back.iter().take(limit);
    let mut lines: Vec<String> = named.map(|entry| format!("{source}.{entry}")).collect();
    let more = run.entries.held_back.saturating_sub(lines.len() as u64);
    lines.extend((more > 0).then(|| {
        format!("{more} more; `tributary sync {source} --dry-run --allow-mass-delete` lists all")
    }));
    lines
}

pub(crate) fn list(out: &mut Out, runs: &[RunReport]) -> io::Result<()> {
    let row = |run: &RunReport| {
        let warnings = run.warnings.len() as u64 + run.more_warnings;
        let warnings = if warnings > 0 { warnings.to_string() } else { String::new() };
        [
            run.id.to_string(),
            run.source.to_string(),
            status(run.status).into(),
            time(run.start_time),
            took(run),
            entry_counts(run),
            warnings,
        ]
    };
    out.table(
        ["RUN", "SOURCE", "STATUS", "STARTED", "TOOK", "ENTRIES", "WARNINGS"],
        &runs.iter().map(row).collect::<Vec<_>>(),
    )
}

pub(crate) fn report(out: &mut Out, run: &RunReport) -> io::Result<()> {
    out.line(format!("Run {} of {}: {}", run.id, run.source, status(run.status)))?;
    let facts = [
        ("Started", time(run.start_time)),
        ("By", run.started_by.clone().unwrap_or_default()),
        ("Took", took(run)),
        ("Entries", entry_counts(run)),
        ("Links", link_counts(run)),
        ("Error", run.error.clone().unwrap_or_default()),
    ];
    out.facts(facts)?;
    out.section("Held back", held_back(run, usize::MAX))?;
    warnings(run, usize::MAX).iter().try_for_each(|line| out.line(format!("warning: {line}")))
}
