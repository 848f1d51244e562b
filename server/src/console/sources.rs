//! Sources: their health, their runs, and starting and cancelling a sync.

use maud::{Markup, Render, html};
use tributary_catalog::{Error, Reader, RunReport, RunStatus};
use tributary_model::GroupName;

use super::frame::Section;
use super::icons::Icon;
use super::widgets::{
    Tone, badge, counted, crumbs, empty, facts, heading, hidden, label, link_button, notice,
    number, pager, said, section, sentence, table, time,
};
use super::{Address, Page, Visit, history};
use crate::api::sources::{self, READ, RUN, Run, RunSourceRequest, Source};
use crate::http::Result;

const RUNS: u32 = 25;
const CHANGES: usize = 100;

fn status(run: &Run) -> Markup {
    let tone = match run.report.status {
        RunStatus::Running => Tone::Accent,
        RunStatus::Succeeded => Tone::Good,
        RunStatus::Partial | RunStatus::Interrupted | RunStatus::Cancelled => Tone::Doubtful,
        RunStatus::Failed => Tone::Bad,
    };
    let is_queued = run.progress.as_ref().is_some_and(|progress| progress.queued);
    badge(tone, if is_queued { "Queued".into() } else { format!("{:?}", run.report.status) })
}

fn health(source: &Source) -> Markup {
    html! {
        @match &source.last_run { Some(run) => (status(run)), None => (badge(Tone::Plain, "Never synced")) }
        @if source.state != "enabled" { " " (badge(Tone::Doubtful, label(source.state))) }
    }
}

fn is_running(run: &Run) -> bool {
    run.report.status == RunStatus::Running
}

fn is_busy(source: &Source) -> bool {
    source.last_run.as_ref().is_some_and(is_running)
}

fn progress(run: &Run) -> Markup {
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

fn next_run(source: &Source) -> Markup {
    source.next_run_time.map_or_else(|| html! { span.muted { "On request" } }, |at| time(at.0))
}

fn took(run: &RunReport) -> Option<Markup> {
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

fn outcome(run: &Run) -> Markup {
    let counts: Vec<_> =
        counts(&run.report).map(|(what, count)| format!("{} {what}", number(count))).collect();
    let warnings = run.report.warnings.len() as u64 + run.report.more_warnings;
    html! {
        (progress(run))
        (counts.join(", "))
        @if warnings > 0 { " " a href=(Address::of(&run.name)) { (badge(Tone::Doubtful, counted(warnings, "warning"))) } }
        @if let Some(why) = &run.report.error { .clamped.error { (sentence(why)) } }
    }
}

fn may_sync(visit: &Visit, reader: &Reader, group: &GroupName) -> bool {
    let settings = visit.call.setup.settings();
    group
        .source()
        .is_some_and(|source| settings.require_turn(reader.rights(), &source, false).is_ok())
}

fn sync_button(visit: &Visit, reader: &Reader, source: &Source) -> Markup {
    html! {
        @if may_sync(visit, reader, &source.entry_group) {
            form method="post" {
                (hidden("name", &source.name))
                button id={ "sync-" (source.entry_group.short()) } name="do" value="sync" disabled[is_busy(source)] { (Icon::Sync) "Sync now" }
            }
        }
    }
}

pub(super) fn list(visit: &Visit) -> Result<Page> {
    let (all, reader) = (sources::all(&visit.call, |_| true)?, visit.call.catalog.read()?);
    let rows = html! {
        @for source in &all {
            tr {
                th scope="row" { a.labelled href=(Address::of(&source.name)) { (Icon::Source) (source.entry_group.short()) } }
                td { (health(source)) }
                td { @if let Some(run) = &source.last_run { a href=(Address::of(&run.name)) { (time(run.report.start_time)) } } }
                td.wide { @if let Some(run) = &source.last_run { (outcome(run)) } }
                td.unbroken { (next_run(source)) }
                td { (sync_button(visit, &reader, source)) }
            }
        }
    };
    let main = html! {
        #sources data-live[all.iter().any(is_busy)] {
            h1 { "Sources" }
            p.lead { "Where the catalog's entries come from, and how their last syncs went." }
            @if !all.is_empty() {
                (table(&["Source", "Health", "Last run", "Outcome", "Next run", ""], rows))
            } @else if reader.rights().may_anywhere(READ) {
                (empty(Icon::Source, "No source is configured", sentence("add a `[sources.NAME]` table to `catalog.toml`. The daemon sees it without a restart.")))
            } @else {
                (empty(Icon::Source, "There is no source that you may see", sentence("reading sources and their runs takes the role `syncViewer`.")))
            }
        }
    };
    Ok(Page::new(Section::Sources, "Sources", main))
}

pub(super) fn page(visit: &Visit) -> Result<Page> {
    let (source, reader) = (sources::get(&visit.call)?, visit.call.catalog.read()?);
    let (group, skipped) = (&source.entry_group, (visit.page() - 1) * RUNS);
    let name = group.source().filter(|_| source.last_run.is_some());
    let reports =
        name.map(|name| reader.runs(Some(&name), None, skipped + RUNS + 1)).transpose()?;
    let runs = reports.into_iter().flatten().skip(skipped as usize);
    let runs: Vec<_> = runs.map(|report| Run::new(&visit.call, group, report)).collect();
    let rows = html! {
        @for run in runs.iter().take(RUNS as usize) {
            tr {
                th scope="row" { a href=(Address::of(&run.name)) { "Run " (run.report.id) } }
                td { (status(run)) }
                td { (time(run.report.start_time)) }
                td.unbroken { (took(&run.report).unwrap_or_default()) }
                td.wide { (outcome(run)) }
            }
        }
    };
    let beside = html! {
        (health(&source))
        .actions {
            @if reader.groups().any(|known| known == group) { (link_button(Icon::Folder, "Browse", Address::of(group))) }
            (sync_button(visit, &reader, &source))
        }
    };
    let list = html! {
        @if runs.is_empty() {
            (empty(Icon::Sync, "It has not been synced", "Its runs, and what each one changed, will show here."))
        } @else {
            (table(&["Run", "Status", "Started", "Took", "Outcome"], rows))
        }
        (pager(visit, runs.len() > RUNS as usize))
    };
    let main = html! {
        #source data-live[is_busy(&source)] {
            (crumbs([("Sources".into(), Address::of("sources"))]))
            (heading(Icon::Source, group.short(), beside))
            (facts([
                ("Schedule", said(source.schedule.as_deref().unwrap_or("None"))),
                ("Next run", Some(next_run(&source))),
                ("Last good run", source.last_good_run_time.map(|at| time(at.0))),
            ]))
            (section("Runs", "", list))
        }
    };
    Ok(Page::new(Section::Sources, group.short(), main))
}

