"""A log's rows in the smallest sets that change together: one file's rows of one day."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date

from liftline.common.fingerprint import fingerprint
from liftline.store.manifest import Duplicates, StoredLog
from liftline.store.partitions import Piece


def pieces_of_day(
    day: date, logs: Iterable[StoredLog], duplicates: Duplicates, reading: object
) -> Iterator[tuple[str, Piece]]:
    """By fingerprint. `reading` stands for all else that decides what the day's rows say.

    Rows that lose to a twin are a piece of their own, so a repeat touches only a few users.
    """
    copies = Counter[str]()
    for log in logs:
        stored = log.contents.days[day]
        content = fingerprint(day, stored, log.contents.columns, reading)
        copies[content] += 1
        version = f"{content} {copies[content]}"
        read_as = fingerprint(log.contents.columns, reading)
        yield version, Piece(log.file, day, stored.rows, reading=read_as)
        if duplicates.file and (lost := duplicates.lost.get(log.id, {}).get(day)):
            judged = Piece(duplicates.file, day, lost.rows, duplicates.has_amended)
            yield f"{version} {lost.digest}", judged
