"""Users' SQL conditions over attributes, which are stored as text.

Each mention of an attribute is read as its place in the condition implies: `seats` in `seats > 5`
is a number. The data plays no part, so a condition means the same on every day.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import product
from typing import Annotated, Any, NamedTuple

import duckdb
from pydantic import AfterValidator, Field

from liftline.common.sql import connect

Node = dict[str, Any]
"""A part of DuckDB's syntax tree."""

_PLACE = re.compile(r"_mention_(\d+)_")
_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?([ T]\d\d?:.*)?")
_LONG_ID = re.compile(r"\d{16,}")
_CLOCKS = re.compile(
    r"(?i)now|today|ago|localtime(stamp)?|(get_)?current_(local)?(date|time|timestamp)"
)
_OWN_ROW_ONLY = "it may use only its own row: no aggregate, subquery, lambda or random value"
_MOST_OPEN_ARGUMENTS = 4


class ReadAs(Enum):
    """Each value is how a message names it."""

    TEXT = "text"
    TEXT_OR_EMPTY = "text, where a blank is ''"
    TEXT_OR_FLAG = "text, where a flag is yes or no"
    NUMBER = "a number"
    MOMENT = "a date"
    ORDERED = "a number or a date"
    FLAG = "yes or no"


_TYPES = dict.fromkeys(ReadAs, "varchar") | {
    ReadAs.NUMBER: "double",
    ReadAs.ORDERED: "double",
    ReadAs.MOMENT: "timestamp",
    ReadAs.FLAG: "boolean",
}


class Mention(NamedTuple):
    name: str
    read_as: ReadAs

    @property
    def is_text(self) -> bool:
        return _TYPES[self.read_as] == "varchar"


@dataclass(frozen=True)
class ParsedCondition:
    template: str
    mentions: Sequence[Mention]

    def sql(self, value: Callable[[Mention], str]) -> str:
        return _PLACE.sub(lambda place: f"({value(self.mentions[int(place[1])])})", self.template)


@cache
def parse_condition(text: str) -> ParsedCondition:
    """Raises ValueError with the cause."""
    try:
        return _Parser(text).condition()
    except (duckdb.Error, ValueError, RecursionError) as error:
        cause = str(error).splitlines()[0].rpartition("Error: ")[2]
        cause = _OWN_ROW_ONLY if "TRY" in cause.upper().split() else cause
        raise ValueError(f"`{text[:80]}` is not one SQL condition: {cause[:160]}") from error


def _checked(text: str) -> str:
    parse_condition(text)
    return text


ConditionText = Annotated[str, Field(max_length=20_000), AfterValidator(_checked)]


