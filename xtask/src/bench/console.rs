//! How long the console's pages take.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::daemon::Daemon;

const SAMPLES: usize = 200;

/// A table of the times of each kind of page, for random tables.
pub(super) fn pages(daemon: &Daemon, tables: &[String]) -> Result<String> {
    fn words(table: &str) -> Vec<&str> {
        table.rsplit('/').next().unwrap_or_default().split('_').collect()
    }
    fn schema(table: &str) -> &str {
        table.rsplitn(3, '/').last().unwrap_or_default()
    }
    type Page = (&'static str, fn(&str) -> String, &'static str);
    let pages: [Page; 8] = [
        ("Front page", |_| String::new(), "Last changed"),
        ("Search for a word", |it| format!("?q={}", words(it)[0]), "results"),
        (
            "Search for two, filtered",
            |it| format!("?q={}&type=table", words(it)[..2].join("+")),
            "result",
        ),
        ("Search for a column", |it| format!("?q=column:{}", words(it)[1]), "results"),
        ("A table", str::to_owned, "parent_id"),
        ("Its history", |it| format!("{it}?tab=history"), "Created"),
        ("Its schema", |it| schema(it).into(), "Contents"),
        ("Its schema's graph", |it| format!("{}?tab=relationships", schema(it)), "best-connected"),
    ];
    let mut connection = daemon.connect()?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut rows = "| Console page | Median | p95 |\n|---|---|---|".to_owned();
    for (name, path, expected) in pages {
        let mut time = |_| {
            let path = path(&tables[random.usize(..tables.len())]);
            let began = Instant::now();
            let page = connection.fetch("GET", &path)?;
            let took = began.elapsed();
            ensure!(String::from_utf8_lossy(page).contains(expected), "/{path} lacks `{expected}`");
            Ok(took.as_secs_f64() * 1000.0)
        };
        let mut times = (0..SAMPLES).map(&mut time).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        let [median, p95] = [50, 95].map(|share| times[SAMPLES * share / 100]);
        rows += &format!("\n| {name} | {median:.1} ms | {p95:.1} ms |");
    }
    Ok(rows)
}
