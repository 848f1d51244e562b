//! Putting a SELECT together, with every identifier quoted.

use tributary_model::SampleQuery;

use crate::table::{Class, Column};
use crate::{Dialect, Relation, Table};

/// A table as one query names it.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub(super) table: &'a Table,
    /// None is needed where it is the only table.
    alias: Option<&'a str>,
    dialect: Dialect,
}

impl<'a> Mention<'a> {
    pub(super) fn new(table: &'a Table, alias: Option<&'a str>, dialect: Dialect) -> Self {
        Self { table, alias, dialect }
    }

    pub(super) fn column(self, at: usize) -> String {
        let name = self.dialect.quoted(&self.table.columns[at].name);
        self.alias
            .map_or_else(|| name.clone(), |alias| format!("{}.{name}", self.dialect.quoted(alias)))
    }

    pub(super) fn columns(self, places: &[usize]) -> Vec<String> {
        places.iter().map(|at| self.column(*at)).collect()
    }

    fn introduced(self) -> String {
        let table = self.dialect.table(&self.table.path);
        self.alias.map_or_else(
            || table.clone(),
            |alias| format!("{table} AS {}", self.dialect.quoted(alias)),
        )
    }
}

pub(super) struct Select {
    dialect: Dialect,
    items: Vec<String>,
    clauses: Vec<String>,
}

impl Select {
    pub(super) fn from(table: Mention<'_>) -> Self {
        Self {
            dialect: table.dialect,
            items: Vec::new(),
            clauses: vec![format!("FROM {}", table.introduced())],
        }
    }

    /// `sides` are the relation's source and target, and `added` is the one of them that is new.
    pub(super) fn join(
        self,
        how: &str,
        added: Mention<'_>,
        sides: [Mention<'_>; 2],
        relation: &Relation,
    ) -> Self {
        let source_period = sides[0].table.period_among(&relation.source.columns);
        let target_period = sides[1].table.period_among(&relation.target.columns);
        let comparison = |(a, b): (&usize, &usize)| {
            let values = [sides[0].column(*a), sides[1].column(*b)];
            let [first, second] = [&sides[0].table.columns[*a], &sides[1].table.columns[*b]];
            // A person may have paired the period with a column of text, which can't overlap it.
            let are_ranges = first.class == Class::Other && second.class == Class::Other;
            if are_ranges && (source_period == Some(*a) || target_period == Some(*b)) {
                return values.join(" && ");
            }
            let as_they_are =
                compare(self.dialect, [(sides[0].table, first), (sides[1].table, second)]);
            values
                .map(|value| if as_they_are { value } else { self.dialect.as_text(&value) })
                .join(" = ")
        };
        let condition: Vec<_> =
            relation.source.columns.iter().zip(&relation.target.columns).map(comparison).collect();
        self.clause(format!("{how} {} ON {}", added.introduced(), condition.join(" AND ")))
    }

    pub(super) fn items(mut self, items: impl IntoIterator<Item = String>) -> Self {
        self.items.extend(items);
        self
    }

    pub(super) fn named(self, value: &str, name: &str) -> Self {
        // MySQL refuses a long alias, and one that ends in a space.
        let name: String = name.chars().filter(|c| c.len_utf8() < 4).take(60).collect();
        let item = format!("{value} AS {}", self.dialect.quoted(name.trim()));
        self.items([item])
    }

    pub(super) fn clause(mut self, clause: impl Into<String>) -> Self {
        self.clauses.push(clause.into());
        self
    }

    /// Orders by the item added last. A position can't be taken for a column of the same name.
    pub(super) fn greatest_first(self) -> Self {
        let nulls = if self.dialect == Dialect::Postgres { " NULLS LAST" } else { "" };
        let clause = format!("ORDER BY {} DESC{nulls}", self.items.len());
        self.clause(clause)
    }

    /// All that follows the items.
    pub(super) fn into_clauses(self) -> String {
        self.clauses.join("\n")
    }

    pub(super) fn answering(self, question: String) -> SampleQuery {
        SampleQuery {
            description: Some(question),
            source: Some("AGENT".into()),
            sql: format!("SELECT {}\n{}", self.items.join(", "), self.clauses.join("\n")),
            sql_dialect: Some(self.dialect.name().into()),
        }
    }
}

/// Whether the server compares two columns with no cast.
fn compare(
    dialect: Dialect,
    [(first_table, first), (second_table, second)]: [(&Table, &Column); 2],
) -> bool {
    let both = |test: &dyn Fn(&Column) -> bool| test(first) && test(second);
    let is_number = |column: &Column| {
        matches!(column.class, Class::Integer | Class::Decimal) && column.base_type() != "money"
    };
    let is_text = |column: &Column| {
        ["text", "character", "varchar", "char", "string"].contains(&column.base_type().as_str())
    };
    match dialect {
        Dialect::Sqlite => true,
        // Two collations may clash. A column has the annotation only if it differs from its database's.
        Dialect::Mysql => {
            !both(&|column| column.class == Class::Text)
                || first.annotations.get("collation") == second.annotations.get("collation")
                    && first_table.namespace() == second_table.namespace()
        }
        _ => {
            let is_scalar = !matches!(first.class, Class::Compound | Class::Other);
            first.data_type == second.data_type && is_scalar
                || both(&is_number)
                || both(&is_text)
                || both(&|column| column.class == Class::Moment)
        }
    }
}
