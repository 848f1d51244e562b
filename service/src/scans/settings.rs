//! What a scan is asked to do, and when.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tributary_catalog::{Found, Reader};
use tributary_model::{ColumnPath, EntryName, Invalid, Role, Selector, Target, limits};
use tributary_scan::{Profiling, Scope};

use super::results::schema;
use crate::error::{Error, Result};
use crate::names::{Labels, check_description};
use crate::schedule::Schedule;

const LIGHTWEIGHT_ROWS: u32 = 1000;
const DAY: Duration = Duration::from_hours(24);

/// All that its maker says of a scan.
#[derive(Clone, Serialize, Deserialize)]
pub struct ScanSettings {
    /// What people call it.
    pub display_name: String,
    /// What it is for.
    pub description: String,
    /// Its labels.
    pub labels: Labels,
    /// What it scans, as that was written. It never changes, but for a rename of its source.
    pub resource: String,
    /// When it runs.
    pub trigger: Trigger,
    /// What it works out.
    pub spec: ScanSpec,
}

/// When a scan runs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Trigger {
    /// When someone asks.
    OnDemand,
    /// At the times of this cron line.
    Cron(String),
    /// When it is made. It is deleted so long after its job ends; by default, a day.
    Once(Option<Duration>),
}

/// What a scan works out. Each kind of scan is one variant.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum ScanSpec {
    /// The statistics of a table's columns.
    Profile(ProfileSpec),
    /// Descriptions, queries and joins.
    Documentation(DocumentationSpec),
}

/// The settings of a profile.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ProfileSpec {
    /// Whether the profile is published in the catalog.
    pub publishes: bool,
    /// At most this share of the rows is read, unless it is 0.
    pub sampling_percent: f64,
    /// Only these columns, if any is named.
    pub include: Vec<String>,
    /// Never these columns.
    pub exclude: Vec<String>,
    /// How many rows are read.
    pub mode: Option<ProfileMode>,
}

/// How many rows a profile reads.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProfileMode {
    /// As many as the source's settings allow.
    Standard,
    /// At most 1,000.
    Lightweight,
}

/// The settings of a documentation scan.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DocumentationSpec {
    /// Whether its findings are published in the catalog.
    pub publishes: bool,
    /// What it writes; with none, all.
    pub parts: Vec<DocumentationPart>,
}

/// What a documentation scan can write.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DocumentationPart {
    /// Both of the others.
    All,
    /// The descriptions of tables and columns.
    Descriptions,
    /// Sample queries.
    Queries,
}

impl ScanSettings {
    pub(super) fn check(&self) -> Result<()> {
        check_description(&self.display_name)?;
        check_description(&self.description)?;
        limits::labels(&self.labels)?;
        if let ScanSpec::Profile(spec) = &self.spec
            && !(0.0..=100.0).contains(&spec.sampling_percent)
        {
            return Err(Error::invalid("`samplingPercent` is from 0 to 100"));
        }
        if self.trigger.time_to_live().is_some_and(|time| time > 365 * DAY) {
            return Err(Error::invalid("`ttlAfterScanCompletion` is up to 365 days"));
        }
        self.trigger.schedule().map(drop)
    }

    /// Refuses to change what a scan is of, its kind, and whether it runs once.
    pub(super) fn check_change_from(&self, old: &Self) -> Result<()> {
        if self.resource != old.resource {
            return Err(Error::invalid("a scan's `data` can't change"));
        }
        if std::mem::discriminant(&self.spec) != std::mem::discriminant(&old.spec) {
            return Err(Error::invalid("its spec is not of its `type`, which never changes"));
        }
        if self.trigger.is_once() != old.trigger.is_once() {
            return Err(Error::invalid("whether a scan is one-time can't change"));
        }
        Ok(())
    }

