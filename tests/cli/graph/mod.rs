//! One graph from several sources: links by address, describers merged with their tables, and lineage.

mod access;
mod assets;
mod doors;
pub(crate) mod from_sql;
mod impact;
mod lineage;
mod links;
mod marks;
mod random;

use serde_json::{Value, json};

use crate::project::{Project, Ran};

/// A project of pushed sources. Each is a name, and the rest of its settings.
fn sources(all: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    configure(&project, all);
    project
}

fn configure(project: &Project, all: &[(&str, &str)]) {
    let table =
        |(name, more): &(&str, &str)| format!("[sources.{name}]\nconnector = \"push\"\n{more}\n");
    project.write("catalog.toml", all.iter().map(table).collect::<String>());
}

/// One line of a push.
#[derive(Clone)]
struct Line(Value);

/// `shop.public.orders` is `databases/shop/schemas/public/tables/orders`, and `sales.orders` has no schema.
fn id(name: &str) -> String {
    match name.split('.').collect::<Vec<_>>()[..] {
        [database, schema, table] => {
            format!("databases/{database}/schemas/{schema}/tables/{table}")
        }
        [database, table] => format!("databases/{database}/tables/{table}"),
        _ => format!("things/{name}"),
    }
}

/// A table. Each column is a name, perhaps with `=` and its comment.
fn table(name: &str, columns: &[&str]) -> Line {
    let field = |column: &&str| {
        let (name, comment) = column.split_once('=').map_or((*column, None), |(a, b)| (a, Some(b)));
        json!({ "name": name, "description": comment, "dataType": "integer", "metadataType": "NUMBER" })
    };
    let schema = json!({ "fields": columns.iter().map(field).collect::<Vec<_>>() });
    let entry = json!({ "name": id(name), "entryType": "table", "aspects": { "schema": { "data": schema } } });
    Line(json!({ "entry": entry, "entryLinks": [] }))
}

/// A PostgreSQL table on a server.
fn table_on(server: &str, name: &str, columns: &[&str]) -> Line {
    let mut line = table(name, columns).source("system", "postgresql");
    line.0["entry"]["fullyQualifiedName"] = format!("postgresql:`{server}`.{name}").into();
    line
}

/// An entry that stands for another system's table, as a dbt model does.
fn model(name: &str, relation: &str, columns: &[&str]) -> Line {
    let line =
        table(&format!("project.{name}"), columns).addresses(&[&format!("table:{relation}")]);
    line.source("system", "dbt").source("platform", "postgres")
}

fn dashboard(name: &str) -> Line {
    let entry = json!({ "name": id(name), "entryType": "generic", "aspects": { "generic": { "data": {} } } });
    Line(json!({ "entry": entry, "entryLinks": [] }))
}

impl Line {
    fn source(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["entry"]["entrySource"][field] = value.into();
        self
    }

    fn aspect(mut self, key: &str, data: Value) -> Self {
        self.0["entry"]["aspects"][key] = json!({ "data": data });
        self
    }

    fn addresses(self, names: &[&str]) -> Self {
        self.aspect("addresses", json!({ "names": names }))
    }

    fn stable_id(mut self, id: &str) -> Self {
        self.0["stableId"] = id.into();
        self
    }

    fn key(mut self, column: &str) -> Self {
        self.0["entry"]["aspects"]["schema"]["data"]["primaryKey"] = json!({ "fields": [column] });
        self
    }

    /// `target` is the other end of the link, as a push has it.
    fn link(mut self, link_type: &str, target: Value, aspects: Value) -> Self {
        let ends = json!([{ "name": self.0["entry"]["name"] }, target]);
        let link =
            json!({ "entryLinkType": link_type, "entryReferences": ends, "aspects": aspects });
        self.0["entryLinks"].as_array_mut().unwrap().push(link);
        self
    }

    /// `target` is an address or an id.
    fn reads(self, target: &str) -> Self {
        self.link("depends-on", json!({ "name": target }), json!({}))
    }

    /// Each edge is `from>to` for a copy, `from~to` for a transform, `from+to` for an aggregate, or
    /// a column alone if it only picks rows.
    fn made_from(self, target: &str, edges: &str) -> Self {
        let edge = |edge: &str| {
            let kinds = [('>', "COPY"), ('~', "TRANSFORM"), ('+', "AGGREGATE")];
            let direct = kinds.into_iter().find_map(|(sign, kind)| {
                edge.split_once(sign)
                    .map(|(from, to)| json!({ "from": from, "to": to, "kind": kind }))
            });
            direct.unwrap_or_else(|| json!({ "from": edge, "kind": "INDIRECT" }))
        };
        let claims = json!([{ "columns": Vec::from_iter(edges.split(' ').map(edge)) }]);
        let aspects = json!({ "lineage": { "data": { "claims": claims } } });
        self.link("depends-on", json!({ "name": target }), aspects)
    }

    /// Gives a column another type.
    fn typed(mut self, column: &str, data_type: &str, kind: &str) -> Self {
        let fields = self.0["entry"]["aspects"]["schema"]["data"]["fields"].as_array_mut().unwrap();
        let field = fields.iter_mut().find(|field| field["name"] == column).unwrap();
        field["dataType"] = data_type.into();
        field["metadataType"] = kind.into();
        self
    }

