"""Columns, and the types that nest in them."""

import dataclasses
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, ClassVar

from ._values import json_text, texts


class Kind(StrEnum):
    """The kinds of type."""

    BOOLEAN = "BOOLEAN"
    """True or false."""
    NUMBER = "NUMBER"
    """Any number."""
    STRING = "STRING"
    """Text."""
    BYTES = "BYTES"
    """Binary data."""
    DATETIME = "DATETIME"
    """A date or a time of day, or both without a zone."""
    TIMESTAMP = "TIMESTAMP"
    """An instant."""
    GEOSPATIAL = "GEOSPATIAL"
    """A geometry or a geography."""
    STRUCT = "STRUCT"
    """Named fields."""
    OTHER = "OTHER"
    """Anything else."""


@dataclasses.dataclass
class Field:
    """A column, or a field nested in one."""

    MAX_DEPTH: ClassVar[int] = 32
    """Types that nest deeper than this are refused: a connector keeps their text, and no fields."""

    name: str
    """Its plain name."""
    data_type: str
    """Its type, as the source writes it."""
    kind: Kind = Kind.OTHER
    """The kind of type; of an array, its elements'."""
    _: dataclasses.KW_ONLY
    required: bool = False
    """Whether it is never null."""
    repeated: bool = False
    """Whether it holds any number of values, as an array or a map does."""
    description: str | None = None
    """The source's comment."""
    default_value: str | None = None
    """Its default, as SQL."""
    enum_values: Sequence[str] = ()
    """The members of an enumerated type."""
    stable_id: str | int | None = None
    """An id that outlives a rename, so that what people attached follows it. Each sibling has its own."""
    annotations: dict[str, str] = dataclasses.field(default_factory=dict)
    """Whatever else the source says of it."""
    fields: Sequence["Field"] = ()
    """Its nested fields."""

    @staticmethod
    def struct(name: str, fields: Sequence["Field"]) -> "Field":
        """A field of named fields."""
        members = ",".join(f"{field.name}:{field.data_type}" for field in fields)
        return Field(name, f"struct<{members}>", Kind.STRUCT, fields=fields)

    @staticmethod
    def array(name: str, element: "Field", word: str = "array") -> "Field":
        """An array, under the source's word for one. It has its element's kind and fields, and not its name."""
        return Field(name, f"{word}<{element.data_type}>", element.kind, repeated=True, fields=element.fields)

    @staticmethod
    def map(name: str, key: "Field", value: "Field") -> "Field":
        """A map, as repeated pairs of `key` and `value`."""
        pair = [dataclasses.replace(key, name="key", required=True), dataclasses.replace(value, name="value")]
        return Field(name, f"map<{key.data_type},{value.data_type}>", Kind.STRUCT, repeated=True, fields=pair)


def field_json(field: Field) -> dict[str, Any]:
    if not isinstance(field, Field):
        raise TypeError(f"a schema's fields must be Field, not {type(field).__name__}")
    data: dict[str, Any] = {
        "name": field.name,
        "dataType": field.data_type,
        "metadataType": Kind(field.kind).value,
        "mode": "REPEATED" if field.repeated else "REQUIRED" if field.required else "NULLABLE",
    }
    annotations = dict(field.annotations)
    # `REPEATED` says nothing of null.
    if field.repeated and field.required:
        annotations["nullable"] = "false"
    if field.stable_id is not None:
        annotations["fieldId"] = str(field.stable_id)
    if field.enum_values:
        annotations["enumValues"] = json_text(texts(field.enum_values, "enum_values"), "enum_values")
    if field.description:
        data["description"] = field.description
    if field.default_value is not None:
        data["defaultValue"] = field.default_value
    if annotations:
        data["annotations"] = dict(sorted(annotations.items()))
    if field.fields:
        data["fields"] = [field_json(nested) for nested in field.fields]
    return data
