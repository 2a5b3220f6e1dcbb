"""Decides which vanished files keep their rows, as those that a retention policy deletes must."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from posixpath import basename, dirname
from statistics import median_low
from typing import NamedTuple

from liftline.engine.workspace import Workspace
from liftline.sources.logs.vanished.parts import store_part
from liftline.sources.logs.vanished.replaced import replaced_rows
from liftline.sources.logs.vanished.series import undated, unnumbered, unversioned
from liftline.sources.schema import SourceKind
from liftline.store.manifest import StoredLog, TrackedFile

_MOST = 0.55
"""Of a day's rows. More than a half, which each of two versions of one day would have."""
STRAGGLERS = 0.1
"""A file's day with less than this share of a busy day's rows is not one of its own."""
_DAYS_OF_A_FEED = 3
"""A folder with fewer days may be a trial or a patch."""
_ALL = ""
"""The name of the series that holds every file."""

Files = dict[str, TrackedFile]


class Vanished(NamedTuple):
    kept: Files
    unmounted: Files
    """Those of folders that went all at once, which is an outage until the user says otherwise."""


class _Series(NamedTuple):
    first_name: str
    files_by_day: Counter[date]


def is_most(rows: int, other_rows: int) -> bool:
    return rows > _MOST * (rows + other_rows)


class Retention:
    """For the files of one block of settings."""

    def __init__(
        self,
        workspace: Workspace,
        kind: SourceKind,
        present: Sequence[TrackedFile],
        arrived: Sequence[TrackedFile],
        rewrites: Sequence[TrackedFile],
    ) -> None:
        """`arrived` have new contents. `rewrites` are those that may stand for vanished files."""
        self._workspace = workspace
        self._kind: SourceKind = kind
        self._stored = workspace.manifest.sources[kind].logs
        self._present = [file for file in present if file.log]
        self._arrived = self._logs(arrived)
        self._rewrites = [file for file in rewrites if file.log]

    def judge(self, absent: Mapping[str, TrackedFile]) -> Vanished:
        """A file is judged when it vanishes, and again when a new one replaces some of it."""
        new_days = {day for log in self._arrived for day in log.contents.days}
        still_held = {file.log for file in self._present}
        gone = {
            key: file
            for key, file in absent.items()
            if file.log and not (file.log in still_held and self._log(file).rows)
        }
        remains = self._without_replaced(
            [file for file in gone.values() if not file.gone or new_days & {*self._days(file)}]
        )
        left = {
            key: file.model_copy(update={"log": remains.get(str(file.log), file.log)})
            for key, file in gone.items()
        }
        at_stake, present = self._rows(left.values()), self._rows(self._present)
        emptied = {day for day, rows in at_stake.items() if is_most(rows, present[day])}
        kept = {
            key: file.model_copy(update={"gone": True, "refusal": None})
            for key, file in left.items()
            if (file.log == gone[key].log and (file.gone or self._opens_its_series(file)))
            or self._own_days(file) & emptied
            or self._answers_a_promise(file, gone[key])
        }
        unmounted = {key: gone[key] for key in self._in_unmounted_folders(left)}
        return Vanished({key: kept[key] for key in kept if key not in unmounted}, unmounted)

    def _without_replaced(self, files: Sequence[TrackedFile]) -> dict[str, str]:
        """Stores what is left of each log that is partly replaced, and gives its new key."""
        workspace, kind = self._workspace, self._kind
        logs = {str(file.log): self._log(file) for file in files}
        present, rewrites = self._logs(self._present), self._logs(self._rewrites)
        successors = self._successors(files)
        replaced = replaced_rows(workspace, kind, [*logs.values()], present, rewrites, successors)
        return {
            key: store_part(workspace, kind, key, f"not {replaced[log.id]}", rewrites)
            for key, log in logs.items()
            if log.id in replaced
        }

    def _successors(self, files: Sequence[TrackedFile]) -> Iterator[tuple[StoredLog, StoredLog]]:
        """`jp_v2.csv` is a version of `jp.csv`, and `us.csv` is not.

        Another number may be another server's, unless it comes as the last of the old name goes.
        """
        feeds = {unversioned(file.name) for file in self._present}
        by_feed, by_series = defaultdict(list), defaultdict(list)
        for new in self._rewrites:
            by_feed[unversioned(new.name)].append(new)
            by_series[unnumbered(new.name)].append(new)
        for old in files:
            feed = unversioned(old.name)
            is_swapped = not old.gone and feed not in feeds
            for log in self._logs(by_series[unnumbered(old.name)] if is_swapped else by_feed[feed]):
                yield self._log(old), log

    def _in_unmounted_folders(self, left: Files) -> list[str]:
        """Such a folder fed the same days as the others do, as one region's does."""
        folders: dict[str, Files] = defaultdict(dict)
        for key, file in left.items():
            if not file.gone and self._days(file):
                folders[dirname(undated(file.name))][key] = file
        if not folders:
            return []
        names = {undated(file.name) for file in self._present}
        present_days = {day for file in self._present for day in self._own_days(file)}
        return [
            key
            for folder, files in folders.items()
            if all(dirname(name) != folder for name in names)
            and len(present_days & {day for f in files.values() for day in self._own_days(f)})
            >= _DAYS_OF_A_FEED
            and (len(files) > 1 or basename(undated(min(files))) in map(basename, names))
            for key in files
        ]

    def _own_days(self, file: TrackedFile) -> set[date]:
        days = self._days(file)
        least = STRAGGLERS * max(days.values(), default=0)
        return {day for day, rows in days.items() if rows >= least}

    def _answers_a_promise(self, file: TrackedFile, as_it_was: TrackedFile) -> bool:
        """Even a file that never had a row says that its day is not missing."""
        promised = {None, *(other.promised_day for other in self._present)}
        is_replaced = self._days(as_it_was) and not self._days(file)
        return file.promised_day not in promised and not is_replaced

    def _opens_its_series(self, file: TrackedFile) -> bool:
        """Retention takes one hour's or one region's file at a time, and none is most of a day."""
        day = self._main_day(file)
        for name in (undated(file.name), unnumbered(file.name)):
            rest = self._series.get(name)
            if not day or not rest or rest.first_name < file.name or len(rest.files_by_day) < 2:
                continue
            # Where other days have one file, this day's second was a stray or an old version.
            first, *later = days = sorted(rest.files_by_day)
            if day == first and any(rest.files_by_day[one] > 1 for one in later):
                return True
            if day < first and median_low(self._series[_ALL].files_by_day[d] for d in days) > 1:
                return True
        return False

    @cached_property
    def _series(self) -> dict[str, _Series]:
        series: dict[str, _Series] = {}
        for file in sorted(self._present, key=lambda file: file.name):
            if day := self._main_day(file):
                for name in {undated(file.name), unnumbered(file.name), _ALL}:
                    series.setdefault(name, _Series(file.name, Counter())).files_by_day[day] += 1
        return series

    def _main_day(self, file: TrackedFile) -> date | None:
        days = self._days(file)
        return max(days, key=days.__getitem__, default=None)

    def _log(self, file: TrackedFile) -> StoredLog:
        return self._stored[str(file.log)]

    def _logs(self, files: Iterable[TrackedFile]) -> list[StoredLog]:
        return list({file.log: self._log(file) for file in files if file.log}.values())

    def _days(self, file: TrackedFile) -> dict[date, int]:
        return {day: held.rows for day, held in self._log(file).contents.days.items()}

    def _rows(self, files: Iterable[TrackedFile]) -> Counter[date]:
        rows = Counter[date]()
        for file in {file.log: file for file in files}.values():
            rows.update(self._days(file))
        return rows
