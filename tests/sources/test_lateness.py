from datetime import date, timedelta

import pytest

from liftline.common.days import Period
from liftline.sources.logs.lateness import incomplete_days, note_arrivals
from liftline.store.manifest import Contents, DayRows, SourceState, StoredLog, TrackedFile

DAYS = [date(2026, 3, 1) + timedelta(number) for number in range(22)]
PERIOD = Period(DAYS[0], DAYS[-1])


def files(rows_by_age, *, every=1, name="{}.csv", promised=False, resent=False):
    """Each file holds so many rows of its own day, of the day before, and so on."""
    state = SourceState()
    for number, day in list(enumerate(DAYS))[::every]:
        ages = {age: rows for age, rows in enumerate(rows_by_age[: number + 1]) if rows}
        days = {DAYS[number - age]: DayRows(rows, "") for age, rows in ages.items()}
        contents = Contents.model_construct(days=days)
        state.logs[str(number)] = StoredLog.model_construct(id=number, contents=contents)
        state.files[str(number)] = TrackedFile.model_construct(
            name=name.format(day), promised_day=day if promised else None, log=str(number)
        )
        if resent and day != DAYS[-1]:
            oldest = DAYS[number] - timedelta(len(rows_by_age) - 1)
            state.duplicates.lost[number] = {d: rows for d, rows in days.items() if d != oldest}
    return state


@pytest.mark.parametrize(
    ("state", "late_by"),
    [
        (files([100, 0, 0, 50]), 3),
        (files([100, 0, 0, 50], name="dt={:%Y%m%d}/part-1.csv"), 3),
        (files([100, 0, 0, 50], name="{:year=%Y/month=%m/day=%d}/part-1.csv"), 3),
        (files([1000, 300, 100, 40, 10, 5]), 3),
        (files([0, 0, 100], promised=True), 2),
        (files([1000, 12]), None),
        (files([20, 0, 5]), None),
        (files([100] * 7, every=7), None),
        (files([100] * 3, resent=True), None),
        (files([100, 0, 0, 50], name="orders.csv"), None),
    ],
    ids=[
        "a third",
        "a date in the path",
        "a date in three folders",
        "a trickle does not count",
        "all of them",
        "a tiny share",
        "a handful",
        "weekly exports",
        "overlapping exports",
        "no dates",
    ],
)
def test_files_show_how_late_rows_come(state, late_by):
    assert incomplete_days(state, PERIOD).get(DAYS[-1]) == late_by


def test_a_day_is_not_told_of_later_files():
    assert min(incomplete_days(files([100, 0, 0, 50]), PERIOD)) == DAYS[4]


def runs(rows_seen, days=DAYS):
    state = SourceState()
    for today in days:
        note_arrivals(state.arrivals, {day: rows_seen(day, today) for day in DAYS}, today)
    return incomplete_days(state, PERIOD)


def test_runs_show_that_days_keep_growing():
    learnt = runs(lambda day, today: 100 + 50 * ((today - day).days >= 3))
    assert learnt == dict.fromkeys(DAYS[5:], 3)


def test_a_correction_or_a_missing_file_is_no_habit():
    assert not runs(lambda day, today: 100 + 50 * (today >= DAYS[9]))
    assert not runs(lambda day, today: 100 * (day.weekday() < 5 or (today - day).days >= 2))
