//! Insights, as pure functions over what was collected: profiles, joins, descriptions and queries.
//!
//! A [`Table`] summarises an entry. A [`Namespace`] finds its tables' keys and infers their joins,
//! and a [`Graph`] writes of them once the joins are settled.

mod history;
mod joins;
mod periods;
mod profile;
mod prompt;
mod sensitivity;
mod sql;
mod table;
mod words;
mod writing;

pub use history::{History, Log, Statement, Summaries, UsedJoin};
pub use joins::{Namespace, Relation, Side};
pub use profile::{Profiler, Sample};
pub use prompt::{Prompt, Reply};
pub use sensitivity::{MarkedTables, Outputs};
pub use sql::{Dialect, TableIndex, split_script};
pub use table::Table;
pub use writing::{Graph, Role, Writing, from_clause, summarize};
