"""Fill a Hive Metastore, change it, or print what it holds.

usage: hive_client.py PORT seed TABLES COLUMNS | change | read | hotel FOLDER | twins JSON | drop_twins
"""

import base64
import json
import sys
from pathlib import Path

import hotel
from pyarrow.fs import LocalFileSystem
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO
from pymetastore.hive_metastore import ThriftHiveMetastore
from pymetastore.hive_metastore import ttypes as hive
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport import TSocket, TTransport

PARQUET = "org.apache.hadoop.hive.ql.io.parquet."


def table(database, name, columns, partitions=(), kind="MANAGED_TABLE", buckets=(), **more):
    storage = hive.StorageDescriptor(
        cols=[hive.FieldSchema(*column) for column in columns],
        inputFormat=PARQUET + "MapredParquetInputFormat",
        outputFormat=PARQUET + "MapredParquetOutputFormat",
        compressed=False,
        numBuckets=8 if buckets else -1,
        bucketCols=list(buckets),
        sortCols=[],
        parameters={},
        serdeInfo=hive.SerDeInfo(serializationLib=PARQUET + "serde.ParquetHiveSerDe", parameters={}),
    )
    parameters = {"comment": f"the {name} table", **more.pop("parameters", {})}
    keys = [hive.FieldSchema(*key) for key in partitions]
    return hive.Table(
        name, database, "etl", sd=storage, partitionKeys=keys, tableType=kind, parameters=parameters, **more
    )


def create(client, new, primary=(), foreign=()):
    """`foreign` holds the database and table referred to, and then pairs of columns."""
    here = (new.dbName, new.tableName)
    flags = (False, False, True)
    keys = [hive.SQLPrimaryKey(*here, column, n, f"pk_{here[1]}", *flags) for n, column in enumerate(primary, 1)]
    references = [
        hive.SQLForeignKey(*foreign[:2], key, *here, column, n, 0, 0, f"fk_{here[1]}", f"pk_{foreign[1]}", *flags)
        for n, (column, key) in enumerate(foreign[2:], 1)
    ]
    client.create_table_with_constraints(new, keys, references, None, None, None, None)


def seed(client, tables, columns):
    for name in ("sales", "bulk", "doomed"):
        client.create_database(hive.Database(name, f"{name} data", parameters={"team": "data"}, ownerName="etl"))
    nested = [
        ("address", "struct<street:string,geo:struct<lat:double,lon:double>>", "Größe"),
        ("attrs", "map<varchar(3),array<struct<p:decimal(9,2),u:uniontype<int,char(2)>>>>"),
    ]
    create(client, table("sales", "customers", [("id", "bigint", "customer id"), *nested]), ["id"])
    order = [("id", "bigint"), ("shop", "int"), ("customer_id", "bigint")]
    orders = table("sales", "orders", order, [("dt", "string", "day")], buckets=["id"])
    create(client, orders, ["shop", "id"], ["sales", "customers", ("customer_id", "id")])
    lines = table("doomed", "lines", [("order_id", "bigint"), ("shop", "int")])
    create(client, lines, foreign=["sales", "orders", ("shop", "shop"), ("order_id", "id")])
    external = {"EXTERNAL": "TRUE", "numRows": "12", "DO_NOT_UPDATE_STATS": "true"}
    create(client, table("sales", "events", [("body", "binary")], kind="EXTERNAL_TABLE", parameters=external))
    sql = {"viewOriginalText": "select id from orders", "viewExpandedText": "select `id` from `sales`.`orders`"}
    create(client, table("sales", "order_ids", [("id", "bigint")], kind="VIRTUAL_VIEW", **sql))
    storage = client.get_table("sales", "orders").sd
    storage.location = None
    client.add_partitions([hive.Partition([f"day{n}"], "sales", "orders", sd=storage, parameters={}) for n in range(5)])
    kinds = ("bigint", "string", "double")
    for n in range(int(tables)):
        client.create_table(
            table("bulk", f"t{n:05}", [(f"c{c}", kinds[c % 3], f"column {c}") for c in range(int(columns))])
        )


