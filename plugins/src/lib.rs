//! The sandbox that connectors run in, with one module for each capability that it offers.
//!
//! It knows nothing of the store: what a connector reports goes to a [`tributary_model::Sink`].

mod connector;
mod emit;
mod failure;
mod guest;
mod host;
mod limits;
mod log;
mod options;
mod sql;
mod state;
mod tls;

pub use connector::{Connector, Grant};
pub use failure::Failure;
pub use host::{BUNDLED, Host};
pub use limits::Limits;
pub use options::BadOption;
pub use sql::Endpoint;
pub use tls::{TlsMode, TlsSettings};

mod bindings {
    wasmtime::component::bindgen!({
        world: "guest",
        imports: { "tributary:connector/sql": async | trappable, default: trappable },
        exports: { default: async },
        with: {
            "tributary:connector/sql.session": crate::sql::Session,
            "tributary:connector/sql.cursor": crate::sql::Cursor,
        },
    });
}

use bindings::tributary::connector as wit;
