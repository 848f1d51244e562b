//! Tributary's connections to other servers: the HTTP client with its logins, TLS, the check of
//! where a connection may go, and the clients of language models and of feeds' receivers.
//!
//! It knows nothing of the sandbox, or of what a connector is granted.

mod auth;
pub mod causes;
mod chat;
mod client;
mod error;
mod login;
pub mod outbound;
mod poster;
pub mod runtime;
mod service;
mod settings;
pub mod text;
mod tls;
mod wire;

pub use auth::{Auth, AwsCredentials, OAuth2, SigV4};
pub use chat::Chat;
pub use client::{Client, HttpMethod, HttpRequest, HttpResponse};
pub use error::{Advice, Error};
pub use outbound::HostPattern;
pub use poster::Poster;
pub use service::HttpService;
pub use settings::{HttpSettings, Timeouts};
pub use tls::{TlsMode, TlsSettings};
