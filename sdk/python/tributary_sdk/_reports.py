"""Entries and marks as the host takes them: checked, and safe from later changes to what they were made of."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._address import Address
from ._aspects import Aspect, JsonAspect, Omitted, type_id
from ._entry import Column, Entry, Link
from ._id import Id, optional_id
from ._status import Filtered, NoAccess, Scope, Status, Unchanged, Unreadable
from ._values import expect, json_text, optional_text, text, texts, to_microseconds

_TEXTS = ("stable_id", "fully_qualified_name", "display_name", "description", "system", "platform", "resource")


@dataclass(frozen=True)
class AspectReport:
    type: str
    column: list[str]
    data: str | Unchanged | Unreadable | Filtered


@dataclass(frozen=True)
class LinkReport:
    type: str
    column: list[str]
    target: Id | Address
    target_column: list[str]
    aspects: list[tuple[str, str]]


@dataclass(frozen=True)
class EntryReport:
    id: Id
    type: str
    texts: dict[str, str]
    labels: list[tuple[str, str]]
    created: int | None
    updated: int | None
    aspects: list[AspectReport]
    links: list[LinkReport] | Unchanged | Unreadable

    def size(self) -> int:
        """Roughly how many bytes it holds."""
        data = sum(len(aspect.data) for aspect in self.aspects if isinstance(aspect.data, str))
        return len(self.texts["description"]) + data + (500 * len(self.links) if isinstance(self.links, list) else 0)


@dataclass(frozen=True)
class Mark:
    subject: Id | Scope
    status: Status


def entry_report(entry: Entry) -> EntryReport:
    expect(entry, Entry, "what is reported")
    placed = [((), entry.aspects), *entry.column_aspects.items()]
    if entry.addresses is not None:
        placed.append(((), [_addresses(entry.addresses)]))
    links = entry.links
    return EntryReport(
        id=expect(entry.id, Id, "an entry's id"),
        type=text(entry.type, "an entry's type"),
        texts={name: optional_text(getattr(entry, name), f"an entry's {name}") for name in _TEXTS},
        labels=[(text(key, "a label's key"), text(value, f"the label `{key}`")) for key, value in entry.labels.items()],
        created=to_microseconds(entry.created, "an entry's `created`"),
        updated=to_microseconds(entry.updated, "an entry's `updated`"),
        aspects=[_aspect(aspect, column) for column, aspects in placed for aspect in aspects],
        links=links if isinstance(links, Unchanged | Unreadable) else [_link(link) for link in links],
    )


def mark(subject: Id | Scope, status: Status) -> Mark:
    if not isinstance(status, Status):
        raise TypeError(f'a status must be one such as Gone() or Unreadable("why"), not {status!r}')
    if isinstance(subject, Scope):
        parent = optional_id(subject.parent, "a scope's parent")
        return Mark(Scope(parent, tuple(texts(subject.types, "a scope's types"))), status)
    return Mark(expect(subject, Id, "what is marked"), status)


def reason(status: Unreadable | NoAccess) -> str:
    return text(str(status.why), "a reason")


def _path(column: Column) -> list[str]:
    return texts([column] if isinstance(column, str) else column, "a column's names")


def _addresses(addresses: Sequence[Address]) -> JsonAspect:
    if isinstance(addresses, Address | str):
        raise TypeError("an entry's addresses must be a list, not one address")
    names = (str(expect(address, Address, "each of an entry's addresses")) for address in addresses)
    return JsonAspect("addresses", {"names": list(dict.fromkeys(names))})


def _target(target: Id | Address) -> Id | Address:
    if not isinstance(target, Id | Address):
        raise TypeError(f"a link's target must be Id or Address, not {type(target).__name__}")
    return target


def _data(aspect: Aspect | JsonAspect) -> tuple[str, str]:
    if not isinstance(aspect, Aspect | JsonAspect):
        raise TypeError(f"an aspect must be an Aspect or a JsonAspect, not {type(aspect).__name__}")
    return text(aspect.aspect_type, "an aspect's type"), json_text(aspect.to_json(), "an aspect")


def _aspect(aspect: Aspect | JsonAspect | Omitted, column: Column) -> AspectReport:
    if not isinstance(aspect, Omitted):
        aspect_type, data = _data(aspect)
        return AspectReport(aspect_type, _path(column), data)
    if not isinstance(aspect.why, Unchanged | Unreadable | Filtered):
        raise TypeError(f'an aspect is omitted as Unchanged(), Unreadable("why") or Filtered(), not {aspect.why!r}')
    return AspectReport(text(type_id(aspect.aspect), "an aspect's type"), _path(column), aspect.why)


def _link(link: Link) -> LinkReport:
    return LinkReport(
        type=text(expect(link, Link, "a link").type, "a link's type"),
        column=_path(link.column),
        target=_target(link.target),
        target_column=_path(link.target_column),
        aspects=[_data(aspect) for aspect in link.aspects],
    )
