//! Commands that are run through the daemon.

use crate::commands::{self, CommandRequest, CommandRunner};
use crate::http::{NoBody, Reply, Routes, Streamed};

pub(super) fn add(routes: &mut Routes, runner: CommandRunner) {
    routes.add_any(
        "RunCommand",
        "POST commands:run",
        Streamed::Frames.content(),
        move |call, _: NoBody, request: CommandRequest| {
            // A command takes as long as it needs, as it would on the daemon's own machine.
            let service = call.service.with_deadline(None);
            let run = move |outlet| commands::run(runner, request, service, &outlet);
            Ok(Reply::Stream(Streamed::Frames, Box::new(run)))
        },
    );
}
