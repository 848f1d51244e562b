//! A PostgreSQL database that lasts for one test, to keep a store in.

use std::sync::LazyLock;

use tokio::runtime::Runtime;

pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub(crate) fn connect(url: &str) -> tokio_postgres::Client {
    let (client, connection) =
        RUNTIME.block_on(tokio_postgres::connect(url, tokio_postgres::NoTls)).unwrap();
    RUNTIME.spawn(connection);
    client
}

pub(crate) struct Database {
    pub(crate) url: String,
    server: String,
    name: String,
}

impl Database {
    /// In a locale that does not sort as SQLite does.
    pub(crate) fn create(server: &str) -> Self {
        let name = format!("store_{:016x}", fastrand::u64(..));
        let database = Self { url: format!("{server}/{name}"), server: server.into(), name };
        database.administer(&format!(
            "CREATE DATABASE {} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE en",
            database.name
        ));
        database
    }

    fn administer(&self, sql: &str) {
        let client = connect(&format!("{}/postgres", self.server));
        RUNTIME.block_on(client.batch_execute(sql)).unwrap();
    }

    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) {
        RUNTIME
            .block_on(
                connect(&self.url).batch_execute(&format!("SET search_path = tributary; {sql}")),
            )
            .unwrap();
    }
}

impl Drop for Database {
    /// `WITH (FORCE)` would fail whenever autovacuum is at work there, as only a superuser may end it.
    fn drop(&mut self) {
        let name = &self.name;
        self.administer(&format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"));
        self.administer(&format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
             WHERE datname = '{name}' AND backend_type = 'client backend'"
        ));
        self.administer(&format!("DROP DATABASE {name}"));
    }
}
