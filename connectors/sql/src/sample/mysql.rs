//! Choosing MySQL's and MariaDB's rows.

use tributary_sdk::Result;
use tributary_sdk::sql::Parameter;

use super::key_ranges::{self, Key, Range, Sampler};
use super::{Dialect, Plan, Target};

const KIND: &str = "
    select table_type like '%VIEW', engine in ('FEDERATED', 'CONNECT', 'SPIDER', 'SPHINX')
    from information_schema.tables where table_schema = ? and table_name = ?";
const KEY_COLUMNS: &str = "
    select column_name, data_type in ('tinyint', 'smallint', 'mediumint', 'int', 'bigint'), extra like '%auto_increment%'
    from information_schema.columns where table_schema = ? and table_name = ? and column_key = 'PRI'";
const INDEX_STARTS: &str = "
    select column_name from information_schema.statistics
    where table_schema = ? and table_name = ? and seq_in_index = 1";

pub(super) fn plan(target: &Target<'_>) -> Result<Plan> {
    let mut kinds = target.session.all(KIND, &names(target), |row| (row.flag(0), row.flag(1)))?;
    let (is_view, is_foreign) = kinds.pop().unwrap_or_default();
    if is_foreign && !target.table.foreign {
        return Ok(Plan::nothing());
    }
    if is_view || is_foreign {
        return Ok(Plan::from_the_start(target.table));
    }
    key_ranges::plan::<Mysql>(target)
}

fn names<'a>(target: &Target<'a>) -> Vec<Parameter<'a>> {
    target.names.iter().map(|name| Parameter::Text(name)).collect()
}

struct Mysql;

impl Sampler for Mysql {
    const FIRST_HALVINGS: u32 = 0;

    /// The whole primary key, or a counter in it.
    fn key_column(target: &Target<'_>) -> Result<Option<String>> {
        let names = &names(target);
        let columns = target
            .session
            .all(KEY_COLUMNS, names, |row| (row.text(0).to_owned(), row.flag(1), row.flag(2)))?;
        let indexed = target.session.all(INDEX_STARTS, names, |row| row.text(0).to_owned())?;
        let key = columns.iter().find(|(name, is_integer, is_counter)| {
            *is_integer && (*is_counter || columns.len() == 1) && indexed.contains(name)
        });
        Ok(key.map(|(name, ..)| Dialect::Mysql.column(name)))
    }

    /// Each row draws a seeded number, and those with the smallest are read. The threshold is found
    /// first, as sorting whole rows fails on a wide table.
    fn at_random(target: &Target<'_>, rows: u64) -> Result<String> {
        let wanted = target.table.rows;
        let draws = target.select("rand(1) as draw", &format!("limit {rows}"));
        let sql =
            format!("select draw from ({draws}) as draws order by draw limit 1 offset {wanted}");
        let threshold = target.session.all(&sql, &[], |row| row.text(0).parse::<f64>().ok())?.pop();
        Ok(format!("where rand(1) < {:e} limit {wanted}", threshold.flatten().unwrap_or(1.0)))
    }

    /// The server judges this by the pages of the index between the range's ends.
    fn estimate(key: &Key<'_>, range: Range) -> Result<f64> {
        let select = key.target.select(&key.column, &key.within(range));
        let sql = format!("explain format=traditional {select}");
        // `rows` is the tenth column on MySQL, and the ninth on MariaDB.
        let mut rows =
            key.target.session.all(&sql, &[], |row| row.integer(9).or(row.integer(8)))?;
        Ok(rows.pop().flatten().unwrap_or(1).max(1) as f64)
    }
}
