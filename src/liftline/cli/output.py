"""Prints rows as a table, CSV or JSON, and text to the terminal's width."""

import csv
import json
import os
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from shutil import get_terminal_size
from typing import TYPE_CHECKING

from liftline.cli.options import Format
from liftline.common.spreadsheet import as_text
from liftline.common.wording import significant

if TYPE_CHECKING:
    from rich.table import Table

_WIDEST_TEXT = 100
_BOUNDLESS = 10_000
_LONGEST_WORD = 16


def print_rows(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    form: Format = Format.TABLE,
    title: str | None = None,
    digits: int = 6,
) -> None:
    if form is Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows(map(as_text, row) for row in chain([columns], rows))
    elif form is Format.JSON:
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        print(json.dumps(records, default=_json_value, ensure_ascii=False, indent=1))
    else:
        cells = [[_cell(value, digits) for value in row] for row in rows]
        # A pipe has no width to fit, and folded cells would defeat grep.
        has_width = sys.stdout.isatty() or "COLUMNS" in os.environ
        width = get_terminal_size().columns if has_width else _BOUNDLESS
        _print_cells(title, columns, cells, width)


def print_table(
    title: str, columns: Sequence[str], rows: Sequence[Sequence[str]], *, are_numbers: bool
) -> None:
    """One that is made to be read, so it is folded even in a pipe."""
    _print_cells(title, columns, rows, _text_width(), are_numbers=are_numbers)


def print_paragraph(heading: str, *paragraphs: str) -> None:
    lines = _folded(heading, "") if heading else []
    lines += [line for text in paragraphs if text for line in _folded(text, "  ")]
    print("\n".join(lines), end="\n\n")


def print_message(level: str, text: str) -> None:
    """On standard error. In a log it stays one line."""
    message = f"{level}: {printable(text)}"
    print(*(_folded(message, "") if sys.stderr.isatty() else [message]), sep="\n", file=sys.stderr)


def printable(text: str) -> str:
    """Text from a log must not drive the terminal."""
    return "".join(char if char.isprintable() or char.isspace() else "�" for char in text)


def _text_width() -> int:
    return min(get_terminal_size().columns, _WIDEST_TEXT)


def _folded(text: str, indent: str) -> list[str]:
    """Unlike textwrap, Rich knows that a Japanese letter takes two columns."""
    from rich.console import Console
    from rich.text import Text

    lines = Text(printable(text)).wrap(Console(), max(_text_width() - len(indent), 1))
    return [indent + line.plain.rstrip() for line in lines]


def _print_cells(
    title: str | None,
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
    width: int,
    *,
    are_numbers: bool = False,
) -> None:
    from rich.console import Console

    if title:
        print(*_folded(title, ""), sep="\n")
    tables = [_table(columns, rows, are_numbers=are_numbers)]
    if rows and _least_width(columns, rows) > width:
        tables = [_table((), list(zip(columns, row, strict=True))) for row in rows]
    for table in tables:
        Console(width=width).print(table, "")


def _least_width(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """What the table needs if no word is cut, but for a very long one."""
    words = (" ".join(cells).split() for cells in zip(columns, *rows, strict=True))
    return sum(min(max(map(len, own), default=0), _LONGEST_WORD) + 2 for own in words)


def _table(
    columns: Sequence[str], rows: Sequence[Sequence[str]], *, are_numbers: bool = False
) -> "Table":
    """With no columns, it is one record's names and values."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(
        box=box.SIMPLE_HEAD, show_header=bool(columns), show_edge=False, padding=(0, 0, 0, 1)
    )
    for at, column in enumerate(columns or ("", "")):
        heading, is_number = Text(printable(column)), are_numbers and at > 0
        table.add_column(heading, overflow="fold", justify="right" if is_number else "left")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def _json_value(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else str(value)


def _cell(value: object, digits: int) -> str:
    if isinstance(value, float):
        return significant(value, digits)
    return "" if value is None else str(value)
