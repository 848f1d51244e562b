//! Write a Tributary connector: implement [`Connector`], and name it in [`export!`].
//!
//! `tributary connector new` writes a project that does so. The same source builds as a WebAssembly
//! component and as a native library, and runs under `cargo test` against [`testing::Host`].
//!
//! ```
//! use tributary_sdk::aspects::{Field, Kind, Schema};
//! use tributary_sdk::{Connector, Emitter, Entry, Id, NoOptions, Result, Scope};
//!
//! struct Planets;
//!
//! impl Connector for Planets {
//!     const NAME: &str = "planets";
//!     const VERSION: &str = "1.0.0";
//!     type Options = NoOptions;
//!
//!     fn check(_: NoOptions) -> Result<Vec<String>> {
//!         Ok(vec!["one table".into()])
//!     }
//!
//!     fn sync(_: NoOptions, out: &mut Emitter) -> Result<()> {
//!         let schema = Schema::new(vec![Field::new("mass", "double", Kind::Number)]);
//!         out.entry(Entry::table(&Id::top("tables", "planets")).aspect(&schema));
//!         // Only a complete listing lets the catalog remove what is no longer there.
//!         out.listed(Scope::top());
//!         Ok(())
//!     }
//! }
//!
//! tributary_sdk::export!(Planets);
//! ```

mod address;
pub mod aspects;
mod connector;
mod credentials;
mod emitter;
mod entry;
mod error;
mod field;
pub mod files;
mod host;
pub mod http;
mod id;
pub mod insights;
#[cfg(not(target_arch = "wasm32"))]
#[doc(hidden)]
pub mod native;
pub mod sql;
pub mod tcp;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
pub mod types;

pub use address::Address;
pub use connector::{Connector, NoOptions};
pub use emitter::{Emitter, Scope, Status};
pub use entry::{Entry, Link, LinkTarget, Omitted};
pub use error::{Error, ErrorKind, Result};
pub use host::{filter, log, progress, secrets, state};
pub use id::{Id, fully_qualified_name};
pub use schemars;

#[doc(hidden)]
pub use connector::Exported;

#[doc(hidden)]
#[allow(missing_docs)]
pub mod bindings {
    wit_bindgen::generate!({
        world: "guest",
        pub_export_macro: true,
        export_macro_name: "export_guest",
        additional_derives: [serde::Serialize, serde::Deserialize],
    });

    pub mod sampler {
        wit_bindgen::generate!({
            world: "sampler",
            pub_export_macro: true,
            export_macro_name: "export_sampler",
            with: { "tributary:connector/types@1.0.0": crate::bindings::tributary::connector::types },
        });
    }

    pub mod historian {
        wit_bindgen::generate!({
            world: "historian",
            pub_export_macro: true,
            export_macro_name: "export_historian",
            with: { "tributary:connector/types@1.0.0": crate::bindings::tributary::connector::types },
        });
    }
}

#[cfg(target_arch = "wasm32")]
use bindings::tributary::connector as wit;
#[cfg(not(target_arch = "wasm32"))]
use native::imports as wit;
