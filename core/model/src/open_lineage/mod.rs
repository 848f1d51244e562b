//! OpenLineage: reading its events, and what a job's events add up to.

mod event;
mod facets;
mod graph;
mod job;
mod json;
mod names;
mod observed;
mod runs;
mod stored;

pub use event::LineageEvent;
pub use graph::{Dataset, DatasetRole, Flow, JobGraph};
pub use job::ObservedJob;
pub use names::JobName;
