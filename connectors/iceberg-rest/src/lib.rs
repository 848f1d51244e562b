//! The `iceberg-rest` connector, for any catalog that follows the Iceberg REST specification.

mod api;
mod check;
mod entries;
mod json;
mod listing;
mod schema;
mod walk;

use schemars::JsonSchema;
use serde::Deserialize;
use tributary_sdk::insights::{self, Sample, iceberg};
use tributary_sdk::{Connector, Emitter, Result};

use api::{Api, Collection};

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
        check::check(&Api::connect(&options)?)
    }

    fn sync(options: Options, out: &mut Emitter) -> Result<()> {
        walk::sync(&Api::connect(&options)?, out)
    }
}

impl Sample for IcebergRest {
    fn sample(options: Options) -> Result<()> {
        let api = Api::connect(&options)?;
        insights::each_table(|table, _| {
            let mut namespace = table.id.names();
            let name = namespace.pop().unwrap_or_default();
            iceberg::read_from_catalog(api.load(&namespace, Collection::Tables, &name, false))
        })
    }
}

tributary_sdk::export!(IcebergRest, Sample);
