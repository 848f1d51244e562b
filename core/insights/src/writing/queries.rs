//! Sample queries: on one table, and along joins.

use tributary_model::{InferenceSource, SampleQuery};
use tributary_sql::GENERATED_ALIASES as ALIASES;

use super::select::{Mention, Select};
use super::{Graph, listed};
use crate::Relation;
use crate::joins::Basis;
use crate::table::Class;

const PREVIEWED_COLUMNS: usize = 12;
const TOP: &str = "LIMIT 10";

impl<'a> Graph<'a> {
    fn mention(&self, at: usize, alias: &'a str) -> Mention<'a> {
        Mention::new(self.table(at), Some(alias), self.dialect)
    }

    pub(super) fn table_queries(&self, at: usize) -> Vec<SampleQuery> {
        if self.table(at).columns.is_empty() || !self.table(at).is_queryable {
            return Vec::new();
        }
        let (own, others): (Vec<&Relation>, Vec<_>) =
            self.outgoing[at].iter().partition(|one| one.target.table == at);
        let mut queries = self.on_its_own(at);
        queries.extend(others.iter().take(3).map(|one| self.per_parent(one)));
        queries.extend(own.iter().take(1).map(|one| self.per_parent(one)));
        let mut from_others = self.incoming[at].iter().filter(|one| one.source.table != at);
        queries.extend(from_others.clone().take(2).map(|one| self.per_parent(one)));
        queries.extend(from_others.next().map(|one| self.unused(one)));
        let unenforced = others.iter().filter(|one| one.known != InferenceSource::TableConstraints);
        queries.extend(unenforced.take(1).map(|one| self.orphans(one)));
        queries
    }

    fn on_its_own(&self, at: usize) -> Vec<SampleQuery> {
        let table = self.table(at);
        let shape = &self.namespace.shapes[at];
        let it = Mention::new(table, None, self.dialect);
        let name = table.leaf();
        let column = |at: usize| &table.columns[at].name;
        let shows = |at: &usize| {
            table.columns[*at].personal().is_none() && table.columns[*at].class != Class::Bytes
        };
        let shown: Vec<usize> =
            (0..table.columns.len()).filter(shows).take(PREVIEWED_COLUMNS).collect();
        let counted = |select: Select| select.named("count(*)", "row_count");
        let mut queries =
            vec![counted(Select::from(it)).answering(format!("How many rows does {name} have?"))];
        let preview = || Select::from(it).items(it.columns(&shown));
        let leading = |first: usize| {
            let rest = shown.iter().copied().filter(|other| *other != first);
            Select::from(it)
                .items(it.columns(&rest.chain([first]).collect::<Vec<_>>()))
                .greatest_first()
                .clause(TOP)
        };
        queries.extend((!shown.is_empty()).then(|| {
            preview().clause(TOP).answering(format!("What do the rows of {name} look like?"))
        }));
        let measure = self.measures(at).next();
        for category in self.categories(at).take(2) {
            let select = counted(Select::from(it).items([it.column(category)]))
                .clause("GROUP BY 1")
                .greatest_first();
            queries.push(select.answering(format!(
                "How many rows of {name} are there for each {}?",
                column(category)
            )));
        }
        if let Some((measure, category)) = measure.zip(self.categories(at).next()) {
            let (select, amount) =
                aggregated(Select::from(it).items([it.column(category)]), it, Some(measure));
            let question = format!("What is the {amount} in {name} for each {}?", column(category));
            queries.push(select.clause("GROUP BY 1").greatest_first().answering(question));
        }
        if let Some(date) = self.dates(at).next() {
            let (unit, period) = self.dialect.period(&it.column(date));
            let (select, amount) = aggregated(Select::from(it).named(&period, unit), it, measure);
            let question =
                format!("What is the {amount} in {name} for each {unit} of {}?", column(date));
            queries.push(select.clause("GROUP BY 1\nORDER BY 1").answering(question));
            queries.push(
                leading(date).answering(format!(
                    "Which rows of {name} are the latest, by {}?",
                    column(date)
                )),
            );
        }
        if let Some((measure, _)) = measure {
            queries.push(
                leading(measure).answering(format!(
                    "Which rows of {name} have the highest {}?",
                    column(measure)
                )),
            );
        }
        let is_groupable = |at: &usize| table.columns[*at].class != Class::Other;
        if !shape.key.is_empty()
            && shape.basis != Basis::Declared
            && shape.key.iter().all(is_groupable)
        {
            let key = it.columns(&shape.key);
            let select = counted(Select::from(it).items(key.clone()))
                .clause(format!("GROUP BY {}\nHAVING count(*) > 1", key.join(", ")));
            let question = format!(
                "Does any {} come more than once in {name}?",
                listed(table.names(&shape.key), 6)
            );
            queries.push(select.clause(TOP).answering(question));
        }
        queries
    }

    /// A row's key, and its label if that is no secret.
    fn known_by(&self, at: usize, key: &[usize]) -> Vec<usize> {
        let columns = &self.table(at).columns;
        let label = self
            .label(at)
            .filter(|label| !key.contains(label) && columns[*label].personal().is_none());
        key.iter().copied().chain(label).collect()
    }

    /// Groups by a row of `table`, as text where its key's type may have no order.
    fn by_row(
        &self,
        select: Select,
        at: usize,
        table: Mention<'_>,
        key: &[usize],
    ) -> (Select, String) {
        let columns = self.known_by(at, key);
        let value = |column: &usize| match table.table.columns[*column].class {
            Class::Other | Class::Compound => self.dialect.as_text(&table.column(*column)),
            _ => table.column(*column),
        };
        let places: Vec<String> = (1..=columns.len()).map(|place| place.to_string()).collect();
        (select.items(columns.iter().map(value)), format!("GROUP BY {}", places.join(", ")))
    }

    /// Names the join's columns where its two tables have another join as well.
    fn by_way_of(&self, one: &Relation) -> String {
        let alike = self.outgoing[one.source.table]
            .iter()
            .filter(|other| other.target.table == one.target.table);
        match alike.count() > 1 || one.source.table == one.target.table {
            true => format!(
                ", by {}",
                listed(self.table(one.source.table).names(&one.source.columns), 6)
            ),
            false => String::new(),
        }
    }

    pub(super) fn per_parent(&self, one: &Relation) -> SampleQuery {
        let sides = [
            self.mention(one.source.table, ALIASES[0]),
            self.mention(one.target.table, ALIASES[1]),
        ];
        let select = Select::from(sides[0]).join("JOIN", sides[1], sides, one);
        self.ranking(
            select,
            [one.source.table, one.target.table],
            sides,
            &one.target.columns,
            &self.by_way_of(one),
        )
    }

    /// Over two joins: the target of `first` is the source of `second`.
    pub(super) fn per_grandparent(&self, first: &Relation, second: &Relation) -> SampleQuery {
        let [a, b, c] = [
            (first.source.table, ALIASES[0]),
            (first.target.table, ALIASES[1]),
            (second.target.table, ALIASES[2]),
        ]
        .map(|(at, alias)| self.mention(at, alias));
        let select = Select::from(a).join("JOIN", b, [a, b], first).join("JOIN", c, [b, c], second);
        let way = format!(", through {}", b.table.leaf());
        self.ranking(
            select,
            [first.source.table, second.target.table],
            [a, c],
            &second.target.columns,
            &way,
        )
    }

    fn ranking(
        &self,
        select: Select,
        [from, to]: [usize; 2],
        [child, parent]: [Mention<'_>; 2],
        key: &[usize],
        way: &str,
    ) -> SampleQuery {
        let (select, grouping) = self.by_row(select, to, parent, key);
        let measure = self.measures(from).next().filter(|_| from != to);
        let (select, amount) = aggregated(select, child, measure);
        let (child, parent) = (child.table.leaf(), parent.table.leaf());
        let question = match measure {
            Some(_) => format!("Which rows of {parent} have the highest {amount} in {child}{way}?"),
            None => format!("Which rows of {parent} have the most rows of {child}{way}?"),
        };
        select.clause(grouping).greatest_first().clause(TOP).answering(question)
    }

    /// Two joins from one table, such as a bridge.
    pub(super) fn pairs(&self, first: &Relation, second: &Relation) -> SampleQuery {
        let [a, b, c] = [
            (first.source.table, ALIASES[0]),
            (first.target.table, ALIASES[1]),
            (second.target.table, ALIASES[2]),
        ]
        .map(|(at, alias)| self.mention(at, alias));
        let mut select =
            Select::from(a).join("JOIN", b, [a, b], first).join("JOIN", c, [a, c], second);
        for (one, side) in [(first, b), (second, c)] {
            for column in self.known_by(one.target.table, &one.target.columns) {
                select = select.named(
                    &side.column(column),
                    &format!("{}_{}", side.table.leaf(), side.table.columns[column].name),
                );
            }
        }
        let [a, b, c] = [a, b, c].map(|side| side.table.leaf());
        select
            .clause("LIMIT 100")
            .answering(format!("Which rows of {b} go with which rows of {c}, according to {a}?"))
    }

    fn unused(&self, one: &Relation) -> SampleQuery {
        let sides @ [child, parent] = [
            self.mention(one.source.table, ALIASES[1]),
            self.mention(one.target.table, ALIASES[0]),
        ];
        let select = Select::from(parent)
            .join("LEFT JOIN", child, sides, one)
            .items(parent.columns(&self.known_by(one.target.table, &one.target.columns)));
        let question = format!(
            "Which rows of {} have none in {}{}?",
            parent.table.leaf(),
            child.table.leaf(),
            self.by_way_of(one)
        );
        select
            .clause(format!("WHERE {} IS NULL", child.column(one.source.columns[0])))
            .clause("LIMIT 100")
            .answering(question)
    }

    fn orphans(&self, one: &Relation) -> SampleQuery {
        let sides @ [child, parent] = [
            self.mention(one.source.table, ALIASES[0]),
            self.mention(one.target.table, ALIASES[1]),
        ];
        let present: Vec<_> = child
            .columns(&one.source.columns)
            .iter()
            .map(|column| format!("{column} IS NOT NULL"))
            .collect();
        let select = Select::from(child)
            .join("LEFT JOIN", parent, sides, one)
            .named("count(*)", "row_count");
        let question = format!(
            "How many rows of {} refer to no row of {}{}?",
            child.table.leaf(),
            parent.table.leaf(),
            self.by_way_of(one)
        );
        select
            .clause(format!(
                "WHERE {} AND {} IS NULL",
                present.join(" AND "),
                parent.column(one.target.columns[0])
            ))
            .answering(question)
    }
}

/// Adds the count of rows, and after it the measure's sum or average. Gives the words for the last.
fn aggregated(
    select: Select,
    table: Mention<'_>,
    measure: Option<(usize, bool)>,
) -> (Select, String) {
    let select = select.named("count(*)", "row_count");
    let Some((column, adds_up)) = measure else { return (select, "number of rows".into()) };
    let (function, word) = if adds_up { ("sum", "sum of") } else { ("avg", "average") };
    let name = &table.table.columns[column].name;
    (
        select
            .named(&format!("{function}({})", table.column(column)), &format!("{function}_{name}")),
        format!("{word} {name}"),
    )
}
