"""What each dashboard, chart and dataset depends on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from assets import Chart, Dashboard, Dataset
from connections import Connection
from queries import TableName, UnknownTablesError, tables_read
from tributary_sdk import Address, Id, Link, Unreadable, log

Tables = set[Address] | Unreadable
Links = list[Link] | Unreadable


class Lineage:
    """Each asset links to the assets that it is made of, and also straight to the tables that those read."""

    def __init__(
        self,
        charts: Iterable[Chart],
        datasets: Mapping[int, Dataset],
        connections: Mapping[int, Connection | Unreadable],
    ) -> None:
        self.datasets = datasets
        self.connections = connections
        self.charts_of: defaultdict[int, list[Chart]] = defaultdict(list)
        for chart in charts:
            for dashboard in chart.dashboards:
                self.charts_of[dashboard].append(chart)
        self.known_tables: dict[int, Tables] = {}

    def of_dataset(self, dataset: Dataset) -> Links:
        return self._links([], [dataset])

    def of_chart(self, chart: Chart) -> Links:
        datasets = self._datasets_of([chart])
        return self._links([dataset.id for dataset in datasets], datasets)

    def of_dashboard(self, dashboard: Dashboard) -> Links:
        charts = self.charts_of[dashboard.number]
        return self._links([chart.id for chart in charts], self._datasets_of(charts))

    def _datasets_of(self, charts: list[Chart]) -> list[Dataset]:
        # A chart outlives its dataset.
        numbers = {chart.dataset for chart in charts if chart.dataset is not None}
        return [self.datasets[number] for number in sorted(numbers) if number in self.datasets]

    def _links(self, parts: list[Id], datasets: list[Dataset]) -> Links:
        addresses: set[Address] = set()
        for dataset in datasets:
            if dataset.number not in self.known_tables:
                self.known_tables[dataset.number] = self._tables(dataset)
            tables = self.known_tables[dataset.number]
            if isinstance(tables, Unreadable):
                return tables
            addresses |= tables
        targets: list[Id | Address] = [*sorted(parts), *sorted(addresses)]
        return [Link.depends_on(target) for target in targets]

    def _tables(self, dataset: Dataset) -> Tables:
        connection = self.connections[dataset.connection_number]
        if isinstance(connection, Unreadable):
            return connection
        try:
            if dataset.sql:
                names = tables_read(dataset.sql, connection.system.dialect)
            else:
                names = {TableName(None, None, dataset.title)}
            return {connection.address(name, dataset.catalog, dataset.schema) for name in names}
        except UnknownTablesError as why:
            log.warning(f"{dataset.id} is linked to no table: {why}")
            return set()
