//! Statements in, text out. Each test states what a statement gives against one small catalog.

mod dialects;
mod limits;
mod queries;
mod scripts;
mod writes;

use std::sync::Arc;

use crate::{
    Analysis, Binding, Derivation, Dialect, Inflow, StatementSequence, TableColumn, TableIndex,
    TableName, TableShape, Tables, split_script,
};

/// Each table with its columns. Nested fields are in brackets.
const CATALOG: [(&str, &str); 9] = [
    ("customer", "id name email"),
    ("orders", "id customer_id total placed"),
    ("item", "order_id sku price"),
    ("report", "id name total"),
    ("report_next", "id name total"),
    ("staff", "id boss name"),
    ("event", "id doc tags address[city zip] lines[sku price] labels[key value]"),
    ("archive", "id address[city zip]"),
    ("opaque", ""),
];

struct Field {
    name: String,
    fields: Vec<Field>,
}

fn shape(columns: &str) -> TableShape {
    let field = |name: &str| Field { name: name.into(), fields: Vec::new() };
    let mut all: Vec<Field> = Vec::new();
    for group in columns.split(']') {
        let (top, nested) = group.split_once('[').unwrap_or((group, ""));
        all.extend(top.split_whitespace().map(field));
        if let Some(last) = all.last_mut() {
            last.fields.extend(nested.split_whitespace().map(field));
        }
    }
    TableShape::new(&all, |field| (&field.name, &field.fields))
}

struct Shop {
    dialect: Dialect,
    index: TableIndex,
    shapes: Vec<Arc<TableShape>>,
}

impl Tables for Shop {
    fn find(&mut self, name: &TableName) -> Option<usize> {
        self.index.find(name, &[], self.dialect)
    }

    fn shape(&mut self, table: usize) -> Option<Arc<TableShape>> {
        Some(self.shapes[table].clone())
    }
}

impl Shop {
    fn new(dialect: Dialect) -> Self {
        let mut index = TableIndex::default();
        for (number, (name, _)) in CATALOG.iter().enumerate() {
            index.add(number, vec!["shop".into(), (*name).into()]);
        }
        Self { dialect, index, shapes: CATALOG.iter().map(|it| Arc::new(shape(it.1))).collect() }
    }

    fn column(&self, TableColumn { table, place }: TableColumn) -> String {
        format!("{}.{}", CATALOG[table].0, self.shapes[table].path(place))
    }

    /// A line for each column that has inputs, and one for the columns that bear on all rows.
    fn flow_lines(&self, prefix: &str, shape: &TableShape, flow: &Inflow) -> Vec<String> {
        let mut lines = Vec::new();
        for edges in flow.edges.chunk_by(|a, b| a.to == b.to) {
            let inputs = edges.iter().map(|edge| match (edge.to, edge.derivation) {
                (None, _) | (_, Derivation::Copy) => self.column(edge.from),
                (_, Derivation::Transform) => format!("f({})", self.column(edge.from)),
                (_, Derivation::Aggregate) => format!("agg({})", self.column(edge.from)),
                (_, Derivation::Indirect) => format!("by({})", self.column(edge.from)),
            });
            let name =
                edges[0].to.map_or("rows".into(), |to| shape.path(to).to_string().replace('`', ""));
            lines.push(format!("{prefix}{name} <- {}", Vec::from_iter(inputs).join(" ")));
        }
        let is_bare = |table: &&usize| flow.edges.iter().all(|edge| edge.from.table != **table);
        let bare = flow.tables.iter().filter(is_bare);
        lines.extend(bare.map(|table| format!("{prefix}table <- {}", CATALOG[*table].0)));
        lines
    }

    fn lines(&mut self, analysis: &Analysis) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(result) = &analysis.result {
            let name = |(at, (name, _)): (usize, (&str, _))| match name {
                "" => format!("#{}", at + 1),
                name => name.to_lowercase(),
            };
            let names: Vec<String> = result.disclosures().enumerate().map(name).collect();
            let shape = TableShape::new(&names, |name| (name, &[]));
            let flow = result.flow(&shape, Binding::View, self);
            lines.extend(self.flow_lines("", &shape, &flow));
        }
        for write in &analysis.writes {
            let prefix = format!("{}.", CATALOG[write.table].0);
            lines.extend(self.flow_lines(&prefix, &self.shapes[write.table], &write.flow));
        }
        for [first, second] in &analysis.joins {
            let pairs = first.columns.iter().zip(&second.columns).map(|(a, b)| {
                let a = self.column(TableColumn { table: first.table, place: *a });
                format!("{a} = {}", self.column(TableColumn { table: second.table, place: *b }))
            });
            lines.push(format!("join {}", Vec::from_iter(pairs).join(" and ")));
        }
        lines.extend(analysis.gaps.iter().map(|gap| format!("gap: {gap}")));
        lines
    }
}

/// Runs the statements of `sql` in order. `expected` has a line for each thing that they give.
#[track_caller]
fn check(dialect: Dialect, sql: &str, expected: &str) {
    let mut shop = Shop::new(dialect);
    let mut script = StatementSequence::new(dialect);
    let mut lines = Vec::new();
    for (_, statement) in split_script(sql, dialect) {
        let analysis = script.read(statement, &mut shop);
        lines.extend(shop.lines(&analysis));
    }
    compare(&lines, expected, sql);
}

#[track_caller]
fn compare(lines: &[String], expected: &str, sql: &str) {
    let expected: Vec<_> = expected.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
    assert!(lines == expected, "{sql:.300}\ngives:\n{}\n", lines.join("\n"));
}
