//! The words of a run: of each table, and of each namespace.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::json;
use tributary_catalog::{EntryFindings, EvidenceKind, LineageFindings};
use tributary_insights::{Graph, Prompt, Writing, summarize};
use tributary_model::{EntryName, OriginKind, Role};

use super::Run;
use crate::publishing::{add, add_values, add_writing};
use crate::unit::Unit;
use crate::{Result, Scope, TableReport};

impl Run<'_> {
    pub(super) fn tables(&mut self, unit: &Unit, graph: &Graph<'_>, batch: &[usize]) -> Result<()> {
        let subjects = batch
            .iter()
            .map(|at| (unit.tables[*at].name.clone(), graph.write_table(*at)))
            .collect();
        let prompt = |place: usize, values| {
            unit.tables[batch[place]]
                .has_columns()
                .then(|| graph.table_prompt(batch[place], values))
        };
        let mut all = Vec::new();
        let mut lineage = Vec::new();
        for (at, (writing, mut findings)) in
            batch.iter().zip(self.improved(graph, subjects, &prompt)?)
        {
            let table = &unit.tables[*at];
            let member = &unit.members[*at];
            let usage =
                member.history.as_ref().and_then(|history| history.metrics(Timestamp::now()));
            let usage = usage.map(|metrics| json!({ "metrics": metrics, "refreshTime": self.now }));
            if member.node == self.root {
                self.report.show(&writing, &member.edits, Some(table));
                self.report.usage.clone_from(&usage);
            }
            if self.plan.publisher.is_some() {
                findings.revision = self.is_whole().then_some(member.revision);
                add_writing(&mut findings, &writing, &self.plan.scope, self.now);
                add_values(&mut findings, table, &self.plan.scope, self.now);
                findings.evidence.extend(
                    table.sample().map(|sample| (EvidenceKind::Sample, json!(sample).to_string())),
                );
                if self.plan.drops_samples && self.plan.collector.is_some() {
                    add(&mut findings, "data-profile", None);
                    findings.evidence.push((EvidenceKind::Sample, String::new()));
                }
                if let (Some(history), Some(_)) = (&member.history, self.plan.collector) {
                    add(&mut findings, "usage", usage);
                    findings.evidence.push((EvidenceKind::History, json!(history).to_string()));
                    let inputs = history.inputs();
                    if member.had_inputs || !inputs.is_empty() {
                        let entry = table.name.id.clone();
                        lineage.push(LineageFindings {
                            entry,
                            origin: OriginKind::QueryHistory,
                            inputs,
                        });
                    }
                }
            }
            let description = writing.description;
            self.report.tables.push(TableReport {
                entry: table.name.clone(),
                table: table.leaf().into(),
                role: graph.role(*at),
                description,
            });
            all.push(findings);
        }
        // This comes first, as only the stored history tells a later run that there is lineage to remove.
        self.publisher.send_lineage(lineage, &mut self.report)?;
        self.send(all)
    }

    /// Writes of each namespace of the run that holds some of the unit's tables, and no others.
    pub(super) fn namespaces(&mut self, unit: &Unit, graph: &Graph<'_>) -> Result<()> {
        let mut held = BTreeMap::<usize, Vec<usize>>::new();
        for (at, node) in (0..unit.inside).filter_map(|at| Some((at, unit.members[at].node?))) {
            self.layout.ancestors(node).for_each(|above| held.entry(above).or_default().push(at));
        }
        held.retain(|node, tables| self.is_ours(*node) && tables.len() == self.layout.sizes[*node]);
        // A database with one schema is that schema over again, so the model is asked of one of them.
        let is_wrapper = |node: &usize| {
            held.iter().any(|(other, tables)| {
                self.layout.nodes[*other].parent == Some(*node) && *tables == held[node]
            })
        };
        let (wrappers, own): (Vec<usize>, Vec<usize>) =
            held.keys().partition(|node| is_wrapper(node));
        let layout = self.layout;
        let subjects = own
            .iter()
            .map(|node| (layout.name(*node), graph.write_overview(&held[node])))
            .collect();
        let prompt = |place: usize, _| {
            Some(graph.overview_prompt(&layout.nodes[own[place]].id.leaf(), &held[&own[place]]))
        };
        for (node, (writing, findings)) in own.iter().zip(self.improved(graph, subjects, &prompt)?)
        {
            for wrapper in layout
                .ancestors(*node)
                .take_while(|above| wrappers.contains(above) && held[above] == held[node])
            {
                self.overviews.insert(wrapper, writing.clone());
            }
            self.overviews.insert(*node, writing);
            self.send(vec![findings])?;
        }
        if self.root.is_none()
            && unit.inside == layout.tables().count()
            && !held.values().any(|tables| tables.len() == unit.inside)
        {
            self.report.show(&graph.write_overview(&Vec::from_iter(0..unit.inside)), &[], None);
        }
        Ok(())
    }

    /// Only what was published whole is kept up to date, which would add the parts that were left out.
    pub(super) fn is_whole(&self) -> bool {
        self.plan.scope == Scope::Everything
    }

    /// All that a run does that is only to profile.
    pub(super) fn profiles(&mut self, unit: &Unit) -> Result<()> {
        for table in
            unit.covered().filter(|at| !unit.members[*at].unread).map(|at| &unit.tables[at])
        {
            self.report.profile = self.plan.scope.profile(table);
            let mut findings = EntryFindings::of(table.name.id.clone());
            add_values(&mut findings, table, &self.plan.scope, self.now);
            self.send(self.plan.publisher.as_ref().map(|_| findings).into_iter().collect())?;
        }
        Ok(())
    }

    fn is_ours(&self, node: usize) -> bool {
        self.layout.role(node) == Some(Role::Namespace) && (self.covers)(node)
    }

    /// Adds the model's words to each writing. Gives each with findings that keep any new reply.
    fn improved(
        &mut self,
        graph: &Graph<'_>,
        subjects: Vec<(EntryName, Writing)>,
        prompt: &dyn Fn(usize, bool) -> Option<Prompt>,
    ) -> Result<Vec<(Writing, EntryFindings)>> {
        let mut all: Vec<_> = subjects
            .iter()
            .map(|(name, writing)| (writing.clone(), EntryFindings::of(name.id.clone())))
            .collect();
        let Some(asker) = &mut self.asker else { return Ok(all) };
        let prompts: Vec<(usize, Prompt)> = (0..all.len())
            .filter_map(|place| Some((place, prompt(place, asker.plan.values)?)))
            .collect();
        let questions: Vec<_> =
            prompts.iter().map(|(place, prompt)| (&subjects[*place].0, prompt)).collect();
        for ((place, prompt), answer) in
            prompts.iter().zip(asker.ask(self.catalog, &questions, &mut self.report)?)
        {
            let (Some((reply, kept)), (writing, findings)) = (answer, &mut all[*place]) else {
                continue;
            };
            let dropped = graph.improve(writing, prompt, &reply);
            asker.dropped += if kept.is_some() { dropped } else { 0 };
            findings.evidence.extend(kept.map(|kept| (EvidenceKind::Reply, kept)));
        }
        Ok(all)
    }

    /// A run that only shows still keeps the model's replies, which cost time and money.
    pub(super) fn send(&mut self, mut all: Vec<EntryFindings>) -> Result<()> {
        self.plan.check_cancelled()?;
        all.retain(|findings| {
            findings.revision.is_some()
                || !findings.evidence.is_empty()
                || !findings.replaced.is_empty()
        });
        self.publisher.send(all, Vec::new(), &mut self.report)
    }

    /// Of a namespace, or with `None` of the group, whose tables are in several units or in none.
    pub(super) fn summary(
        &self,
        node: Option<usize>,
        children: &BTreeMap<Option<usize>, Vec<usize>>,
    ) -> Writing {
        let layout = self.layout;
        if let Some(written) = node.and_then(|node| self.overviews.get(&node)) {
            return written.clone();
        }
        let parts =
            children.get(&node).into_iter().flatten().filter(|child| layout.sizes[**child] > 0);
        let parts: Vec<_> = parts
            .map(|child| {
                (
                    layout.nodes[*child].id.leaf(),
                    layout.sizes[*child],
                    self.summary(Some(*child), children),
                )
            })
            .collect();
        summarize(node.map_or_else(|| layout.tables().count(), |node| layout.sizes[node]), parts)
    }
}
