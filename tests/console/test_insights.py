"""Generating insights, editing queries, and the graph of joins."""

import re

from playwright.sync_api import expect
from steps import click_on_wire, edit_first_query, follow, press, publish

QUERIES = "dataplex-types.global.queries"


def test_a_preview_publishes_nothing(shop, page):
    page.goto(shop.page_of("reviews", "?tab=insights"))
    press(page, "Generate without publishing")
    expect(page.get_by_text("reviews.product_id → products.id")).to_be_visible()
    assert QUERIES not in shop.show("reviews")["aspects"]
    page.locator(".query summary").first.click()
    press(page, "Copy SQL")
    assert page.evaluate("() => navigator.clipboard.readText()") == page.locator(".sql").first.inner_text()


def test_an_edited_query_outlasts_a_run_while_it_is_a_users(shop, page):
    mine = "SELECT count(*)\nFROM orders -- mine"
    page.goto(shop.page_of("orders"))
    publish(page)
    count = page.locator(".query").count()
    edit_first_query(page, mine)
    publish(page)
    query = page.locator(".query", has_text="-- mine")
    expect(query.locator("summary .badge")).to_have_text("User")
    expect(page.locator(".query")).to_have_count(count)
    assert shop.aspect("orders", QUERIES)["queries"][0]["sql"] == mine

    query.locator("summary").click()
    press(query, "Agent")
    expect(query.locator("summary .badge")).to_have_text("Agent")
    switch = page.locator("#queries").get_by_role("switch", name="User managed")
    switch.click()
    expect(switch).to_be_checked()
    publish(page)
    expect(query).to_have_count(1)
    switch.click()
    expect(switch).not_to_be_checked()
    publish(page)
    expect(query).to_have_count(0)


def test_joins_are_confirmed_and_rejected_in_the_graph(shop, page):
    page.goto(shop.page_of("main"))
    publish(page)
    follow(page, "Relationships")
    inferred = page.locator(".edge", has_text="reviews.customer_id → customers.id")
    expect(inferred.locator(".wire")).to_have_css("stroke-dasharray", "6px, 4px")
    expect(page.locator(".edge.declared .wire").first).to_have_css("stroke-dasharray", "none")
    click_on_wire(page, inferred)
    page.reload()
    panel = page.get_by_role("complementary", name="Join")
    expect(panel).to_contain_text(re.compile("Inferred.*customer_id.*confidence.*Evidence"))
    press(panel, "Reject")
    expect(page.locator("#rejected")).to_contain_text("customers.id = reviews.customer_id")
    publish(page)
    follow(page, "Relationships")
    expect(page.locator(".edge", has_text="reviews.")).to_have_count(1)
    assert len(shop.show("reviews")["rejectedJoins"]) == 1

    press(page, "Restore")
    expect(page.locator("#rejected")).to_have_count(0)
    publish(page)
    follow(page, "Relationships")
    inferred.press("Enter")
    press(panel, "Confirm")
    expect(page.locator(".edge.confirmed")).to_contain_text("reviews.customer_id")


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
