"""Reads a study's or a split's file into a DataFrame. Unlike a log, it may have no bad row."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal

from liftline.common.sql import connect, identifier, literal, literals
from liftline.sources.reading import moments, numbers
from liftline.sources.reading.conventions import Conventions, settle
from liftline.sources.reading.databases.opening import whole_file
from liftline.sources.reading.formats import open_rows, refusing_damage
from liftline.sources.reading.mapping import Mapper, Value, wanted_keys
from liftline.sources.reading.reasons import failure, not_a_date, quoting
from liftline.sources.reading.rows import TEXT, Request, Rows, key
from liftline.sources.reading.totals import holds_units, is_total_label
from liftline.sources.reading.unpacking import unpack
from liftline.sources.settings import FileFormat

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
) -> "pd.DataFrame":
    """The named columns, under the caller's spelling, indexed by their `line` in the file.

    Names match regardless of case and spacing, and may be keys of `form.computed`.

    - `number` gives float64. `true` and `false` are 1 and 0.
    - `date` gives datetime64. A year (1975, 1975.0), quarter or month is its first day.
    - `text` is exactly as typed but trimmed; only an empty cell is missing, so `NA` is a level.
    - `auto` is a number if all its values are, and otherwise text.

    A missing value (empty, `NA`, `null`, `--`, …) is NaN or NaT in the `nullable` columns.
    `optional` columns are left out if the file lacks them.
    Titles, a row of units, total rows and rows that fail `form.where` are left out. Any other
    fault raises InputError with the file and the line.
    """
    with TemporaryDirectory(prefix="liftline-") as scratch, connect() as db:
        db.execute(f"set temp_directory = {literal(scratch)}")
        file = whole_file(db, root, form, Path(scratch))
        request = Request(db, file.name, form, wanted_keys(form, columns), Path(scratch))
        with refusing_damage(request):
            rows = open_rows(request, unpack(request, file))
            if rows.malformed:
                raise request.refusal(rows.malformed[0].reason, rows.malformed[0].line)
            mapper = Mapper(request, rows)
            found = _find_columns(mapper, columns, nullable, optional)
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

    def parsed(self, conventions: Conventions) -> str:
        text = self.text
        if self.type == "date":
            iso = f"coalesce({conventions.iso(text)}, {moments.period_iso(text)})"
            return f"try_cast(left({iso}, 10) as date)"
        number = conventions.number(text) if self.value.is_written else numbers.plain_number(text)
        truth = f"case lower({text}) when 'true' then 1 when 'false' then 0 end"
        return f"coalesce({number}, {truth})"

    def fault(self, value: str) -> str:
        """SQL for the reason that a row's value cannot be used, if there is one."""
        if self.type == "date":
            reason = not_a_date(self.name, self.text)
        else:
            reason = quoting(self.name, self.text, "is not a number")
        if self.is_nullable:
            reason = f"if({numbers.is_missing(self.text)}, null, {reason})"
        return f"case when {value} is null then {reason} end"


def _find_columns(
    mapper: Mapper,
    columns: Mapping[str, ColumnType],
    nullable: Collection[str],
    optional: Collection[str],
) -> list[_Column]:
    by_key = {key(name): value for name, value in mapper.computed().items()}
    found: list[_Column] = []
    absent = []
    for name, kind in columns.items():
        if value := by_key.get(key(name)) or mapper.column(name):
            found.append(_Column(name, kind, value, name in nullable, f"t{len(found)}"))
        elif name not in optional:
            absent.append(name)
    if absent:
        raise mapper.missing(absent, "mend the name, or give `names` if there is no header")
    return found


def _load_texts(request: Request, rows: Rows, mapper: Mapper, columns: list[_Column]) -> None:
    where = mapper.where()
    cells = "".join(f", {column.value.text} as {column.text}" for column in columns)
    failed = failure({"where": where} | {f"computed.{c.name}": c.value for c in columns})
    first, first_type = next(iter(rows.types.items()))
    is_total = is_total_label(identifier(first)) if first_type == TEXT else "false"
    flags = f"{failed} as _failure, {is_total} as _is_total, {where.sql} as _is_wanted"
    texts = rows.select(f"_line, {flags}{cells}")
    request.db.execute(f"create table texts as from ({texts}) where _is_wanted")
    # A label such as `Total` is a level like any other, unless it stands only below the data.
    request.db.execute(
        "delete from texts where _line > (select max(_line) from texts where not _is_total)"
    )
    if figures := [c.text for c in columns if c.type in ("number", "date") and c.value.is_written]:
        request.db.execute(
            f"delete from texts where _line = {(rows.header_line or 0) + 1} "
            f"and _line < (select max(_line) from texts) and {holds_units(figures)}"
        )


def _typed(request: Request, rows: Rows, columns: list[_Column]) -> "pd.DataFrame":
    written = [column for column in columns if column.value.is_written]
    conventions = settle(
        request,
        rows,
        "from texts",
        [column.text for column in written if column.type in ("number", "auto")],
        [column.text for column in written if column.type == "date"],
    )
    plain = _plain_columns(request, columns) if conventions.decimal == "point" else set()
    cells, faults = [], ["_failure"]
    for column in columns:
        value = _value(request, column, None if column.text in plain else conventions)
        cells.append(f"{value} as {column.text}_value")
        if not (column.is_nullable and column.text in plain):
            faults.append(column.fault(f"{column.text}_value"))
    request.db.execute(f"create table typed as select texts.*, {', '.join(cells)} from texts")
    first_fault = f"""select coalesce({", ".join(faults)}) as reason, _line
        from typed where reason is not null order by _line limit 1"""
    for reason, line in request.db.execute(first_fault).fetchall():
        raise request.refusal(reason, line)
    frame = request.db.execute("select _line, columns('_value$') from typed order by 1").df()
    frame = frame.set_index("_line").rename_axis("line")
    return frame.set_axis([column.name for column in columns], axis="columns")


def _plain_columns(request: Request, columns: list[_Column]) -> set[str]:
    """Those that hold only numbers as programs write them, and so need no other spelling tried."""
    texts = [column.text for column in columns if column.type in ("number", "auto")]
    values = f"unnest({literals(texts)}) as name, unnest([{', '.join(texts)}]::varchar[]) as text"
    spelled = request.db.execute(
        f"""select distinct name from (select {values} from texts)
        where text is not null and {numbers.plain_number("text")} is null"""
    )
    return set(texts) - {name for (name,) in spelled.fetchall()}


def _value(request: Request, column: _Column, conventions: Conventions | None) -> str:
    if column.type == "text":
        return column.text
    if conventions is None:
        return f"{column.text}::double"
    value = column.parsed(conventions)
    unread = f"from (from texts where not {numbers.is_missing(column.text)}) where {value} is null"
    if column.type == "auto" and request.db.execute(f"select 1 {unread} limit 1").fetchall():
        return column.text
    return value
