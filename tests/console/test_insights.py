"""Generating insights, editing queries, and people's verdicts on joins."""

import re
import sqlite3
from contextlib import closing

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
    expect(page.locator("#rejected")).to_contain_text("customers.id ↔ reviews.customer_id")
    publish(page)
    follow(page, "Relationships")
    expect(page.locator(".edge", has_text="reviews.")).to_have_count(1)
    assert len(shop.show("reviews")["rejectedJoins"]) == 1

    press(page, "Restore")
    expect(page.locator("#rejected")).to_have_count(0)
    inferred.press("Enter")
    press(panel, "Confirm")
    expect(page.locator(".edge.confirmed")).to_contain_text("reviews.customer_id")

    press(panel, "Reject")
    press(page, "Restore")
    expect(page.locator(".edge.confirmed")).to_contain_text("reviews.customer_id")
    inferred.press("Enter")
    press(panel, "Undo the confirmation")
    expect(panel).to_contain_text(re.compile("Inferred.*confidence"))


def test_a_preview_is_found_again(shop, page):
    page.goto(shop.page_of("reviews", "?tab=insights"))
    press(page, "Generate without publishing")
    expect(page.get_by_text("This is a preview")).to_be_visible()
    page.goto(shop.page_of("orders", "?tab=insights"))
    expect(page.get_by_role("link", name="See what it found")).to_have_count(0)
    page.goto(shop.page_of("reviews", "?tab=insights"))
    follow(page, "See what it found")
    expect(page.get_by_text("reviews.product_id → products.id")).to_be_visible()


def test_your_own_description_shows_where_you_wrote_it(shop, page):
    page.goto(shop.page_of("orders"))
    publish(page)
    follow(page, "Write your own")
    page.get_by_label("Content", exact=True).fill("What was bought")
    press(page, "Save")
    own = page.locator("#descriptions .description").first
    expect(own).to_have_text("What was boughtBy a person")
    publish(page)
    expect(own).to_have_text("What was boughtBy a person")


def test_a_question_stays_open_through_a_run(catalog, page):
    catalog.configure("insights.sample_rows = 100")
    catalog.run("sync")
    catalog.run("insights", "shop", "--publish")
    catalog.serve()
    page.goto(catalog.page_of("orders", "?tab=insights"))
    with closing(sqlite3.connect(catalog.folder / "shop.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        press(page, "Generate and publish")
        expect(page.get_by_text("Generating and publishing…")).to_be_visible()
        page.locator(".query summary").first.click()
        page.get_by_text("Descriptions of columns").click()
    expect(page.get_by_text("The insights are published.")).to_be_visible()
    expect(page.locator("#insights details[open]")).to_have_count(2)


def test_a_corrected_text_outlasts_a_run_and_the_others_stay_generated(shop, page):
    page.goto(shop.page_of("orders"))
    publish(page)
    follow(page, "Correct these")
    page.get_by_label("Description", exact=True).first.fill("What was bought")
    press(page, "Save")
    expect(page.locator("#toast")).to_have_text("Saved")
    switch = page.locator("#descriptions").get_by_role("switch")
    for is_on in (True, False):
        switch.click()
        expect(switch).to_be_checked(checked=is_on)
    shop.sql("ALTER TABLE orders ADD COLUMN coupon_id INTEGER")
    shop.run("sync")
    publish(page)
    expect(page.locator("#descriptions .description").first).to_have_text("What was boughtBy a person")
    expect(page.locator("#descriptions").get_by_text("By a person")).to_have_count(1)


def test_two_people_correct_texts_at_once(shop, page):
    shop.run("insights", "shop", "--publish")
    other = page.context.new_page()
    for tab, texts in [(page, {"id": "Mine"}), (other, {"id": "Theirs", "customer_id": "Also theirs"})]:
        tab.goto(shop.page_of("orders", "?tab=insights"))
        follow(tab, "Correct these")
        for column, text in texts.items():
            tab.get_by_label(column, exact=True).fill(text)
    press(other, "Save")
    expect(other.locator("#toast")).to_have_text("Saved")
    press(page, "Save")
    expect(page.locator(".conflict p")).to_have_text(["Theirs"])
    press(page, "Save")
    expect(page.locator("#toast")).to_have_text("Saved")
    own = page.locator("#descriptions .description", has_text="By a person").locator(".prose")
    expect(own).to_have_text(["Also theirs", "Mine"])


def test_an_emptied_text_is_generated_again_unless_it_is_user_managed(shop, page):
    def correct(text, promise, confirmation):
        page.goto(shop.page_of("orders", "?tab=insights&correct=descriptions"))
        expect(page.locator(".editor")).to_contain_text(promise)
        page.get_by_label("Description", exact=True).first.fill(text)
        press(page, "Save")
        expect(page.locator("#toast")).to_have_text(confirmation)

    def saved():
        return shop.aspect("orders", "dataplex-types.global.descriptions").get("description", "")

    shop.run("insights", "shop", "--publish")
    generated = saved()
    reverted = "Saved. Each text that you emptied is the generated one again"
    for text, confirmation in [("", reverted), ("Mine", "Saved"), ("", reverted)]:
        correct(text, "goes back to the generated one", confirmation)
        assert saved() == (text or generated) != ""
    expect(page.locator("#descriptions").get_by_text("By a person")).to_have_count(0)

    switch = page.locator("#descriptions").get_by_role("switch")
    switch.click()
    expect(switch).to_be_checked()
    correct("", "stays empty", "Saved")
    publish(page)
    assert saved() == ""
