"""The drawing of the graph of joins."""

import re

import pytest
from playwright.sync_api import expect
from steps import BOXES, assert_apart, press

# For each of 45 tables, the numbers of the tables that it refers to.
SHAPES = {
    "star": lambda n: [0],
    "chain": lambda n: [n - 1],
    "pairs": lambda n: [n - 1] if n % 2 else [],
    "hubs": lambda n: {n % 3, n // 4} - {n},
}


def test_a_large_namespace_starts_from_its_hubs_and_can_be_explored(catalog, page):
    tables = [f"CREATE TABLE t{n} (id INTEGER PRIMARY KEY, up REFERENCES t{999 - n % 4});" for n in range(1000)]
    catalog.sql(f"BEGIN; {''.join(tables)} CREATE TABLE apart (a REFERENCES t0); COMMIT")
    catalog.run("sync")
    catalog.serve()
    page.goto(catalog.page_of("main", "?tab=relationships"))
    expect(page.locator(".graph-bar")).to_contain_text("The 12 best-connected of 1,007")
    expect(page.locator(".node .label").first).to_have_text(re.compile("t99[6-9]"))
    page.locator(".expand").first.click()
    expect(page.locator(".node")).to_have_count(24)
    expect(page.locator(".graph-bar")).to_contain_text(re.compile("^24 tables, .*, and 12 more that you opened"))

    press(page, "Fit")
    node = page.locator(".node .label").first
    before = node.bounding_box()
    page.mouse.move(before["x"] + 2, before["y"] + 2)
    page.mouse.down()
    page.mouse.move(before["x"] + 62, before["y"] + 2, steps=3)
    page.mouse.up()
    assert round(node.bounding_box()["x"] - before["x"]) == 60
    press(page, "Zoom in")
    assert node.bounding_box()["width"] > before["width"] * 1.1
    name = node.text_content()
    node.click()
    expect(page.locator("h1")).to_have_text(name)


@pytest.mark.parametrize("shape", SHAPES)
def test_46_tables_can_be_read_when_they_are_fitted(catalog, page, shape):
    for n in range(46):
        keys = "".join(f", table_{far}_id REFERENCES table_{far}" for far in (SHAPES[shape](n) if n else []))
        catalog.sql(f"CREATE TABLE table_{n} (id INTEGER PRIMARY KEY{keys})", "wide.db")
    catalog.configure('[sources.wide]\nconnector = "sql"\nurl = "sqlite:wide.db"')
    catalog.run("sync")
    catalog.serve()
    page.goto(catalog.page_of("wide.main", "?tab=relationships&tables=46"))
    press(page, "Fit")
    assert page.locator("#graph > svg").evaluate("svg => svg.getScreenCTM().a") > 0.55
    cards = page.locator(".node .body").evaluate_all(BOXES)
    assert len(cards) == 46
    assert_apart(cards)


def test_long_names_stay_on_their_cards_and_can_be_told_apart(catalog, page):
    names = ["W" * 60, "顧客注文明細履歴" * 4, *(f"customer_subscription_billing_{it}" for it in ["2030", "2031"])]
    catalog.sql("".join(f'CREATE TABLE "{name}" ("{name}_id" REFERENCES orders);' for name in names))
    catalog.run("sync")
    catalog.serve()
    page.goto(catalog.page_of("orders", "?tab=relationships"))
    expect(page.locator(".node .label", has_text="2031")).to_have_count(1)
    for node in page.locator(".node").all():
        [card] = node.locator(".body").evaluate_all(BOXES)
        texts = node.locator("> text, .label").evaluate_all(BOXES)
        assert max(text["right"] for text in texts) < card["right"]
