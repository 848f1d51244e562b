//! The connectors that are built in.

macro_rules! bundle {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../bundled/", $name, ".wasm")))),*]
    };
}

/// The connectors that are built in, by name. Each is compiled when first used, and then cached.
pub const BUNDLED: &[(&str, &[u8])] = bundle!("sql", "iceberg-rest", "hive", "dbt");
