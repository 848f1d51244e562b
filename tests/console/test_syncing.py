"""The pages of sources and runs."""

import pytest
from playwright.sync_api import expect
from steps import follow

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
