"""Make the table `orders` in a new namespace of SeaweedFS's Iceberg catalog, or rename a nested column of it.

usage: fill_lake.py PORT NAMESPACE create | rename
"""

import os
import sys

import pyarrow as pa
from pyiceberg.catalog.rest import RestCatalog

port, namespace, command = sys.argv[1:]
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="testsecret")
storage = {"s3.endpoint": f"http://127.0.0.1:{int(port) + 1}", "s3.region": "us-east-1"}
lake = RestCatalog("lake", uri=f"http://127.0.0.1:{port}", warehouse="s3://lake/", prefix="lake", **storage)

if command == "create":
    orders = pa.Table.from_pylist(
        [
            {
                "id": n,
                "status": ["open", "paid"][n % 2],
                "rate": 0.00001 * (1 + n % 40),
                "delivery": {"note": f"Leave it at door {n}", "floor": n % 5},
            }
            for n in range(1, 401)
        ]
    )
    lake.create_namespace(namespace)
    lake.create_table(f"{namespace}.orders", orders.schema).append(orders)
else:
    with lake.load_table(f"{namespace}.orders").update_schema() as update:
        update.rename_column("delivery.note", "remark")
