//! Query history: how much each table is used, what fills it, and the joins that statements and
//! views make.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tributary_model::{EntryId, InferenceSource, LineageClaim, LoggedStatement};
use xxhash_rust::xxh3::xxh3_64;

use crate::writing::{counted, listed};
use crate::{Namespace, Relation, Side, Statement, UsedJoin};

const DAY: SignedDuration = SignedDuration::from_hours(24);

/// Where a statement was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Log {
    /// In the server's statistics. It counts until it has not run for too long.
    Server,
    /// In a file of the user's. It counts while the file has it.
    File,
}

/// What is kept of the statements that used one table. It holds none of their literal values.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct History(Vec<Seen>);

#[derive(Debug, Serialize, Deserialize)]
struct Seen {
    log: Log,
    id: u64,
    /// Its counters when they were last read; 0 once its log has lost it.
    counters: (u64, f64),
    /// When it ran, how often and for how many milliseconds; one item a day at most.
    runs: Vec<(Timestamp, u64, f64)>,
    joins: Vec<UsedJoin>,
    /// What it fills the table from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<(EntryId, LineageClaim)>,
}

impl History {
    /// Takes all that a log now holds of the table.
    pub fn record(
        &mut self,
        log: Log,
        table: &EntryId,
        statements: &[(&LoggedStatement, &Statement)],
        now: Timestamp,
    ) {
        let mut earlier: BTreeMap<u64, Seen> =
            self.0.extract_if(.., |seen| seen.log == log).map(|seen| (seen.id, seen)).collect();
        let mut filed = BTreeSet::new();
        for (logged, Statement { joins, loads, .. }) in statements {
            let id = xxh3_64(logged.id.as_bytes());
            let (counters, mut runs) =
                earlier.remove(&id).map(|seen| (seen.counters, seen.runs)).unwrap_or_default();
            // A counter that has fallen was reset, and all that it holds is new.
            let before =
                if logged.calls < counters.0 && log == Log::Server { (0, 0.0) } else { counters };
            let calls = logged.calls.saturating_sub(before.0);
            let milliseconds = (logged.milliseconds - before.1).max(0.0);
            let time = logged.last_run.unwrap_or(now).min(now);
            let day = |time: Timestamp| time.as_second().div_euclid(DAY.as_secs());
            match runs.last_mut() {
                _ if calls == 0 => {}
                Some(last) if day(last.0) == day(time) => {
                    *last = (time, last.1.saturating_add(calls), last.2 + milliseconds)
                }
                _ => runs.push((time, calls, milliseconds)),
            }
            let joins =
                joins.iter().filter(|join| join.tables().contains(&table)).cloned().collect();
            // A file may have one statement many times, with different values.
            let inputs = loads.iter().filter(|load| load.target == *table).filter(|load| {
                log == Log::Server
                    || filed.insert((&load.input, &load.claim.columns, load.claim.partial))
            });
            self.0.push(Seen {
                inputs: inputs.map(|load| (load.input.clone(), load.claim.clone())).collect(),
                log,
                id,
                counters: (logged.calls, logged.milliseconds),
                runs,
                joins,
            });
        }
        let lost = earlier.into_values().filter(|_| log == Log::Server);
        self.0.extend(lost.map(|seen| Seen { counters: (0, 0.0), ..seen }));
        self.0.sort_by_key(|seen| (seen.log, seen.id));
    }

    /// Forgets the runs before a time.
    pub fn expire(&mut self, before: Timestamp) {
        self.0.iter_mut().for_each(|seen| seen.runs.retain(|(time, ..)| *time >= before));
        self.0.retain(|seen| !seen.runs.is_empty() || seen.counters.0 > 0);
    }

    /// The joins that still count.
    pub fn joins(&self) -> impl Iterator<Item = &UsedJoin> {
        self.counting().flat_map(|seen| &seen.joins)
    }

    /// What the statements that still count fill the table from. Of those with the same edges, the
    /// one that ran last stands for all.
    pub fn inputs(&self) -> Vec<(EntryId, LineageClaim)> {
        let mut latest = BTreeMap::new();
        for seen in self.counting() {
            // To the day, so that a statement that runs all the time does not change its link each time.
            let day = |time: Timestamp| time.as_second().div_euclid(DAY.as_secs()) * DAY.as_secs();
            let last_run = seen.runs.last().filter(|_| seen.log == Log::Server);
            let last_seen = last_run.and_then(|run| Timestamp::from_second(day(run.0)).ok());
            for (input, claim) in &seen.inputs {
                let best = latest
                    .entry((input, &claim.columns, claim.partial))
                    .or_insert((last_seen, claim));
                if last_seen > best.0 {
                    *best = (last_seen, claim);
                }
            }
        }
        let all = latest.into_iter();
        all.map(|((input, ..), (last_seen, claim))| {
            (input.clone(), LineageClaim { last_seen, ..claim.clone() })
        })
        .collect()
    }

    fn counting(&self) -> impl Iterator<Item = &Seen> {
        self.0.iter().filter(|seen| seen.log == Log::File || !seen.runs.is_empty())
    }

