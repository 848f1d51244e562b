//! `insights`.

use anyhow::Result;
use serde_json::json;
use tributary_catalog::Found;
use tributary_scan::Report;
use tributary_service::{ScheduledInsights, Service};

use super::progress::insights_bar;
use crate::cli::Insights;
use crate::exit::Exit;
use crate::render::text::time;
use crate::render::{Out, graph, insights};

pub(super) fn run(service: &Service, arguments: &Insights, out: &mut Out) -> Result<Exit> {
    let Some(selector) = &arguments.entry else { return run_due(service, out) };
    let (_, target) = service.find(selector)?;
    let (bar, progress) = insights_bar(out);
    let report = service.insights(&target, arguments.publish, progress);
    bar.finish_and_clear();
    let report = report?;
    warn(&report, out);
    let title = match &target {
        Found::Group(group) => group.short().into(),
        Found::Entry(name, _) => name.dotted(),
    };
    match arguments.format {
        Some(format) => graph::joins(out, format, &report)?,
        None if out.json => out.value(&report)?,
        None => insights::page(out, &title, &target, &report)?,
    }
    Ok(exit(&report))
}

fn exit(report: &Report) -> Exit {
    if report.partial { Exit::InPart } else { Exit::Done }
}

fn warn(report: &Report, out: &Out) {
    report.warnings.iter().for_each(|warning| out.warn(warning));
}

/// Has the insights redone that a command's writes have outdated. The writes stand even if that fails.
pub(super) fn catch_up(service: &Service, out: &Out) {
    let failed = |error| out.warn(format_args!("insights can't be brought up to date: {error}"));
    for refreshed in service.catch_up().map_err(failed).unwrap_or_default() {
        if refreshed.is_left_to_another_run() {
            let source = refreshed.group.short();
            out.warn(format_args!(
                "the published insights of {source} lack this change until a run that is under way ends"
            ));
        } else {
            refreshed.report.map_or_else(failed, |report| warn(&report, out));
        }
    }
}

fn run_due(service: &Service, out: &mut Out) -> Result<Exit> {
    let mut exits = Vec::new();
    let mut sources = Vec::new();
    let (bar, progress) = insights_bar(out);
    let ran = service.run_due_insights(&progress, |source, outcome| {
        let line = match outcome {
            ScheduledInsights::DueAt(due) => {
                sources.push(json!({ "source": source, "due": due }));
                format!("not due until {}", time(due))
            }
            ScheduledInsights::Published(report) => {
                bar.suspend(|| warn(&report, out));
                exits.push(exit(&report));
                let Report { published, partial, warnings, .. } = *report;
                sources.push(json!({
                    "source": source, "published": published, "partial": partial, "warnings": warnings,
                }));
                published.as_ref().map(insights::changes).unwrap_or_default()
            }
        };
        if !out.json {
            out.line(format!("{source}: {line}"))?;
        }
        anyhow::Ok(())
    });
    bar.finish_and_clear();
    ran?;
    if out.json {
        out.value(&json!({ "sources": sources }))?;
    } else if sources.is_empty() {
        out.note("No synced source has an `insights.schedule`.");
    }
    Ok(Exit::of_all(exits))
}