class _Parser:
    """Works up from the leaves, and asks DuckDB for the type of each finished part."""

    def __init__(self, text: str) -> None:
        duckdb.SQLExpression(text)  # Alone, it cannot close the brackets below.
        if _PLACE.search(text):
            raise ValueError("names like _mention_0_ are reserved")
        self._db = connect()
        self._tree = json.loads(self._call("json_serialize_sql", f"select ({text}\n)"))
        if self._tree["error"]:
            raise ValueError(self._tree["error_message"])
        self._selected = self._tree["statements"][0]["node"]["select_list"]
        self._mentions: list[Mention] = []

    def condition(self) -> ParsedCondition:
        [root] = self._selected
        with self._db:
            self._visit(root)
            self._read([root], ReadAs.FLAG)
            if (found := self._type(root)) != "BOOLEAN":
                raise ValueError(f"it gives {found}, not true or false")
            return self._parsed(root)

    def _visit(self, node: Node) -> None:
        kind, name = node["class"], ".".join(node.get("column_names", []))
        if kind in ("SUBQUERY", "STAR", "PARAMETER", "WINDOW", "LAMBDA"):
            raise ValueError(_OWN_ROW_ONLY)
        parts = list(_parts(node))
        if _CLOCKS.fullmatch(node.get("function_name") or name):
            raise ValueError("its answer would change from day to day; name a date, or use `day`")
        if _LONG_ID.fullmatch(node.get("literal", {}).get("text", "")) and not _is_text(node):
            raise ValueError("a number of 16 digits or more is not exact; put an id in quotes")
        if name:
            node["column_names"] = [f"_mention_{len(self._mentions)}_"]
            self._mentions.append(Mention(name, ReadAs.TEXT))
        for part in parts:
            self._visit(part)
        if kind == "CONJUNCTION" or node["type"] == "OPERATOR_NOT":
            self._read(parts, ReadAs.FLAG)
        elif node["type"].startswith("COMPARE_") or node["type"] == "OPERATOR_COALESCE":
            self._read(parts, self._shared_reading(node, parts))
        elif kind == "CAST":
            self._read(parts, _reading_of(self._type(node)))
        elif kind in ("FUNCTION", "CASE"):
            self._read([check["when_expr"] for check in node.get("case_checks", [])], ReadAs.FLAG)
            self._read_as_binds(node, [part for part in parts if self._is_open(part)])

    def _shared_reading(self, node: Node, parts: list[Node]) -> ReadAs:
        texts = [part["literal"]["text"] for part in parts if _is_text(part)]
        others = [part for part in parts if not _is_text(part) and not self._is_open(part)]
        if typed := {_reading_of(self._type(part)) for part in others} - {ReadAs.TEXT}:
            return min(typed, key=list(ReadAs).index)
        is_ordering = re.search("THAN|BETWEEN", node["type"])
        if "" in texts:
            return ReadAs.TEXT_OR_EMPTY
        if not texts:
            return ReadAs.ORDERED if is_ordering and not others else ReadAs.TEXT
        if others or node["type"] == "OPERATOR_COALESCE":
            return ReadAs.TEXT
        if all(map(_DATE.fullmatch, texts)):
            return ReadAs.MOMENT
        if is_ordering and all(re.fullmatch(r"-?\d+(\.\d+)?", text) for text in texts):
            return ReadAs.NUMBER
        if {*texts} <= {"yes", "no"}:
            return ReadAs.TEXT_OR_FLAG
        return ReadAs.FLAG if {*map(str.lower, texts)} <= {"true", "false"} else ReadAs.TEXT

    def _read_as_binds(self, node: Node, arguments: list[Node]) -> None:
        """The first readings that the function accepts. If none, the whole fails to bind."""
        choices = (ReadAs.TEXT, ReadAs.NUMBER, ReadAs.MOMENT, ReadAs.FLAG)
        mixed = product(choices, repeat=min(len(arguments), _MOST_OPEN_ARGUMENTS))
        for readings in [*([choice] * len(arguments) for choice in choices), *mixed]:
            for argument, reading in zip(arguments, readings, strict=False):
                self._read([argument], reading)
            try:
                self._type(node)
            except duckdb.BinderException:
                continue
            return

    def _is_open(self, node: Node) -> bool:
        number = _mention_number(node)
        return number is not None and self._mentions[number].read_as is ReadAs.TEXT

    def _read(self, nodes: list[Node], reading: ReadAs) -> None:
        for number in map(_mention_number, nodes):
            if number is not None:
                self._mentions[number] = self._mentions[number]._replace(read_as=reading)

    def _parsed(self, node: Node) -> ParsedCondition:
        self._selected[:] = [node]
        sql = self._call("json_deserialize_sql", json.dumps(self._tree))
        return ParsedCondition(sql.removeprefix("SELECT "), tuple(self._mentions))

    def _call(self, function: str, text: str) -> str:
        return str(self._db.execute(f"select {function}(?)", [text]).fetchall()[0][0])

    def _type(self, node: Node) -> str:
        sql = self._parsed(node).sql(lambda mention: f"null::{_TYPES[mention.read_as]}")
        return str(self._db.sql(f"select try({sql})").types[0])


def _parts(value: Any) -> Iterator[Node]:
    """The expressions directly inside a node."""
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict) and "class" in inner:
            if inner["class"] != "TYPE":
                yield inner
        elif isinstance(inner, dict | list):
            yield from _parts(inner)


def _mention_number(node: Node) -> int | None:
    place = _PLACE.fullmatch(".".join(node.get("column_names", [])))
    return int(place[1]) if place else None


def _is_text(node: Node) -> bool:
    return bool(node["class"] == "CONSTANT" and node["literal"]["kind"] == "STRING")


def _reading_of(sql_type: str) -> ReadAs:
    if re.fullmatch(r"U?[A-Z]*INT(EGER)?|DOUBLE|FLOAT|DECIMAL.*", sql_type):
        return ReadAs.NUMBER
    if sql_type.startswith(("DATE", "TIMESTAMP")):
        return ReadAs.MOMENT
    return ReadAs.FLAG if sql_type == "BOOLEAN" else ReadAs.TEXT
