"""The built connector against a real Superset, which reads a real PostgreSQL that is a source too.

Pytest runs this file only if it is named. TEST_SUPERSET is the URL of an empty Superset whose administrator is `admin`,
with the password `test`. TEST_POSTGRES is the URL of a server on 127.0.0.1, with a login that may create databases.
"""

import json
import os
import subprocess
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from project import Project

SUPERSET = os.environ["TEST_SUPERSET"]
POSTGRES = os.environ["TEST_POSTGRES"]
PASSWORD = "test"
TABLES = """
    create table customers (id int primary key, name text);
    create table orders (id int primary key, customer_id int, total numeric, placed timestamptz);
    create schema "Sales";
    create table "Sales"."Targets 2026" (month date, total numeric);
"""
BEST_CUSTOMERS = """
    WITH totals AS (SELECT customer_id, sum(total) AS total FROM Orders GROUP BY 1)
    SELECT name, total FROM totals JOIN public.customers ON id = customer_id
"""
# The assets that read each table. Superset numbers each kind from 1.
READERS = {
    "orders": {"orders-1", "best-customers-2", "revenue-1", "revenue-2", "sales-1", "sales-2"},
    "customers": {"best-customers-2", "revenue-2", "sales-1"},
    "Targets 2026": {"targets-2026-3", "targets-3", "sales-2"},
}


class Admin:
    def __init__(self):
        self.headers = {"content-type": "application/json"}
        login = self.call("POST", "security/login", username="admin", password=PASSWORD, provider="db")
        self.headers["authorization"] = f"Bearer {login['access_token']}"

    def call(self, method, path, **body):
        request = Request(f"{SUPERSET}/api/v1/{path}", json.dumps(body).encode(), self.headers, method=method)
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)

    def create(self, resource, **body):
        return self.call("POST", f"{resource}/", **body)["id"]

    def create_user(self, name, role):
        (number,) = (row["id"] for row in self.call("GET", "security/roles/")["result"] if row["name"] == role)
        names = {"username": name, "first_name": role, "last_name": "Login", "email": f"{name}@example.com"}
        self.create("security/users", password=PASSWORD, active=True, roles=[number], **names)

    def create_chart(self, title, dataset, dashboards):
        source = {"datasource_id": dataset, "datasource_type": "table"}
        return self.create("chart", slice_name=title, viz_type="table", dashboards=dashboards, **source)


def psql(database, sql):
    subprocess.run(["psql", "-qX", "-v", "ON_ERROR_STOP=1", f"{POSTGRES}/{database}", "-c", sql], check=True)


@pytest.fixture(scope="module")
def made():
    """Fills both servers. The database `staging` has the same tables, and nothing in Superset reads it."""
    for database in ("warehouse", "staging"):
        psql("postgres", f"create database {database}")
        psql(database, TABLES)
    admin = Admin()
    admin.create_user("alpha", "Alpha")
    admin.create_user("gamma", "Gamma")
    # Superset knows the server by another name than the catalog's sources do.
    uri = POSTGRES.replace("postgres://", "postgresql+psycopg2://").replace("127.0.0.1", "localhost")
    database = admin.create("database", database_name="Main warehouse", sqlalchemy_uri=f"{uri}/warehouse")

    orders = admin.create("dataset", database=database, table_name="orders")
    best = admin.create("dataset", database=database, schema="public", table_name="Best customers", sql=BEST_CUSTOMERS)
    targets = admin.create("dataset", database=database, schema="Sales", table_name="Targets 2026")
    admin.create("dataset", database=database, table_name="Templated", sql="SELECT {{ 1 }} AS one FROM orders")
    admin.call(
        "PUT",
        f"dataset/{orders}",
        description="One row for each order",
        extra=json.dumps({"certification": {"certified_by": "Finance", "details": "Audited"}}),
        metrics=[{"metric_name": "revenue", "expression": "SUM(total)"}],
    )
    first = admin.create("dashboard", dashboard_title="Sales", published=True, certified_by="Finance")
    second = admin.create("dashboard", dashboard_title="Sales")
    admin.call("POST", f"tag/3/{first}/", properties={"tags": ["finance"]})
    admin.create_chart("Revenue", orders, [first, second])
    admin.create_chart("Revenue", best, [first])
    admin.create_chart("Targets", targets, [second])
    return SimpleNamespace(admin=admin, orders=orders)


@pytest.fixture(scope="module")
def project(tmp_path_factory, made):
    return Project(tmp_path_factory.mktemp("superset") / "project")


