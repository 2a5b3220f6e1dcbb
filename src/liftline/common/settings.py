"""What all settings share: strict keys, and values that arrive as text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from difflib import get_close_matches
from functools import reduce
from operator import or_
from types import NoneType
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    SerializeAsAny,
    ValidationError,
    create_model,
    model_validator,
)
from pydantic_core import CoreSchema

from liftline.common.field_docs import field_doc
from liftline.common.fractions import fraction

_NULL_SPELLINGS = ("", "~", "null", "Null", "NULL")
_EXAMPLE_KEYS = 3
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?")


def one_or_many(kind: Any) -> BeforeValidator:
    """Lets a single value stand for a list of one."""
    return BeforeValidator(
        lambda value: [value] if isinstance(value, str | dict) else value,
        json_schema_input_type=kind | tuple[kind, ...],
    )


Names = Annotated[tuple[str, ...], one_or_many(str)]
"""One name, or a list of them."""


class _FractionOrPercentage(BeforeValidator):
    def __get_pydantic_json_schema__(
        self, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        percentage = {"type": "string", "format": "percentage", "pattern": r"^\+?\d*\.?\d+ ?%$"}
        return {"anyOf": [handler(core_schema) | {"exclusiveMaximum": 1}, percentage]}


AS_FRACTION = _FractionOrPercentage(lambda v: fraction(v) if isinstance(v, str) else v)
"""For a relative change, where a bare `10` would quietly switch its rule off."""


class UnknownKeyError(ValueError):
    def __init__(self, key: str, valid: Iterable[str]) -> None:
        self.key, self.meant = key, nearest(key, valid)
        super().__init__(f"unknown key '{key}'; the nearest valid one is '{self.meant}'")


class WrongKindError(ValueError):
    def __init__(self, key: str, suited: Iterable[str], given: str) -> None:
        super().__init__(f"'{key}' needs kind {' or '.join(suited)}, not {given}")
        self.key = key


def nearest(name: str, valid: Iterable[str]) -> str:
    """The valid name that a mistyped one most likely stands for."""
    lowered = {candidate.lower(): candidate for candidate in valid}
    return lowered[get_close_matches(name.lower(), lowered, n=1, cutoff=0)[0]]


class Settings(BaseModel):
    """A block of YAML. Every scalar arrives as typed, and the field's type converts it.

    A field's docstring is its description in the JSON Schema and in the docs.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /
    ) -> dict[str, Any]:
        schema = handler(core_schema)
        keys = handler.resolve_ref_schema(schema)["properties"]
        for name, field in cls.model_fields.items():
            if (key := field.alias or name) in keys and (doc := field_doc(cls, name)):
                keys[key]["description"] = doc
        return schema

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, block: Any) -> Any:
        if block in _NULL_SPELLINGS:
            return {}
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        if isinstance(block, str | list):
            keys = ", ".join([*fields][:_EXAMPLE_KEYS])
            raise ValueError(f"expected a block of `key: value` lines, with keys such as {keys}")
        if not isinstance(block, dict):
            return block
        values: dict[str, Any] = {}
        for key in (key for key in block if key in fields):
            value, kind = block[key], fields[key].annotation
            if value in _NULL_SPELLINGS and NoneType in get_args(kind):
                values[key] = None
            elif value != "" or fields[key].is_required():
                values[key] = _iso_dates(value) if date in (kind, *get_args(kind)) else value
        if unknown := [UnknownKeyError(key, fields) for key in block if key not in fields]:
            raise cls._with_other_faults(unknown, values)
        return values

    @classmethod
    def _with_other_faults(
        cls, unknown: Sequence[UnknownKeyError], values: Mapping[str, Any]
    ) -> ValidationError:
        """One message then shows them all. What a mistyped key has caused is left out."""
        faults: list[Any] = [
            {"type": "value_error", "input": error.key, "ctx": {"error": error}}
            for error in unknown
        ]
        meant = {(error.meant,) for error in unknown}
        try:
            cls.model_validate(values)
        except ValidationError as error:
            faults += [
                fault
                for fault in error.errors()
                if fault["loc"] and not (fault["type"] == "missing" and fault["loc"] in meant)
            ]
        return ValidationError.from_exception_data(cls.__name__, faults)


def _iso_dates(value: Any) -> Any:
    """Respells a date such as 2026/3/1, alone, in a list or as a key."""
    if isinstance(value, list):
        return list(map(_iso_dates, value))
    if isinstance(value, dict):
        return {_iso_dates(key): inner for key, inner in value.items()}
    found = isinstance(value, str) and _YEAR_FIRST.fullmatch(value)
    return "{}-{:0>2}-{:0>2}".format(*found.groups()) if found else value


def by_kind(kinds: Sequence[type[Settings]], default: str | None = None) -> tuple[Any, ...]:
    """Annotations for a block whose key `kind` says which of these classes reads it."""
    named = {get_args(kind.model_fields["kind"].annotation)[0]: kind for kind in kinds}
    field: Any = (Literal[tuple(named)], default or Field())
    chooser = create_model("Kind", kind=field)

    def read(block: Any) -> Any:
        if isinstance(block, Settings):
            return block
        block = {} if block in _NULL_SPELLINGS else block
        filled = {k: v for k, v in block.items() if v != ""} if isinstance(block, dict) else block
        name = chooser.model_validate(filled).model_dump()["kind"]
        for key in sorted(filled.keys() - named[name].model_fields.keys()):
            if suited := [other for other, kind in named.items() if key in kind.model_fields]:
                raise WrongKindError(key, suited, name)
        return named[name].model_validate(block)

    as_its_own_class: Any = SerializeAsAny
    return BeforeValidator(read, json_schema_input_type=reduce(or_, kinds)), as_its_own_class()


class Subject(Settings):
    """An experiment, a study or a budget: one file, and one name in the result tables."""

    _name: str = ""

    @property
    def name(self) -> str:
        """The file's name without its ending."""
        # Pydantic's own way to a private attribute takes twenty times as long.
        return str((self.__pydantic_private__ or {})["_name"])

    @property
    def notes(self) -> dict[str, Any]:
        """The settings that only describe it, and are left out of its dump."""
        fields = type(self).model_fields
        return {name: getattr(self, name) for name, field in fields.items() if field.exclude}

    def named(self, name: str) -> Self:
        self._name = name
        return self
