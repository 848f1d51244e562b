//! The order of a run: statements first, and then unit by unit its samples, joins and words.

mod describing;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use tributary_catalog::{Catalog, EntryFindings, Found, InsightsState, Revision};
use tributary_insights::{Dialect, Graph, Namespace, Writing};
use tributary_model::{GroupName, Invalid, Role};

use crate::asking::Asker;
use crate::layout::Layout;
use crate::privacy::Marks;
use crate::publishing::{BATCH, Publisher, add_writing};
use crate::statements::Statements;
use crate::unit::{Unit, edits, study};
use crate::{Changes, Plan, Report, Result, Scope, Stage};

/// Works out the insights of a table, a namespace or a whole group.
pub fn scan(catalog: &Catalog, target: &Found, plan: &Plan<'_>) -> Result<Report> {
    let layout = Layout::read(&catalog.read()?, target.group())?;
    let root = match target {
        Found::Group(_) => None,
        Found::Entry(name, column) => {
            let refuse =
                |why: &str| Err(Invalid::new(format!("{} {why}", name.with_column(column))).into());
            match layout.place(&name.id) {
                _ if !column.is_entry() => {
                    return refuse(
                        "is a column; insights are of a table, a view, a namespace or a source",
                    );
                }
                Some(node) if layout.role(node).is_some() => Some(node),
                Some(node) if layout.nodes[node].is_live => {
                    return refuse("is not a table, a view, a namespace or a source");
                }
                _ => return refuse("is gone from its source"),
            }
        }
    };
    let covers = |node| layout.is_within(node, root);
    let began = Timestamp::now();
    let report = Run::go(catalog, &layout, plan, root, &covers, None)?;
    if root.is_none() && plan.publisher.is_some() && plan.scope == Scope::Everything {
        catalog.note_scan(&layout.group, began)?;
    }
    Ok(report)
}

/// Redoes what a sync has outdated and, with `new_too`, does what was never published. It gives
/// `None` if there was nothing to do.
pub fn refresh(
    catalog: &Catalog,
    group: &GroupName,
    plan: &Plan<'_>,
    new_too: bool,
) -> Result<Option<Report>> {
    let reader = catalog.read()?;
    if !new_too && !reader.has_published(group)? {
        return Ok(None);
    }
    let layout = Layout::read(&reader, group)?;
    drop(reader);
    // What was published of a namespace is of whatever it holds.
    let is_published = |node: usize| layout.nodes[node].insights != InsightsState::Unpublished;
    let covers = |node| new_too || is_published(node) || layout.ancestors(node).any(is_published);
    let is_due = |node: &usize| match layout.nodes[*node].insights {
        InsightsState::Unpublished => layout.role(*node).is_some() && covers(*node),
        insights => insights == InsightsState::Outdated,
    };
    let due: BTreeSet<usize> = (0..layout.nodes.len()).filter(is_due).collect();
    (!due.is_empty())
        .then(|| Run::go(catalog, &layout, plan, None, &covers, Some(&due)))
        .transpose()
}

/// After a new mark of personal data, redoes queries or descriptions, as the plan's scope says.
/// It changes only entries that have them already. [`refresh`] takes care of entries whose insights
/// were published whole, so those are left out, unless `whole_too`.
pub fn heed_new_marks(
    catalog: &Catalog,
    group: &GroupName,
    plan: &Plan<'_>,
    whole_too: bool,
) -> Result<Option<Report>> {
    let aspect = if plan.scope.has_queries() { "queries" } else { "descriptions" };
    let reader = catalog.read()?;
    let holders = reader.with_generated(group, &aspect.into(), whole_too)?;
    if holders.is_empty() {
        return Ok(None);
    }
    let layout = Layout::read(&reader, group)?;
    drop(reader);
    let holders: BTreeSet<usize> = holders.iter().filter_map(|id| layout.place(id)).collect();
    let marked =
        (0..layout.nodes.len()).filter(|node| layout.nodes[*node].is_newly_marked).collect();
    Run::go(catalog, &layout, plan, None, &|node| holders.contains(&node), Some(&marked)).map(Some)
}

struct Run<'a> {
    catalog: &'a Catalog,
    layout: &'a Layout,
    plan: &'a Plan<'a>,
    root: Option<usize>,
    covers: &'a dyn Fn(usize) -> bool,
    /// After a sync, the entries that it changed.
    due: Option<&'a BTreeSet<usize>>,
    now: Timestamp,
    publisher: Publisher<'a>,
    asker: Option<Asker<'a>>,
    report: Report,
    /// What was written of each namespace that lies within one unit.
    overviews: BTreeMap<usize, Writing>,
    /// False once the source has failed, so that later units don't try it again.
    source_answers: bool,
    marks: Marks,
}

