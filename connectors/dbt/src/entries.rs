//! Reporting a project as entries and links.

use std::collections::{BTreeMap, BTreeSet};

use tributary_sdk::aspects::{Contacts, Properties, Schema, ViewDefinition};
use tributary_sdk::{
    Connector, Emitter, Entry, Id, Link, Omitted, Scope, filter, fully_qualified_name, log,
    progress,
};

use crate::columns::Columns;
use crate::cursor::Coverage;
use crate::keys::{self, ForeignKey, Keys};
use crate::manifest::{Node, ResourceType, given};
use crate::meta::harmless;
use crate::project::{Project, Resource, package_id, source_id};
use crate::types::{self, Consumer, USES, UnknownSchema};
use crate::warehouse::Warehouse;
use crate::{Dbt, relation};

/// The catalog refuses an entry with a longer label.
const LABEL_CHARACTERS: usize = 256;
/// Longer SQL is left out, so that the catalog does not refuse its model.
const SQL_BYTES: usize = 512 << 10;

/// Reports everything, and says whose stored columns are now from a `catalog.json`.
pub fn report(
    project: &Project,
    warehouse: &Warehouse,
    before: &Coverage,
    out: &mut Emitter,
) -> Coverage {
    let containers = containers(project);
    progress::expect((containers.len() + project.resources.len()) as u64);
    let scopes: Vec<_> = containers.keys().map(Scope::within).collect();
    containers.into_values().for_each(|entry| out.entry(entry));

    let keys = keys::declared(project);
    let stable_ids = stable_ids(project);
    let mut report =
        Report { project, warehouse, keys, stable_ids, before, coverage: Coverage::default() };
    for (unique_id, resource) in &project.resources {
        if filter::wanted(&resource.id, 0) {
            out.entry(match resource.node.resource_type {
                ResourceType::Exposure => report.exposure(unique_id, resource),
                _ => report.table(unique_id, resource),
            });
        }
    }
    // A manifest is the whole project, whichever models its run selected.
    scopes.into_iter().chain([Scope::top()]).for_each(|scope| out.listed(scope));
    report.coverage
}

/// A resource that is renamed and keeps its table is the same one, so its kind and its table are
/// its stable id. This gives that id to each resource that is the only one to have it.
fn stable_ids(project: &Project) -> BTreeMap<&str, String> {
    let mut owners = BTreeMap::<String, Vec<&str>>::new();
    for (unique_id, Resource { entry_type, node, .. }) in &project.resources {
        if let Some(address) = relation::address(node, project.adapter()) {
            owners.entry(format!("{entry_type} {}", address.as_str())).or_default().push(unique_id);
        }
    }
    let sole = owners.into_iter().filter(|(_, all)| all.len() == 1);
    sole.map(|(stable_id, all)| (all[0], stable_id)).collect()
}

/// Packages and sources, which a manifest has only as fields of what is in them.
fn containers(project: &Project) -> BTreeMap<Id, Entry> {
    let new = |id: &Id, entry_type| {
        Entry::new(id, entry_type).system(Dbt::NAME).platform(project.adapter())
    };
    let mut containers = BTreeMap::new();
    for Resource { node, .. } in project.resources.values() {
        containers.entry(package_id(node)).or_insert_with_key(|id| new(id, "package"));
        if let Some(id) = source_id(node) {
            let description = node.source_description.as_deref().unwrap_or_default().trim();
            containers
                .entry(id)
                .or_insert_with_key(|id| new(id, "source").description(description));
        }
    }
    containers
}

struct Report<'a> {
    project: &'a Project,
    warehouse: &'a Warehouse,
    /// It has each of the project's resources.
    keys: BTreeMap<&'a str, Keys<'a>>,
    stable_ids: BTreeMap<&'a str, String>,
    before: &'a Coverage,
    coverage: Coverage,
}

