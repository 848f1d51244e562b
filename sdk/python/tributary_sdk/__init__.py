"""Write a Tributary connector: put one subclass of `Connector` in `connector.py`."""

import sys

# This file is the first that a build runs, and the modules below don't parse in an older Python.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(
        f"error: the SDK needs Python 3.11 or newer, and {sys.executable} is {sys.version.split()[0]}.\n"
        "Install a newer one, and in the project's folder run: python3.11 -m venv .venv"
    )

from . import files, filters, http, log, progress, secrets, sql, state, tcp
from ._address import Address
from ._aspects import Aspect, JsonAspect, Omitted
from ._connector import Connector
from ._emitter import Emitter
from ._entry import Database, Entry, Link, Namespace, Table, View
from ._errors import (
    AuthError,
    DeniedError,
    Error,
    InvalidOptionsError,
    NotFoundError,
    RetryableError,
    UnreachableError,
    UnsupportedError,
)
from ._field import Field, Kind
from ._id import Id, fully_qualified_name
from ._status import Filtered, Gone, NoAccess, Scope, Status, Unchanged, Unreadable
from ._system_aspects import (
    Contact,
    Contacts,
    Key,
    Partitioning,
    Properties,
    Schema,
    Statistics,
    Storage,
    ViewDefinition,
)
from ._types import EntryType, LinkType

__all__ = [
    "Address",
    "Aspect",
    "AuthError",
    "Connector",
    "Contact",
    "Contacts",
    "Database",
    "DeniedError",
    "Emitter",
    "Entry",
    "EntryType",
    "Error",
    "Field",
    "Filtered",
    "Gone",
    "Id",
    "InvalidOptionsError",
    "JsonAspect",
    "Key",
    "Kind",
    "Link",
    "LinkType",
    "Namespace",
    "NoAccess",
    "NotFoundError",
    "Omitted",
    "Partitioning",
    "Properties",
    "RetryableError",
    "Schema",
    "Scope",
    "Statistics",
    "Status",
    "Storage",
    "Table",
    "Unchanged",
    "UnreachableError",
    "Unreadable",
    "UnsupportedError",
    "View",
    "ViewDefinition",
    "files",
    "filters",
    "fully_qualified_name",
    "http",
    "log",
    "progress",
    "secrets",
    "sql",
    "state",
    "tcp",
]
