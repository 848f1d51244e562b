//! The sandbox that connectors run in and the loader of native ones, with one module for each capability on offer.
//!
//! It knows nothing of the store: what a connector reports goes to a [`tributary_model::Sink`].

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

pub use connector::{Connector, Grant};
pub use digest::Digest;
pub use failure::Failure;
pub use grant::database::adbc::AdbcDriver;
pub use grant::endpoint::{Access, Endpoint};
pub use grant::limits::Limits;
pub use grant::storage::{ObjectStore, Prefix, Storage};
pub use grant::trial::{Injected, Trial};
pub use host::Host;
pub use options::BadOption;
pub use sandbox::bundled::BUNDLED;

mod bindings {
    wasmtime::component::bindgen!({
        world: "guest",
        imports: {
            "tributary:connector/http": async | trappable,
            "tributary:connector/iceberg": async | trappable,
            "tributary:connector/sql": async | trappable,
            "tributary:connector/tcp": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        additional_derives: [serde::Serialize, serde::Deserialize],
        with: {
            "tributary:connector/files.file": crate::capabilities::files::File,
            "tributary:connector/sql.session": crate::capabilities::sql::Session,
            "tributary:connector/sql.cursor": crate::capabilities::sql::Cursor,
            "tributary:connector/tcp.connection": crate::capabilities::tcp::Connection,
        },
    });

    pub(crate) use exports::tributary::connector::connector::Description;

    pub(crate) mod sampler {
        wasmtime::component::bindgen!({
            world: "sampler",
            exports: { default: async },
            with: { "tributary:connector/types": crate::wit::types },
        });
    }

    pub(crate) mod historian {
        wasmtime::component::bindgen!({
            world: "historian",
            exports: { default: async },
            with: { "tributary:connector/types": crate::wit::types },
        });
    }
}

use bindings::tributary::connector as wit;
