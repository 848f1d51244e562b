//! The API under `/v1/`: one module for each kind of resource. Rules live in the catalog.

mod changes;
mod commands;
mod context;
pub(crate) mod curation;
mod definitions;
mod entries;
mod feeds;
mod filter;
mod glossaries;
mod iam;
mod jobs;
mod joins;
mod links;
mod lists;
mod locations;
mod mask;
mod names;
mod operations;
pub(crate) mod scans;
mod search;
pub(crate) mod sources;
mod wire;

use std::sync::Arc;

pub(crate) use changes::Cursor;
pub(crate) use joins::judge_join;
pub(crate) use names::{checked_id, with_system_project};
pub(crate) use scans::run_due as run_due_scans;

use crate::daemon::Daemon;
use crate::http::{Result, Routes, Table};

pub(crate) fn routes() -> Table {
    let modules = [
        entries::add,
        search::add,
        context::add,
        links::add,
        joins::add,
        curation::add,
        definitions::add,
        glossaries::add,
        jobs::add,
        feeds::add,
        changes::add,
        scans::add,
        sources::add,
        operations::add,
        locations::add,
        iam::add,
        commands::add,
    ];
    Routes::table(|routes| modules.iter().for_each(|add| add(routes)))
}

/// Ends the jobs that a daemon died in the middle of.
pub(crate) fn fail_abandoned(daemon: &Arc<Daemon>) -> Result<()> {
    jobs::fail_abandoned(daemon).and_then(|()| scans::fail_abandoned(daemon))
}
