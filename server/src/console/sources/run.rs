//! One run of a sync: how it stands, its report, and what can be done about it.

use maud::{Markup, Render, html};
use tributary_catalog::{Error, Permission, Reader, RunReport, RunStatus, Verb};
use tributary_service::SourceRun;

use crate::console::frame::Section;
use crate::console::icons::Icon;
use crate::console::widgets::{
    Tone, badge, counted, crumbs, facts, heading, hidden, label, notice, number, said, section,
    sentence, table, time, unresolved_links,
};
use crate::console::{Address, Page, Visit, history};
use crate::http::Result;
use crate::http::names::ResourcePath;

const CHANGES: usize = 100;
const NAMED_IN_BRIEF: usize = 6;

pub(super) fn status(run: &SourceRun) -> Markup {
    let tone = match run.report.status {
        RunStatus::Running => Tone::Accent,
        RunStatus::Succeeded => Tone::Good,
        RunStatus::Partial | RunStatus::Interrupted | RunStatus::Cancelled => Tone::Doubtful,
        RunStatus::Failed => Tone::Bad,
    };
    match &run.progress {
        Some(progress) if progress.cancelling => badge(Tone::Doubtful, "Cancelling"),
        Some(progress) if progress.queued => badge(tone, "Queued"),
        _ => badge(tone, format!("{:?}", run.report.status)),
    }
}

pub(super) fn is_running(run: &SourceRun) -> bool {
    run.report.status == RunStatus::Running
}

fn progress(run: &SourceRun) -> Markup {
    html! {
        @if let Some(progress) = &run.progress {
            @let is_known = progress.expected_entries > 0;
            .progress {
                progress aria-label="Progress" max=[is_known.then_some(progress.expected_entries)] value=[is_known.then_some(progress.entries)] {}
                span.muted { (number(progress.entries)) " entries read" }
            }
        }
    }
}

pub(super) fn took(run: &RunReport) -> Option<Markup> {
    Some(match run.end_time?.duration_since(run.start_time).as_secs_f64() {
        seconds @ ..1.0 => format!("{:.0} ms", seconds * 1000.0).render(),
        seconds @ ..60.0 => format!("{seconds:.1} s").render(),
        seconds => format!("{:.0} min {:.0} s", (seconds / 60.0).floor(), (seconds % 60.0).floor())
            .render(),
    })
}

fn counts(
    RunReport { entries, .. }: &RunReport,
) -> impl Iterator<Item = (&'static str, u64)> + use<> {
    let all = [
        ("created", entries.created),
        ("updated", entries.updated),
        ("renamed", entries.renamed),
        ("removed", entries.removed),
        ("unchanged", entries.unchanged),
        ("unreadable", entries.unreadable),
        ("refused", entries.refused),
        ("out of scope", entries.out_of_scope),
        ("held back", entries.held_back),
    ];
    all.into_iter().filter(|(_, count)| *count > 0)
}

pub(super) fn outcome(run: &SourceRun) -> Markup {
    let counts: Vec<_> =
        counts(&run.report).map(|(what, count)| format!("{} {what}", number(count))).collect();
    let warnings = run.report.warnings.len() as u64 + run.report.more_warnings;
    html! {
        (progress(run))
        (counts.join(", "))
        @if warnings > 0 { " " a href=(Address::of(&run.name)) { (badge(Tone::Doubtful, counted(warnings, "warning"))) } }
        @if run.report.links.unresolved > 0 {
            " " a href=(Address::of(&run.name)) { (badge(Tone::Doubtful, counted(run.report.links.unresolved, "unresolved link"))) }
        }
        // What was held back is named instead.
        @if let Some(why) = run.report.error.as_ref().filter(|_| run.report.held_back.is_empty()) { .clamped.error { (sentence(why)) } }
    }
}

/// The name of a run's source in the API.
fn source_of(run: &SourceRun) -> &str {
    run.name.rsplitn(3, '/').last().unwrap_or_default()
}

pub(super) fn cancel_button(reader: &Reader, run: &SourceRun) -> Markup {
    let group = reader.group_of(&run.report.source);
    let may_cancel =
        group.is_some_and(|group| reader.rights().may(Permission::Sources(Verb::Run), group));
    html! {
        @if let Some(progress) = run.progress.as_ref().filter(|_| may_cancel) {
            form.actions method="post" {
                (hidden("name", &run.name))
                button.danger id={ "cancel-" (run.report.id) } name="do" value="cancel" disabled[progress.cancelling] { "Cancel the run" }
            }
        }
    }
}

