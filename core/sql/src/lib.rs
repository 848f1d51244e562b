//! Reading SQL. One walk of a statement gives its tables, its joins and its column lineage.
//!
//! The caller says which tables exist through [`Tables`], and knows each by a number of its own.
//! [`analyze`] reads one statement, and a [`StatementSequence`] reads several that pass data to each other
//! through temporary tables. Nothing is guessed: what can't be followed is a [`Gap`].
//!
//! | Module | Its job |
//! |---|---|
//! | `dialect`, `name`, `shape`, `index` | Dialects, and the tables that names are resolved against |
//! | `parse` | From text to a tree, within limits, for the SQL that servers really store |
//! | `value`, `lineage`, `analysis` | What a column is made from, and the results |
//! | `resolve` | The walk |
//! | `script` | Carrying lineage from one statement to the next |
//! | `vet` | Checking that a query from an untrusted writer only reads |

mod analysis;
mod dialect;
mod index;
mod lineage;
mod name;
mod parse;
mod resolve;
mod script;
mod shape;
#[cfg(test)]
mod tests;
mod value;
mod vet;

pub use analysis::{Analysis, Gap, JoinedColumns, StatementLimit, TableWrite};
pub use dialect::{Dialect, GENERATED_ALIASES};
pub use index::TableIndex;
pub use lineage::{Binding, Inflow, InflowEdge, QueryLineage};
pub use name::TableName;
pub use parse::{split_script, without_values, words_in};
pub use script::{StatementSequence, analyze, analyze_unordered};
pub use shape::{TableColumn, TableShape, Tables};
pub use value::Derivation;
pub use vet::harmless_select;
