//! The sandbox that connectors run in, the loader of native ones, and the capabilities on offer.
//!
//! It knows nothing of the store: what a connector reports goes to a [`tributary_model::Sink`].
//!
//! Each module imports only from those above it in this table.
//!
//! | Module | Its job |
//! |---|---|
//! | `bindings`, `digest` | The types and traits that are generated from the WIT; the digest of a connector's file |
//! | `grant` | What a connector's source lets it reach and use |
//! | `failure`, `options`, `exports` | Why it failed, the check of its options, and what it offers |
//! | `guest` | What the host holds for it while it runs |
//! | `capabilities` | Answering its calls to the host |
//! | `sandbox`, `native` | Running it as a WebAssembly component, or as a shared library |
//! | `connector`, `host` | Calling it under its source's limits, and loading it |

mod bindings;
mod capabilities;
mod connector;
mod digest;
mod exports;
mod failure;
mod grant;
mod guest;
mod host;
#[allow(unsafe_code)]
mod native;
mod options;
mod sandbox;

pub use connector::Connector;
pub use digest::Digest;
pub use failure::Failure;
pub use grant::Grant;
pub use grant::database::adbc::AdbcDriver;
pub use grant::endpoint::{Access, Endpoint};
pub use grant::limits::Limits;
pub use grant::storage::{ObjectStore, Prefix, Storage};
pub use grant::trial::{Injected, Trial};
pub use host::Host;
pub use options::BadOption;
pub use sandbox::bundled::BUNDLED;
