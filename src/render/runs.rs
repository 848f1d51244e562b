//! Run reports.

use std::collections::BTreeMap;
use std::io;

use tributary_catalog::{LinkCounts, RunReport, RunStatus};

use super::text::{counted, nonzero, time};
use super::{Out, links};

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

pub(crate) fn link_counts(links: &LinkCounts) -> String {
    nonzero(&[
        (links.created, "created"),
        (links.updated, "updated"),
        (links.removed, "removed"),
        (links.unresolved, "unresolved"),
    ])
}

/// The unresolved links, up to `limit` of those that one fix settles, and after them that fix.
pub(crate) fn unresolved(run: &RunReport, limit: usize) -> Vec<String> {
    let mut by_fix = BTreeMap::<_, Vec<_>>::new();
    run.unresolved.iter().for_each(|link| by_fix.entry(&link.fix).or_default().push(link));
    let mut lines = Vec::new();
    let mut named = 0;
    for (fix, all) in by_fix.into_iter().rev().take(limit) {
        for link in all.into_iter().take(limit) {
            let column =
                if link.column.is_entry() { String::new() } else { format!("@{}", link.column) };
            lines.push(format!(
                "{}.{}{column}: {}",
                run.source,
                link.entry,
                links::unresolved(link)
            ));
            named += 1;
        }
        lines.extend(fix.iter().map(|fix| format!("  fix: {fix}")));
    }
    let more = run.links.unresolved.saturating_sub(named);
    lines.extend(
        (more > 0).then(|| format!("{}: {}", run.source, counted(more, "more link", "more links"))),
    );
    lines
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

/// The views and models whose SQL can't be followed in full, each with the reason.
fn unfollowed(run: &RunReport) -> Vec<String> {
    let named = run.unfollowed.iter();
    let named = named.map(|one| {
        format!("{}.{}: {}", run.source, one.entry.as_deref().unwrap_or_default(), one.message)
    });
    let more = (run.more_unfollowed > 0).then(|| format!("and {} more", run.more_unfollowed));
    named.chain(more).collect()
}

/// A line about those, after a run that changed the source's entries.
pub(crate) fn unfollowed_note(run: &RunReport) -> Option<String> {
    let count = run.unfollowed.len() as u64 + run.more_unfollowed;
    let has_changes =
        run.entries.created + run.entries.updated + run.entries.renamed + run.entries.removed > 0;
    (count > 0 && has_changes).then(|| {
        let views = counted(count, "view or model", "views or models");
        format!(
            "{}: the lineage of {views} is not known in full; `tributary runs {}` says why",
            run.source, run.id
        )
    })
}

pub(crate) fn report(out: &mut Out, run: &RunReport) -> io::Result<()> {
    out.line(format!("Run {} of {}: {}", run.id, run.source, status(run.status)))?;
    let facts = [
        ("Started", time(run.start_time)),
        ("By", run.started_by.clone().unwrap_or_default()),
        ("Took", took(run)),
        ("Entries", entry_counts(run)),
        ("Links", link_counts(&run.links)),
        ("Error", run.error.clone().unwrap_or_default()),
    ];
    out.facts(facts)?;
    out.section("Held back", held_back(run, usize::MAX))?;
    out.section("Unresolved links", unresolved(run, usize::MAX))?;
    out.section("SQL that is not followed in full", unfollowed(run))?;
    warnings(run, usize::MAX).iter().try_for_each(|line| out.line(format!("warning: {line}")))
}
