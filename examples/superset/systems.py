"""How each kind of database names its tables, and which dialect of SQL it speaks."""

from dataclasses import dataclass
from typing import Literal

# The dialects are imported here, and so at the build, because importing one in a run takes seconds.
from sqlglot.dialects import (
    TSQL,
    Athena,
    BigQuery,
    ClickHouse,
    Databricks,
    DuckDB,
    Hive,
    MySQL,
    Oracle,
    Postgres,
    Presto,
    Redshift,
    Snowflake,
    SQLite,
    Trino,
)
from sqlglot.dialects.dialect import Dialect


@dataclass(frozen=True)
class System:
    dialect: type[Dialect] | None = None
    """The dialect of its SQL, if that is known."""
    scheme: str | None = None
    """What its addresses start with. It is `None` if a URI's host does not tell where the tables are."""
    path: Literal["catalog", "schema", "file"] | None = None
    """What the path of its URI names. A catalog may be followed by a slash and a schema."""
    default_schema: str | None = None
    """Where a table is if nothing names its schema."""


_POSTGRESQL = System(Postgres, "postgresql", "catalog", "public")
_MYSQL = System(MySQL, "mysql", "schema")

# By SQLAlchemy's name for the back end, which is a URI's scheme without the driver.
_SYSTEMS = {
    "postgresql": _POSTGRESQL,
    "postgres": _POSTGRESQL,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sqlite": System(SQLite, "sqlite", "file", "main"),
    "redshift": System(Redshift, "redshift", "catalog", "public"),
    "mssql": System(TSQL, "mssql", "catalog", "dbo"),
    "snowflake": System(Snowflake, "snowflake", "catalog"),
    "bigquery": System(BigQuery, "bigquery", "schema"),
    "trino": System(Trino, "trino", "catalog"),
    "presto": System(Presto, "presto", "catalog"),
    "clickhouse": System(ClickHouse, "clickhouse", "schema", "default"),
    "clickhousedb": System(ClickHouse, "clickhouse", "schema", "default"),
    # The URI names HiveServer2, while the tables are known by their metastore.
    "hive": System(Hive, None, "schema", "default"),
    "awsathena": System(Athena, None, "schema"),
    "databricks": System(Databricks),
    "duckdb": System(DuckDB, default_schema="main"),
    "oracle": System(Oracle),
}


def system_of(backend: str) -> System:
    return _SYSTEMS.get(backend, System())
