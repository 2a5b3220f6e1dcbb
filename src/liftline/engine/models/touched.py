"""Finds the users whom a change touches: the ids in whatever came, went or was ruled anew."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Protocol, runtime_checkable

import duckdb

from liftline.common.fingerprint import fingerprint
from liftline.common.sql import literals
from liftline.engine.models.changed_rows import IDS, Change, changed_ids, picked_ids
from liftline.engine.models.relations import Days, Query, Stored
from liftline.engine.models.seeds import Seed
from liftline.engine.workspace import Workspace
from liftline.store.partitions import Basis, Piece
from liftline.store.relation import Relation, no_rows

LINKS = "user_links"
"""A model that reads this is computed for whole persons, with all their ids."""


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
    changes = _changes(old, new, last)
    most -= sum(piece.rows for change in changes.values() for piece in change.wholly_changed)
    # Settings decide which inputs a model has, as the last `unit` does when it is removed.
    if old.code != new.code or most < 0 or changes.keys() - query.leaves.keys():
        return None
    # Under other rules, a row that went may have mattered in a way that today's cannot tell.
    pickers = query.model.declared.matters_to if old.rules == new.rules else {}
    found = [no_rows(IDS)]
    for name, change in changes.items():
        if name in pickers:
            found.append(picked_ids(workspace.data, query.beside(pickers[name]), name, change))
        else:
            found += changed_ids(workspace.data, query.leaves[name], change)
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


def _changes(old: Basis, new: Basis, last: date) -> dict[str, Change]:
    """By input, up to the last day that is read."""
    changes: dict[str, Change] = defaultdict(lambda: Change([], []))
    for version in old.pieces.keys() ^ new.pieces.keys():
        piece = old.pieces.get(version) or new.pieces[version]
        if (piece.day or date.min) <= last:
            went, came = changes[version.split()[0]]
            (went if version in old.pieces else came).append(piece)
    return changes


def _names_experiments(name: str, leaf: Relation) -> bool:
    return name == "clicks" or (isinstance(leaf, Stored) and "experiment" in leaf.model.types)


def _ids(query: Query, rows: str) -> str:
    """The anonymous id of a logged row stands in where its user id is a placeholder."""
    columns = IDS if query.model.declared.key[0] == "user_id" else ["anonymous_id"]
    named = f"""
        select distinct id from (select unnest([{", ".join(columns)}]) as id from ({rows}))
        where id is not null
    """
    if LINKS not in query.views:
        return named
    return f"""
        with named as materialized ({named}),
        links as materialized (select anonymous_id, user_id from ({query.views[LINKS].select()})),
        persons as materialized (
            from named union select user_id from links semi join named on anonymous_id = id
        )
        from persons anti join links on id = anonymous_id
        union all
        select anonymous_id from links semi join persons on user_id = id
    """
