//! Inferring joins: find each table's keys, score what each column may refer to, and then decide
//! across the namespace.

mod candidates;
mod composite;
mod directory;
mod evidence;
mod keys;
mod naming;
mod overlap;
mod simple;

use foldhash::{HashMap, HashSet};
use tributary_model::InferenceSource;

use candidates::Cue;
use directory::Directory;
pub(crate) use keys::{Basis, Shape};
use naming::TableName;
pub(crate) use naming::looks_like_key;
use overlap::Overlap;
use simple::{Precedents, precedent};

use crate::{Table, words};

/// A join that scores less is not reported.
const THRESHOLD: f64 = 0.5;
/// Two tables that score closer than this can't be told apart, and neither is reported.
const TIE: f64 = 0.004;
/// A rejected join still rules out those that score this much less.
const RUNNER_UP: f64 = 0.12;

/// Some columns of a table, both by their places.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Side {
    /// The table.
    pub table: usize,
    /// The columns.
    pub columns: Vec<usize>,
}

/// A join between two tables of a [`Namespace`].
#[derive(Debug, Clone)]
pub struct Relation {
    /// The side that refers.
    pub source: Side,
    /// The side with the key.
    pub target: Side,
    /// How it is known.
    pub known: InferenceSource,
    /// From 0 to 1.
    pub confidence: f64,
    /// Why, in sentences.
    pub evidence: Vec<String>,
}

/// A column of a table.
type Place = (usize, usize);

fn pairs(source: &Side, target: &Side) -> Vec<[Place; 2]> {
    let pair = |(a, b): (&usize, &usize)| {
        let (a, b) = ((source.table, *a), (target.table, *b));
        [a.min(b), a.max(b)]
    };
    let mut pairs: Vec<_> = source.columns.iter().zip(&target.columns).map(pair).collect();
    pairs.sort_unstable();
    pairs
}

/// Tables that are studied together, with their likely keys.
pub struct Namespace<'a> {
    pub(crate) tables: &'a [Table],
    pub(crate) shapes: Vec<Shape>,
    /// The tables after so many are outside it, and only the ends of joins that are known.
    inside: usize,
}

#[derive(Debug, Clone)]
struct Candidate {
    source: Side,
    target: Side,
    score: f64,
    cue: Cue,
    overlap: Overlap,
    /// Which of the source's columns points to the target, if one does.
    anchor: Option<usize>,
}

struct Inference<'a> {
    tables: &'a [Table],
    shapes: &'a [Shape],
    directory: Directory<'a>,
    bare_references: bool,
    rejected: HashSet<Vec<[Place; 2]>>,
    /// The joins that are known, by each column of their source sides.
    known: HashMap<Place, Vec<&'a Relation>>,
    /// What single columns have been found to refer to, so far.
    targets: HashMap<Place, Place>,
    referring: HashSet<Place>,
    referred: HashSet<Place>,
}

impl<'a> Namespace<'a> {
    /// Finds the keys of `tables`, of which the first `inside` are the namespace's own.
    pub fn new(tables: &'a [Table], inside: usize) -> Self {
        let names: Vec<Vec<String>> =
            tables.iter().map(|table| words::split(table.leaf())).collect();
        let mut members: HashMap<&[String], (usize, Vec<&Vec<String>>)> = HashMap::default();
        for (table, name) in tables.iter().zip(&names) {
            let next = members.len();
            members.entry(table.namespace()).or_insert((next, Vec::new())).1.push(name);
        }
        let namespaces: HashMap<_, _> = members
            .iter()
            .map(|(path, (number, names))| (*path, (*number, shared_start(names))))
            .collect();
        let read = |(table, words): (&Table, &Vec<String>)| {
            let (number, shared) = namespaces[table.namespace()];
            (number, TableName::read(words.clone(), shared, &table.columns))
        };
        let names: Vec<(usize, TableName)> = tables.iter().zip(&names).map(read).collect();
        let taken: HashSet<(usize, String)> = names
            .iter()
            .map(|(number, name)| (*number, words::numberless(&name.core.concat())))
            .collect();
        let shape = |(table, (number, name)): (&Table, (usize, TableName))| {
            Shape::of(table, name, number, &|words| {
                taken.contains(&(number, words::numberless(&words.concat())))
            })
        };
        Self { tables, shapes: tables.iter().zip(names).map(shape).collect(), inside }
    }

