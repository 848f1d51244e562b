"""The connector's types, and the entries for a dashboard, a chart and a dataset."""

from dataclasses import dataclass
from typing import Annotated

from api import Json
from assets import Asset, Chart, Dashboard, Dataset, setting
from lineage import Links
from tributary_sdk import (
    Aspect,
    Contact,
    Contacts,
    Entry,
    EntryType,
    Error,
    Field,
    JsonAspect,
    Kind,
    Omitted,
    Properties,
    Schema,
    Unreadable,
    ViewDefinition,
    fully_qualified_name,
    http,
)

SYSTEM = "superset"
DATASET_DETAILS = (
    *(f"columns.{name}" for name in ("id", "uuid", "column_name", "verbose_name", "description", "expression")),
    *(f"columns.{name}" for name in ("type", "type_generic", "extra")),
    *(f"metrics.{name}" for name in ("metric_name", "verbose_name", "description", "expression", "extra")),
)
# By Superset's `GenericDataType`.
_KINDS = {0: Kind.NUMBER, 1: Kind.STRING, 2: Kind.DATETIME, 3: Kind.BOOLEAN}


@dataclass
class Certification(Aspect, id="certification", restricted=True):
    """Who vouches for it in Superset."""

    certified_by: Annotated[str | None, "The person or the team."]
    details: Annotated[str | None, "What they vouch for."]


@dataclass
class Metric:
    name: Annotated[str, "The name by which charts refer to it."]
    expression: Annotated[str | None, "Its SQL."]
    label: Annotated[str | None, "The name that charts show."]
    description: Annotated[str | None, "What it measures."]
    certified_by: Annotated[str | None, "Who vouches for it."]


@dataclass
class Metrics(Aspect, id="metrics", restricted=True):
    """The aggregates that a dataset defines for its charts."""

    metrics: list[Metric]


TYPES = (
    Certification,
    Metrics,
    EntryType(Dashboard.TYPE, description="A page of charts."),
    EntryType(Chart.TYPE, description="A visualization of a dataset."),
    # It has columns, but not the role of a table, as no SQL can be run on it.
    EntryType(Dataset.TYPE, description="A table or a query, with the columns and metrics that charts can use."),
)


def dashboard(asset: Dashboard, links: Links) -> Entry:
    return _entry(asset, links, "dashboard", {"status": "published" if asset.is_published else "draft"})


def chart(asset: Chart, links: Links) -> Entry:
    return _entry(asset, links, "chart", {"visualization": asset.visualization})


def dataset(asset: Dataset, links: Links, details: Json | Error) -> Entry:
    kind = "virtual dataset" if asset.sql else "physical dataset"
    place = {"connection": asset.connection_name, "catalog": asset.catalog, "schema": asset.schema}
    entry = _entry(asset, links, kind, place | {"warning": asset.warning})
    if asset.sql:
        entry.aspects.append(ViewDefinition(asset.sql))
    if isinstance(details, Error):
        entry.aspects += [Omitted(Schema, Unreadable(details)), Omitted(Metrics, Unreadable(details))]
        return entry
    entry.aspects.append(Schema(_fields(details["columns"])))
    if details["metrics"]:
        entry.aspects.append(Metrics(sorted(map(_metric, details["metrics"]), key=lambda metric: metric.name)))
    return entry


def _entry(asset: Asset, links: Links, kind: str, settings: dict[str, str | None]) -> Entry:
    service = http.service()
    url = service.url + asset.PAGE.format(asset.number)
    entry = Entry(
        asset.id,
        asset.TYPE,
        # The UUID is the better id, as an export and an import keep it.
        stable_id=f"{asset.TYPE}/{asset.uuid or asset.number}",
        display_name=asset.title,
        description=asset.description,
        system=SYSTEM,
        fully_qualified_name=fully_qualified_name(SYSTEM, service.host, asset.TYPE, str(asset.number)),
        resource=url,
        labels=dict.fromkeys(asset.tags, "true"),
        updated=asset.changed,
        links=links,
        aspects=[
            Properties(kind=kind, values={name: value for name, value in settings.items() if value}),
            JsonAspect("overview", {"links": [{"title": "Open in Superset", "url": url}]}),
        ],
    )
    if asset.owners:
        entry.aspects.append(Contacts([Contact(owner.name, id=owner.email) for owner in asset.owners]))
    if asset.certified_by or asset.certification_details:
        entry.aspects.append(Certification(asset.certified_by or None, asset.certification_details or None))
    return entry


def _fields(columns: list[Json]) -> list[Field]:
    """The columns in the order in which they were added. Superset gives them in any order, and may repeat a name."""
    fields: dict[str, Field] = {}
    for column in sorted(columns, key=lambda column: column["id"]):
        fields.setdefault(column["column_name"], _field(column))
    return list(fields.values())


def _field(column: Json) -> Field:
    annotations = {
        "label": column.get("verbose_name"),
        "expression": column.get("expression"),
        "certifiedBy": setting(column.get("extra"), "certification", "certified_by"),
    }
    return Field(
        column["column_name"],
        column.get("type") or "unknown",
        _KINDS.get(column.get("type_generic", -1), Kind.OTHER),
        description=column.get("description"),
        stable_id=column.get("uuid") or column["id"],
        annotations={name: value for name, value in annotations.items() if value},
    )


def _metric(row: Json) -> Metric:
    return Metric(
        name=row["metric_name"],
        expression=row.get("expression") or None,
        label=row.get("verbose_name") or None,
        description=row.get("description") or None,
        certified_by=setting(row.get("extra"), "certification", "certified_by"),
    )
