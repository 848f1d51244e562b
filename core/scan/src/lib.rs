//! One run of insights: it reads a part of the catalog, collects evidence, has `tributary-insights`
//! work on that, and shows or publishes the results. It also finds the way between two tables.

mod asking;
mod joining;
mod layout;
mod logs;
mod path;
mod plan;
mod privacy;
mod publishing;
mod report;
mod run;
mod sampling;
mod source_tables;
mod statements;
mod unit;

pub use path::{JoinPath, join_path};
pub use plan::{
    Collector, LanguageModel, ModelPlan, Plan, Profiling, Progress, Sampling, Scope, Script, Stage,
};
pub use report::{Changes, ColumnReport, HistoryCounts, JoinReport, JoinSide, Report, TableReport};
pub use run::{heed_new_marks, refresh, scan};

type Result<T> = std::result::Result<T, tributary_catalog::Error>;
