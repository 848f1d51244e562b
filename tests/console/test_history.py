"""What History says of each kind of change."""

import json

from playwright.sync_api import expect
from steps import follow, press


def test_a_change_at_the_end_of_a_long_description_shows(shop, page):
    for sentences in (25, 250):
        for ending in ("daily", "hourly"):
            text = "One row of an order. " * sentences + f"Loaded {ending}."
            shop.run("aspect", "set", "orders", "overview", json.dumps({"content": text}))
        page.goto(shop.page_of("orders", "?tab=history"))
        expect(page.locator(".diff").first.locator("mark")).to_have_text(["daily", "hourly"])


def test_each_change_in_a_long_description_is_marked(shop, page):
    for total, days in [("gross", 30), ("net", 90)]:
        text = f"Total is {total}. {'word ' * 500}Kept {days} days."
        shop.run("aspect", "set", "orders", "overview", json.dumps({"content": text}))
    page.goto(shop.page_of("orders", "?tab=history"))
    expect(page.locator(".diff").first.locator("mark")).to_have_text(["gross", "30", "net", "90"])


def test_joins_and_lists_are_in_words(shop, page):
    shop.run("insights", "shop", "--publish")
    shop.run("join", "confirm", "reviews@customer_id", "customers@id")
    shop.run("aspect", "set", "reviews", "contacts", '{"identities": [{"role": "owner", "name": "Sam"}]}')
    page.goto(shop.page_of("reviews", "?tab=history"))
    expect(page.locator(".diff .added", has_text="Confirmed")).to_contain_text("reviews.customer_id → ")
    expect(page.locator(".diff .dropped")).to_contain_text("Inferred")
    expect(page.locator(".diff").first).to_contain_text("name: Sam")
    expect(page.locator(".history")).not_to_contain_text("{")


def test_what_was_deleted_is_on_record_and_is_no_link(shop, page):
    shop.run("glossary", "add", "sales")
    for term, name in [("t1", "Net revenue"), ("t2", "Remark")]:
        shop.run("glossary", "add", f"sales/{term}", "--name", name)
    shop.run("link", "add", "definition", "reviews@id", "term:sales/t1")
    shop.run("link", "add", "definition", "reviews@body", "term:sales/t2")
    shop.sql("ALTER TABLE reviews DROP COLUMN body")
    shop.run("sync")
    page.goto(shop.page_of("term:sales/t1", "?write=own"))
    press(page, "Delete")
    expect(page.locator("#toast")).to_have_text("Removed")
    follow(page, "History")
    expect(page.locator(".changes > li").first).to_have_text("Removedglossary-termNet revenue")

    for entry in ["glossary:sales", "reviews", "term:sales/t2"]:
        for tab in ["history", "links"]:
            page.goto(shop.page_of(entry, f"?tab={tab}"))
            for address in page.locator("main a").evaluate_all("all => all.map(link => link.href)"):
                assert page.request.get(address).status == 200, address
