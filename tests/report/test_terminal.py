import json
import re

import pytest
from rich.cells import cell_len
from typer.testing import CliRunner

from liftline.cli import app
from tests.report.reading import table_of


def show(site, *arguments):
    arguments = ["show", *arguments, "--project", str(site.root)]
    return CliRunner().invoke(app, arguments, env={"COLUMNS": "80"}, catch_exceptions=False).stdout


def said(site, *arguments):
    return " ".join(show(site, *arguments).split())


@pytest.mark.parametrize(
    "name", ["", "winner", "japanese", "long", "march", "television", "next_month", "comparisons"]
)
def test_everything_fits_80_columns_in_round_numbers(ordinary, name):
    text = show(ordinary, *filter(None, [name]))
    assert 0 < max(map(cell_len, text.splitlines())) <= 80
    assert not re.search(r"[1-9]\d*\.\d{4}|\.0*[1-9]\d{4}", text)


def test_the_overview_has_open_work_first_and_the_days_still_needed(ordinary):
    text = said(ordinary)
    order = ["winner (experiment", "long (experiment", "Starts on 6 Apr", "Finished: shipped."]
    assert sorted(order, key=text.index) == order
    [(days,)] = ordinary.rows(
        "select days_left from power semi join (select experiment, as_of, leader as variant "
        "from decisions) using (experiment, as_of, variant) "
        "where experiment = 'long' order by as_of desc limit 1"
    )
    assert f"Still needed: {days} days" in text.partition("long (experiment")[2][:400]


def test_a_budget_leads_with_the_plan_that_was_asked_for(ordinary):
    text = said(ordinary, "march")
    assert text.startswith("march (budget, as of 2026-03-12): fixed_total")
    assert (
        text.index("that makes ¥9,000,000") < text.index("Your total") < text.index("Most profit")
    )
    assert "max_profit" not in said(ordinary)


def test_the_terminal_quotes_the_pages_figures(ordinary):
    *_, row = table_of(ordinary.root / "reports/experiment-winner.html", "Figures for conversion")
    assert " ".join(row) in said(ordinary, "winner")


def test_an_earlier_day_is_shown_as_it_was(ordinary):
    assert "as of 2026-03-03): continue" in said(ordinary, "winner", "--day", "2026-03-03")
    assert "Shipped" not in said(ordinary, "shipped", "--day", "2026-03-09")


def test_programs_get_every_strategy_unrounded(ordinary):
    rows = json.loads(show(ordinary, "march", "--format", "json"))
    assert list(rows[0]) == ["budget", "as_of", "strategy", "channel", "spend", "revenue"]
    assert {row["strategy"] for row in rows} == {"fixed_total", "max_profit", "break_even"}
    assert any(row["spend"] % 1 for row in rows)
