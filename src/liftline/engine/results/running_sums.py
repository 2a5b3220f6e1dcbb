"""Keeps large experiments' sums in step with their users' records, by adding what has changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import pandas as pd

from liftline.common.errors import InputError
from liftline.common.fingerprint import fingerprint
from liftline.common.progress import progress
from liftline.engine.models.relations import WHOLE, Query, Stored
from liftline.engine.results.code_version import code_version
from liftline.engine.results.stored_sums import read_sums, write_sums
from liftline.engine.results.summing import (
    Key,
    Summing,
    Wanted,
    observed,
    stream_events,
    sum_events,
    sums_prefix,
)
from liftline.engine.workspace import Workspace
from liftline.experiments.settings import Experiment
from liftline.project.features import FEATURES
from liftline.project.project import Project
from liftline.stats.sums import Sums, total
from liftline.store.partitions import Partition, StoredSums
from liftline.store.relation import batches

RECORDS, EVENTS = "user_records", "followed_events"

_LARGE = 100_000
"""With fewer rows than this, an experiment's are as quickly loaded as its sums."""
_FEW_UNITS = 1000
"""More units need more rows in proportion: a small unit's sums outweigh its rows."""
_ROWS_A_TASK = 1_500_000
_MOST_CANCELLED = 10_000
"""Taking away this many times what remains could leave rounding behind, so all is summed anew."""

Plan = dict[str, list[Wanted]]
"""By experiment."""


class RunningSums:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._state = workspace.manifest.sums
        self._loaded: dict[str, dict[str, Sums]] = {}
        self.updated: set[str] = set()

    def of(self, experiment: Experiment) -> dict[str, Sums] | None:
        """By each request's key, for an experiment or its `followed`. None if it is small."""
        if experiment.name not in self._state.experiments:
            return None
        prefix, stored = sums_prefix(experiment), self._stored(experiment.name).items()
        return {key.removeprefix(prefix): sums for key, sums in stored if key.startswith(prefix)}

    def stream(
        self, records: Stored, events: Query, experiment: Experiment, enrolled_by: date
    ) -> Iterator[pd.DataFrame]:
        """As `Observations.chunks`."""
        # Another query on the same cursor would end the stream.
        with self._workspace.db.cursor() as db:
            for rows in _Tasks(records, events).everyones_rows():
                early = f"from ({rows}) where day <= '{enrolled_by}'"
                for _, chunk in stream_events(db, early, [experiment]):
                    yield observed(chunk, experiment)

    def _stored(self, name: str) -> dict[str, Sums]:
        if name not in self._loaded:
            self._loaded[name] = read_sums(self._workspace.data, self._state.experiments[name].file)
        return self._loaded[name]

    def update(self, records: Stored, events: Query) -> None:
        state, partition = self._state, records.partitions[WHOLE]
        files = partition.files | partition.retracted
        plan = self._plan(records)
        rules = {name: _rules(wanted[0].experiment) for name, wanted in plan.items()}
        is_extended = files.keys() >= set(state.covered)
        state.experiments = {
            name: stored
            for name, stored in state.experiments.items()
            if is_extended and stored.rules == rules.get(name)
        }
        tasks = _Tasks(records, events)
        new = [file for file in files if file not in state.covered]
        changes = self._sum(tasks.of_changes(new, self._held(plan, True)))
        recount = {name for name, parts in changes.items() if not self._absorb(name, parts)}
        state.experiments = {n: s for n, s in state.experiments.items() if n not in recount}
        missing = self._held(plan, False)
        fresh = self._sum(tasks.of_everyone(missing))
        self.updated = changes.keys() | missing.keys()
        for name in self.updated:
            sums = self._stored(name) if name in state.experiments else {}
            sums |= {key: added for key, (added, _) in fresh[name].items()}
            self._store(name, rules[name], plan[name], sums)
        state.covered = list(files)

    def _store(
        self, name: str, rules: str, wanted: Sequence[Wanted], sums: Mapping[str, Sums]
    ) -> None:
        keys = [each.prefix + request.key for each in wanted for request in each.requests]
        self._loaded[name] = {key: sums[key] for key in keys if key in sums}
        file = write_sums(self._workspace.data, self._loaded[name])
        self._state.experiments[name] = StoredSums(file=file, rules=rules, keys=keys)

    def _plan(self, records: Stored) -> Plan:
        project, plan = self._workspace.project, {}
        candidates, stored = {e.name: e for e in project.experiments}, self._state.experiments
        kept = candidates.keys() & stored.keys()
        large = {name for name in kept if stored[name].rules == _rules(candidates[name])}
        if len(large) < len(candidates) and records.partitions[WHOLE].rows >= _LARGE:
            rows = self._workspace.data.scan(records.partitions[WHOLE].files)
            least = f"{_LARGE} * greatest(1, approx_count_distinct(unit) / {_FEW_UNITS})"
            query = f"select experiment from {rows} group by all having count(*) >= {least}"
            found = self._workspace.db.execute(query).fetchall()
            large |= candidates.keys() & {name for (name,) in found}
        for name in sorted(large):
            try:
                plan[name] = _wanted(candidates[name], project)
            except InputError:
                continue  # Its analyses will say what is wrong.
        return plan

    def _held(self, plan: Plan, is_held: bool) -> Plan:
        """The part of the plan that has been summed before, or the rest."""
        part: Plan = defaultdict(list)
        for name, wanted in plan.items():
            stored = self._state.experiments.get(name)
            keys = set(stored.keys if stored else ())
            for each in wanted:
                requests = [r for r in each.requests if (each.prefix + r.key in keys) == is_held]
                if requests:
                    part[name].append(each._replace(requests=requests))
        return dict(part)

    def _sum(self, tasks: Sequence[Summing]) -> dict[str, dict[str, tuple[Sums, float]]]:
        """By experiment and key: the net sums, and the size of what was taken away."""
        parts: dict[Key, list[Sums]] = defaultdict(list)
        taken: dict[Key, float] = defaultdict(float)
        results = self._workspace.compute.map(sum_events, tasks, light=True)
        for task, found in zip(tasks, progress(results, len(tasks), "Adding up"), strict=True):
            for key, sums in found.items():
                parts[key] = [total([*parts[key], -sums if task.is_retraction else sums])]
                taken[key] += sums.squares * task.is_retraction
        by_experiment: dict[str, dict[str, tuple[Sums, float]]] = defaultdict(dict)
        for (name, request), (sums,) in parts.items():
            by_experiment[name][request] = (sums, taken[name, request])
        return by_experiment

    def _absorb(self, name: str, changes: Mapping[str, tuple[Sums, float]]) -> bool:
        """False if the result cannot be trusted."""
        stored = self._stored(name)
        for key, (change, taken) in changes.items():
            stored[key] = total([stored[key], change]) if key in stored else change
            if taken > _MOST_CANCELLED * stored[key].squares:
                return False
        return True


