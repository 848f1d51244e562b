"""The pages of sources and runs."""

import pytest
from playwright.sync_api import expect
from steps import follow, press

SOURCE = "projects/local/locations/global/sources/shop"


@pytest.mark.parametrize("path", ["sources", SOURCE])
def test_an_open_page_shows_a_run_that_fails_later(shop, page, path):
    page.goto(f"{shop.url}/{path}")
    expect(page.locator("main .badge").first).to_have_text("Succeeded")
    (shop.folder / "shop.db").unlink()
    assert page.request.post(f"{shop.url}/v1/{SOURCE}:run").ok
    expect(page.locator("main .badge").first).to_have_text("Failed")
    expect(page.locator("tbody .error")).to_contain_text("does not exist")


def test_an_open_page_shows_that_the_configuration_is_broken_until_it_is_mended(shop, page):
    page.goto(f"{shop.url}/sources")
    file = shop.folder / "catalog.toml"
    good = file.read_text()
    shop.configure("[sourcez.crm]")
    expect(page.get_by_role("alert")).to_contain_text("sourcez")
    file.write_text(good)
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("width", [360, 800, 1024, 1360])
def test_a_long_name_cuts_off_no_button(catalog, page, width):
    name = "warehouse_" + "w" * 53
    catalog.configure(f'[sources.{name}]\nconnector = "sql"\nurl = "sqlite:shop.db"\nschedule = "1h"')
    catalog.run("sync")
    catalog.serve()
    page.set_viewport_size({"width": width, "height": 860})
    page.goto(f"{catalog.url}/sources")
    for _ in range(2):
        expect(page.get_by_role("button", name="Sync now").last).to_be_in_viewport(ratio=1)
        assert page.evaluate("() => document.documentElement.scrollWidth") == width
        follow(page, name if page.url.endswith("/sources") else "Browse")
    expect(page.get_by_role("link", name="Syncs")).to_be_in_viewport(ratio=1)


@pytest.fixture
def held(catalog):
    """The guard held back the removal of six of ten tables in run 2, and three more have gone since."""
    catalog.sql("".join(f"CREATE TABLE t{n} (c{n});" for n in range(10)), "db.sqlite")
    (catalog.folder / "catalog.toml").write_text('[sources.shop]\nconnector = "sql"\nurl = "sqlite:db.sqlite"')
    catalog.run("sync")
    catalog.sql("".join(f"DROP TABLE t{n};" for n in range(6)), "db.sqlite")
    catalog.run("sync", status=3)
    catalog.sql("".join(f"DROP TABLE t{n};" for n in range(6, 9)), "db.sqlite")
    catalog.serve()
    return catalog


def allow(page):
    with page.expect_event("dialog") as asked:
        press(page, "Sync, and allow the removals")
    return asked.value.message


@pytest.mark.parametrize("path", ["sources", SOURCE, f"{SOURCE}/runs/2"])
def test_allowing_removes_only_what_the_report_named(held, page, path):
    names = [f"main.t{n}" for n in range(6)]
    page.goto(f"{held.url}/{path}")
    for name in names:
        expect(page.locator("main")).to_contain_text(name)
    assert allow(page) == f"Sync again, and remove {', '.join(names)}?"
    expect(page.locator(".tile", has_text="Removed")).to_have_text("6Removed")
    expect(page.locator("#held-back li")).to_have_text(["main.t6", "main.t7", "main.t8"])


def test_an_old_report_allows_only_its_own_removals(held, page):
    held.run("sync", status=3)
    page.goto(f"{held.url}/{SOURCE}/runs/2")
    allow(page)
    expect(page.locator("#held-back li")).to_have_text(["main.t6", "main.t7", "main.t8"])
    allow(page)
    expect(page.locator("main .badge").first).to_have_text("Succeeded")
    page.goto(f"{held.url}/{SOURCE}/runs/2")
    expect(page.get_by_role("button", name="Sync, and allow the removals")).to_have_count(0)