    /// Infers joins. Where a column has one in `known`, it gets no other; nor is any in `rejected` found.
    pub fn infer(&self, known: &[Relation], rejected: &[[Side; 2]]) -> Vec<Relation> {
        let tables = &self.tables[..self.inside];
        let shapes = &self.shapes[..self.inside];
        let mut inference = Inference {
            tables,
            shapes,
            directory: Directory::new(tables, shapes),
            bare_references: false,
            rejected: rejected.iter().map(|[a, b]| pairs(a, b)).collect(),
            known: HashMap::default(),
            targets: HashMap::default(),
            referring: HashSet::default(),
            referred: HashSet::default(),
        };
        let settles = |one: &&Relation| {
            let Side { table, columns } = &one.target;
            one.known != InferenceSource::QueryHistory
                || self.shapes[*table].is_key(columns, &self.tables[*table])
        };
        for one in known.iter().filter(settles) {
            for column in &one.source.columns {
                inference.known.entry((one.source.table, *column)).or_default().push(one);
            }
        }
        inference.bare_references = inference.has_bare_references();
        let found = inference.decide();
        found.into_iter().map(|one| inference.explained(one)).collect()
    }
}

/// A word that most of these names start with, such as `wp`, unless it is itself a table's name.
fn shared_start<'a>(names: &[&'a Vec<String>]) -> Option<&'a str> {
    let mut starts: Vec<&str> =
        names.iter().filter(|name| name.len() > 1).map(|name| name[0].as_str()).collect();
    starts.sort_unstable();
    let most = starts
        .chunk_by(|a, b| a == b)
        .find(|run| run.len() > 2 && run.len() * 3 >= names.len() * 2)?[0];
    let is_table = |name: &&Vec<String>| words::same(name, &[most.into()]);
    (!names.iter().any(is_table)).then_some(most)
}

