"""Forms keep what was typed, and are saved once."""

import json

import pytest
from playwright.sync_api import expect
from steps import follow, press, publish

QUERIES = "dataplex-types.global.queries"


def assert_leaving_asks(page, errors):
    with page.expect_event("dialog"):
        page.get_by_role("link", name="Types", exact=True).click(no_wait_after=True)
    assert errors.pop() == "beforeunload"
    expect(page.get_by_label("Content", exact=True)).to_have_value("A long thought")


@pytest.fixture
def typed(shop, page):
    page.goto(shop.page_of("orders", "?edit=overview"))
    page.get_by_label("Content", exact=True).fill("A long thought")
    return shop


def test_leaving_asks_after_an_item_was_added(typed, page, errors):
    press(page, "Add to Links")
    expect(page.get_by_label("Url")).to_be_focused()
    assert_leaving_asks(page, errors)
    follow(page, "Cancel")
    expect(page.locator("#columns")).to_be_visible()


def test_leaving_asks_after_a_save_was_refused(typed, page, errors):
    press(page, "Add to Links")
    page.get_by_label("Title").fill("A link with no address")
    press(page, "Save")
    expect(page.get_by_label("Url")).to_have_accessible_description("This is required")
    assert_leaving_asks(page, errors)


def test_a_text_outlasts_a_daemon_that_is_down(typed, page, errors):
    typed.stop()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("The daemon does not answer")
    assert "ERR_CONNECTION" in errors.pop()
    assert_leaving_asks(page, errors)
    typed.serve()
    press(page, "Save")
    expect(page.locator(".description")).to_contain_text("A long thought")


@pytest.mark.parametrize("delay", [0, 20, 100])
def test_a_double_click_saves_once_and_says_so(shop, page, delay):
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    for address, label, text in [
        (shop.page_of("orders", "?edit=overview"), "Content", "Mine"),
        (shop.page_of("orders", "?tab=insights&query=new"), "SQL", "SELECT 1"),
        (f"{shop.url}/glossary?write=glossary", "Name", "Sales"),
    ]:
        page.goto(address)
        page.get_by_label(label, exact=True).fill(text)
        page.get_by_role("button", name="Save").dblclick(delay=delay)
        expect(page.locator("#toast")).to_have_text("Saved")
        expect(page.get_by_role("alert")).to_have_count(0)
    assert len(sent) == 3
    assert len(shop.aspect("orders", QUERIES)["queries"]) == 1


def test_a_conflict_over_a_term_shows_the_other_text(shop, page):
    shop.run("glossary", "add", "sales")
    page.goto(shop.page_of("glossary:sales", "?write=own"))
    page.get_by_label("Meaning").fill("Mine")
    shop.run("glossary", "update", "sales", "--description", "Theirs")
    press(page, "Save")
    expect(page.locator(".conflict")).to_contain_text("Theirs")
    expect(page.get_by_label("Meaning")).to_have_value("Mine")
    press(page, "Save")
    expect(page.locator("p.verbatim")).to_have_text("Mine")


def test_a_conflict_over_a_query_shows_the_other_text(shop, page):
    page.goto(shop.page_of("orders"))
    publish(page)
    page.locator(".query summary").first.click()
    follow(page.locator(".query[open]"), "Edit")
    page.get_by_label("SQL").fill("SELECT 'mine'")
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("SQL").fill("SELECT 'theirs'")
    press(other, "Save")
    expect(other.locator("#toast")).to_have_text("Saved")

    press(page, "Save")
    expect(page.locator(".conflict .sql")).to_have_text(["SELECT 'theirs'"])
    press(page, "Save")
    expect(page.locator(".query[open] code")).to_have_text("SELECT 'mine'")
    assert {"SELECT 'mine'", "SELECT 'theirs'"} < {it["sql"] for it in shop.aspect("orders", QUERIES)["queries"]}


def test_deleting_shows_a_text_that_was_changed_meanwhile(shop, page):
    shop.run("glossary", "add", "sales")
    shop.run("glossary", "add", "sales/revenue")
    for kind, name in [("term", "sales/revenue"), ("glossary", "sales")]:
        page.goto(shop.page_of(f"{kind}:{name}", "?write=own"))
        shop.run("glossary", "update", name, "--description", "Theirs")
        press(page, "Delete")
        expect(page.locator(".conflict")).to_contain_text("Theirs")
        expect(page.get_by_role("alert").first).to_contain_text("delete it again")
        press(page, "Delete")
        expect(page.locator("#toast")).to_have_text("Removed")


def test_what_was_not_touched_keeps_its_line_ends(catalog, page):
    catalog.configure('[aspect_types.notes]\nfields.owner = "string"\nfields.m = "map<string>"')
    catalog.run("sync")
    catalog.serve()
    untouched = {"k\n1": "v\r\nw", "k\r\n2": "x\ry"}
    catalog.run("aspect", "set", "orders", "notes", json.dumps({"owner": "Sam", "m": untouched}))
    key = next(key for key in catalog.show("orders")["aspects"] if key.endswith(".notes"))
    page.goto(catalog.page_of("orders", f"?edit={key}"))
    page.get_by_label("Owner", exact=True).fill("Kim")
    press(page, "Save")
    expect(page.locator("#toast")).to_have_text("Saved")
    assert catalog.aspect("orders", key) == {"owner": "Kim", "m": untouched}

    catalog.run("glossary", "add", "sales", "--description", "a\r\nb")
    page.goto(catalog.page_of("glossary:sales", "?write=own"))
    page.get_by_label("Name", exact=True).fill("Trade")
    press(page, "Save")
    expect(page.locator("#toast")).to_have_text("Saved")
    assert catalog.show("glossary:sales")["entrySource"]["description"] == "a\r\nb"

    catalog.run("aspect", "set", "orders", "queries", json.dumps({"queries": [{"sql": "SELECT\r\n1"}]}))
    page.goto(catalog.page_of("orders", "?tab=insights"))
    page.locator(".query summary").click()
    follow(page.locator(".query[open]"), "Edit")
    page.get_by_label("Question").fill("One")
    press(page, "Save")
    expect(page.locator("#toast")).to_have_text("Saved")
    assert catalog.aspect("orders", QUERIES)["queries"][0]["sql"] == "SELECT\r\n1"


def test_an_edit_that_would_make_twin_queries_is_refused(shop, page):
    queries = [{"description": "Count", "source": "USER", "sql": f"SELECT {n}"} for n in (1, 2)]
    shop.run("aspect", "set", "orders", "queries", json.dumps({"queries": queries}))
    page.goto(shop.page_of("orders", "?tab=insights"))
    page.locator(".query summary").first.click()
    follow(page.locator(".query[open]"), "Edit")
    page.get_by_label("SQL").fill("SELECT 2")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("has the same question and SQL")
    expect(page.get_by_label("SQL")).to_have_value("SELECT 2")
    assert shop.aspect("orders", QUERIES)["queries"] == queries
