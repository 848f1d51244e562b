//! One event of OpenLineage, checked: a run's, a job's or a dataset's.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde_json::Value;

use super::facets::JobFacet;
use super::json::Part;
use super::names::{JobName, Kind};
use super::observed::Observed;
use super::runs::{RunState, Transition};
use crate::Invalid;
use crate::credentials::mask_message;
use crate::invalid::clip;

const RUN_ID_CHARACTERS: usize = 200;
const ERROR_CHARACTERS: usize = 2000;

/// What the catalog takes from one event.
#[derive(Debug, Clone)]
pub struct LineageEvent {
    /// Its job, or the dataset that it declares.
    pub job: JobName,
    pub(super) time: Timestamp,
    pub(super) run: Option<RunNews>,
    pub(super) facets: Vec<JobFacet>,
    pub(super) observed: Observed,
}

/// What an event says of its run.
#[derive(Debug, Clone)]
pub(super) struct RunNews {
    pub(super) id: String,
    pub(super) transition: Transition,
    pub(super) error: String,
}

impl LineageEvent {
    /// Refuses an event from the future, which would outrank all that its job sends later. A day is
    /// allowed for a wrong clock, or a local time with no offset.
    pub fn unless_after(self, now: Timestamp) -> Result<Self, Invalid> {
        if self.time.duration_since(now).as_hours() >= 24 {
            return Err(Invalid::new(format!(
                "eventTime: {} is over a day in the future",
                self.time
            )));
        }
        Ok(self)
    }

    /// Checks the parts of an event that the catalog uses. An error names the field.
    pub fn read(json: &Value) -> Result<Self, Invalid> {
        let event = Part::whole(json);
        let time = event_time(&event.required("eventTime")?)?;
        event.required("producer")?.text()?;
        // Only the keys that are present tell the three kinds apart.
        let run = event.optional("run")?;
        if let Some(dataset) = event.optional("dataset")?
            && run.is_none()
            && event.optional("job")?.is_none()
        {
            return Ok(Self {
                job: JobName::read(&dataset, Kind::DatasetDeclaration)?,
                time,
                run: None,
                facets: Vec::new(),
                observed: Observed::of_dataset(&dataset)?,
            });
        }
        let job = event.required("job")?;
        let name = JobName::read(&job, Kind::Job)?;
        if run.is_none() && event.optional("eventType")?.is_some() {
            event.required("run")?;
        }
        Ok(Self {
            time,
            run: run.as_ref().map(|run| RunNews::read(&event, run)).transpose()?,
            facets: JobFacet::all_of(&job, run.as_ref())?,
            observed: Observed::of_job(&event, &job, &name)?,
            job: name,
        })
    }

    /// The id of its run, if it has one.
    pub fn run_id(&self) -> Option<&str> {
        self.run.as_ref().map(|run| &*run.id)
    }

    /// When it happened.
    pub fn time(&self) -> Timestamp {
        self.time
    }

    /// Whether it has anything to keep. Most events of a dataset only give its schema.
    pub fn is_worth_keeping(&self) -> bool {
        self.job.kind == Kind::Job || !self.observed.datasets.is_empty()
    }
}

/// Many scripts send a time with no offset, which is read as UTC.
fn event_time(field: &Part<'_>) -> Result<Timestamp, Invalid> {
    let text = field.text()?;
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let time = text.parse().ok().or_else(|| in_utc().filter(|_| text.contains(':')));
    time.filter(|time: &Timestamp| time.as_second() >= 0).ok_or_else(|| {
        field.refusal(format!("`{}` is not a time such as 2030-01-31T09:00:00Z", clip(&text)))
    })
}

impl RunNews {
    fn read(event: &Part<'_>, run: &Part<'_>) -> Result<Self, Invalid> {
        const TYPES: [(&str, Transition); 6] = [
            ("START", Transition::Start),
            ("RUNNING", Transition::Progress),
            ("COMPLETE", Transition::End(RunState::Completed)),
            ("ABORT", Transition::End(RunState::Aborted)),
            ("FAIL", Transition::End(RunState::Failed)),
            ("OTHER", Transition::Other),
        ];
        let mut transition = Transition::Other;
        if let Some(field) = event.optional("eventType")? {
            let given = field.text()?;
            let Some((_, known)) = TYPES.iter().find(|(name, _)| *name == given) else {
                let names = TYPES.iter().map(|(name, _)| *name);
                return Err(Invalid::unknown("value", &given, names).within("eventType"));
            };
            transition = *known;
        }
        let error = run.facet("errorMessage")?;
        let error = error.map(|facet| facet.masked("message", ERROR_CHARACTERS, mask_message));
        Ok(Self {
            id: run.name("runId", RUN_ID_CHARACTERS)?,
            transition,
            error: error.transpose()?.unwrap_or_default(),
        })
    }
}
