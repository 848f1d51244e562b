"""Superset's connections to databases, and the addresses of the tables behind them."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import PureWindowsPath
from urllib.parse import parse_qsl, unquote, urlsplit

from api import Json
from assets import in_extra
from queries import TableName, UnknownTablesError
from systems import system_of
from tributary_sdk import Address, http

# The login is matched only to be skipped.
_URI = re.compile(
    r"[\w+]+://(?:[^:/]*(?::[^@]*)?@)?(?P<server>[^/?]*)(?:/(?P<path>[^?]*))?(?:\?(?P<query>.*))?", re.DOTALL
)
# With one of these settings, a driver may connect to something other than what the rest of the URI names.
_OVERRIDING_HOST = {"host", "hostaddr", "port", "unix_socket"}
_OVERRIDING_PATH = {"dbname", "database", "service", "odbc_connect"}
_SEARCH_PATH = re.compile(r"search_path=(\S+)")


@dataclass(frozen=True)
class Server:
    host: str
    port: int | None = None


class Connection:
    COLUMNS = ("id", "database_name", "backend", "extra", "allow_multi_catalog")

    def __init__(self, row: Json, settings: Json | None, *, by_name: bool) -> None:
        """`row` is from the listing. `settings` has the URI, and is `None` if the login may not read that."""
        self.name: str = row["database_name"]
        self.backend: str = row["backend"]
        self.system = system_of(self.backend)
        self.spans_catalogs = bool(row.get("allow_multi_catalog"))
        self.server: Server | None = None
        self.catalog: str | None = None
        self.schema = self.system.default_schema

        arguments = in_extra(row.get("extra"), "engine_params", "connect_args")
        arguments = arguments if isinstance(arguments, dict) else {}
        if settings and (uri := _URI.fullmatch(settings["sqlalchemy_uri"])):
            arguments = dict(parse_qsl(uri["query"] or "")) | arguments
            if not _OVERRIDING_PATH & arguments.keys():
                self._read_uri(uri["server"], uri["path"] or "")
            if (
                by_name
                or _OVERRIDING_HOST & arguments.keys()
                or (self.server and _is_elsewhere(self.server.host, settings))
            ):
                self.server = None
        if search_path := _SEARCH_PATH.search(str(arguments.get("options"))):
            schemas = search_path[1].split(",")
            self.schema = _identifier(schemas[0]) if len(schemas) == 1 else None

    def address(self, name: TableName, dataset_catalog: str | None, dataset_schema: str | None) -> Address:
        """A table's address. What its name leaves out comes from the dataset, or else from the connection."""
        own_catalog = dataset_catalog or self.catalog
        catalog = name.catalog or own_catalog
        schema = name.schema or dataset_schema or self.schema
        if schema is None:
            raise UnknownTablesError(f"the schema of `{name.table}` is not known; give the dataset one in Superset")
        if self.server and self.system.scheme:
            if self.backend == "bigquery":
                return Address.fully_qualified("bigquery", catalog or self.server.host, schema, name.table)
            names = [schema, name.table]
            if self.system.path != "catalog":
                return Address.on_server(self.system.scheme, self.server.host, *names, port=self.server.port)
            if catalog:
                return Address.on_server(self.system.scheme, self.server.host, catalog, *names, port=self.server.port)
        # The connection's name stands for its own catalog. Any other catalog must be named.
        if catalog and (self.spans_catalogs or catalog != own_catalog):
            return Address.table(self.name, catalog, schema, name.table)
        return Address.table(self.name, schema, name.table)

    def _read_uri(self, server: str, path: str) -> None:
        if self.system.path == "file":
            # This class takes both kinds of slash.
            file = PureWindowsPath(path).name
            self.server = Server(file) if file and not re.search("[:@]", file) else None
            return
        self.server = _server(server)
        first, _, second = (unquote(part) for part in path.partition("/"))
        if self.system.path == "catalog":
            self.catalog = first or None
            self.schema = second or self.schema
        elif self.system.path == "schema":
            self.schema = first or self.schema


def _server(text: str) -> Server | None:
    """The server, if the text is one host with an optional port."""
    try:
        parts = urlsplit(f"//{text}")
        is_plain = re.fullmatch(r"[\w.:\[\]-]+", text)
        return Server(parts.hostname, parts.port or None) if parts.hostname and is_plain else None
    except ValueError:
        return None


def _is_elsewhere(host: str, settings: Json) -> bool:
    """Whether the host is `localhost` to another machine. Taking it for this one's could link the wrong table."""
    return _is_loopback(host) and (bool(settings.get("ssh_tunnel")) or not _is_loopback(http.service().host))


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _identifier(text: str) -> str:
    """A name as PostgreSQL reads it: in lower case, unless it is quoted."""
    return text.strip('"') if text.startswith('"') else text.lower()
