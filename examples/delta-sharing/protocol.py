"""The requests of the Delta Sharing protocol, and reading its answers. A malformed answer is an `Error`."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, TypeVar

from tributary_sdk import Error, Id, UnsupportedError, http

T = TypeVar("T")

# An entry's id has the same collections as its URL.
COLLECTIONS = ("shares", "schemas", "tables")
_CAPABILITIES = "delta-sharing-capabilities"


@dataclass(frozen=True)
class Item:
    """A share, a schema or a table, as a listing has it."""

    name: str
    id: str | None
    share_id: str | None
    display_name: str | None
    comment: str | None
    properties: dict[str, str]
    location: str | None
    access_modes: list[str]

    @property
    def digest(self) -> str:
        """Tells one listing of it from another. A location may hold a login, so it is not kept as it is."""
        return hashlib.sha256(json.dumps(astuple(self), sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Page:
    items: list[Item]
    next_token: str | None


@dataclass(frozen=True)
class Metadata:
    """A table's metadata, from either response format."""

    id: str | None
    version: int | None
    description: str | None
    schema_string: str
    partition_columns: list[str]
    configuration: dict[str, str]
    location: str | None
    access_modes: list[str]
    size: int | None
    file_count: int | None
    created_milliseconds: int | None
    min_reader_version: int | None
    reader_features: list[str]


def depth(id: Id | None) -> int:
    return len(id.names) if id else 0


def is_table(id: Id) -> bool:
    return depth(id) == len(COLLECTIONS)


def list_children(parent: Id | None, page_size: int, token: str | None = None) -> http.Request:
    params = {"maxResults": page_size, "pageToken": token}
    return http.Request(f"{_path(parent)}/{COLLECTIONS[depth(parent)]}", params=params)


def query_version(table: Id) -> http.Request:
    return http.Request(f"{_path(table)}/version")


def query_metadata(table: Id, reader_features: Sequence[str]) -> http.Request:
    # A table with deletion vectors or column mapping comes only in the delta format; an old server has only the other.
    capabilities = "responseformat=delta,parquet"
    if reader_features:
        capabilities += f";readerfeatures={','.join(reader_features)}"
    return http.Request(f"{_path(table)}/metadata", headers={_CAPABILITIES: capabilities})


def read_page(response: http.Response) -> Page:
    page = response.raise_for_status().json()
    # An empty listing may be `{}`, so anything else with no `items` is some other service's answer, or an error.
    if not isinstance(page, dict) or ("items" not in page and page.keys() - {"nextPageToken"}):
        raise Error(f"the answer to {response.request.url} is not a Delta Sharing listing")
    items = [_item(item) for item in _optional(page, "items", list) or []]
    return Page(items, _optional(page, "nextPageToken", str) or None)


def read_version(response: http.Response) -> int | None:
    version = response.raise_for_status().headers.get("delta-table-version", "")
    return int(version) if version.isdecimal() else None


def read_metadata(response: http.Response) -> Metadata:
    version = read_version(response)
    actions = _actions(response)
    if failure := _optional(_optional(actions, "endStreamAction", dict) or {}, "errorMessage", str):
        raise Error(f"the server failed while answering: {failure}")
    protocol, shared = _required(actions, "protocol", dict), _required(actions, "metaData", dict)
    # The delta format wraps the Delta log's own actions, and keeps what sharing adds beside them.
    delta_protocol = _optional(protocol, "deltaProtocol", dict)
    if delta_protocol is None and _required(protocol, "minReaderVersion", int) > 1:
        raise UnsupportedError(f"it needs version {protocol['minReaderVersion']} of the sharing protocol")
    table = _optional(shared, "deltaMetadata", dict) or shared
    return Metadata(
        id=_optional(table, "id", str),
        version=version,
        description=_optional(table, "description", str),
        schema_string=_required(table, "schemaString", str),
        partition_columns=_strings(table, "partitionColumns"),
        configuration=_settings(table, "configuration"),
        location=_optional(shared, "location", str),
        access_modes=_strings(shared, "accessModes"),
        size=_optional(shared, "size", int),
        file_count=_optional(shared, "numFiles", int),
        created_milliseconds=_optional(table, "createdTime", int),
        min_reader_version=_optional(delta_protocol or protocol, "minReaderVersion", int),
        reader_features=_strings(delta_protocol or {}, "readerFeatures"),
    )


def _path(id: Id | None) -> str:
    return "".join(f"/{kind}/{http.quote(name)}" for kind, name in zip(COLLECTIONS, id.names if id else ()))


def _actions(response: http.Response) -> dict[str, Any]:
    actions: dict[str, Any] = {}
    # Not `str.splitlines`, which also splits at characters that JSON lets a string hold.
    for number, line in enumerate(response.body.split(b"\n"), 1):
        try:
            action = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError) as error:
            raise Error(f"line {number} of its metadata is not JSON: {error}") from None
        if not isinstance(action, dict):
            raise Error(f"line {number} of its metadata is not an object")
        actions |= action
    return actions


def _item(item: object) -> Item:
    if not isinstance(item, dict):
        raise Error("an item of the server's listing is not an object")
    return Item(
        name=_required(item, "name", str),
        id=_optional(item, "id", str),
        share_id=_optional(item, "shareId", str),
        display_name=_optional(item, "displayName", str),
        comment=_optional(item, "comment", str),
        properties=_settings(item, "properties"),
        location=_optional(item, "location", str),
        access_modes=_strings(item, "accessModes"),
    )


def _optional(parent: dict[str, Any], key: str, kind: type[T]) -> T | None:
    value = parent.get(key)
    if value is None or isinstance(value, kind):
        return value
    raise Error(f"`{key}` in the server's answer is of the wrong type")


def _required(parent: dict[str, Any], key: str, kind: type[T]) -> T:
    value = _optional(parent, key, kind)
    if not value:
        raise Error(f"the server's answer has no `{key}`")
    return value


def _strings(parent: dict[str, Any], key: str) -> list[str]:
    return [str(item) for item in _optional(parent, key, list) or []]


def _settings(parent: dict[str, Any], key: str) -> dict[str, str]:
    settings = _optional(parent, key, dict) or {}
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in settings.items()}
