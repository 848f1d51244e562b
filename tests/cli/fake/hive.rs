//! A Hive Metastore of any version. Thrift structs are JSON objects whose keys are the IDL's field
//! numbers; an object with any other key is a map.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value, json};
use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TFieldIdentifier, TInputProtocol, TListIdentifier,
    TMapIdentifier, TMessageIdentifier, TMessageType, TOutputProtocol, TType,
};

use super::Stream;
use crate::project::Project;

/// The methods that each version lacks.
pub(crate) const HIVE_1: &[&str] = &[
    "get_database_req",
    "get_table_req",
    "get_table_objects_by_name_req",
    "get_primary_keys",
    "get_foreign_keys",
];
pub(crate) const HIVE_3: &[&str] = &["get_database_req"];
pub(crate) const HIVE_4: &[&str] = &["get_table", "get_table_objects_by_name"];

#[derive(Clone)]
pub(crate) enum Answer {
    Result(Value),
    MetaException,
    /// The exception of this number in the method's `throws` clause.
    Throws(u8),
    /// These bytes, and then the connection closes.
    Raw(Vec<u8>),
    Hang,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Transport {
    #[default]
    Buffered,
    Framed,
    /// With this one mechanism. PLAIN takes `etl` and `hunter2`.
    Sasl(&'static str),
}

type Quirk = Arc<dyn Fn(&str, &Value) -> Option<Answer> + Send + Sync>;

/// It has one database, `d`.
#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) lacks: &'static [&'static str],
    pub(crate) transport: Transport,
    pub(crate) tables: BTreeMap<String, Value>,
    pub(crate) calls: Vec<(String, Value)>,
    quirk: Option<Quirk>,
}

pub(crate) struct Metastore {
    pub(crate) address: std::net::SocketAddr,
    contents: Arc<Mutex<Contents>>,
}

/// `columns` are pairs of a name and a type.
pub(crate) fn columns(columns: &[(&str, &str)]) -> Value {
    columns.iter().map(|(name, data_type)| json!({"1": name, "2": data_type})).collect()
}

pub(crate) fn table(name: &str, stored: &[(&str, &str)], parameters: Value) -> Value {
    json!({"1": name, "2": "d", "3": "etl", "4": 1_700_000_000, "7": {"1": columns(stored), "2": "s3a://lake/t"}, "9": parameters, "12": "MANAGED_TABLE"})
}

impl Metastore {
    pub(crate) fn of(tables: impl IntoIterator<Item = Value>) -> Self {
        Self::with_tls(None, tables)
    }

    pub(crate) fn with_tls(
        tls: Option<Arc<rustls::ServerConfig>>,
        tables: impl IntoIterator<Item = Value>,
    ) -> Self {
        let tables =
            tables.into_iter().map(|table| (table["1"].as_str().unwrap().into(), table)).collect();
        let contents =
            Arc::new(Mutex::new(Contents { lacks: HIVE_4, tables, ..Contents::default() }));
        let served = contents.clone();
        Self { address: super::listen(tls, move |stream| drop(serve(stream, &served))), contents }
    }

    pub(crate) fn edit<T>(&self, change: impl FnOnce(&mut Contents) -> T) -> T {
        change(&mut self.contents.lock().unwrap())
    }

    /// From now on, this answers the calls that it wants to.
    pub(crate) fn quirk(
        &self,
        quirk: impl Fn(&str, &Value) -> Option<Answer> + Send + Sync + 'static,
    ) {
        self.edit(|contents| contents.quirk = Some(Arc::new(quirk)));
    }

    pub(crate) fn count(&self, method: &str) -> usize {
        self.edit(|contents| contents.calls.iter().filter(|(called, _)| called == method).count())
    }

    pub(crate) fn project(&self, more: &str) -> Project {
        let project = Project::empty();
        project.connect("hive", &format!("thrift://etl@{}", self.address), more);
        project
    }
}

impl Contents {
    fn answer(&self, method: &str, arguments: &Value) -> Option<Answer> {
        let tables = |names: &Value| -> Value {
            names
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|name| self.tables.get(name.as_str()?))
                .cloned()
                .collect()
        };
        Some(Answer::Result(match method {
            "get_all_databases" => json!(["d"]),
            "get_database" | "get_database_req" => {
                json!({"1": "d", "2": "A database", "3": "s3a://lake/d"})
            }
            "get_table" | "get_table_req" => {
                let name = arguments["2"].as_str().or(arguments["1"]["2"].as_str())?;
                match self.tables.get(name) {
                    None => return Some(Answer::Throws(2)),
                    Some(table) if method == "get_table" => table.clone(),
                    Some(table) => json!({"1": table}),
                }
            }
            "get_all_tables" => json!(self.tables.keys().collect::<Vec<_>>()),
            "get_table_objects_by_name" => tables(&arguments["2"]),
            "get_table_objects_by_name_req" => json!({"1": tables(&arguments["1"]["2"])}),
            "get_primary_keys" | "get_foreign_keys" => json!({"1": []}),
            "get_fields" => return Some(Answer::MetaException),
            _ => return None,
        }))
    }
}

fn frame(stream: &mut impl Read) -> thrift::Result<Vec<u8>> {
    let limits = thrift::TConfiguration::builder().max_string_size(Some(1 << 20)).build()?;
    TBinaryInputProtocol::with_config(stream, true, limits).read_bytes()
}

