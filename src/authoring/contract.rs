//! The contract of `docs/connectors/contract.md`, tried on one source with catalogs that are thrown away.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use tributary_catalog::{Catalog, RunReport, RunStatus, Within};
use tributary_ingest::Removals;
use tributary_model::{EntryId, Filter, GroupName, Verdict};
use tributary_plugins::{Injected, Trial};
use tributary_service::{Config, ReadySource, declare};

use crate::render::text::counted;
use crate::render::{changes, runs};

const FAILURES: [(Injected, &str); 3] = [
    (Injected::Outage, "an outage"),
    (Injected::Error, "an error (over HTTP, status 500)"),
    (Injected::Refusal, "a refusal (over HTTP, status 403)"),
];
const LINES_SHOWN: usize = 5;

/// What became of one rule.
#[derive(Serialize)]
pub(crate) struct Clause {
    pub(crate) name: &'static str,
    pub(crate) passed: bool,
    /// What was tried, or how the rule was broken.
    pub(crate) detail: String,
}

/// Tries each rule in turn, and tells `done` of it. Each catalog gets what `config` declares.
pub(crate) fn hold(
    ready: &ReadySource,
    group: GroupName,
    most_calls: usize,
    config: &Config,
    mut done: impl FnMut(Clause) -> Result<()>,
) -> Result<()> {
    let subject = Subject { ready, group, most_calls, config };
    type Rule = fn(&Subject<'_>) -> Result<String>;
    // With whether the rest can be tried if it is broken.
    let rules: [(&str, Rule, bool); 6] = [
        ("check", |subject| subject.check(), false),
        ("output", |subject| subject.output(), false),
        ("second-sync", |subject| subject.second_sync(), false),
        ("filters", |subject| subject.filters(), true),
        ("failures", |subject| subject.failures(), true),
        ("recovery", |subject| subject.recovery(), true),
    ];
    for (name, rule, goes_on) in rules {
        let outcome = rule(&subject);
        let passed = outcome.is_ok();
        done(Clause { name, passed, detail: outcome.unwrap_or_else(|why| format!("{why:#}")) })?;
        if !passed && !goes_on {
            break;
        }
    }
    Ok(())
}

struct Subject<'a> {
    ready: &'a ReadySource,
    group: GroupName,
    most_calls: usize,
    config: &'a Config,
}

/// How to sync.
#[derive(Default)]
struct Order {
    full: bool,
    filter: Option<Filter>,
    trial: Arc<Trial>,
}

