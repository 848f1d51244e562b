//! The types that the connector brings, and the data of the aspects that it writes.

use serde::Serialize;
use tributary_sdk::aspects::Aspect;
use tributary_sdk::types::{AspectType, EntryType, LinkType, Shape, Type};

pub const USES: &str = "uses";

pub fn all() -> Vec<Type> {
    let tables = [
        ("model", "A query that dbt builds, or inlines if it is ephemeral."),
        ("seed", "A CSV file that dbt loads."),
        ("snapshot", "A table in which dbt keeps the history of another."),
        ("source-table", "A table that dbt reads and does not build."),
    ];
    let mut types = vec![
        AspectType::new(Resource::TYPE, Resource::shape())
            .description(
                "How a dbt project defines a model, a seed, a snapshot or a source's table.",
            )
            .restricted()
            .into(),
        AspectType::new(Consumer::TYPE, Consumer::shape())
            .description("What an exposure is, and where.")
            .restricted()
            .into(),
        EntryType::new("package")
            .description("A dbt project, or one it installs.")
            .namespace()
            .into(),
        EntryType::new("source").description("Tables that are loaded together.").namespace().into(),
        EntryType::new("exposure")
            .description("A dashboard, an application or another use of the project's data.")
            .requires(Consumer::TYPE)
            .into(),
    ];
    types.extend(tables.map(|(id, description)| {
        EntryType::new(id).description(description).table().requires(Resource::TYPE).into()
    }));
    types.push(
        LinkType::directed(USES)
            .description("The exposure reads the target.")
            .source(&["exposure"])
            .target(&tables.map(|(id, _)| id))
            .into(),
    );
    types
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource<'a> {
    pub unique_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub materialization: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relation: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract_enforced: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_version: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecation_date: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loader: Option<&'a str>,
}

impl Aspect for Resource<'_> {
    const TYPE: &'static str = "resource";
}

impl Resource<'_> {
    fn shape() -> Shape {
        Shape::record()
            .required("uniqueId", text("Its id in dbt's files."))
            .optional("file", text("Where it is defined, within its package."))
            .optional("materialization", text("Such as view, table, incremental or ephemeral."))
            .optional("relation", text("Its name in the warehouse, as SQL."))
            .optional("language", text("sql or python."))
            .optional("access", text("Which models may refer to it: private, protected or public."))
            .optional("group", text("The group that it belongs to."))
            .optional(
                "contractEnforced",
                Shape::bool().description("Whether dbt checks its columns."),
            )
            .optional("version", text("Which version of the model it is."))
            .optional("latestVersion", text("The version that a bare ref() means."))
            .optional("deprecationDate", text("When it is to be withdrawn."))
            .optional("loader", text("What loads a source's table."))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Consumer<'a> {
    pub unique_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maturity: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Aspect for Consumer<'_> {
    const TYPE: &'static str = "consumer";
}

impl Consumer<'_> {
    fn shape() -> Shape {
        Shape::record()
            .required("uniqueId", text("Its id in dbt's files."))
            .optional("file", text("Where it is defined, within its package."))
            .optional("kind", text("dashboard, notebook, analysis, ml or application."))
            .optional("maturity", text("low, medium or high."))
            .optional("url", text("Where to find it."))
    }
}

fn text(description: &str) -> Shape {
    Shape::string().description(description)
}

/// A schema without `fields` is unknown, where one with an empty list has no columns.
#[derive(Serialize)]
pub struct UnknownSchema {}

impl Aspect for UnknownSchema {
    const TYPE: &'static str = "schema";
}
