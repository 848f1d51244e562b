//! Google's error model.

use serde_json::{Value, json};
use tributary_model::Invalid;
use tributary_service::{Error, ErrorKind};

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

    pub(crate) fn missing(name: &str) -> Self {
        Self::new(Code::NotFound, format!("there is no {name}"))
    }

    /// The cause of an internal error goes to the log, and the caller gets the id of that line.
    pub(crate) fn discreet(self) -> Self {
        if self.code != Code::Internal {
            return self;
        }
        Self::new(self.code, Error::new(ErrorKind::Internal, self.message).for_caller())
    }

    pub(crate) fn body(&self) -> Value {
        let (code, status) = self.code.parts();
        json!({ "error": { "code": code, "message": self.message, "status": status } })
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Invalid => Code::InvalidArgument,
            ErrorKind::NotFound => Code::NotFound,
            ErrorKind::AlreadyExists => Code::AlreadyExists,
            ErrorKind::Conflict | ErrorKind::Configuration => Code::FailedPrecondition,
            ErrorKind::Stale => Code::Aborted,
            ErrorKind::Unauthenticated => Code::Unauthenticated,
            ErrorKind::Denied => Code::PermissionDenied,
            ErrorKind::Busy => Code::ResourceExhausted,
            ErrorKind::TimedOut => Code::DeadlineExceeded,
            ErrorKind::Cancelled => Code::Cancelled,
            ErrorKind::Unavailable => Code::Unavailable,
            // It is logged and concealed once, when the reply is made.
            ErrorKind::Internal => return Self::new(Code::Internal, error.to_string()),
        };
        Self::new(code, error.for_caller())
    }
}

impl From<tributary_catalog::Error> for Status {
    fn from(error: tributary_catalog::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<Invalid> for Status {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(invalid.to_string())
    }
}
