"""A Delta table's schema as columns."""

import json
from typing import Any

from tributary_sdk import Error, Field, Kind, log

_KINDS = {
    **dict.fromkeys(("byte", "short", "integer", "long", "float", "double", "decimal"), Kind.NUMBER),
    **dict.fromkeys(("string", "char", "varchar"), Kind.STRING),
    **dict.fromkeys(("date", "timestamp_ntz"), Kind.DATETIME),
    **dict.fromkeys(("geometry", "geography"), Kind.GEOSPATIAL),
    "timestamp": Kind.TIMESTAMP,
    "boolean": Kind.BOOLEAN,
    "binary": Kind.BYTES,
}


class _TooDeepError(Exception):
    pass


def read_columns(table: str, schema_string: str) -> list[Field]:
    try:
        return [_column(table, field) for field in json.loads(schema_string)["fields"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Error(f"its schema is malformed ({type(error).__name__}: {error})") from None


def _column(table: str, field: dict[str, Any]) -> Field:
    try:
        return _field(field, 0)
    except _TooDeepError:
        log.warning(f"the type of {table}.{field['name']} nests past {Field.MAX_DEPTH} levels; its fields are left out")
        return _field(field | {"type": f"{field['type']['type']}<…>"}, 0)


def _field(field: dict[str, Any], depth: int) -> Field:
    notes = field.get("metadata") or {}
    column = _typed(field["name"], field["type"], depth)
    column.required = field.get("nullable") is False
    column.description = notes.get("comment")
    column.default_value = notes.get("CURRENT_DEFAULT")
    if expression := notes.get("delta.generationExpression"):
        column.annotations |= {"generated": "stored", "generationExpression": expression}
    # With column mapping, a column keeps this id through a rename.
    if (field_id := notes.get("delta.columnMapping.id")) is not None:
        column.stable_id = str(field_id)
    return column


def _typed(name: str, data_type: Any, depth: int) -> Field:
    if isinstance(data_type, str):
        return Field(name, data_type, _KINDS.get(data_type.partition("(")[0], Kind.OTHER))
    if depth >= Field.MAX_DEPTH:
        raise _TooDeepError
    match data_type["type"]:
        case "struct":
            return Field.struct(name, [_field(field, depth + 1) for field in data_type["fields"]])
        case "array":
            return Field.array(name, _typed(name, data_type["elementType"], depth + 1))
        case "map":
            key, value = (_typed(name, data_type[part], depth + 1) for part in ("keyType", "valueType"))
            value.required = data_type.get("valueContainsNull") is False
            return Field.map(name, key, value)
        case other:
            return Field(name, str(other))
