//! The API under `/v1/`: one module for each kind of resource, with its routes and its JSON.

mod changes;
mod commands;
mod context;
mod curation;
mod data_lineage;
mod definitions;
mod entries;
mod feeds;
mod filter;
mod glossaries;
mod iam;
mod jobs;
mod joins;
mod lineage;
mod links;
mod lists;
mod locations;
mod mask;
mod operations;
mod scans;
mod search;
mod sources;
mod wire;

pub(crate) use changes::Cursor;

use crate::commands::CommandRunner;
use crate::http::{Routes, Table};

pub(crate) fn routes(run_command: CommandRunner) -> Table {
    let modules = [
        entries::add,
        search::add,
        context::add,
        links::add,
        joins::add,
        data_lineage::add,
        lineage::add,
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
    ];
    Routes::table(|routes| {
        modules.iter().for_each(|add| add(routes));
        commands::add(routes, run_command);
    })
}