impl<'a> Run<'a> {
    fn go(
        catalog: &'a Catalog,
        layout: &'a Layout,
        plan: &'a Plan<'a>,
        root: Option<usize>,
        covers: &'a dyn Fn(usize) -> bool,
        due: Option<&'a BTreeSet<usize>>,
    ) -> Result<Report> {
        let mut run = Self {
            catalog,
            layout,
            plan,
            root,
            covers,
            due,
            now: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
            publisher: Publisher::new(
                catalog,
                &layout.group,
                plan.publisher.as_deref().unwrap_or_default(),
            ),
            asker: plan.model.as_ref().map(Asker::new),
            report: Report {
                published: plan.publisher.as_ref().map(|_| Changes::default()),
                ..Report::default()
            },
            overviews: BTreeMap::new(),
            source_answers: true,
            marks: Marks::read(&catalog.read()?, layout)?,
        };
        let reader = catalog.read()?;
        let first = layout
            .tables()
            .next()
            .map(|node| study(&reader, &layout.name(node)))
            .transpose()?
            .flatten();
        let dialect =
            plan.dialect.or_else(|| Dialect::of_source(&first?.source)).unwrap_or(Dialect::Ansi);
        let statements =
            Statements::gather(&reader, layout, plan, dialect, covers, &mut run.report)?;
        drop(reader);
        let touched: Option<BTreeSet<_>> = due
            .map(|due| due.iter().flat_map(|node| [layout.unit_of(*node), Some(*node)]).collect());
        let is_touched = |unit: &Option<usize>, tables: &[usize]| match &touched {
            Some(touched) => touched.contains(unit),
            None => tables.iter().any(|table| covers(*table)),
        };
        let may_have_new_marks =
            due.is_some_and(|due| due.iter().any(|node| layout.nodes[*node].has_rulings));
        for (unit, tables) in &layout.units() {
            if is_touched(unit, tables) || may_have_new_marks && run.shows_copies(tables)? {
                run.unit(tables, &statements, dialect)?;
            }
        }
        run.finish()
    }

    /// Whether the stored samples of some tables hold values that a mark elsewhere now hides.
    fn shows_copies(&self, tables: &[usize]) -> Result<bool> {
        self.plan.check_cancelled()?;
        let mut unit = Unit::load(&self.catalog.read()?, self.layout, tables, self.covers)?;
        Ok(!unit.hide_copies(&self.marks).is_empty())
    }

    fn unit(&mut self, tables: &[usize], statements: &Statements, usual: Dialect) -> Result<()> {
        self.plan.check_cancelled()?;
        let plan = self.plan;
        let reader = self.catalog.read()?;
        let mut unit = Unit::load(&reader, self.layout, tables, self.covers)?;
        let views = statements.apply(
            &reader,
            self.layout,
            &mut unit,
            plan,
            self.covers,
            Timestamp::now(),
        )?;
        // A snapshot that is held while a source is read would keep the store's log from being trimmed.
        drop(reader);
        match (&plan.sampling, plan.collector) {
            (Some(sampling), Some(collector)) if self.source_answers => {
                self.source_answers = unit.sample(collector, sampling, plan, &mut self.report)
            }
            (Some(sampling), _) => unit.miss_samples(sampling),
            (None, Some(_)) if plan.drops_samples => {
                Vec::from_iter(unit.covered()).into_iter().for_each(|at| unit.tables[at].detach())
            }
            (None, _) => {}
        }
        plan.check_cancelled()?;
        unit.spread_marks(&self.marks);
        let copies = unit.hide_copies(&self.marks);
        unit.withhold_unsafe_values(|table| !table.is_view);
        let built = statements.trace_views(self.layout, &mut unit);
        unit.withhold_unsafe_values(|table| table.is_view);
        unit.warn_of_lost_marks(&mut self.report);
        if plan.scope.profiling().is_some() {
            return self.profiles(&unit);
        }
        let dialect = plan.dialect.or(unit.dialect).unwrap_or(usual);
        let lacks_history =
            plan.collector.is_none() && (plan.server_history || plan.history_file.is_some());
        let has_history = |ends: [usize; 2]| {
            statements.are_whole
                && (!lacks_history || ends.iter().any(|end| unit.members[*end].history.is_some()))
        };
        let namespace = Namespace::new(&unit.tables, unit.inside);
        let mut joined = unit.join(&namespace, &views, dialect, &has_history);
        self.report.joins.append(&mut joined.reported);
        while plan.publisher.is_some() && !joined.findings.is_empty() {
            let batch = joined.findings.split_off(joined.findings.len().saturating_sub(5 * BATCH));
            self.publisher.send(Vec::new(), batch, &mut self.report)?;
        }

        let redone = self.tables_to_redo(&unit, joined.changed, &copies, &built);
        let graph = Graph::new(&namespace, &joined.relations, dialect);
        for (done, batch) in (0..).step_by(BATCH).zip(redone.chunks(BATCH)) {
            (plan.progress)(Stage::Writing, done, redone.len());
            self.tables(&unit, &graph, batch)?;
        }
        self.namespaces(&unit, &graph)
    }

