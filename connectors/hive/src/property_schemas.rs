//! Schemas that Spark and Avro keep as JSON, because Hive's own columns can't hold them.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use tributary_sdk::aspects::Field;

use crate::types::kind;

type Parsed<T> = Result<T, String>;

/// A named Avro type can be used many times in each of many others.
const AVRO_FIELDS: usize = 50_000;

fn json(text: &str) -> Parsed<Value> {
    serde_json::from_str(text)
        .map_err(|error| format!("it is invalid JSON, or nested too deep: {error}"))
}

fn primitive(text: &str) -> Field {
    Field::new("", text, kind(text))
}

fn deeper(depth: usize) -> Parsed<usize> {
    // The outermost level is the table's own.
    if depth > Field::MAX_DEPTH {
        Err(format!("it is nested past the limit of {} levels", Field::MAX_DEPTH))
    } else {
        Ok(depth + 1)
    }
}

fn members(owner: &Value) -> Parsed<impl Iterator<Item = (&str, &Value)>> {
    let fields = owner["fields"].as_array().ok_or("it has no list of fields")?;
    Ok(fields.iter().map(|field| (field["name"].as_str().unwrap_or_default(), field)))
}

/// Spark's schema, if the table has one. A long one is split over numbered properties.
pub(crate) fn spark(parameters: &BTreeMap<String, String>) -> Option<Parsed<Vec<Field>>> {
    const KEY: &str = "spark.sql.sources.schema";
    let joined = |parts: &String| {
        let part = |index| {
            parameters
                .get(&format!("{KEY}.part.{index}"))
                .map(String::as_str)
                .ok_or(format!("its part {index} is missing"))
        };
        (0..parts.trim().parse::<u32>().map_err(|_| "its number of parts is no number")?)
            .map(part)
            .collect::<Parsed<String>>()
    };
    let text = parameters
        .get(&format!("{KEY}.numParts"))
        .map(joined)
        .or_else(|| parameters.get(KEY).cloned().map(Ok))?;
    Some(text.and_then(|text| Ok(spark_type(&json(&text)?, 0)?.fields)))
}

fn spark_type(value: &Value, depth: usize) -> Parsed<Field> {
    let inner = |key: &str| spark_type(&value[key], deeper(depth)?);
    match value.as_str().or(value["type"].as_str()).ok_or("a type has no name")? {
        "struct" => {
            let member = |(name, member): (&str, &Value)| {
                let mut field = spark_type(&member["type"], deeper(depth)?)?
                    .named(name, member["nullable"] == false);
                field.description =
                    member["metadata"]["comment"].as_str().unwrap_or_default().into();
                // Spark reads char and varchar as string, and notes here what was declared.
                if let Some(declared) = member["metadata"]["__CHAR_VARCHAR_TYPE_STRING"].as_str() {
                    field.data_type = declared.into();
                }
                Ok(field)
            };
            Ok(Field::structure(members(value)?.map(member).collect::<Parsed<_>>()?))
        }
        "array" => Ok(Field::array("array", inner("elementType")?)),
        "map" => Ok(Field::map(inner("keyType")?, inner("valueType")?)),
        "udt" => inner("sqlType"),
        name => Ok(primitive(name)),
    }
}

pub(crate) fn avro(literal: &str) -> Parsed<Vec<Field>> {
    let mut reader = Avro { named: HashMap::new(), budget: AVRO_FIELDS };
    let schema = json(literal)?;
    members(&schema).map(drop)?;
    Ok(reader.data_type(&schema, 0)?.fields)
}

struct Avro<'a> {
    /// The types that are defined in full. One that refers to itself keeps only its name there.
    named: HashMap<&'a str, &'a Value>,
    budget: usize,
}

impl<'a> Avro<'a> {
    fn data_type(&mut self, value: &'a Value, depth: usize) -> Parsed<Field> {
        self.budget =
            self.budget.checked_sub(1).ok_or(format!("it has over {AVRO_FIELDS} fields"))?;
        let short = |name: &'a str| name.rsplit('.').next().unwrap_or_default();
        let field = match value {
            Value::String(name) => {
                let Some(defined) = self.named.remove(short(name)) else {
                    return Ok(primitive(name));
                };
                return self.data_type(defined, depth);
            }
            Value::Array(branches) => return self.union(branches, depth),
            _ => self.defined(value, depth)?,
        };
        self.named.extend(value["name"].as_str().map(|name| (short(name), value)));
        Ok(field)
    }

    fn union(&mut self, branches: &'a [Value], depth: usize) -> Parsed<Field> {
        let branches: Vec<&Value> = branches.iter().filter(|branch| *branch != "null").collect();
        if let [only] = branches[..] {
            return self.data_type(only, depth);
        }
        let member = |(index, branch)| {
            Ok(self.data_type(branch, deeper(depth)?)?.named(&format!("field{index}"), false))
        };
        let mut union =
            Field::structure(branches.into_iter().enumerate().map(member).collect::<Parsed<_>>()?);
        union.data_type = format!(
            "union<{}>",
            union.fields.iter().map(|field| field.data_type.as_str()).collect::<Vec<_>>().join(",")
        );
        Ok(union)
    }

    fn defined(&mut self, value: &'a Value, depth: usize) -> Parsed<Field> {
        Ok(match value["logicalType"].as_str().or(value["type"].as_str()) {
            Some("record" | "error") => {
                let member = |(name, member): (&str, &'a Value)| {
                    let nullable = member["type"]
                        .as_array()
                        .is_some_and(|branches| branches.iter().any(|branch| branch == "null"));
                    let mut field =
                        self.data_type(&member["type"], deeper(depth)?)?.named(name, !nullable);
                    field.description = member["doc"].as_str().unwrap_or_default().into();
                    Ok(field)
                };
                Field::structure(members(value)?.map(member).collect::<Parsed<_>>()?)
            }
            Some("array") => {
                Field::array("array", self.data_type(&value["items"], deeper(depth)?)?)
            }
            Some("map") if value["values"].is_null() => {
                Field::array("array", self.data_type(&value["items"], deeper(depth)?)?)
            }
            Some("map") => {
                Field::map(primitive("string"), self.data_type(&value["values"], deeper(depth)?)?)
            }
            Some("decimal") => primitive(&format!(
                "decimal({},{})",
                value["precision"],
                value["scale"].as_i64().unwrap_or(0)
            )),
            Some("enum") => {
                let mut field = primitive("enum");
                field.enumerate(
                    &serde_json::from_value::<Vec<String>>(value["symbols"].clone())
                        .unwrap_or_default(),
                );
                field
            }
            Some(name) => primitive(name),
            None if value["type"].is_null() => return Err("a type has no name".into()),
            None => self.data_type(&value["type"], deeper(depth)?)?,
        })
    }
}