    /// Finds what it is of. A name in another of Google's services stands for its last parts.
    pub(super) fn find_target(&self, reader: &Reader) -> Result<Found> {
        let selector = match self.resource.strip_prefix("//").and_then(|rest| rest.split_once('/'))
        {
            None if self.resource.is_empty() => {
                return Err(Error::invalid("`data.resource` is required"));
            }
            None => self.resource.parse(),
            Some(("dataplex.googleapis.com", name)) => name.parse(),
            Some((_, path)) => Ok(Selector {
                target: Target::Dotted(
                    path.split('/').skip(3).step_by(2).map(Into::into).collect(),
                ),
                column: ColumnPath::default(),
            }),
        };
        match reader.resolve(&selector.map_err(|error| error.within("data.resource"))?)? {
            Found::Entry(_, column) if !column.is_entry() => Err(Error::invalid(
                "data.resource: a scan is of a table or a namespace, and not of a column",
            )),
            found => Ok(found),
        }
    }
}

impl Trigger {
    pub(super) fn is_once(&self) -> bool {
        matches!(self, Self::Once(_))
    }

    pub(super) fn schedule(&self) -> Result<Option<Schedule>> {
        let Self::Cron(line) = self else { return Ok(None) };
        Schedule::cron(line).map(Some).map_err(|why| Error::invalid(format!("cron: {why}")))
    }

    /// How long a one-time scan outlives its job.
    pub(super) fn time_to_live(&self) -> Option<Duration> {
        if let Self::Once(time) = self { Some(time.unwrap_or(DAY)) } else { None }
    }
}

impl ScanSpec {
    pub(super) fn publishes(&self) -> bool {
        match self {
            Self::Profile(spec) => spec.publishes,
            Self::Documentation(spec) => spec.publishes,
        }
    }

    pub(super) fn scope(&self) -> Scope {
        match self {
            Self::Profile(spec) => Scope::Profile(Profiling {
                include: spec.include.clone(),
                exclude: spec.exclude.clone(),
                percent: Some(spec.sampling_percent).filter(|percent| *percent > 0.0),
                rows: (spec.mode == Some(ProfileMode::Lightweight)).then_some(LIGHTWEIGHT_ROWS),
            }),
            Self::Documentation(DocumentationSpec { parts, .. }) => {
                let is_only = |part| !parts.is_empty() && parts.iter().all(|one| *one == part);
                if is_only(DocumentationPart::Descriptions) {
                    Scope::Descriptions
                } else if is_only(DocumentationPart::Queries) {
                    Scope::Queries
                } else {
                    Scope::Everything
                }
            }
        }
    }

    /// Refuses a target that this kind of scan can't be of. `None` is a whole source.
    pub(super) fn check_target(&self, reader: &Reader, entry: Option<&EntryName>) -> Result<()> {
        let role = match entry {
            Some(entry) => reader.types().entry(&reader.live_entry(entry)?.entry_type)?.role,
            None => None,
        };
        let why = match self {
            Self::Profile(_) if role != Some(Role::Table) => "a profile is of a table or a view",
            Self::Documentation(_) if entry.is_some() && role.is_none() => {
                "it is not a table, a view, a namespace or a source"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("data.resource: {why}")))
    }

    /// Refuses a column that the table lacks. A slip in `excludeFields`, or a column's new name,
    /// would show what it was to hide.
    pub(super) fn check_columns(&self, reader: &Reader, table: Option<&EntryName>) -> Result<()> {
        let (Self::Profile(spec), Some(table)) = (self, table) else { return Ok(()) };
        let entry = reader.live_entry(table)?;
        let schema = schema(&entry);
        let columns = schema.fields.iter().flatten().map(|field| &*field.name);
        let mut named = spec.include.iter().chain(&spec.exclude);
        match named.find(|name| columns.clone().all(|column| column != *name)) {
            Some(name) => {
                Err(Invalid::unknown("column", name, columns).within("dataProfileSpec").into())
            }
            None => Ok(()),
        }
    }
}
