//! The text notation of fixtures. There is one source, `shop`.
//!
//! | Notation | Meaning |
//! |---|---|
//! | `orders` | A table |
//! | `sales.orders` | A table in a namespace |
//! | `orders@note` | A column |
//! | `orders(id, note)` | A table with its columns |
//! | `orders#7(id#1, note#2)` | The same, with the stable ids that the source gives them |
//! | `orders(customer_id) -> customers(id)` | A join |
//!
//! After a table, each clause follows a semicolon:
//!
//! | Clause | Meaning |
//! |---|---|
//! | `comment TEXT` | The source's comment |
//! | `overview TEXT` | The source's `overview` aspect |
//! | `label KEY=VALUE` | A label |
//! | `foreign key (COLUMNS) -> TABLE(COLUMNS)` | A foreign key |
//! | `built from TABLE` | A `depends-on` link |

use serde_json::{Value, json};
use tributary_model::{
    AspectInput, AspectKey, CheckedEntry, ColumnPath, EntryId, EntryInput, EntryName,
    EntryReference, EntrySource, Finding, GroupName, InferenceSource, Join, LinkInput, LinkTarget,
    ReferenceType, ReportedAspect, ReportedEntry, ReportedLink, Types,
};

use crate::data::entry_or_column::EntryOrColumn;
use crate::handle::catalog::Catalog;

pub(crate) fn shop() -> GroupName {
    "projects/test/locations/global/entryGroups/@shop".parse().unwrap()
}

/// The lines of a fixture, without their indentation.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

#[track_caller]
pub(crate) fn assert_lines(actual: &[String], expected: &str) {
    let expected: Vec<&str> = lines(expected).collect();
    assert!(
        actual == expected,
        "\nexpected:\n{}\n\ngot:\n{}\n",
        expected.join("\n"),
        actual.join("\n")
    );
}

#[track_caller]
pub(crate) fn split<'a>(text: &'a str, separator: &str) -> (&'a str, &'a str) {
    text.split_once(separator).unwrap_or_else(|| panic!("expected `{separator}` in `{text}`"))
}

pub(crate) fn table(text: &str) -> EntryName {
    let id = match text.split_once('.') {
        Some((namespace, table)) => format!("namespaces/{namespace}/tables/{table}"),
        None => format!("tables/{text}"),
    };
    EntryName { group: shop(), id: EntryId::typed_path(id).unwrap() }
}

pub(crate) fn table_or_column(text: &str) -> EntryOrColumn {
    let (name, column) = text.split_once('@').unwrap_or((text, ""));
    let column = if column.is_empty() { ColumnPath::default() } else { ColumnPath::of([column]) };
    EntryOrColumn { entry: table(name), column }
}

/// Splits `orders(id, note)` into `orders` and its list.
fn with_list(text: &str) -> (&str, Vec<String>) {
    let (name, list) = split(text.trim(), "(");
    (name, list.trim_end_matches(')').split(", ").map(Into::into).collect())
}

/// Splits `note#2` into a name and a stable id.
fn with_id(text: &str) -> (&str, Option<&str>) {
    text.split_once('#').map_or((text, None), |(name, id)| (name, Some(id)))
}

/// A join, and its source and target tables.
pub(crate) fn join(text: &str, known_by: InferenceSource) -> ([EntryName; 2], Join) {
    let (source, target) = split(text, " -> ");
    let (source, source_columns) = with_list(source);
    let (target, target_columns) = with_list(target);
    ([table(source), table(target)], Join::new(source_columns, target_columns, known_by))
}

/// An aspect whose one field is `text`.
fn aspect_json(aspect_type: &str, text: &str) -> String {
    let field = match aspect_type {
        "overview" => "content",
        "sensitivity" => "kind",
        "descriptions" => "description",
        _ => return text.into(),
    };
    json!({ field: text }).to_string()
}

/// An aspect's key and its JSON, from `overview of orders@note to TEXT`, and its table.
pub(crate) fn aspect(text: &str) -> (EntryName, AspectKey, String) {
    let (aspect_type, rest) = split(text, " of ");
    let (target, value) = rest.split_once(" to ").unwrap_or((rest, ""));
    let EntryOrColumn { entry, column } = table_or_column(target);
    (
        entry,
        AspectKey { aspect_type: aspect_type.into(), path: column },
        aspect_json(aspect_type, value),
    )
}

