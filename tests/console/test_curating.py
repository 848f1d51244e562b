"""Aspects' forms, terms and glossaries."""

import json
import re

import pytest
from playwright.sync_api import expect
from steps import classify, follow, press, search

CONTRACT = """
[aspect_types.contract]
fields.status = { values = ["DRAFT", "SIGNED"], required = true }
fields.signed = "datetime"
fields.days = "int"
fields.limits = "map<double>"
fields.clause = { id = "clause", fields = { text = "string", parts = { type = "array", items = { ref = "clause" } } } }
"""


def test_a_column_is_classified(shop, page):
    page.goto(shop.page_of("reviews"))
    classify(page, "body", "Other")
    assert shop.aspect("reviews", "dataplex-types.global.sensitivity@Schema.body") == {"kind": "OTHER"}
    follow(page.locator(".crumbs"), "reviews")
    expect(page.locator("tr", has_text="body").locator(".personal")).to_have_text("Other")


def test_a_form_follows_its_template_and_puts_errors_beside_fields(catalog, page):
    catalog.configure(CONTRACT)
    catalog.run("sync")
    catalog.serve()
    page.goto(catalog.page_of("orders"))
    page.get_by_label("Aspect to add").select_option(label="Contract")
    press(page, "Add")
    page.get_by_label("Signed").fill("soon")
    page.get_by_label("Days").fill("1.5")
    press(page, "Add to Limits")
    page.get_by_label("Key of Limits 1").fill("rows.max")
    page.get_by_role("textbox", name="Limits 1", exact=True).fill("2.5")
    press(page, "Add to Clause")
    page.get_by_label("Text").fill("outer")
    press(page, "Add to Parts")
    expect(page.get_by_label("Text").nth(1)).to_be_focused()
    page.keyboard.type("inner\n")
    expect(page.get_by_label("Status")).to_have_accessible_description("This is required")
    expect(page.get_by_label("Days")).to_have_accessible_description("Expected a whole number, found 1.5")
    expect(page.get_by_label("Signed")).to_have_value("soon")

    page.get_by_label("Status").select_option("SIGNED")
    page.get_by_label("Signed").fill("2030-01-31")
    page.get_by_label("Days").fill("30")
    press(page, "Save")
    card = page.get_by_role("article", name="Contract")
    expect(card).to_contain_text("inner")
    assert catalog.aspect("orders", "local.global.contract") == {
        "status": "SIGNED",
        "signed": "2030-01-31T00:00:00Z",
        "days": 30,
        "limits": {"rows.max": 2.5},
        "clause": {"text": "outer", "parts": [{"text": "inner"}]},
    }

    follow(card, "Edit")
    press(page, "Remove")
    expect(page.locator("#toast")).to_have_text("Removed")
    assert "local.global.contract" not in catalog.show("orders")["aspects"]


def test_an_edit_does_not_silently_replace_anothers(shop, page):
    page.goto(shop.page_of("orders", "?edit=overview"))
    page.get_by_label("Content", exact=True).fill("\nMine,\non two lines")
    shop.run("aspect", "set", "orders", "overview", '{"content": "Theirs"}')
    press(page, "Add to Links")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("has changed since you opened")
    expect(page.locator(".conflict")).to_contain_text("Theirs")
    assert shop.show("orders")["description"] == "Theirs"
    press(page, "Save")
    expect(page.locator(".description")).to_contain_text("By a person")
    assert shop.show("orders")["description"] == "\nMine,\non two lines"


def test_a_new_term_is_attached_to_a_column(shop, page):
    page.goto(f"{shop.url}/glossary")
    for link, name in [("New glossary", "Sales"), ("New category", "Money"), ("New term", "Net revenue")]:
        follow(page, link)
        page.get_by_label("Name").fill(name)
        press(page, "Save")
        expect(page.locator("h1")).to_have_text(name)
    page.goto(shop.page_of("orders", "?column=total"))
    follow(page, "Attach a term")
    page.get_by_label("Find a term").fill("reven")
    press(page, "Find")
    press(page, "Attach Net revenue")
    follow(page.locator("#terms"), "Net revenue")
    expect(page.locator(".crumbs a")).to_have_text(["Glossary", "Sales", "Money"])
    assert "orders" in shop.run("search", "term:revenue")
    follow(page, "shop.main.orders@total")
    press(page, "Detach Net revenue")
    expect(page.get_by_text("No glossary term is attached.")).to_be_visible()


