//! What is told of one entry, and what goes first when there is too much.

use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;
use tributary_catalog::Reader;
use tributary_model::{
    AspectKey, ColumnPath, EntryName, GlossaryKind, GlossaryName, InferenceSource, Join, JoinSide,
    SampleQuery, Schema,
};

use crate::error::Result;

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Resource {
    name: EntryName,
    sql_name: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    system: Option<String>,
    description: Option<String>,
    guidelines: Option<String>,
    row_count: Option<u64>,
    primary_key: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    terms: Vec<Term>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns: Vec<Column>,
    omitted_columns: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    joins: Vec<Joined>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    queries: Vec<Question>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Column {
    name: ColumnPath,
    #[serde(rename = "type")]
    kind: String,
    mode: Option<String>,
    sensitivity: Option<String>,
    description: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    terms: Vec<Term>,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Term {
    name: String,
    description: Option<String>,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Joined {
    source: JoinSide,
    target: JoinSide,
    known: InferenceSource,
    /// How a declared key differs from a plain one, as when it is matched by overlap.
    notes: Option<Vec<String>>,
    /// Where its other table is, if no one query reads both.
    other_source: Option<String>,
    /// Whether its other table was asked for too.
    #[serde(skip)]
    is_near: bool,
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Question {
    question: Option<String>,
    sql: String,
}

/// In the order in which they are made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cut {
    Queries,
    ColumnWords,
    FarJoins,
    Columns,
    NearJoins,
    Words,
}

fn some(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

impl Resource {
    pub(super) fn read(reader: &Reader, name: &EntryName, all: &[EntryName]) -> Result<Self> {
        let (entry, details) = (reader.live_entry(name)?, reader.details(name)?);
        let data = |id: &str, path: &ColumnPath| {
            entry
                .aspects
                .get(&AspectKey { aspect_type: id.into(), path: path.clone() })
                .map(|aspect| &aspect.data)
        };
        let field = |id: &str, path: &ColumnPath, field: &str| {
            data(id, path)?.read::<Value>()?.get_mut(field).map(Value::take)
        };
        let text = |id: &str, path: &ColumnPath, name: &str| {
            field(id, path, name)?.as_str().and_then(some)
        };
        let whole = ColumnPath::default();
        let descriptions = &details.descriptions;
        let described = |path: &ColumnPath, comment: &str| some(descriptions.first(path, comment));
        let mut terms = std::collections::BTreeMap::<_, Vec<_>>::new();
        let mut joins = Vec::new();
        let group = &details.describes.as_ref().unwrap_or(name).group;
        let asked: Vec<EntryName> =
            all.iter().map(|one| reader.physical(one)).collect::<std::result::Result<_, _>>()?;
        for link in &details.links {
            let here = usize::from(link.entry_references[0].name != *name);
            let own = &link.entry_references[here];
            let other = &link.entry_references[1 - here].name;
            if GlossaryName::of_entry(other).is_some_and(|part| part.kind() == GlossaryKind::Term) {
                let term = reader.entry(other)?.entry_source;
                terms
                    .entry(ColumnPath::from_dataplex(&own.path))
                    .or_default()
                    .push(Term { name: term.display_name, description: some(&term.description) });
            }
            let found = link
                .aspects
                .get(&"schema-join".into())
                .map(|aspect| Join::all_in(&aspect.data))
                .unwrap_or_default();
            joins.extend(found.into_iter().map(|join| {
                Joined {
                    known: join.strength(),
                    notes: join
                        .evidence
                        .clone()
                        .filter(|_| join.strength() == InferenceSource::TableConstraints),
                    other_source: (other != name && other.group != *group)
                        .then(|| other.group.short().into()),
                    is_near: other == name || asked.contains(other),
                    source: join.source,
                    target: join.target,
                }
            }));
        }
        joins.sort_by_key(|join| (!join.is_near, join.known));
        let schema =
            data("schema", &whole).and_then(|data| data.read::<Schema<'_>>()).unwrap_or_default();
        let columns = schema.flattened().into_iter().map(|(path, field)| Column {
            kind: field.data_type.to_string(),
            mode: some(&field.mode).filter(|mode| mode != "NULLABLE"),
            sensitivity: text("sensitivity", &path, "kind").filter(|kind| kind != "NONE"),
            description: described(&path, &field.description),
            terms: terms.remove(&path).unwrap_or_default(),
            name: path,
        });
        let queries = data("queries", &whole).map(SampleQuery::all_in).unwrap_or_default();
        Ok(Self {
            name: name.clone(),
            sql_name: details.is_queryable.then(|| details.sql_name.clone()),
            kind: entry.entry_type.id().into(),
            system: match &details.describes {
                Some(table) => some(&reader.entry(table)?.entry_source.system),
                None => some(&entry.entry_source.system),
            },
            description: described(&whole, &entry.entry_source.description),
            guidelines: text("guidelines", &whole, "instructions"),
            row_count: field("statistics", &whole, "rowCount").and_then(|count| count.as_u64()),
            primary_key: schema.primary_key.as_ref().map(|key| key.fields.clone()),
            columns: columns.collect(),
            omitted_columns: None,
            terms: terms.remove(&whole).unwrap_or_default(),
            joins,
            queries: queries
                .into_iter()
                .map(|query| Question { question: query.description, sql: query.sql })
                .collect(),
        })
    }

    /// The first cut that would take something from it.
    pub(super) fn next_cut(&self) -> Option<Cut> {
        let left = [
            (Cut::Queries, !self.queries.is_empty()),
            (
                Cut::ColumnWords,
                self.columns
                    .iter()
                    .any(|column| column.description.is_some() || !column.terms.is_empty()),
            ),
            (Cut::FarJoins, self.joins.iter().any(|join| !join.is_near)),
            (Cut::Columns, !self.columns.is_empty()),
            (Cut::NearJoins, !self.joins.is_empty()),
            (
                Cut::Words,
                self.description.is_some() || self.guidelines.is_some() || !self.terms.is_empty(),
            ),
        ];
        left.into_iter().find(|(_, is_left)| *is_left).map(|(cut, _)| cut)
    }

    /// A list loses its last third.
    pub(super) fn cut(&mut self, cut: Cut, purpose: &str) {
        let shorter = |length: usize| length * 2 / 3;
        match cut {
            Cut::Queries => self.queries.truncate(shorter(self.queries.len())),
            Cut::ColumnWords => self
                .columns
                .iter_mut()
                .for_each(|column| (column.description, column.terms) = (None, Vec::new())),
            Cut::FarJoins => {
                let near = self.joins.partition_point(|join| join.is_near);
                self.joins.truncate(near + shorter(self.joins.len() - near));
            }
            Cut::NearJoins => self.joins.truncate(shorter(self.joins.len())),
            Cut::Columns if self.columns.is_empty() => {}
            Cut::Columns => {
                let purpose = purpose.to_lowercase();
                let before = self.columns.len();
                let is_key = |name: &str| self.primary_key.iter().flatten().any(|key| key == name);
                self.columns.sort_by_cached_key(|column| {
                    !purpose.contains(&column.name.as_str().to_lowercase())
                        && !is_key(column.name.as_str())
                });
                self.columns.truncate(shorter(before));
                *self.omitted_columns.get_or_insert(0) += before - self.columns.len();
            }
            Cut::Words => {
                (self.description, self.guidelines, self.terms) = (None, None, Vec::new())
            }
        }
    }
}
