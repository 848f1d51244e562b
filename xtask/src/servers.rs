//! Real database servers on loopback, and the tests that need them.

use std::ffi::OsStr;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::process::{cargo, output, root, run, target_dir};

/// The tests that run on both versions of PostgreSQL, by the starts of their names.
const ON_BOTH_VERSIONS: [&str; 10] = [
    "servers::postgres::",
    "servers::postgres_access::",
    "servers::postgres_changes::",
    "servers::stores::",
    "servers::adbc::postgresql",
    "servers::figures::postgres",
    "servers::insights::postgres",
    "servers::insights::every_query_runs_on_postgres",
    "servers::samples::each_year_is_a_quarter_on_postgres",
    "servers::urls::postgres",
];

/// A running server. It is stopped when dropped.
pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) port: u16,
    folder: PathBuf,
    signal: &'static str,
}

impl Server {
    /// Starts the server of a script in `tests/servers`, which installs it first if need be.
    pub(crate) fn start(script: &str, folder: &Path, arguments: &[&OsStr]) -> Result<Self> {
        let port = free_ports()?;
        // PostgreSQL takes SIGTERM to mean "once every client has left".
        let signal = if matches!(script, "postgres" | "standby") { "-INT" } else { "-TERM" };
        let mut server = Self { url: String::new(), port, folder: folder.into(), signal };
        server.url = output(bash(script).arg(folder).arg(port.to_string()).args(arguments))?;
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let Ok(pid) = std::fs::read_to_string(self.folder.join("pid")) else { return };
        let send = |signal: &str| {
            let mut kill = Command::new("bash");
            kill.args(["-c", "kill \"$@\"", "kill", signal, pid.trim()]).stderr(Stdio::null());
            kill.status().is_ok_and(|status| status.success())
        };
        send(self.signal);
        for _ in (0..100).take_while(|_| send("-0")) {
            std::thread::sleep(Duration::from_millis(100));
        }
        drop(std::fs::remove_file(self.folder.join("pid")));
    }
}

/// The first of five free ports that are free 10,000 higher too, as SeaweedFS needs. All lie below
/// those that the system hands out, so none is taken before its server starts.
fn free_ports() -> Result<u16> {
    let is_free = |port: u16| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let mut candidates = std::iter::repeat_with(|| fastrand::u16(12_000..22_000)).take(100);
    candidates
        .find(|first| (*first..first + 5).all(|port| is_free(port) && is_free(port + 10_000)))
        .context("no port is free")
}

/// A Python that has the clients of Hive, Iceberg, and all that the daemon serves.
pub(crate) fn clients() -> Result<String> {
    output(&mut bash("clients"))
}

pub(crate) fn bash(script: &str) -> Command {
    let mut command = Command::new("bash");
    command.arg(root().join(format!("tests/servers/{script}.sh")));
    command
}

