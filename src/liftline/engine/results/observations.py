"""Loads experiments' cohorts and converters, in one query for many small ones."""

from collections.abc import Container, Mapping, Sequence

import duckdb
import pyarrow as pa

from liftline.common.errors import InputError, TableError
from liftline.common.settings import nearest
from liftline.common.sql import Connection
from liftline.engine.models.attributes import Logs, absent_attributes
from liftline.engine.results.arrow import split_by_first_column
from liftline.engine.results.event_rows import cohorts_query, events_frame, events_query, frame
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import Observations
from liftline.store.relation import batches

_USERS_AT_ONCE = 20_000_000


class ObservationLoader:
    """`marts` are SQL by name: for the cohorts, and then for the converters' events.

    The events of the experiments named in `alone` are seldom needed, so none comes with others.
    """

    def __init__(
        self,
        db: Connection,
        marts: Mapping[str, str],
        experiments: Sequence[Experiment],
        keeps_crossers: bool = False,
        alone: Container[str] = (),
    ) -> None:
        self._db = db
        self._keeps_crossers = keeps_crossers
        (cohorts, self._events), self._marts = marts, marts
        found = self._query(cohorts, cohorts_query(marts[cohorts], experiments, keeps_crossers))
        self._cohorts = {e.name: found[number] for number, e in enumerate(experiments)}
        together = [experiment for experiment in experiments if experiment.name not in alone]
        groups = batches(together, self._users, _USERS_AT_ONCE)
        self._groups = {experiment.name: group for group in groups for experiment in group}
        self._loaded: dict[tuple[str, bool], Observations] = {}

    def _users(self, experiment: Experiment) -> int:
        return int(self._cohorts[experiment.name]["users"].to_numpy().sum())

    def _query(self, mart: str, query: str) -> Mapping[int, pa.Table]:
        try:
            return split_by_first_column(self._db.sql(query).to_arrow_table())
        except (duckdb.OutOfMemoryException, MemoryError) as error:
            raise TableError(mart, error) from error

    def __contains__(self, experiment: Experiment) -> bool:
        return experiment.name in self._cohorts

    def load(self, experiment: Experiment, *, with_events: bool = True) -> Observations:
        if (experiment.name, with_events) not in self._loaded:
            group = self._groups.get(experiment.name, [experiment])
            rows = f"from ({self._marts[self._events]}) where {with_events}"
            events = self._query(self._events, events_query(rows, group, self._keeps_crossers))
            for number, member in enumerate(group):
                self._loaded[member.name, with_events] = Observations(
                    frame(self._cohorts[member.name], member), events_frame(events[number], member)
                ).skipping(member.day_numbers(member.skip_days), member.longest_window)
        return self._loaded[experiment.name, with_events]


def check_columns(experiment: Experiment, cleaned: Logs) -> None:
    """An attribute, a unit or a factor that no file has would silently be blank."""
    for fault in absent_attributes(experiment, cleaned):
        raise InputError(fault)
    clicks = cleaned["clicks"]
    logs = [log for log in clicks.logs if experiment.name in log.contents.experiments]
    if not logs or any(log.has_variant_column for log in logs):
        return
    for name in experiment.factors or ["variant"]:
        if name == "variant" or not any(log.has_column(name) for log in logs):
            others = set(clicks.columns) - {"variant"}
            raise InputError(
                f"no clicks file of this experiment has a column '{name}'; "
                f"the nearest is '{nearest(name, sorted(others))}'"
            )
