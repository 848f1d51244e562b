"""Entry ids and fully qualified names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ._values import expect, text

_COLLECTION = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


@dataclass(frozen=True, order=True, init=False, repr=False, slots=True)
class Id:
    """An entry's id in its source: pairs of a collection and a name, which may hold any text.

    `Id("databases", "shop").child("tables", "orders")` prints as `databases/shop/tables/orders`.
    """

    _text: str

    def __init__(self, collection: str, name: str) -> None:
        if not _COLLECTION.fullmatch(expect(collection, str, "an id's collection")):
            raise ValueError(f"an id's collection must be a word such as `tables`, not {collection!r}")
        object.__setattr__(self, "_text", collection + "/" + _encode(text(name, "a name in an id")))

    @staticmethod
    def parse(encoded: str) -> "Id":
        """Reads an id as `str` prints it."""
        segments = encoded.split("/")
        pairs = (Id(collection, _decode(name)) for collection, name in zip(segments[::2], segments[1::2]))
        if not encoded or "/".join(map(str, pairs)) != encoded:
            raise ValueError(f"{encoded!r} is not an id such as databases/shop/tables/orders")
        return _of(encoded)

    def child(self, collection: str, name: str) -> "Id":
        """The id of an entry within this one."""
        return _of(f"{self}/{Id(collection, name)}")

    @property
    def parent(self) -> "Id | None":
        """The enclosing entry's id, or `None` at the top of the source."""
        parts = self._text.rsplit("/", 2)
        return _of(parts[0]) if len(parts) == 3 else None

    @property
    def name(self) -> str:
        """The entry's own plain name."""
        return _decode(self._text.rpartition("/")[2])

    @property
    def names(self) -> tuple[str, ...]:
        """The plain names down to the entry, its own last."""
        return tuple(map(_decode, self._text.split("/")[1::2]))

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Id.parse({self._text!r})"


def fully_qualified_name(prefix: str, *segments: str) -> str:
    """A name in Dataplex's form, such as ``postgresql:`db.example.com`.shop.public.orders``."""
    return f"{prefix}:{dotted(segments)}" if segments else prefix


def dotted(names: Iterable[str]) -> str:
    """Joins names with dots, and puts backticks around those that need them."""
    return ".".join(name if re.fullmatch(r"[^.:`\s]+", name) else f"`{name.replace('`', '``')}`" for name in names)


def optional_id(id: Id | None, what: str) -> Id | None:
    return None if id is None else expect(id, Id, what)


def _of(encoded: str) -> Id:
    id = object.__new__(Id)
    object.__setattr__(id, "_text", encoded)
    return id


def _encode(name: str) -> str:
    if name in (".", ".."):
        return name.replace(".", "%2E")
    return name.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")


def _decode(name: str) -> str:
    return name.replace("%2E", ".").replace("%00", "\0").replace("%2F", "/").replace("%25", "%")
