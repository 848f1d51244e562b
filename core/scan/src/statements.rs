//! Gathering a source's statements: its server's, its file's, and its views' definitions.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use tributary_catalog::Reader;
use tributary_insights::{Dialect, History, Log, Statement, Table, UsedJoin};
use tributary_model::LoggedStatement;
use tributary_sql::analyze;

use crate::layout::Layout;
use crate::logs::{self, LogEntry, Trouble};
use crate::source_tables::LayoutTables;
use crate::unit::{Unit, study};
use crate::{Plan, Report, Result};

const PLACES_NAMED: usize = 3;
/// A report has a warning for each of this many statements that can't be followed.
const UNFOLLOWED_NAMED: usize = 20;

enum FoundIn {
    /// The definition of the view at this node of the layout.
    View(usize),
    Log(Log, LoggedStatement),
}

pub(crate) struct Statements {
    all: Vec<(FoundIn, Statement)>,
    /// The statements that use, or define, each table of the layout.
    by_table: HashMap<usize, Vec<usize>>,
    /// The logs that were read in this run.
    read: Vec<Log>,
    /// Whether every log that the source has was.
    pub(crate) are_whole: bool,
}

/// The statements that could not be read in full, each by its place.
#[derive(Default)]
struct Troubles {
    unparsed: Vec<String>,
    unfollowed: Vec<String>,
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
        let mut gathered =
            Self { all: Vec::new(), by_table: HashMap::new(), read: Vec::new(), are_whole: true };
        let mut tables = LayoutTables::new(reader, layout);
        let mut troubles = Troubles::default();
        for node in layout.tables().filter(|node| !layout.nodes[*node].entry_type.is("table")) {
            let name = layout.name(node);
            let view = study(reader, &name)?
                .map(|one| Table::read(name, &one.source, &one.aspects, &one.layers));
            let Some((sql, own_dialect)) = view.and_then(|view| view.definition) else { continue };
            let dialect = Dialect::of(&own_dialect).unwrap_or(dialect);
            tables.enter(layout.nodes[node].id.parent().as_ref(), dialect);
            let analysis = analyze(&sql, dialect, &mut tables);
            gathered.add(FoundIn::View(node), Statement::of_view(&analysis, &mut tables));
            if analysis.is_parsed() {
                report.history.parsed += 1;
            } else if covers(node) {
                troubles.unparsed.push(format!("the view {}", layout.name(node).dotted()));
            }
        }
        if let Some(collector) = plan.collector {
            let from_server = plan.server_history.then(|| collector.history());
            let from_server =
                from_server.map(|all| Ok(logs::of_server(&all?, dialect, &mut tables)));
            let from_file = plan.history_file.as_ref().map(|file| {
                file.as_ref()
                    .map(|script| logs::of_file(script, dialect, &mut tables))
                    .map_err(Clone::clone)
            });
            // A file that is no longer named has lost its statements. A server's expire by age.
            for (log, found) in
                [(Log::Server, from_server), (Log::File, from_file.or(Some(Ok(Vec::new()))))]
            {
                match found {
                    Some(Ok(all)) => gathered.add_log(log, all, &mut troubles, report),
                    Some(Err(why)) => {
                        gathered.are_whole = false;
                        report.lack(format!("the query history can't be read: {why}"));
                    }
                    None => {}
                }
            }
            troubles.warn(report);
        }
        tables.finish()?;
        report.history.skipped = troubles.unparsed.len() as u64;
        report.history.unfollowed = troubles.unfollowed.len() as u64;
        Ok(gathered)
    }

    fn add_log(
        &mut self,
        log: Log,
        all: Vec<LogEntry>,
        troubles: &mut Troubles,
        report: &mut Report,
    ) {
        self.read.push(log);
        for LogEntry { logged, statement, place, trouble } in all {
            report.history.parsed += u64::from(!matches!(trouble, Some(Trouble::Unparsed)));
            match trouble {
                Some(Trouble::Unparsed) => troubles.unparsed.push(place),
                Some(Trouble::Unfollowed(why)) => {
                    troubles.unfollowed.push(format!("{place} is not followed in full: {why}"))
                }
                None => {}
            }
            self.add(FoundIn::Log(log, logged), statement);
        }
    }

    fn add(&mut self, found: FoundIn, statement: Statement) {
        let view = if let FoundIn::View(node) = &found { Some(node) } else { None };
        for table in statement.tables.iter().chain(view) {
            self.by_table.entry(*table).or_default().push(self.all.len());
        }
        self.all.push((found, statement));
    }

    /// The views among a unit's own tables, each with its definition.
    fn views(&self, unit: &Unit) -> Vec<(usize, &Statement)> {
        let own = |at: usize| {
            let node = unit.members[at].node?;
            let mut all = self.by_table.get(&node)?.iter().map(|number| &self.all[*number]);
            all.find(|(found, _)| matches!(found, FoundIn::View(view) if *view == node))
                .map(|(_, statement)| (at, statement))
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
            let outputs = definitions[&at].outputs(&summary);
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
        let retention = SignedDuration::try_from(plan.retention).unwrap_or(SignedDuration::MAX);
        for at in (0..unit.inside).filter(|_| plan.collector.is_some()) {
            let logged = of(unit, at).filter_map(|number| match &self.all[number] {
                (FoundIn::Log(log, logged), statement) => Some((*log, (logged, statement))),
                (FoundIn::View(_), _) => None,
            });
            let logged: Vec<_> = logged.collect();
            let history = &mut unit.members[at].history;
            if history.is_some() || !logged.is_empty() {
                let history = history.get_or_insert_default();
                let had_inputs = !history.inputs().is_empty();
                for log in &self.read {
                    let own = logged.iter().filter(|(own, _)| own == log).map(|(_, one)| *one);
                    history.record(*log, &unit.tables[at].name.id, &Vec::from_iter(own), now);
                }
                if self.are_whole {
                    history.expire(now.checked_sub(retention).unwrap_or(Timestamp::MIN));
                }
                unit.members[at].had_inputs = had_inputs;
            }
        }
        let mut joins = Vec::new();
        for (found, statement) in relevant.into_iter().map(|at| &self.all[at]) {
            if let FoundIn::View(node) = found {
                let view = format!("the view {}", layout.nodes[*node].id.leaf());
                joins.extend(statement.joins.iter().map(|join| (view.clone(), join.clone())));
            }
        }
        Ok(joins)
    }
}

impl Troubles {
    fn warn(&self, report: &mut Report) {
        if !self.unparsed.is_empty() {
            let places = self.unparsed[..self.unparsed.len().min(PLACES_NAMED)].join(", ");
            let more = if self.unparsed.len() > PLACES_NAMED { ", …" } else { "" };
            let count = match self.unparsed.len() {
                1 => "1 statement was".into(),
                count => format!("{count} statements were"),
            };
            report.warn(format!("{count} skipped, as SQL that can't be parsed: {places}{more}"));
        }
        self.unfollowed.iter().take(UNFOLLOWED_NAMED).for_each(|one| report.warn(one.clone()));
        if let Some(more @ 1..) = self.unfollowed.len().checked_sub(UNFOLLOWED_NAMED) {
            report.warn(format!("{more} more statements are not followed in full"));
        }
    }
}