def test_a_term_takes_no_name_that_another_beside_it_has(shop, page):
    shop.run("glossary", "add", "sales")
    for term, name in [("revenue", "Revenue"), ("cost", "Cost")]:
        shop.run("glossary", "add", f"sales/{term}", "--name", name)
    page.goto(shop.page_of("term:sales/cost"))
    follow(page, "Edit")
    page.get_by_label("Name").fill("revenue")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("there is already a term called revenue")
    page.get_by_label("Name").fill("COST")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("COST")

    follow(page.locator(".crumbs"), "sales")
    follow(page, "New category")
    page.get_by_label("Name").fill("Forecasts")
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("Forecasts")
    follow(page, "New term")
    page.get_by_label("Name").fill("Revenue")
    press(page, "Save")
    expect(page.locator(".crumbs a")).to_have_text(["Glossary", "sales", "Forecasts"])


def test_entries_and_terms_go_by_their_display_names(catalog, page):
    catalog.configure("[entry_groups.reports]\n[entry_types.report]")
    catalog.run("sync")
    catalog.run("entry", "add", "reports/1", "--type", "report", "--name", "Quarterly figures")
    catalog.run("glossary", "add", "sales")
    catalog.run("glossary", "add", "sales/t7", "--name", "Größe")
    catalog.run("link", "add", "definition", "orders@total", "term:sales/t7")
    catalog.run("link", "add", "definition", "reports.1", "term:sales/t7")
    catalog.serve()
    page.goto(catalog.url)
    search(page, "term:Größe")
    expect(page.locator(".hits .chip.term")).to_have_text(["Größe", "Größe"])
    for entry, name in [("orders", "Größe"), ("term:sales/t7", "Quarterly figures")]:
        for tab in ["", "?tab=links", "?tab=history"]:
            page.goto(catalog.page_of(entry, tab))
            expect(page.locator("main").get_by_role("link", name=name, exact=True)).to_be_visible()


def test_a_table_whose_description_is_cleared_is_one_that_nobody_has_described(shop, page):
    def undescribed():
        page.goto(shop.url)
        page.get_by_text("Tables that nobody has described").click()
        expect(page.locator("h1")).to_contain_text("results")
        return page.locator(".hits .title").all_inner_texts()

    for entry in ["orders", "reviews@body"]:
        shop.run("aspect", "set", entry, "overview", '{"content": "Words", "contentType": "MARKDOWN"}')
    assert {"orders", "reviews"} & set(undescribed()) == {"reviews"}
    page.goto(shop.page_of("orders", "?edit=overview"))
    page.get_by_label("Content", exact=True).clear()
    press(page, "Save")
    expect(page.locator("#toast")).to_have_text("Removed")
    assert "orders" in undescribed()


@pytest.fixture
def renamed(shop):
    """`reviews` had a description, and is `opinions` now."""
    shop.run("aspect", "set", "reviews", "overview", '{"content": "What buyers think"}')
    shop.sql("ALTER TABLE reviews RENAME TO opinions")
    shop.run("sync")
    return shop


def test_a_new_table_offers_to_take_the_curation_of_the_one_that_it_replaced(renamed, page):
    page.goto(renamed.page_of("opinions"))
    expect(page.locator("#dormant")).to_contain_text("shop.main.reviews is gone")
    press(page, "Move it here")
    expect(page.locator(".description")).to_contain_text("What buyers think")
    expect(page.locator("#dormant")).to_have_count(0)


def test_a_removed_table_gives_its_curation_to_the_one_that_is_named(renamed, page):
    page.goto(renamed.page_of("reviews"))
    name = page.get_by_label("Its new name")
    expect(name).to_have_value("shop.main.opinions")
    name.fill("retruns")
    press(page, "Move")
    expect(page.get_by_role("alert")).to_contain_text("retruns")
    expect(name).to_have_value("retruns")
    name.fill("returns")
    press(page, "Move")
    expect(page.locator("h1")).to_have_text("returns")
    expect(page.locator(".description")).to_contain_text("What buyers think")


def test_a_dropped_columns_curation_can_go_to_any_other(shop, page):
    for column, text in [("body", "What they wrote"), ("stars", "One to five")]:
        shop.run("aspect", "set", f"reviews@{column}", "overview", json.dumps({"content": text}))
    shop.run("aspect", "set", "reviews@body", "sensitivity", '{"kind": "OTHER"}')
    shop.sql("ALTER TABLE reviews DROP COLUMN body")
    shop.run("sync")
    page.goto(shop.page_of("reviews"))
    expect(page.get_by_label("The new name of body")).to_have_value("")
    page.get_by_label("The new name of body").select_option("stars")
    press(page, "Move")
    expect(page.locator("#toast")).to_contain_text("except where it would have replaced")
    expect(page.locator('tr[data-name="stars"]')).to_contain_text(re.compile("One to five.*Other"))
