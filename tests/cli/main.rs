//! End to end, through the built binary. The `servers` tests run under `cargo xtask test-servers`.

mod browsing;
mod configuration;
mod connectors;
mod corpus;
mod curation;
mod daemon;
mod database;
mod fake;
mod hive;
mod iceberg;
mod init;
mod insights;
mod json;
mod logins;
mod network;
mod project;
mod push;
mod random_writes;
mod reconciliation;
mod sandbox;
mod script;
mod servers;
mod sheets;
mod sqlite;
mod store;
mod transcripts;
