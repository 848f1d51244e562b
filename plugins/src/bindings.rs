//! The types and traits that are generated from the WIT.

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
});

pub(crate) use self::exports::tributary::connector::connector::Description;
pub(crate) use self::tributary::connector as wit;
use self::wit::types::Error;

/// The optional export `sample`.
pub(crate) mod sampler {
    wasmtime::component::bindgen!({
        world: "sampler",
        exports: { default: async },
        with: { "tributary:connector/types": crate::bindings::wit::types },
    });
}

/// The optional export `query-history`.
pub(crate) mod historian {
    wasmtime::component::bindgen!({
        world: "historian",
        exports: { default: async },
        with: { "tributary:connector/types": crate::bindings::wit::types },
    });
}

impl Error {
    pub(crate) fn message_mut(&mut self) -> &mut String {
        match self {
            Self::Auth(why)
            | Self::Denied(why)
            | Self::NotFound(why)
            | Self::Unreachable(why)
            | Self::Retryable(why)
            | Self::InvalidOptions(why)
            | Self::Unsupported(why)
            | Self::Other(why) => why,
        }
    }
}

impl From<tributary_net::Error> for Error {
    fn from(error: tributary_net::Error) -> Self {
        use tributary_net::Error as NetError;
        match error {
            NetError::Auth(why) => Self::Auth(why),
            NetError::Denied(why) => Self::Denied(why),
            NetError::Unreachable(why) => Self::Unreachable(why),
            NetError::Cancelled(why) | NetError::Other(why) => Self::Other(why),
        }
    }
}