    /// The tables whose descriptions and queries are to be written, in the order of the store.
    /// `affected` starts with those whose joins changed. `copies` lost sampled values to a mark
    /// elsewhere. `built` pairs each view with a table that it reads.
    fn tables_to_redo(
        &self,
        unit: &Unit,
        mut affected: BTreeSet<usize>,
        copies: &BTreeSet<usize>,
        built: &[[usize; 2]],
    ) -> Vec<usize> {
        let is_due = |at: usize| {
            let node = unit.members[at].node;
            copies.contains(&at)
                || self.due.is_none_or(|due| node.is_some_and(|node| due.contains(&node)))
        };
        // A table's descriptions and queries name its neighbours and their columns, so they change with those.
        let changed_links = unit.links.keys().filter(|ends| ends.iter().any(|end| is_due(*end)));
        affected.extend(changed_links.flatten());
        // A view's columns are as personal as those beneath it, however far down.
        let mut beneath: BTreeSet<usize> =
            built.iter().map(|[_, table]| *table).filter(|at| is_due(*at)).collect();
        while !beneath.is_empty() {
            let above =
                built.iter().filter(|[_, table]| beneath.contains(table)).map(|[view, _]| *view);
            beneath = above.filter(|view| affected.insert(*view)).collect();
        }
        let mut tables: Vec<usize> = unit
            .covered()
            .filter(|at| is_due(*at) || affected.contains(at) || unit.members[*at].lost_a_neighbour)
            .collect();
        tables.sort_by_key(|at| unit.members[*at].node.map(|node| self.layout.nodes[node].order));
        tables
    }

    fn finish(mut self) -> Result<Report> {
        let layout = self.layout;
        let reader = self.catalog.read()?;
        let mut children = BTreeMap::<Option<usize>, Vec<usize>>::new();
        layout
            .with_role(Role::Namespace)
            .for_each(|node| children.entry(layout.nodes[node].parent).or_default().push(node));
        let touched: Option<BTreeSet<usize>> = self.due.map(|due| {
            due.iter().flat_map(|node| layout.ancestors(*node).chain([*node])).collect()
        });
        let mut all = Vec::new();
        for node in layout.with_role(Role::Namespace).filter(|node| (self.covers)(*node)) {
            let is_redone = self.overviews.contains_key(&node)
                || touched.as_ref().is_none_or(|touched| touched.contains(&node));
            let Some(studied) = study(&reader, &layout.name(node))?.filter(|_| is_redone) else {
                continue;
            };
            let writing = self.summary(Some(node), &children);
            let mut findings = EntryFindings {
                revision: self.is_whole().then_some(studied.revision),
                ..EntryFindings::of(layout.nodes[node].id.clone())
            };
            add_writing(&mut findings, &writing, &self.plan.scope, self.now);
            all.push(findings);
            if Some(node) == self.root {
                self.report.show(&writing, &edits(studied.layers), None);
            }
        }
        if self.root.is_none() && self.report.description.is_empty() {
            let writing = self.summary(None, &children);
            self.report.show(&writing, &[], None);
        }
        let removed = layout.nodes.iter().enumerate().filter(|(node, one)| {
            !one.is_live && one.insights == InsightsState::Outdated && (self.covers)(*node)
        });
        all.extend(removed.map(|(_, one)| EntryFindings {
            revision: Some(Revision::REMOVED),
            ..EntryFindings::of(one.id.clone())
        }));
        while self.plan.publisher.is_some() && !all.is_empty() {
            self.send(all.split_off(all.len().saturating_sub(BATCH)))?;
        }
        self.publisher.wait(&mut self.report)?;
        if let Some(dropped @ 1..) = self.asker.as_ref().map(|asker| asker.dropped) {
            self.report.warn(format!("dropped {dropped} of the model's queries: each must be one SELECT over existing tables and columns, and give no personal data"));
        }
        self.report.tables.sort_by(|a, b| a.entry.cmp(&b.entry));
        let joins = &mut self.report.joins;
        joins.sort_by(|a, b| (&a.source, &a.target).cmp(&(&b.source, &b.target)));
        joins.dedup_by(|a, b| (&a.source, &a.target) == (&b.source, &b.target));
        Ok(self.report)
    }
}
