//! The metastore's calls and structs, with the field numbers of `hive_metastore.thrift`.
//!
//! The newer form of a call is tried first. Only "unknown method" makes it fall back, for good.

use std::collections::{BTreeMap, HashSet};

use tributary_sdk::Result;

use crate::Options;
use crate::client::{Answer, Call, Client, Fault};
use crate::value::Value;

/// A `ClientCapability`. Hive 3 refuses a batch with such a table to a client that lacks it.
const INSERT_ONLY_TABLES: i64 = 2;
/// The number of `NoSuchObjectException` among the exceptions of `get_database`, and of `get_table`.
const NO_SUCH_DATABASE: i16 = 1;
const NO_SUCH_TABLE: i16 = 2;

#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) data_type: String,
    pub(crate) comment: String,
}

pub(crate) struct Database {
    pub(crate) description: String,
    pub(crate) location: String,
    pub(crate) parameters: BTreeMap<String, String>,
    pub(crate) owner: String,
}

pub(crate) struct Table {
    pub(crate) name: String,
    pub(crate) owner: String,
    /// In seconds since 1970.
    pub(crate) create_time: Option<i64>,
    /// Since Hive 4.
    pub(crate) id: Option<i64>,
    pub(crate) table_type: String,
    pub(crate) parameters: BTreeMap<String, String>,
    pub(crate) columns: Vec<Column>,
    pub(crate) partition_keys: Vec<Column>,
    pub(crate) location: String,
    pub(crate) input_format: String,
    pub(crate) output_format: String,
    pub(crate) serde: String,
    pub(crate) serde_parameters: BTreeMap<String, String>,
    pub(crate) buckets: Option<i64>,
    pub(crate) bucket_columns: Vec<String>,
    pub(crate) sort_order: Vec<String>,
    pub(crate) original_text: String,
    pub(crate) expanded_text: String,
    /// Of a materialized view, as `database.table`.
    pub(crate) tables_used: Vec<String>,
}

/// One column of a key. They come sorted: key by key, in each key's order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KeyColumn {
    pub(crate) table: String,
    pub(crate) key: String,
    position: Option<i64>,
    pub(crate) column: String,
    /// Of a foreign key: the database, table and column that it refers to.
    pub(crate) target: [String; 3],
}

fn columns(list: &Value) -> Vec<Column> {
    let column = |field: &Value| Column {
        name: field.field(1).text().into(),
        data_type: field.field(2).text().into(),
        comment: field.field(3).text().into(),
    };
    list.items().iter().map(column).collect()
}

fn table(table: &Value) -> Table {
    let (storage, text) =
        (table.field(7), |owner: &Value, number| owner.field(number).text().to_owned());
    let sort_key = |order: &Value| {
        format!(
            "{} {}",
            order.field(1).text(),
            if order.field(2).integer() == Some(0) { "desc" } else { "asc" }
        )
    };
    Table {
        name: text(table, 1),
        owner: text(table, 3),
        create_time: table.field(4).integer().filter(|seconds| *seconds > 0),
        id: table.field(25).integer().filter(|id| *id > 0),
        table_type: text(table, 12),
        parameters: table.field(9).map(),
        columns: columns(storage.field(1)),
        partition_keys: columns(table.field(8)),
        location: text(storage, 2),
        input_format: text(storage, 3),
        output_format: text(storage, 4),
        serde: text(storage.field(7), 2),
        serde_parameters: storage.field(7).field(3).map(),
        buckets: storage.field(6).integer().filter(|count| *count > 0),
        bucket_columns: storage.field(8).texts(),
        sort_order: storage.field(9).items().iter().map(sort_key).collect(),
        original_text: text(table, 10),
        expanded_text: text(table, 11),
        tables_used: table.field(16).field(4).texts(),
    }
}

/// `numbers` are those of the table, the key's name, the position and the column.
fn key_columns(
    response: &Value,
    [table, key, position, column]: [i16; 4],
) -> Answer<Vec<KeyColumn>> {
    let read = |part: &Value| KeyColumn {
        table: part.field(table).text().into(),
        key: part.field(key).text().into(),
        position: part.field(position).integer(),
        column: part.field(column).text().into(),
        target: [1, 2, 3].map(|number| part.field(number).text().into()),
    };
    let mut parts: Vec<KeyColumn> = list(response.field(1))?.iter().map(read).collect();
    parts.sort();
    parts.dedup();
    Ok(parts)
}

/// Anything but a list must not pass for an empty one.
fn list(value: &Value) -> Answer<&[Value]> {
    if let Value::List(items) = value {
        Ok(items)
    } else {
        Err(Fault::Raised("the metastore's reply holds no list".into()))
    }
}

