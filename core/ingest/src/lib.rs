//! Reconciles a connector's stream with the catalog.
//!
//! A [`Run`] writes entries as they come and notes what it has seen in a temporary ledger. Only at
//! its end, and only if the connector succeeded, does it decide what is renamed or removed.

mod ending;
mod fate;
mod guard;
mod intake;
mod ledger;
mod push;
mod run;
mod tally;
mod views;
mod vocabulary;
mod writes;

pub use guard::Removals;
pub use push::Push;
pub use run::{Observer, Plan, Run};
