"""A small Iceberg namespace with data, and the profile that pyiceberg's own scan of it gives."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

VISITS = pa.schema(
    [
        ("guest_id", pa.int64()),
        ("room_type", pa.string()),
        ("total", pa.decimal128(9, 2)),
        ("stars", pa.float64()),
        ("at", pa.timestamp("us", "UTC")),
        ("paid", pa.bool_()),
        ("extras", pa.list_(pa.string())),
    ]
)


def visit(n):
    return {
        "guest_id": n * n % 50 + 1,
        "room_type": ("single", "double", "suite é/1")[n % 7 % 3],
        "total": None if n % 5 == 0 else Decimal(n * 37 % 1000 - 20) / 4,
        "stars": n % 9 / 2,
        "at": datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(hours=n),
        "paid": n % 3 == 0,
        "extras": None if n % 4 else ["spa"],
    }


def create_visits(catalog, name, **more):
    """Several partitions and snapshots, rows that were deleted, and a schema that has changed since."""
    table = catalog.create_table(name, VISITS, **more)
    with table.update_spec() as spec:
        spec.add_identity("room_type")
    for start in (0, 300):
        table.append(pa.Table.from_pylist([visit(n) for n in range(start, start + 300)], VISITS))
    table.delete("guest_id == 2")
    with table.update_schema() as schema:
        schema.rename_column("total", "charge")
        schema.union_by_name(pa.schema([("note", pa.string())]))
    return table


def create_guests(catalog, name):
    guests = pa.Table.from_pylist([{"id": n, "contact": f"guest{n}@example.org"} for n in range(1, 51)])
    catalog.create_table(name, guests.schema).append(guests)


def create_readings(catalog, name):
    """One large file, and ten small ones."""
    statuses = ["bulk"] * 900 + [f"late {n % 10}" for n in range(100)]
    readings = pa.Table.from_pydict({"status": statuses})
    table = catalog.create_table(name, readings.schema)
    with table.update_spec() as spec:
        spec.add_identity("status")
    table.append(readings)


def column_profile(values):
    figures = {"nullness": values.null_count / len(values)}
    kind, present = values.type, values.drop_null()
    if pa.types.is_nested(kind) or not len(present):
        return figures
    figures["uniqueness"] = pc.count_distinct(present).as_py() / len(values)
    if pa.types.is_timestamp(kind):
        ends = pc.min_max(present).as_py().items()
        figures["datetime"] = {end: time.strftime("%Y-%m-%dT%H:%M:%SZ") for end, time in ends}
    elif pa.types.is_string(kind) or pa.types.is_large_string(kind):
        lengths = pc.utf8_length(present)
        figures["string"] = {"length": {**pc.min_max(lengths).as_py(), "avg": pc.mean(lengths).as_py()}}
        counts = sorted(pc.value_counts(present).to_pylist(), key=lambda one: (-one["counts"], one["values"]))
        figures["topN"] = [{"value": one["values"], "count": one["counts"]} for one in counts]
    elif not pa.types.is_boolean(kind):
        numbers = present.cast(pa.float64())
        figures["numeric"] = {
            **pc.min_max(numbers).as_py(),
            "avg": pc.mean(numbers).as_py(),
            "stdDev": pc.stddev(numbers, ddof=1).as_py(),
            "quartiles": pc.quantile(numbers, [0.25, 0.5, 0.75]).to_pylist(),
        }
    return figures


def profile(table):
    rows = table.scan().to_arrow()
    return {
        "sourceDataInfo": {"scope": "ALL", "scannedRows": len(rows)},
        "fields": {name: column_profile(rows[name]) for name in rows.column_names},
    }
