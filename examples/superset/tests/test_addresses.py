"""The addresses of the tables that a dataset reads, from its connection and its SQL."""

import json

import pytest

SHOP = "postgresql://db/shop"


@pytest.fixture
def tables(host, server):
    """Syncs a dataset named `t` on a connection named `DW`, and gives the targets of its links."""

    def sync(uri, connection=None, **dataset):
        server.add_database(2, "DW", uri, **connection or {})
        server.add_dataset(3, "t", database=2, **dataset)
        return host.sync().entries["datasets/t-3"].depends_on

    return sync


@pytest.mark.parametrize(
    ("uri", "dataset", "address"),
    [
        ("postgresql+psycopg2://u:XXXXXXXXXX@DB:6432/shop?sslmode=require", {}, "postgresql://db:6432/shop.public.t"),
        ("postgresql://me@acme:12/3?#@db/shop", {}, "postgresql://db/shop.public.t"),
        ("postgres://[2001:db8::1]:5432/shop", {"schema": "a.b"}, "postgresql://[2001:db8::1]:5432/shop.`a.b`.t"),
        (SHOP, {"catalog": "archive", "schema": "Old"}, "postgresql://db/archive.Old.t"),
        (f"{SHOP}?options=-csearch_path%3DSales", {}, "postgresql://db/shop.sales.t"),
        ("mysql+mysqldb://u@db/my%20shop", {}, "mysql://db/`my shop`.t"),
        ("mariadb+mariadb_connector://db:3307/shop", {"schema": "crm"}, "mysql://db:3307/crm.t"),
        ("sqlite:////data/shop.db?check_same_thread=false", {}, "sqlite://shop.db/main.t"),
        ("mssql+pymssql://u:p@db/shop", {}, "mssql://db/shop.dbo.t"),
        ("trino://u@query:8080/lake/sales", {}, "trino://query:8080/lake.sales.t"),
        ("snowflake://u:p@acme-1/shop/sales?role=r", {"schema": "crm"}, "snowflake://acme-1/shop.crm.t"),
        ("bigquery://acme", {"schema": "sales"}, "bigquery:acme.sales.t"),
        ("bigquery://acme/sales", {"catalog": "other"}, "bigquery:other.sales.t"),
        # These have no host that tells where the table is.
        ("postgresql:///shop", {}, "table:DW.public.t"),
        ("postgresql://db", {}, "table:DW.public.t"),
        ("postgresql://db/shop?host=/var/run/postgresql", {}, "table:DW.public.t"),
        ("postgresql://one:5432,two:5432/shop", {}, "table:DW.public.t"),
        ("postgresql://localhost/shop", {}, "table:DW.public.t"),
        ("postgresql://[::1]/shop", {}, "table:DW.public.t"),
        ("mysql://127.0.0.1/shop", {}, "table:DW.shop.t"),
        ("mysql://db/shop?unix_socket=/run/mysqld.sock", {}, "table:DW.shop.t"),
        ("mysql://db/shop?database=other", {"schema": "crm"}, "table:DW.crm.t"),
        ("sqlite://", {}, "table:DW.main.t"),
        ("hive://server2:10000/sales", {}, "table:DW.sales.t"),
        ("oracle+cx_oracle://u:p@db/service", {"schema": "sales"}, "table:DW.sales.t"),
        ("unheard://db/shop", {"schema": "sales"}, "table:DW.sales.t"),
    ],
)
def test_a_physical_dataset(tables, uri, dataset, address):
    assert tables(uri, **dataset) == [address]


def test_localhost_is_usable_if_superset_is_there_too_and_has_no_tunnel(tables, host):
    host.http.url = "http://127.0.0.1:8088"
    assert tables("mysql://localhost/shop") == ["mysql://localhost/shop.t"]
    assert tables("mysql://localhost/shop", {"ssh_tunnel": {"server_address": "gate"}}) == ["table:DW.shop.t"]


def test_a_login_that_may_not_read_uris_names_the_connection(tables, host, server):
    host.options["username"] = "viewer"
    assert tables(SHOP, catalog="shop") == ["table:DW.public.t"]
    assert tables(SHOP, {"allow_multi_catalog": True}, catalog="shop") == ["table:DW.shop.public.t"]
    joined = "SELECT * FROM shop.a.t, archive.a.t"
    assert tables(SHOP, catalog="shop", sql=joined) == ["table:DW.a.t", "table:DW.archive.a.t"]
    assert not any(path.endswith("/connection") for path in server.paths)


