"""What a source's files say of its days: rows left out, and files that are absent or refused."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date

from liftline.sources.feeds.findings import ABSENT, Fault, Finding
from liftline.sources.feeds.like_days import KEPT_DAYS, Day, LikeDays, falls_short, users
from liftline.sources.reading.paths import date_in
from liftline.sources.schema import SourceKind
from liftline.store.day_figures import Share
from liftline.store.manifest import SourceState, StoredLog, TrackedFile

_ONE_DAY = 0.75
"""A file is one day's if that has this share of its rows; the others are late, or across zones."""
_UNDATED_FAILS = 0.02


class SourceFiles:
    def __init__(self, kind: SourceKind, state: SourceState) -> None:
        self._kind = kind
        self._files = state.sorted_files()
        holders = {file.log: file for file in self._files if file.log}
        self._logs = [(file, state.logs[key]) for key, file in holders.items()]
        self.left_out = Counter[date]()
        self.blocks: dict[date, Counter[int]] = defaultdict(Counter)
        self._anonymous, self._nobodys = Counter[date](), Counter[date]()
        self.promised = {file.promised_day for file in self._files if file.promised_day}
        for file, log in self._logs:
            if day := _day_of(file, log):
                self.left_out[day] += log.rows_filtered + log.rows_rejected
            for day, stored in log.contents.days.items():
                self.blocks[day][file.block] += stored.rows
            self._anonymous.update(log.rows_anonymous)
            self._nobodys.update(state.duplicates.nobodys.get(log.id, {}))

    def nameless(self, day: date, in_use: int) -> Share:
        """Placeholders are filtered as they are read, known from all logs, or else still in use."""
        unread = self._anonymous[day]
        return Share(unread + self._nobodys[day] + in_use, unread + self.blocks[day].total())

    def findings(self, arrived: Sequence[Day], absent: Collection[date]) -> Iterator[Finding]:
        """Lost rows that carry no day are put down to the days that are thinner than usual."""
        days, thin = [day.date for day in arrived], [*_thin_days(arrived)]
        for day in absent:
            yield self._finding(day, ABSENT, "a file that the settings name is missing or refused.")
        for file, log in self._logs:
            if log.rows_undated > _UNDATED_FAILS * (log.rows + log.rows_undated):
                detail = (
                    f"{log.rows_undated:,} rows of {file.name} have a placeholder for a date, "
                    "such as 1970-01-01: were their times lost, or written in another unit?"
                )
                held = {own} if (own := _day_of(file, log)) else {*log.contents.days}
                for day in sorted(held.intersection(thin) or held.intersection(days)):
                    yield self._finding(day, "undated", detail)
        for file in self._files:
            if file.refusal and not file.log and file.promised_day is None:
                detail = f"rows may be missing, since {file.name} is refused."
                for day in self._days_of_refused(file, days, thin):
                    yield self._finding(day, "refused", detail)

    def _finding(self, day: date, kind: str, detail: str) -> Finding:
        return Finding(self._kind, day, Fault(kind), "fail", detail, day)

    def _days_of_refused(
        self, file: TrackedFile, days: Collection[date], thin: Collection[date]
    ) -> Collection[date]:
        """A file that is named as the good ones are is part of the log, whichever days it holds."""
        named = date_in(file.name)
        if named and (self._are_daily or not self._logs):
            return [named] if named in days else []
        is_part = any(_form(file.name) == _form(good.name) for good, _ in self._logs)
        return thin or (days if is_part or not self._logs else [])

    @property
    def _are_daily(self) -> bool:
        return 2 * sum(bool(_day_of(file, log)) for file, log in self._logs) > len(self._logs)


def _day_of(file: TrackedFile, log: StoredLog) -> date | None:
    """The day whose file it is, if it is one day's."""
    days = log.contents.days
    main = next((day for day in days if days[day].rows >= _ONE_DAY * log.rows), None)
    return file.promised_day or main or (None if days else date_in(file.name))


def _form(name: str) -> str:
    return re.sub(r"[0-9a-f]*\d[0-9a-f]*", "0", name)


def _thin_days(days: Sequence[Day]) -> Iterator[date]:
    """Those with clearly fewer rows than the busier days before them."""
    sound: list[Day] = []
    for today in days:
        like = LikeDays(today.date, sound[-KEPT_DAYS:])
        if like.recent and (not today.own.rows or falls_short(users(today), like.low(users), 0.75)):
            yield today.date
        else:
            sound.append(today)
