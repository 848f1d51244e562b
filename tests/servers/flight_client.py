"""Reads and pushes with pyarrow.flight.

usage: flight_client.py FLIGHT_URL API_URL ADMIN_TOKEN OUTSIDER_TOKEN CA_FILE
The daemon has the sample shop with published profiles, and `lake`, which is pushed to.
"""

import json
import multiprocessing
import ssl
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

import duckdb
import pyarrow as pa
from pyarrow import flight

FLIGHT, API, ADMIN, OUTSIDER, CA = sys.argv[1:]
L = "projects/local/locations/global"
DATABASE = {"entry": {"name": "databases/raw", "entryType": "database"}}
COMPLETE = {"complete": True}
LINES = pa.schema([("line", pa.string())])
client = flight.connect(FLIGHT, tls_root_certs=Path(CA).read_bytes())


def options(token):
    return flight.FlightCallOptions(headers=[(b"authorization", f"Bearer {token}".encode())])


def stream(ticket, token=ADMIN):
    return client.do_get(flight.Ticket(ticket if isinstance(ticket, str) else json.dumps(ticket)), options(token))


def rows(ticket, token=ADMIN):
    return stream(ticket, token).read_all().to_pylist()


def api(path):
    request = Request(f"{API}/v1/{path}", headers={"Authorization": f"Bearer {ADMIN}"})
    return json.load(urlopen(request, context=ssl.create_default_context(cafile=CA)))


@contextmanager
def fails(words):
    try:
        yield
    except pa.ArrowException as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"expected an error that says {words}")


def table(name, columns=1):
    fields = [
        {"name": f"c{n}", "dataType": "int", "metadataType": "NUMBER", "mode": "NULLABLE"} for n in range(columns)
    ]
    aspects = {"schema": {"data": {"fields": fields}}}
    return {"entry": {"name": f"databases/raw/tables/{name}", "entryType": "table", "aspects": aspects}}


def batch(lines):
    return pa.table([[json.dumps(line) for line in lines]], LINES)


def begin(source="lake", token=ADMIN, schema=LINES):
    return client.do_put(flight.FlightDescriptor.for_command(source), schema, options(token))


def push(data, **how):
    writer, reader = begin(schema=data.schema, **how)
    with writer:
        writer.write_table(data, max_chunksize=100)
        writer.done_writing()
        answer = reader.read()
    return json.loads(answer.to_pybytes())


def lake():
    return {row["table_name"].split(".")[-1] for row in rows({"flight": "columns", "source": "lake"})}


def reading():
    listed = {info.descriptor.path[0].decode(): info for info in client.list_flights(options=options(ADMIN))}
    assert list(listed) == ["entries", "columns", "aspects", "links", "changes", "lineage"]
    assert rows("lineage", OUTSIDER) == []
    del listed["lineage"]
    for name, info in listed.items():
        whole = client.do_get(info.endpoints[0].ticket, options(ADMIN)).read_all()
        whole.validate(full=True)
        assert whole.num_rows > 5 and whole.schema == info.schema and whole.to_pylist() == rows(name), name
        assert client.get_schema(info.descriptor, options(ADMIN)).schema == info.schema
        assert rows(name, OUTSIDER) == [], name
        assert 0 < len(rows({"flight": name, "query": "name=orders"})) < whole.num_rows, name
    entries = api(f"{L}/entryGroups/@shop/entries?pageSize=100")["entries"]
    assert {row["entry_name"] for row in rows({"flight": "entries", "group": "shop"})} == {it["name"] for it in entries}
    changes = api("changes?after=5&pageSize=1000")["changes"]
    assert [json.loads(row["event"]) for row in rows({"flight": "changes", "after": 5})] == changes

    columns = duckdb.from_arrow(stream("columns").read_all())
    personal = columns.filter("sensitivity IS NOT NULL").select("table_name, column_name, sensitivity").fetchall()
    assert ("shop.main.customers", "email", "EMAIL") in personal, personal

    for ticket, token, words in [
        ("colums", ADMIN, "`columns`"),
        ({"flight": "columns", "group": "shpo"}, ADMIN, "`shop`"),
        ({"flight": "columns", "group": "shop"}, OUTSIDER, "shop"),
        ({"flight": "columns", "qeury": "x"}, ADMIN, "`query`"),
        ({"flight": "changes", "after": 10**9}, ADMIN, "past the last change"),
        ("columns", "wrong", "token"),
    ]:
        with fails(words):
            rows(ticket, token)


def pushing():
    report = push(batch([DATABASE, *map(table, "abcde"), COMPLETE]))
    assert (report["status"], report["entries"]["created"], report["startedBy"]) == ("succeeded", 6, "admin"), report
    # As structs, which is what a data frame holds.
    assert push(pa.Table.from_pylist([table("f"), table("a")]))["entries"]["created"] == 1
    assert push(batch([DATABASE, *map(table, "abcdf"), COMPLETE]))["entries"]["removed"] == 1
    for data, how, words in [
        (batch([DATABASE, table("x"), {"entry": 7}, COMPLETE]), {}, "row 3"),
        (batch([table("x")]), {"token": OUTSIDER}, "sources.push"),
        (batch([table("x")]), {"source": "shop"}, "has a connector"),
        (pa.table({"name": ["x"]}), {}, "row 1"),
    ]:
        with fails(words):
            push(data, **how)
    assert lake() == set("abcdf")


def stall(sent):
    writer, _reader = begin()
    writer.write_table(batch([DATABASE, *map(table, "abcx"), COMPLETE]))
    # Its answer comes on the same connection, and so after the server has all of the above.
    rows("entries")
    sent.set()
    time.sleep(600)


def breaking():
    last = api(f"{L}/sources/lake")["lastRun"]["id"]
    context = multiprocessing.get_context("spawn")
    sent = context.Event()
    job = context.Process(target=stall, args=[sent])
    job.start()
    assert sent.wait(120)
    job.kill()
    for _ in range(1200):
        run = api(f"{L}/sources/lake")["lastRun"]
        if run["id"] > last and run["status"] != "running":
            break
        time.sleep(0.1)
    assert run["status"] == "failed" and "broke off" in run["error"], run
    # A job that raises closes its stream in good order, but has not said that it is complete.
    try:
        with begin()[0] as writer:
            writer.write_table(batch([DATABASE, table("a")]))
            raise ZeroDivisionError
    except ZeroDivisionError:
        assert lake() == set("abcdf")


def one_snapshot():
    push(batch([table(f"wide{n}", 500) for n in range(300)]))
    reader = stream({"flight": "columns", "source": "lake"})
    first = reader.read_chunk().data.num_rows
    emptied = batch([DATABASE, table("z"), COMPLETE])
    with fails("allowMassDelete"):
        push(emptied)
    push(emptied, source=json.dumps({"source": "lake", "allowMassDelete": True}))
    assert lake() == {"z"} and first < first + reader.read_all().num_rows == 150_005


if __name__ == "__main__":
    for step in [reading, pushing, breaking, one_snapshot]:
        step()
    print("every flight landed")
