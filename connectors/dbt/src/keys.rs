//! The keys that a project's constraints and tests declare, with columns named as they are written.

use std::collections::BTreeMap;

use serde_json::Value;
use tributary_sdk::log;

use crate::manifest::{Constraint, ConstraintKind, Node};
use crate::project::Project;

/// Those of one resource.
#[derive(Default)]
pub struct Keys<'a> {
    pub not_null: Vec<&'a str>,
    pub primary: Vec<&'a str>,
    pub unique: Vec<Vec<&'a str>>,
    pub foreign: Vec<ForeignKey<'a>>,
    /// The columns that foreign keys refer to.
    pub referred_to: Vec<&'a str>,
}

pub struct ForeignKey<'a> {
    pub name: &'a str,
    pub columns: Vec<&'a str>,
    /// A unique id.
    pub target: &'a str,
    pub target_columns: Vec<&'a str>,
}

impl Keys<'_> {
    /// Every column that is named, or an expression in the place of one.
    pub fn mentioned(&self) -> impl Iterator<Item = &str> {
        let foreign = self.foreign.iter().flat_map(|key| &key.columns);
        let keys = self.primary.iter().chain(self.unique.iter().flatten()).chain(foreign);
        keys.chain(&self.not_null).chain(&self.referred_to).copied()
    }
}

/// The keys of each resource, under its unique id.
pub fn declared(project: &Project) -> BTreeMap<&str, Keys<'_>> {
    let mut all = BTreeMap::new();
    for (unique_id, resource) in &project.resources {
        let (node, mut keys) = (&resource.node, Keys::default());
        let on_columns = node.columns.iter().flat_map(|column| {
            column.constraints.iter().map(|constraint| (constraint, vec![column.name.as_str()]))
        });
        let on_model = node.constraints.iter().map(|one| (one, texts(&one.columns)));
        for (constraint, columns) in on_columns.chain(on_model) {
            match constraint.kind {
                ConstraintKind::NotNull => keys.not_null.extend(columns),
                ConstraintKind::Unique => keys.unique.push(columns),
                ConstraintKind::PrimaryKey => keys.primary.extend(columns),
                ConstraintKind::ForeignKey => {
                    keys.foreign.extend(foreign_key(project, unique_id, node, constraint, columns));
                }
                ConstraintKind::Other => {}
            }
        }
        all.insert(unique_id.as_str(), keys);
    }
    for (unique_id, test) in &project.tests {
        add_test(project, unique_id, test, &mut all);
    }

    let mut referred = Vec::new();
    for keys in all.values() {
        for key in &keys.foreign {
            // A constraint that names no columns refers to the primary key.
            let primary = all.get(key.target).map(|target| &target.primary);
            let columns = Some(&key.target_columns).filter(|named| !named.is_empty()).or(primary);
            referred.push((key.target, columns.cloned().unwrap_or_default()));
        }
    }
    for (key, (_, columns)) in all.values_mut().flat_map(|keys| &mut keys.foreign).zip(&referred) {
        key.target_columns.clone_from(columns);
    }
    for (target, columns) in referred {
        all.entry(target).or_default().referred_to.extend(columns);
    }
    all
}

fn texts(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

fn foreign_key<'a>(
    project: &'a Project,
    unique_id: &String,
    node: &Node,
    constraint: &'a Constraint,
    columns: Vec<&'a str>,
) -> Option<ForeignKey<'a>> {
    let (to, target_columns) = match (&constraint.to, &constraint.expression) {
        (Some(to), _) => (to.as_str(), texts(&constraint.to_columns)),
        (None, expression) => {
            let expression = expression.as_deref()?;
            match expression.split_once('(') {
                Some((to, rest)) => (to, rest.split(')').next()?.split(',').collect()),
                None => (expression, Vec::new()),
            }
        }
    };
    let dependencies: Vec<_> = node.depends_on.nodes.iter().chain([unique_id]).collect();
    let target = target(project, unique_id, to, &dependencies)?;
    let name = constraint.name.as_deref().unwrap_or_default();
    Some(ForeignKey { name, columns, target, target_columns })
}

fn target<'a>(project: &'a Project, of: &str, to: &str, among: &[&String]) -> Option<&'a str> {
    let target = project.resolve(to, among);
    if target.is_none() {
        let to = to.trim();
        log::warn(&format!(
            "{of}: no join is made, since `{to}` is not one resource of the project"
        ));
    }
    target
}

/// Gives `None` for a test that declares no key.
fn add_test<'a>(
    project: &'a Project,
    unique_id: &str,
    test: &'a Node,
    all: &mut BTreeMap<&'a str, Keys<'a>>,
) -> Option<()> {
    let metadata = test.test_metadata.as_ref()?;
    let arguments = &metadata.kwargs;
    let dependencies: Vec<_> = test.depends_on.nodes.iter().collect();
    // A test on a source has no attached node.
    let tested = test.attached_node.as_deref();
    let tested = tested.or_else(|| project.resolve(arguments.model.as_str()?, &dependencies))?;
    let keys = all.get_mut(tested)?;
    let column = arguments.column_name.as_str().or(test.column_name.as_deref());

    match (metadata.namespace.as_deref().unwrap_or("dbt"), metadata.name.as_str()) {
        ("dbt", "not_null") if holds_for_every_row(test) => keys.not_null.push(column?),
        ("dbt", "unique") if holds_for_every_row(test) => keys.unique.push(vec![column?]),
        ("dbt_utils", "unique_combination_of_columns") if holds_for_every_row(test) => {
            let columns = arguments.combination_of_columns.as_array()?.iter().map(Value::as_str);
            keys.unique.push(columns.collect::<Option<_>>()?);
        }
        // Even one that lets some rows through says how the two join.
        ("dbt", "relationships") | ("dbt_utils", "relationships_where") => {
            keys.foreign.push(ForeignKey {
                name: "",
                columns: vec![column?],
                target: target(project, unique_id, arguments.to.as_str()?, &dependencies)?,
                target_columns: vec![arguments.field.as_str()?],
            });
        }
        _ => return None,
    }
    Some(())
}

/// Whether one bad row, anywhere, fails the test.
fn holds_for_every_row(test: &Node) -> bool {
    let config = &test.config;
    let is_strict = |limit: &str| matches!(&*limit.replace(' ', ""), "!=0" | "<>0" | ">0" | ">=1");
    config.row_filter.is_none()
        && config.severity.as_deref().is_none_or(|level| level.eq_ignore_ascii_case("error"))
        && config.error_if.as_deref().is_none_or(is_strict)
}
