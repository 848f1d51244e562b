//! Reading SQL, and the dialects in which it is read and written.

mod dialect;
mod index;
mod resolve;
mod scope;
mod script;
mod vet;

pub use dialect::Dialect;
pub use index::TableIndex;
pub(crate) use resolve::{Resolved, Resolver};
pub use script::split_script;
pub(crate) use script::{parse, words_in};
pub(crate) use vet::vetted;
