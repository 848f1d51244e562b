//! The sandbox that connectors run in and the loader of native ones, with one module for each capability on offer.
//!
//! It knows nothing of the store: what a connector reports goes to a [`tributary_model::Sink`].

mod bundled;
mod connector;
mod digest;
mod emit;
mod endpoint;
mod engine;
mod evidence;
mod exports;
mod failure;
mod files;
mod guest;
mod host;
mod http;
mod iceberg;
mod limits;
mod log;
#[allow(unsafe_code)]
mod native;
mod options;
mod sandbox;
mod secrets;
mod sql;
mod state;
mod tcp;
mod trial;

pub use bundled::BUNDLED;
pub use connector::{Connector, Grant};
pub use digest::Digest;
pub use endpoint::{Access, Endpoint};
pub use failure::Failure;
pub use host::Host;
pub use iceberg::{ObjectStore, Prefix, Storage};
pub use limits::Limits;
pub use options::BadOption;
pub use sql::AdbcDriver;
pub use trial::{Injected, Trial};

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
            "tributary:connector/files.file": crate::files::File,
            "tributary:connector/sql.session": crate::sql::Session,
            "tributary:connector/sql.cursor": crate::sql::Cursor,
            "tributary:connector/tcp.connection": crate::tcp::Connection,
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
