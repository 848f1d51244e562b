//! The estates, each as a running server and the three ways to read it.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{dbt, delay, mysql, postgres};
use crate::process::{debian_packages, root, run};
use crate::servers::{Server, bash, clients};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Estate {
    /// 10,000 PostgreSQL tables, all with the same column names
    Uniform,
    /// 10,000 PostgreSQL tables, with about 100,000 distinct column names
    Varied,
    /// 100,000 such tables, where searches and the daemon's reads are timed too
    Large,
    /// 1,000 PostgreSQL tables in one schema, with joins left to infer; insights are timed too
    Schema1k,
    /// 10,000 such tables
    Schema10k,
    /// 10,000 PostgreSQL tables and 10,000 views of them; lineage is timed too, beside sqlglot
    Views,
    /// 10,000 MySQL tables, all with the same column names
    Mysql,
    /// 2,000 tables in the Hive Metastore
    Hive,
    /// 1,000 Iceberg tables in SeaweedFS
    Iceberg,
    /// 22,000 pushed tables with 1,000,000 edges between their columns; only lineage is timed
    Lineage,
}

pub(super) struct Served {
    pub(super) server: Server,
    /// The source's table in `catalog.toml`.
    pub(super) source: String,
    /// The same, by way of a relay that delays each reply.
    pub(super) distant_source: Option<String>,
    /// If it prints anything, that is its own time in seconds, which leaves out its start-up.
    pub(super) floor: Command,
    /// DataHub's source, where it is measured.
    pub(super) datahub: Option<Value>,
    /// Changes one table, each time that it is run.
    pub(super) change: Option<Command>,
    /// Writes a dbt manifest that describes every table, where that is measured.
    pub(super) dbt_manifest: Option<Command>,
}

/// Estates take minutes to make, so they are kept between benchmarks.
fn folder(server: &str) -> PathBuf {
    std::env::temp_dir().join(format!("tributary-bench-{server}"))
}

fn mysql_estate() -> Result<Served> {
    let (folder, certificates) = (folder("mysql"), folder("certificates"));
    run(bash("certificates").arg(&certificates))?;
    debian_packages("/usr/bin/mariadb mariadb-client")?;
    let server = Server::start("mysql", &folder, &[certificates.as_ref(), "mysql".as_ref()])?;
    mysql::ensure(server.port)?;
    let mut floor = mysql::client(server.port);
    floor.arg("-e").arg(include_str!("../../bench/mysql_floor.sql"));
    let system = json!({"deny": ["^(information_schema|performance_schema|mysql|sys)$"]});
    let config = json!({"host_port": format!("127.0.0.1:{}", server.port), "username": "test", "password": "test", "database_pattern": system});
    Ok(Served {
        source: format!("connector = 'sql'\nurl = '{}'", server.url),
        server,
        distant_source: None,
        floor,
        datahub: Some(json!({"type": "mysql", "config": config})),
        change: None,
        dbt_manifest: None,
    })
}

impl Estate {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Varied => "varied",
            Self::Large => "large",
            Self::Schema1k => "schema1k",
            Self::Schema10k => "schema10k",
            Self::Views => "views",
            Self::Mysql => "mysql",
            Self::Hive => "hive",
            Self::Iceberg => "iceberg",
            Self::Lineage => "lineage",
        }
    }

    pub(super) fn tables(self) -> u32 {
        match self {
            Self::Uniform | Self::Varied | Self::Schema10k | Self::Views | Self::Mysql => 10_000,
            Self::Large => 100_000,
            Self::Lineage => 22_000,
            Self::Hive => 2000,
            Self::Iceberg | Self::Schema1k => 1000,
        }
    }

    /// Whether it is one schema whose joins are left to infer.
    pub(super) fn is_one_schema(self) -> bool {
        matches!(self, Self::Schema1k | Self::Schema10k)
    }

    pub(super) fn serve(self) -> Result<Served> {
        match self {
            Self::Hive => {
                let (server, floor) = self.lake("hive")?;
                let config = json!({"connection_type": "thrift", "host_port": format!("127.0.0.1:{}", server.port), "use_kerberos": false});
                let source = format!("connector = 'hive'\nurl = '{}'", server.url);
                Ok(Served {
                    server,
                    source,
                    distant_source: None,
                    floor,
                    datahub: Some(json!({"type": "hive-metastore", "config": config})),
                    change: None,
                    dbt_manifest: None,
                })
            }
            Self::Mysql => mysql_estate(),
            Self::Lineage => bail!("the lineage estate is pushed, and has no server"),
            Self::Iceberg => {
                let (server, floor) = self.lake("seaweedfs")?;
                let source = |port| {
                    format!(
                        "connector = 'iceberg-rest'\nurl = 'http://127.0.0.1:{port}'\noptions.prefix = 'lake'"
                    )
                };
                let lake = json!({"type": "rest", "uri": server.url, "warehouse": "s3://lake/", "prefix": "lake",
                    "s3.endpoint": format!("http://127.0.0.1:{}", server.port + 1), "s3.region": "us-east-1",
                    "s3.access-key-id": "test", "s3.secret-access-key": "testsecret"});
                let datahub = Some(
                    json!({"type": "iceberg", "config": {"processing_threads": 4, "catalog": {"lake": lake}}}),
                );
                Ok(Served {
                    source: source(server.port),
                    distant_source: Some(source(delay::relay(server.port)?)),
                    server,
                    floor,
                    datahub,
                    change: None,
                    dbt_manifest: None,
                })
            }
            _ => {
                let server = Server::start("postgres", &folder("postgres"), &[])?;
                postgres::ensure(self, &server.url)?;
                let url = format!("{}/{}", server.url, self.name());
                let mut floor = postgres::psql(&url);
                floor.args(["-o", "/dev/null", "-f"]).arg(root().join("xtask/bench/floor.sql"));
                let config = json!({"host_port": format!("127.0.0.1:{}", server.port), "database": self.name(), "username": "postgres", "password": "test"});
                let datahub =
                    (self == Self::Uniform).then(|| json!({"type": "postgres", "config": config}));
                Ok(Served {
                    server,
                    source: format!("connector = 'sql'\nurl = '{url}'"),
                    distant_source: None,
                    floor,
                    datahub,
                    change: (self == Self::Uniform).then(|| postgres::change(&url)),
                    dbt_manifest: matches!(self, Self::Uniform | Self::Varied)
                        .then(|| dbt::manifest(&url)),
                })
            }
        }
    }

    /// Starts a lake's server, filled by its Python client. Also gives its floor.
    fn lake(self, script: &str) -> Result<(Server, Command)> {
        let folder = folder(script);
        let python = clients()?;
        let filled = folder.join("filled");
        // SeaweedFS keeps its ports in its data, so it can't be started again on others.
        if !filled.exists() || self == Self::Iceberg {
            drop(std::fs::remove_dir_all(&folder));
        }
        let server = Server::start(script, &folder, &[])?;
        let port = server.port.to_string();
        if !filled.exists() {
            let client = root().join(format!("tests/servers/{}_client.py", self.name()));
            run(Command::new(&python).arg(client).args([
                &port,
                "seed",
                &self.tables().to_string(),
                "20",
            ]))?;
            std::fs::write(filled, "")?;
        }
        let mut floor = Command::new(python);
        floor.arg(root().join("xtask/bench/lake_floor.py")).args([self.name(), &port]);
        Ok((server, floor))
    }
}
