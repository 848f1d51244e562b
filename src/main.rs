//! The `tributary` command, which is the door for a terminal. It parses arguments, calls the
//! service, and renders the result.

mod authoring;
mod cli;
mod commands;
mod exit;
mod remote;
mod render;
mod sheet;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(commands::run(cli::Cli::parse()))
}
