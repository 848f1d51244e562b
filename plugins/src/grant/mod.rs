//! All that a source lets its connector reach and use.

pub(crate) mod database;
pub(crate) mod endpoint;
pub(crate) mod limits;
pub(crate) mod storage;
pub(crate) mod trial;