    fn refers(self, column: &str, target: &str, key: &str) -> Self {
        let join = json!({
            "source": { "fields": [column] }, "target": { "fields": [key] },
            "inferenceSource": "TABLE_CONSTRAINTS", "description": "tested_by_the_modellers",
        });
        let aspects = json!({ "schema-join": { "data": { "joins": [join] } } });
        self.link("schema-join", json!({ "name": target }), aspects)
    }
}

/// Pushes all that a source holds.
#[track_caller]
fn push(project: &Project, source: &str, lines: &[Line]) -> Ran {
    push_with(project, source, lines, &[])
}

#[track_caller]
fn push_with(project: &Project, source: &str, lines: &[Line], flags: &[&str]) -> Ran {
    let text: String = lines.iter().map(|line| format!("{}\n", line.0)).collect();
    project.write("push.jsonl", text + "{\"complete\": true}\n");
    project.run(
        &[&["import", "--source", source, "push.jsonl", "--allow-mass-delete"], flags].concat(),
    )
}

fn dotted(name: &Value) -> String {
    name.as_str().unwrap().parse::<tributary_model::EntryName>().unwrap().dotted()
}

fn spelled(link: &Value) -> String {
    let [from, to] = [0, 1].map(|end| dotted(&link["entryReferences"][end]["name"]));
    format!("{from} {} {to}", link["entryLinkType"].as_str().unwrap().rsplit('/').next().unwrap())
}

/// Each visible link as it is stored, as `from TYPE to`.
fn stored_links(project: &Project) -> Vec<String> {
    let mut links: Vec<String> = project.exported("entryLink").iter().map(spelled).collect();
    links.sort();
    links
}

/// The links that `show` gives an entry.
#[track_caller]
fn shown_links(project: &Project, entry: &str) -> Vec<String> {
    project.json(&["show", entry])["entryLinks"].as_array().unwrap().iter().map(spelled).collect()
}

const NO_LINKS: [&str; 0] = [];

const WAREHOUSE: [(&str, &str); 3] = [("wh", ""), ("models", "describes = \"wh\""), ("bi", "")];

fn warehouse_tables() -> Vec<Line> {
    vec![
        table_on("wh", "dw.marts.payments", &["ID", "buyer", "net=In cents."])
            .source("description", "Built nightly."),
        table_on("wh", "dw.marts.people", &["id", "nickname"]),
        table_on("wh", "dw.raw.charges", &["id"]),
    ]
}

/// The last has another name than its table, and none spells `ID` as the warehouse does.
fn models() -> Vec<Line> {
    let owner = json!({ "identities": [{ "role": "owner", "id": "finance@example.com" }] });
    vec![
        model("payments", "dw.marts.payments", &["id", "buyer", "net=After refunds."])
            .key("id")
            .source("description", "One row for each settled payment.")
            .source("labels", json!({ "gold": "true" }))
            .aspect("contacts", owner)
            .reads(&id("project.raw_charges"))
            .refers("buyer", &id("project.people"), "id"),
        model("people", "dw.marts.people", &["id", "nickname"]).key("id"),
        model("raw_charges", "dw.raw.charges", &["id"]),
    ]
}

/// A warehouse, the models that describe it, and a dashboard that reads one of its tables.
fn warehouse() -> Project {
    let project = sources(&WAREHOUSE);
    push(&project, "wh", &warehouse_tables()).exits(0);
    push(&project, "models", &models()).exits(0);
    push(&project, "bi", &[dashboard("revenue").reads("postgres://WH/dw.marts.payments")]).exits(0);
    project
}

const PIPELINE: [(&str, &str); 4] =
    [("app", ""), ("wh", ""), ("models", "describes = \"wh\""), ("bi", "")];

fn users() -> Line {
    let columns = ["id", "contact=How to reach them.", "plan", "unused"];
    table_on("app", "shop.public.users", &columns).typed("contact", "varchar(200)", "STRING")
}

fn pipeline_tables() -> Vec<Line> {
    let staged = table_on("wh", "dw.raw.staged", &["id", "CONTACT", "plan"]);
    vec![
        staged
            .typed("CONTACT", "text", "STRING")
            .made_from("postgresql://app/shop.public.users", "id>id contact>contact plan>plan"),
        table_on("wh", "dw.marts.members", &["id", "reach", "domain"]),
        table_on("wh", "dw.marts.totals", &["people", "domain"])
            .made_from(&id("dw.marts.members"), "reach+people domain>domain"),
    ]
}

/// An application's table, copied into a warehouse, modelled, summed up and shown on a dashboard.
fn pipeline() -> Project {
    let project = sources(&PIPELINE);
    push(&project, "app", &[users()]).exits(0);
    let mut tables = pipeline_tables();
    tables[1] =
        tables[1].clone().typed("reach", "text", "STRING").typed("domain", "text", "STRING");
    push(&project, "wh", &tables).exits(0);
    let owner = json!({ "identities": [{ "role": "owner", "name": "Growth", "id": "growth@example.com" }] });
    let models = [
        model("staged", "dw.raw.staged", &["id", "contact", "plan"]),
        model("members", "dw.marts.members", &["id", "reach", "domain"])
            .aspect("contacts", owner)
            .made_from(&id("project.staged"), "id>id contact>reach contact~domain plan"),
    ];
    push(&project, "models", &models).exits(0);
    push(&project, "bi", &[dashboard("board").reads("postgresql://wh/dw.marts.totals")]).exits(0);
    project
}
