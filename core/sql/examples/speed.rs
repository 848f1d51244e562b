//! For the benchmark: how many statements a second are parsed and followed to their column edges.
//!
//! It reads the JSON that `xtask/bench/sql_corpus.sql` gives from standard input.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tributary_sql::{Binding, Dialect, TableIndex, TableName, TableShape, Tables, analyze};

const LEAST_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Corpus {
    index: TableIndex,
    shapes: Vec<Arc<TableShape>>,
}

impl Tables for Corpus {
    fn find(&mut self, name: &TableName) -> Option<usize> {
        self.index.find(name, &[], Dialect::Postgres)
    }

    fn shape(&mut self, table: usize) -> Option<Arc<TableShape>> {
        Some(self.shapes[table].clone())
    }
}

fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(Into::into).collect()
}

fn main() -> serde_json::Result<()> {
    let input: Value = serde_json::from_reader(std::io::stdin().lock())?;
    let mut corpus = Corpus::default();
    for table in input["tables"].as_array().into_iter().flatten() {
        corpus.index.add(corpus.shapes.len(), texts(&table["path"]));
        corpus
            .shapes
            .push(Arc::new(TableShape::new(&texts(&table["columns"]), |name| (name, &[]))));
    }
    let statements = texts(&input["statements"]);
    let began = Instant::now();
    let mut done = 0;
    while began.elapsed() < LEAST_TIME {
        for sql in &statements {
            let analysis = analyze(sql, Dialect::Postgres, &mut corpus);
            assert_eq!(analysis.gaps_in_words(), None, "{sql}");
            let result = analysis.result.expect("each statement is a query");
            std::hint::black_box(result.flow(&result.shape(), Binding::View, &mut corpus));
        }
        done += statements.len();
    }
    println!("{}", done as f64 / began.elapsed().as_secs_f64());
    Ok(())
}
