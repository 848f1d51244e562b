"""Ingest a source into a file with DataHub.

usage: datahub_ingest.py SOURCE_JSON OUTPUT

This calls the pipeline that `datahub ingest` does, without that command's online check for updates.
"""

import json
import sys

from datahub.ingestion.run.pipeline import Pipeline


def main(source: str, output: str) -> None:
    recipe = {"source": json.loads(source), "sink": {"type": "file", "config": {"filename": output}}}
    pipeline = Pipeline.create(recipe, report_to=None, no_progress=True)
    pipeline.run()
    pipeline.raise_from_status()


if __name__ == "__main__":
    main(*sys.argv[1:])
