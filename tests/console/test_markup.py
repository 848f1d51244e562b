"""Names, comments, values and overviews that are HTML, from a real PostgreSQL."""

import json

import pytest
from playwright.sync_api import expect
from steps import classify, click_on_wire, edit_first_query, follow, press, publish, search

PARENT = "<img src=x onerror=alert(1)>"
CHILD = "</title><script>alert(2)</script>?#%2F"
COLUMN = "'><svg onload=alert(3)>.`@"
COMMENT = '<iframe src="/"></iframe></textarea><marquee>a comment</marquee>'
INJECTED = (
    "main :is(img, iframe, marquee, style, form[action^='http'], script:not([src]), [onerror], [onload], [style])"
)


@pytest.fixture
def hostile(catalog, postgres):
    script = f"""
        CREATE TABLE "{PARENT}" (id int PRIMARY KEY, "{COLUMN}" text);
        CREATE TABLE "{CHILD}" ("{COLUMN}" int REFERENCES "{PARENT}");
        CREATE VIEW "<i>" AS SELECT '{COMMENT}' AS said FROM "{PARENT}";
        INSERT INTO "{PARENT}" SELECT n, '{COMMENT}' FROM generate_series(1, 50) n;
        COMMENT ON TABLE "{PARENT}" IS '{COMMENT}';
        COMMENT ON COLUMN "{PARENT}"."{COLUMN}" IS '{COMMENT}';
    """
    postgres.sql(script)
    catalog.configure(f'[sources.db]\nconnector = "sql"\nurl = "{postgres.url}"\ninsights.sample_rows = 100')
    catalog.run("sync")
    catalog.serve()
    return catalog


def test_names_and_comments_stay_text_through_every_task(hostile, page):
    page.goto(hostile.url)
    search(page, "comment")
    expect(page.locator(".hits")).to_contain_text(COMMENT)
    follow(page.locator(".hits"), PARENT)
    expect(page.locator(".description")).to_contain_text(COMMENT)
    classify(page, COLUMN, "None")
    follow(page.locator(".crumbs"), PARENT)
    publish(page)
    edit_first_query(page, f"SELECT '{COMMENT}'")
    publish(page)
    expect(page.locator(".query", has_text=COMMENT)).to_have_count(1)

    follow(page, "Relationships")
    click_on_wire(page, page.locator(".edge"))
    expect(page.locator(".pairing")).to_contain_text(CHILD + PARENT + COLUMN)
    press(page, "Reject")
    expect(page.locator("#rejected")).to_contain_text(f"{CHILD}.{COLUMN}")
    press(page, "Restore")
    follow(page.locator(".tree"), CHILD)
    expect(page).to_have_title(f"{CHILD} · Tributary")

    links = "all => all.map(link => link.href.baseVal ? new URL(link.href.baseVal, location).href : link.href)"
    seen, waiting = set(), {f"{hostile.url}/?source=db"}
    while waiting:
        url = waiting.pop()
        seen.add(url)
        assert page.goto(url).status == 200, url
        assert page.locator(INJECTED).count() == 0, url
        found = {link.split("#")[0] for link in page.locator("main a").evaluate_all(links)}
        is_wanted = ("/@db", "/sources/db")
        # Each query and each depth of lineage has an address of its own, with the same markup.
        found = {it for it in found - seen if "query=" not in it and "depth=" not in it}
        waiting |= {it for it in found if any(part in it for part in is_wanted)}
    assert len(seen) > 40


@pytest.mark.parametrize("kind", ["HTML", "MARKDOWN", None])
def test_an_overview_keeps_only_harmless_markup(shop, page, kind):
    content = (
        f'**strong** <strong style="color:red">strong</strong> {PARENT} {CHILD} {COMMENT} '
        '<a href="javascript:alert(4)">a</a> [b](javascript:alert(5)) ![c](http://127.0.0.1:9/c.png) '
        '<form action="http://127.0.0.1:9/"><button>d</button></form><style>main{display:none}</style>'
    )
    data = {"content": content, "contentType": kind, "links": [{"url": "javascript:alert(6)", "title": PARENT}]}
    shop.run("aspect", "set", "orders", "overview", json.dumps(data))
    for url in [
        f"{shop.url}/?q=orders",
        *(shop.page_of("orders", it) for it in ["?tab=history", "?edit=overview", ""]),
    ]:
        page.goto(url)
        assert page.locator(f"{INJECTED}, a[href^='javascript']").count() == 0, url
    expect(page.locator(".description strong")).to_have_count(1 if kind else 0)


def test_a_numbered_list_goes_on_after_a_code_block(shop, page):
    content = "1. Load it:\n```\nCOPY orders\n```\n2. Check it\n3. Publish it"
    shop.run("aspect", "set", "orders", "overview", json.dumps({"content": content, "contentType": "MARKDOWN"}))
    page.goto(shop.page_of("orders"))
    numbers = "all => all.flatMap(list => [...list.children].map((_, at) => list.start + at))"
    assert page.locator(".prose ol").evaluate_all(numbers) == [1, 2, 3]
