"""Finds the SQL for a column, a nested value or a user's expression in one file."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import NamedTuple

import duckdb

from liftline.common.errors import InputError
from liftline.common.sql import identifier, literal, literals
from liftline.sources.reading.parameters import parameter
from liftline.sources.reading.rows import (
    TEXT,
    Request,
    Rows,
    first_line,
    is_nested,
    key,
    mentioned,
    plain_name,
    shortened,
)
from liftline.sources.settings import FileFormat

INSTANT = "TIMESTAMP WITH TIME ZONE"
_NEVER_PADDED = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BOOLEAN|UUID|DATE|TIMESTAMP\w*")
_LISTED_COLUMNS = 20
_NO_IDS = (
    *("(not set)", "null", "NULL", "\\N", "undefined", "None", "nan", "NaN", "N/A", "n/a"),
    *("[object Object]", "00000000-0000-0000-0000-000000000000"),
)
"""What programs write for a missing id. Other placeholders are known by how they behave."""
NO_FRACTION = (".0", ".00")


class Value(NamedTuple):
    """One value of each row."""

    sql: str
    type: str = TEXT
    failed: str | None = None
    """SQL that is true where an expression raised an error."""
    column: str | None = None
    """The file's column, if the value is just that."""

    @property
    def is_written(self) -> bool:
        """Whether it is text, which may be spelled in any way, and not a typed value."""
        return self.type in (TEXT, "JSON")

    @property
    def text(self) -> str:
        """SQL for the value as trimmed text. A whole number may be an id that was widened."""
        if self.type in ("DOUBLE", "FLOAT"):
            return rf"nullif(regexp_replace({self.sql}::varchar, '\.0$', ''), 'nan')"
        if self.type.startswith("DECIMAL"):
            return rf"regexp_replace({self.sql}::varchar, '\.0+$', '')"
        if self.type == INSTANT:  # The session is in UTC, and a cast would ask ICU for each row.
            in_utc = f"make_timestamp(epoch_us({self.sql}))::varchar || '+00'"
            return f"if(isfinite({self.sql}), {in_utc}, {self.sql}::varchar)"
        if _NEVER_PADDED.fullmatch(self.type):
            return f"{self.sql}::varchar"
        if self.type == TEXT and self.failed is None:
            return self.sql
        text = f"({self.sql} ->> '$')" if self.type == "JSON" else f"{self.sql}::varchar"
        return f"nullif(trim({text}), '')"


ABSENT = Value("null::varchar")


def as_id(text: str) -> str:
    """`1008.0` is `1008`: a table of numbers writes it so once its column has a blank."""
    has_zeros = " or ".join(f"ends_with({text}, '{zeros}')" for zeros in NO_FRACTION)
    return rf"""case
        when {has_zeros} then regexp_replace({text}, '^(-?\d+)\.0+$', '\1')
        when {text} not in {literals(_NO_IDS)} then {text}
    end"""


def first_filled(values: Sequence[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    return Value(f"coalesce({', '.join(value.text for value in values)})")


def wanted_keys(form: FileFormat, names: Iterable[str]) -> frozenset[str]:
    expressions = [*form.computed.values(), form.where]
    return frozenset(map(key, names)).union(*map(mentioned, expressions))


class Mapper:
    """Looks up columns and binds expressions in one file."""

    def __init__(self, request: Request, rows: Rows) -> None:
        self._request, self._rows = request, rows
        self._by_key: dict[str, list[str]] = {}
        for name in rows.types:
            self._by_key.setdefault(key(name), []).append(name)

    def column(self, name: str) -> Value | None:
        """The column of that name, whatever its case and spacing."""
        names = self._by_key.get(key(name), [])
        exact = [found for found in names if found == plain_name(name)]
        return self._column((exact or names)[0]) if names else None

    def column_like(self, pattern: str) -> Value | None:
        names = (name for name in self._by_key if fnmatchcase(name, key(pattern)))
        return self.column(next(names, pattern))

    def _column(self, name: str) -> Value:
        return Value(identifier(name), self._rows.types[name], column=name)

    def scalar_columns(self) -> dict[str, Value]:
        types = self._rows.types
        return {name: self._column(name) for name in types if not is_nested(types[name])}

    def at(self, path: str) -> Value | None:
        """A column, or `a.b` within one: an object's field, or a key in a list of GA4's kind."""
        if "." not in path or self.column(path):
            return self.column(path)
        name, *steps = path.split(".")
        if not (outer := self.column(name)):
            return None
        if outer.is_written:
            return self.optional(f"{outer.sql} ->> {literal('/' + '/'.join(steps))}")
        if not outer.type.endswith("]"):
            return self.optional(".".join([outer.sql, *map(identifier, steps)]))
        return self.optional(parameter(str(outer.column), ".".join(steps)))

    def optional(self, text: str) -> Value | None:
        """An expression's value, if the file has all that it refers to."""
        try:
            return self._bound(text)
        except duckdb.BinderException:
            return None

    def computed(self) -> dict[str, Value]:
        return {
            plain_name(name): self._expression(f"computed.{name}", text)
            for name, text in self._request.form.computed.items()
        }

    def where(self) -> Value:
        """True for the rows to keep, and for those on which it fails, so that they are rejected."""
        if (text := self._request.form.where) is None:
            return Value("true", "BOOLEAN")
        condition = self._expression("where", text, "::boolean")
        return condition._replace(sql=f"(({condition.failed}) or coalesce({condition.sql}, false))")

    def _expression(self, setting: str, text: str, cast: str = "") -> Value:
        try:
            return self._bound(text, cast)
        except duckdb.ProgrammingError as error:
            cause = first_line(error)
            if "TRY" in cause.upper().split():
                cause = "it may use only its own row: no aggregate, subquery or random value"
            elif "not found" in cause:
                cause = f"{cause.partition(' in FROM')[0]}; {self._listing()}"
            elif TEXT in cause:
                cause += " (a text file's columns are text: write, say, amount::double)"
            raise self._request.refusal(f"{setting}: `{shortened(text)}`: {cause}") from error

    def _bound(self, text: str, cast: str = "") -> Value:
        # In a list, an error (NULL) stays apart from a missing value ([NULL]).
        attempt = f"try([(\n{text}\n){cast}])"
        types = self._request.db.sql(f"select {attempt} from ({self._rows.sql})").types
        if len(types) != 1:
            raise duckdb.BinderException("it must give one value")
        return Value(f"{attempt}[1]", str(types[0]).removesuffix("[]"), f"{attempt} is null")

    def missing(self, names: Sequence[str], advice: str) -> InputError:
        cause = f"no column {', nor '.join(map(self._with_hint, names))}; {self._listing()}"
        return self._request.refusal(f"{cause}; {advice}", self._rows.header_line)

    def _with_hint(self, name: str) -> str:
        near = get_close_matches(name.lower(), list(self._rows.types), n=1, cutoff=0.7)
        return f"'{name}' (is it '{near[0]}'?)" if near else f"'{name}'"

    def _listing(self) -> str:
        names = [shortened(name, 30) for name in self._rows.types]
        more = ", …" if len(names) > _LISTED_COLUMNS else ""
        return f"the file has {', '.join(names[:_LISTED_COLUMNS])}{more}"
