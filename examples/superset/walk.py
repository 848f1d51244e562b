"""One sync: listing Superset's assets, reading what their links need, and reporting them."""

from typing import TypeVar

import entries
from api import Api, Json
from assets import Chart, Dashboard, Dataset
from connections import Connection
from lineage import Lineage
from options import Options
from tributary_sdk import AuthError, DeniedError, Emitter, Error, Unreadable, filters, log, progress, state

Listed = TypeVar("Listed", Dashboard, Chart, Dataset)


class Walk:
    def __init__(self, options: Options, out: Emitter) -> None:
        self.options = options
        self.out = out
        self.api = Api(options)
        self.stored = state.children()

    def run(self) -> None:
        # Links need all the listings, so an error in any of them fails the run.
        dashboards = self.list_assets(Dashboard)
        charts = self.list_assets(Chart)
        datasets = self.list_assets(Dataset)
        if self.stored and not (dashboards or charts or datasets):
            # Superset answers a login that has lost its roles with empty lists, and not with an error.
            raise DeniedError("Superset shows this login no dashboard, chart or dataset at all; check its roles")
        lineage = Lineage(charts.values(), datasets, self.read_connections(datasets))

        for number, details in self.api.datasets(self.wanted(datasets), entries.DATASET_DETAILS):
            self.out.entry(entries.dataset(datasets[number], lineage.of_dataset(datasets[number]), details))
        for number in self.wanted(charts):
            self.out.entry(entries.chart(charts[number], lineage.of_chart(charts[number])))
        for number in self.wanted(dashboards):
            self.out.entry(entries.dashboard(dashboards[number], lineage.of_dashboard(dashboards[number])))
        self.out.listed()

    def list_assets(self, kind: type[Listed]) -> dict[int, Listed]:
        rows = self.api.rows(kind.TYPE, kind.COLUMNS)
        # Paging can skip an item, so one that the catalog holds is gone only if asking for it finds nothing.
        for number in map(kind.number_in, self.stored):
            if number is not None and number not in rows and (row := self.api.row(kind.TYPE, kind.COLUMNS, number)):
                rows[number] = row
        return {number: kind(rows[number]) for number in sorted(rows)}

    def wanted(self, assets: dict[int, Listed]) -> list[int]:
        numbers = [number for number, asset in assets.items() if filters.wanted(asset.id)]
        progress.expect(len(numbers))
        return numbers

    def read_connections(self, datasets: dict[int, Dataset]) -> dict[int, Connection | Unreadable]:
        """The connections that the datasets use."""
        rows = self.api.rows("database", Connection.COLUMNS)
        may_read_uris = self.api.may_read_uris()
        for name in sorted(set(self.options.by_name) - {row["database_name"] for row in rows.values()}):
            log.warning(f"`by_name` has `{name}`, which is not the name of a connection")
        connections: dict[int, Connection | Unreadable] = {}
        for number, name in {one.connection_number: one.connection_name for one in datasets.values()}.items():
            try:
                connections[number] = self.read_connection(rows.get(number), may_read_uris)
            except AuthError:
                raise
            except Error as error:
                connections[number] = Unreadable(f"the connection `{name}` can't be read: {error}")
        return connections

    def read_connection(self, row: Json | None, may_read_uri: bool) -> Connection:
        if row is None:
            raise DeniedError("Superset does not list it for this login")
        settings = self.api.connection(row["id"]) if may_read_uri else None
        if settings is not None and not settings.get("sqlalchemy_uri"):
            raise Error("Superset gave no URI for it")
        return Connection(row, settings, by_name=row["database_name"] in self.options.by_name)
