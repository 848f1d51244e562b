"""The connector against the fake host, which takes its answers from the scripted server."""

import json
from pathlib import Path

import pytest
from connector import DeltaSharing
from sharing_server import SharedTable, SharingServer, column, struct
from tributary_sdk import AuthError, Error, InvalidOptionsError, RetryableError, Unchanged, UnreachableError
from tributary_sdk.testing import FakeHost, Reply

RETAIL = "shares/sales/schemas/retail"
ORDERS, CUSTOMERS, REFUNDS = (f"{RETAIL}/tables/{name}" for name in ("orders", "customers", "refunds"))
RATES = "shares/finance/schemas/fx/tables/rates_€"


@pytest.fixture
def server():
    return SharingServer()


@pytest.fixture
def retail(server):
    return server.shares["sales"]["retail"]


@pytest.fixture
def host(server):
    def answer(request):
        capabilities = request.headers.get("delta-sharing-capabilities", "")
        status, headers, body = server.answer(request.path, request.params, capabilities)
        return Reply(status=status, headers=headers, body=body)

    host = FakeHost(DeltaSharing, url="https://sharing.test/delta-sharing")
    host.http.handle(answer)
    return host


def tables(run):
    return {id for id, entry in run.entries.items() if entry.type == "table"}


def test_everything_is_reported(host):
    run = host.sync()
    run.assert_snapshot(Path(__file__).parent / "sample.snapshot")
    assert run.expected == len(run.entries)


def test_check_names_the_shares(host):
    assert host.check() == ["a Delta Sharing server at sharing.test", "shares: sales, finance, …"]


def test_the_page_size_changes_nothing(host):
    usual = host.sync().snapshot()
    host.options = {"page_size": 1}
    assert host.sync().snapshot() == usual
    host.options = {"page_size": 0}
    with pytest.raises(InvalidOptionsError, match="page_size"):
        host.sync()


def test_an_empty_page_and_an_item_on_two_pages_are_borne(host):
    listing = "/shares/finance/schemas"
    host.http.on(listing, json={"nextPageToken": "a"})
    host.http.on(f"{listing}?pageToken=a", json={"items": [{"name": "fx"}], "nextPageToken": "b"})
    host.http.on(f"{listing}?pageToken=b", json={"items": [{"name": "fx"}], "nextPageToken": None})
    run = host.sync()
    assert (RATES in run.entries, run.unreadable) == (True, {})


def test_requests_are_in_flight_together_and_bounded(host, retail):
    retail |= {f"t{number}": SharedTable(None, [column("a", "long")]) for number in range(200)}
    host.http.on(f"/{RETAIL}/tables", json={"items": [{"name": name} for name in retail]})
    assert len(tables(host.sync())) == 204
    assert host.http.most_in_flight == 2 * host.http.concurrency


def test_what_is_filtered_out_is_not_asked_for(host, server):
    host.include, host.exclude = ["sales.retail.*"], ["refunds"]
    assert tables(host.sync()) == {ORDERS, CUSTOMERS}
    assert [path for path in server.paths if "refunds" in path or "rates" in path] == []


def test_what_leaves_a_listing_is_removed(host, server, retail):
    host.sync()
    del retail["refunds"], server.shares["finance"]
    assert host.sync().removed == ["shares/finance", "shares/finance/schemas/fx", RATES, REFUNDS]


def test_what_a_listing_leaves_out_stays_unless_asking_for_it_gives_a_404(host, server, retail):
    host.sync()
    del retail["refunds"]
    for listing in ("/shares", "/shares/sales/schemas", f"/{RETAIL}/tables"):
        host.http.on(listing, json={})
    server.failures[f"/{CUSTOMERS}/metadata"] = 403
    run = host.sync()
    assert (run.removed, list(run.unreadable)) == ([REFUNDS], [CUSTOMERS])
    assert "the server's listing leaves out sales.retail.orders, which it still has" in run.warnings


def test_only_a_table_with_a_new_version_or_no_id_is_read_again(host, retail):
    host.sync()
    retail["orders"].version += 1
    retail["orders"].columns.append(column("note", "string"))
    run = host.sync()
    assert tables(run) == {ORDERS, RATES}
    assert run.entries[ORDERS].columns[-1] == "note"
    assert {subject for subject, status in run.marks if status == Unchanged()} == {CUSTOMERS, REFUNDS}
    assert tables(host.sync()) == {RATES}