impl Inference<'_> {
    fn decide(&mut self) -> Vec<Candidate> {
        let columns = (0..self.tables.len()).flat_map(|table| {
            (0..self.tables[table].columns.len()).map(move |column| (table, column))
        });
        let columns: Vec<Place> =
            columns.filter(|(table, column)| self.can_refer(*table, *column)).collect();
        let mut simple: Vec<_> = columns
            .iter()
            .filter_map(|(table, column)| self.best(self.by_name(*table, *column)))
            .collect();
        self.note(&simple);
        let mut composite: Vec<_> =
            (0..self.tables.len()).flat_map(|table| self.best_composites(table)).collect();
        self.referring.extend(
            composite
                .iter()
                .filter_map(|one| Some((one.source.table, one.source.columns[one.anchor?]))),
        );
        let precedents = self.precedents(&columns);
        let unexplained = columns.iter().filter(|place| !self.referring.contains(place));
        simple.extend(unexplained.filter_map(|(table, column)| {
            self.best(self.by_other_signs(*table, *column, &precedents))
        }));

        // A composite key's parts are not also references of their own, nor is a key that only others extend.
        let inherited: HashSet<Place> = composite
            .iter()
            .filter(|one| one.anchor.is_some())
            .flat_map(|one| one.source.columns.iter().map(|column| (one.source.table, *column)))
            .collect();
        composite.retain(|one| {
            one.anchor.is_some()
                || !one
                    .target
                    .columns
                    .iter()
                    .all(|column| inherited.contains(&(one.target.table, *column)))
        });
        let implied: HashSet<Place> =
            composite.iter().flat_map(|one| self.implied_by(one)).collect();
        simple.retain(|one| !implied.contains(&(one.source.table, one.source.columns[0])));
        simple.append(&mut composite);
        simple.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.source.cmp(&b.source)));
        let mut seen = HashSet::default();
        simple.retain(|one| seen.insert(pairs(&one.source, &one.target)));
        simple
    }

    fn note(&mut self, found: &[Candidate]) {
        let known = self.known.values().flatten().map(|one| (&one.source, &one.target));
        let mut all: Vec<_> =
            found.iter().map(|one| (&one.source, &one.target)).chain(known).collect();
        all.retain(|(source, target)| {
            source.columns.len() == 1 && source.table.max(target.table) < self.tables.len()
        });
        all.sort_unstable();
        for (source, target) in all {
            let source = (source.table, source.columns[0]);
            let target = (target.table, target.columns[0]);
            self.targets.insert(source, target);
            self.referring.insert(source);
            self.referred.insert(target);
        }
    }

    /// A name has a precedent if a fair share of the columns that have it join one key, and none another.
    fn precedents(&self, columns: &[Place]) -> Precedents {
        let mut named = HashMap::<String, (usize, Vec<Place>)>::default();
        for place @ (table, column) in columns {
            let (count, keys) =
                named.entry(precedent(&self.shapes[*table].columns[*column])).or_default();
            *count += 1;
            keys.extend(self.targets.get(place).filter(|key| key.0 != *table));
        }
        let settled = |(name, (count, keys)): (String, (usize, Vec<Place>))| {
            let key = *keys.first().filter(|first| keys.iter().all(|key| key == *first))?;
            (!name.is_empty() && keys.len() * 5 >= count).then_some((name, key))
        };
        named.into_iter().filter_map(settled).collect()
    }

    /// The one target of a column, if one stands out.
    fn best(&self, mut candidates: Vec<Candidate>) -> Option<Candidate> {
        let is_rejected = |one: &Candidate| {
            !self.rejected.is_empty() && self.rejected.contains(&pairs(&one.source, &one.target))
        };
        let floor = candidates
            .iter()
            .filter(|one| is_rejected(one))
            .map(|one| one.score - RUNNER_UP)
            .fold(THRESHOLD, f64::max);
        candidates.retain(|one| one.score >= floor && !is_rejected(one) && self.agrees(one));
        // Values raise all good candidates towards 1, so kinship counts for as much as is left.
        let rank = |one: &Candidate| {
            let sureness = if one.overlap.is_telling() { 0.4 } else { 1.0 };
            one.score + sureness * self.namer().kinship(one.source.table, one.target.table)
        };
        let mut ranked: Vec<_> = candidates.into_iter().map(|one| (rank(&one), one)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut ranked = ranked.into_iter();
        let (top, best) = ranked.next()?;
        let rival = ranked.find(|(_, other)| other.target.table != best.target.table);
        rival.is_none_or(|(second, _)| top - second > TIE).then_some(best)
    }

    /// Whether it is the known join of the column that points, if that has any.
    fn agrees(&self, one: &Candidate) -> bool {
        let known =
            one.anchor.and_then(|at| self.known.get(&(one.source.table, one.source.columns[at])));
        known.is_none_or(|known| {
            known
                .iter()
                .any(|other| pairs(&other.source, &other.target) == pairs(&one.source, &one.target))
        })
    }

    /// One for each column that points, less those whose columns a wider one has too.
    fn best_composites(&self, table: usize) -> Vec<Candidate> {
        let mut all = self.composites(table);
        let group = |one: &Candidate| match one.anchor {
            Some(at) => vec![one.source.columns[at]],
            None => Vec::from_iter(std::collections::BTreeSet::from_iter(
                one.source.columns.iter().copied(),
            )),
        };
        all.sort_by_cached_key(group);
        let mut chosen: Vec<_> = all
            .chunk_by(|a, b| group(a) == group(b))
            .filter_map(|rivals| self.best(rivals.to_vec()))
            .collect();
        let has_simple_target = |one: &Candidate| {
            one.anchor.is_some_and(|at| self.referring.contains(&(table, one.source.columns[at])))
        };
        chosen.retain(|one| !has_simple_target(one));
        let pointed_to: Vec<usize> =
            chosen.iter().filter(|one| one.anchor.is_some()).map(|one| one.target.table).collect();
        chosen.retain(|one| one.anchor.is_some() || !pointed_to.contains(&one.target.table));
        let covers = |wider: &Candidate, one: &Candidate| {
            (wider.source.columns.len(), wider.anchor.is_some())
                > (one.source.columns.len(), one.anchor.is_some())
                && (wider.anchor.is_some() || one.anchor.is_none())
                && one.source.columns.iter().all(|column| wider.source.columns.contains(column))
        };
        chosen
            .iter()
            .filter(|one| !chosen.iter().any(|wider| covers(wider, one)))
            .cloned()
            .collect()
    }

    /// The columns whose own joins follow from a composite one.
    fn implied_by(&self, one: &Candidate) -> Vec<Place> {
        let (table, target) = (one.source.table, one.target.table);
        let only_pairs =
            one.target.columns.iter().all(|part| self.targets.contains_key(&(target, *part)));
        let nulls = |column: &usize| {
            self.tables[table].columns[*column]
                .sample
                .as_ref()
                .and_then(|sample| sample.nullness)
                .unwrap_or(0.0)
        };
        // A row whose other parts are null is joined by this part alone.
        let most_nulls = one.source.columns.iter().map(nulls).fold(0.0, f64::max);
        let follows = |(column, part): &(&usize, &usize)| {
            !only_pairs
                && table != target
                && nulls(column) >= most_nulls
                && self.targets.get(&(table, **column)) == self.targets.get(&(target, **part))
        };
        one.source
            .columns
            .iter()
            .zip(&one.target.columns)
            .filter(follows)
            .map(|(column, _)| (table, *column))
            .collect()
    }
}
