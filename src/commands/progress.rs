//! Progress bars, which show only on a terminal.

use std::sync::Arc;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use tributary_ingest::Observer;
use tributary_model::{Level, SourceName};
use tributary_scan::{Progress, Stage};

use crate::render::text::plain;
use crate::render::{Errors, Out};

fn target(out: &Out) -> ProgressDrawTarget {
    if out.is_own_terminal { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

/// A bar for runs of insights, and the callback that moves it.
pub(super) fn insights_bar(out: &Out) -> (ProgressBar, Progress) {
    let bar = ProgressBar::with_draw_target(None, target(out))
        .with_style(style("{msg} {bar:30} {pos}/{len} {elapsed}"));
    let shown = bar.clone();
    let progress = Arc::new(move |stage, done: usize, all: usize| {
        shown.set_message(if stage == Stage::Sampling { "profiling" } else { "writing" });
        shown.update(|state| {
            state.set_len(all as u64);
            state.set_pos(done as u64);
        });
    });
    (bar, progress)
}

/// A bar for each source that is being synced.
pub(super) struct SyncBars {
    bars: MultiProgress,
    errors: Errors,
    verbose: u8,
}

/// One source's bar, and its connector's log.
struct SourceBar {
    bar: ProgressBar,
    errors: Errors,
    verbose: u8,
}

impl SyncBars {
    pub(super) fn new(out: &Out, verbose: u8) -> Self {
        let bars = MultiProgress::with_draw_target(target(out));
        Self { bars, errors: out.errors.clone(), verbose }
    }

    pub(super) fn watch(&self, source: &SourceName) -> Box<dyn Observer> {
        let bar = self.bars.add(
            ProgressBar::no_length()
                .with_finish(ProgressFinish::AndClear)
                .with_prefix(source.to_string())
                .with_style(style("{spinner} {prefix} {pos} {elapsed}")),
        );
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Box::new(SourceBar { bar, errors: self.errors.clone(), verbose: self.verbose })
    }
}

impl Observer for SourceBar {
    fn advance(&self, entries: u64) {
        self.bar.inc(entries);
    }

    fn expect(&self, entries: u64) {
        self.bar.set_length(self.bar.length().unwrap_or(0).saturating_add(entries));
        self.bar.set_style(style("{spinner} {prefix} {bar:30} {pos}/{len} {elapsed}"));
    }

    /// Warnings come with the report instead.
    fn log(&self, level: Level, message: &str) {
        if level == Level::Info && self.verbose >= 1 || level == Level::Debug && self.verbose >= 2 {
            let line = format!("{}: {}", self.bar.prefix(), plain(message));
            self.bar.suspend(|| self.errors.line(&line));
        }
    }
}
