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
mod statement;
mod table;
mod vet;
mod words;
mod writing;

pub use history::{History, Log};
pub use joins::{Namespace, Relation, Side};
pub use profile::{Profiler, Sample};
pub use prompt::{Prompt, Reply};
pub use sensitivity::{MarkedTables, Outputs};
pub use statement::{SourceTables, Statement, Summaries, UsedJoin};
pub use table::Table;
pub use tributary_sql::Dialect;
pub use writing::{Graph, Role, Writing, from_clause, summarize};
