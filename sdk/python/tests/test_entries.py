"""What entries, aspects and links become on their way to the host."""

from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from hosts import host_of
from tributary_sdk import (
    Contact,
    Contacts,
    Database,
    Entry,
    Field,
    Filtered,
    Gone,
    Id,
    JsonAspect,
    Key,
    Kind,
    Link,
    Namespace,
    NoAccess,
    Omitted,
    Partitioning,
    Properties,
    Schema,
    Scope,
    Statistics,
    Storage,
    Table,
    Unchanged,
    Unreadable,
    View,
    ViewDefinition,
)

SHOP = Id("databases", "shop")
ORDERS, RECENT = SHOP.child("tables", "orders"), SHOP.child("tables", "recent")


def report_everything(out):
    text = Field("", "text", Kind.STRING)
    tags = Field.array("tags", text)
    tags.required = True
    columns = [
        Field("id", "bigint", Kind.NUMBER, required=True, description="Its number", stable_id=1),
        Field("state", "state", Kind.STRING, default_value="'new'", enum_values=["new", "paid"]),
        tags,
        Field.map("lines", text, Field.struct("", [Field("count", "int", Kind.NUMBER)])),
    ]
    noon = datetime(2026, 3, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    out.entry(Database(SHOP, description="half a pair: \ud800", labels={"team": "sales"}, created=noon))
    out.entry(
        Table(
            ORDERS,
            stable_id="7",
            aspects=[
                Schema(columns, primary_key=Key(["id"], "pk"), unique_constraints=[Key(["state", "id"])]),
                Partitioning(strategy="hash", buckets=4, bucket_fields=["id"]),
                Statistics(row_count=0, data_update_time=noon),
                Storage("s3a://id:se/cret@bucket/t", "parquet"),
            ],
            column_aspects={("lines", "key"): [JsonAspect("properties", {"kind": "sku"})]},
            links=[Link.foreign_key(RECENT, {"id": "order_id"}, "fk"), Link("related", SHOP, column="id")],
        )
    )
    aspects = [
        Omitted(Schema, Unreadable(ValueError("no"))),
        Omitted("storage", Filtered()),
        ViewDefinition("select 1"),
    ]
    out.entry(View(RECENT, aspects=aspects, links=Unchanged()))
    out.mark(SHOP.child("tables", "old"), Gone())
    out.mark(Scope(SHOP, ["view"]), NoAccess("closed"))
    out.listed(SHOP, types=["table"])
    out.listed()


def test_everything_that_can_be_said():
    host_of(report_everything).sync().assert_snapshot(Path(__file__).parent / "snapshots/everything.txt")


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("s3.secret-access-key", "x", False),
        ("adls.sas-token.account", "x", False),
        ("fs.azure.account.key.lake", "x", False),
        ("db_pwd", "x", False),
        ("url", "jdbc:postgresql://db/shop?user=u&Password=x", False),
        ("path", "s3a://id:se/cret@bucket/t", False),
        ("path", "abfss://container@account.example.com/t", True),
        ("path", "hdfs://name:8020/user/a@b/t", True),
        ("write.format.default", "parquet", True),
        ("primary-key", "id", True),
    ],
)
def test_credentials_are_told_from_settings(name, value, kept):
    assert Properties(values={name: value}).to_json() == ({"values": {name: value}} if kept else {})


def test_contacts_are_owners_unless_they_say_otherwise():
    contacts = Contacts([Contact("Payments"), Contact(role="steward", id="data@example.com")])
    identities = [{"role": "owner", "name": "Payments"}, {"role": "steward", "id": "data@example.com"}]
    assert contacts.to_json() == {"identities": identities}


def test_a_long_setting_is_cut_short():
    assert Properties(values={"note": "é" * 5000}).to_json() == {"values": {"note": "é" * 4000}}


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (lambda out: out.entry(Entry("tables/t", "table")), "an entry's id must be Id, not str"),
        (lambda out: out.entry(Database(SHOP, stable_id=7)), "an entry's stable_id must be str, not int"),
        (lambda out: out.entry(Database(SHOP, labels={"size": 1})), "the label `size` must be str, not int"),
        (lambda out: out.entry(Database(SHOP, created=5)), "`created` must be datetime, not int"),
        (lambda out: out.entry(Database(SHOP, aspects=[{}])), "must be an Aspect or a JsonAspect, not dict"),
        (lambda out: out.entry(Table(SHOP, aspects=[Schema(["id"])])), "fields must be Field, not str"),
        (lambda out: out.entry(Table(SHOP, aspects=[Schema([], primary_key=Key("id"))])), "not one string"),
        (lambda out: out.entry(Table(SHOP, aspects=[Omitted(Schema, Gone())])), "is omitted as Unchanged"),
        (lambda out: out.mark(SHOP, Gone), r"such as Gone\(\)"),
        (lambda out: out.listed("databases/shop"), "a scope's parent must be Id, not str"),
        (lambda out: (yield Database(SHOP)), "no `yield` or `async`"),
    ],
)
def test_a_value_of_the_wrong_type_is_named(report, message):
    with pytest.raises(TypeError, match=message):
        host_of(report).sync()


@pytest.mark.parametrize(("description", "batch"), [("", 250), ("x" * 300_000, 4)])
def test_entries_go_in_batches_by_count_or_size(description, batch):
    received = []

    def sync(out):
        for number in range(batch + 1):
            out.entry(Namespace(Id("namespaces", str(number)), description=description))
            received.append(len(host.last_run.entries))

    host = host_of(sync)
    assert len(host.sync().entries) == batch + 1
    assert received[-3:] == [0, batch, batch]
