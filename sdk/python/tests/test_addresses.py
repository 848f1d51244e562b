"""Addresses, on entries and as the targets of links."""

from uuid import UUID

import pytest
from hosts import host_of
from tributary_sdk import Address, Entry, Id, Link, Omitted, Unchanged

MODEL = Id("models", "orders")
TABLE_UUID = "9c12d441-03fe-4693-9a96-a0705ddf69c1"


@pytest.mark.parametrize(
    ("address", "written"),
    [
        (
            Address.on_server("postgresql", "db.internal", "shop", "public", "t"),
            "postgresql://db.internal/shop.public.t",
        ),
        (Address.on_server("mysql", "h", "shop", "a.b`c", port=3307), "mysql://h:3307/shop.`a.b``c`"),
        (Address.on_server("mysql", "h", "shop", "me@home", port=3307), "mysql://h:3307/shop.me@home"),
        (Address.on_server("mysql", "h", "a:b", "me@home"), "mysql://h/`a:b`.me@home"),
        (Address.on_server("hive", "::1", "sales", "orders", port=9083), "hive://[::1]:9083/sales.orders"),
        (Address.on_server("hive", "[::1]", "sales", "me@home"), "hive://[::1]/sales.me@home"),
        (Address.on_server("sqlite", "shop.db", "main", "orders"), "sqlite://shop.db/main.orders"),
        (Address.fully_qualified("bigquery", "acme", "sales", "orders"), "bigquery:acme.sales.orders"),
        (Address.location("s3a://id:se/cret@lake/orders"), "s3a://lake/orders"),
        (Address.location("abfss://lake@acme.example.com/orders"), "abfss://lake@acme.example.com/orders"),
        (Address.uuid(TABLE_UUID.upper()), f"uuid:{TABLE_UUID}"),
        (Address.uuid(UUID(TABLE_UUID)), f"uuid:{TABLE_UUID}"),
        (Address.table("My connection", "public", "a/b"), "table:`My connection`.public.a/b"),
        (Address("postgresql://reader:secret@db/shop.public.orders"), "postgresql://db/shop.public.orders"),
    ],
)
def test_each_form(address, written):
    assert str(address) == written


@pytest.mark.parametrize(
    "make",
    [
        lambda: Address("tables/a:secret"),
        lambda: Address("table:"),
        lambda: Address.table(),
        lambda: Address.table("public", ""),
        lambda: Address.on_server("postgresql", "", "orders"),
        lambda: Address.on_server("postgresql", "reader:secret@db", "orders"),
        lambda: Address.on_server("postgresql", "db", "orders", port=0),
        lambda: Address.on_server("postgresql://", "db", "orders"),
        lambda: Address.location("/data/secret"),
        lambda: Address.uuid("orders"),
    ],
)
def test_a_malformed_address_is_refused_and_not_quoted(make):
    with pytest.raises(ValueError) as refusal:
        make()
    assert "secret" not in str(refusal.value)


def reported(**parts):
    return host_of(lambda out: out.entry(Entry(MODEL, "model", **parts))).sync().entries[str(MODEL)]


def test_an_entry_gives_each_address_once():
    table = Address.table("shop", "orders")
    entry = reported(addresses=[table, Address.uuid(TABLE_UUID), table])
    assert entry.addresses == ["table:shop.orders", f"uuid:{TABLE_UUID}"]


def test_an_empty_list_of_addresses_is_reported_and_no_list_is_not():
    assert reported(addresses=[]).aspects == {"addresses": {"names": []}}
    assert reported().aspects == {}


def test_omitted_addresses_stay():
    entry = Entry(MODEL, "model", addresses=[Address.table("orders")])
    host = host_of(lambda out: out.entry(entry))
    host.sync()
    entry = Entry(MODEL, "model", aspects=[Omitted("addresses", Unchanged())])
    host.sync()
    assert host.catalog[str(MODEL)].addresses == ["table:orders"]


def test_a_link_names_its_target_by_id_or_by_address():
    links = [Link.depends_on(Id("models", "a:b")), Link.depends_on(Address.table("a")), Link("related", Address("x:y"))]
    assert reported(links=links).depends_on == ["models/a:b", "table:a"]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"addresses": ["table:orders"]}, "addresses must be Address, not str"),
        ({"addresses": Address.table("orders")}, "must be a list"),
        ({"links": [Link.depends_on("table:orders")]}, "must be Id or Address, not str"),
    ],
)
def test_text_is_not_taken_for_an_address(parts, message):
    with pytest.raises(TypeError, match=message):
        reported(**parts)
