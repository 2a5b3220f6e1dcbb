"""`liftline compare`."""

import json
import re
from dataclasses import asdict
from typing import Annotated

import typer

from liftline.cli import values
from liftline.cli.options import HERE, Format, FormatOption, ProjectOption
from liftline.cli.output import print_rows
from liftline.common.errors import UsageError

_WHOLE = r"\d{1,3}(?:,\d{3}){1,5}|\d{1,18}"
_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?:\.\d*)?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_TOTALS = re.compile(
    rf"(?:(?P<name>.+)=)?(?P<figures>(?:{_WHOLE}|{_NUMBER}/{_NUMBER})/(?:{_WHOLE}))"
)

Text = str | None
Totals = tuple[int, int] | tuple[float, float, int]


def compare(
    counts: Annotated[
        list[str],
        typer.Argument(
            metavar="[NAME=]CONVERSIONS/USERS...",
            help="One a variant; the first is the control. For means: MEAN/VARIANCE/USERS, "
            "with the variance of one user's value.",
        ),
    ],
    prior: Annotated[Text, typer.Option(metavar="ALPHA,BETA", help="A Beta prior.")] = None,
    expect: Annotated[
        Text, typer.Option(metavar="5-15%", help="A prior as the range that you expect.")
    ] = None,
    benchmark: Annotated[Text, typer.Option(metavar="RATE", help="A known rate to beat.")] = None,
    next_users: Annotated[
        int | None, typer.Option("--next", metavar="N", help="Predict buyers among N more users.")
    ] = None,
    value: Annotated[float | None, typer.Option(help="What a conversion is worth.")] = None,
    costs: Annotated[
        Text, typer.Option(metavar="A,B,...", help="Each variant's cost per user.")
    ] = None,
    daily: Annotated[
        bool, typer.Option("--daily", help="Hold however often the totals so far are judged.")
    ] = False,
    tuned_to_users: Annotated[
        int | None,
        typer.Option(metavar="N", help="Daily intervals are tightest at N users in all (20,000)."),
    ] = None,
    alpha: Annotated[float, typer.Option(help="One minus the level of the intervals.")] = 0.05,
    form: FormatOption = Format.TABLE,
    project: ProjectOption = HERE,
) -> None:
    """Turn counts or means into a verdict: `liftline compare 941/3000 912/3000`."""
    from liftline.api.counts import compare

    result = compare(
        *map(_totals, counts),
        prior=None if prior is None else _shapes(prior),
        expect=None if expect is None else values.share_range("--expect", expect),
        benchmark=None if benchmark is None else values.share("--benchmark", benchmark),
        next_users=next_users,
        value=value,
        costs=None if costs is None else values.numbers("--costs", costs),
        daily=daily,
        tuned_to_users=tuned_to_users,
        alpha=alpha,
    )
    if form is Format.JSON:
        print(
            json.dumps(asdict(result) | {"verdict": result.verdict}, ensure_ascii=False, indent=1)
        )
    elif form is Format.CSV:
        rows = result.rows()
        print_rows([*rows[0]], ([row.get(key) for key in rows[0]] for row in rows), form)
    else:
        print(result)
        looks = "daily looks" if daily else "one look"
        print(f"This holds for {looks}, at users who have all had the same time to convert.")


def _totals(text: str) -> Totals | dict[str, Totals]:
    if not (match := _TOTALS.fullmatch(text.strip())):
        raise UsageError(
            f"'{text}' is not conversions/users, such as 941/3000 or B=941/3000, "
            "nor mean/variance/users, such as 4.2/310.5/3000"
        )
    first, *variance, users = match["figures"].replace(",", "").split("/")
    totals: Totals = (
        (float(first), float(variance[0]), int(users)) if variance else (int(first), int(users))
    )
    return {match["name"]: totals} if match["name"] else totals


def _shapes(text: str) -> tuple[float, float]:
    match values.numbers("--prior", text):
        case [alpha, beta]:
            return alpha, beta
    raise UsageError(f"--prior: '{text}' is not two shapes, such as 3,25")
