//! Turning what was written into aspects, and handing them to the catalog in batches.

use jiff::Timestamp;
use serde_json::{Value, json};
use tributary_catalog::{
    Catalog, EntryFindings, JoinFindings, LineageFindings, Pending, Published,
};
use tributary_insights::{Table, Writing};
use tributary_model::{
    AspectData, AspectKey, EntryName, GroupName, Layer, SampleQuery, Writer, described_columns,
    merge_layers,
};

use crate::{Changes, ColumnReport, Report, Result, Scope};

/// A transaction of this many takes some tens of milliseconds.
pub(crate) const BATCH: usize = 100;

pub(crate) struct Publisher<'a> {
    catalog: &'a Catalog,
    group: &'a GroupName,
    who: &'a str,
    /// The batch that is being written while the next is made.
    pending: Option<Pending<Published>>,
}

impl<'a> Publisher<'a> {
    pub(crate) fn new(catalog: &'a Catalog, group: &'a GroupName, who: &'a str) -> Self {
        Self { catalog, group, who, pending: None }
    }

    pub(crate) fn send(
        &mut self,
        entries: Vec<EntryFindings>,
        joins: Vec<JoinFindings>,
        report: &mut Report,
    ) -> Result<()> {
        if entries.is_empty() && joins.is_empty() {
            return Ok(());
        }
        self.wait(report)?;
        self.pending = Some(self.catalog.publish(self.who, self.group, entries, joins)?);
        Ok(())
    }

    /// Replaces what the query history says that some tables are filled from.
    pub(crate) fn send_lineage(
        &self,
        findings: Vec<LineageFindings>,
        report: &mut Report,
    ) -> Result<()> {
        if !findings.is_empty() {
            let links = self.catalog.publish_lineage(self.who, self.group, findings)?.wait()?;
            report.published.iter_mut().for_each(|changes| changes.links += links);
        }
        Ok(())
    }

    pub(crate) fn wait(&mut self, report: &mut Report) -> Result<()> {
        let Some(Published { entries, links, refused }) =
            self.pending.take().map(Pending::wait).transpose()?
        else {
            return Ok(());
        };
        if let Some(Changes { entries: all, links: all_links }) = &mut report.published {
            *all += entries;
            *all_links += links;
        }
        for (id, why) in refused {
            report.lack(format!(
                "part of what was found of {} can't be published: {why}",
                EntryName { group: self.group.clone(), id }.dotted()
            ));
        }
        Ok(())
    }
}

fn stamped(mut data: Value, now: Timestamp) -> Value {
    data["job"] = json!({ "runTime": now });
    data
}

fn descriptions(writing: &Writing) -> Value {
    let fields = writing
        .columns
        .iter()
        .map(|(name, description)| json!({ "name": name, "description": description }));
    json!({ "description": writing.description, "fields": fields.collect::<Vec<_>>() })
}

/// Adds the `descriptions` and `queries` aspects.
pub(crate) fn add_writing(
    findings: &mut EntryFindings,
    writing: &Writing,
    scope: &Scope,
    now: Timestamp,
) {
    let described = (!writing.description.is_empty()).then(|| descriptions(writing));
    let queries = (!writing.queries.is_empty()).then(|| json!({ "queries": writing.queries }));
    let parts = [
        ("descriptions", described, scope.has_descriptions()),
        ("queries", queries, scope.has_queries()),
    ];
    for (id, data, _) in parts.into_iter().filter(|(.., is_wanted)| *is_wanted) {
        add(findings, id, data.map(|data| stamped(data, now)));
    }
}

/// Adds the `sensitivity` aspects and, if the table has a sample, its `data-profile`.
pub(crate) fn add_values(
    findings: &mut EntryFindings,
    table: &Table,
    scope: &Scope,
    now: Timestamp,
) {
    findings.replaced.push("sensitivity");
    let sensitivity = |(path, found)| {
        (AspectKey { aspect_type: "sensitivity".into(), path }, json!(found).to_string())
    };
    findings.aspects.extend(table.sensitivities().into_iter().map(sensitivity));
    if table.is_sampled() {
        add(findings, "data-profile", scope.profile(table).map(|data| stamped(data, now)));
    }
}

pub(crate) fn add(findings: &mut EntryFindings, id: &'static str, data: Option<Value>) {
    findings.replaced.push(id);
    findings.aspects.extend(data.map(|data| (AspectKey::system(id), data.to_string())));
}

impl Report {
    /// Takes what was written of the run's subject, under what people have written over it.
    pub(crate) fn show(&mut self, writing: &Writing, edits: &[Layer], table: Option<&Table>) {
        let shown = |id: &str, generated: Value| {
            let generated =
                Layer::new(AspectKey::system(id), Writer::Insights, AspectData::from(&generated));
            merge_layers(
                &edits
                    .iter()
                    .filter(|layer| layer.key == generated.key)
                    .chain([&generated])
                    .collect::<Vec<_>>(),
            )
        };
        self.queries =
            SampleQuery::all_in(&shown("queries", json!({ "queries": writing.queries })));
        let mut texts = described_columns(&shown("descriptions", descriptions(writing)));
        self.description = texts.remove(&Default::default()).unwrap_or_default();
        let Some(table) = table else { return };
        let sensitivities = table.sensitivities();
        let column = |name: String| {
            let path = tributary_model::ColumnPath::of([&name]);
            let sensitivity = sensitivities
                .iter()
                .find(|(own, _)| *own == path)
                .filter(|_| table.is_personal(&name));
            Some(ColumnReport {
                description: texts.remove(&path)?,
                sensitivity: sensitivity.map(|(_, found)| found.clone()),
                name,
            })
        };
        self.columns = table
            .sample_columns()
            .into_iter()
            .map(|column| column.name)
            .filter_map(column)
            .collect();
        self.profile = table.profile();
    }
}