    /// The `metrics` of a `usage` aspect, unless nothing has used the table.
    pub fn metrics(&self, now: Timestamp) -> Option<Value> {
        let runs = || self.0.iter().flat_map(|seen| &seen.runs);
        runs().next()?;
        let series = |amount: fn(&(Timestamp, u64, f64)) -> f64| {
            [1, 7, 30].map(|days| {
                let within = runs().filter(|(time, ..)| now.duration_since(*time) < DAY * days);
                json!({ "interval": format!("{days}d"), "value": within.map(amount).sum::<f64>().round() as i64 })
            })
        };
        Some(json!([
            { "name": "total_queries", "timeSeries": series(|run| run.1 as f64) },
            { "name": "execution_time", "timeSeries": series(|run| run.2) },
        ]))
    }
}

/// Who makes a join.
#[derive(Default)]
struct Users<'a> {
    views: BTreeSet<&'a str>,
    /// Each statement's calls.
    statements: BTreeMap<(Log, u64), u64>,
}

impl Namespace<'_> {
    /// The joins in these histories, and those that these views make.
    pub fn used_joins<'h>(
        &self,
        histories: impl Iterator<Item = &'h History>,
        views: impl Iterator<Item = (&'h str, &'h UsedJoin)>,
    ) -> Vec<Relation> {
        let places: foldhash::HashMap<&EntryId, usize> =
            self.tables.iter().map(|table| &table.name.id).zip(0..).collect();
        let side = |(id, names): &(EntryId, Vec<String>)| {
            let table = *places.get(id)?;
            Some(Side { table, columns: self.tables[table].places(names)? })
        };
        let sides =
            |UsedJoin([first, second]): &UsedJoin| Some(self.directed(side(first)?, side(second)?));
        let mut all = BTreeMap::<[Side; 2], Users<'_>>::new();
        for (view, sides) in views.filter_map(|(view, join)| Some((view, sides(join)?))) {
            all.entry(sides).or_default().views.insert(view);
        }
        for seen in histories.flat_map(History::counting) {
            for sides in seen.joins.iter().filter_map(sides) {
                let calls = seen.runs.iter().fold(0_u64, |sum, run| sum.saturating_add(run.1));
                all.entry(sides).or_default().statements.insert((seen.log, seen.id), calls);
            }
        }
        all.into_iter().map(|(sides, users)| self.used(sides, &users)).collect()
    }

    /// The side with the key comes second, with its columns in order. Equalities beyond the key only filter.
    fn directed(&self, first: Side, second: Side) -> [Side; 2] {
        let rank = |side: &Side| {
            let (table, shape) = (&self.tables[side.table], &self.shapes[side.table]);
            let is_own = side.columns.iter().map(|column| shape.likeness(*column)).max();
            let columns = BTreeSet::from_iter(side.columns.iter().copied());
            (shape.is_key(&side.columns, table), is_own, std::cmp::Reverse((side.table, columns)))
        };
        let (source, target) =
            if rank(&first) > rank(&second) { (second, first) } else { (first, second) };
        let table = &self.tables[target.table];
        let shape = &self.shapes[target.table];
        let keys = table.unique_keys.iter().map(Vec::as_slice).chain(shape.sure_key());
        let key = keys
            .filter(|key| key.iter().all(|at| target.columns.contains(at)))
            .max_by_key(|key| key.len());
        let mut pairs: BTreeSet<_> = target.columns.into_iter().zip(source.columns).collect();
        pairs.retain(|(column, _)| key.is_none_or(|key| key.is_empty() || key.contains(column)));
        let (keys, columns) = pairs.into_iter().unzip();
        [Side { table: source.table, columns }, Side { table: target.table, columns: keys }]
    }

    fn used(
        &self,
        [source, target]: [Side; 2],
        Users { views, statements }: &Users<'_>,
    ) -> Relation {
        let of = |log| {
            statements.iter().filter(move |((own, _), _)| *own == log).map(|(_, calls)| *calls)
        };
        let logged = of(Log::Server).count() as u64;
        let filed = of(Log::File).count() as u64;
        let table = &self.tables[target.table];
        let is_key = self.shapes[target.table].is_key(&target.columns, table);
        let calls = counted(of(Log::Server).fold(0, u64::saturating_add), "call", "calls");
        let evidence = [
            (!views.is_empty()).then(|| {
                format!("It is in the definition of {}.", listed(views.iter().copied(), 3))
            }),
            (logged > 0).then(|| {
                format!(
                    "It is in {} that the server ran, with {calls}.",
                    counted(logged, "statement", "statements")
                )
            }),
            (filed > 0).then(|| {
                format!(
                    "It is in {} of the history file.",
                    counted(filed, "statement", "statements")
                )
            }),
            Some(match is_key {
                true => format!("{} identifies a row.", table.spelled(&target.columns)),
                false => "Neither side is known to be a key, so rows may multiply.".into(),
            }),
        ];
        let doubt = if is_key { 0.1 } else { 0.3 } / (views.len() + statements.len()) as f64;
        let confidence = ((1.0 - doubt).min(0.99) * 100.0).round() / 100.0;
        Relation {
            source,
            target,
            known: InferenceSource::QueryHistory,
            confidence,
            evidence: evidence.into_iter().flatten().collect(),
        }
    }
}
