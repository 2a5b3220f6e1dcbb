"""One round of work on a model with a key: some days for everyone, and some for the touched."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

from liftline.common.days import Period
from liftline.engine.models.relations import WHOLE, Days, Query, Stored
from liftline.engine.models.seeds import Seed
from liftline.engine.models.sharding import Source, shards
from liftline.engine.models.touched import LINKS, Touched
from liftline.engine.models.writing import Write, stamped
from liftline.engine.workspace import Workspace
from liftline.sources.logs.cleaned import CleanedLog
from liftline.store.relation import among, on_days

_Wanted = tuple[str, frozenset[date] | None]
"""A table, and its days."""
_EARLIER: _Wanted = ("earlier rows", None)
_OLD: _Wanted = ("old rows", None)


@dataclass(frozen=True)
class Batch:
    workspace: Workspace
    query: Query
    stored: Stored
    days: Sequence[date]
    touched: Touched | None
    """Whose rows to compute again, on the days that are stored already."""

    @contextmanager
    def writes(self, shard_count: int) -> Iterator[list[Write]]:
        views, sources = self.query.views, self._sources
        links = views[LINKS].select() if LINKS in views else None
        with shards(self.workspace, list(sources.values()), shard_count, links) as dealt:
            yield [self._write(dict(zip(sources, rows, strict=True))) for rows in dealt]

    @property
    def _id(self) -> str:
        return self.query.model.declared.key[0]

    @property
    def _asked(self) -> Days:
        return None if WHOLE in self.days else self.days

    @cached_property
    def _new_days(self) -> list[date]:
        return [day for day in self.days if day not in self.stored.partitions]

    @cached_property
    def _sources(self) -> dict[_Wanted, Source]:
        sources: dict[_Wanted, Source] = {}

        def note(name: str, days: Days) -> str:
            wanted = _wanted(name, days)
            if wanted not in sources and not isinstance(self.query.leaves[name], Seed):
                sources[wanted] = self._input(name, days)
            return ""

        self.query.sql(self._asked, note)
        if self.query.needs.reads_own_past:
            sources[_EARLIER] = self._earlier(list(sources.values()))
        if self.touched and self._new_days != self.days:
            sources[_OLD] = Source([self.stored.written(self._asked, self.touched.ids)], self._id)
        return sources

    def _input(self, name: str, days: Days) -> Source:
        leaf = self.query.leaves[name]
        key = leaf.model.declared.key if isinstance(leaf, Stored) else ()
        column = key[0] if key else self._id

        def of_touched(days: Days) -> str:
            assert self.touched
            if isinstance(leaf, Stored) and key:
                return leaf.select(days, self.touched.ids)
            if isinstance(leaf, CleanedLog):
                return leaf.select_among(days, column, self.touched.ids)
            return among(leaf.select(days), column, self.touched.ids)

        every_day = Period(self.workspace.project.settings.start, self.workspace.through).days()
        dated = [day for day in (every_day if days is None else sorted(days)) if leaf.rows(day)]
        if not dated:
            return Source([leaf.select(days) if self._new_days else of_touched(days)], column)
        whole = self._read_for_everyone.get(name, ())
        wanted = [day for day in dated if whole is None or day in whole]
        others = sorted({*dated} - {*wanted})
        everyones = self._mattering(name, self._parts(leaf.select, wanted))
        return Source([*everyones, *self._parts(of_touched, others)], column)

    def _mattering(self, name: str, parts: list[str]) -> list[str]:
        """Less most of the rows that cannot matter. Hashes take less memory than the ids."""
        picker = self.query.model.declared.matters_to.get(name)
        if not (picker and parts):
            return parts
        scratch = self.workspace.store.scratch
        hashes = f"select distinct hash(user_id) from ({self.query.beside(picker).select()})"
        file, _ = scratch.write(self.workspace.db, "mattering", hashes)
        return [among(part, "hash(user_id)", f"from {scratch.scan([file])}") for part in parts]

    @cached_property
    def _read_for_everyone(self) -> dict[str, Days]:
        if not self._new_days:
            return {}
        return self.query.days_read(None if self._asked is None else self._new_days)

    def _parts(self, select: Callable[[Days], str], days: Sequence[date]) -> list[str]:
        workers = self.workspace.compute.workers
        return [select(days[first::workers]) for first in range(min(workers, len(days)))]

    def _earlier(self, inputs: Collection[Source]) -> Source:
        """What is stored of the batch's ids, but for the rows that it computes again."""
        assert self.query.model.declared.found_by
        column, value = self.query.model.declared.found_by
        wanted = " union all ".join(f"select {value} from ({each.rows})" for each in inputs)
        days = sorted(day for day in self.stored.partitions if day <= self.days[-1])
        select = partial(self.stored.select, ids=wanted, column=column)
        parts = self._parts(select, days) or [self.stored.select([])]
        return Source([f"from ({part}) where not {self._is_computed}" for part in parts], self._id)

    @cached_property
    def _is_computed(self) -> str:
        """SQL for a row of the model that this batch stands for."""
        if self._asked is None:
            return "true"
        if self.touched is None or self._new_days == self.days:
            return on_days(self.days)
        is_touched = f"{self._id} in ({self.touched.ids})"
        return f"({on_days(self.days)} and ({on_days(self._new_days)} or {is_touched}))"

    def _write(self, rows: dict[_Wanted, str]) -> Write:
        named: dict[str, str] = {}

        def once(sql: str) -> str:
            """A table that is read in several places is computed in one."""
            return f"from {named.setdefault(sql, f'table_{len(named)}')}"

        def read(name: str, days: Days) -> str:
            leaf = self.query.leaves[name]
            return leaf.select(days) if isinstance(leaf, Seed) else once(rows[_wanted(name, days)])

        model = self.query.model
        select = self.query.sql(self._asked, read, rows.get(_EARLIER, ""), once)
        tables = ", ".join(f"{name} as ({sql})" for sql, name in named.items())
        new_rows = f"with {tables} {stamped(model.typed(select))} where {self._is_computed}"
        return Write(model, self.workspace.data, new_rows, rows.get(_OLD))


def _wanted(name: str, days: Days) -> _Wanted:
    return name, None if days is None else frozenset(days)
