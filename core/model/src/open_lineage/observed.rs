//! What one event says of its datasets, and of which feeds which.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::DatasetRole::{self, Declared, Input, Output};
use super::graph::{MOST_FLOWS, too_large};
use super::json::Part;
use super::names::{JobName, Kind, dataset_address, job_address, symlink_address};
use crate::credentials::mask_sql;
use crate::invalid::clip_to;
use crate::limits::NAME_CHARACTERS;
use crate::{Address, ColumnEdge, ColumnPath, EdgeKind, Invalid};

/// The datasets of one event.
#[derive(Debug, Clone, Default)]
pub(super) struct Observed {
    /// Each dataset, and whether a facet says what it feeds or what feeds it.
    pub(super) datasets: BTreeMap<(DatasetRole, Address), Mention>,
    pub(super) symlinks: BTreeMap<Address, BTreeSet<Address>>,
    /// Each input and output of which a facet says that the one feeds the other, with their columns.
    pub(super) stated: BTreeMap<(Address, Address), BTreeSet<ColumnEdge>>,
    /// The outputs whose columns a facet speaks of, even if it gives none.
    pub(super) with_columns: BTreeSet<Address>,
    /// Whether the job has a `lineage` facet, which leaves nothing to be assumed.
    pub(super) is_explicit: bool,
}

/// How an event names a dataset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mention {
    /// It is only among the inputs or the outputs.
    Listed,
    /// A facet says what it feeds, or what feeds it.
    Explained,
}

/// One end of a flow in a `lineage` facet.
enum Party {
    /// A dataset, or another job.
    Other(Address),
    OwnJob,
}

/// Reads the facets of one event into an [`Observed`].
struct FacetReader<'a> {
    job: &'a JobName,
    observed: Observed,
    /// For each symlink, the dataset that has it.
    main_names: BTreeMap<Address, Address>,
    /// The datasets that a `lineage` facet says flow into the job itself, and out of it.
    into_job: BTreeSet<Address>,
    out_of_job: BTreeSet<Address>,
    /// Whether any output has a `lineage` facet of its own.
    has_exact_output: bool,
}

impl Observed {
    pub(super) fn of_job(
        event: &Part<'_>,
        job: &Part<'_>,
        name: &JobName,
    ) -> Result<Self, Invalid> {
        let mut reader = FacetReader::new(name);
        for input in event.items("inputs")? {
            reader.list(Input, &input)?;
        }
        let mut outputs = Vec::new();
        for output in event.items("outputs")? {
            outputs.push((reader.list(Output, &output)?, output));
        }
        if let Some(facet) = job.facet("lineage")? {
            for entry in facet.items("entries")? {
                reader.observed.is_explicit = true;
                let target = reader.party(&entry)?;
                reader.lineage(&target, &entry)?;
            }
        }
        // The job's `lineage` facet wins over its outputs' facets.
        outputs.retain(|(address, _)| !reader.observed.with_columns.contains(address));
        for (address, output) in outputs {
            reader.output_facets(address, &output)?;
        }
        reader.finish()
    }

    pub(super) fn of_dataset(dataset: &Part<'_>) -> Result<Self, Invalid> {
        let name = JobName::read(dataset, Kind::DatasetDeclaration)?;
        let mut reader = FacetReader::new(&name);
        let address = reader.list(Declared, dataset)?;
        reader.output_facets(address.clone(), dataset)?;
        let mut observed = reader.finish()?;
        let is_output = observed.datasets.contains_key(&(Output, address.clone()));
        if is_output || observed.symlinks.is_empty() {
            observed.datasets.remove(&(Declared, address));
        }
        Ok(observed)
    }

    /// The datasets that it has in a role.
    pub(super) fn all(&self, role: DatasetRole) -> impl Iterator<Item = &Address> {
        self.datasets.keys().filter(move |(own, _)| *own == role).map(|(_, address)| address)
    }
}

impl<'a> FacetReader<'a> {
    fn new(job: &'a JobName) -> Self {
        Self {
            job,
            observed: Observed::default(),
            main_names: BTreeMap::new(),
            into_job: BTreeSet::new(),
            out_of_job: BTreeSet::new(),
            has_exact_output: false,
        }
    }

    fn finish(mut self) -> Result<Observed, Invalid> {
        if self.observed.stated.len() + self.into_job.len() * self.out_of_job.len() > MOST_FLOWS {
            return Err(too_large());
        }
        // An output's `lineage` facet names all that feeds it, so no other input of the event does.
        if self.has_exact_output {
            for input in Vec::from_iter(self.observed.all(Input).cloned()) {
                self.explain(Input, &input);
            }
        }
        for input in std::mem::take(&mut self.into_job) {
            self.explain(Input, &input);
            for output in self.out_of_job.clone() {
                self.state(&input, &output, None);
            }
        }
        Ok(self.observed)
    }

    /// Takes one of the event's own datasets, with its symlinks.
    fn list(&mut self, role: DatasetRole, dataset: &Part<'_>) -> Result<Address, Invalid> {
        let address = dataset_address(dataset)?;
        self.observed.datasets.entry((role, address.clone())).or_insert(Mention::Listed);
        let Some(facet) = dataset.facet("symlinks")? else { return Ok(address) };
        for identifier in facet.items("identifiers")? {
            // A symlink with a blank part names nothing, and is no reason to lose the event.
            let namespace = identifier.required("namespace")?.text()?;
            let name = identifier.required("name")?.text()?;
            if namespace.trim().is_empty() || name.trim().is_empty() {
                continue;
            }
            let symlink = symlink_address(&identifier)?;
            if symlink != address {
                self.main_names.insert(symlink.clone(), address.clone());
                self.observed.symlinks.entry(address.clone()).or_default().insert(symlink);
            }
        }
        Ok(address)
    }

