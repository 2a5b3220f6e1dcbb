"""Options that several commands share."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

HERE = Path()

ProjectOption = Annotated[
    Path,
    typer.Option("--project", envvar="LIFTLINE_PROJECT", metavar="DIR", help="The project folder."),
]


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]


def day_option(name: str, meaning: str) -> Any:
    return typer.Option(name, parser=_day, metavar="YYYY-MM-DD", help=meaning)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"'{text}' is not a date like 2026-03-01") from None
