"""Reads a study's or a split's file into a DataFrame. Unlike a log, it may have no bad row."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal

from liftline.reading import moments, numbers
from liftline.reading.conventions import Conventions, settle
from liftline.reading.discovery import locate
from liftline.reading.formats import open_rows, refusing_damage
from liftline.reading.mapping import Mapper, Value, failure, quoting, wanted_keys
from liftline.reading.rows import TEXT, Request, Rows, key
from liftline.reading.totals import is_total_label
from liftline.reading.unpacking import unpack
from liftline.settings.sources import FileFormat
from liftline.sql import connect, identifier

if TYPE_CHECKING:
    import pandas as pd

ColumnType = Literal["number", "date", "text", "auto"]


def read_table(
    root: Path,
    form: FileFormat,
    columns: Mapping[str, ColumnType],
    *,
    nullable: Collection[str] = (),
    optional: Collection[str] = (),
    others: ColumnType | None = None,
) -> "pd.DataFrame":
    """The named columns, under the caller's spelling, indexed by their `line` in the file.

    Names match regardless of case and spacing, and may be keys of `form.computed`.

    - `number` gives float64. `true` and `false` are 1 and 0.
    - `date` gives datetime64. A year (1975, 1975.0), quarter or month is its first day.
    - `text` is exactly as typed but trimmed; only an empty cell is missing, so `NA` is a level.
    - `auto` is a number if all its values are, and otherwise text.

    A missing value (empty, `NA`, `null`, `--`, …) is NaN or NaT in the `nullable` columns.
    `optional` columns are left out if the file lacks them. With `others`, the rest of the
    file's columns come too, as that type, nullable, and under their lower-case names.
    Titles, total rows and rows that fail `form.where` are left out. Any other fault raises
    InputError with the file and the line.
    """
    file = locate(root, form.path, form.storage_options)
    with TemporaryDirectory(prefix="liftline-") as scratch, connect() as db:
        request = Request(db, file.name, form, wanted_keys(form, columns), Path(scratch))
        with refusing_damage(request):
            rows = open_rows(request, unpack(request, file))
            if rows.malformed:
                raise request.refusal(rows.malformed[0].reason, rows.malformed[0].line)
            mapper = Mapper(request, rows)
            found = _find_columns(mapper, columns, nullable, optional, others)
            _load_texts(request, rows, mapper, found)
            return _typed(request, rows, found)


@dataclass(frozen=True)
class _Column:
    name: str
    type: ColumnType
    value: Value
    is_nullable: bool
    text: str
    """Its name in the table of texts."""

    @property
    def is_written(self) -> bool:
        return self.value.type in (TEXT, "JSON")

    def parsed(self, conventions: Conventions) -> str:
        text = self.text
        if self.type == "date":
            iso = f"coalesce({conventions.iso(text)}, {moments.period_iso(text)})"
            return f"try_cast(left({iso}, 10) as date)"
        number = conventions.number(text) if self.is_written else numbers.plain_number(text)
        truth = f"case lower({text}) when 'true' then 1 when 'false' then 0 end"
        return f"coalesce({number}, {truth})"


def _find_columns(
    mapper: Mapper,
    columns: Mapping[str, ColumnType],
    nullable: Collection[str],
    optional: Collection[str],
    others: ColumnType | None,
) -> list[_Column]:
    computed = mapper.computed()
    by_key = {key(name): value for name, value in computed.items()}
    found: list[_Column] = []
    for name, kind in columns.items():
        if value := by_key.get(key(name)) or mapper.column(name):
            found.append(_Column(name, kind, value, name in nullable, f"t{len(found)}"))
        elif name not in optional:
            raise mapper.missing(name, "mend the name, or give `names` if there is no header")
    named = set(map(key, columns))
    for name, value in (mapper.scalar_columns() | computed).items():
        if others and key(name) not in named:
            found.append(_Column(name, others, value, True, f"t{len(found)}"))
    return found


def _load_texts(request: Request, rows: Rows, mapper: Mapper, columns: list[_Column]) -> None:
    where = mapper.where()
    cells = "".join(f", {column.value.text} as {column.text}" for column in columns)
    failed = failure({"where": where} | {f"computed.{c.name}": c.value for c in columns})
    first, first_type = next(iter(rows.types.items()))
    is_total = is_total_label(identifier(first)) if first_type == TEXT else "false"
    request.db.execute(
        f"""create table texts as select _line, {failed} as _failure, {is_total} as _is_total{cells}
        from ({rows.sql}) where {where.failed or "false"} or {where.sql}"""
    )
    # A label such as `Total` is a level like any other, unless it stands only below the data.
    request.db.execute(
        "delete from texts where _line > (select max(_line) from texts where not _is_total)"
    )


def _typed(request: Request, rows: Rows, columns: list[_Column]) -> "pd.DataFrame":
    written = [column for column in columns if column.is_written]
    conventions = settle(
        request,
        rows,
        "from texts",
        [column.text for column in written if column.type in ("number", "auto")],
        [column.text for column in written if column.type == "date"],
    )
    _refuse_first(request, "texts", "_failure")
    frame = request.db.execute("select _line as line from texts order by 1").df().set_index("line")
    values = {column.name: _values(request, column, conventions) for column in columns}
    return type(frame)(values, index=frame.index)


def _values(request: Request, column: _Column, conventions: Conventions) -> object:
    db, text = request.db, column.text
    is_text = column.type == "text"
    if not is_text:
        db.execute(
            f"create or replace table parsed as select _line, {text}, "
            f"{column.parsed(conventions)} as value from texts"
        )
    is_unread = f"value is null and not {numbers.is_missing(text)}"
    if column.type == "auto":
        is_text = bool(db.execute(f"select 1 from parsed where {is_unread} limit 1").fetchall())
    table, value = ("texts", text) if is_text else ("parsed", "value")
    is_bad = f"{value} is null" if not column.is_nullable else "false" if is_text else is_unread
    cause = (
        "is not a date; if it is one, set `date_format`"
        if column.type == "date"
        else "is not a number"
    )
    _refuse_first(
        request, table, f"case when {is_bad} then {quoting(column.name, text, cause)} end"
    )
    series = db.execute(f"select {value} as value from {table} order by _line").df()["value"]
    return series.array


def _refuse_first(request: Request, table: str, reason: str) -> None:
    query = (
        f"select {reason} as reason, _line from {table} where reason is not null order by 2 limit 1"
    )
    for cause, line in request.db.execute(query).fetchall():
        raise request.refusal(cause, line)
