"""What a connector did in one run, as data and as text."""

import difflib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._id import Id
from .._reports import EntryReport, Mark, reason
from .._status import Gone, NoAccess, Scope, Status, Unreadable
from .._values import from_microseconds, rfc3339


@dataclass(frozen=True)
class Reported:
    """An entry as the host received it."""

    type: str
    """Its entry type."""
    attributes: dict[str, Any]
    """Whichever it has of `description`, `stable_id`, `system`, `labels`, `created` and the rest, as JSON."""
    aspects: dict[str, Any]
    """Each aspect's data as JSON, or the status of an omitted one, by `TYPE` or by `TYPE@column.nested`."""
    links: list[dict[str, Any]] | Status
    """Each link's `type`, `target` and whichever it has of `column`, `target_column` and `aspects`; or a status.

    A target is an id or an address, as text. The fake host does not look for the entry that has an address.
    """

    @property
    def addresses(self) -> list[str]:
        """The addresses that it gave in `Entry.addresses`, as text."""
        given = self.aspects.get("addresses")
        return list(given["names"]) if isinstance(given, dict) else []

    @property
    def depends_on(self) -> list[str]:
        """The targets of its `depends-on` links, ids and addresses alike, as text."""
        links = self.links if isinstance(self.links, list) else []
        return [link["target"] for link in links if link["type"] == "depends-on"]

    @property
    def columns(self) -> list[str]:
        """The names of its schema's top-level fields."""
        return [column["name"] for column in self.aspects["schema"]["fields"]]


@dataclass
class Run:
    """What a connector did in one run. Ids are text, and a scope is its parent's id and `/*`, or `*` for the top."""

    entries: dict[str, Reported] = field(default_factory=dict)
    """The entries that it reported, whether or not the filters let them into the catalog."""
    marks: list[tuple[str, Status]] = field(default_factory=list)
    """What it said of entries and scopes, in order. A complete listing is a scope that is `Gone`."""
    removed: list[str] = field(default_factory=list)
    """The entries that went from the catalog because of it. The fake has no guard against mass deletion."""
    log: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of `debug`, `info` or `warning`, and a line."""
    expected: int = 0
    """How many entries it told `progress` to expect."""

    @property
    def unreadable(self) -> dict[str, str]:
        """Why each entry or scope that it marked `Unreadable` or `NoAccess` was so."""
        return {subject: reason(status) for subject, status in self.marks if isinstance(status, Unreadable | NoAccess)}

    @property
    def warnings(self) -> list[str]:
        """The lines that go into the run's report."""
        return [line for level, line in self.log if level == "warning"]

    def snapshot(self) -> str:
        """Its entries and marks as text, which does not depend on the order in which they came."""
        lines = [line for id, entry in sorted(self.entries.items()) for line in _entry_lines(id, entry)]
        lines += sorted(_mark_line(subject, status) for subject, status in self.marks)
        return "".join(f"{line}\n" for line in lines)

    def assert_snapshot(self, path: str | Path) -> None:
        """Fails, showing the difference, unless the file holds its snapshot. `UPDATE_SNAPSHOTS=1` writes the file."""
        __tracebackhide__ = True
        file, snapshot = Path(path), self.snapshot()
        if os.environ.get("UPDATE_SNAPSHOTS") == "1":
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(snapshot, encoding="utf-8", newline="\n")
        if not file.exists():
            raise AssertionError(f"{file} does not exist; run with UPDATE_SNAPSHOTS=1 to write it")
        kept = file.read_text(encoding="utf-8")
        if kept != snapshot:
            difference = difflib.unified_diff(kept.splitlines(True), snapshot.splitlines(True), str(file), "this run")
            raise AssertionError(f"{''.join(difference)}If this is right, run with UPDATE_SNAPSHOTS=1")


def reported(entry: EntryReport) -> Reported:
    times = {"created": entry.created, "updated": entry.updated}
    attributes = _given(**entry.texts, labels=dict(entry.labels))
    attributes |= {name: rfc3339(from_microseconds(time)) for name, time in times.items() if time is not None}
    aspects = {
        aspect.type + (f"@{'.'.join(aspect.column)}" if aspect.column else ""): (
            json.loads(aspect.data) if isinstance(aspect.data, str) else aspect.data
        )
        for aspect in entry.aspects
    }
    if not isinstance(entry.links, list):
        return Reported(entry.type, attributes, aspects, entry.links)
    links = [
        _given(
            type=link.type,
            target=str(link.target),
            column=link.column,
            target_column=link.target_column,
            aspects={aspect_type: json.loads(data) for aspect_type, data in link.aspects},
        )
        for link in entry.links
    ]
    return Reported(entry.type, attributes, aspects, links)


def subject_text(mark: Mark) -> str:
    subject: Id | Scope = mark.subject
    if isinstance(subject, Id):
        return str(subject)
    types = f" ({', '.join(subject.types)})" if subject.types else ""
    return f"{subject.parent}/*{types}" if subject.parent else f"*{types}"


def _given(**parts: object) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part}


def _text(value: object) -> str:
    if isinstance(value, Unreadable | NoAccess):
        return f"{'unreadable' if isinstance(value, Unreadable) else 'no access'}: {_text(reason(value))}"
    if isinstance(value, Status):
        return type(value).__name__.lower()
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _mark_line(subject: str, status: Status) -> str:
    # A scope has an odd number of segments, and an id an even one.
    is_listing = isinstance(status, Gone) and subject.count("/") % 2 == 0
    return f"mark {subject}: {'listed' if is_listing else _text(status)}"


def _entry_lines(id: str, entry: Reported) -> Iterator[str]:
    yield f"{entry.type} {id}"
    yield from (f"  {name}: {_text(value)}" for name, value in sorted(entry.attributes.items()))
    for key, data in sorted(entry.aspects.items()):
        if key == "schema" and isinstance(data, dict):
            keys = {name: part for name, part in data.items() if name != "fields"}
            yield "  aspect schema:" + (f" {_text(keys)}" if keys else "")
            yield from _field_lines(data.get("fields", []), "    ")
        else:
            yield f"  aspect {key}: {_text(data)}"
    if isinstance(entry.links, list):
        yield from sorted(f"  link {_text(link)}" for link in entry.links)
    else:
        yield f"  links: {_text(entry.links)}"


def _field_lines(fields: list[dict[str, Any]], indent: str) -> Iterator[str]:
    for column in fields:
        rest = dict(column)
        words = [str(rest.pop(key)) for key in ("name", "dataType", "metadataType", "mode") if key in rest]
        nested = rest.pop("fields", [])
        yield indent + " ".join([*words, _text(rest)] if rest else words)
        yield from _field_lines(nested, f"{indent}  ")