def databases(settings=""):
    source = '\n[sources.{0}]\nconnector = "sql"\nurl = "{1}/{0}"\n{2}\n'
    return "".join(source.format(name, POSTGRES, settings) for name in ("warehouse", "staging"))


def readers(project, source):
    return {table: project.readers(table, source) for table in READERS}


NOBODY = {table: set() for table in READERS}


@pytest.mark.parametrize("user", ["admin", "alpha"])
def test_it_keeps_the_contract(project, user):
    project.start_over(SUPERSET, user, PASSWORD)
    assert "The contract holds" in project.run("connector", "test")


def test_what_superset_says_of_its_assets_is_in_the_catalog(project):
    project.start_over(SUPERSET, "admin", PASSWORD)
    assert "datasets/templated-4 is linked to no table: its SQL is a Jinja template" in project.run("sync")

    orders = project.entry("orders-1")
    assert orders.source["description"] == "One row for each order"
    columns = [(column["name"], column["metadataType"]) for column in orders.aspects["schema"]["fields"]]
    assert columns == [("id", "NUMBER"), ("customer_id", "NUMBER"), ("total", "NUMBER"), ("placed", "DATETIME")]
    assert orders.aspects["superset-metrics"] == {"metrics": [{"name": "revenue", "expression": "SUM(total)"}]}
    assert orders.aspects["superset-certification"] == {"certified_by": "Finance", "details": "Audited"}

    sales = project.entry("sales-1")
    assert sales.source["displayName"] == "Sales"
    assert sales.source["labels"] == {"finance": "true"}
    assert sales.aspects["contacts"]["identities"] == [
        {"role": "owner", "name": "Site Admin", "id": "admin@example.com"}
    ]
    assert sales.aspects["overview"]["links"][0]["url"] == f"{SUPERSET}/superset/dashboard/1/"
    assert "XXXXXXXXXX" not in project.run("export")


def test_aliases_settle_another_name_of_the_server(project):
    server = f"localhost:{urlsplit(POSTGRES).port}"
    project.start_over(SUPERSET, "admin", PASSWORD, databases())
    project.run("sync", "warehouse", "staging")
    assert f"{server}/warehouse.public.orders" in project.run("sync", "bi")
    assert readers(project, "warehouse") == NOBODY

    project.configure(databases(f'aliases = ["{server}"]'))
    project.run("sync")
    assert readers(project, "warehouse") == READERS
    assert readers(project, "staging") == NOBODY
    shown = project.run("show", "warehouse.orders")
    assert "sales-1" in shown
    assert "sales-2" in shown


def test_describes_settles_the_tables_of_a_login_that_may_not_read_uris(project):
    project.start_over(SUPERSET, "alpha", PASSWORD, databases())
    project.run("sync", "warehouse", "staging")
    assert "describes" in project.run("sync", "bi")
    assert readers(project, "warehouse") == NOBODY

    project.configure('describes = { "Main warehouse" = "warehouse" }' + databases())
    project.run("sync")
    # Only its owners and administrators see a dashboard that is not published.
    assert readers(project, "warehouse") == {table: names - {"sales-2"} for table, names in READERS.items()}
    assert readers(project, "staging") == NOBODY


def test_a_wrong_password_or_a_login_without_roles_removes_nothing(project):
    project.start_over(SUPERSET, "admin", PASSWORD)
    project.run("sync")
    before = project.run("export")
    project.environment["SUPERSET_PASSWORD"] = "another"
    assert "401" in project.run("sync", status=1)
    project.environment |= {"SUPERSET_USERNAME": "gamma", "SUPERSET_PASSWORD": PASSWORD}
    assert "check its roles" in project.run("sync", status=1)
    assert project.run("export") == before


def test_pages_renames_and_removals_are_followed(project, made):
    # Superset gives at most 100 items in a page.
    charts = [made.admin.create_chart("Spare", made.orders, []) for _ in range(101)]
    project.start_over(SUPERSET, "admin", PASSWORD)
    project.run("sync")
    assert sum(name.startswith("spare-") for name in project.entries()) == 101
    kept, *others = charts
    project.run("aspect", "set", f"spare-{kept}", "overview", '{"content": "Written by a person"}')

    made.admin.call("PUT", f"chart/{kept}", slice_name="Kept")
    made.admin.call("DELETE", f"chart/?q=!({','.join(map(str, others))})")
    project.run("sync")
    made.admin.call("DELETE", f"chart/{kept}")
    assert not any(name.startswith("spare-") for name in project.entries())
    assert "Written by a person" in project.run("show", f"kept-{kept}")
