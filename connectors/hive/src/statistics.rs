//! What the metastore knows of a table's values, for insights.

use jiff::Timestamp;
use tributary_sdk::insights::{self, ColumnStatistics, Extent, Values, iceberg};
use tributary_sdk::{Error, ErrorKind, Result};

use crate::client::Answer;
use crate::counts::Figures;
use crate::metastore::{Metastore, Table};
use crate::value::Value;

/// A table with more partitions has its statistics left unread.
const PARTITIONS: i16 = 1000;
const DAY: i64 = 24 * 3600;

fn answered<T>(answer: Result<Answer<T>>) -> Result<T> {
    answer?.map_err(|fault| Error::new(ErrorKind::Other, fault.to_string()))
}

pub(crate) fn read(
    metastore: &mut Metastore,
    wanted: &insights::Table,
    out: &mut Values,
) -> Result<Extent> {
    let gone = || Error::new(ErrorKind::NotFound, "the metastore no longer has it");
    let [database, name]: [String; 2] = wanted.id.names().try_into().map_err(|_| gone())?;
    let fetched = metastore
        .tables(&database, &[std::slice::from_ref(&name)])
        .map(|mut answers| answers.remove(0));
    let table = answered(fetched)?.pop().ok_or_else(gone)?;
    if table.format() == "iceberg" && iceberg::is_granted() {
        return iceberg::read_from_file(table.parameter("metadata_location"));
    }
    let (mut rows, mut partitions) =
        (table.statistics().row_count.map(i64::unsigned_abs), Vec::new());
    if !table.partition_keys.is_empty() {
        partitions = answered(metastore.partition_names(&database, &name, PARTITIONS + 1))?;
    }
    let stored: Vec<String> = table.columns.iter().map(|column| column.name.clone()).collect();
    let mut kept = Value::Absent;
    if !stored.is_empty() && partitions.len() <= PARTITIONS as usize {
        kept = answered(metastore.column_statistics(&database, &name, &stored, &partitions))?;
    }
    let mut of_partitions = Vec::new();
    if !partitions.is_empty() && !kept.items().is_empty() {
        of_partitions = answered(metastore.partition_parameters(&database, &name, &partitions))?;
        let add = |sum: u64, parameters| {
            sum.checked_add(Figures::of_partition(&table, parameters).rows()?.unsigned_abs())
        };
        rows = of_partitions.iter().try_fold(0, add);
    }
    let is_current = |column: &str| {
        if partitions.is_empty() {
            return Figures::of_table(&table).has_current_column(column);
        }
        let mut all = of_partitions.iter().map(|own| Figures::of_partition(&table, own));
        all.all(|figures| figures.has_current_column(column))
    };
    let of = |column: &insights::Column| {
        let found =
            kept.items().iter().find(|one| one.field(1).text().eq_ignore_ascii_case(&column.name));
        let mut statistics = match found.filter(|one| is_current(one.field(1).text())) {
            Some(one) => of_hive(one.field(3), &column.data_type),
            None if table.has_current_spark_figures() => of_spark(&table, &column.name),
            None => return None,
        };
        // Over several partitions the metastore gives the largest of their counts, which is too low.
        if found.is_some() && partitions.len() > 1 {
            statistics.distinct = None;
        }
        (statistics != ColumnStatistics::default())
            .then(|| ColumnStatistics { name: column.name.clone(), ..statistics })
    };
    out.statistics(rows, wanted.columns.iter().filter_map(of).collect());
    Ok(Extent::None)
}

/// Reads the union `ColumnStatisticsData`.
fn of_hive(data: &Value, data_type: &str) -> ColumnStatistics {
    let Some((kind, data)) = (1..=8)
        .map(|kind| (kind, data.field(kind)))
        .find(|(_, data)| !matches!(data, Value::Absent))
    else {
        return ColumnStatistics::default();
    };
    // -1 stands for "unknown".
    let count = |number| u64::try_from(data.field(number).integer()?).ok();
    let time = |seconds: i64| Some(Timestamp::from_second(seconds).ok()?.to_string());
    let bound = |number| match (kind, data.field(number)) {
        // Before Hive 4, timestamps are kept as whole numbers.
        (2, Value::Integer(seconds)) if data_type.starts_with("timestamp") => time(*seconds),
        (2, Value::Integer(number)) => Some(number.to_string()),
        (3, Value::Real(number)) => Some(number.to_string()),
        (6, decimal) => {
            let (bytes, scale) = (decimal.field(1).bytes(), decimal.field(3).integer()?);
            let (first, rest) = bytes.split_first().filter(|_| bytes.len() <= 16)?;
            let unscaled = rest.iter().fold(i128::from(first.cast_signed()), |number, byte| {
                number << 8 | i128::from(*byte)
            });
            Some(format!("{unscaled}e{}", -scale))
        }
        (7, date) => time(date.field(1).integer()?.checked_mul(DAY)?),
        (8, timestamp) => time(timestamp.field(1).integer()?),
        _ => None,
    };
    let is_text = kind == 4;
    ColumnStatistics {
        nulls: count(3),
        distinct: if kind == 1 {
            count(1).zip(count(2)).map(|(trues, falses)| trues.min(1) + falses.min(1))
        } else {
            count(4)
        },
        min: bound(1),
        max: bound(2),
        average_length: if let (true, Value::Real(length)) = (is_text, data.field(2)) {
            Some(*length)
        } else {
            None
        },
        max_length: count(1).filter(|_| is_text),
        ..ColumnStatistics::default()
    }
}

/// Spark keeps its own in the table's parameters.
fn of_spark(table: &Table, column: &str) -> ColumnStatistics {
    let text =
        |key: &str| table.parameters.get(&format!("spark.sql.statistics.colStats.{column}.{key}"));
    let count = |key| text(key)?.parse().ok();
    ColumnStatistics {
        nulls: count("nullCount"),
        distinct: count("distinctCount"),
        min: text("min").cloned(),
        max: text("max").cloned(),
        average_length: count("avgLen").map(|length: u64| length as f64),
        max_length: count("maxLen"),
        ..ColumnStatistics::default()
    }
}