fn names(answer: Answer) -> Answer<Vec<String>> {
    let name = |item: &Value| {
        if let Value::Text(name) | Value::Binary(_, name) = item {
            Ok(name.clone())
        } else {
            Err(Fault::Raised("the metastore's reply holds no names".into()))
        }
    };
    let mut names = list(&answer?)?.iter().map(name).collect::<Answer<Vec<_>>>()?;
    names.sort();
    names.dedup();
    Ok(names)
}

fn texts(names: &[String]) -> Value {
    Value::List(names.iter().map(|name| name.as_str().into()).collect())
}

fn numbered<const N: usize>(values: [Value; N]) -> Value {
    Value::Struct((1..).zip(values).collect())
}

fn call<const N: usize>(method: &'static str, arguments: [Value; N]) -> Call {
    Call { method, arguments: numbered(arguments) }
}

fn capabilities() -> Value {
    numbered([Value::List(vec![Value::Integer(INSERT_ONLY_TABLES)])])
}

/// `None` if the answer is the exception of this number.
fn unless_missing(answer: Answer, no_such_object: i16) -> Answer<Option<Value>> {
    match answer {
        Err(Fault::Declared(number, _)) if number == no_such_object => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) struct Metastore {
    client: Client,
    unknown: HashSet<&'static str>,
}

impl Metastore {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        Ok(Self { client: Client::new(options)?, unknown: HashSet::new() })
    }

    /// The first of the URL's hosts, whichever answers, so that a fail-over changes no name.
    pub(crate) fn host(&self) -> String {
        self.client.service.hosts.first().map(|(host, _)| host.clone()).unwrap_or_default()
    }

    /// Makes calls of one method, or gives `None` if the server does not know it.
    fn if_known(&mut self, calls: &[Call], connections: usize) -> Result<Option<Vec<Answer>>> {
        if calls.first().is_some_and(|call| self.unknown.contains(call.method)) {
            return Ok(None);
        }
        let answers = self.client.call_all(calls, connections)?;
        if let Some(Err(Fault::UnknownMethod(method))) = answers.first() {
            self.unknown.insert(method);
            return Ok(None);
        }
        Ok(Some(answers))
    }

    pub(crate) fn database_names(&mut self) -> Result<Answer<Vec<String>>> {
        Ok(names(self.client.call(call("get_all_databases", []))?))
    }

    pub(crate) fn table_names(&mut self, database: &str) -> Result<Answer<Vec<String>>> {
        Ok(names(self.client.call(call("get_all_tables", [database.into()]))?))
    }

    /// `None` if the metastore says that there is no such database.
    pub(crate) fn database(&mut self, name: &str) -> Result<Answer<Option<Database>>> {
        let answer =
            match self.if_known(&[call("get_database_req", [numbered([name.into()])])], 1)? {
                Some(mut answers) => answers.remove(0),
                None => self.client.call(call("get_database", [name.into()]))?,
            };
        let read = |database: Value| {
            let [description, location, owner] =
                [2, 3, 6].map(|number| database.field(number).text().to_owned());
            Database { description, location, owner, parameters: database.field(4).map() }
        };
        Ok(unless_missing(answer, NO_SUCH_DATABASE).map(|found| found.map(read)))
    }

    /// Whether each of these tables exists. Unlike a batch, this call tells a missing table from a denied one.
    pub(crate) fn have_tables(
        &mut self,
        database: &str,
        names: &[String],
    ) -> Result<Vec<Answer<bool>>> {
        let request = |name: &String| {
            let request = numbered([database.into(), name.as_str().into(), capabilities()]);
            call("get_table_req", [request])
        };
        let older = |name: &String| call("get_table", [database.into(), name.as_str().into()]);
        let answers = match self.if_known(&names.iter().map(request).collect::<Vec<_>>(), 1)? {
            Some(answers) => answers,
            None => self.client.call_all(&names.iter().map(older).collect::<Vec<_>>(), 1)?,
        };
        let exists = |answer| Ok(unless_missing(answer, NO_SUCH_TABLE)?.is_some());
        Ok(answers.into_iter().map(exists).collect())
    }

    /// Fetches each batch over a connection of its own.
    pub(crate) fn tables(
        &mut self,
        database: &str,
        batches: &[&[String]],
    ) -> Result<Vec<Answer<Vec<Table>>>> {
        let request = |batch: &&[String]| {
            call(
                "get_table_objects_by_name_req",
                [numbered([database.into(), texts(batch), capabilities()])],
            )
        };
        let answers =
            match self.if_known(&batches.iter().map(request).collect::<Vec<_>>(), batches.len())? {
                Some(answers) => answers
                    .into_iter()
                    .map(|answer| answer.map(|result| result.into_field(1)))
                    .collect(),
                None => {
                    let older = |batch: &&[String]| {
                        call("get_table_objects_by_name", [database.into(), texts(batch)])
                    };
                    self.client
                        .call_all(&batches.iter().map(older).collect::<Vec<_>>(), batches.len())?
                }
            };
        Ok(answers
            .into_iter()
            .map(|answer| Ok(list(&answer?)?.iter().map(table).collect()))
            .collect())
    }

    /// The columns as the table's serde reads them.
    pub(crate) fn fields(&mut self, database: &str, table: &str) -> Result<Answer<Vec<Column>>> {
        Ok(self
            .client
            .call(call("get_fields", [database.into(), table.into()]))?
            .map(|fields| columns(&fields)))
    }

    /// The names of up to `most` of a table's partitions.
    pub(crate) fn partition_names(
        &mut self,
        database: &str,
        table: &str,
        most: i16,
    ) -> Result<Answer<Vec<String>>> {
        Ok(names(self.client.call(call(
            "get_partition_names",
            [database.into(), table.into(), Value::Short(most)],
        ))?))
    }

    /// The parameters of each of these partitions.
    pub(crate) fn partition_parameters(
        &mut self,
        database: &str,
        table: &str,
        names: &[String],
    ) -> Result<Answer<Vec<BTreeMap<String, String>>>> {
        let answer = self
            .client
            .call(call("get_partitions_by_names", [database.into(), table.into(), texts(names)]))?;
        Ok(answer
            .map(|partitions| partitions.items().iter().map(|one| one.field(7).map()).collect()))
    }

    /// A `ColumnStatisticsObj` for each column that has one. With `partitions`, they are over all
    /// of those, and there are none unless every one has them.
    pub(crate) fn column_statistics(
        &mut self,
        database: &str,
        table: &str,
        columns: &[String],
        partitions: &[String],
    ) -> Result<Answer> {
        // Hive 4 keeps statistics for each engine, and some of its builds insist on being told which.
        let (none, engine) = (Value::default, Value::from("hive"));
        let (database, table, columns) = (database.into(), table.into(), texts(columns));
        if partitions.is_empty() {
            let request = numbered([database, table, columns, none(), none(), engine]);
            return Ok(self
                .client
                .call(call("get_table_statistics_req", [request]))?
                .map(|result| result.into_field(1)));
        }
        let request =
            numbered([database, table, columns, texts(partitions), none(), none(), engine]);
        let whole = |result: Value| {
            let is_whole = result.field(2).integer() == Some(partitions.len() as i64);
            if is_whole { result.into_field(1) } else { none() }
        };
        Ok(self.client.call(call("get_aggr_stats_for", [request]))?.map(whole))
    }

    /// No call gives the primary keys of more than one table, so these are pipelined.
    pub(crate) fn primary_keys(
        &mut self,
        database: &str,
        tables: &[&str],
    ) -> Result<Vec<Answer<Vec<KeyColumn>>>> {
        let request =
            |table: &&str| call("get_primary_keys", [numbered([database.into(), (*table).into()])]);
        self.keys(&tables.iter().map(request).collect::<Vec<_>>(), [2, 5, 4, 3])
    }

    /// For each table, its foreign keys; for `None`, those of the whole database.
    pub(crate) fn foreign_keys(
        &mut self,
        database: &str,
        tables: &[Option<&str>],
    ) -> Result<Vec<Answer<Vec<KeyColumn>>>> {
        let request = |table: &Option<&str>| {
            call(
                "get_foreign_keys",
                [numbered([
                    Value::Absent,
                    Value::Absent,
                    database.into(),
                    table.map(Value::from).unwrap_or_default(),
                ])],
            )
        };
        self.keys(&tables.iter().map(request).collect::<Vec<_>>(), [5, 10, 7, 6])
    }

    /// Before Hive 2.1 there are no keys.
    fn keys(&mut self, calls: &[Call], numbers: [i16; 4]) -> Result<Vec<Answer<Vec<KeyColumn>>>> {
        Ok(match self.if_known(calls, 1)? {
            Some(answers) => {
                answers.into_iter().map(|answer| key_columns(&answer?, numbers)).collect()
            }
            None => calls.iter().map(|_| Ok(Vec::new())).collect(),
        })
    }
}
