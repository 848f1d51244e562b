//! What the evidence says of a table and of each column. No sampled value is ever quoted: those are
//! data, and a description is not.

use tributary_model::{InferenceSource, PersonalData};

use super::{Graph, Role, counted, listed, others, percent};
use crate::joins::Basis;
use crate::table::{Class, Column};
use crate::{Relation, sensitivity};

/// Fewer rows than this say nothing of a column.
const ENOUGH_ROWS: u64 = 10;

fn is_guess(one: &Relation) -> bool {
    one.known == InferenceSource::Agent
}

impl Graph<'_> {
    pub(super) fn leaves(&self, tables: impl IntoIterator<Item = usize>, most: usize) -> String {
        listed(tables.into_iter().map(|at| self.table(at).leaf()), most)
    }

    pub(super) fn describe_table(&self, at: usize) -> String {
        let table = self.table(at);
        let shape = &self.namespace.shapes[at];
        if table.columns.is_empty() {
            return String::new();
        }
        let name = |column: usize| table.columns[column].name.as_str();
        let (parents, children, role) = (self.parents(at), self.children(at), self.role(at));
        let kind = match role {
            _ if table.is_view => "A view",
            Role::Fact => "A fact table",
            Role::Dimension => "A dimension table",
            Role::Bridge => "A bridge table",
            Role::Detail | Role::Standalone => "A table",
        };
        let rows = match table.rows() {
            Some(rows) if table.is_read_whole() => format!(" and {}", counted(rows, "row", "rows")),
            Some(rows @ 1..) => format!(" and about {}", counted(rounded(rows), "row", "rows")),
            _ => String::new(),
        };
        // `It refers to a. It probably refers to b.`
        let graded =
            |tables: Vec<usize>, joins: &[&Relation], sentence: &dyn Fn(&str, String) -> String| {
                let known = joins.iter().filter(|one| !is_guess(one));
                let known: foldhash::HashSet<_> =
                    known.flat_map(|one| [one.source.table, one.target.table]).collect();
                let (sure, guessed): (Vec<_>, Vec<_>) =
                    tables.into_iter().partition(|table| known.contains(table));
                let groups = [("", sure), ("probably ", guessed)]
                    .into_iter()
                    .filter(|(_, tables)| !tables.is_empty());
                let sentences: Vec<_> =
                    groups.map(|(doubt, tables)| sentence(doubt, self.leaves(tables, 6))).collect();
                (!sentences.is_empty()).then(|| sentences.join(" "))
            };
        let matched = self.matches[at].iter().flat_map(|one| [one.source.table, one.target.table]);
        let matched = others(matched, at);
        let key = listed(table.names(&shape.key), 6);
        let hierarchy = self.outgoing[at].iter().filter(|one| one.target.table == at);
        let measures: Vec<_> = self.measures(at).map(|(column, _)| name(column)).collect();
        let personal: Vec<_> = table
            .columns
            .iter()
            .filter(|column| column.personal().is_some())
            .map(|column| &column.name)
            .collect();
        let sentences = [
            Some(format!(
                "{kind} with {}{rows}.",
                counted(table.columns.len() as u64, "column", "columns")
            )),
            (!table.built_from.is_empty())
                .then(|| format!("It is built from {}.", listed(&table.built_from, 5))),
            match shape.basis {
                _ if shape.key.is_empty() => None,
                Basis::Declared => Some(match table.period_among(&shape.key) {
                    Some(period) => {
                        let others = shape.key.iter().filter(|column| **column != period);
                        format!(
                            "It has at most one row for each {} at any point of {}.",
                            listed(others.map(|column| name(*column)), 6),
                            name(period)
                        )
                    }
                    None => format!("It has one row for each {key}."),
                }),
                Basis::Sampled => Some(format!("It seems to have one row for each {key}.")),
                Basis::Named => None,
            },
            match role {
                Role::Bridge => {
                    let doubt = if self.outgoing[at].iter().any(|one| is_guess(one)) {
                        "probably "
                    } else {
                        ""
                    };
                    Some(format!("It {doubt}pairs rows of {}.", self.leaves(parents, 6)))
                }
                _ => graded(parents, &self.outgoing[at], &|doubt, names| {
                    format!("It {doubt}refers to {names}.")
                }),
            },
            graded(children, &self.incoming[at], &|doubt, names| {
                format!("It is {doubt}referred to by {names}.")
            }),
            (!matched.is_empty()).then(|| {
                format!(
                    "Queries match it with {}, on columns that are no key.",
                    self.leaves(matched, 6)
                )
            }),
            hierarchy.into_iter().next().map(|one| {
                format!(
                    "Its rows {}refer to each other through {}.",
                    if is_guess(one) { "probably " } else { "" },
                    listed(table.names(&one.source.columns), 6)
                )
            }),
            (!measures.is_empty()).then(|| format!("It measures {}.", listed(measures, 4))),
            self.dates(at).next().map(|column| format!("Its rows are dated by {}.", name(column))),
            (!table.partitioned_by.is_empty())
                .then(|| format!("It is partitioned by {}.", listed(&table.partitioned_by, 6))),
            (!personal.is_empty())
                .then(|| format!("It may hold personal data, in {}.", listed(personal, 4))),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    pub(super) fn describe_column(&self, at: usize, column: usize) -> Option<String> {
        let table = self.table(at);
        let shape = &self.namespace.shapes[at];
        let own = &table.columns[column];
        let is_key = shape.key.contains(&column) && shape.basis != Basis::Named;
        let partners = || {
            listed(
                shape
                    .key
                    .iter()
                    .filter(|other| **other != column)
                    .map(|other| &table.columns[*other].name),
                5,
            )
        };
        let seems = if shape.basis == Basis::Declared { "Identifies" } else { "Seems to identify" };
        let mut sentences = Vec::from_iter(match shape.key.len() {
            1 if is_key => Some(format!("{seems} each row.")),
            _ if is_key => Some(format!("{seems} each row, together with {}.", partners())),
            _ => table
                .unique_keys
                .iter()
                .any(|key| *key == [column])
                .then(|| "No two rows have the same value.".into()),
        });
        for one in
            self.outgoing[at].iter().filter(|one| one.source.columns.contains(&column)).take(2)
        {
            let verb = if is_guess(one) { "Probably refers" } else { "Refers" };
            let rest = one
                .source
                .columns
                .iter()
                .filter(|other| **other != column)
                .map(|other| &table.columns[*other].name);
            let with = if one.source.columns.len() > 1 {
                format!(", together with {}", listed(rest, 5))
            } else {
                String::new()
            };
            sentences.push(format!(
                "{verb} to {}{with}.",
                self.table(one.target.table).spelled(&one.target.columns)
            ));
        }
        let mut users =
            self.incoming[at].iter().filter(|one| one.target.columns == [column]).peekable();
        if users.peek().is_some() {
            let spelled =
                users.map(|one| self.table(one.source.table).spelled(&one.source.columns));
            sentences.push(format!("Joined by {}.", listed(spelled, 3)));
        }
        sentences.extend(own.personal().map(|kind| match own.ruled {
            Some(_) => format!("Holds {}.", sensitivity::plural(kind)),
            None if kind == PersonalData::Credential => "May hold credentials.".into(),
            None if kind == PersonalData::Other => "May hold personal data.".into(),
            None => format!("May hold personal data: {}.", sensitivity::plural(kind)),
        }));
        sentences.extend(declared(own));
        let scanned = table.sample.as_ref().map_or(0, |sample| sample.scanned);
        if scanned >= ENOUGH_ROWS && !is_key {
            sentences.extend(observed(
                own,
                if table.is_read_whole() { "rows" } else { "rows read" },
                self.refers(at, column),
            ));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}

/// What the schema says of a column, beyond its name and type.
fn declared(column: &Column) -> impl Iterator<Item = String> {
    let has = |key: &str| column.annotations.contains_key(key);
    let default = column.default.as_deref().unwrap_or_default().to_lowercase();
    let is_now = column.class == Class::Moment
        && ["now(", "current_", "'now'"].iter().any(|word| default.contains(word));
    let fixed = [
        (has("identity") || default.starts_with("nextval("), "The database numbers it."),
        (has("generated"), "The database computes it from other columns."),
        (is_now, "It defaults to the time at which the row is made."),
        (has("onUpdate"), "The database sets it at each change of the row."),
        (has("partitionKey"), "The table is partitioned by it."),
    ];
    let choices = column.choices();
    let choices =
        (!choices.is_empty()).then(|| format!("Its values are {}.", listed(&choices, 10)));
    choices
        .into_iter()
        .chain(fixed.into_iter().filter(|(holds, _)| *holds).map(|(_, sentence)| sentence.into()))
}

fn observed(column: &Column, rows: &str, refers: bool) -> Vec<String> {
    let Some(sample) = &column.sample else { return Vec::new() };
    let nulls = match sample.nullness {
        Some(1.0) => return vec![format!("Null in all {rows}.")],
        Some(share @ 0.05..) => Some(format!("Null in {} of the {rows}.", percent(share))),
        _ => None,
    };
    let is_enumerated =
        column.class == Class::Boolean || column.annotations.contains_key("enumValues");
    let values = match sample.distinct.zip(sample.variety()) {
        Some((1, _)) if nulls.is_none() => Some(format!("The same in all {rows}.")),
        Some((count @ 2..=25, ..0.5)) if !is_enumerated && !refers => {
            Some(format!("Takes {count} different values in the {rows}."))
        }
        _ => None,
    };
    values.into_iter().chain(nulls).collect()
}

/// To two digits, so that an estimate's drift seldom changes the words.
fn rounded(number: u64) -> u64 {
    let unit = 10_u64.pow(number.ilog10().saturating_sub(1));
    number.saturating_add(unit / 2) / unit * unit
}
