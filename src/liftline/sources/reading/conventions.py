"""Settles what one value cannot tell: the decimal mark, and whether the day or month is first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from liftline.common.sql import with_value
from liftline.sources.reading import moments, numbers
from liftline.sources.reading.rows import Request, Rows


@dataclass(frozen=True)
class Conventions:
    decimal: numbers.Decimal
    order: moments.Order | None
    date_format: str | None

    def number(self, text: str) -> str:
        spelled = numbers.number("digits", self.decimal)
        spelled = with_value(numbers.bare_digits(text), "digits", spelled)
        if self.decimal == "comma":
            return spelled
        return f"coalesce({numbers.plain_number(text)}, {spelled})"

    def iso(self, text: str) -> str:
        spellings = [moments.formatted_iso(text, self.date_format)] if self.date_format else []
        spellings += [moments.plain_iso(text), moments.slashed_iso(text, self.order)]
        spelled = with_value(moments.parts(text), "found", moments.spelled_iso("found", self.order))
        return f"coalesce({', '.join([*spellings, spelled])})"


class _Votes(NamedTuple):
    """How many values fit only the first reading or only the second, and one that fits both."""

    first: int = 0
    second: int = 0
    open_line: int | None = None
    open_text: str | None = None


def settle(
    request: Request, rows: Rows, relation: str, amounts: Sequence[str], dates: Sequence[str]
) -> Conventions:
    """From the settings, or else from the text columns of `relation` that hold such values."""
    form = request.form
    decimal = form.decimal or _decimal(request, rows, relation, amounts)
    match form.date_format:
        case None:
            return Conventions(decimal, _order(request, relation, dates), None)
        case "day_first":
            return Conventions(decimal, "day_first", None)
        case "month_first":
            return Conventions(decimal, "month_first", None)
    return Conventions(decimal, None, form.date_format)


def _decimal(
    request: Request, rows: Rows, relation: str, columns: Sequence[str]
) -> numbers.Decimal:
    if not columns:
        return "point"
    point, comma = numbers.fits("part", "point"), numbers.fits("part", "comma")
    votes = _count(
        request,
        _values(relation, columns, numbers.bare_digits("text"), "regexp_matches(text, '[.,]')"),
        f"{point} and not {comma}",
        f"{comma} and not {point}",
        numbers.fits_either("part"),
    )
    if votes.first != votes.second:
        return "point" if votes.first > votes.second else "comma"
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    if votes.open_text and (votes.first or rows.separator == ";"):
        raise request.refusal(
            f"the mark in '{votes.open_text}' may set off decimals or thousands; "
            "say which with `decimal: point` or `decimal: comma`",
            votes.open_line,
        )
    return "point"


def _order(request: Request, relation: str, columns: Sequence[str]) -> moments.Order | None:
    if not columns:
        return None
    one, two, has_year = "part.one", "part.two", "part.year >= 1000"
    votes = _count(
        request,
        _values(relation, columns, moments.leading_fields("text"), moments.is_ambiguous("text")),
        f"{has_year} and {one} between 13 and 31 and {two} between 1 and 12",
        f"{has_year} and {two} between 13 and 31 and {one} between 1 and 12",
        f"({has_year} and {one} = {two}) is not true",
    )
    if bool(votes.first) != bool(votes.second):
        return "day_first" if votes.first else "month_first"
    # With no order such dates are rejected, unless each reads the same both ways.
    return None if votes.open_text else "day_first"


def _values(relation: str, columns: Sequence[str], part: str, is_telling: str) -> str:
    texts = f"select _line, unnest([{', '.join(columns)}]::varchar[]) as text from ({relation})"
    return f"select _line, text, {part} as part from ({texts}) where {is_telling}"


def _count(request: Request, values: str, first: str, second: str, is_open: str) -> _Votes:
    [votes] = request.db.execute(
        f"""select count(*) filter ({first}), count(*) filter ({second}),
            min(_line) filter ({is_open}), arg_min(left(text, 40), _line) filter ({is_open})
        from ({values})"""
    ).fetchall()
    return _Votes(*votes)