    /// A facet may name a dataset by one of its symlinks.
    fn dataset(&self, named: &Part<'_>) -> Result<Address, Invalid> {
        let address = dataset_address(named)?;
        let is_main = |role| self.observed.datasets.contains_key(&(role, address.clone()));
        let main = self.main_names.get(&address).filter(|_| !is_main(Input) && !is_main(Output));
        Ok(main.cloned().unwrap_or(address))
    }

    fn party(&self, named: &Part<'_>) -> Result<Party, Invalid> {
        let kind = named.required("type")?;
        match &*kind.text()? {
            "DATASET" => self.dataset(named).map(Party::Other),
            "JOB" if named.optional("name")?.is_none() => Ok(Party::OwnJob),
            "JOB" if JobName::read(named, Kind::Job)? == *self.job => Ok(Party::OwnJob),
            "JOB" => job_address(named).map(Party::Other),
            _ => Err(kind.refusal("expected DATASET or JOB")),
        }
    }

    fn explain(&mut self, role: DatasetRole, address: &Address) {
        self.observed.datasets.insert((role, address.clone()), Mention::Explained);
    }

    fn state(&mut self, input: &Address, output: &Address, column: Option<ColumnEdge>) {
        self.explain(Input, input);
        self.explain(Output, output);
        self.observed.stated.entry((input.clone(), output.clone())).or_default().extend(column);
    }

    fn output_facets(&mut self, output: Address, dataset: &Part<'_>) -> Result<(), Invalid> {
        if let Some(facet) = dataset.facet("lineage")? {
            self.has_exact_output = true;
            return self.lineage(&Party::Other(output), &facet);
        }
        let Some(facet) = dataset.facet("columnLineage")? else { return Ok(()) };
        for (name, field) in facet.members("fields")? {
            let is_identity = field.text_of("transformationType")? == "IDENTITY";
            let usual = if is_identity { EdgeKind::Copy } else { EdgeKind::Transform };
            for source in field.items("inputFields")? {
                self.columns(&self.dataset(&source)?, &source, &output, name, usual)?;
            }
        }
        for source in facet.items("dataset")? {
            self.columns(&self.dataset(&source)?, &source, &output, "", EdgeKind::Indirect)?;
        }
        self.observed.with_columns.insert(output);
        Ok(())
    }

    /// Takes the `inputs` and the `fields` of a dataset's `lineage` facet, or of an entry in a job's.
    fn lineage(&mut self, target: &Party, entry: &Part<'_>) -> Result<(), Invalid> {
        let mut sources = Vec::from_iter(entry.items("inputs")?.into_iter().map(|it| ("", it)));
        for (name, field) in entry.members("fields")? {
            sources.extend(field.items("inputs")?.into_iter().map(|source| (name, source)));
        }
        if let Party::Other(output) = target {
            self.explain(Output, output);
            self.observed.with_columns.insert(output.clone());
        }
        for (column, source) in sources {
            match (self.party(&source)?, target) {
                (Party::Other(input), Party::Other(output)) => {
                    self.state(&input, output, None);
                    if source.optional("field")?.is_some() {
                        self.columns(&input, &source, output, column, EdgeKind::Transform)?;
                    }
                }
                (Party::Other(input), Party::OwnJob) => _ = self.into_job.insert(input),
                (Party::OwnJob, Party::Other(output)) => _ = self.out_of_job.insert(output.clone()),
                (Party::OwnJob, Party::OwnJob) => {}
            }
        }
        Ok(())
    }

    /// Takes the edges from the `field` of `source` to a column or, with no column, to all rows.
    /// `usual` is their kind if no transformation is given.
    fn columns(
        &mut self,
        input: &Address,
        source: &Part<'_>,
        output: &Address,
        column: &str,
        usual: EdgeKind,
    ) -> Result<(), Invalid> {
        let field = source.required("field")?.text()?;
        let transformations = source.items("transformations")?;
        let mut kinds = transformations.iter().map(kind_of).collect::<Result<Vec<_>, _>>()?;
        if kinds.is_empty() {
            kinds.push(usual);
        }
        // The steps of one derivation make one edge, which is a copy only if each step is.
        let direct = [EdgeKind::Aggregate, EdgeKind::Transform, EdgeKind::Copy];
        let direct = direct.into_iter().find(|kind| kinds.contains(kind) && !column.is_empty());
        let edge =
            |to, kind| ColumnEdge { from: column_path(&field), to, kind, hides_values: false };
        if direct.is_none() || kinds.contains(&EdgeKind::Indirect) {
            self.state(input, output, Some(edge(ColumnPath::default(), EdgeKind::Indirect)));
        }
        if let Some(kind) = direct {
            self.state(input, output, Some(edge(column_path(column), kind)));
        }
        Ok(())
    }
}

/// A column that has no alias may be named by its SQL, and that is masked as in a schema.
fn column_path(name: &str) -> ColumnPath {
    let mut name = clip_to(name, NAME_CHARACTERS);
    mask_sql(&mut name);
    ColumnPath::of([name])
}

fn kind_of(transformation: &Part<'_>) -> Result<EdgeKind, Invalid> {
    let kind = transformation.required("type")?.text()?.to_ascii_uppercase();
    let subtype = transformation.text_of("subtype")?.to_ascii_uppercase();
    Ok(match (&*kind, &*subtype) {
        ("INDIRECT", _) => EdgeKind::Indirect,
        (_, "IDENTITY") if !transformation.is_true("masking") => EdgeKind::Copy,
        (_, "AGGREGATION") => EdgeKind::Aggregate,
        _ => EdgeKind::Transform,
    })
}
