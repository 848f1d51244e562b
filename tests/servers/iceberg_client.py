"""Fill SeaweedFS's Iceberg catalog, change it, or print what it holds.

usage: iceberg_client.py PORT seed TABLES COLUMNS | change | read | hotel | twins | drop_twins
"""

import json
import os
import sys

import hotel
import pyarrow as pa
from pyiceberg import types
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import NestedField as Field


def append(table, ids):
    table.append(pa.Table.from_pylist([{"id": n, "region": "eu"} for n in ids], schema=table.schema().as_arrow()))


def seed(catalog, tables, columns):
    for namespace in ("sales", "sales.eu", "bulk", "doomed"):
        catalog.create_namespace(namespace, {"owner": "data", "comment": f"{namespace} data"})
    schema = Schema(
        Field(1, "id", types.LongType(), required=True, doc="order id"),
        Field(2, "region", types.StringType()),
        Field(3, "total", types.DecimalType(9, 2), doc="Größe"),
        Field(4, "address", types.StructType(Field(7, "zip", types.IntegerType()))),
        Field(5, "tags", types.ListType(8, types.StringType(), element_required=False)),
        Field(6, "attrs", types.MapType(9, types.StringType(), 10, types.DoubleType(), value_required=False)),
        identifier_field_ids=[1],
    )
    spec = PartitionSpec(PartitionField(2, 1000, IdentityTransform(), "region"))
    for name in ("sales.orders", "sales.eu.returns", "doomed.lines"):
        append(catalog.create_table(name, schema, partition_spec=spec, properties={"comment": name}), range(4))
    kinds = (types.LongType(), types.StringType(), types.DoubleType())
    plain = Schema(*[Field(c + 1, f"c{c}", kinds[c % 3], doc=f"column {c}") for c in range(int(columns))])
    for n in range(int(tables)):
        catalog.create_table(f"bulk.t{n:05}", plain)


def change(catalog):
    catalog.create_table("sales.added", Schema(Field(1, "at", types.TimestamptzType())))
    append(catalog.load_table("sales.eu.returns"), range(4, 9))
    with catalog.load_table("sales.orders").update_schema() as update:
        update.add_column("note", types.StringType(), doc="added later")
        update.rename_column("total", "amount")
        update.rename_column("address.zip", "postcode")
        update.delete_column("tags")
    catalog.drop_table("bulk.t00007")
    catalog.drop_table("doomed.lines")
    catalog.drop_namespace("doomed")


def type_text(kind):
    if isinstance(kind, types.StructType):
        return "struct<" + ",".join(f"{field.name}:{type_text(field.field_type)}" for field in kind.fields) + ">"
    if isinstance(kind, types.ListType):
        return f"list<{type_text(kind.element_type)}>"
    if isinstance(kind, types.MapType):
        return f"map<{type_text(kind.key_type)},{type_text(kind.value_type)}>"
    return str(kind)


def describe(table):
    schema, snapshot = table.schema(), table.current_snapshot()
    return {
        "description": table.properties.get("comment"),
        "location": table.location(),
        "columns": [[field.name, type_text(field.field_type), field.doc] for field in schema.fields],
        "partitions": [schema.find_column_name(field.source_id) for field in table.spec().fields] or None,
        "key": [schema.find_column_name(number) for number in schema.identifier_field_ids] or None,
        "rows": snapshot and int(snapshot.summary["total-records"]),
    }


def read(catalog):
    entries = {}
    for namespace in catalog.list_namespaces():
        properties = catalog.load_namespace_properties(namespace)
        facts = {"description": "comment", "owner": "owner", "location": "location"}
        entries[".".join(namespace)] = {fact: properties.get(key) for fact, key in facts.items()}
        for name in catalog.list_tables(namespace):
            entries[".".join(name)] = describe(catalog.load_table(name))
    print(json.dumps({"entries": entries, "joins": []}))


def fill_hotel(catalog):
    catalog.create_namespace("hotel")
    hotel.create_guests(catalog, "hotel.guests")
    hotel.create_readings(catalog, "hotel.readings")
    visits = hotel.create_visits(catalog, "hotel.visits")
    print(json.dumps({"profile": hotel.profile(visits), "metadata": json.loads(visits.metadata.model_dump_json())}))


def create_twins(catalog):
    """Tables that the Hive Metastore will have too. Prints the UUID and the location of each."""
    catalog.create_namespace("twins")
    made = {}
    for name in ("by_uuid", "by_location", "namesake"):
        table = catalog.create_table(f"twins.{name}", Schema(Field(1, "id", types.LongType())))
        made[name] = {"uuid": str(table.metadata.table_uuid), "location": table.location()}
    print(json.dumps(made))


def drop_twins(catalog):
    for name in catalog.list_tables("twins"):
        catalog.drop_table(name)
    catalog.drop_namespace("twins")


if __name__ == "__main__":
    port, command, *arguments = sys.argv[1:]
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="testsecret")
    storage = {"endpoint": f"http://127.0.0.1:{int(port) + 1}", "region": "us-east-1"}
    storage |= {"access-key-id": "test", "secret-access-key": "testsecret"}
    settings = {f"s3.{key}": value for key, value in storage.items()}
    lake = RestCatalog("lake", uri=f"http://127.0.0.1:{port}", warehouse="s3://lake/", prefix="lake", **settings)
    commands = {"seed": seed, "change": change, "read": read, "hotel": fill_hotel}
    commands |= {"twins": create_twins, "drop_twins": drop_twins}
    commands[command](lake, *arguments)
