//! How a command's result becomes a message and an exit status.

use std::io::{ErrorKind, Write};

use crate::render::Out;
use crate::render::text::paragraph;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    Failed = 1,
    BadUsage = 2,
    InPart = 3,
    /// It ran, and a check that was asked for did not pass.
    CheckFailed = 4,
}

impl Exit {
    /// The status of several jobs together.
    pub(crate) fn of_all(exits: impl IntoIterator<Item = Self>) -> Self {
        exits.into_iter().reduce(|a, b| if a == b { a } else { Self::InPart }).unwrap_or(Self::Done)
    }
}

/// The command line asks for something that makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(pub(crate) String);

pub(crate) fn conclude(result: anyhow::Result<Exit>, out: &mut Out) -> u8 {
    let flushed = out.writer.flush();
    // What a sync did matters more than whether anyone read of it.
    let result = result
        .and_then(|exit| if exit == Exit::Done { Ok(flushed.map(|()| exit)?) } else { Ok(exit) });
    let exit = result.unwrap_or_else(|error| {
        // As in `tributary export | head`: the reader has all that it wants.
        if error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            return Exit::Done;
        }
        out.note(&paragraph(&format!("error: {error:#}")));
        let is_misuse = error.downcast_ref().is_some_and(tributary_service::Error::is_misuse);
        if is_misuse || error.is::<Usage>() { Exit::BadUsage } else { Exit::Failed }
    });
    exit as u8
}
