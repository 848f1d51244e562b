"""The Lineage tab."""

import json
import random
import re

import pytest
from playwright.sync_api import expect
from steps import BOXES, assert_apart, click_on_wire, follow, press

MARKUP = "<img src onerror=alert()>"
KINDS = {">": "COPY", "~": "TRANSFORM", "+": "AGGREGATE"}


def table_id(name):
    schema, table = name.split(".")
    return f"databases/dw/schemas/{schema}/tables/{table}"


def edge(text):
    """`a>b` is a copy, `a~b` a transform and `a+b` an aggregate. A column alone only picks rows."""
    match re.split("([>~+])", text):
        case [source, sign, target]:
            return {"from": source, "to": target, "kind": KINDS[sign]}
    return {"from": text, "kind": "INDIRECT"}


def table(name, columns="id", inputs=None):
    """`inputs` gives the edges from each table or address that it reads."""
    fields = [{"name": column, "dataType": "int", "metadataType": "NUMBER"} for column in columns.split()]
    entry = {"name": table_id(name), "entryType": "table", "aspects": {"schema": {"data": {"fields": fields}}}}
    links = []
    for target, edges in (inputs or {}).items():
        ends = [{"name": entry["name"]}, {"name": target if ":" in target else table_id(target)}]
        claims = {"claims": [{"columns": [edge(text) for text in edges.split()]}]}
        aspects = {"lineage": {"data": claims}} if edges else {}
        links.append({"entryLinkType": "depends-on", "entryReferences": ends, "aspects": aspects})
    return {"entry": entry, "entryLinks": links}