def test_by_name_passes_over_the_host(tables, host):
    host.options["by_name"] = ["DW", "Typo"]
    assert tables("trino://query/lake/sales") == ["table:DW.sales.t"]
    assert host.last_run.warnings == ["`by_name` has `Typo`, which is not the name of a connection"]


def test_an_unknown_schema_is_not_guessed_at(tables, host):
    extra = json.dumps({"engine_params": {"connect_args": {"options": "-csearch_path=a,b"}}})
    assert tables(SHOP, {"extra": extra}, schema="b") == [f"{SHOP}.b.t"]
    assert tables(SHOP, {"extra": extra}) == []
    assert tables("mysql://db") == []
    assert "the schema of `t` is not known" in host.last_run.warnings[0]


@pytest.mark.parametrize(
    ("sql", "names"),
    [
        ('SELECT * FROM Orders JOIN crm."People" p USING (id);\n-- the end', ["crm.People", "sales.orders"]),
        ("WITH orders AS (SELECT * FROM orders), b AS (SELECT * FROM orders) SELECT * FROM B", ["sales.orders"]),
        ("WITH a AS (SELECT 1) SELECT * FROM a, crm.a x", ["crm.a"]),
        ("WITH RECURSIVE n AS (SELECT id FROM a UNION ALL SELECT id + 1 FROM n) SELECT * FROM n", ["sales.a"]),
        ("SELECT (SELECT 1 FROM a) FROM b WHERE EXISTS (SELECT 1 FROM c)", ["sales.a", "sales.b", "sales.c"]),
        ("(SELECT 1 FROM a) UNION (SELECT 1 FROM b)", ["sales.a", "sales.b"]),
        ("SELECT * FROM (a JOIN b ON true), LATERAL (SELECT * FROM c) l", ["sales.a", "sales.b", "sales.c"]),
        ("SELECT * FROM generate_series(1, 3) g, crm.f(1), unnest(ARRAY[1]) u, a", ["sales.a"]),
        ("SELECT 'FROM a', extract(year FROM now()) /* FROM b */", []),
        ("VALUES (1)", []),
    ],
)
def test_a_virtual_dataset(tables, host, sql, names):
    assert tables(SHOP, schema="sales", sql=sql) == [f"{SHOP}.{name}" for name in names]
    assert host.last_run.warnings == []


@pytest.mark.parametrize(
    ("uri", "sql", "addresses"),
    [
        ("mysql://db/shop", "SELECT * FROM `Orders`, dual", ["mysql://db/shop.Orders"]),
        ("bigquery://acme", "SELECT * FROM `other.sales.Orders` o, o.lines", ["bigquery:other.sales.Orders"]),
        ("mssql://db/shop", "SELECT TOP 1 * FROM [archive].[old].[a b]", ["mssql://db/archive.old.`a b`"]),
        ("unheard://db", "WITH X AS (SELECT * FROM Sales.Orders) SELECT * FROM x", ["table:DW.Sales.Orders"]),
    ],
)
def test_sql_is_read_in_its_own_dialect(tables, uri, sql, addresses):
    assert tables(uri, sql=sql) == addresses


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("SELECT * FROM {{ table }}", "is a Jinja template"),
        ("SELECT * FROM a {% if x %} JOIN b {% endif %}", "is a Jinja template"),
        ("SELECT *\nFROM a WHERE (", "can't be parsed at line 2"),
        ("SELECT 'unfinished FROM a", "can't be parsed"),
        pytest.param(f"SELECT {'(' * 2000}1{')' * 2000} FROM a", "can't be parsed at line 1", id="deep"),
        ("SELECT * FROM a; SELECT * FROM b", "is not a single query"),
        ("SHOW search_path", "is not a single query"),
    ],
)
def test_sql_that_does_not_tell_its_tables_gives_one_warning(tables, host, server, sql, why):
    server.add_chart(3, "Of it", 3, [1])
    assert tables(SHOP, sql=sql) == []
    assert host.last_run.warnings == [f"datasets/t-3 is linked to no table: its SQL {why}"]
