"""Ingest a local PostgreSQL database into a file with DataHub, and print how many tables it read.

usage: datahub_ingest.py PORT DATABASE OUTPUT

This calls the pipeline that `datahub ingest` does, without that command's online check for updates.
"""

import sys

from datahub.ingestion.run.pipeline import Pipeline


def main(port: str, database: str, output: str) -> None:
    login = {"username": "postgres", "password": "test"}
    source = {"host_port": f"127.0.0.1:{port}", "database": database, **login}
    recipe = {
        "source": {"type": "postgres", "config": source},
        "sink": {"type": "file", "config": {"filename": output}},
    }
    pipeline = Pipeline.create(recipe, report_to=None, no_progress=True)
    pipeline.run()
    pipeline.raise_from_status()
    print(pipeline.source.get_report().tables_scanned)


if __name__ == "__main__":
    main(*sys.argv[1:])
