"""The connector as a component in the real host, against the scripted Superset."""

import sqlite3
from contextlib import closing

import pytest
from project import Project
from superset_server import PASSWORD

SHOP = '\n[sources.shop]\nconnector = "sql"\nurl = "sqlite:../shop.db"\n'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("superset") / "project")
    # A new file inside the project would make `connector test` build it again.
    with closing(sqlite3.connect(project.folder.parent / "shop.db")) as database:
        database.executescript("create table orders(id, customer_id); create table customers(id, name)")
    return project


@pytest.fixture
def url(server):
    server.add_database(1, "Shop", "sqlite:////data/shop.db")
    with server.listening() as url:
        yield url


def test_it_keeps_the_contract(project, url):
    project.start_over(url, "admin", PASSWORD)
    # Each call costs three syncs. The test against a real Superset fails every call.
    assert "The contract holds" in project.run("connector", "test", "--calls", "2")


@pytest.mark.parametrize(("user", "describes"), [("admin", ""), ("viewer", 'describes = { Shop = "shop" }')])
def test_a_table_shows_its_dashboards(project, server, url, user, describes):
    # The sandbox's stack is smaller than a native one.
    server.add_dataset(3, "Deep", sql=f"SELECT {'(' * 2000}1{')' * 2000}")
    project.start_over(url, user, PASSWORD, describes + SHOP)
    assert "datasets/deep-3 is linked to no table" in project.run("sync")
    assert project.readers("customers") == {"best-customers-2", "revenue-2", "sales-emea-1"}
    assert "sales-emea-1" in project.run("show", "customers")
    assert PASSWORD not in project.run("export")
