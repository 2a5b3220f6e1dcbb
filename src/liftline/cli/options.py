"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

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
