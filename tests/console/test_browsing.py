"""Searching, the tree, history, sources, the keyboard and small windows."""

import re

from playwright.sync_api import expect
from steps import follow, press, search


def test_search_filters_and_opens_a_table(catalog, page):
    catalog.sql("CREATE TABLE customers (id INTEGER PRIMARY KEY)", "crm.db")
    catalog.configure('[sources.crm]\nconnector = "sql"\nurl = "sqlite:crm.db"')
    catalog.run("sync")
    catalog.serve()
    page.goto(catalog.url)
    search(page, "customer")
    expect(page).to_have_url(f"{catalog.url}/?q=customer")
    expect(page.locator("h1")).to_contain_text("5 results")
    follow(page, "shop 4")
    expect(page.get_by_role("link", name="crm 1")).to_be_visible()
    follow(page, "view 1")
    page.reload()
    expect(page.locator(".hits .title")).to_have_text(["customer_revenue"])
    follow(page, "view 1")
    follow(page.locator(".hits"), "orders")
    expect(page.locator("#columns tbody th")).to_have_text(["id", "customer_id", "status", "placed_at", "total"])
    expect(page.get_by_label("Primary key: id")).to_be_visible()
    follow(page, "→ customers.id")
    expect(page.locator(".crumbs a")).to_have_text(["shop", "main", "customers"])

    search(page, "nowhere")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    search(page, "(orders")
    expect(page.get_by_role("alert")).to_contain_text("is not closed")

    press(page, "What is in crm")
    follow(page.locator(".tree"), "customers")
    expect(page).to_have_url(catalog.page_of("crm.customers"))


def test_a_sync_shows_in_its_report_and_in_history(shop, page):
    shop.sql("ALTER TABLE reviews ADD COLUMN title TEXT; ALTER TABLE reviews DROP COLUMN body")
    page.goto(f"{shop.url}/sources")
    press(page, "Sync now")
    expect(page.locator("tbody")).to_contain_text("1 updated, 8 unchanged")
    follow(page, "shop")
    follow(page, "Run 2")
    follow(page, "shop.main.reviews")
    follow(page, "History")
    expect(page.locator(".diff .added")).to_contain_text("Column title TEXT")
    expect(page.locator(".diff .dropped")).to_contain_text("Column body TEXT")

    shop.sql("DROP TABLE orders")
    page.goto(f"{shop.url}/sources")
    press(page, "Sync now")
    page.get_by_role("link", name="warning").click()
    expect(page.locator("section", has_text="Warnings")).to_contain_text("customer_revenue")


def test_it_works_by_keyboard(shop, page):
    page.goto(shop.url)
    page.keyboard.press("/")
    page.keyboard.type("returns\n")
    expect(page.locator("h1")).to_contain_text("returns")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    for _ in range(10):
        page.keyboard.press("Tab")
        if page.evaluate("() => document.activeElement.className") == "title":
            break
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("returns")


def test_a_theme_is_kept_and_no_page_outgrows_a_phone(shop, page):
    shop.run("insights", "shop", "--publish")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(shop.url)
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
    press(page, "Switch between light and dark")
    tabs = ["", "?tab=insights", "?tab=relationships", "?tab=links", "?tab=history", "?column=total", "?edit=contacts"]
    others = [f"{shop.url}/{path}" for path in ["", "?q=order", "glossary", "types", "sources"]]
    for url in others + [shop.page_of("orders", tab) for tab in tabs]:
        page.goto(url)
        expect(page.locator("body")).to_have_css("background-color", re.compile(r"rgb\(15, "))
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360, url
