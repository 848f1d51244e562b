//! A manifest's enabled resources, with the id that each has in the catalog.

use std::collections::BTreeMap;

use tributary_sdk::Id;
use tributary_sdk::aspects::Contact;

use crate::artifact::Metadata;
use crate::manifest::{Manifest, Node, ResourceType};
use crate::owner::Owners;
use crate::reference::{Reference, relation_parts};

pub struct Project {
    pub metadata: Metadata,
    /// What becomes an entry, under dbt's unique ids.
    pub resources: BTreeMap<String, Resource>,
    /// Under dbt's unique ids.
    pub tests: BTreeMap<String, Box<Node>>,
    group_owners: BTreeMap<String, Owners>,
    /// Unique ids, under the last part of their relation's name.
    relations: BTreeMap<String, Vec<String>>,
}

pub struct Resource {
    pub id: Id,
    pub entry_type: &'static str,
    pub node: Box<Node>,
}

impl Project {
    pub fn new(manifest: Manifest) -> Self {
        let Manifest { metadata, mut nodes, groups } = manifest;
        // Most of what is disabled is listed apart, but a disabled model's tests are not.
        nodes.retain(|_, node| node.config.enabled != Some(false));
        let tests = nodes.extract_if(.., |_, node| node.test_metadata.is_some()).collect();

        let places: Vec<_> = nodes.values().map(|node| place(node, &nodes)).collect();
        let (mut resources, mut relations) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for ((unique_id, node), place) in nodes.into_iter().zip(places) {
            let Some((id, entry_type)) = place else { continue };
            if let Some(name) = node.relation_name.as_deref().and_then(|n| relation_parts(n).pop())
            {
                relations.entry(name).or_default().push(unique_id.clone());
            }
            resources.insert(unique_id, Resource { id, entry_type, node });
        }
        let group_owners = groups.into_iter().map(|group| (group.name, group.owner)).collect();
        Self { metadata, resources, tests, group_owners, relations }
    }

    pub fn adapter(&self) -> &str {
        self.metadata.adapter_type.as_deref().unwrap_or_default()
    }

    /// Those in a resource's `meta`, then an exposure's own, and then its group's.
    pub fn owners(&self, node: &Node) -> Vec<Contact> {
        let in_metas = node.metas().map(|meta| &meta.owners);
        let in_meta = in_metas.into_iter().rfind(|owners| !owners.contacts().is_empty());
        let of_group = node.group.as_ref().and_then(|group| self.group_owners.get(group));
        let all = in_meta.into_iter().chain([&node.owner]).chain(of_group);
        let mut owners = Vec::new();
        for contact in all.flat_map(Owners::contacts) {
            if !owners.contains(contact) {
                owners.push(contact.clone());
            }
        }
        owners
    }

    /// The unique id of the one resource that `text` names. dbt has resolved each `ref` and `source`
    /// into `dependencies`, so its rules for packages need not be repeated here.
    pub fn resolve(&self, text: &str, dependencies: &[&String]) -> Option<&str> {
        let reference = Reference::parse(text);
        let candidates = match &reference {
            Reference::Relation(parts) => self.relations.get(parts.last()?)?.iter().collect(),
            _ => dependencies.to_vec(),
        };
        let mut found: BTreeMap<&String, &Resource> = candidates
            .into_iter()
            .filter_map(|unique_id| self.resources.get_key_value(unique_id))
            .filter(|(_, resource)| is_named(&resource.node, &reference))
            .collect();
        if found.len() > 1 {
            // A bare `ref` means the latest version, and a table that is also declared as a source
            // is the one that dbt builds.
            found.retain(|_, Resource { node, .. }| {
                node.resource_type != ResourceType::Source && node.version == node.latest_version
            });
        }
        found.pop_first().filter(|_| found.is_empty()).map(|(unique_id, _)| unique_id.as_str())
    }

    pub fn summary(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        for resource in self.resources.values() {
            *counts.entry(resource.entry_type).or_default() += 1;
        }
        let version = self.metadata.dbt_version.as_deref().unwrap_or("of an unknown version");
        let counts = counts.iter().map(|(entry_type, count)| format!("; {entry_type}s: {count}"));
        format!("dbt {version} on {}{}", self.adapter(), counts.collect::<String>())
    }
}

pub fn package_id(node: &Node) -> Id {
    Id::top("packages", &node.package_name)
}

/// The source that a table is declared in.
pub fn source_id(node: &Node) -> Option<Id> {
    Some(package_id(node).child("sources", node.source_name.as_ref()?))
}

/// A resource's id and entry type. These follow dbt's names and not the warehouse's, which differ
/// from one target to the next.
fn place(node: &Node, all: &BTreeMap<String, Box<Node>>) -> Option<(Id, &'static str)> {
    let (parent, collection, entry_type) = match node.resource_type {
        ResourceType::Model => (package_id(node), "models", "model"),
        ResourceType::Seed => (package_id(node), "seeds", "seed"),
        ResourceType::Snapshot => (package_id(node), "snapshots", "snapshot"),
        ResourceType::Exposure => (package_id(node), "exposures", "exposure"),
        ResourceType::Source => (source_id(node)?, "tables", "source-table"),
        ResourceType::Test | ResourceType::Other => return None,
    };
    let Some(version) = &node.version else {
        return Some((parent.child(collection, &node.name), entry_type));
    };
    // The name that dbt gives its table needs no quoting in commands, but another model may have it.
    let mut name = format!("{}_v{}", node.name, version.0);
    if all.contains_key(&format!("model.{}.{name}", node.package_name)) {
        name = format!("{}.v{}", node.name, version.0);
    }
    Some((parent.child(collection, &name), entry_type))
}

fn is_named(node: &Node, reference: &Reference) -> bool {
    match reference {
        Reference::Ref { package, name, version } => {
            node.source_name.is_none()
                && node.name == *name
                && package.is_none_or(|package| node.package_name == package)
                && version.is_none_or(|wanted| node.version.as_ref().is_some_and(|v| v.0 == wanted))
        }
        Reference::Source { source, table } => {
            node.source_name.as_deref() == Some(source) && node.name == *table
        }
        Reference::Relation(parts) => {
            node.relation_name.as_deref().is_some_and(|name| relation_parts(name).ends_with(parts))
        }
    }
}