impl Report<'_> {
    fn exposure(&self, unique_id: &str, resource: &Resource) -> Entry {
        let node = &resource.node;
        let consumer = Consumer {
            unique_id,
            file: given(&node.original_file_path),
            kind: given(&node.exposure_type),
            maturity: given(&node.maturity),
            url: harmless(given(&node.url).map(|url| ("url".into(), url.into()))).remove("url"),
        };
        self.entry(unique_id, resource)
            .display_name(given(&node.label).unwrap_or_default())
            .aspect(&consumer)
            .links(self.upstream(resource).map(|id| Link::new(USES, id)))
            .links(self.upstream(resource).map(Link::depends_on))
    }

    fn table(&mut self, unique_id: &str, resource: &Resource) -> Entry {
        let Resource { id, node, .. } = resource;
        let entry = self
            .entry(unique_id, resource)
            .resource(given(&node.relation_name).unwrap_or_default())
            .aspect(&definition(unique_id, node));
        let entry = match relation::address(node, self.project.adapter()) {
            Some(address) => entry.address(address),
            None => entry.no_address(),
        };
        let entry = self.with_sql(entry, resource);
        let columns = self.columns(unique_id);
        let keys = &self.keys[unique_id];

        // A join needs the warehouse's spelling at both ends, and links are kept all or none.
        let mut ends = keys.foreign.iter().flat_map(|key| [unique_id, key.target]);
        let entry = match ends.find_map(|end| self.trouble(end)) {
            Some(why) => entry.omit_links(Omitted::Unreadable(why.into())),
            None => entry
                .links(self.upstream(resource).map(Link::depends_on))
                .links(self.joins(unique_id, &columns)),
        };

        if let Some(why) = self.trouble(unique_id) {
            return entry.omit::<Schema>(Omitted::Unreadable(why.into()));
        }
        let schema = columns.into_schema(keys);
        if !node.is_ephemeral() {
            if self.warehouse.columns(unique_id).is_some() {
                self.coverage.add(id);
            } else if self.before.has(id) {
                // `dbt clean` and `docs generate --select` drop no column from the warehouse.
                self.coverage.add_gap(id);
                return entry.omit::<Schema>(Omitted::Unchanged);
            }
        }
        if schema.fields.is_empty() {
            entry.aspect(&UnknownSchema {})
        } else {
            entry.aspect(&schema)
        }
    }

    /// Adds a model's compiled SQL, from which the catalog works out the lineage of its columns.
    fn with_sql(&mut self, entry: Entry, Resource { id, node, .. }: &Resource) -> Entry {
        let checksum =
            node.checksum.as_ref().and_then(|it| given(&it.checksum)).unwrap_or_default();
        let is_sql = given(&node.language).is_none_or(|language| language == "sql");
        match given(&node.compiled_code).map(str::trim).filter(|_| is_sql) {
            Some(sql) if sql.len() <= SQL_BYTES => {
                self.coverage.add_sql(id, checksum);
                entry.aspect(&ViewDefinition {
                    sql: sql.into(),
                    dialect: self.project.adapter().into(),
                })
            }
            // `dbt parse` compiles no model, and `dbt run --select` only some.
            None if self.before.has_sql(id, checksum) => {
                self.coverage.add_sql(id, checksum);
                entry.omit::<ViewDefinition>(Omitted::Unchanged)
            }
            _ => entry,
        }
    }

    /// What tables and exposures have alike.
    fn entry(&self, unique_id: &str, Resource { id, entry_type, node }: &Resource) -> Entry {
        let segments: Vec<_> = unique_id.split('.').collect();
        let mut entry = Entry::new(id, entry_type)
            .stable_id(self.stable_ids.get(unique_id).map_or(unique_id, String::as_str))
            .fully_qualified_name(fully_qualified_name(Dbt::NAME, &segments))
            .description(given(&node.description).unwrap_or_default())
            .system(Dbt::NAME)
            .platform(self.project.adapter());
        for tag in BTreeSet::from_iter(&node.tags) {
            if (1..=LABEL_CHARACTERS).contains(&tag.chars().count()) {
                entry = entry.label(tag, "true");
            } else {
                log::warn(&format!("{unique_id}: a tag that is empty or too long is left out"));
            }
        }

        let mut values = harmless(node.metas().into_iter().flat_map(|meta| meta.pairs()));
        let owners = self.project.owners(node);
        let owner = values.remove("owner").or_else(|| {
            let first = owners.first()?;
            Some(if first.name.is_empty() { &first.id } else { &first.name }.clone())
        });
        if owner.is_some() || !values.is_empty() {
            let owner = owner.unwrap_or_default();
            entry = entry.aspect(&Properties { owner, values, ..Properties::default() });
        }
        if owners.is_empty() { entry } else { entry.aspect(&Contacts { identities: owners }) }
    }

    /// Metrics and functions are no entries, so nothing links to them.
    fn upstream(&self, resource: &Resource) -> impl Iterator<Item = &Id> {
        let nodes = resource.node.depends_on.nodes.iter();
        let ids = nodes.filter_map(|unique_id| Some(&self.project.resources.get(unique_id)?.id));
        ids.filter(|id| **id != resource.id).collect::<BTreeSet<_>>().into_iter()
    }

    fn joins(&self, unique_id: &str, columns: &Columns) -> Vec<Link> {
        // A constraint and a test often say the same.
        let mut joins = BTreeMap::new();
        for key in &self.keys[unique_id].foreign {
            match self.pairs(key, columns) {
                Some(pairs) => _ = joins.entry((key.target, pairs)).or_insert(key.name),
                None => log::warn(&format!(
                    "{unique_id}: no join is made from ({}) to {} ({}), since those are not \
                     equally many top-level columns",
                    key.columns.join(", "),
                    key.target,
                    key.target_columns.join(", "),
                )),
            }
        }
        let link = |((target, pairs), name): ((&str, Vec<_>), _)| {
            Link::foreign_key(&self.project.resources[target].id, name, &pairs)
        };
        joins.into_iter().map(link).collect()
    }

    fn pairs(&self, key: &ForeignKey, columns: &Columns) -> Option<Vec<(String, String)>> {
        let here = columns.names(&key.columns)?;
        let there = self.columns(key.target).names(&key.target_columns)?;
        (here.len() == there.len()).then(|| here.into_iter().zip(there).collect())
    }

    /// Made anew for each use, so that only one or two schemas are in memory at a time.
    fn columns<'a>(&'a self, unique_id: &str) -> Columns<'a> {
        let node = &self.project.resources[unique_id].node;
        // An older catalog.json may list a model that has since become ephemeral.
        let built = self.warehouse.columns(unique_id).filter(|_| !node.is_ephemeral());
        Columns::new(self.project.adapter(), node, built, &self.keys[unique_id])
    }

    fn trouble(&self, unique_id: &str) -> Option<&str> {
        let is_built = !self.project.resources[unique_id].node.is_ephemeral();
        self.warehouse.trouble(unique_id).filter(|_| is_built)
    }
}

fn definition<'a>(unique_id: &'a str, node: &'a Node) -> types::Resource<'a> {
    types::Resource {
        unique_id,
        file: given(&node.original_file_path),
        materialization: node.materialization(),
        relation: given(&node.relation_name),
        language: given(&node.language),
        access: given(&node.access),
        group: given(&node.group),
        contract_enforced: node.config.contract.as_ref().and_then(|c| c.enforced.then_some(true)),
        version: node.version.as_ref().map(|version| version.0.as_str()),
        latest_version: node.latest_version.as_ref().map(|version| version.0.as_str()),
        deprecation_date: given(&node.deprecation_date),
        loader: given(&node.loader),
    }
}