impl Subject<'_> {
    fn check(&self) -> Result<String> {
        let ReadySource { source, connector } = self.ready;
        Ok(connector.check(&source.grant, &source.options)?.join("; "))
    }

    fn output(&self) -> Result<String> {
        let report = self.sync_well(&self.empty()?, Order::default())?;
        let warnings = runs::warnings(&report, LINES_SHOWN);
        let warnings: String = warnings.iter().map(|line| format!("\nwarning: {line}")).collect();
        let refused = counted(report.entries.refused, "entry was", "entries were");
        ensure!(report.entries.refused == 0, "{refused} refused as invalid{warnings}");
        ensure!(
            report.entries.created > 0,
            "it reported no entry; test it on a source that has some{warnings}"
        );
        let entries = counted(report.entries.created, "entry", "entries");
        let links = counted(report.links.created + report.links.unresolved, "link", "links");
        if report.links.unresolved == 0 {
            return Ok(format!("{entries} and {links}, all valid{warnings}"));
        }
        let full = Order { full: true, ..Order::default() };
        // The targets of its links are in the configuration's own catalog, if anywhere.
        let copy = self.declared(self.config.copy_of_catalog()?)?;
        let among_others = self.sync_well(&copy, full)?;
        let by_address = report.links.unresolved;
        let found = by_address.saturating_sub(among_others.links.unresolved);
        let unresolved = runs::unresolved(&among_others, LINES_SHOWN);
        let unresolved: String =
            unresolved.iter().map(|line| format!("\nunresolved: {line}")).collect();
        Ok(format!(
            "{entries} and {links}, all valid; of the {by_address} to other sources, {found} resolved in the catalog{unresolved}{warnings}"
        ))
    }

    fn second_sync(&self) -> Result<String> {
        let (catalog, _) = self.synced()?;
        let second = self.sync_well(&catalog, Order::default())?;
        unchanged(&catalog, &second, "with the source as it was, a second sync")?;
        let full = self.sync_well(&catalog, Order { full: true, ..Order::default() })?;
        unchanged(&catalog, &full, "with the source as it was, a sync with --full")?;
        Ok("nothing changed, with its saved state or without".into())
    }

    fn filters(&self) -> Result<String> {
        let (catalog, _) = self.synced()?;
        let all = self.live(&catalog)?;
        let deepest =
            all.iter().max_by_key(|id| id.names().len()).context("it reported no entry")?;
        let names: Vec<String> = deepest.names().iter().map(|name| glob(name)).collect();
        let whole = names.join(".");
        let tail = names.last().cloned().unwrap_or_default();
        for (key, glob) in [("include", &whole), ("include", &tail), ("exclude", &whole)] {
            let mut filter = self.ready.source.grant.filter.clone();
            if key == "include" {
                filter.drop_includes();
            }
            if key == "include" { filter.include(glob) } else { filter.exclude(glob) }?;
            let order = || Order { filter: Some(filter.clone()), ..Order::default() };
            let attempt = || {
                let fresh = self.empty()?;
                self.sync_well(&fresh, order())?;
                let kept = self.live(&fresh)?;
                let mut wanted = all.iter().filter(|id| filter.verdict(id) == Verdict::Included);
                if let Some(missed) = wanted.find(|id| !kept.contains(id)) {
                    bail!(
                        "{} was not reported; ask `filter.wanted` with as many levels as can lie below an entry",
                        missed.dotted()
                    );
                }
                // In place of the source's own `include`, this one may bring more into scope.
                if self.ready.source.grant.filter.includes().next().is_none() || key == "exclude" {
                    unchanged(&catalog, &self.sync_well(&catalog, order())?, "a later sync")?;
                }
                Ok(())
            };
            attempt().with_context(|| format!("with {key} = [\"{glob}\"]"))?;
        }
        Ok(format!("{whole} was included alone, and excluded"))
    }

    fn failures(&self) -> Result<String> {
        let (catalog, first) = self.synced()?;
        let mut syncs = 0;
        let mut of_calls = Vec::new();
        let mut crash = None;
        for full in [true, false].into_iter().take(1 + usize::from(first.saved_state())) {
            let clean = Arc::<Trial>::default();
            if !full {
                // The last failure may have cost it its state.
                self.sync_well(&catalog, Order::default())?;
            }
            self.sync_well(&catalog, Order { full, trial: clean.clone(), filter: None })?;
            of_calls.push(self.share(clean.calls()));
            for (call, (how, what)) in
                self.spread(clean.calls()).flat_map(|call| FAILURES.map(|one| (call, one)))
            {
                let trial = Arc::new(Trial::failing(call, how));
                let report =
                    self.sync(&catalog, Order { full, trial: trial.clone(), filter: None })?;
                let cause = || format!("after {what} on {}", trial.failed().unwrap_or("no call"));
                unchanged(&catalog, &report, &format!("{}, the sync", cause()))?;
                let crashed = report.error.filter(|_| trial.crashed());
                crash = crash.or(crashed.map(|why| format!("\nwarning: {}, {why}", cause())));
                if !full {
                    // A failure may have cost it its state.
                    self.sync_well(&catalog, Order::default())?;
                }
                syncs += 1;
            }
        }
        Ok(match syncs {
            0 => "it makes no call to a source through the host".into(),
            _ => format!(
                "nothing was lost in {syncs} syncs that failed {}{}",
                of_calls.join(", and with its saved state "),
                crash.unwrap_or_default()
            ),
        })
    }

    fn recovery(&self) -> Result<String> {
        let (_, first) = self.synced()?;
        if !first.saved_state() {
            return Ok("it saves no state".into());
        }
        for call in self.spread(first.calls()) {
            let catalog = self.empty()?;
            let trial = Arc::new(Trial::failing(call, Injected::Error));
            self.sync(&catalog, Order { trial: trial.clone(), ..Order::default() })?;
            self.sync_well(&catalog, Order::default())?;
            let full = self.sync_well(&catalog, Order { full: true, ..Order::default() })?;
            let which = format!(
                "after an error on {}, its saved state hid something from the next sync, so one with --full",
                trial.failed().unwrap_or("no call")
            );
            unchanged(&catalog, &full, &which)?;
        }
        Ok(format!("the next sync made up for a first that failed {}", self.share(first.calls())))
    }

    /// The numbers of the calls to fail.
    fn spread(&self, calls: usize) -> impl Iterator<Item = usize> + use<> {
        let tried = calls.min(self.most_calls);
        (0..tried).map(move |turn| turn * (calls - 1) / (tried - 1).max(1))
    }

    fn share(&self, calls: usize) -> String {
        match calls {
            1 => "its one call".into(),
            _ if calls > self.most_calls => {
                format!("{} of its {calls} calls in turn", self.most_calls)
            }
            _ => format!("each of its {calls} calls in turn"),
        }
    }

    fn empty(&self) -> Result<Catalog> {
        self.declared(Catalog::scratch()?)
    }

    fn declared(&self, catalog: Catalog) -> Result<Catalog> {
        declare(self.config, &catalog, "test", false)?;
        Ok(catalog)
    }

    /// A catalog after its first sync, and what that sync did.
    fn synced(&self) -> Result<(Catalog, Arc<Trial>)> {
        let catalog = self.empty()?;
        let trial = Arc::<Trial>::default();
        self.sync_well(&catalog, Order { trial: trial.clone(), ..Order::default() })?;
        Ok((catalog, trial))
    }

    /// The guard against mass deletion is lifted, as it would hide the very removals that are looked for.
    fn sync(&self, catalog: &Catalog, Order { full, filter, trial }: Order) -> Result<RunReport> {
        let mut ready = self.ready.clone();
        ready.source.grant.trial = Some(trial);
        ready.source.grant.filter = filter.unwrap_or(ready.source.grant.filter);
        Ok(ready.sync_into(catalog, self.group.clone(), full, Removals::Allowed)?)
    }

    fn sync_well(&self, catalog: &Catalog, order: Order) -> Result<RunReport> {
        let report = self.sync(catalog, order)?;
        ensure!(
            report.status != RunStatus::Failed,
            "the sync failed: {}",
            report.error.unwrap_or_default()
        );
        Ok(report)
    }

    fn live(&self, catalog: &Catalog) -> Result<BTreeSet<EntryId>> {
        let mut ids = BTreeSet::new();
        catalog.read()?.each_entry(Within::Group(&self.group), None, |entry| {
            ids.insert(entry.name.id);
            true
        })?;
        Ok(ids)
    }
}

/// Fails with the first changes that a run made. `which` is what to call the run.
fn unchanged(catalog: &Catalog, run: &RunReport, which: &str) -> Result<()> {
    let mut count = 0;
    let mut shown = String::new();
    catalog.read()?.each_change_of_run(run.id, |change| {
        count += 1;
        if count <= LINES_SHOWN as u64 {
            shown += &format!("\n{}", changes::headline(&change.detail));
            let lines = changes::differences(&change.detail).into_iter().take(LINES_SHOWN);
            shown.extend(lines.map(|line| format!("\n    {line}")));
        }
        anyhow::Ok(())
    })?;
    ensure!(count == 0, "{which} made {}:{shown}", counted(count, "change", "changes"));
    Ok(())
}

/// A segment of a glob that matches this name.
fn glob(name: &str) -> String {
    if name.is_empty() {
        "*".into()
    } else {
        name.replace(|c: char| !c.is_alphanumeric() && !"_-".contains(c), "?")
    }
}
