//! The daemon: entry reads beside a sync, and its memory over many runs.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::tributary;

pub(super) const L: &str = "projects/local/locations/global";
pub(super) const TOKEN: &str = "the-token-of-the-benchmark";
const CONNECTIONS: u64 = 16;
const RUNS: [u64; 4] = [20, 50, 100, 200];

pub(super) struct Daemon {
    child: Child,
    address: String,
    pub(super) flight: String,
}

impl Daemon {
    /// `more` goes at the end of its source's table.
    pub(super) fn start(folder: &Path, more: &str) -> Result<Self> {
        let mut config = std::fs::File::options().append(true).open(folder.join("catalog.toml"))?;
        writeln!(
            config,
            "{more}\n[principals.bench]\ntoken = '{TOKEN}'\nroles = ['catalogViewer', 'syncOperator']\n[serve]\nlog.level = 'warn'"
        )?;
        let child = tributary(folder)
            .args(["serve", "--listen", "127.0.0.1:0", "--flight", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .spawn()?;
        let mut daemon = Self { child, address: String::new(), flight: String::new() };
        let line =
            BufReader::new(daemon.child.stdout.take().context("it has no output")?).lines().next();
        let started: Value = serde_json::from_str(&line.context("the daemon did not start")??)?;
        daemon.address = started["url"].as_str().unwrap_or_default().replace("http://", "");
        daemon.flight = started["flight"].as_str().unwrap_or_default().into();
        Ok(daemon)
    }

    pub(super) fn connect(&self) -> Result<Connection> {
        let stream = TcpStream::connect(&self.address)?;
        stream.set_nodelay(true)?;
        Ok(Connection(BufReader::new(stream), Vec::new()))
    }

    pub(super) fn mebibytes(&self) -> Result<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let size =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
        Ok(size.trim_end_matches("kB").trim().parse::<u64>()? >> 10)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

/// As little of HTTP as will do, since the client shares the machine with the daemon.
pub(super) struct Connection(BufReader<TcpStream>, Vec<u8>);

impl Connection {
    fn call(&mut self, method: &str, path: &str) -> Result<&[u8]> {
        self.fetch(method, &format!("v1/{path}"))
    }

    /// Fails unless the answer is 200.
    pub(super) fn fetch(&mut self, method: &str, path: &str) -> Result<&[u8]> {
        let request = format!(
            "{method} /{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"
        );
        self.0.get_mut().write_all(request.as_bytes())?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            ensure!(self.0.read_line(&mut head)? > 0, "the daemon hung up");
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        self.1.resize(length.context("the answer has no length")?.parse()?, 0);
        self.0.read_exact(&mut self.1)?;
        ensure!(head.starts_with("HTTP/1.1 200"), "{path}: {}", String::from_utf8_lossy(&self.1));
        Ok(&self.1)
    }

    fn json(&mut self, method: &str, path: &str) -> Result<Value> {
        Ok(serde_json::from_slice(self.call(method, path)?)?)
    }

    fn tables(&mut self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let mut token = Some(String::new());
        while let Some(after) = token {
            let page = self.json("GET", &format!("{L}/entryGroups/@estate/entries?pageSize=100&filter=entry_type=table&pageToken={after}"))?;
            names.extend(
                page["entries"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|entry| entry["name"].as_str().map(String::from)),
            );
            token = page["nextPageToken"].as_str().map(Into::into);
        }
        Ok(names)
    }
}

/// Tables of the speed of reads from the synced store in `folder`: of flights, of pages, of entries alone,
/// and of entries while `source` is synced for the first time under a second name.
pub(super) fn reads(folder: &Path, source: &str, columns: u64) -> Result<String> {
    let daemon = Daemon::start(folder, &format!("[sources.again]\n{source}"))?;
    let flights = super::flight::reads(&daemon, columns)?;
    let tables = daemon.connect()?.tables()?;
    let pages = super::console::pages(&daemon, &tables)?;
    let alone = load(&daemon, &tables, || {
        std::thread::sleep(Duration::from_secs(10));
        Ok(())
    })?;
    let beside = load(&daemon, &tables, || {
        let mut connection = daemon.connect()?;
        let mut run = connection.json("POST", &format!("{L}/sources/again:run"))?;
        while run["status"] == "running" {
            run = connection
                .json("POST", &format!("{}:wait", run["name"].as_str().unwrap_or_default()))?;
        }
        ensure!(run["entries"]["created"].as_u64() >= Some(tables.len() as u64), "{run}");
        Ok(())
    })?;
    Ok(format!(
        "{flights}\n\n{pages}\n\n| Entry reads | For | A second | Median | p99 | Daemon's memory |\n|---|---|---|---|---|---|\n| Alone {alone}\n| Beside a first sync {beside}"
    ))
}

/// Reads random tables for as long as `meanwhile` takes. Any error fails the benchmark.
fn load(
    daemon: &Daemon,
    tables: &[String],
    meanwhile: impl FnOnce() -> Result<()>,
) -> Result<String> {
    let is_over = &AtomicBool::new(false);
    let began = Instant::now();
    let read = |seed| {
        let mut connection = daemon.connect()?;
        let mut random = fastrand::Rng::with_seed(seed);
        let mut times = Vec::new();
        while !is_over.load(Ordering::Relaxed) {
            let table = &tables[random.usize(..tables.len())];
            let began = Instant::now();
            ensure!(
                connection.call("GET", &format!("{table}?view=ALL"))?.len() > 2000,
                "{table} came without its columns"
            );
            times.push(began.elapsed());
        }
        Ok(times)
    };
    let mut times = std::thread::scope(|scope| {
        let readers: Vec<_> =
            (0..CONNECTIONS).map(|seed| scope.spawn(move || read(seed))).collect();
        let outcome = meanwhile();
        is_over.store(true, Ordering::Relaxed);
        let times =
            readers.into_iter().map(|reader| reader.join().ok().context("a reader panicked")?);
        outcome.and(times.collect::<Result<Vec<_>>>())
    })?
    .concat();
    let seconds = began.elapsed().as_secs_f64();
    times.sort();
    let [median, p99] =
        [50, 99].map(|share| times[times.len() * share / 100].as_secs_f64() * 1000.0);
    Ok(format!(
        "| {seconds:.0} s | {:.0} | {median:.1} ms | {p99:.1} ms | {} MiB |",
        times.len() as f64 / seconds,
        daemon.mebibytes()?
    ))
}

/// A table of the daemon's memory as it syncs the source of a new project again and again.
pub(super) fn memory(folder: &Path) -> Result<String> {
    let daemon = Daemon::start(folder, "schedule = '100ms'")?;
    let mut connection = daemon.connect()?;
    let mut table = "| Scheduled runs | Daemon's memory |\n|---|---|".to_owned();
    for runs in RUNS {
        let mut most = 0;
        loop {
            let last = connection.json("GET", &format!("{L}/sources/estate"))?["lastRun"].take();
            ensure!(last["error"].is_null(), "{last}");
            match last["id"].as_u64().unwrap_or(0) {
                id if id > runs => break,
                id if id + 10 > runs => most = most.max(daemon.mebibytes()?),
                _ => {}
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        table += &format!("\n| {} to {runs} | {most} MiB |", runs - 9);
    }
    Ok(table)
}
