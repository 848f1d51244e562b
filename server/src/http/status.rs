//! Google's error model.

use serde_json::{Value, json};
use tributary_catalog::Error;
use tributary_model::Invalid;

pub(crate) type Result<T> = std::result::Result<T, Status>;

#[derive(Debug, Clone)]
pub(crate) struct Status {
    pub(crate) code: Code,
    pub(crate) message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Code {
    InvalidArgument,
    FailedPrecondition,
    Unauthenticated,
    PermissionDenied,
    NotFound,
    WrongMethod,
    TooSlow,
    AlreadyExists,
    Aborted,
    TooLarge,
    ResourceExhausted,
    Cancelled,
    Internal,
    Unavailable,
    DeadlineExceeded,
}

impl Code {
    /// Its HTTP status, and its name in gRPC.
    pub(crate) fn parts(self) -> (u16, &'static str) {
        match self {
            Self::InvalidArgument => (400, "INVALID_ARGUMENT"),
            Self::FailedPrecondition => (400, "FAILED_PRECONDITION"),
            Self::Unauthenticated => (401, "UNAUTHENTICATED"),
            Self::PermissionDenied => (403, "PERMISSION_DENIED"),
            Self::NotFound => (404, "NOT_FOUND"),
            Self::WrongMethod => (405, "UNIMPLEMENTED"),
            Self::TooSlow => (408, "DEADLINE_EXCEEDED"),
            Self::AlreadyExists => (409, "ALREADY_EXISTS"),
            Self::Aborted => (409, "ABORTED"),
            Self::TooLarge => (413, "INVALID_ARGUMENT"),
            Self::ResourceExhausted => (429, "RESOURCE_EXHAUSTED"),
            Self::Cancelled => (499, "CANCELLED"),
            Self::Internal => (500, "INTERNAL"),
            Self::Unavailable => (503, "UNAVAILABLE"),
            Self::DeadlineExceeded => (504, "DEADLINE_EXCEEDED"),
        }
    }
}

impl Status {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    pub(crate) fn precondition(message: impl Into<String>) -> Self {
        Self::new(Code::FailedPrecondition, message)
    }

    pub(crate) fn missing(name: &str) -> Self {
        Self::new(Code::NotFound, format!("there is no {name}"))
    }

    /// The cause of an internal error goes to the log, and the caller gets the id of that line.
    pub(crate) fn discreet(self) -> Self {
        if self.code != Code::Internal {
            return self;
        }
        let id = uuid::Uuid::new_v4().to_string();
        tracing::error!(id, error = self.message, "a request failed");
        Self::new(
            self.code,
            format!("an internal error; the daemon's log has it under the id {id}"),
        )
    }

    pub(crate) fn body(&self) -> Value {
        let (code, status) = self.code.parts();
        json!({ "error": { "code": code, "message": self.message, "status": status } })
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(_) | Error::Ambiguous(_) => Code::InvalidArgument,
            Error::NotFound(_) => Code::NotFound,
            Error::AlreadyExists(_) => Code::AlreadyExists,
            Error::Conflict(_) => Code::FailedPrecondition,
            Error::Stale(_) => Code::Aborted,
            Error::Denied(_) => Code::PermissionDenied,
            Error::Cancelled => Code::Cancelled,
            Error::Unavailable(_) => Code::Unavailable,
            _ => Code::Internal,
        };
        Self::new(code, error.to_string())
    }
}

impl From<Invalid> for Status {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(invalid.to_string())
    }
}
