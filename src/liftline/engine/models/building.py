"""Brings a stored model up to date, computing as little as its declaration allows."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from math import ceil

from liftline.common.errors import InputError
from liftline.common.fingerprint import fingerprint
from liftline.common.progress import progress
from liftline.common.sql import types_of
from liftline.engine.compute import rows_in_memory
from liftline.engine.models.batch import Batch
from liftline.engine.models.relations import WHOLE, Query, Stored
from liftline.engine.models.touched import Touched, basis_of, find_touched
from liftline.engine.models.writing import Write, Written, stamped, write
from liftline.engine.workspace import Workspace
from liftline.store.partitions import Basis, ModelState, Partition
from liftline.store.relation import among, batches, on_days

_MOST_CHANGED = 0.25
"""With more of its inputs changed than this share, a partition is computed afresh."""
_ROWS_A_TOUCHED_ID = 4
"""A guess at what a person has on record. It only sets the number of shards."""
_FEW_FILES, _ROWS_A_FILE = 8, 20_000
"""A partition of more and smaller files than this is rewritten as one."""


class Builder:
    def __init__(self, workspace: Workspace, query: Query) -> None:
        self._workspace = workspace
        self._query = query
        self._model = model = query.model
        self._state = workspace.manifest.models.setdefault(model.name, ModelState())
        self._partitions = self._state.partitions
        self.stored = Stored(model, self._partitions, workspace.data)

    def build(self, days: Sequence[date]) -> list[date]:
        """Keeps a partition for each of the days, or one in all. Gives those that were stale."""
        wanted = self._versions(days)
        for day in self._partitions.keys() - wanted.keys():
            del self._partitions[day]
        held = {day: partition.inputs for day, partition in self._partitions.items()}
        stale = {day: version for day, version in wanted.items() if held.get(day) != version}
        if self._model.declared.reads_other_ids:
            self._replace_differing(stale)
        elif self._model.declared.key:
            self._build_by_key(stale)
        elif WHOLE in stale:
            self._build_whole(stale[WHOLE])
        elif stale:
            self._build_days(stale)
        return list(stale)

    def _versions(self, days: Sequence[date]) -> dict[date, str]:
        if self._model.declared.materialized == "table":
            return {WHOLE: self._query.version()}
        wanted, previous = {}, ""
        for day in days:
            wanted[day] = fingerprint(day, self._query.version(day), previous)
            previous = wanted[day] if self._query.needs.reads_own_past else ""
        return wanted

    def _build_whole(self, version: str) -> None:
        db, data = self._workspace.db, self._workspace.data
        added, _ = write(db, Write(self._model, data, self._query.select()))
        for each in added:
            for name, kind in types_of(db, f"from {data.scan([each.file])}").items():
                if kind == "VARIANT":
                    cause = "the warehouse, which old clients must open, cannot hold a VARIANT"
                    raise InputError(f"{self._model.file}: cast {name} to JSON, since {cause}")
        self._partitions.pop(WHOLE, None)
        self._record({WHOLE: version}, [(added, [])])

    def _replace_differing(self, stale: dict[date, str]) -> None:
        workspace, model, state = self._workspace, self._model, self._state
        old = state.basis or Basis()
        new = Basis(code=self._query.code, erased=len(workspace.manifest.erased))
        if old.code != new.code:
            self._drop(stale)
        if stale:
            stored = self.stored.written() if self.stored.version() else None
            task = Write(model, workspace.data, stamped(model.typed(self._query.select())), stored)
            self._record(stale, [write(workspace.db, task)])
        self._compact(is_erasing=old.erased != new.erased)
        state.basis = new

    def _build_days(self, stale: dict[date, str]) -> None:
        workspace, query = self._workspace, self._query
        selects = [
            f"{self._model.typed(query.select(days))} where {on_days(days)}"
            for days in workspace.batches(stale, query.rows)
        ]
        tasks = [Write(self._model, workspace.data, select) for select in selects]
        results = list(workspace.compute.map(write, tasks))
        self._drop(stale)
        self._record(stale, results)

    def _build_by_key(self, stale: dict[date, str]) -> None:
        workspace, state = self._workspace, self._state
        old, new = state.basis or Basis(), basis_of(workspace, self._query)
        touched = self._touched(old, new, [day for day in stale if day in self._partitions])
        if touched is None:
            self._drop(stale)
        elif not touched.count:
            self._record({day: stale[day] for day in stale.keys() & self._partitions.keys()}, [])
            stale = {day: version for day, version in stale.items() if day not in self._partitions}
        patched, size = {*stale} & {*self._partitions}, self._sizes(new, stale, touched)
        limit, workers = rows_in_memory(workspace.db), workspace.compute.workers
        rounds = list(batches(stale, size, limit * workers))
        for days in progress(rounds, len(rounds), f"Computing {self._model.name}"):
            shards = max(workers, ceil(sum(map(size, days)) / limit))
            batch = Batch(workspace, self._query, self.stored, days, touched)
            with batch.writes(shards) as tasks:
                results = list(workspace.compute.map(write, tasks))
            self._record({day: stale[day] for day in days}, results)
            patched -= {*days}
            # Until every stored day has been patched, the old basis says who is touched.
            if not patched and len(rounds) > 1:
                state.basis = new.model_copy(update={"erased": old.erased})
                workspace.store.commit()
        self._compact(is_erasing=old.erased != new.erased)
        state.basis = new

    def _touched(self, old: Basis, new: Basis, days: Sequence[date]) -> Touched | None:
        if not days:
            return None
        if WHOLE in days:
            most = _MOST_CHANGED * sum(piece.rows for piece in new.pieces.values())
            return find_touched(self._workspace, self._query, old, new, None, most)
        most = _MOST_CHANGED * sum(map(self._query.rows, days))
        return find_touched(self._workspace, self._query, old, new, days, most)

    def _sizes(
        self, basis: Basis, days: Iterable[date], touched: Touched | None
    ) -> Callable[[date], int]:
        """About how many rows each day's work must hold."""
        query, db = self._query, self._workspace.db
        sizes = {day: query.rows(day) for day in days}
        if WHOLE in sizes:
            everyone = sum(piece.rows for piece in basis.pieces.values())
            sizes[WHOLE] = _ROWS_A_TOUCHED_ID * touched.count if touched else everyone
        elif touched:
            patched = {
                day: min(sizes[day], touched.count) for day in sizes.keys() & self._partitions
            }
            if sum(patched.values()) > rows_in_memory(db):
                largest = max(query.leaves.values(), key=lambda leaf: sum(map(leaf.rows, patched)))
                rows = among(largest.select(patched), self._model.declared.key[0], touched.ids)
                found = db.execute(f"select day, count(*) from ({rows}) group by day").fetchall()
                patched = dict.fromkeys(patched, 0) | dict(found)
            sizes |= patched
        return sizes.__getitem__

    def _drop(self, days: Iterable[date]) -> None:
        for day in days:
            self._partitions.pop(day, None)

    def _record(
        self, versions: dict[date, str], results: Iterable[tuple[list[Written], list[Written]]]
    ) -> None:
        for day, version in versions.items():
            self._partitions.setdefault(day, Partition(inputs=version)).inputs = version
        for added, retracted in results:
            for day, file, rows in added:
                self._partitions[day].files[file] = rows
            for day, file, rows in retracted:
                self._partitions[day].retracted[file] = rows

    def _compact(self, is_erasing: bool) -> None:
        """Retracted rows stay in their files, so an erasure cannot leave any."""
        for day, partition in list(self._partitions.items()):
            dead, files = sum(partition.retracted.values()), len(partition.files)
            is_scattered = files > max(_FEW_FILES, partition.rows / _ROWS_A_FILE)
            if is_scattered or dead > (0 if is_erasing else partition.rows):
                task = Write(self._model, self._workspace.data, self.stored.written([day]))
                result = write(self._workspace.db, task)
                self._drop([day])
                self._record({day: partition.inputs}, [result])
