"""The tables that a virtual dataset's SQL reads."""

import logging
import re
from dataclasses import dataclass

from sqlglot import exp, parse
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import Scope, traverse_scope

_JINJA = re.compile(r"\{[{%#]")

# Its warnings quote SQL, and would be repeated in the run's report.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class TableName:
    catalog: str | None
    schema: str | None
    table: str


class UnknownTablesError(Exception):
    """Says why it can't be told which tables a dataset reads."""


def tables_read(sql: str, dialect: type[Dialect] | None) -> set[TableName]:
    """The tables as the SQL names them. Common table expressions and table functions are not among them."""
    if _JINJA.search(sql):
        raise UnknownTablesError("its SQL is a Jinja template")
    try:
        query = _only_query(sql, dialect)
        if dialect:
            # For example, `FROM Orders` reads `orders` in PostgreSQL.
            query = normalize_identifiers(query, dialect)
        tables = [table for scope in traverse_scope(query) for table in scope.tables if _is_stored(table, scope)]
    except ParseError as error:
        line = error.errors[0].get("line") if error.errors else None
        raise UnknownTablesError("its SQL can't be parsed" + (f" at line {line}" if line else "")) from None
    except (SqlglotError, RecursionError):
        raise UnknownTablesError("its SQL can't be parsed") from None
    return {TableName(table.catalog or None, table.db or None, table.name) for table in tables}


def _is_stored(table: exp.Table, scope: Scope) -> bool:
    """Whether it is a table or a view, and not a function, a common table expression or the stand-in `dual`."""
    if not isinstance(table.this, exp.Identifier) or not table.name:
        return False
    return bool(table.db) or table.name.lower() not in {"dual", *map(str.lower, scope.cte_sources)}


def _only_query(sql: str, dialect: type[Dialect] | None) -> exp.Query | exp.Values:
    # A comment after the last semicolon is parsed as a statement of its own.
    statements = [one for one in parse(sql, dialect=dialect) if one and not isinstance(one, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query | exp.Values):
        raise UnknownTablesError("its SQL is not a single query")
    return statements[0]
