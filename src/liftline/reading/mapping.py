"""Finds, for each of our columns, the SQL that gives it from a file's own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import duckdb

from liftline.errors import InputError
from liftline.reading.rows import (
    TEXT,
    Request,
    Rows,
    first_line,
    is_nested,
    key,
    shortened,
    trimmed,
)
from liftline.settings.sources import FileFormat
from liftline.sql import identifier, literal

_LISTED_COLUMNS = 20
_NAME_OR_TEXT = re.compile(r"""'(?:[^']|'')*'|"((?:[^"]|"")+)"|([^\W\d]\w*)""")


class Value(NamedTuple):
    """One value of each row."""

    sql: str
    type: str = TEXT
    failed: str | None = None
    """SQL that is true where an expression raised an error."""
    column: str | None = None
    """The file's column, if the value is just that."""

    @property
    def text(self) -> str:
        """SQL for the value as trimmed text. A whole float is an id that pandas has widened."""
        if self.type == TEXT and (self.column or not self.failed):
            return self.sql
        if self.type in ("DOUBLE", "FLOAT"):
            return rf"nullif(regexp_replace({self.sql}::varchar, '\.0$', ''), 'nan')"
        return trimmed(f"({self.sql} ->> '$')" if self.type == "JSON" else f"{self.sql}::varchar")


ABSENT = Value("null::varchar")


def wanted_keys(
    form: FileFormat, names: Iterable[str], expressions: Iterable[str] = ()
) -> frozenset[str]:
    """The keys of the given names, and of all that the expressions may mean as columns."""
    text = " ".join([*form.computed.values(), form.where or "", *expressions])
    mentioned = [quoted or bare for quoted, bare in _NAME_OR_TEXT.findall(text) if quoted or bare]
    return frozenset(map(key, [*names, *mentioned]))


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
        if len(names) > 1 and self._rows.is_sparse:
            return first_filled([self._column(name) for name in names])
        exact = [found for found in names if found == name.strip().lower()]
        return self._column((exact or names)[0]) if names else None

    def _column(self, name: str) -> Value:
        return Value(identifier(name), self._rows.types[name], column=name)

    def scalar_columns(self) -> dict[str, Value]:
        types = self._rows.types
        return {name: self._column(name) for name in types if not is_nested(types[name])}

    def named(self, ours: str, theirs: str) -> Value:
        """The column that the settings name. `a.b` reaches into a nested one."""
        value = self.column(theirs)
        if value is None and "." in theirs:
            value = self.optional(".".join(map(identifier, theirs.split("."))))
        if value is None:
            raise self.missing(theirs, f"mend `columns: {{{ours}: …}}`")
        return value

    def expression(self, setting: str, text: str) -> Value:
        try:
            return self._bound(text)
        except duckdb.ProgrammingError as error:
            cause = first_line(error)
            if "TRY" in cause.upper().split():
                cause = (
                    "it must depend on its own row alone: no aggregate, subquery or random value"
                )
            elif "not found" in cause:
                cause = f"{cause.partition(' in FROM')[0]}; {self._listing()}"
            elif "VARCHAR" in cause:
                cause += " (columns of a text file are text: write, say, amount::double)"
            raise self._request.refusal(f"{setting}: `{shortened(text)}`: {cause}") from error

    def optional(self, text: str) -> Value | None:
        """An expression's value, if the file has all that it refers to."""
        if re.fullmatch(r"\w+", text):
            return self.column(text)
        try:
            return self._bound(text)
        except duckdb.BinderException:
            return None

    def _bound(self, text: str) -> Value:
        # In a list, an error (NULL) stays apart from a missing value ([NULL]).
        attempt = f"try([(\n{text}\n)])"
        types = self._request.db.sql(f"select {attempt} from ({self._rows.sql})").types
        if len(types) != 1:
            raise duckdb.BinderException("it must give one value")
        return Value(f"{attempt}[1]", str(types[0]).removesuffix("[]"), f"{attempt} is null")

    def computed(self) -> dict[str, Value]:
        expressions = self._request.form.computed.items()
        return {
            name.strip().lower(): self.expression(f"computed.{name}", text)
            for name, text in expressions
        }

    def where(self) -> Value:
        if (text := self._request.form.where) is None:
            return Value("true", "BOOLEAN")
        return self.expression("where", f"({text}\n)::boolean" if self._rows.count else "true")

    def missing(self, name: str, advice: str) -> InputError:
        near = get_close_matches(name.lower(), list(self._rows.types), n=1)
        hint = f" (is it '{near[0]}'?)" if near else ""
        cause = f"no column '{name}'{hint}; {self._listing()}; {advice}"
        return self._request.refusal(cause, self._rows.header_line)

    def _listing(self) -> str:
        names = [shortened(name, 30) for name in self._rows.types]
        more = ", …" if len(names) > _LISTED_COLUMNS else ""
        return f"the file has {', '.join(names[:_LISTED_COLUMNS])}{more}"


def first_filled(values: Sequence[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    return Value(f"coalesce({', '.join(value.text for value in values)})")


def failure(values: Mapping[str, Value]) -> str:
    """SQL for the reason to reject a row on which an expression raised an error."""
    cases = [
        f"when {value.failed} then {literal(f'`{setting}` fails on this row, as a cast of other text would')}"
        for setting, value in values.items()
        if value.failed
    ]
    return f"case {' '.join(cases)} end" if cases else "null::varchar"


def quoting(label: str, text: str, cause: str) -> str:
    """SQL for a reason that quotes the offending value, shortened."""
    value = f"left({text}, 40) || case when length({text}) > 40 then '…' else '' end"
    return (
        f"coalesce({literal(label + ' ' + chr(39))} || {value} || {literal(chr(39) + ' ' + cause)}, "
        f"{literal(label + ' is empty')})"
    )
