//! What a run is to do, and the outside things that it may ask.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tributary_insights::{Dialect, Prompt, Table};
use tributary_model::{Cancel, Filter, LoggedStatement, SampleSink};

/// What a run is to do.
pub struct Plan<'a> {
    /// On whose behalf the results are published. Without one, they are only shown.
    pub publisher: Option<String>,
    /// The dialect of queries, where the tables' system does not decide it.
    pub dialect: Option<Dialect>,
    /// Reads from the source. Without one, a run works from what is stored.
    pub collector: Option<&'a dyn Collector>,
    /// How the source is sampled, if it is.
    pub sampling: Option<Sampling>,
    /// Whether sampling was turned off explicitly, so that stored samples are deleted.
    pub drops_samples: bool,
    /// Whether the source's server is asked for its history.
    pub server_history: bool,
    /// The user's file of SQL, or why it can't be read.
    pub history_file: Option<Result<Script, String>>,
    /// How long a statement counts after it last ran.
    pub retention: Duration,
    /// The language model, if there is one.
    pub model: Option<ModelPlan<'a>>,
    /// What to work out.
    pub scope: Scope,
    /// Is told of each step.
    pub progress: Progress,
    /// Stops the run between two steps. What it has published by then stays.
    pub cancel: Cancel,
}

/// Takes a stage, how many of its steps are done, and of how many.
pub type Progress = Arc<dyn Fn(Stage, usize, usize) + Send + Sync>;

/// What a run works out.
#[derive(Debug, Clone, PartialEq)]
pub enum Scope {
    /// All that it can.
    Everything,
    /// All but queries.
    Descriptions,
    /// All but descriptions.
    Queries,
    /// A table's profile, and which of its columns are personal.
    Profile(Profiling),
}

/// How a profile is narrowed.
#[derive(Debug, Clone, PartialEq)]
pub struct Profiling {
    /// Only these columns, if any is named.
    pub include: Vec<String>,
    /// Never these.
    pub exclude: Vec<String>,
    /// At most this share of the rows, where their number is known.
    pub percent: Option<f64>,
    /// At most so many rows.
    pub rows: Option<u32>,
}

impl Scope {
    /// Whether descriptions are part of it.
    pub fn has_descriptions(&self) -> bool {
        matches!(self, Self::Everything | Self::Descriptions)
    }

    /// Whether queries are.
    pub fn has_queries(&self) -> bool {
        matches!(self, Self::Everything | Self::Queries)
    }

    pub(crate) fn profiling(&self) -> Option<&Profiling> {
        if let Self::Profile(profiling) = self { Some(profiling) } else { None }
    }

    /// A table's `data-profile`, with the columns that are wanted.
    pub(crate) fn profile(&self, table: &Table) -> Option<Value> {
        let mut profile = table.profile()?;
        if let Some((Profiling { include, exclude, .. }, fields)) =
            self.profiling().zip(profile["fields"].as_object_mut())
        {
            fields.retain(|name, _| {
                (include.is_empty() || include.contains(name)) && !exclude.contains(name)
            });
        }
        Some(profile)
    }
}

impl Plan<'_> {
    /// Fails if the run was asked to stop.
    pub(crate) fn check_cancelled(&self) -> crate::Result<()> {
        if self.cancel.is_asked() { Err(tributary_catalog::Error::Cancelled) } else { Ok(()) }
    }
}

/// How a source is sampled.
pub struct Sampling {
    /// The most rows of a table. With 0, only statistics are read.
    pub rows: u32,
    /// Whether views and foreign tables are read too.
    pub views: bool,
    /// The source's filter, which may be narrower than at its last sync.
    pub filter: Filter,
    /// Whether the user asked for it, so that a failure leaves the run done in part.
    pub is_asked_for: bool,
}

/// A file of SQL.
pub struct Script {
    /// What to call it in a warning.
    pub name: String,
    /// Its text.
    pub text: String,
}

/// A language model, and what it may be told.
pub struct ModelPlan<'a> {
    /// The client that asks it.
    pub model: &'a dyn LanguageModel,
    /// Its name, unless it can't be asked. Stored replies of another model are not reused.
    pub name: Option<String>,
    /// Whether it may see columns' commonest values.
    pub values: bool,
    /// How many questions it is asked at once.
    pub concurrency: usize,
}

/// The slow stages of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Reading tables' values.
    Sampling,
    /// Writing descriptions and queries.
    Writing,
}

/// Reads samples and history from a source.
pub trait Collector {
    /// Gives `sink` the tables that it asks for, and lets go of it.
    fn sample(&self, sink: Arc<Mutex<dyn SampleSink>>) -> Result<(), String>;
    /// The statements that the server has run.
    fn history(&self) -> Result<Vec<LoggedStatement>, String>;
}

/// A client of a language model.
pub trait LanguageModel: Sync {
    /// Its reply, unchecked.
    fn ask(&self, prompt: &Prompt) -> Result<String, String>;
}
