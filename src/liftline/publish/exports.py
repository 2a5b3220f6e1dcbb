"""The decision tables as CSV files and one workbook, in which users' text is never a formula."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from liftline.budgets.page.names import STRATEGY_ORDER
from liftline.common.files import replacing
from liftline.common.spreadsheet import as_text
from liftline.common.sql import Connection

WORKBOOK = "decisions.xlsx"
MOST_SHEET_ROWS = 50_000

_TODAY = """
    semi join (select experiment, max(as_of) as as_of from decisions group by all)
    using (experiment, as_of)
"""
_FINISHED = "(select experiment from rollouts where recorded)"
EXPORTS = {
    "decisions": f"from decisions {_TODAY} anti join {_FINISHED} using (experiment)",
    "comparisons": f"from comparisons {_TODAY}",
    "allocations": f"from allocations {_TODAY}",
    "study_verdicts": "from study_verdicts",
    "budget_strategies": "from budget_strategies",
    "budget_plans": """
        select budget, as_of, strategy, day, channel, spend, revenue, jitter, jittered_spend
        from budget_plans
    """,
    "programme": "from programme",
}

Sheet = tuple[Sequence[str], Sequence[Sequence[object]]]


def write_exports(db: Connection, folder: Path) -> None:
    sheets: dict[str, Sheet] = {}
    for name, query in EXPORTS.items():
        asked_first = f"budget, {STRATEGY_ORDER}, " * name.startswith("budget")
        result = db.execute(f"from ({query}) order by {asked_first}columns(*)")
        columns, rows = sheets[name] = [each[0] for each in result.description], result.fetchall()
        write_csv(folder / f"{name}.csv", [columns, *rows])
    with replacing(folder / WORKBOOK) as draft:
        try:
            _write_workbook(draft, sheets)
        except FileCreateError as error:
            raise OSError(f"{folder / WORKBOOK}: {error}") from error


def write_csv(path: Path, rows: Sequence[Sequence[object]]) -> None:
    # Without the byte-order mark, Excel reads UTF-8 in the local code page.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)


def _write_workbook(path: Path, sheets: Mapping[str, Sheet]) -> None:
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(path, options) as book:
        bold = book.add_format({"bold": True})
        for name, (columns, rows) in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            sheet.freeze_panes(1, 1)
            sheet.write_row(0, 0, columns, bold)
            for at, column in enumerate(columns):
                sheet.set_column(at, at, 80 if column == "reason" else max(len(column) + 2, 16))
            for line, row in enumerate(rows[:MOST_SHEET_ROWS], start=1):
                sheet.write_row(line, 0, row)
            if len(rows) > MOST_SHEET_ROWS:
                sheet.write(MOST_SHEET_ROWS + 1, 0, f"{name}.csv has all {len(rows):,} rows.", bold)


def _write_text(sheet: Any, line: int, column: int, text: str, style: object = None) -> object:
    """XlsxWriter would guess at formulas and links, and copies `<r>…</r>` into its XML as it is."""
    if text.startswith("<r>"):
        return sheet.write_rich_string(line, column, text[:1], text[1:2], text[2:])
    return sheet.write_string(line, column, text, style)
