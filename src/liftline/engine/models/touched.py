"""Finds the users whom a change touches: the ids in whatever came, went or was ruled anew."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Protocol, runtime_checkable

import duckdb

from liftline.common.fingerprint import fingerprint
from liftline.common.sql import literals
from liftline.engine.models.relations import Days, Query, Stored
from liftline.engine.models.seeds import Seed
from liftline.engine.workspace import Workspace
from liftline.store.partitions import Basis, Piece
from liftline.store.relation import Relation, no_rows, on_days

LINKS = "user_links"
"""A model that reads this is computed for whole persons, with all their ids."""

_IDS = {"user_id": "VARCHAR", "anonymous_id": "VARCHAR"}


@runtime_checkable
class InPieces(Protocol):
    def pieces(self) -> dict[str, Piece]:
        """By fingerprint. An id whose rows have changed is in one that came or went."""


@dataclass(frozen=True)
class Touched:
    ids: str
    """SQL for one column, which any worker can run."""
    count: int


def basis_of(workspace: Workspace, query: Query) -> Basis:
    seeds = [leaf.rules for leaf in query.leaves.values() if isinstance(leaf, Seed)]
    return Basis(
        code=query.code,
        rules={
            experiment.name: fingerprint([rules.get(experiment.name) for rules in seeds])
            for experiment in (workspace.project.experiments if seeds else ())
        },
        pieces={
            f"{name} {version}": piece
            for name, leaf in query.leaves.items()
            if isinstance(leaf, InPieces)
            for version, piece in leaf.pieces().items()
        },
        erased=len(workspace.manifest.erased),
    )


def find_touched(
    workspace: Workspace, query: Query, old: Basis, new: Basis, days: Days, most: float
) -> Touched | None:
    """Among the rows of these days. None if over `most` rows changed, or if that is unknown."""
    read = query.days_read(days)
    last = max((max(wanted or [date.max]) for wanted in read.values()), default=date.max)
    known = old.pieces | new.pieces
    changed: dict[str, list[Piece]] = defaultdict(list)
    for version in old.pieces.keys() ^ new.pieces.keys():
        if (known[version].day or date.min) <= last:
            changed[version.split()[0]].append(known[version])
            most -= known[version].rows
    if old.code != new.code or most < 0:
        return None
    # Under other rules, a row that went may have mattered in a way that today's cannot tell.
    pickers = query.model.declared.touched_by if old.rules == new.rules else {}
    found = [no_rows(_IDS)]
    for name, pieces in changed.items():
        if name in pickers:
            found.append(_picked(workspace, query.beside(pickers[name]), name, pieces))
        else:
            found += _rows_of(workspace, pieces)
    if experiments := {name for name, _ in old.rules.items() ^ new.rules.items()}:
        for name in filter(lambda name: _names_experiments(name, query.leaves[name]), read):
            rows = f"from ({query.leaves[name].select(read[name])}) "
            rows += f"where experiment in {literals(sorted(experiments))}"
            most -= workspace.db.execute(f"select count(*) {rows}").fetchall()[0][0]
            found.append(f"select user_id {rows}")
    if most < 0:
        return None
    ids = _ids(query, " union all by name ".join(f"({rows})" for rows in found))
    try:
        file, count = workspace.store.scratch.write(workspace.db, "touched", ids)
    except (duckdb.IOException, duckdb.InvalidInputException):
        return None  # What went was a damaged log, which has been read again.
    return Touched(f"select id from {workspace.store.scratch.scan([file])}", count)


def _names_experiments(name: str, leaf: Relation) -> bool:
    return name == "clicks" or (isinstance(leaf, Stored) and "experiment" in leaf.model.types)


def _picked(workspace: Workspace, picker: Query, changed: str, pieces: Collection[Piece]) -> str:
    """The pieces are whole files of a model that is stored by day."""
    rows = f"from {workspace.data.scan(sorted(piece.file for piece in pieces))}"
    return picker.sql(
        {piece.day for piece in pieces if piece.day},
        lambda name, days: rows if name == changed else picker.leaves[name].select(days),
    )


def _rows_of(workspace: Workspace, pieces: Iterable[Piece]) -> Iterator[str]:
    days: dict[str, set[date | None]] = defaultdict(set)
    amended: dict[str, set[date | None]] = defaultdict(set)
    for piece in pieces:
        days[piece.file].add(piece.day)
        if piece.has_amendments:
            amended[piece.file].add(piece.day)
    for file, wanted in amended.items():
        ids = ", ".join(f"amendment.{name}" for name in _IDS)
        yield f"select {ids} from {workspace.data.scan([file])} {_on(wanted)}"
    alike = defaultdict(list)
    for file, wanted in days.items():
        alike[file.split("/")[0], frozenset(wanted)].append(file)
    for (_, some), files in alike.items():
        scan = workspace.data.scan(sorted(files), by_name=True)
        yield f"select columns(lambda name: name in {literals(_IDS)}) from {scan} {_on(some)}"


def _on(days: Collection[date | None]) -> str:
    return "" if None in days else f"where {on_days([day for day in days if day])}"


def _ids(query: Query, rows: str) -> str:
    """The anonymous id of a logged row stands in where its user id is a placeholder."""
    columns = _IDS if query.model.declared.key[0] == "user_id" else ["anonymous_id"]
    named = f"""
        select distinct id from (select unnest([{", ".join(columns)}]) as id from ({rows}))
        where id is not null
    """
    if LINKS not in query.leaves:
        return named
    return f"""
        with named as materialized ({named}),
        links as materialized (select anonymous_id, user_id from ({query.leaves[LINKS].select()})),
        persons as materialized (
            from named union select user_id from links semi join named on anonymous_id = id
        )
        from persons anti join links on id = anonymous_id
        union all
        select anonymous_id from links semi join persons on user_id = id
    """
