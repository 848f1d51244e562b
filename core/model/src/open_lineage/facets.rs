//! The facets that describe a job.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::json::Part;
use super::names::{JobName, Kind};
use crate::credentials::{mask_sql, mask_text};
use crate::limits::{DESCRIPTION_CHARACTERS, LABEL_CHARACTERS, LABELS};
use crate::{Invalid, dotted};

const SQL_CHARACTERS: usize = 200_000;
const URL_CHARACTERS: usize = 2000;
const OWNERS: usize = 100;

/// A facet of a job. It replaces the one of its kind that an earlier event gave.
#[derive(Debug, Clone)]
pub(super) enum JobFacet {
    Documentation(String),
    Ownership(Vec<Contact>),
    Tags(BTreeMap<String, String>),
    Sql(JobQuery),
    SourceCodeLocation(String),
    JobType {
        integration: String,
        job_type: String,
        processing_type: String,
    },
    /// The dotted name of the job whose run started this one's.
    Parent(String),
}

/// An item of the `contacts` aspect.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Contact {
    role: String,
    id: String,
}

/// The `job-query` aspect.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct JobQuery {
    pub(super) sql: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    dialect: String,
}

impl JobFacet {
    /// Those that an event has.
    pub(super) fn all_of(job: &Part<'_>, run: Option<&Part<'_>>) -> Result<Vec<Self>, Invalid> {
        let mut all = Vec::new();
        if let Some(facet) = job.facet("documentation")? {
            let text = facet.masked("description", DESCRIPTION_CHARACTERS, mask_text)?;
            all.push(Self::Documentation(text));
        }
        if let Some(facet) = job.facet("ownership")? {
            let contact =
                |owner: &Part<'_>| Ok(Contact { role: "owner".into(), id: label(owner, "name")? });
            let owners = facet.items("owners")?;
            let contacts = owners.iter().take(OWNERS).map(contact);
            all.push(Self::Ownership(contacts.collect::<Result<_, Invalid>>()?));
        }
        if let Some(facet) = job.facet("tags")? {
            let pair = |tag: &Part<'_>| Ok((label(tag, "key")?, label(tag, "value")?));
            let tags = facet.items("tags")?;
            all.push(Self::Tags(
                tags.iter().take(LABELS).map(pair).collect::<Result<_, Invalid>>()?,
            ));
        }
        if let Some(facet) = job.facet("sql")? {
            let sql = facet.masked("query", SQL_CHARACTERS, mask_sql)?;
            all.push(Self::Sql(JobQuery { sql, dialect: label(&facet, "dialect")? }));
        }
        if let Some(facet) = job.facet("sourceCodeLocation")? {
            all.push(Self::SourceCodeLocation(facet.masked("url", URL_CHARACTERS, mask_text)?));
        }
        if let Some(facet) = job.facet("jobType")? {
            all.push(Self::JobType {
                integration: label(&facet, "integration")?,
                job_type: label(&facet, "jobType")?,
                processing_type: label(&facet, "processingType")?,
            });
        }
        if let Some(run) = run
            && let Some(facet) = run.facet("parent")?
            && let Some(parent) = facet.optional("job")?
        {
            let JobName { namespace, name, .. } = JobName::read(&parent, Kind::Job)?;
            all.push(Self::Parent(dotted::join([namespace, name])));
        }
        Ok(all)
    }

    /// OpenLineage's name for its kind.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Documentation(_) => "documentation",
            Self::Ownership(_) => "ownership",
            Self::Tags(_) => "tags",
            Self::Sql(_) => "sql",
            Self::SourceCodeLocation(_) => "sourceCodeLocation",
            Self::JobType { .. } => "jobType",
            Self::Parent(_) => "parent",
        }
    }
}

fn label(part: &Part<'_>, key: &str) -> Result<String, Invalid> {
    part.masked(key, LABEL_CHARACTERS, mask_text)
}
