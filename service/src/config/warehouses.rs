//! What `init` needs to know of the configured sources in order to add a dbt project. No secret is read.

use std::path::PathBuf;

use tributary_model::SourceName;
use tributary_plugins::{Access, Endpoint};

use super::Config;
use super::file::SourceTable;
use super::setting::Syntax;

/// A source in which dbt could build tables.
pub(crate) enum Warehouse {
    /// One that a built-in driver reaches, with the database that its URL confines it to.
    Server { system: &'static str, database: Option<String> },
    /// One behind the ADBC driver of this name or path.
    Driver(String),
    /// Its URL or its driver can't be read here, for example because a variable is not set.
    Unknown,
}

impl SourceTable {
    fn has_connector(&self, name: &str) -> bool {
        self.connector.as_ref().is_some_and(|connector| connector.get_ref() == name)
    }
}

impl Config {
    pub(crate) fn warehouses(&self) -> impl Iterator<Item = (&SourceName, Warehouse)> {
        self.sources.iter().filter_map(|(name, (_, table))| {
            if table.has_connector("hive") {
                Some((name, Warehouse::Server { system: "hive", database: None }))
            } else if table.has_connector("sql") {
                Some((name, self.sql_warehouse(table).unwrap_or(Warehouse::Unknown)))
            } else {
                None
            }
        })
    }

    fn sql_warehouse(&self, table: &SourceTable) -> Option<Warehouse> {
        if let Some(driver) = &table.driver {
            return self.text(&driver.0.library).ok().map(Warehouse::Driver);
        }
        let url = table.url.as_ref()?;
        let parse = |text: &str| Endpoint::parse(text, self.folder(url), Access::default());
        // A variable that is not set here may be only the password.
        let endpoint =
            self.value(url, Syntax::Url, parse).ok().or_else(|| parse(url.get_ref()).ok())?;
        let database = endpoint.database().filter(|_| endpoint.file().is_none());
        if database.is_some_and(|name| name.contains("${")) {
            return None;
        }
        Some(Warehouse::Server {
            system: endpoint.sql_system()?,
            database: database.map(Into::into),
        })
    }

    /// The `path` of each dbt source, unless an option has it read another target folder there.
    pub(crate) fn dbt_paths(&self) -> impl Iterator<Item = (&SourceName, PathBuf)> {
        self.sources.iter().filter_map(|(name, (_, table))| {
            let has_own_target = table.options.keys().any(|key| key.get_ref() == "target_path");
            let path = self.file(&table.path).ok()??;
            (table.has_connector("dbt") && !has_own_target).then_some((name, path))
        })
    }
}
