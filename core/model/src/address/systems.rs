//! What differs between systems' addresses: their other names, their ports, and how they fold case.

/// The name that addresses use for a system. A driver, as in `postgresql+psycopg2`, is left out.
pub(super) fn system_name(scheme: &str) -> String {
    match scheme.split('+').next().unwrap_or_default() {
        "postgres" => "postgresql",
        "mariadb" => "mysql",
        "hive_metastore" | "thrift" => "hive",
        "mssql" => "sqlserver",
        other => other,
    }
    .into()
}

/// The scheme that addresses use for a kind of storage, or `None` if this is no such scheme.
pub(super) fn storage_scheme(scheme: &str) -> Option<&str> {
    Some(match scheme {
        "s3" | "s3a" | "s3n" => "s3",
        "gs" | "gcs" => "gs",
        "abfs" | "abfss" => "abfs",
        "wasb" | "wasbs" => "wasb",
        "adl" | "cos" | "dbfs" | "file" | "hdfs" | "http" | "https" | "obs" | "oss" | "viewfs" => {
            scheme
        }
        _ => return None,
    })
}

/// Whether a location starts with `CONTAINER@ACCOUNT`.
pub(crate) fn has_containers(scheme: &str) -> bool {
    matches!(storage_scheme(scheme), Some("abfs" | "wasb"))
}

/// The port that a system's address means if it names none.
pub fn default_port(system: &str) -> Option<u16> {
    Some(match system {
        "postgresql" => 5432,
        "mysql" => 3306,
        "hive" => 9083,
        "trino" => 8080,
        "sqlserver" => 1433,
        "oracle" => 1521,
        "redshift" => 5439,
        "kafka" => 9092,
        "hdfs" => 8020,
        "http" => 80,
        "https" => 443,
        _ => return None,
    })
}

/// How a name that someone gave agrees with a stored one. The better is the greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spelling {
    /// It is the same once the system has changed its case, as it does to a name without quotes.
    Folded,
    /// It is the same, or the system ignores case.
    Same,
}

/// How the names that someone gave agree with those of an entry of this system, if they do.
pub fn spelling(system: &str, given: &[&str], stored: &[impl AsRef<str>]) -> Option<Spelling> {
    let system = system_name(&system.to_ascii_lowercase());
    let of_name = |given: &str, stored: &str| match system.as_str() {
        _ if given == stored => Some(Spelling::Same),
        "sqlite" | "duckdb" | "hive" | "trino" | "sqlserver" | "spark" | "databricks" => {
            (given.to_lowercase() == stored.to_lowercase()).then_some(Spelling::Same)
        }
        "postgresql" | "redshift" | "mysql" | "iceberg" => {
            (given.to_lowercase() == stored).then_some(Spelling::Folded)
        }
        "snowflake" | "oracle" | "db2" => {
            (given.to_uppercase() == stored).then_some(Spelling::Folded)
        }
        _ => None,
    };
    if given.len() != stored.len() {
        return None;
    }
    let mut each = given.iter().zip(stored).map(|(given, stored)| of_name(given, stored.as_ref()));
    each.try_fold(Spelling::Same, |worst, one| Some(worst.min(one?)))
}
