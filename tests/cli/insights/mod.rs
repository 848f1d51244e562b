//! `insights` and `join`, on SQLite.

mod history;
mod inference;
mod merging;
mod model;
mod ownership;
pub(crate) mod privacy;
mod profiles;
mod refreshing;
pub(crate) mod writing;

use serde_json::Value;

use crate::project::{Project, aspect, strings};

pub(crate) const SAMPLED: &str = "insights = { sample_rows = 1000 }";

/// Two tables, with a join that only names suggest.
const SHOP: &str = "
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, code TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT, coupon TEXT, total DECIMAL(8,2));";

/// A project on a SQLite file, synced.
fn synced(sql: &str, settings: &str) -> Project {
    let project = Project::sqlite(sql);
    project.source("sqlite:db.sqlite", settings);
    project.sync(0);
    project
}

/// `INSERT`s 1 to `count` into a table, as `n` in the given expressions.
fn rows(table: &str, count: u32, values: &str) -> String {
    format!(
        "WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < {count})
         INSERT INTO {table} SELECT {values} FROM counted;"
    )
}

/// Each join as `orders(customer_id) -> customers(id) AGENT`.
fn spelled(joins: &Value, table: &str) -> Vec<String> {
    let side = |side: &Value| {
        let name = side[table].as_str().unwrap();
        format!("{}({})", name.rsplit('.').next().unwrap(), strings(&side["fields"]).join(","))
    };
    let join = |join: &Value| {
        format!(
            "{} -> {} {}",
            side(&join["source"]),
            side(&join["target"]),
            join["inferenceSource"].as_str().unwrap()
        )
    };
    joins.as_array().unwrap().iter().map(join).collect()
}

impl Project {
    #[track_caller]
    pub(crate) fn publish(&self, entry: &str) -> Value {
        self.json(&["insights", entry, "--publish"])
    }

    /// The joins that a run finds.
    #[track_caller]
    pub(crate) fn found(&self, entry: &str) -> Vec<String> {
        spelled(&self.json(&["insights", entry])["joins"], "table")
    }

    /// The joins that the catalog shows.
    pub(crate) fn stored(&self) -> Vec<String> {
        let links = self.exported("entryLink");
        let joins = links
            .iter()
            .map(|link| &aspect(link, "schema-join")["joins"])
            .filter(|joins| joins.is_array());
        joins.flat_map(|joins| spelled(joins, "name")).collect()
    }

    /// Publishes the source `db`, and gives the SQL of every table's and namespace's queries.
    #[track_caller]
    pub(crate) fn all_queries(&self) -> Vec<String> {
        self.publish("db");
        let entries = self.exported("entry");
        let queries = entries
            .iter()
            .filter_map(|entry| aspect(entry, "queries")["queries"].as_array())
            .flatten();
        queries.map(|query| query["sql"].as_str().unwrap().into()).collect()
    }
}
