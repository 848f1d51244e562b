//! Which of the places that may hold a table's columns is to be believed.

use tributary_sdk::aspects::{Field, Kind};
use tributary_sdk::{Omitted, log};

use crate::metastore::{Column, Table};
use crate::trino::TrinoView;
use crate::{field_ids, property_schemas, types};

impl Table {
    /// Avro's settings are among the table's or the serde's.
    fn avro_setting(&self, key: &str) -> Option<&String> {
        let setting = self.parameters.get(key).or_else(|| self.serde_parameters.get(key));
        setting
            .filter(|text| self.serde.ends_with("AvroSerDe") && !text.is_empty() && *text != "none")
    }

    /// Whether its schema is in a file, which only the metastore may read.
    pub(crate) fn has_schema_file(&self) -> bool {
        self.avro_setting("avro.schema.url").is_some()
            && self.avro_setting("avro.schema.literal").is_none()
    }

    /// Spark stores this one column for a table whose schema Hive could not read.
    fn has_placeholder(&self) -> bool {
        let by_spark = self
            .parameters
            .keys()
            .any(|key| key.starts_with("spark.sql.sources.") || key.starts_with("delta."));
        by_spark
            && matches!(&self.columns[..], [only] if only.name == "col" && only.data_type == "array<string>")
    }

    /// Hive's, or those that Spark keeps for itself.
    pub(crate) fn partition_names(&self) -> Vec<&str> {
        if !self.partition_keys.is_empty() {
            return self.partition_keys.iter().map(|key| key.name.as_str()).collect();
        }
        self.spark_list("partCol")
    }

    pub(crate) fn spark_list(&self, name: &str) -> Vec<&str> {
        (0..)
            .map_while(|index| {
                self.parameters.get(&format!("spark.sql.sources.schema.{name}.{index}"))
            })
            .map(String::as_str)
            .collect()
    }
}

/// The table's columns, then any partition key that is not among them.
pub(crate) fn read(table: &Table, name: &str) -> Result<Vec<Field>, Omitted> {
    let field = |column: &Column, parse: fn(&str) -> Result<Field, String>| {
        let parsed = parse(&column.data_type).unwrap_or_else(|why| {
            log::warn(&format!("the type of {name}.{} is kept as text: {why}", column.name));
            Field::new("", &column.data_type, Kind::Other)
        });
        let mut field = parsed.named(&column.name, false);
        // The metastore's word for a column that a serde reported.
        if column.comment != "from deserializer" {
            field.description.clone_from(&column.comment);
        }
        field
    };
    match TrinoView::of(table) {
        Some(Ok(TrinoView { columns: Some(columns), .. })) => {
            return Ok(columns.iter().map(|column| field(column, types::parse_trino)).collect());
        }
        Some(Err(why)) => return Err(Omitted::Unreadable(why)),
        _ => {}
    }
    let stored = |column: &Column| field(column, types::parse);
    let mut fields =
        from_properties(table, name)?.unwrap_or_else(|| table.columns.iter().map(stored).collect());
    if fields.is_empty() {
        log::warn(&format!("the schema of {name} is unavailable: the metastore does not hold it"));
        return Err(Omitted::Unchanged);
    }
    for key in &table.partition_keys {
        if !fields.iter().any(|field| field.name.eq_ignore_ascii_case(&key.name)) {
            fields.push(stored(key));
        }
    }
    for key in table.partition_names() {
        fields
            .iter_mut()
            .filter(|field| field.name.eq_ignore_ascii_case(key))
            .for_each(|field| field.annotate("partitionKey", "true"));
    }
    field_ids::annotate(table, &mut fields);
    Ok(fields)
}

/// `None` if the stored columns are the ones to believe.
fn from_properties(table: &Table, name: &str) -> Result<Option<Vec<Field>>, Omitted> {
    let nothing_stored = table.columns.is_empty() || table.has_placeholder();
    let (writer, found) = match table.avro_setting("avro.schema.literal") {
        Some(literal) => ("Avro", Some(property_schemas::avro(literal))),
        None => ("Spark", property_schemas::spark(&table.parameters)),
    };
    match found {
        Some(Ok(fields)) if nothing_stored || writer == "Avro" => Ok(Some(fields)),
        // Spark's copy has the names' case, but goes stale when Hive alters the table.
        Some(Ok(fields)) => Ok(Some(fields).filter(|fields| agrees(fields, table))),
        Some(Err(why)) if nothing_stored => {
            Err(Omitted::Unreadable(format!("{writer}'s schema in its properties: {why}")))
        }
        Some(Err(why)) => {
            log::warn(&format!(
                "{writer}'s schema of {name} is unreadable, so Hive's columns are used: {why}"
            ));
            Ok(None)
        }
        None => Ok(table.has_placeholder().then(Vec::new)),
    }
}

fn agrees(fields: &[Field], table: &Table) -> bool {
    let stored: Vec<&Column> = table.columns.iter().chain(&table.partition_keys).collect();
    // Spark's JSON has its own words for four of Hive's types.
    let words = |text: &str| -> Vec<String> {
        let hive = |word: &str| {
            [("byte", "tinyint"), ("short", "smallint"), ("integer", "int"), ("long", "bigint")]
                .iter()
                .find(|pair| pair.0 == word)
                .map_or(word, |pair| pair.1)
                .to_owned()
        };
        text.to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(hive)
            .collect()
    };
    let same = |(field, column): (&Field, &&Column)| {
        field.name.eq_ignore_ascii_case(&column.name)
            && words(&field.data_type) == words(&column.data_type)
    };
    fields.len() == stored.len() && fields.iter().zip(&stored).all(same)
}
