"""What a sync reports, and what it does when Superset changes or fails."""

from pathlib import Path

import pytest
from tributary_sdk import AuthError, DeniedError, Error, InvalidOptionsError, Unreadable, UnsupportedError

ORDERS = "postgresql://db.internal:5432/shop.public.orders"
CUSTOMERS = "postgresql://db.internal:5432/shop.public.customers"
SALES = "dashboards/sales-emea-1"


def test_the_sample(host):
    run = host.sync()
    run.assert_snapshot(Path(__file__).parent / "sample.snapshot")
    assert run.warnings == []


def test_check_says_how_tables_are_found(host):
    assert host.check()[1] == "dashboards: 2, charts: 2, datasets: 2"
    assert "by their servers" in host.check()[2]
    host.options["username"] = "viewer"
    assert "through `describes`" in host.check()[2]


def test_each_asset_links_to_its_parts_and_to_the_tables(host):
    entries = host.sync().entries
    assert entries[SALES].depends_on == ["charts/revenue-1", "charts/revenue-2", CUSTOMERS, ORDERS]
    assert entries["charts/revenue-1"].depends_on == ["datasets/orders-1", ORDERS]
    assert entries["datasets/best-customers-2"].depends_on == [CUSTOMERS, ORDERS]


@pytest.mark.parametrize("source", [{"datasource_id": 9}, {"datasource_type": "query"}, {"datasource_id": None}])
def test_a_chart_without_a_dataset_has_no_links(host, server, source):
    server.items["chart"][1] |= source
    entries = host.sync().entries
    assert entries["charts/revenue-1"].depends_on == []
    assert entries["dashboards/scratch-2"].depends_on == ["charts/revenue-1"]


@pytest.mark.parametrize(
    ("title", "name"), [(None, "7"), ("?!", "7"), ("Umsätze 2026", "umsätze-2026-7"), ("a" * 500, "a" * 80 + "-7")]
)
def test_any_title_gives_an_id(host, server, title, name):
    server.add_dashboard(7, title)
    assert f"dashboards/{name}" in host.sync().entries


def test_a_renamed_asset_keeps_its_stable_id(host, server):
    before = host.sync().entries[SALES]
    server.items["dashboard"][1]["dashboard_title"] = "Takings"
    run = host.sync()
    assert run.removed == [SALES]
    assert run.entries["dashboards/takings-1"].attributes["stable_id"] == before.attributes["stable_id"]


@pytest.mark.parametrize("extra", ["{", "[]", '{"certification": "yes"}', '{"certification": {"certified_by": 1}}'])
def test_a_malformed_extra_is_passed_over(host, server, extra):
    server.items["dataset"][1]["extra"] = extra
    assert "certification" not in host.sync().entries["datasets/orders-1"].aspects


def test_a_repeated_column_is_reported_once(host, server):
    columns = server.items["dataset"][1]["columns"]
    columns.append(columns[0] | {"id": 9})
    assert host.sync().entries["datasets/orders-1"].columns == ["id", "placed", "net"]


def test_pages_may_be_smaller_than_asked(host, server):
    server.max_page_size = 3
    for number in range(3, 81):
        server.add_dataset(number, "more")
    assert sum(id.startswith("datasets/") for id in host.sync().entries) == 80
    assert 1 < host.http.most_in_flight <= 2 * host.http.concurrency


def test_pages_that_never_end_fail_the_run(host):
    host.http.on("/api/v1/dashboard/", json={"count": 5, "result": [{"id": 1, "dashboard_title": "Again"}]})
    with pytest.raises(Error, match="never end"):
        host.sync()


def test_an_item_that_paging_skips_is_not_removed(host, server):
    host.options["page_size"] = 1
    server.add_chart(3, "Last", 1, [])
    host.sync()

    def delete_the_first_between_pages(path, query):
        if path == "/chart/" and query.get("page") == 1:
            server.items["chart"].pop(1, None)

    server.before_answer = delete_the_first_between_pages
    assert host.sync().removed == []
    assert host.sync().removed == ["charts/revenue-1"]


@pytest.mark.parametrize("status", [403, 404, 500])
@pytest.mark.parametrize("path", ["/dashboard/", "/chart/", "/dataset/", "/database/", "/database/_info"])
def test_a_failed_listing_fails_the_run_and_changes_nothing(host, server, path, status):
    host.sync()
    before = host.catalog
    server.failures[path] = status
    with pytest.raises(Error, match=str(status)):
        host.sync()
    assert host.catalog == before


@pytest.mark.parametrize("status", [403, 404, 500])
def test_a_failed_dataset_or_connection_keeps_what_is_stored(host, server, status):
    host.sync()
    before = host.catalog
    server.failures = {"/dataset/1": status, "/database/1/connection": status}
    entries = host.sync().entries
    assert isinstance(entries["datasets/orders-1"].aspects["schema"], Unreadable)
    assert isinstance(entries[SALES].links, Unreadable)
    assert host.catalog == before


def test_a_connection_that_is_not_listed_makes_links_unreadable(host, server):
    del server.items["database"][1]
    assert "`Shop` can't be read" in host.sync().entries[SALES].links.why


def test_a_login_that_sees_nothing_removes_nothing(host, server):
    host.sync()
    server.items = {resource: {} for resource in server.items}
    with pytest.raises(DeniedError, match="check its roles"):
        host.sync()
    assert len(host.catalog) == 6


def test_an_answer_of_another_shape_is_not_an_empty_list(host):
    host.http.on("/api/v1/chart/", json={"message": "Welcome"})
    with pytest.raises(UnsupportedError, match="has no `result`"):
        host.sync()


@pytest.mark.parametrize("moment", ["/chart/", "/dataset/2"])
def test_an_expired_token_is_renewed_once(host, server, moment):
    def expire(path, _):
        if path == moment and server.logins == 1:
            server.expire_token()

    server.before_answer = expire
    assert host.sync().entries["datasets/orders-1"].columns == ["id", "placed", "net"]
    assert server.logins == 2


def test_a_wrong_or_missing_password_fails(host):
    host.secrets["password"] = "another"
    with pytest.raises(AuthError):
        host.sync()
    host.secrets.clear()
    with pytest.raises(InvalidOptionsError, match="secrets"):
        host.sync()


def test_without_a_username_the_login_is_left_to_the_host(host, server):
    host.options.clear()
    with pytest.raises(AuthError):
        host.sync()
    assert server.paths == ["/dashboard/"]


def test_an_excluded_dataset_is_not_read_and_still_leads_to_its_tables(host, server):
    host.exclude = ["orders-*"]
    assert ORDERS in host.sync().entries["charts/revenue-1"].depends_on
    assert "/dataset/1" not in server.paths
