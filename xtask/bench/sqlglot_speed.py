"""Time sqlglot's column lineage of the statements that sql_corpus.sql gives on standard input.

It prints the same JSON with only the statements that sqlglot could follow, and with its `rate`:
how many of those it follows in a second. Start-up and building its schema are left out.
"""

import json
import logging
import sys
import time

import sqlglot
from sqlglot.lineage import lineage
from sqlglot.schema import MappingSchema


def main() -> None:
    logging.disable()
    corpus = json.load(sys.stdin)
    tables: dict[str, dict[str, dict[str, str]]] = {}
    for table in corpus["tables"]:
        namespace, name = table["path"]
        tables.setdefault(namespace, {})[name] = dict.fromkeys(table["columns"], "unknown")
    schema = MappingSchema(dict(tables), dialect="postgres")
    followed, seconds = [], 0.0
    for sql in corpus["statements"]:
        began = time.perf_counter()
        try:
            lineage(None, sql, schema=schema, dialect="postgres", db="pg_catalog", trim_selects=False)
        except sqlglot.errors.SqlglotError:
            continue
        seconds += time.perf_counter() - began
        followed.append(sql)
    result = {"statements": followed, "rate": len(followed) / seconds, "version": sqlglot.__version__}
    json.dump(corpus | result, sys.stdout)


if __name__ == "__main__":
    main()
