//! The `iceberg-rest` connector, for any catalog that follows the Iceberg REST specification.

mod api;
mod entries;
mod json;
mod listing;
mod schema;
mod walk;

use schemars::JsonSchema;
use serde::Deserialize;
use tributary_sdk::{Connector, Emitter, Result};

use api::Api;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// The warehouse to ask the server's configuration for.
    warehouse: Option<String>,
    /// The path between `/v1/` and `/namespaces`, already encoded, if the server gives none.
    prefix: Option<String>,
    /// How many names to ask for in a page, if not the server's usual number.
    #[schemars(range(min = 1))]
    page_size: Option<u32>,
}

struct IcebergRest;

impl Connector for IcebergRest {
    const NAME: &str = "iceberg-rest";
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    const CAPABILITIES: &[&str] = &["http"];
    const OAUTH_DEFAULTS: Option<(&str, &str)> = Some(("v1/oauth/tokens", "catalog"));
    type Options = Options;

    fn check(options: Options) -> Result<Vec<String>> {
        walk::check(&Api::connect(&options)?)
    }

    fn sync(options: Options, out: &mut Emitter) -> Result<()> {
        walk::sync(&Api::connect(&options)?, out)
    }
}

tributary_sdk::export!(IcebergRest);
