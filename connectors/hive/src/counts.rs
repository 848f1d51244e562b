//! Which of the figures in a table's or a partition's parameters can be believed.
//!
//! Hive writes zeros when it makes a table. Most other ways of adding data leave them as they are.

use std::collections::BTreeMap;

use serde_json::Value;
use tributary_sdk::aspects::Statistics;

use crate::metastore::Table;

/// Hive's record of which figures are up to date. A change of the data that it knows of clears it.
const ACCURACY: &str = "COLUMN_STATS_ACCURATE";
const SPARK_ROWS: &str = "spark.sql.statistics.numRows";
const SPARK_SIZE: &str = "spark.sql.statistics.totalSize";

/// Hive's own figures, of a table or of one of its partitions.
pub(crate) struct Figures<'a> {
    table: &'a Table,
    parameters: &'a BTreeMap<String, String>,
    /// Whether the metastore sees each write, so that a zero means that there is no data.
    sees_writes: bool,
}

impl<'a> Figures<'a> {
    pub(crate) fn of_table(table: &'a Table) -> Self {
        let is_managed = table.table_type == "MANAGED_TABLE"
            && !table.parameter("EXTERNAL").eq_ignore_ascii_case("true")
            && table.parameter("storage_handler").is_empty()
            && table.parameter("spark.sql.sources.provider").is_empty();
        // A partitioned table's figures are kept with its partitions.
        let sees_writes =
            is_managed && table.partition_keys.is_empty() || table.format() == "iceberg";
        Self { table, parameters: &table.parameters, sees_writes }
    }

    pub(crate) fn of_partition(table: &'a Table, parameters: &'a BTreeMap<String, String>) -> Self {
        Self { table, parameters, sees_writes: true }
    }

    /// -1 stands for "unknown".
    fn number(&self, key: &str) -> Option<i64> {
        self.parameters.get(key)?.parse().ok().filter(|number| *number >= 0)
    }

    fn count(&self, key: &str) -> Option<i64> {
        self.number(key).filter(|count| *count > 0 || self.sees_writes)
    }

    /// A parameter that holds JSON. It is null if there is none.
    fn json(&self, key: &str) -> Value {
        let parse = |text: &String| serde_json::from_str(&text.to_lowercase()).ok();
        self.parameters.get(key).and_then(parse).unwrap_or_default()
    }

    pub(crate) fn rows(&self) -> Option<i64> {
        let is_current = match self.json(ACCURACY) {
            // As Hive 1 writes it.
            Value::Bool(is_current) => is_current,
            record => match record["basic_stats"].as_str() {
                Some(said) => said == "true",
                // Trino and Impala count rows without saying so here. In a transactional table, an
                // update or a delete takes the word away, and leaves the old count.
                None => !self.table.parameter("transactional").eq_ignore_ascii_case("true"),
            },
        };
        self.count("numRows")
            .filter(|rows| is_current && self.fits_files(*rows) && !self.has_iceberg_deletes())
    }

    /// Whether there are files if there are rows, and none if there are none.
    fn fits_files(&self, rows: i64) -> bool {
        let mut known = ["totalSize", "numFiles"].iter().filter_map(|key| self.count(key));
        known.all(|figure| (figure > 0) == (rows > 0))
    }

    /// Iceberg copies its `total-records` to `numRows`, and that includes deleted rows.
    fn has_iceberg_deletes(&self) -> bool {
        let summary = self.json("current-snapshot-summary");
        ["total-delete-files", "total-position-deletes", "total-equality-deletes"]
            .iter()
            .any(|key| summary[key].as_str().is_some_and(|count| count != "0"))
    }

    /// Whether a column's statistics were computed after the last change of the data.
    pub(crate) fn has_current_column(&self, name: &str) -> bool {
        let record = self.json(ACCURACY);
        let is_emptied = self.number("numRows") > Some(0) && !self.fits_files(1);
        !is_emptied && (record == true || record["column_stats"][name.to_lowercase()] == "true")
    }
}

impl Table {
    /// Spark's figures are stale if the metastore has measured another size since, or if the count
    /// of rows does not fit the files.
    pub(crate) fn has_current_spark_figures(&self) -> bool {
        let figures = Figures::of_table(self);
        let size = figures.number(SPARK_SIZE);
        let fits = |rows| figures.fits_files(rows) && (rows == 0 || size != Some(0));
        figures.count("totalSize").zip(size).is_none_or(|(now, then)| now == then)
            && figures.number(SPARK_ROWS).is_none_or(fits)
    }

    pub(crate) fn statistics(&self) -> Statistics {
        let figures = Figures::of_table(self);
        let of_spark = |key| figures.count(key).filter(|_| self.has_current_spark_figures());
        Statistics {
            row_count: of_spark(SPARK_ROWS).or_else(|| figures.rows()),
            size_bytes: figures.count("totalSize").or_else(|| of_spark(SPARK_SIZE)),
            file_count: figures.count("numFiles"),
            partition_count: figures.count("numPartitions"),
            data_update_time: figures.number("current-snapshot-timestamp-ms"),
        }
    }
}