pub(super) fn run_page(visit: &Visit) -> Result<Page> {
    let (run, reader) = (sources::find(&visit.call, READ)?, visit.call.catalog.read()?);
    let (report, title) = (&run.report, format!("Run {}", run.report.id));
    let source = run.name.rsplitn(3, '/').last().unwrap_or_default();
    let may_run =
        reader.group_of(&report.source).is_some_and(|group| reader.rights().may(RUN, group));
    let beside = html! {
        (status(&run))
        @if may_run && run.progress.is_some() {
            form.actions method="post" { button.danger #cancel name="do" value="cancel" { "Cancel the run" } }
        }
    };
    let warnings = html! {
        @for warning in &report.warnings {
            tr { td.name { (warning.entry.as_deref().unwrap_or_default()) } td.wide { (sentence(&warning.message)) } }
        }
        @if report.more_warnings > 0 { tr { td.muted colspan="2" { "and " (number(report.more_warnings)) " more" } } }
    };
    let links = report.links;
    let main = html! {
        #run data-live[is_running(&run)] {
            (crumbs([("Sources".into(), Address::of("sources")), (report.source.to_string(), Address::of(source))]))
            (heading(Icon::Sync, &title, beside))
            (facts([
                ("Started", Some(time(report.start_time))),
                ("By", report.started_by.as_deref().and_then(said)),
                ("Took", took(report)),
                ("Links", said(&format!("{} created, {} updated, {} removed", links.created, links.updated, links.removed))),
            ]))
            (progress(&run))
            @if let Some(why) = &report.error {
                (notice(if report.status == RunStatus::Failed { Tone::Bad } else { Tone::Doubtful }, html! {
                    p { (sentence(why)) }
                    @if may_run && report.entries.held_back > 0 {
                        form method="post" {
                            (hidden("name", source))
                            button.danger name="do" value="remove" data-confirm="Sync again, and remove all that is gone from the source?" { "Sync, and allow the removals" }
                        }
                    }
                }))
            }
            .tiles { @for (what, count) in counts(report) { .card.tile { strong { (number(count)) } span { (label(what)) } } } }
            @if !report.warnings.is_empty() { (section("Warnings", "", table(&["Entry", "Warning"], warnings))) }
            @if !is_running(&run) { (changes(&reader, report.id)) }
        }
    };
    Ok(Page::new(Section::Sources, title, main))
}

/// The first changes of a run, for those who may read them all.
fn changes(reader: &Reader, run: i64) -> Markup {
    let mut first = Vec::new();
    let whole = reader.each_change_of_run(run, |change| {
        first.push(change.detail);
        if first.len() < CHANGES { Ok(()) } else { Err(Error::Cancelled) }
    });
    let title =
        if whole.is_ok() { "Changes".into() } else { format!("The first {CHANGES} changes") };
    html! { @if !first.is_empty() { (section(title, "", history::changes(first.iter(), None))) } }
}

pub(super) fn act(visit: &Visit) -> Result<Address> {
    let source = visit.call.at(visit.form.get("name").into());
    let start = |allow_mass_delete| {
        sources::start(
            &source,
            Default::default(),
            RunSourceRequest { full: false, allow_mass_delete },
        )
    };
    match visit.action() {
        "sync" => start(false).map(|_| visit.here().without("page")),
        "remove" => start(true).map(|run| Address::of(&run.name)),
        "cancel" => sources::cancel(&visit.call).map(|()| visit.here()),
        _ => Err(visit.unknown_action()),
    }
}