/// Runs the tests that need servers, then PostgreSQL's again on version 18, and then all the others with
/// their stores on that version. With a `filter`, it runs only those whose names hold it.
pub(crate) fn test(filter: Option<&str>) -> Result<()> {
    let tests = || {
        let mut command = cargo();
        command.args(["test", "--locked", "--workspace", "--test", "cli"]);
        command
    };
    run(tests().arg("--no-run"))?;
    // As shared libraries, which is what they are for this machine's target.
    run(cargo()
        .args(["build", "--locked", "--manifest-path", "connectors/Cargo.toml"])
        .env("CARGO_TARGET_DIR", target_dir()))?;
    let scratch = tempfile::Builder::new().prefix("tributary-servers-").tempdir()?;
    let folder = |name: &str| scratch.path().join(name);
    let certificates = folder("certificates");
    run(bash("certificates").arg(&certificates))?;
    let postgres = Server::start("postgres", &folder("postgres"), &[certificates.as_ref()])?;
    let postgres_18 = Server::start(
        "postgres",
        &folder("postgres-18"),
        &[certificates.as_ref(), "".as_ref(), "18".as_ref()],
    )?;
    let standby = Server::start("standby", &folder("standby"), &[])?;
    let pgbouncer =
        Server::start("pgbouncer", &folder("pgbouncer"), &[postgres.port.to_string().as_ref()])?;
    let [mariadb, mysql] = ["mariadb", "mysql"]
        .map(|name| Server::start("mysql", &folder(name), &[certificates.as_ref(), name.as_ref()]));
    let (mariadb, mysql) = (mariadb?, mysql?);
    let mysql_57 = Server::start(
        "mysql",
        &folder("mysql-5.7"),
        &[certificates.as_ref(), "mysql".as_ref(), "5.7".as_ref()],
    )?;
    // Without the optimizing compiler, a short-lived JVM is faster.
    let hive = Server::start("hive", &folder("hive"), &["-XX:TieredStopAtLevel=1".as_ref()])?;
    let iceberg = Server::start("seaweedfs", &folder("seaweedfs"), &[])?;
    let llama = Server::start("llama", &folder("llama"), &[])?;
    let pubsub = Server::start("pubsub", &folder("pubsub"), &[])?;
    let disks = Server::start("disk", &folder("disks"), &[])?;
    let optional = [
        (&pubsub, "pubsub", "the test of Pub/Sub feeds, as Google's emulator is not installed"),
        (&disks, "full_disk", "the tests of a full disk, as this user may not mount one"),
    ];
    let skipped: Vec<_> = optional.iter().filter(|(server, ..)| server.url.is_empty()).collect();
    let drivers = output(&mut bash("drivers"))?;
    run(tests()
        .args(["--", "--ignored", filter.unwrap_or("servers::")])
        .args(skipped.iter().flat_map(|(_, name, _)| ["--skip", name]))
        .env("TEST_CERTIFICATES", &certificates)
        .env("TEST_NATIVE", target_dir().join("debug"))
        .envs([
            ("TEST_POSTGRES", &postgres.url),
            ("TEST_POSTGRES_18", &postgres_18.url),
            ("TEST_STANDBY", &standby.url),
            ("TEST_MYSQL_57", &mysql_57.url),
            ("TEST_PGBOUNCER", &pgbouncer.url),
            ("TEST_MARIADB", &mariadb.url),
            ("TEST_MYSQL", &mysql.url),
            ("TEST_HIVE", &hive.url),
            ("TEST_ICEBERG", &iceberg.url),
            ("TEST_LLAMA", &llama.url),
            ("TEST_PUBSUB", &pubsub.url),
            ("TEST_DISKS", &disks.url),
            ("TEST_PYTHON", &clients()?),
            ("TEST_BROWSER", &output(&mut bash("browser"))?),
            ("TEST_DBT", &output(&mut bash("dbt"))?),
            ("TEST_OPENLINEAGE", &output(&mut bash("openlineage"))?),
            ("TEST_DRIVERS", &drivers),
            ("TEST_SPARE_PORT", &free_ports()?.to_string()),
        ]))?;
    drop((postgres, pgbouncer, mariadb, mysql, mysql_57, hive, iceberg, llama));
    let again: Vec<_> =
        ON_BOTH_VERSIONS.iter().filter(|name| name.contains(filter.unwrap_or_default())).collect();
    if !again.is_empty() {
        // The pooler is in front of the other server.
        run(tests().args(["--", "--ignored", "--skip", "pgbouncer"]).args(again).envs([
            ("TEST_POSTGRES", &postgres_18.url),
            ("TEST_STANDBY", &standby.url),
            ("TEST_DRIVERS", &drivers),
        ]))?;
    }
    run(tests()
        .args(filter)
        .env("TEST_STORE", format!("postgres://stores@127.0.0.1:{}", postgres_18.port)))?;
    skipped.iter().for_each(|(.., why)| println!("SKIPPED: {why}"));
    Ok(())
}
