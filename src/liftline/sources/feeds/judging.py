"""Puts each of a source's days to its checks. No I/O: figures in, findings out."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import islice, takewhile

from liftline.sources.feeds.changed_ids import days_like_the_broken, respelt_days
from liftline.sources.feeds.checks import (
    amounts,
    matching,
    missing_rows,
    shares,
    unmapped_events,
    volume,
)
from liftline.sources.feeds.empty_days import empty_days
from liftline.sources.feeds.findings import Fault, Finding
from liftline.sources.feeds.like_days import KEPT_DAYS, Day, LikeDays
from liftline.sources.feeds.lost_clicks import lost_clicks
from liftline.sources.feeds.nameless import nameless_days
from liftline.sources.schema import SourceKind

Check = Callable[[Day, LikeDays], Iterator[tuple[Fault, str]]]

CHECKS: Mapping[SourceKind, Sequence[Check]] = {
    "clicks": (shares.columns, shares.variants, shares.spellings, shares.rows_kept),
    "conversions": (
        shares.columns,
        shares.signs,
        shares.varied_amounts,
        shares.repeats,
        shares.order_of_events,
        shares.rows_kept,
        amounts.sizes,
        matching.matches,
        matching.fresh_matches,
        matching.earlier_matches,
        matching.distinct_users,
        matching.id_lengths,
        missing_rows.nearly_empty,
        missing_rows.silent_hours,
        missing_rows.vanished_parts,
        missing_rows.vanished_values,
        missing_rows.skipped_numbers,
        unmapped_events.in_common_values,
    ),
    "identities": (shares.rows_kept, missing_rows.nearly_empty),
    "spend": (amounts.spend_totals,),
}
_ALSO_BACKWARDS = (
    shares.columns,
    shares.variants,
    shares.spellings,
    shares.repeats,
    matching.fresh_matches,
)
"""A feed may begin broken, which shows only once it is mended."""
_LONGER_THAN_A_RHYTHM = 14


def judge(kind: SourceKind, days: Sequence[Day], accepted: Collection[date] = ()) -> list[Finding]:
    """`days` are consecutive, less those whose file is absent."""
    history = _History(kind, accepted)
    findings = [found for day in days for found in history.judge(day)]
    if kind == "clicks":
        findings += lost_clicks(days)
    elif kind == "spend":
        findings = amounts.less_flights(findings)
    else:
        findings += [*empty_days(kind, days), *days_like_the_broken(findings, days)]
        findings += respelt_days(days)
    if kind == "conversions":
        findings += nameless_days(days, accepted)
    findings += volume.changes(kind, days)
    return with_accepted(findings, accepted, lasting={day.date for day in days if day.own.rows})


def with_accepted(
    findings: Sequence[Finding], accepted: Collection[date], lasting: Collection[date] = ()
) -> list[Finding]:
    """In order of day. A fault that is accepted stays so while it goes on, on `lasting` days."""
    last_accepted: dict[Fault, date] = {}
    marked = []
    for found in sorted(findings, key=lambda found: found.day):
        goes_on = (
            last_accepted.get(found.fault) == found.day - timedelta(1) and found.day in lasting
        )
        if is_accepted := goes_on or found.day in accepted or found.needed_with in accepted:
            last_accepted[found.fault] = found.day
        marked.append(found._replace(status="pass") if is_accepted else found)
    return marked


class _History:
    """A day that failed is no like day for that fault, so a break never becomes the norm."""

    def __init__(self, kind: SourceKind, accepted: Collection[date]) -> None:
        self._kind, self._accepted = kind, accepted
        self._days: list[Day] = []
        self._failed: dict[tuple[Check, Fault], dict[date, None]] = defaultdict(dict)
        self._real: set[Fault] = set()
        """Changes that were accepted, and that the like days have yet to catch up with."""

    def judge(self, today: Day) -> list[Finding]:
        like, findings = LikeDays(today.date, self._days[-KEPT_DAYS:]), []
        if like.recent and today.own.rows:
            findings += self._faults(today, like)
            findings += self._mended(today, like.recent[-1])
        self._days.append(today)
        return findings

    def _faults(self, today: Day, like: LikeDays) -> list[Finding]:
        found = {(c, fault): text for c in CHECKS[self._kind] for fault, text in c(today, like)}
        for (check, fault), days in self._failed.items():
            if next(reversed(days)) >= like.sound[0].date:
                sound = (day for day in reversed(self._days) if day.date not in days)
                before = LikeDays(today.date, [*islice(sound, KEPT_DAYS)][::-1])
                found.pop((check, fault), None)
                if before.recent and (detail := dict(check(today, before)).get(fault)):
                    found[check, fault] = detail
        details = {fault: detail for (_, fault), detail in found.items()}
        self._real = {*details} if today.date in self._accepted else self._real & {*details}
        for check, fault in found:
            if fault in self._real:
                self._failed.pop((check, fault), None)
            else:
                self._failed[check, fault][today.date] = None
        return [
            Finding(self._kind, today.date, f, "pass" if f in self._real else "fail", d, today.date)
            for f, d in details.items()
        ]

    def _mended(self, today: Day, last: Day) -> Iterator[Finding]:
        """Earlier days that fail against this one, with no sound day for long before them."""

        def against_today(check: Check, day: Day) -> dict[Fault, str]:
            return dict(check(day, LikeDays(day.date, [today])))

        for check in (check for check in CHECKS[self._kind] if check in _ALSO_BACKWARDS):
            for fault in against_today(check, last):
                if any(fault == failed for _, failed in self._failed):
                    continue
                earlier = [day for day in reversed(self._days) if day.own.rows]
                details = (against_today(check, day).get(fault) for day in earlier)
                broken = list(zip(earlier, takewhile(bool, details), strict=False))
                if len(broken) >= min(len(earlier), _LONGER_THAN_A_RHYTHM):
                    for day, detail in broken:
                        found = Finding(
                            self._kind, day.date, fault, "fail", str(detail), today.date
                        )
                        yield found._replace(needed_with=today.date)
