"""Addresses: the names by which other systems know an entry."""

import re
from dataclasses import dataclass
from uuid import UUID

from ._credentials import without_login
from ._id import dotted, fully_qualified_name
from ._values import integer, text

_SYSTEM = re.compile(r"[A-Za-z][A-Za-z0-9_+-]*")


@dataclass(frozen=True, order=True, init=False, repr=False, slots=True)
class Address:
    """A name by which other systems know an entry. A link can point to one, and so reach another source's entry.

    The catalog normalizes addresses: their default ports, their letter case, and other names of a system. So two
    that differ here may name one entry.
    """

    _text: str

    def __init__(self, written: str) -> None:
        """An address that is already written out, such as `postgresql://db:5432/shop.public.orders`."""
        checked = text(written, "an address")
        system, colon, rest = checked.partition(":")
        if not (colon and rest and _SYSTEM.fullmatch(system)):
            # The text is not quoted, as it may hold a password.
            raise ValueError("an address starts with a system and a colon, as `s3://lake/orders` and `table:orders` do")
        object.__setattr__(self, "_text", without_login(checked) if rest.startswith("//") else checked)

    @staticmethod
    def on_server(system: str, host: str, *names: str, port: int | None = None) -> "Address":
        """A table on a server. For SQLite, the host is the file's name.

        `Address.on_server("postgresql", "db", "shop", "public", "orders")` is `postgresql://db/shop.public.orders`.
        """
        server = text(host, "an address's host")
        if not server or "/" in server or "@" in server:
            raise ValueError("an address's host must be a name or an IP address, with no login and no path")
        if server.count(":") > 1 and not server.startswith("["):
            server = f"[{server}]"
        if port is not None:
            server += f":{integer(port, 'a port', 1, 65535)}"
        return Address(f"{_system(system)}://{server}/{dotted(_names(names))}")

    @staticmethod
    def fully_qualified(system: str, *names: str) -> "Address":
        """A name in Dataplex's form, such as `bigquery:project.dataset.table`."""
        return Address(fully_qualified_name(_system(system), *_names(names)))

    @staticmethod
    def location(url: str) -> "Address":
        """Where a table's files are, such as `s3://lake/orders`. A login in it is left out."""
        if ":/" not in text(url, "a location"):
            raise ValueError("a location must be a URL, such as `s3://lake/orders` or `file:///data/orders`")
        return Address(url)

    @staticmethod
    def uuid(value: UUID | str) -> "Address":
        """An Iceberg table's UUID."""
        return Address(f"uuid:{value if isinstance(value, UUID) else UUID(text(value, 'a UUID'))}")

    @staticmethod
    def table(*names: str) -> "Address":
        """A table's SQL name, for a connector that does not know the server. A connection's name may come first.

        The catalog looks for it only in the sources that this source's `describes` names.
        """
        return Address.fully_qualified("table", *names)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Address({self._text!r})"


def _system(system: str) -> str:
    if not _SYSTEM.fullmatch(text(system, "an address's system")):
        raise ValueError("an address's system must be a word such as `postgresql`")
    return system


def _names(names: tuple[str, ...]) -> list[str]:
    checked = [text(name, "a name in an address") for name in names]
    if not checked or not all(checked):
        raise ValueError("an address needs at least one name, and none may be empty")
    return checked
