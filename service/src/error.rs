//! What a call to the service can fail with.

use tributary_model::Invalid;

/// The result of a call to the service.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A door decides what to do by its kind, and shows its message.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    is_misuse: bool,
}

/// The kinds of failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request breaks a rule.
    Invalid,
    /// The configuration is wrong, or something that it refers to is missing.
    Configuration,
    /// What the request names does not exist.
    NotFound,
    /// What it would make exists.
    AlreadyExists,
    /// It can't be done as things stand.
    Conflict,
    /// What it read has changed, or other work holds it; another try may pass.
    Stale,
    /// The caller is not known.
    Unauthenticated,
    /// The caller lacks a permission.
    Denied,
    /// Too much other work is under way.
    Busy,
    /// It could not begin in time, and changed nothing.
    TimedOut,
    /// It was asked to stop.
    Cancelled,
    /// The store can't be reached just now, or the daemon is stopping.
    Unavailable,
    /// The store is damaged, or Tributary has a fault.
    Internal,
}

impl Error {
    /// An error of this kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), is_misuse: kind == ErrorKind::Configuration }
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether the command or the configuration must be written differently, whatever the catalog holds.
    pub fn is_misuse(&self) -> bool {
        self.is_misuse
    }

    /// What a daemon's caller is told. The cause of an internal error goes to the log, and they get
    /// the id of that line. They are not shown the configuration's lines.
    pub fn for_caller(&self) -> String {
        match self.kind {
            ErrorKind::Internal => {
                let id = uuid::Uuid::new_v4().to_string();
                tracing::error!(id, error = self.message, "a request failed");
                format!("an internal error; the daemon's log has it under the id {id}")
            }
            ErrorKind::Configuration => self.message.lines().next().unwrap_or_default().into(),
            _ => self.message.clone(),
        }
    }

    pub(crate) fn misuse(self) -> Self {
        Self { is_misuse: true, ..self }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// There is no resource of this name.
    pub(crate) fn missing(name: &str) -> Self {
        Self::not_found(format!("there is no {name}"))
    }
}

impl From<tributary_catalog::Error> for Error {
    fn from(error: tributary_catalog::Error) -> Self {
        use tributary_catalog::Error as Catalog;
        let kind = match error {
            Catalog::Invalid(_) | Catalog::Ambiguous(_) => ErrorKind::Invalid,
            Catalog::NotFound(_) => ErrorKind::NotFound,
            Catalog::AlreadyExists(_) => ErrorKind::AlreadyExists,
            Catalog::Conflict(_) => ErrorKind::Conflict,
            Catalog::Stale(_) => ErrorKind::Stale,
            Catalog::Denied(_) => ErrorKind::Denied,
            Catalog::Busy(_) => ErrorKind::Busy,
            Catalog::TimedOut => ErrorKind::TimedOut,
            Catalog::Cancelled => ErrorKind::Cancelled,
            Catalog::Unavailable(_) => ErrorKind::Unavailable,
            _ => ErrorKind::Internal,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(invalid.to_string())
    }
}
