//! Gathering a source's statements: its server's, its file's, and its views' definitions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use tributary_catalog::Reader;
use tributary_insights::{
    Dialect, History, Log, Statement, Table, TableIndex, UsedJoin, split_script,
};
use tributary_model::LoggedStatement;

use crate::layout::Layout;
use crate::unit::{Unit, study};
use crate::{Plan, Report, Result, Script};

const PLACES_NAMED: usize = 3;

pub(crate) struct Statements {
    index: TableIndex,
    /// Each with its view's place in the layout, if it defines one.
    all: Vec<(Option<usize>, Statement)>,
    /// The statements that use, or define, each table of the layout.
    by_table: HashMap<usize, Vec<usize>>,
    /// The logs that were read in this run.
    read: Vec<Log>,
    /// Whether every log that the source has was.
    pub(crate) are_whole: bool,
}

impl Statements {
    pub(crate) fn gather(
        reader: &Reader,
        layout: &Layout,
        plan: &Plan<'_>,
        dialect: Dialect,
        covers: &dyn Fn(usize) -> bool,
        report: &mut Report,
    ) -> Result<Self> {
        let mut gathered = Self {
            index: layout.index(),
            all: Vec::new(),
            by_table: HashMap::new(),
            read: Vec::new(),
            are_whole: true,
        };
        let mut skipped = Vec::new();
        for node in layout.tables().filter(|node| !layout.nodes[*node].entry_type.is("table")) {
            let name = layout.name(node);
            let view = study(reader, &name)?
                .map(|one| Table::read(name, &one.source, &one.aspects, &one.layers));
            match view.as_ref().and_then(|view| Statement::of_view(view, dialect, &gathered.index))
            {
                Some(Some(statement)) => gathered.add(Some(node), statement),
                Some(None) if covers(node) => {
                    skipped.push(format!("the view {}", layout.name(node).dotted()))
                }
                _ => {}
            }
        }
        if let Some(collector) = plan.collector {
            let from_server = plan.server_history.then(|| collector.history());
            let from_server = from_server
                .map(|all| Ok(all?.into_iter().map(|one| (opening(&one.text), one)).collect()));
            let from_file = plan.history_file.as_ref().map(|file| {
                file.as_ref().map(|script| statements_in(script, dialect)).map_err(Clone::clone)
            });
            // A file that is no longer named has lost its statements. A server's expire by age.
            for (log, found) in
                [(Log::Server, from_server), (Log::File, from_file.or(Some(Ok(Vec::new()))))]
            {
                match found {
                    Some(Ok(all)) => gathered.add_log(log, all, dialect, &mut skipped),
                    Some(Err(why)) => {
                        gathered.are_whole = false;
                        report.lack(format!("the query history can't be read: {why}"));
                    }
                    None => {}
                }
            }
            if !skipped.is_empty() {
                let places = skipped[..skipped.len().min(PLACES_NAMED)].join(", ");
                let more = if skipped.len() > PLACES_NAMED { ", …" } else { "" };
                let count = if skipped.len() == 1 {
                    "1 statement was".into()
                } else {
                    format!("{} statements were", skipped.len())
                };
                report
                    .warn(format!("{count} skipped, as SQL that can't be parsed: {places}{more}"));
            }
        }
        report.history.parsed = gathered.all.len() as u64;
        report.history.skipped = skipped.len() as u64;
        Ok(gathered)
    }

    fn add_log(
        &mut self,
        log: Log,
        all: Vec<(String, LoggedStatement)>,
        dialect: Dialect,
        skipped: &mut Vec<String>,
    ) {
        self.read.push(log);
        for (place, logged) in all {
            match Statement::read(log, logged, dialect, &self.index) {
                Some(statement) => self.add(None, statement),
                None => skipped.push(place),
            }
        }
    }

    fn add(&mut self, view: Option<usize>, statement: Statement) {
        for table in statement.tables.iter().chain(&view) {
            self.by_table.entry(*table).or_default().push(self.all.len());
        }
        self.all.push((view, statement));
    }

    /// The views among a unit's own tables, each with its definition.
    fn views(&self, unit: &Unit) -> Vec<(usize, &Statement)> {
        let own = |at: usize| {
            let node = unit.members[at].node?;
            let mut all = self.by_table.get(&node)?.iter().map(|number| &self.all[*number]);
            all.find(|(view, _)| *view == Some(node)).map(|(_, statement)| (at, statement))
        };
        (0..unit.inside).filter_map(own).collect()
    }

