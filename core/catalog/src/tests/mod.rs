//! Tests of the crate as a whole, and the notation that all its fixtures share.

mod damage;
mod migration;
pub(crate) mod notation;
