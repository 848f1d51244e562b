//! Why a request failed, and the advice that the client's user adds to that.

/// Why a request failed. The variant is for the program, and the text is for the user. No text
/// holds a secret.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The login could not be made, or the server refused it.
    #[error("{0}")]
    Auth(String),
    /// The request was not sent, because it may not go where it was meant to.
    #[error("{0}")]
    Denied(String),
    /// No whole reply came: the server is down, or too slow, or the connection broke.
    #[error("{0}")]
    Unreachable(String),
    /// The caller cancelled the request.
    #[error("{0}")]
    Cancelled(String),
    /// Anything else, such as a wrong setting or a reply that makes no sense.
    #[error("{0}")]
    Other(String),
}

/// What a client's errors tell the user to change. A source, the language model and a feed each
/// have their own settings, so each gives its own advice. The default gives none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Advice {
    /// The setting that limits the wait for a connection.
    pub connect_timeout_setting: Option<&'static str>,
    /// The setting that limits the wait for a reply.
    pub request_timeout_setting: Option<&'static str>,
    /// What to do when the server refuses the login.
    pub on_refused_login: Option<&'static str>,
    /// What to do when the server wants a login, and none is set.
    pub on_missing_login: Option<&'static str>,
}
