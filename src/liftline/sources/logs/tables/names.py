"""A table's days go by names like a folder's files: `clicks-query/2026-03-01`."""

from collections.abc import Mapping
from datetime import date

from liftline.common.fingerprint import fingerprint
from liftline.sources.reading.databases.tables import Day
from liftline.sources.schema import SourceKind
from liftline.store.manifest import TrackedFile

_NO_DAY = "other"
_STAMP_PREFIX = "table:"
MAY_BE_GONE = _STAMP_PREFIX
"""The stamp of a day that `liftline keep` has named. Only reading it again tells."""


def stamp(place: str, version: str) -> str:
    return _STAMP_PREFIX + fingerprint(place, version)


def is_table_day(file: TrackedFile) -> bool:
    return file.stamp.startswith(_STAMP_PREFIX)


def by_day(files: Mapping[str, TrackedFile], block: int) -> dict[Day, TrackedFile]:
    days = (file for file in files.values() if file.block == block and is_table_day(file))
    return {day_named(file.name): file for file in days}


def query_folder(kind: SourceKind, block: int) -> str:
    return f"{kind}-query-{block + 1}" if block else f"{kind}-query"


def day_name(folder: str, day: Day) -> str:
    return f"{folder}/{day or _NO_DAY}"


def day_named(name: str) -> Day:
    last = name.rpartition("/")[2]
    return None if last == _NO_DAY else date.fromisoformat(last)
