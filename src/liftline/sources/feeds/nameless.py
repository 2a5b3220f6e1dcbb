"""Conversions with a placeholder for the user. They count for no variant, and may all be one's."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from liftline.common.tables import Status
from liftline.sources.feeds.checks.shares import differs, pooled
from liftline.sources.feeds.findings import Fault, Finding
from liftline.sources.feeds.like_days import ESTABLISHED_DAYS, KEPT_DAYS, Day

_NAMELESS = Fault("nameless")
_HARDLY_ANY, _NOTICEABLE, _FELT = 0.01, 0.025, 0.05
"""The share on like days, on one day, and over a run of days."""
_FEWEST = 10


def nameless_days(days: Sequence[Day], accepted: Collection[date]) -> Iterator[Finding]:
    """They fail where the log used to have none, and warn where it always had: they may be guests.

    Once one of their days is accepted, they are the norm.
    """
    sound: list[Day] = []
    run: list[Day] = []
    told, has_failed = 0, False
    for today in (day for day in days if day.nameless.whole):
        if today.nameless.part <= _NOTICEABLE * today.nameless.whole:
            sound += [today] if has_failed else [*run, today]
            run, told, has_failed = [], 0, False
            continue
        run.append(today)
        now, before = (pooled(day.nameless for day in each) for each in (run, sound[-KEPT_DAYS:]))
        is_felt = now.part >= _FELT * now.whole
        is_new = len(sound) >= ESTABLISHED_DAYS and before.part < _HARDLY_ANY * before.whole
        if is_felt and is_new and not has_failed and differs(now, before):
            told, has_failed = 0, True
        if not (has_failed or (is_felt and now.part >= _FEWEST)):
            continue
        detail = f"{now.part / now.whole:.0%} of the rows have a placeholder for the user's id"
        if has_failed:
            detail += ", unlike like days: does a page, perhaps one variant's, lose the id?"
        else:
            detail += ", and count for no variant: a variant that loses more ids looks worse."
        for day in run[told:]:
            status: Status = "fail" if has_failed else "warn"
            yield Finding("conversions", day.date, _NAMELESS, status, detail, today.date)
        told = len(run)
        if any(day.date in accepted for day in run):
            return
