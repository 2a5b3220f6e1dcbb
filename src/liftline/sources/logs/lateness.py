"""How late a source's rows reach the log, learnt from its files' days and from earlier runs."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date, timedelta

from liftline.common.days import Period
from liftline.metrics.observations import MOST_DAYS_LATE
from liftline.sources.reading.paths import date_in
from liftline.store.manifest import Arrivals, SourceState

_LEAST_ROWS, _LEAST_SHARE = 10, 0.03
"""Of a day's delivery. Fewer late rows than either cannot sway a result."""
_MEMORY_DAYS = 28
_FILES_FOR_A_HABIT, _RUNS_FOR_A_HABIT = 2, 3
"""Runs also see one-off corrections, so more of them must agree."""


def incomplete_days(state: SourceState, period: Period) -> dict[date, int]:
    """For each day on which rows were known to come late: how many of the latest days lack some."""
    found: dict[date, int] = {}
    for deliveries, habit in (
        (_late_in_files(state), _FILES_FOR_A_HABIT),
        (state.arrivals.late_by, _RUNS_FOR_A_HABIT),
    ):
        for day in period.days() if deliveries else ():
            recent = sorted(deliveries.get(day - timedelta(n), 0) for n in range(_MEMORY_DAYS))
            if late_by := recent[-habit]:
                found[day] = max(found.get(day, 0), late_by)
    return found


def note_arrivals(arrivals: Arrivals, rows: Mapping[date, int], through: date) -> None:
    """At a day's first run, records how far back the days that the last such run saw have grown."""
    before = arrivals.rows
    unseen_from = max(before) + timedelta(1) if before else date.min
    if through < unseen_from:
        return
    recent = {day: rows.get(day, 0) for day in _recent(through)}
    # A day that had no rows was missing, which is not the same as late.
    grown = {day: rows.get(day, 0) - count for day, count in before.items() if count}
    fresh = sum(count for day, count in recent.items() if day >= unseen_from)
    late = {(unseen_from - day).days: count for day, count in grown.items() if count > 0}
    if late_by := _days_late(late, fresh):
        arrivals.late_by[through] = late_by
    arrivals.rows = recent


def _recent(day: date) -> list[date]:
    return Period(day - timedelta(MOST_DAYS_LATE - 1), day).days()


def _days_late(late: Mapping[int, int], on_time: int) -> int:
    """The most days by which a material part of one delivery was late."""
    least, rows = max(_LEAST_ROWS, _LEAST_SHARE * (on_time + sum(late.values()))), 0
    for days in sorted(late, reverse=True):
        rows += late[days]
        if rows >= least:
            return days
    return 0


def _late_in_files(state: SourceState) -> dict[date, int]:
    """By the day in a file's name. A row that a later file only sends again is not late."""
    dated = [
        (day, file)
        for file in state.files.values()
        if file.log and (day := file.promised_day or date_in(file.name))
    ]
    added: dict[date, Counter[int]] = defaultdict(Counter)
    kept, known = Counter[date](), Counter[date]()
    for delivered, file in sorted(dated, key=lambda pair: (pair[0], pair[1].name)):
        log = state.logs[str(file.log)]
        lost = state.duplicates.lost.get(log.id, {})
        for day, stored in log.contents.days.items():
            kept[day] += stored.rows - (lost[day].rows if day in lost else 0)
            so_far, days = max(known[day], kept[day], stored.rows), (delivered - day).days
            # Unless it is promised for one day, a file may be the first to cover several.
            is_late = days > 0 and (file.promised_day or known[day])
            if days <= MOST_DAYS_LATE:
                added[delivered][days if is_late else 0] += so_far - known[day]
            known[day] = so_far
    late_by = {day: _days_late(rows, rows.pop(0, 0)) for day, rows in added.items()}
    return {day: days for day, days in late_by.items() if days}
