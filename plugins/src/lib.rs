//! The sandbox that connectors run in, the loader of native ones, and the capabilities on offer.
//!
//! It knows nothing of the store: what a connector reports goes to a [`tributary_model::Sink`].
//!
//! Each of these modules imports only those below it:
//!
//! | Module | Its job |
//! |---|---|
//! | `host`, `connector` | Loading a connector, and calling it under its source's limits |
//! | `sandbox`, `native` | Running it as a WebAssembly component, or as a shared library |
//! | `capabilities` | Answering its calls to the host |
//! | `guest` | What the host holds for it while it runs |
//! | `failure` | Why it could not be loaded or did not finish |
//! | `grant` | What its source lets it reach and use |
//! | `bindings` | The types and traits that are generated from the WIT |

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