def change(client):
    create(
        client, table("sales", "added", [("customer", "bigint")]), foreign=["sales", "customers", ("customer", "id")]
    )
    events = client.get_table("sales", "events")
    events.sd.cols.append(hive.FieldSchema("tags", "array<string>", "added later"))
    events.parameters["comment"] = "changed"
    client.alter_table("sales", "events", events)
    client.drop_table("bulk", "t00007", True)
    client.drop_table("doomed", "lines", True)
    client.drop_database("doomed", True, False)


def describe(client, found):
    here = (found.dbName, found.tableName)
    keys = sorted(client.get_primary_keys(hive.PrimaryKeysRequest(*here)).primaryKeys, key=lambda key: key.key_seq)
    rows = int(found.parameters.get("numRows", -1))
    return {
        "description": found.parameters.get("comment"),
        "owner": found.owner,
        "location": found.sd.location,
        "columns": [[column.name, column.type, column.comment] for column in found.sd.cols + found.partitionKeys],
        "partitions": [key.name for key in found.partitionKeys] or None,
        "key": [key.column_name for key in keys] or None,
        "rows": rows if rows >= 0 else None,
        "sql": found.viewExpandedText,
    }


def joins(client, database, name):
    parts = client.get_foreign_keys(hive.ForeignKeysRequest(None, None, database, name)).foreignKeys
    for key in {part.fk_name for part in parts}:
        pairs = sorted((part for part in parts if part.fk_name == key), key=lambda part: part.key_seq)
        here, there = (",".join(getattr(pair, side) for pair in pairs) for side in ("fkcolumn_name", "pkcolumn_name"))
        yield f"{database}.{name}({here}) -> {pairs[0].pktable_db}.{pairs[0].pktable_name}({there})"


def read(client):
    entries, links = {}, []
    for name in client.get_all_databases():
        database = client.get_database(name)
        entries[name] = {
            "description": database.description,
            "owner": database.ownerName,
            "location": database.locationUri,
        }
        for found in client.get_table_objects_by_name(name, client.get_all_tables(name)):
            entries[f"{name}.{found.tableName}"] = describe(client, found)
            links += joins(client, name, found.tableName)
    print(json.dumps({"entries": entries, "joins": sorted(links)}))


class FolderIO(PyArrowFileIO):
    """Keeps what is written to gs:// in a folder."""

    def new_input(self, location):
        path = Path(location.replace("gs:/", self.properties["folder"]).removeprefix("file://"))
        path.parent.mkdir(parents=True, exist_ok=True)
        return PyArrowFile(location, str(path), LocalFileSystem())

    new_output = new_input


def statistics(name, columns, partition=None):
    about = hive.ColumnStatisticsDesc(partition is None, "hotel", name, partition)
    each = [hive.ColumnStatisticsObj(column, kind, hive.ColumnStatisticsData(**data)) for column, kind, data in columns]
    return hive.ColumnStatistics(about, each)


def create_trino_views(client):
    columns = [{"name": "tags", "type": "array(varchar)", "comment": "The tags"}]
    definition = {"originalSql": "SELECT 1", "columns": columns, "comment": "Live guests"}
    encoded = base64.b64encode(json.dumps(definition).encode()).decode()
    for name, marker in (("by_trino", "Presto View"), ("kept_by_trino", "Presto Materialized View")):
        texts = {"viewOriginalText": f"/* {marker}: {encoded} */", "viewExpandedText": f"/* {marker} */"}
        parameters = {"comment": marker, "presto_view": "true"}
        columns = [("dummy", "string")]
        client.create_table(table("hotel", name, columns, kind="VIRTUAL_VIEW", parameters=parameters, **texts))


