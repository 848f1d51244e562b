//! The kind of a warehouse's type, from its name.

use tributary_sdk::aspects::{Field, Kind, Mode};

/// A nullable or repeated field of this type, which is empty if it is unknown.
pub fn field(name: &str, data_type: &str) -> Field {
    let lower = data_type.trim().to_lowercase();
    let element = element(&lower);
    let mut field = Field::new(name, data_type, kind(element.unwrap_or(&lower)));
    if element.is_some() {
        field.mode = Mode::Repeated;
    }
    field
}

/// What an array holds, whether it is written `array<int>`, `array(int)`, `int[]` or `array`.
fn element(data_type: &str) -> Option<&str> {
    match data_type.strip_prefix("array") {
        Some("") => Some(""),
        Some(rest) => rest.trim_start().strip_prefix(['<', '(']),
        None => Some(data_type.strip_suffix(']')?.rsplit_once('[')?.0),
    }
}

fn kind(data_type: &str) -> Kind {
    let word = data_type.trim_start().split(|c: char| !c.is_alphanumeric()).next().unwrap_or("");
    // `int64`, `float8` and `datetime2` are of the kind of `int`, `float` and `datetime`.
    match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "bool" | "boolean" => Kind::Boolean,
        "tinyint" | "smallint" | "mediumint" | "int" | "integer" | "bigint" | "hugeint"
        | "utinyint" | "usmallint" | "uint" | "uinteger" | "ubigint" | "uhugeint" | "byteint"
        | "long" | "number" | "numeric" | "bignumeric" | "decimal" | "bigdecimal" | "real"
        | "float" | "double" | "money" => Kind::Number,
        "string" | "text" | "char" | "character" | "varchar" | "nchar" | "nvarchar" | "bpchar"
        | "uuid" | "enum" => Kind::String,
        "bytes" | "bytea" | "blob" | "binary" | "varbinary" | "varbyte" => Kind::Bytes,
        "date" | "time" | "timetz" | "datetime" => Kind::Datetime,
        "timestamp" | "timestamptz" | "datetimeoffset" => Kind::Timestamp,
        "geography" | "geometry" => Kind::Geospatial,
        "struct" | "record" | "row" => Kind::Struct,
        _ => Kind::Other,
    }
}