def _wanted(experiment: Experiment, project: Project) -> list[Wanted]:
    """Of the experiment's own rows and, if it has a short window, of its `followed`."""
    asked = {r.key: r for feature in FEATURES for r in feature.sums(experiment, project)}.values()
    own = [request for request in asked if request.view.window <= experiment.longest_window]
    later = [request for request in asked if request.view.window > experiment.longest_window]
    return [Wanted(experiment, own), Wanted(experiment.followed, later)]


class _Tasks:
    """A user's rows are all in one file, so any set of files can be summed alone."""

    def __init__(self, records: Stored, events: Query) -> None:
        self._records, self._events = records, events
        self._partition = records.partitions[WHOLE]

    def of_changes(self, files: Sequence[str], plan: Plan) -> list[Summing]:
        """One for each file, since two may hold different records of one user."""
        retracted = self._partition.retracted
        return [Summing(self._rows([f], {}), plan, f in retracted) for f in files if plan]

    def of_everyone(self, plan: Plan) -> list[Summing]:
        return [Summing(rows, plan) for rows in self.everyones_rows()] if plan else []

    def everyones_rows(self) -> list[str]:
        """As SQL, in parts that are small enough to sort."""
        files, retracted = self._partition.files, self._partition.retracted
        parts = batches(files, files.__getitem__, _ROWS_A_TASK)
        return [self._rows(part, retracted) for part in parts]

    def _rows(self, files: Sequence[str], retracted: dict[str, int]) -> str:
        part = Partition(inputs="", files=dict.fromkeys(files, 0), retracted=retracted)
        return self._events.sql(None, lambda *_: self._records.only(part).select())


def _rules(experiment: Experiment) -> str:
    """All that bears on its sums, beside its rows and the requests."""
    return fingerprint(
        code_version(),
        experiment.start,
        experiment.segments,
        experiment.unit,
        experiment.readings,
        experiment.skip_days,
        experiment.has_one_even_split,
        experiment.value_per_conversion,
    )