/// The first of the entries that the guard held back, in a few words.
pub(super) fn held_back_in_brief(report: &RunReport) -> String {
    let named = &report.held_back[..report.held_back.len().min(NAMED_IN_BRIEF)];
    match report.entries.held_back - named.len() as u64 {
        0 => named.join(", "),
        more => format!("{} and {} more", named.join(", "), number(more)),
    }
}

fn held_back(report: &RunReport) -> Markup {
    let more = report.entries.held_back - report.held_back.len() as u64;
    let list = html! {
        ul #held-back .card.padded.names { @for name in &report.held_back { li.name { (name) } } }
        @if more > 0 { p.hint { "And " (number(more)) " more." } }
    };
    html! { @if !report.held_back.is_empty() { (section("Held back", "", list)) } }
}

/// Offers to remove what this run held back, for as long as the source's runs hold anything back.
pub(super) fn guard_button(visit: &Visit, reader: &Reader, run: &SourceRun) -> Option<Markup> {
    let report = &run.report;
    let is_offered = !report.held_back.is_empty()
        && reader
            .group_of(&report.source)
            .is_some_and(|group| visit.service.may_start_run(reader, group))
        && reader
            .last_good_run(&report.source)
            .is_ok_and(|last| last.is_some_and(|last| last.entries.held_back > 0));
    is_offered.then(|| {
        html! {
            form.actions method="post" {
                (hidden("name", source_of(run))) (hidden("run", report.id))
                button.danger id={ "allow-" (report.id) } name="do" value="remove"
                    data-confirm={ "Sync again, and remove " (held_back_in_brief(report)) "?" } { "Sync, and allow the removals" }
            }
        }
    })
}

pub(in crate::console) fn page(visit: &Visit) -> Result<Page> {
    let path = ResourcePath(&visit.path);
    let run = visit.service.run(&path.source_group()?, path.run_number()?)?;
    let reader = visit.service.read()?;
    let report = &run.report;
    let title = format!("Run {}", report.id);
    let warnings = html! {
        @for warning in &report.warnings {
            tr { td.name { (warning.entry.as_deref().unwrap_or_default()) } td.wide { (sentence(&warning.message)) } }
        }
        @if report.more_warnings > 0 { tr { td.muted colspan="2" { "and " (number(report.more_warnings)) " more" } } }
    };
    let links = report.links;
    let main = html! {
        #run data-live=[is_running(&run).then_some("busy")] {
            (crumbs([("Sources".into(), Address::of("sources")), (report.source.to_string(), Address::of(source_of(&run)))]))
            (heading(Icon::Sync, &title, html! { (status(&run)) (cancel_button(&reader, &run)) }))
            (facts([
                ("Started", Some(time(report.start_time))),
                ("By", report.started_by.as_deref().and_then(said)),
                ("Took", took(report)),
                ("Links", said(&format!("{} created, {} updated, {} removed", links.created, links.updated, links.removed))),
            ]))
            (progress(&run))
            @if let Some(why) = &report.error {
                (notice(if report.status == RunStatus::Failed { Tone::Bad } else { Tone::Doubtful }, html! {
                    @if let Some(button) = guard_button(visit, &reader, &run) {
                        p { "The entries below are gone from the source. The guard against mass deletion kept them in the catalog." }
                        (button)
                    } @else {
                        p { (sentence(why)) }
                    }
                }))
            }
            .tiles { @for (what, count) in counts(report) { .card.tile { strong { (number(count)) } span { (label(what)) } } } }
            (held_back(report))
            @if !report.warnings.is_empty() { (section("Warnings", "", table(&["Entry", "Warning"], warnings))) }
            (unresolved_links(&report.unresolved))
            @if !is_running(&run) { (changes(&reader, report.id)?) }
        }
    };
    Ok(Page::new(Section::Sources, title, main))
}

/// The first changes of a run.
fn changes(reader: &Reader, run: i64) -> Result<Markup> {
    let mut first = Vec::new();
    let read = reader.each_change_of_run(run, |change| {
        if first.len() == CHANGES {
            return Err(Error::Cancelled);
        }
        first.push(change.detail);
        Ok(())
    });
    let title = match read {
        Ok(()) if first.is_empty() => return Ok(html! {}),
        Ok(()) => "Changes".into(),
        Err(Error::Cancelled) => format!("The first {CHANGES} changes"),
        Err(Error::Denied(_)) => {
            let why = sentence("listing them takes the role `catalogViewer` on the source.");
            return Ok(section("Changes", "", html! { p.card.padded.muted { (why) } }));
        }
        Err(other) => return Err(other.into()),
    };
    Ok(section(title, "", history::changes(reader, first.iter(), None)))
}
