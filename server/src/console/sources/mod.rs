//! Sources: their health, their runs, and starting and cancelling a sync.

pub(super) mod run;

use maud::{Markup, html};
use tributary_catalog::{Permission, Reader, RunStatus, Verb};
use tributary_ingest::Removals;
use tributary_service::{ErrorKind, SourceRun, SourceState, SourceStatus};

use super::frame::Section;
use super::icons::Icon;
use super::widgets::{
    Tone, badge, crumbs, empty, facts, heading, hidden, label, link_button, notice, pager, said,
    section, sentence, table, time,
};
use super::{Address, Page, Visit};
use crate::http::Result;
use crate::http::names::ResourcePath;
use run::{cancel_button, guard_button, held_back_in_brief, is_running, outcome, status, took};

const RUNS: u32 = 25;

fn health(source: &SourceStatus) -> Markup {
    html! {
        @match &source.last_run { Some(run) => (status(run)), None => (badge(Tone::Plain, "Never synced")) }
        @if source.state != SourceState::Enabled { " " (badge(Tone::Doubtful, label(source.state.word()))) }
    }
}

fn is_busy(source: &SourceStatus) -> bool {
    source.last_run.as_ref().is_some_and(is_running)
}

/// How often a page asks again. A run can start at any time, so even an idle page does.
fn pace(is_busy: bool) -> &'static str {
    if is_busy { "busy" } else { "idle" }
}

fn next_run(source: &SourceStatus) -> Markup {
    source.next_run_time.map_or_else(|| html! { span.muted { "On request" } }, time)
}

fn sync_button(visit: &Visit, reader: &Reader, source: &SourceStatus) -> Markup {
    html! {
        @if visit.service.may_start_run(reader, &source.entry_group) {
            form method="post" {
                (hidden("name", &source.name))
                button id={ "sync-" (source.entry_group.short()) } name="do" value="sync" disabled[is_busy(source)] { (Icon::Sync) "Sync now" }
            }
        }
    }
}

/// How a source's last run went, and what can be done about it.
fn last_outcome(visit: &Visit, reader: &Reader, run: &SourceRun) -> Markup {
    html! {
        (outcome(run))
        @if !run.report.held_back.is_empty() {
            p.hint { a href=(Address::of(&run.name).at("held-back")) { "Held back" } ": " (held_back_in_brief(&run.report)) }
        }
        (cancel_button(reader, run)) (guard_button(visit, reader, run).unwrap_or_default())
    }
}

fn configuration_notice(visit: &Visit, reader: &Reader) -> Markup {
    html! {
        @if let Some(problem) = visit.service.configuration_problem(reader) {
            (notice(Tone::Bad, html! {
                strong { "The configuration has changed, and can't be used. " }
                "The daemon goes on with the last one that could. "
                @if let Some(why) = problem.error { pre { (why) } } @else { "Its log says why." }
            }))
        }
    }
}

pub(super) fn list(visit: &Visit) -> Result<Page> {
    let all = visit.service.sources(|_| true)?;
    let reader = visit.service.read()?;
    let rows = html! {
        @for source in &all {
            tr {
                th.wraps scope="row" { a.labelled href=(Address::of(&source.name)) { (Icon::Source) (source.entry_group.short()) } }
                td { (health(source)) }
                td { @if let Some(run) = &source.last_run { a href=(Address::of(&run.name)) { (time(run.report.start_time)) } } }
                td.wide { @if let Some(run) = &source.last_run { (last_outcome(visit, &reader, run)) } }
                td.unbroken { (next_run(source)) }
                td { (sync_button(visit, &reader, source)) }
            }
        }
    };
    let main = html! {
        #sources data-live=(pace(all.iter().any(is_busy))) {
            h1 { "Sources" }
            p.lead { "Where the catalog's entries come from, and how their last syncs went." }
            (configuration_notice(visit, &reader))
            @if !all.is_empty() {
                (table(&["Source", "Health", "Last run", "Outcome", "Next run", ""], rows))
            } @else if reader.rights().may_anywhere(Permission::Sources(Verb::Get)) {
                (empty(Icon::Source, "No source is configured", sentence("add a `[sources.NAME]` table to `catalog.toml`. The daemon sees it without a restart.")))
            } @else {
                (empty(Icon::Source, "There is no source that you may see", sentence("reading sources and their runs takes the role `syncViewer`.")))
            }
        }
    };
    Ok(Page::new(Section::Sources, "Sources", main))
}

pub(super) fn page(visit: &Visit) -> Result<Page> {
    let group = &ResourcePath(&visit.path).source_group()?;
    let source = visit.service.source(group)?;
    let reader = visit.service.read()?;
    let skipped = (visit.page() - 1) * RUNS;
    let runs = visit.service.runs(group, None, skipped + RUNS + 1)?;
    let runs: Vec<_> = runs.into_iter().skip(skipped as usize).collect();
    let last = source.last_run.as_ref().map(|run| run.report.id);
    let rows = html! {
        @for run in runs.iter().take(RUNS as usize) {
            tr {
                th scope="row" { a href=(Address::of(&run.name)) { "Run " (run.report.id) } }
                td { (status(run)) }
                td { (time(run.report.start_time)) }
                td.unbroken { (took(&run.report).unwrap_or_default()) }
                td.wide { @if Some(run.report.id) == last { (last_outcome(visit, &reader, run)) } @else { (outcome(run)) } }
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
        #source data-live=(pace(is_busy(&source))) {
            (crumbs([("Sources".into(), Address::of("sources"))]))
            (heading(Icon::Source, group.short(), beside))
            (configuration_notice(visit, &reader))
            (facts([
                ("Schedule", said(source.schedule.as_deref().unwrap_or("None"))),
                ("Next run", Some(next_run(&source))),
                ("Last good run", source.last_good_run_time.map(time)),
            ]))
            (section("Runs", "", list))
        }
    };
    Ok(Page::new(Section::Sources, group.short(), main))
}

pub(super) fn act(visit: &Visit) -> Result<Address> {
    let service = &visit.service;
    let named = ResourcePath(visit.form.get("name"));
    match visit.action() {
        "sync" => match service.start_run(&named.source_group()?, false, Removals::default()) {
            Err(error) if error.kind() != ErrorKind::Stale => Err(error.into()),
            // If one is already under way, the page shows that one.
            _ => Ok(visit.here().without("page")),
        },
        "remove" => {
            let held_back_by = visit.form.get("run").parse().map_err(|_| visit.unknown_action())?;
            let removals = Removals::new(false, Some(held_back_by));
            Ok(Address::of(&service.start_run(&named.source_group()?, false, removals)?.name))
        }
        "cancel" => {
            let (group, number) = (named.source_group()?, named.run_number()?);
            // A form that is sent twice finds the run cancelled.
            let is_cancelled = || {
                service
                    .run(&group, number)
                    .is_ok_and(|run| run.report.status == RunStatus::Cancelled)
            };
            match service.cancel_run(&group, number) {
                Err(error) if error.kind() != ErrorKind::Conflict || !is_cancelled() => {
                    Err(error.into())
                }
                _ => Ok(visit.here()),
            }
        }
        _ => Err(visit.unknown_action()),
    }
}
