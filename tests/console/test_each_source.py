"""Curation and profiles on SQLite, on PostgreSQL, and on Iceberg with a nested column."""

import os
import re
import subprocess
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect
from steps import classify, follow, press, publish, search

ORDERS = """
    CREATE TABLE orders (id integer PRIMARY KEY, status text, rate double precision, note text);
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 400)
    INSERT INTO orders SELECT n, CASE n % 2 WHEN 0 THEN 'open' ELSE 'paid' END, 0.00001 * (1 + n % 40),
        'Leave it at door ' || n FROM numbers;
    ANALYZE;
"""
RENAME = "ALTER TABLE orders RENAME note TO remark"


@dataclass
class Source:
    """It has the table `orders`, with a column `note`."""

    kind: str
    settings: str
    # What comes before `note` in its path.
    within: str
    # Renames `note` to `remark`.
    rename: Callable[[], None]


@pytest.fixture(params=["sqlite", "postgres", "iceberg"])
def source(request, catalog):
    if request.param == "sqlite":
        catalog.sql(ORDERS, "db.sqlite")
        settings = 'connector = "sql"\nurl = "sqlite:db.sqlite"'
        return Source("sqlite", settings, "", lambda: catalog.sql(RENAME, "db.sqlite"))
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        server.sql(ORDERS)
        return Source("postgres", f'connector = "sql"\nurl = "{server.url}"', "", lambda: server.sql(RENAME))
    port, namespace = request.getfixturevalue("lake"), f"n{uuid.uuid4().hex}"
    script = [os.environ["TEST_PYTHON"], Path(__file__).with_name("fill_lake.py"), str(port), namespace]
    subprocess.run([*script, "create"], check=True)
    settings = f"""
        connector = "iceberg-rest"
        url = "http://127.0.0.1:{port}"
        options.prefix = "lake"
        include = ["{namespace}"]
        storage.prefixes = ["s3://lake"]
        storage.s3 = {{ endpoint = "http://127.0.0.1:{port + 1}", access_key_id = "test", secret_access_key = "testsecret" }}
    """
    return Source("iceberg", settings, "delivery.", lambda: subprocess.run([*script, "rename"], check=True))


def serve(catalog, source, sample_rows=1000):
    text = f"[sources.db]\n{source.settings}\ninsights.sample_rows = {sample_rows}\n"
    (catalog.folder / "catalog.toml").write_text(text)
    catalog.run("sync")
    catalog.serve()


def describe(page, text):
    page.locator("section", has=page.get_by_role("heading", name="Description")).get_by_role("link").first.click()
    page.get_by_label("Content", exact=True).fill(text)
    press(page, "Save")
    expect(page.locator("#toast")).to_have_text("Saved" if text.strip() else "Removed")


def curate_note(catalog, page):
    catalog.run("glossary", "add", "sales")
    catalog.run("glossary", "add", "sales/t1", "--name", "Customer's wish")
    page.goto(catalog.page_of("orders"))
    classify(page, "note", "Other")
    describe(page, "What the customer asked for")
    follow(page, "Attach a term")
    press(page, "Attach Customer's wish")
    expect(page.locator("#terms")).to_contain_text("Customer's wish")


def assert_curated(page, path):
    row = page.locator(f'#columns tr[data-name="{path}"]')
    expect(row).to_contain_text("What the customer asked for")
    expect(row.locator(".chip")).to_have_text(["Customer's wish", "Other"])


def test_a_column_is_described_classified_and_defined(catalog, source, page):
    serve(catalog, source)
    curate_note(catalog, page)
    path = f"{source.within}note"
    assert catalog.aspect("orders", f"dataplex-types.global.sensitivity@Schema.{path}") == {"kind": "OTHER"}
    follow(page, "History")
    expect(page.locator(".history")).to_contain_text("What the customer asked for")
    catalog.run("sync", "--full")
    search(page, "term:wish")
    follow(page.locator(".hits"), "orders")
    assert_curated(page, path)

    follow(page.locator("#columns"), "note")
    describe(page, " ")
    expect(page.get_by_text("Nobody has written anything yet.")).to_be_visible()
    assert f"dataplex-types.global.overview@Schema.{path}" not in catalog.show("orders")["aspects"]


def test_a_profile_of_a_whole_table_shows_its_figures(catalog, source, page):
    serve(catalog, source)
    page.goto(catalog.page_of("orders"))
    publish(page)
    follow(page, "Overview")
    expect(page.locator(".extent")).to_have_text("The profile is of all 400 rows.")
    follow(page.locator("#columns"), "rate")
    expect(page.locator(".profile .facts")).to_contain_text(
        re.compile("Least0.00001Median.*Mean0.000205Greatest0.0004")
    )
    page.goto(catalog.page_of("orders", "?column=status"))
    expect(page.locator(".commonest .name")).to_have_text(["open", "paid"])

    page.goto(catalog.page_of("orders"))
    classify(page, "status", "Other")
    expect(page.locator(".profile")).to_be_visible()
    expect(page.locator(".commonest")).to_have_count(0)


def test_a_profile_of_part_of_a_table_says_so(catalog, source, page):
    serve(catalog, source, sample_rows=100)
    catalog.run("insights", "orders", "--publish")
    about = catalog.aspect("orders", "dataplex-types.global.data-profile")["sourceDataInfo"]
    assert 0 < about["scannedRows"] <= 100
    part = {"SAMPLED": "a sample of", "PREVIEW": "the first"}[about["scope"]]
    for column in ["", "?column=rate"]:
        page.goto(catalog.page_of("orders", column))
        expect(page.locator(".extent")).to_contain_text(f"The profile is of {part} {about['scannedRows']} rows")


def test_curation_follows_a_renamed_column_or_is_moved_there(catalog, source, page):
    serve(catalog, source)
    curate_note(catalog, page)
    source.rename()
    catalog.run("sync")
    page.goto(catalog.page_of("orders"))
    if source.kind == "sqlite":
        expect(page.locator("#dormant")).to_contain_text("It was probably renamed to remark")
        expect(page.get_by_label("The new name of note")).to_have_value("remark")
        press(page, "Move")
        expect(page.locator("#toast")).to_have_text("The curation is moved")
    assert_curated(page, f"{source.within}remark")
    expect(page.locator("#dormant")).to_have_count(0)

    if source.kind != "sqlite":
        follow(page.locator("#columns"), "remark")
        follow(page, "History")
        expect(page.locator(".history > li").first).to_contain_text(f"renamed from {source.within}note")
        expect(page.locator(".history > li").nth(1)).to_contain_text("What the customer asked for")