/// A person's write of `overview of orders@note to TEXT`.
pub(crate) fn aspect_input(text: &str) -> EntryInput {
    let (name, key, json) = aspect(text);
    let mut input = EntryInput::from(name);
    input.aspects.insert(key, AspectInput::new(&json));
    input
}

/// A link from `A related B`, or from `A depends-on B`.
pub(crate) fn link(text: &str) -> LinkInput {
    let (first, rest) = split(text, " ");
    let (link_type, second) = split(rest, " ");
    link_between(link_type, [table_or_column(first), table_or_column(second)])
}

pub(crate) fn link_between(link_type: &str, [first, second]: [EntryOrColumn; 2]) -> LinkInput {
    let is_directed = Types::system().link(&link_type.into()).unwrap().directed;
    let end = |end: EntryOrColumn, role| EntryReference {
        name: end.entry,
        path: end.column.dataplex(),
        end: if is_directed { role } else { ReferenceType::Unspecified },
    };
    LinkInput::new(
        link_type.into(),
        [end(first, ReferenceType::Source), end(second, ReferenceType::Target)],
    )
}

/// What a connector reports of a table with its columns and clauses.
pub(crate) fn report(types: &Types, text: &str) -> CheckedEntry {
    let mut clauses = text.split("; ");
    let (name, columns) = with_list(clauses.next().unwrap());
    let (name, stable_id) = with_id(name);
    let field = |column: &String| {
        let (name, id) = with_id(column);
        let annotations = id.map(|id| json!({ "fieldId": id }));
        json!({ "name": name, "dataType": "text", "metadataType": "STRING", "annotations": annotations })
    };
    let reported = |aspect_type: &str, json: String| ReportedAspect {
        aspect_type: aspect_type.into(),
        path: ColumnPath::default(),
        data: Finding::Present(json),
    };
    let declared = |link_type: &str, target: EntryName, aspects| ReportedLink {
        link_type: link_type.into(),
        path: ColumnPath::default(),
        target: LinkTarget::Entry(target.id),
        target_path: ColumnPath::default(),
        aspects,
    };
    let fields: Vec<Value> = columns.iter().map(field).collect();
    let mut aspects = vec![reported("schema", json!({ "fields": fields }).to_string())];
    let mut source = EntrySource::default();
    let mut links = Vec::new();
    for clause in clauses {
        if let Some(text) = clause.strip_prefix("comment ") {
            source.description = text.into();
        } else if let Some(text) = clause.strip_prefix("overview ") {
            aspects.push(reported("overview", aspect_json("overview", text)));
        } else if let Some(label) = clause.strip_prefix("label ") {
            let (key, value) = split(label, "=");
            source.labels.insert(key.into(), value.into());
        } else if let Some(target) = clause.strip_prefix("built from ") {
            links.push(declared("depends-on", table(target), Vec::new()));
        } else {
            let key = split(clause, "foreign key ").1;
            let ([_, target], join) =
                join(&format!("{name}{key}"), InferenceSource::TableConstraints);
            let aspect = ("schema-join".into(), json!({ "joins": [join] }).to_string());
            links.push(declared("schema-join", target, vec![aspect]));
        }
    }
    let entry = ReportedEntry {
        id: table(name).id,
        entry_type: "table".into(),
        stable_id: stable_id.map(Into::into),
        fully_qualified_name: String::new(),
        source,
        aspects,
        links: Finding::Present(links),
    };
    CheckedEntry::new(types, &shop(), entry).unwrap()
}

/// Syncs some tables into a catalog.
pub(crate) fn sync<'a>(catalog: &Catalog, tables: impl IntoIterator<Item = &'a str>) {
    let (sync, mut run) = catalog.begin_sync(&shop(), None, false, None).unwrap();
    let entries = tables.into_iter().map(|text| report(sync.types(), text)).collect();
    sync.put(entries).unwrap().wait().unwrap();
    sync.finish(&mut run).unwrap();
}
