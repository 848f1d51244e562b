//! The `hive` connector, for the Hive Metastore's Thrift service. A sync never lists a partition.

mod client;
mod columns;
mod counts;
mod entries;
mod field_ids;
mod metastore;
mod property_schemas;
mod read;
mod statistics;
mod transport;
mod trino;
mod types;
mod value;

use schemars::JsonSchema;
use serde::Deserialize;
use tributary_sdk::insights::{self, Sample};
use tributary_sdk::{Connector, Emitter, Result};

use metastore::Metastore;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// How the metastore frames its messages.
    transport: Transport,
    /// How many tables to fetch in one call.
    #[schemars(range(min = 1, max = 1000))]
    batch_size: usize,
    /// How many connections to fetch a large database over.
    #[schemars(range(min = 1, max = 16))]
    connections: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { transport: Transport::Buffered, batch_size: 100, connections: 4 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Transport {
    Buffered,
    Framed,
}

struct Hive;

impl Connector for Hive {
    const NAME: &str = "hive";
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    const CAPABILITIES: &[&str] = &["tcp"];
    const HAS_STATISTICS: bool = true;
    type Options = Options;

    fn check(options: Options) -> Result<Vec<String>> {
        read::check(&mut Metastore::new(&options)?)
    }

    fn sync(options: Options, out: &mut Emitter) -> Result<()> {
        read::sync(&mut Metastore::new(&options)?, &options, out)
    }
}

impl Sample for Hive {
    fn sample(options: Options) -> Result<()> {
        let mut metastore = Metastore::new(&options)?;
        insights::each_table(|table, out| statistics::read(&mut metastore, table, out))
    }
}

tributary_sdk::export!(Hive, Sample);
