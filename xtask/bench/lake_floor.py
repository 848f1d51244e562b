"""Print the seconds that it takes to fetch a lake's tables, and do nothing with them.

usage: lake_floor.py hive|iceberg PORT
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import quote

from pymetastore.hive_metastore import ThriftHiveMetastore
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport import TSocket, TTransport

BATCH = 300
THREADS = 4


def hive(port: int) -> None:
    """Every table in batches over one connection, without its keys."""
    transport = TTransport.TBufferedTransport(TSocket.TSocket("127.0.0.1", port), 1 << 16)
    transport.open()
    client = ThriftHiveMetastore.Client(TBinaryProtocolAccelerated(transport))
    for database in client.get_all_databases():
        names = client.get_all_tables(database)
        for start in range(0, len(names), BATCH):
            client.get_table_objects_by_name(database, names[start : start + BATCH])


def iceberg(port: int) -> None:
    """Every table of the large namespace, four at a time, unparsed."""

    def fetch(paths: list[str]) -> bytes:
        connection, body = HTTPConnection("127.0.0.1", port), b""
        for path in paths:
            connection.request("GET", f"/v1/lake/namespaces/bulk/tables{path}")
            reply = connection.getresponse()
            body = reply.read()
            if reply.status != 200:
                raise RuntimeError(f"{path} gave status {reply.status}")
        return body

    page = {"next-page-token": ""}
    paths: list[str] = []
    while not paths or page.get("next-page-token"):
        listed = json.loads(fetch([f"?pageToken={quote(page['next-page-token'], safe='')}"]))
        paths += [f"/{table['name']}" for table in listed["identifiers"]]
        page = listed
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(fetch, [paths[start::THREADS] for start in range(THREADS)]))


if __name__ == "__main__":
    began = time.perf_counter()
    {"hive": hive, "iceberg": iceberg}[sys.argv[1]](int(sys.argv[2]))
    print(time.perf_counter() - began)
