import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liftline.budgets.page.schedule import Schedule
from liftline.report.rows import Row, Rows
from tests.report.ordinary import BUDGET, START
from tests.report.reading import table_of, text_of


@pytest.fixture
def page(ordinary):
    return ordinary.root / "reports/budget-march.html"


@pytest.fixture
def plan(ordinary):
    return ordinary.sql("from budget_plans where strategy = 'fixed_total' order by day")


def yen(text):
    assert text.startswith("¥")
    return int(text[1:].replace(",", ""))


def test_the_amounts_to_enter_are_the_jittered_ones_of_the_days_left(page, plan):
    (_, *channels, _), *days, totals = table_of(page, "The amounts to enter")
    assert (days[0][0], days[-1][0], len(days)) == ("Fri 13 Mar", "Tue 31 Mar", 19)
    left = plan[~plan.spent].pivot(index="day", columns="channel")
    for at, channel in enumerate(channels, start=1):
        amounts = [yen(row[at]) for row in days]
        assert amounts == pytest.approx(list(left.jittered_spend[channel]), abs=1)
        assert amounts != pytest.approx(list(left.spend[channel]), rel=0.01)
        assert sum(amounts) == yen(totals[at])
    assert all(sum(map(yen, row[1:-1])) == yen(row[-1]) for row in (*days, totals))
    _, *gone, spent = table_of(page, "Already spent")
    assert len(gone) == 12
    assert yen(spent[-1]) + yen(totals[-1]) == BUDGET
    assert f"Spend the remaining {totals[-1]} from 13 to 31 Mar 2026" in text_of(page)


def test_the_change_against_usual_is_that_of_the_days_left(page, plan):
    left = plan[~plan.spent].groupby("channel")[["jittered_spend", "usual_spend"]].sum()
    change = left.jittered_spend.search / left.usual_spend.search - 1
    assert [row[3] for row in table_of(page, "By channel") if row[0] == "search"] == [
        f"{change:+.1%}"
    ]
    assert f"on the days left, search gets {change:.0%} more" in text_of(page)


def test_the_download_is_the_table_and_nothing_else(page):
    heading, *rows = csv.reader(page.with_suffix(".plan.csv").read_text("utf-8-sig").splitlines())
    (_, *channels, _), *days, _ = table_of(page, "The amounts to enter")
    assert (heading, rows[0][0]) == (["day", *channels, "total JPY"], "2026-03-13")
    assert [list(map(int, row[1:])) for row in rows] == [list(map(yen, row[1:])) for row in days]


def test_the_analysts_export_starts_with_the_plan_that_was_asked_for(page):
    lines = page.with_name("budget_plans.csv").read_text("utf-8-sig").splitlines()
    assert next(csv.DictReader(lines))["strategy"] == "fixed_total"


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=20), st.sampled_from(["USD", "KWD", None]))
def test_rounding_keeps_the_total_and_moves_no_amount_by_a_unit(amounts, currency):
    cells = Rows(Row(day=START, channel=str(n), amount=amount) for n, amount in enumerate(amounts))
    schedule = Schedule.of(cells, currency)
    _, (_, *rounded, total) = schedule.csv_rows()
    unit = 10**-schedule.decimals
    assert rounded == pytest.approx(amounts, abs=unit)
    assert total == pytest.approx(sum(amounts), abs=0.501 * unit)
    assert sum(rounded) == pytest.approx(total)