def serve(catalog, lines):
    catalog.configure('[sources.wh]\nconnector = "push"')
    (catalog.folder / "push.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    catalog.run("import", "--source", "wh", "push.jsonl")
    catalog.serve()
    return catalog


def pipeline():
    board = table("bi.board", inputs={"marts.revenue": ""})
    board["entry"] |= {"entryType": "generic", "aspects": {"generic": {"data": {}}}}
    board["entry"]["entrySource"] = {"displayName": MARKUP}
    return [
        table("raw.orders", "id buyer total status", {"s3://landing/orders": ""}),
        table("raw.rates", "day rate"),
        table("raw.users", "id email country"),
        table(
            "staging.sales",
            "id buyer amount",
            {"raw.orders": "id>id buyer>buyer total~amount status", "raw.rates": "rate~amount day"},
        ),
        table("marts.revenue", "country revenue", {"staging.sales": "amount+revenue", "raw.users": "country>country"}),
        board,
    ]


def warehouse():
    """200 tables in layers. All but those of the first are made from `core.t0`, directly or not."""
    chance = random.Random(1)
    layers = {"raw": 8, "core": 1, "models": 10, "marts": 45, "reports": 70, "exports": 66}
    lines, before = [], []
    for schema, count in layers.items():
        names = [f"{schema}.{chance.choice(['orders', 'sessions', 'invoice_lines'])}_{n}" for n in range(count)]
        names = ["core.t0"] if schema == "core" else names
        for name in names:
            inputs = before if schema == "core" else chance.sample(before, min(len(before), chance.choice([1, 1, 2])))
            lines.append(table(name, "id total", dict.fromkeys(inputs, "id>id total~total")))
        before = names
    return lines


def labels(page):
    return page.locator(".node .label")


def card(page, name):
    return page.locator(".node", has=page.locator(".label", has_text=re.compile(f"^{name}$")))


def test_a_table_shows_both_ways_and_an_edge_leads_to_following_a_column(catalog, page):
    page.goto(serve(catalog, pipeline()).page_of("sales"))
    follow(page.locator(".tabs"), "Lineage")
    expect(labels(page)).to_have_text(["sales", "orders", "rates", "revenue", MARKUP])
    sales, orders, rates, revenue, board = (box["left"] for box in page.locator(".node .body").evaluate_all(BOXES))
    assert orders == rates < sales < revenue < board
    expect(page.locator("#unresolved")).to_contain_text("s3://landing/orders")
    expect(card(page, "orders").locator(".warning")).to_be_visible()

    click_on_wire(page, page.locator(".edge", has_text="orders → sales"))
    panel = page.get_by_role("complementary", name="Edge")
    expect(panel).to_be_focused()
    expect(panel).to_contain_text("Declared by wh")
    expect(panel.locator("li")).to_have_count(4)
    follow(panel, "total")
    expect(page.locator("h1")).to_have_text("total")
    expect(page.locator(".node .row text")).to_have_text(["total", "amount", "revenue"])
    expect(page.locator(".legend li")).to_have_text(["Transform", "Aggregate", "Whole table"])

    page.locator(".node .row", has_text="@revenue").click()
    expect(page.locator(".node .row text")).to_have_text(["revenue", "amount", "total", "rate"])
    follow(page, "Show 2 indirect inputs")
    expect(page.locator(".edge.indirect")).to_have_count(2)
    page.get_by_label("Column to follow").select_option("country")
    press(page, "Follow")
    expect(labels(page)).to_have_text(["revenue", "users", MARKUP])
    follow(page.locator(".tabs"), "Overview")
    expect(page.locator("#lineage td.half")).to_have_text(["wh.dw.raw.users@country", MARKUP])
    assert page.locator("main img").count() == 0


def test_an_edge_leads_to_its_job_which_stands_between_its_tables(catalog, page):
    catalog.run("sync")
    catalog.serve()
    shop = {"namespace": "sqlite:///data/shop.db"}
    event = {
        "eventType": "COMPLETE",
        "eventTime": "2026-01-01T00:00:00Z",
        "producer": "https://example.com/producer",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": "0190a1b2-0000-7000-8000-000000000001"},
        "job": {"namespace": "airflow", "name": "load", "facets": {"sql": {"query": f"SELECT '{MARKUP}'"}}},
        "inputs": [shop | {"name": "main.products"}, {"namespace": "s3://landing", "name": "/stars"}],
        "outputs": [shop | {"name": "main.reviews"}],
    }
    assert page.request.post(f"{catalog.url}/api/v1/lineage", data=event).ok
    page.goto(catalog.page_of("reviews", "?tab=lineage"))
    expect(page.locator("#unresolved")).to_contain_text("s3://landing/stars")
    follow(page.locator("#edges"), "Job load")
    expect(page.locator(".flow")).to_contain_text("Last ran")
    expect(page.locator(".flow .sql")).to_have_text(f"SELECT '{MARKUP}'")
    page.locator(".flow h4 a").click()
    follow(page.locator(".tabs"), "Lineage")
    expect(labels(page)).to_have_text(["load", "products", "reviews"])


def test_the_sql_of_a_view_is_behind_its_edge(catalog, page):
    catalog.sql(f"CREATE VIEW spent AS SELECT customer_id AS buyer, '{MARKUP}' AS note FROM orders")
    catalog.run("sync")
    catalog.serve()
    page.goto(catalog.page_of("spent", "?tab=lineage&column=buyer"))
    follow(page.locator("#edges"), "SQL of spent")
    expect(page.locator(".flow .sql")).to_contain_text(f"'{MARKUP}' AS note")
    page.keyboard.press("Escape")
    expect(page.locator(".flow")).to_have_count(0)
    expect(page.get_by_role("link", name="SQL of spent")).to_be_focused()
    assert "edge=" not in page.url


def test_a_cycle_is_drawn_once_with_one_wire_that_runs_back(catalog, page):
    ring = [table(f"s.t{n}", "x y", {f"s.t{(n - 1) % 4}": "x>x"}) for n in range(4)]
    serve(catalog, ring)
    for query in ["?tab=lineage", "?tab=lineage&column=x"]:
        page.goto(catalog.page_of("t0", query))
        expect(page.locator(".graph-bar")).to_contain_text("4 entries, 4 edges")
        expect(page.locator(".edge.back")).to_have_text(re.compile("^t3.* → t0"))
        expect(page.locator(".expand")).to_have_count(0)
        assert_apart(page.locator(".node .body").evaluate_all(BOXES))


def test_a_tangle_is_drawn_with_the_edges_that_the_api_gives(catalog, page):
    chance = random.Random(2)
    names = [f"s.t{n}" for n in range(14)]

    def edges():
        any_edge = (chance.choice("abc") + chance.choice(["", ">a", ">b", "~c"]) for _ in range(chance.randrange(4)))
        return " ".join(any_edge)

    def inputs(name):
        return {other: edges() for other in chance.sample(names, chance.randrange(4)) if other != name}

    serve(catalog, [table(name, "a b c", inputs(name)) for name in names])
    home = "projects/local/locations/global"
    backward = 0
    for name in names:
        entry = f"{home}/entryGroups/@wh/entries/{table_id(name)}"
        for column in ["", "a", "c"]:
            given = page.request.get(
                f"{catalog.url}/v1/{home}:lookupLineage?entry={entry}&column={column}&tablesOnly=true"
            )
            page.goto(f"{catalog.url}/{entry}?tab=lineage&column={column}&depth=all&indirect=shown")
            assert page.locator(".edge").count() == len(given.json()["edges"]), page.url
            assert_apart(page.locator(".node .body").evaluate_all(BOXES))
            backward += page.locator(".edge.back").count()
    assert backward > 0


def hub():
    readers = [table(f"s.r{n:03}", inputs={"s.hub": "id>id"}) for n in range(130)]
    return [table("s.hub"), *readers, table("s.last", inputs={"s.r000": "id>id"})]


def test_a_hub_is_cut_off_and_opens_by_keyboard(catalog, page):
    page.goto(serve(catalog, hub()).page_of("hub", "?tab=lineage&depth=1"))
    expect(page.locator(".expand text")).to_have_text(["+118", "+1"])
    page.locator("#graph > svg").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(labels(page)).to_have_count(1 + 12 + 24)
    expect(card(page, "hub").locator("a").first).to_be_focused()
    card(page, "r000").locator(".expand").focus()
    page.keyboard.press("Enter")
    expect(card(page, "last")).to_be_in_viewport()
    follow(page, "Start again")
    expect(labels(page)).to_have_count(13)


def test_all_of_it_works_without_scripts(catalog, browser):
    serve(catalog, hub())
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(catalog.page_of("hub", "?tab=lineage&depth=1"))
        page.get_by_text("Where it goes on").click()
        follow(page.locator("#edges"), "Show what r000 feeds: 1 more")
        expect(page.locator("#edges tbody tr").last).to_contain_text("wh.dw.s.last")
        follow(page.locator("#edges"), "Declared by wh")
        expect(page.locator(".flow")).to_contain_text("id → id")
        follow(page, "Close")
        follow(page, "List all that are one step away")
        expect(page.locator("tbody tr")).to_have_count(100)
        follow(page, "Next")
        expect(page.locator("tbody tr")).to_have_count(30)


@pytest.mark.parametrize("query", ["", "&column=total"])
def test_200_tables_open_readable_and_can_be_searched_and_traced(catalog, page, query):
    page.goto(serve(catalog, warehouse()).page_of("t0", f"?tab=lineage{query}"))
    assert labels(page).count() <= 40
    follow(page.get_by_label("Steps each way"), "All")
    expect(labels(page)).to_have_count(200)
    expect(page.locator(".node.own")).to_be_in_viewport(ratio=1)
    assert page.locator("#graph > svg").evaluate("svg => svg.getScreenCTM().a") > 0.7
    assert_apart(page.locator(".node .body").evaluate_all(BOXES))
    expect(page.locator(".edge.back")).to_have_count(0)

    name = labels(page).last.text_content()
    page.get_by_label("Find in the graph").fill(f"exports.{name}")
    found = page.locator(".node.found").first
    expect(found).to_be_in_viewport()
    expect(page.locator("#found-cards")).to_have_text(re.compile("^1 of"))
    expect(page.locator(".node.own")).not_to_have_class(re.compile("faded"))
    assert 10 < page.locator(".node:not(.faded)").count() < 30
    found.locator(".head").hover()
    page.mouse.move(0, 0)
    expect(page.locator(".node.faded")).to_have_count(0)


def test_a_source_shows_the_edges_of_all_that_it_holds(catalog, page):
    serve(catalog, pipeline())
    page.goto(f"{catalog.url}/projects/local/locations/global/entryGroups/@wh?tab=lineage")
    expect(page.locator(".graph-bar")).to_contain_text("6 entries, 5 edges")
    card(page, "users").locator("a").first.click()
    expect(labels(page)).to_have_text(["users", "revenue", MARKUP])


def test_a_panel_leaves_the_end_of_its_wire_in_sight(catalog, page):
    page.goto(serve(catalog, pipeline()).page_of("sales", "?tab=lineage"))
    page.locator("#edges").get_by_role("link", name="Declared by wh").last.click()
    expect(page.locator(".flow")).to_contain_text("It is unknown which columns are used")
    page.wait_for_load_state()
    [panel] = page.locator(".flow").evaluate_all(BOXES)
    assert all(box["right"] < panel["left"] for box in page.locator(".node .body").evaluate_all(BOXES))


def test_an_overview_points_to_its_unresolved_links(catalog, page):
    page.goto(serve(catalog, [table("s.lone", inputs={"s3://landing/lone": ""})]).page_of("lone"))
    follow(page, "1 unresolved link")
    expect(page.locator("main tbody")).to_contain_text("s3://landing/lone")
    expect(page.locator(".empty")).to_have_count(0)
