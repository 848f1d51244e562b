"""Dashboards, charts and datasets, read from the rows of Superset's listings."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from api import Json
from tributary_sdk import Id

# Superset also makes tags of its own, for an item's type, its owners and who has starred it.
_CUSTOM_TAG = 1
_SLUG_CHARACTERS = 80
# Superset ignores a column that a resource, or its version of one, does not have.
_SHARED_COLUMNS = (
    *("id", "uuid", "description", "changed_on_utc", "certified_by", "certification_details"),
    *("owners.first_name", "owners.last_name", "owners.email"),
    *("tags.name", "tags.type"),
)


@dataclass(frozen=True, order=True)
class Owner:
    name: str
    email: str


class Asset:
    """What dashboards, charts and datasets have in common."""

    TYPE: ClassVar[str]
    """Its entry type, which is also the name of its resource in the API."""
    COLUMNS: ClassVar[tuple[str, ...]]
    """What to ask a listing for."""
    PAGE: ClassVar[str]
    """The path of its page in Superset, with `{}` for its number."""

    def __init__(self, row: Json, title: str | None) -> None:
        self.number: int = row["id"]
        self.uuid: str | None = row.get("uuid")
        self.title = title or ""
        self.id = Id(f"{self.TYPE}s", _name(self.title, self.number))
        self.description: str | None = row.get("description")
        self.changed = datetime.fromisoformat(row["changed_on_utc"]) if row.get("changed_on_utc") else None
        self.certified_by: str | None = row.get("certified_by")
        self.certification_details: str | None = row.get("certification_details")
        self.owners = sorted(_owner(owner) for owner in row.get("owners") or [])
        self.tags: list[str] = sorted(tag["name"] for tag in row.get("tags") or [] if tag["type"] == _CUSTOM_TAG)

    @classmethod
    def number_in(cls, id: Id) -> int | None:
        """The number that an id ends in, if it is the id of an asset of this kind."""
        match = re.fullmatch(rf"{cls.TYPE}s/(?:.*-)?([0-9]+)", str(id))
        return int(match[1]) if match else None


class Dashboard(Asset):
    TYPE = "dashboard"
    COLUMNS = (*_SHARED_COLUMNS, "dashboard_title", "published")
    PAGE = "/superset/dashboard/{}/"

    def __init__(self, row: Json) -> None:
        super().__init__(row, row["dashboard_title"])
        self.is_published = bool(row.get("published"))


class Chart(Asset):
    TYPE = "chart"
    COLUMNS = (*_SHARED_COLUMNS, "slice_name", "viz_type", "datasource_id", "datasource_type", "dashboards.id")
    PAGE = "/explore/?slice_id={}"

    def __init__(self, row: Json) -> None:
        super().__init__(row, row["slice_name"])
        self.visualization: str | None = row.get("viz_type")
        # A chart may instead be of a query in SQL Lab, and those are numbered separately.
        self.dataset: int | None = row["datasource_id"] if row["datasource_type"] == "table" else None
        self.dashboards: list[int] = [dashboard["id"] for dashboard in row["dashboards"]]


class Dataset(Asset):
    TYPE = "dataset"
    COLUMNS = (
        *_SHARED_COLUMNS,
        "table_name",
        "catalog",
        "schema",
        "sql",
        "extra",
        "database.id",
        "database.database_name",
    )
    PAGE = "/explore/?datasource_type=table&datasource_id={}"

    def __init__(self, row: Json) -> None:
        super().__init__(row, row["table_name"])
        self.connection_number: int = row["database"]["id"]
        self.connection_name: str = row["database"]["database_name"]
        self.catalog: str | None = row.get("catalog") or None
        self.schema: str | None = row["schema"] or None
        self.sql: str | None = row["sql"] or None
        self.certified_by = setting(row.get("extra"), "certification", "certified_by")
        self.certification_details = setting(row.get("extra"), "certification", "details")
        self.warning = setting(row.get("extra"), "warning_markdown")


def in_extra(extra: str | None, *keys: str) -> Any:
    """A value nested in an `extra`, which is JSON that people edit. Gives `None` if it is absent or malformed."""
    try:
        value = json.loads(extra or "{}")
    except ValueError:
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def setting(extra: str | None, *keys: str) -> str | None:
    """The text at this place in an `extra`, if there is any."""
    value = in_extra(extra, *keys)
    return value if isinstance(value, str) and value else None


def _name(title: str, number: int) -> str:
    """Such as `monthly-revenue-12`. The number keeps it apart from others of its title, and from the table."""
    slug = "-".join(re.findall(r"\w+", title.lower()))[:_SLUG_CHARACTERS].rstrip("-")
    return f"{slug}-{number}" if slug else str(number)


def _owner(row: Json) -> Owner:
    name = " ".join(filter(None, [row.get("first_name"), row.get("last_name")]))
    return Owner(name, row.get("email") or "")
