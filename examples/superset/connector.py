"""Catalogs Apache Superset: its dashboards, charts and datasets, linked to the tables that they read."""

from collections.abc import Iterator

import entries
from api import Api
from assets import Chart, Dashboard, Dataset
from options import Options
from tributary_sdk import Connector, Emitter, http
from walk import Walk


class Superset(Connector):
    name = entries.SYSTEM
    version = "1.0.0"
    capabilities = ("http",)
    types = entries.TYPES
    options: Options

    def check(self) -> Iterator[str]:
        api = Api(self.options)
        counts = [f"{kind.TYPE}s: {api.count(kind.TYPE)}" for kind in (Dashboard, Chart, Dataset)]
        yield f"Superset at {http.service().host}"
        yield ", ".join(counts)
        if api.may_read_uris():
            yield "this login may read connections' URIs, so tables are found by their servers"
        else:
            yield "this login may not read connections' URIs, so tables are found through `describes`"

    def sync(self, out: Emitter) -> None:
        Walk(self.options, out).run()