    /// Tells each view what it is built from, and which of its columns are made from personal ones.
    /// Gives each view with each of its tables.
    pub(crate) fn trace_views(&self, layout: &Layout, unit: &mut Unit) -> Vec<[usize; 2]> {
        let views = self.views(unit);
        let mut edges = Vec::new();
        for (at, own) in &views {
            unit.tables[*at].built_from =
                own.tables.iter().map(|node| layout.nodes[*node].id.leaf()).collect();
            let tables = own.tables.iter().filter_map(|node| unit.place(&layout.name(*node)));
            edges.extend(tables.map(|table| [*at, table]));
        }
        let mut readers = HashMap::<usize, Vec<usize>>::new();
        edges.iter().for_each(|[view, table]| readers.entry(*table).or_default().push(*view));
        let definitions: HashMap<usize, &Statement> = views.iter().copied().collect();
        let mut waiting: BTreeSet<usize> = views.iter().map(|(at, _)| *at).collect();
        while let Some(at) = waiting.pop_first() {
            let summary = |node| unit.place(&layout.name(node)).map(|at| &unit.tables[at]);
            let outputs = definitions[&at].outputs(&self.index, &summary);
            if unit.tables[at].inherit(&outputs) {
                waiting.extend(readers.get(&at).into_iter().flatten());
            }
        }
        edges
    }

    /// Brings the histories of a unit's tables up to date, and gives the joins that views make.
    pub(crate) fn apply(
        &self,
        reader: &Reader,
        layout: &Layout,
        unit: &mut Unit,
        plan: &Plan<'_>,
        covers: &dyn Fn(usize) -> bool,
        now: Timestamp,
    ) -> Result<Vec<(String, UsedJoin)>> {
        let of = |unit: &Unit, at: usize| {
            unit.members[at]
                .node
                .and_then(|node| self.by_table.get(&node))
                .into_iter()
                .flatten()
                .copied()
        };
        let relevant: BTreeSet<usize> = (0..unit.inside).flat_map(|at| of(unit, at)).collect();
        let stored = unit
            .members
            .iter()
            .flat_map(|member| &member.history)
            .flat_map(History::joins)
            .flat_map(UsedJoin::tables);
        let used = relevant.iter().flat_map(|at| &self.all[*at].1.tables).copied();
        for node in used.chain(stored.filter_map(|id| layout.place(id))).collect::<BTreeSet<_>>() {
            unit.include(reader, layout, &layout.name(node), covers)?;
        }
        let summary = |node| unit.place(&layout.name(node)).map(|at| &unit.tables[at]);
        let joins: BTreeMap<usize, Vec<UsedJoin>> =
            relevant.iter().map(|at| (*at, self.all[*at].1.joins(&self.index, &summary))).collect();
        let retention = SignedDuration::try_from(plan.retention).unwrap_or(SignedDuration::MAX);
        for at in 0..unit.inside {
            let logged: Vec<usize> =
                of(unit, at).filter(|number| self.all[*number].0.is_none()).collect();
            let history = &mut unit.members[at].history;
            if plan.collector.is_some() && (history.is_some() || !logged.is_empty()) {
                let history = history.get_or_insert_default();
                let id = &unit.tables[at].name.id;
                let logged: Vec<_> = logged
                    .iter()
                    .map(|number| (&self.all[*number].1, &joins[number][..]))
                    .collect();
                self.read.iter().for_each(|log| history.record(*log, id, &logged, now));
                if self.are_whole {
                    history.expire(now.checked_sub(retention).unwrap_or(Timestamp::MIN));
                }
            }
        }
        let of_view = |(at, joins): (usize, Vec<UsedJoin>)| {
            Some((format!("the view {}", layout.nodes[self.all[at].0?].id.leaf()), joins))
        };
        Ok(joins
            .into_iter()
            .filter_map(of_view)
            .flat_map(|(view, joins)| joins.into_iter().map(move |join| (view.clone(), join)))
            .collect())
    }
}

/// A file's different statements, each with the place where it first comes.
fn statements_in(
    Script { name, text }: &Script,
    dialect: Dialect,
) -> Vec<(String, LoggedStatement)> {
    let mut all = Vec::<(String, LoggedStatement)>::new();
    let mut places = HashMap::new();
    let mut scope = None;
    for (line, text) in split_script(text, dialect) {
        let words: Vec<&str> = text.trim_end_matches(';').split_whitespace().collect();
        if let [verb, database] = words[..]
            && verb.eq_ignore_ascii_case("use")
        {
            scope = Some(tributary_model::EntryId::opaque(format!(
                "databases/{}",
                database.trim_matches(['`', '"'])
            )));
            continue;
        }
        let id = format!("{scope:?} {}", words.join(" "));
        let place = *places.entry(id.clone()).or_insert_with(|| {
            let logged = LoggedStatement {
                id,
                text: text.into(),
                scope: scope.clone(),
                calls: 0,
                milliseconds: 0.0,
                last_run: None,
            };
            all.push((format!("{name}:{line}"), logged));
            all.len() - 1
        });
        all[place].1.calls += 1;
    }
    all
}

/// The first words of a server's statement, up to any literal.
fn opening(text: &str) -> String {
    let words: Vec<&str> =
        text.split(['\'', '$']).next().unwrap_or_default().split_whitespace().take(6).collect();
    format!("the server's {:.60} …", words.join(" "))
}