def test_a_table_made_anew_at_the_same_version_is_read_again(host, retail):
    host.sync()
    retail["refunds"] = SharedTable("another id", [column("reason", "string")])
    assert host.sync().entries[REFUNDS].columns == ["reason"]


def test_a_server_with_no_call_for_versions_is_read_in_full(host, server):
    host.sync()
    server.failures[f"/{ORDERS}/version"] = 404
    run = host.sync()
    assert (ORDERS in run.entries, run.unreadable) == (True, {})


def test_incremental_can_be_switched_off(host):
    host.options = {"incremental": False}
    assert host.sync().snapshot() == host.sync().snapshot()


def test_a_table_that_needs_an_unclaimed_feature_is_unreadable(host, retail):
    retail["orders"].reader_features = ("newFeature",)
    assert "the table needs newFeature" in host.sync().unreadable[ORDERS]
    host.options = {"reader_features": ["newfeature"]}
    assert host.sync().entries[ORDERS].aspects["table"]["reader_features"] == ["newFeature"]


@pytest.mark.parametrize(
    "failure",
    [
        {"status": 403},
        {"status": 404},
        {"status": 500},
        {"error": UnreachableError("reset")},
        {"body": "<html>"},
        {"body": ""},
        {"json": []},
        {"json": {"errorCode": "BUSY"}},
        {"json": {"items": {}}},
        {"json": {"items": [{"id": "nameless"}]}},
        {"json": {"items": [], "nextPageToken": "from+/2"}},
    ],
)
@pytest.mark.parametrize(
    ("path", "subject"),
    [
        ("/shares/finance/schemas", "shares/finance/*"),
        (f"/{RETAIL}/tables?pageToken=from%2B/2", f"{RETAIL}/*"),
        (f"/{ORDERS}/metadata", ORDERS),
    ],
)
def test_a_failure_is_never_read_as_absence(host, path, subject, failure):
    host.sync()
    before = host.catalog
    host.http.on(path, **failure)
    assert list(host.sync(full=True).unreadable) == [subject]
    assert host.catalog == before


@pytest.mark.parametrize(
    ("path", "status", "kind"), [("/shares", 503, RetryableError), (f"/{ORDERS}/metadata", 401, AuthError)]
)
def test_no_shares_or_no_login_fails_the_run(host, server, path, status, kind):
    server.failures[path] = status
    with pytest.raises(kind):
        host.sync()


def test_another_service_fails_the_check(host):
    host.http.on("/shares", json={"status": "ok"})
    with pytest.raises(Error, match="is not a Delta Sharing listing"):
        host.check()


@pytest.mark.parametrize(
    ("last_line", "why"),
    [
        ({"metaData": {"schemaString": '{"fields": [{"name": "a"}]}'}}, "its schema is malformed"),
        ({"endStreamAction": {"errorMessage": "out of memory"}}, "failed while answering: out of memory"),
        ({"protocol": {"minReaderVersion": 2}}, "needs version 2 of the sharing protocol"),
    ],
)
def test_bad_metadata_is_explained(host, last_line, why):
    lines = [{"protocol": {"minReaderVersion": 1}}, {"metaData": {"schemaString": '{"fields": []}'}}, last_line]
    host.http.on(f"/{ORDERS}/metadata", body="\n".join(map(json.dumps, lines)))
    assert why in host.sync().unreadable[ORDERS]


def test_a_type_that_nests_too_deep_keeps_its_column(host, retail):
    nested = "long"
    for _ in range(40):
        nested = struct(column("inner", nested))
    retail["refunds"].columns = [column("deep", nested, comment="Kept")]
    run = host.sync()
    (deep,) = run.entries[REFUNDS].aspects["schema"]["fields"]
    assert (deep["dataType"], deep["description"], "fields" in deep) == ("struct<…>", "Kept", False)
    assert "sales.retail.refunds.deep nests past 32 levels" in run.warnings[0]


def test_only_a_newline_ends_a_line_of_metadata(host, retail):
    retail["orders"].metadata["description"] = "One\u2028two"
    assert host.sync().entries[ORDERS].attributes["description"] == "One\u2028two"