def fill_hotel(client, folder):
    """Tables with fresh and stale statistics, Trino's views, and two Iceberg tables. Prints the profile of those."""
    client.create_database(hive.Database("hotel", parameters={}))
    least, most = (hive.Decimal(unscaled=n.to_bytes(3, signed=True), scale=2) for n in (-250, 123456))
    guests = [
        ("id", "bigint", {"longStats": hive.LongColumnStatsData(1, 200, 0, 200)}),
        ("city", "string", {"stringStats": hive.StringColumnStatsData(12, 6.5, 50, 10)}),
        ("balance", "decimal(9,2)", {"decimalStats": hive.DecimalColumnStatsData(least, most, 0, 90)}),
        ("since", "date", {"dateStats": hive.DateColumnStatsData(hive.Date(1), hive.Date(10), 0, 10)}),
        ("phone", "bigint", {"longStats": hive.LongColumnStatsData(2125550100, 2125550199, 0, 99)}),
    ]
    counted = {"numRows": "200", "DO_NOT_UPDATE_STATS": "true"}
    client.create_table(table("hotel", "guests", [column[:2] for column in guests], parameters=counted))
    client.update_table_column_statistics(statistics("guests", guests))
    client.create_table(table("hotel", "visits", [("guest_id", "bigint")], [("dt", "string")]))
    storage = client.get_table("hotel", "visits").sd
    storage.location = None
    for day, last in (("mon", 90), ("tue", 150)):
        client.add_partition(hive.Partition([day], "hotel", "visits", sd=storage, parameters=counted))
        ids = [("guest_id", "bigint", {"longStats": hive.LongColumnStatsData(1, last, 20, 50)})]
        client.update_partition_column_statistics(statistics("visits", ids, f"dt={day}"))

    # As LOAD DATA leaves a table: its files are counted, and its other statistics are from before.
    client.create_table(table("hotel", "loaded", [guests[0][:2]]))
    client.update_table_column_statistics(statistics("loaded", guests[:1]))
    loaded = client.get_table("hotel", "loaded")
    loaded.parameters = {"numRows": "0", "numFiles": "1", "totalSize": "5000000", "DO_NOT_UPDATE_STATS": "true"}
    client.alter_table("hotel", "loaded", loaded)
    create_trino_views(client)

    files = InMemoryCatalog("files", folder=folder, **{"py-io-impl": "__main__.FolderIO"})
    files.create_namespace("hotel")
    kinds = {"long": "bigint", "timestamptz": "timestamp", "list<string>": "array<string>"}
    for name, location in (("on_disk", f"file://{folder}/local"), ("on_gcs", "gs://bucket/visits")):
        made = hotel.create_visits(files, f"hotel.{name}", location=location)
        types = ((field.name, str(field.field_type).replace(" ", "")) for field in made.schema().fields)
        columns = [(column, kinds.get(kind, kind)) for column, kind in types]
        parameters = {"table_type": "ICEBERG", "metadata_location": made.metadata_location}
        client.create_table(table("hotel", name, columns, parameters=parameters))
    print(json.dumps(hotel.profile(made)))


def create_twins(client, made):
    """Namesakes of the Iceberg catalog's tables. One has its table's UUID, one its location, and one neither."""
    made = json.loads(made)
    client.create_database(hive.Database("twins", parameters={}))
    for name, own, location in (
        ("by_uuid", {"uuid": made["by_uuid"]["uuid"]}, "s3a://lake/before-a-move"),
        ("by_location", {}, made["by_location"]["location"].replace("s3:", "s3a:")),
        ("namesake", {"uuid": "00000000-0000-4000-8000-000000000000"}, "s3a://lake/elsewhere"),
    ):
        parameters = {"table_type": "ICEBERG", "EXTERNAL": "TRUE", **own}
        twin = table("twins", name, [("id", "bigint")], kind="EXTERNAL_TABLE", parameters=parameters)
        twin.sd.location = location
        client.create_table(twin)


def drop_twins(client):
    for name in client.get_all_tables("twins"):
        client.drop_table("twins", name, False)
    client.drop_database("twins", False, False)


if __name__ == "__main__":
    port, command, *arguments = sys.argv[1:]
    transport = TTransport.TBufferedTransport(TSocket.TSocket("127.0.0.1", int(port)))
    transport.open()
    commands = {"seed": seed, "change": change, "read": read, "hotel": fill_hotel}
    commands |= {"twins": create_twins, "drop_twins": drop_twins}
    commands[command](ThriftHiveMetastore.Client(TBinaryProtocolAccelerated(transport)), *arguments)
