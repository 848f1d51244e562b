"""The system aspects that a connector writes."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Any

from ._aspects import Aspect, plain
from ._credentials import is_credential, without_login
from ._field import Field, field_json
from ._values import expect, texts

_SETTING_CHARACTERS = 4000


def _given(**members: object) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value not in (None, "", [], {})}


@dataclass
class Key:
    """A primary or unique key."""

    fields: Sequence[str]
    """Its columns, in order."""
    name: str | None = None
    """Its name, if it has one."""


def _key_json(key: Key) -> dict[str, Any]:
    return _given(fields=texts(expect(key, Key, "a key").fields, "a key's fields"), name=key.name)


@dataclass
class Schema(Aspect, id="schema"):
    """The columns and keys of a table or a view."""

    fields: Sequence[Field]
    """The columns, in order."""
    _: KW_ONLY
    primary_key: Key | None = None
    """The primary key."""
    unique_constraints: Sequence[Key] = ()
    """The other unique keys."""

    def to_json(self) -> Any:
        """Its data, in the catalog's form."""
        return {"fields": [field_json(column) for column in self.fields]} | _given(
            primaryKey=self.primary_key and _key_json(self.primary_key),
            uniqueConstraints=[_key_json(key) for key in self.unique_constraints],
        )


@dataclass
class ViewDefinition(Aspect, id="view-definition"):
    """A view's query."""

    sql: str
    """The SQL, as the source gives it."""
    dialect: str | None = None
    """Its dialect, such as `postgresql`."""


@dataclass(kw_only=True)
class Partitioning(Aspect, id="partitioning"):
    """How a table is split, bucketed and sorted."""

    strategy: str | None = None
    """The source's word for the method, such as `range`."""
    fields: Sequence[str] = ()
    """The columns that are partition keys."""
    expression: str | None = None
    """The whole rule, as the source writes it."""
    buckets: int | None = None
    """How many buckets its rows are hashed into."""
    bucket_fields: Sequence[str] = ()
    """The columns that are hashed."""
    sort_order: Sequence[str] = ()
    """Its sort keys, such as `day(at) desc`."""

    def to_json(self) -> Any:
        """Its data, in the catalog's form."""
        return _given(
            strategy=self.strategy,
            fields=texts(self.fields, "the partition fields"),
            expression=self.expression,
            buckets=self.buckets,
            bucketFields=texts(self.bucket_fields, "bucket_fields"),
            sortOrder=texts(self.sort_order, "sort_order"),
        )


@dataclass(kw_only=True)
class Properties(Aspect, id="properties"):
    """What the source calls an object, who owns it, and its settings."""

    kind: str | None = None
    """The source's word for it, such as `materialized view`."""
    owner: str | None = None
    """Its owner in the source."""
    values: Mapping[str, str] = field(default_factory=dict)
    """Its settings. Any that looks like a credential is left out, and a long one is cut short."""

    def to_json(self) -> Any:
        """Its data, in the catalog's form."""
        harmless = {
            name: value[:_SETTING_CHARACTERS]
            for name, value in sorted(self.values.items())
            if not is_credential(name, expect(value, str, f"the property `{name}`")) and "\0" not in name
        }
        return _given(kind=self.kind, owner=self.owner, values=harmless)


@dataclass(kw_only=True)
class Statistics(Aspect, id="statistics"):
    """The source's own estimates. Their drift raises no change event."""

    row_count: int | None = None
    """Rows."""
    size_bytes: int | None = None
    """Bytes of data."""
    partition_count: int | None = None
    """Partitions."""
    file_count: int | None = None
    """Data files."""
    data_update_time: datetime | None = None
    """When the data last changed. A time with no zone is in UTC."""

    def to_json(self) -> Any:
        """Its data, in the catalog's form."""
        return _given(
            rowCount=self.row_count,
            sizeBytes=self.size_bytes,
            partitionCount=self.partition_count,
            fileCount=self.file_count,
            dataUpdateTime=plain(self.data_update_time),
        )


@dataclass
class Storage(Aspect, id="storage"):
    """Where the data is kept."""

    location: str | None = None
    """Its location, such as `s3://bucket/table`. A login in it is left out."""
    format: str | None = None
    """Its file or row format."""
    service: str | None = None
    """The service or engine that keeps it; by default, the location's scheme."""

    def to_json(self) -> Any:
        """Its data, in the catalog's form."""
        location = self.location or ""
        scheme = location.partition(":/")[0] if ":/" in location else None
        return _given(service=self.service or scheme, resourceName=without_login(location), format=self.format)


@dataclass
class Contact:
    """A person or a team to ask about an entry."""

    name: str | None = None
    """What they are called."""
    _: KW_ONLY
    role: str = "owner"
    """What they are to the entry, such as `owner` or `steward`."""
    id: str | None = None
    """How to reach them, such as an email address."""


@dataclass
class Contacts(Aspect, id="contacts"):
    """Who to ask. Readers see these together with the contacts that people add."""

    identities: Sequence[Contact]
    """The people and teams."""

    def to_json(self) -> Any:
        """Its data, in the catalog's form."""
        contacts = (expect(contact, Contact, "a contact") for contact in self.identities)
        return {"identities": [_given(role=one.role, name=one.name, id=one.id) for one in contacts]}
