//! Statements that are too much, and random ones. They run on a test's small stack.

use super::{Shop, check};
use crate::Dialect::{self, Mysql, Postgres, Spark};
use crate::{StatementSequence, analyze_unordered};

#[test]
fn a_statement_past_a_limit_gives_only_its_tables() {
    let long = format!("select 1 from staff where id in ({}1)", "1, ".repeat(100_000));
    check(Postgres, &long, "table <- staff\ngap: it is longer than 256 KiB or 50000 tokens");
    let too_deep = "table <- staff\ngap: it is nested more than 300 deep";
    check(
        Postgres,
        &format!("select {}id{} from staff", "(".repeat(5000), ")".repeat(5000)),
        too_deep,
    );
    check(Postgres, &format!("select {}id from staff", "- ".repeat(5000)), too_deep);
    check(Postgres, &format!("select 1 from {}staff", "(".repeat(40_000)), too_deep);
    let doubled = (1..40).map(|n| format!(", t{n} as (select * from t{m} a, t{m} b)", m = n - 1));
    check(
        Postgres,
        &format!(
            "with t0 as (select * from staff){} select * from t39",
            String::from_iter(doubled)
        ),
        "table <- staff\ngap: it takes too many steps to follow",
    );
}

#[test]
fn what_is_within_the_limits_is_followed_however_deep_its_tree_is() {
    let expected = "x <- f(staff.id)";
    check(Postgres, &format!("select id{} as x from staff", "+id".repeat(24_000)), expected);
    check(Postgres, &format!("select id{} as x from staff", "::int".repeat(20_000)), expected);
    check(
        Mysql,
        &format!("select {}id{} as x from staff", "(".repeat(290), " + 1)".repeat(290)),
        expected,
    );
    let unusual = format!("{}id{}", "xmlelement(name a, ".repeat(60), ")".repeat(60));
    check(Postgres, &format!("select {unusual} as x from staff"), expected);
    let typed = format!("{}int{}", "array<".repeat(250), " >".repeat(250));
    check(Spark, &format!("select id::{typed} as x from staff"), expected);
    let union = format!("select id from staff{}", " union all select id from staff".repeat(5000));
    check(Postgres, &union, "id <- staff.id");
    let nested = format!("{}staff{}", "(select * from ".repeat(200), ") t".repeat(200));
    check(Postgres, &format!("select id from {nested}"), "id <- staff.id");
}

/// The statements of the other tests, which the fuzzer cuts up.
fn seeds() -> Vec<Vec<&'static str>> {
    let files = [
        include_str!("dialects.rs"),
        include_str!("queries.rs"),
        include_str!("scripts.rs"),
        include_str!("writes.rs"),
    ];
    let strings = files.iter().flat_map(|file| file.split('"')).flat_map(|text| text.split(';'));
    let is_sql =
        |text: &&str| text.contains(" from ") || text.contains("table ") || text.contains("c.name");
    let pieces = |text: &'static str| {
        let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
        let words = text.split_inclusive(is_mark).flat_map(move |piece| {
            let (word, mark) = piece.split_at(piece.trim_end_matches(is_mark).len());
            [word, mark]
        });
        words.filter(|word| !word.is_empty()).collect()
    };
    strings.filter(is_sql).map(pieces).collect()
}

fn mutated(seeds: &[Vec<&'static str>], random: &mut fastrand::Rng) -> String {
    let mut pieces = seeds[random.usize(..seeds.len())].clone();
    for _ in 0..random.usize(..4) {
        let other = &seeds[random.usize(..seeds.len())];
        let start = random.usize(..other.len());
        let taken = other[start..].iter().take(random.usize(..12)).copied();
        let at = random.usize(..=pieces.len());
        let end = (at + random.usize(..3)).min(pieces.len());
        match random.u8(..4) {
            0 => drop(pieces.drain(at..end)),
            1 => drop(pieces.splice(at..end, ["("].into_iter().chain(other.clone()).chain([")"]))),
            _ => drop(pieces.splice(at..end, taken)),
        }
    }
    pieces.concat()
}

/// `FUZZ_ROUNDS` makes it run for longer.
#[test]
fn random_statements_give_no_panic_and_no_edge_from_a_table_that_they_do_not_name() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let names =
        "postgres mysql sqlite spark trino duckdb snowflake bigquery redshift mssql clickhouse";
    let dialects: Vec<_> = names.split(' ').filter_map(Dialect::of).collect();
    let seeds = seeds();
    let mut followed = 0;
    for round in 0..rounds {
        let mut random = fastrand::Rng::with_seed(round);
        let dialect = dialects[random.usize(..dialects.len())];
        let texts: Vec<String> = (0..6).map(|_| mutated(&seeds, &mut random)).collect();
        let all = texts.join(";\n").to_lowercase();
        let run = || {
            let mut shop = Shop::new(dialect);
            let mut script = StatementSequence::new(dialect);
            let mut analyses = analyze_unordered(
                &Vec::from_iter(texts.iter().map(String::as_str)),
                dialect,
                &mut shop,
            );
            analyses.extend(texts.iter().map(|text| script.read(text, &mut shop)));
            for analysis in &analyses {
                shop.lines(analysis);
                let edges = analysis.writes.iter().flat_map(|write| &write.flow.edges);
                let mut tables = edges.map(|edge| edge.from.table).chain(analysis.tables.clone());
                assert!(tables.all(|table| all.contains(super::CATALOG[table].0)));
            }
            analyses.iter().filter(|analysis| analysis.is_parsed()).count()
        };
        followed += std::panic::catch_unwind(run).unwrap_or_else(|_| panic!("{dialect:?}:\n{all}"));
    }
    assert!(followed as u64 > rounds, "only {followed} statements could be parsed");
}
