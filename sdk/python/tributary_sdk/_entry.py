"""Entries, and the links that they declare."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime

from ._address import Address
from ._aspects import Aspect, JsonAspect, Omitted
from ._id import Id
from ._status import Unchanged, Unreadable

Column = str | tuple[str, ...]


@dataclass
class Link:
    """A link from the entry that declares it. It shows once its target is in the catalog too."""

    type: str
    """The id of its link type."""
    target: Id | Address
    """The entry at its other end. By an address, it may be in any source, and exactly one entry must have it."""
    _: KW_ONLY
    column: Column = ()
    """The column at this end, as a name or the names down to a nested field; by default, the entry itself."""
    target_column: Column = ()
    """The column at the other end."""
    aspects: Sequence[Aspect | JsonAspect] = ()
    """Its aspects."""

    @staticmethod
    def depends_on(target: Id | Address) -> "Link":
        """The declaring entry is built from `target`."""
        return Link("depends-on", target)

    @staticmethod
    def foreign_key(
        target: Id | Address, columns: Mapping[str, str] | Iterable[tuple[str, str]], name: str = ""
    ) -> "Link":
        """A foreign key: pairs of a column here and the one in `target` that it refers to."""
        pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
        join = {
            "source": {"fields": [here for here, _ in pairs]},
            "target": {"fields": [there for _, there in pairs]},
            "type": "FOREIGN_KEY",
            "inferenceSource": "TABLE_CONSTRAINTS",
        } | ({"description": name} if name else {})
        return Link("schema-join", target, aspects=[JsonAspect("schema-join", {"joins": [join]})])


@dataclass
class Entry:
    """An entry of any type. It replaces all that the source said of it before, but for what is `Omitted`."""

    id: Id
    """Its id."""
    type: str
    """The id of its entry type."""
    _: KW_ONLY
    description: str | None = None
    """The source's comment."""
    aspects: list[Aspect | JsonAspect | Omitted] = field(default_factory=list)
    """Its aspects. One that is left out is gone."""
    column_aspects: dict[Column, list[Aspect | JsonAspect | Omitted]] = field(default_factory=dict)
    """Its columns' aspects, by a column's name or by the names down to a nested field."""
    links: Sequence[Link] | Unchanged | Unreadable = ()
    """All the links that it declares, or why the stored ones stay."""
    stable_id: str | None = None
    """An id that outlives a rename, so that curation can follow one. It is unique in the source."""
    fully_qualified_name: str | None = None
    """The name by which other systems know it. It is also one of its addresses."""
    addresses: Sequence[Address] | None = None
    """Its addresses, apart from its fully qualified name and its `Storage` location.

    An entry that stands for another system's table, as a dbt model does, gives that table's `Address.table` here.
    For a table, an empty list says that it can't be queried, so no SQL is written for it.
    """
    display_name: str | None = None
    """The name to show, if that is not the last in its id."""
    system: str | None = None
    """The kind of system, such as `postgresql`."""
    platform: str | None = None
    """What the system runs on."""
    resource: str | None = None
    """The source's own name for the resource."""
    labels: dict[str, str] = field(default_factory=dict)
    """Its labels."""
    created: datetime | None = None
    """When the source made it. A time with no zone is in UTC."""
    updated: datetime | None = None
    """When the source last changed its metadata."""


@dataclass
class Database(Entry):
    """A database."""

    type: str = field(default="database", init=False)


@dataclass
class Namespace(Entry):
    """A schema, or any other container of tables."""

    type: str = field(default="namespace", init=False)


@dataclass
class Table(Entry):
    """A table. It needs a `Schema` among its aspects, given or `Omitted`."""

    type: str = field(default="table", init=False)


@dataclass
class View(Entry):
    """A view. It needs a `Schema` among its aspects, given or `Omitted`."""

    type: str = field(default="view", init=False)
