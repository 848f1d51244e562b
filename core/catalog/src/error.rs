//! What a catalog operation can fail with.

use std::path::Path;

use tributary_model::Invalid;

/// Why an operation failed. It then changed nothing.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request breaks a rule of the model.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// What it names does not exist.
    #[error("{0}")]
    NotFound(String),
    /// What it names could be several things.
    #[error("{0}")]
    Ambiguous(String),
    /// What it would make exists.
    #[error("{0}")]
    AlreadyExists(String),
    /// It clashes with what is stored, or with other work.
    #[error("{0}")]
    Conflict(String),
    /// It was changed since the caller read it, or other work holds it; another try may pass.
    #[error("{0}")]
    Stale(String),
    /// The caller lacks a permission.
    #[error("{0}")]
    Denied(String),
    /// Too much other work is under way; a later try may pass.
    #[error("{0}")]
    Busy(String),
    /// It could not begin by its deadline, and was dropped.
    #[error("other writes held the store until this one's time ran out, so nothing was changed")]
    TimedOut,
    /// It was asked to stop.
    #[error("it was cancelled")]
    Cancelled,
    /// The store can't be used.
    #[error("{0}")]
    Store(String),
    /// The store can't be reached just now.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    /// Puts `outer`, such as an entry's name, in front of the message. Errors that are not about
    /// the request's content stay as they are.
    pub(crate) fn within(self, outer: impl std::fmt::Display) -> Self {
        match self {
            Self::Invalid(why) => why.within(outer).into(),
            Self::NotFound(why) => Self::NotFound(format!("{outer}: {why}")),
            Self::Ambiguous(why) => Self::Ambiguous(format!("{outer}: {why}")),
            Self::AlreadyExists(why) => Self::AlreadyExists(format!("{outer}: {why}")),
            Self::Conflict(why) => Self::Conflict(format!("{outer}: {why}")),
            Self::Stale(why) => Self::Stale(format!("{outer}: {why}")),
            other @ (Self::Store(_)
            | Self::Unavailable(_)
            | Self::Denied(_)
            | Self::Busy(_)
            | Self::TimedOut
            | Self::Cancelled) => other,
        }
    }

    /// Stored rows contradict each other, or can't be read.
    pub(crate) fn damaged(how: impl std::fmt::Display) -> Self {
        Self::Store(format!("the store is damaged: {how}"))
    }

    /// `what` has changed since the caller read its etag.
    pub(crate) fn stale(what: &str) -> Self {
        Self::Stale(format!("{what} has changed since its etag was read; read it again"))
    }

    pub(crate) fn invalid(why: impl Into<String>) -> Self {
        Invalid::new(why).into()
    }

    /// A file or a folder of the store's can't be used.
    pub(crate) fn at(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Store(format!("{}: {cause}", path.display()))
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