fn negotiate(stream: &mut Box<dyn Stream>, mechanism: &str) -> thrift::Result<bool> {
    let mut status = [0];
    stream.read_exact(&mut status)?;
    let refusal = if status != [1] {
        "Invalid status -128".into()
    } else {
        let asked = String::from_utf8(frame(stream)?)?;
        stream.read_exact(&mut status)?;
        match String::from_utf8(frame(stream)?)? {
            _ if asked != mechanism => format!("Unsupported mechanism type {asked}"),
            login if login == "\0etl\0hunter2" => String::new(),
            login => format!("Error validating the login {login}"),
        }
    };
    stream.write_all(
        &[
            &[if refusal.is_empty() { 5 } else { 3 }][..],
            &(refusal.len() as u32).to_be_bytes(),
            refusal.as_bytes(),
        ]
        .concat(),
    )?;
    Ok(refusal.is_empty())
}

fn serve(mut stream: Box<dyn Stream>, contents: &Mutex<Contents>) -> thrift::Result<()> {
    let transport = contents.lock().unwrap().transport;
    if let Transport::Sasl(mechanism) = transport
        && !negotiate(&mut stream, mechanism)?
    {
        super::hang(&mut stream);
    }
    loop {
        let source: Box<dyn Read> = if transport == Transport::Buffered {
            Box::new(&mut stream)
        } else {
            Box::new(std::io::Cursor::new(frame(&mut stream)?))
        };
        let mut input = TBinaryInputProtocol::new(source, true);
        let (call, arguments) = (input.read_message_begin()?, read(&mut input, TType::Struct)?);
        drop(input);
        let mut contents = contents.lock().unwrap();
        contents.calls.push((call.name.clone(), arguments.clone()));
        let answer = contents
            .quirk
            .as_ref()
            .and_then(|quirk| quirk(&call.name, &arguments))
            .or_else(|| contents.answer(&call.name, &arguments));
        let answer = answer.filter(|_| !contents.lacks.contains(&call.name.as_str()));
        drop(contents);
        let (kind, body) = match answer {
            Some(Answer::Result(value)) => (TMessageType::Reply, json!({"0": value})),
            Some(Answer::MetaException) => {
                (TMessageType::Reply, json!({"1": {"1": "it went wrong"}}))
            }
            Some(Answer::Throws(number)) => {
                (TMessageType::Reply, json!({number.to_string(): {"1": "it was thrown"}}))
            }
            Some(Answer::Raw(bytes)) => return Ok(stream.write_all(&bytes)?),
            Some(Answer::Hang) => {
                super::hang(&mut stream);
                return Ok(());
            }
            None => (TMessageType::Exception, json!({"1": "Invalid method name", "2": 1})),
        };
        let mut bytes = Vec::new();
        let mut output = TBinaryOutputProtocol::new(&mut bytes, true);
        output.write_message_begin(&TMessageIdentifier::new(
            call.name,
            kind,
            call.sequence_number,
        ))?;
        write(&mut output, &body)?;
        let length = (bytes.len() as u32).to_be_bytes();
        stream.write_all(
            &[if transport == Transport::Buffered { &[][..] } else { &length }, &bytes].concat(),
        )?;
    }
}

fn read(input: &mut impl TInputProtocol, kind: TType) -> thrift::Result<Value> {
    Ok(match kind {
        TType::String => input.read_string()?.into(),
        TType::List => {
            let list = input.read_list_begin()?;
            (0..list.size).map(|_| read(input, list.element_type)).collect::<thrift::Result<_>>()?
        }
        TType::Struct => {
            let mut fields = Map::new();
            while let field = input.read_field_begin()?
                && field.field_type != TType::Stop
            {
                fields.insert(field.id.unwrap().to_string(), read(input, field.field_type)?);
            }
            fields.into()
        }
        _ => input.read_i32()?.into(),
    })
}

fn kind(value: &Value) -> TType {
    match value {
        Value::Number(number)
            if number.as_i64().is_some_and(|number| i32::try_from(number).is_ok()) =>
        {
            TType::I32
        }
        Value::Number(_) => TType::I64,
        Value::Array(_) => TType::List,
        Value::Object(fields)
            if !fields.is_empty() && fields.keys().all(|key| key.parse::<i16>().is_ok()) =>
        {
            TType::Struct
        }
        Value::Object(_) => TType::Map,
        _ => TType::String,
    }
}

fn write(output: &mut impl TOutputProtocol, value: &Value) -> thrift::Result<()> {
    match (kind(value), value) {
        (TType::I32, _) => output.write_i32(value.as_i64().unwrap() as i32),
        (TType::I64, _) => output.write_i64(value.as_i64().unwrap()),
        (_, Value::Array(items)) => {
            output.write_list_begin(&TListIdentifier::new(
                items.first().map_or(TType::Struct, kind),
                items.len() as i32,
            ))?;
            items.iter().try_for_each(|item| write(output, item))
        }
        (TType::Struct, Value::Object(fields)) => {
            for (number, field) in fields {
                output.write_field_begin(&TFieldIdentifier {
                    name: None,
                    field_type: kind(field),
                    id: number.parse().ok(),
                })?;
                write(output, field)?;
            }
            output.write_field_stop()
        }
        (_, Value::Object(pairs)) => {
            output.write_map_begin(&TMapIdentifier::new(
                TType::String,
                TType::String,
                pairs.len() as i32,
            ))?;
            pairs.iter().try_for_each(|(key, value)| {
                output.write_string(key).and_then(|()| write(output, value))
            })
        }
        _ => output.write_string(value.as_str().unwrap()),
    }
}
