"""SQL for the ids in the pieces of one input that came or went."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from liftline.common.sql import literals
from liftline.engine.models.relations import Query
from liftline.store.folder import DataFolder
from liftline.store.partitions import Piece
from liftline.store.relation import Relation, on_days

IDS = {"user_id": "VARCHAR", "anonymous_id": "VARCHAR"}

_ONLY_IDS = f"select columns(lambda name: name in {literals(IDS)})"
_MOST_COMPARED, _LEAST_COMPARED = 3, 0.1
"""Comparing costs a pass over the day. So it is done for a few days, and not for a file's late
rows: those of a day that has under this share of the largest."""


class Change(NamedTuple):
    went: list[Piece]
    came: list[Piece]

    @property
    def pieces(self) -> list[Piece]:
        return self.went + self.came

    @property
    def restated(self) -> list[tuple[date | None, str]]:
        """The days, each with its reading, whose rows are compared with those that went."""
        went = {(piece.day, piece.reading) for piece in self.went if piece.reading}
        sizes = Counter[tuple[date | None, str]]()
        for piece in self.came:
            if (piece.day, piece.reading) in went:
                sizes[piece.day, piece.reading] += piece.rows
        largest = sizes.most_common(_MOST_COMPARED)
        return [key for key, rows in largest if rows >= _LEAST_COMPARED * largest[0][1]]

    @property
    def wholly_changed(self) -> list[Piece]:
        """The other pieces, all of whose rows count as changed."""
        restated = self.restated
        return [piece for piece in self.pieces if (piece.day, piece.reading) not in restated]


def changed_ids(data: DataFolder, source: Relation, change: Change) -> Iterator[str]:
    for key in change.restated:
        sides = Change(*([p for p in side if (p.day, p.reading) == key] for side in change))
        yield from _in_rows_that_differ(data, source, sides)
    yield from _in_all_rows(data, change.wholly_changed)


def picked_ids(data: DataFolder, picker: Query, source: str, change: Change) -> str:
    """The pieces are whole files of a model that is stored by day."""
    rows = f"from {data.scan(sorted(piece.file for piece in change.pieces))}"
    mattering = picker.sql(
        {piece.day for piece in change.pieces if piece.day},
        lambda name, days: rows if name == source else picker.leaves[name].select(days),
    )
    return f"from ({mattering}) semi join ({rows}) using (user_id)"


def _in_rows_that_differ(data: DataFolder, log: Relation, change: Change) -> Iterator[str]:
    """A restated file mostly repeats itself. The pieces are of one day, and read alike."""
    days = {piece.day for piece in change.pieces if piece.day}
    signed = " union all by name ".join(
        f"select * exclude (_file, _line), {sign} as _sign "
        f"from {data.scan([piece.file])} where {on_days(days)}"
        for sign, side in zip((-1, 1), change, strict=True)
        for piece in side
    )
    differing = f"select * exclude (_sign) from ({signed}) group by all having sum(_sign) <> 0"
    yield f"{_ONLY_IDS} from ({differing})"
    # A row that has only moved in its file matters where the order settles a tie.
    rows = log.select(days)
    yield f"select user_id from ({rows}) group by user_id, timestamp having count(*) > 1"


def _in_all_rows(data: DataFolder, pieces: Iterable[Piece]) -> Iterator[str]:
    days: dict[str, set[date | None]] = defaultdict(set)
    amended: dict[str, set[date | None]] = defaultdict(set)
    for piece in pieces:
        days[piece.file].add(piece.day)
        if piece.has_amendments:
            amended[piece.file].add(piece.day)
    for file, wanted in amended.items():
        ids = ", ".join(f"amendment.{name}" for name in IDS)
        yield f"select {ids} from {data.scan([file])} {_on(wanted)}"
    alike = defaultdict(list)
    for file, wanted in days.items():
        alike[file.split("/")[0], frozenset(wanted)].append(file)
    for (_, some), files in alike.items():
        yield f"{_ONLY_IDS} from {data.scan(sorted(files), by_name=True)} {_on(some)}"


def _on(days: Collection[date | None]) -> str:
    return "" if None in days else f"where {on_days([day for day in days if day])}"
