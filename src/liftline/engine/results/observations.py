"""Loads experiments' cohorts and converters, in one query for many small ones."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from liftline.common.errors import InputError, TableError
from liftline.common.settings import nearest
from liftline.common.sql import Connection, literal
from liftline.engine.models.attributes import Logs, absent_attributes
from liftline.engine.results.arrow import split_by_first_column
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import NEVER, Observations
from liftline.metrics.readings import Reading
from liftline.store.relation import batches

_NO_VALUE = "(none)"
_USERS_AT_ONCE = 20_000_000


def _day(column: str) -> str:
    return f"coalesce({column} - rules.start, {NEVER})::integer"


_LEFT_ON = _day("least(merged_on, excluded_on, if(rules.drops_crossovers, crossed_on, null){})")

_COHORTS = f"""
    select rules.number, variant, segments, unit, {_day("day")} as day, users,
        {_day("crossed_on")} as crossed_on, {_day("excluded_on")} as excluded_on,
        {_LEFT_ON.format("")} as left_on
    from mart join rules using (experiment)
    order by all
"""

# A short key sorts much faster, so ids are hashed. Two converters of one day share a hash
# in under one of ten million experiments with a million converters.
_EVENTS = f"""
    select rules.number, variant, segments, unit, {_day("day")} as day,
        {_day("valid_from")} as valid_from, {_LEFT_ON.format(", valid_until")} as left_on,
        lag, elapsed_days, event, revenue, unconverted_sign, readings,
        hash(user_id) as user_hash
    from mart join rules using (experiment)
    order by (number * 32768::bigint + (valid_from - rules.start))::uinteger,
        user_hash, {{}} elapsed_days
"""


class ObservationLoader:
    """`marts` are SQL by name: for the cohorts, and then for the converters' events."""

    def __init__(
        self,
        db: Connection,
        marts: Mapping[str, str],
        experiments: Sequence[Experiment],
        keeps_crossers: bool = False,
    ) -> None:
        self._db = db
        self._keeps_crossers = keeps_crossers
        self._marts = marts
        cohorts, self._events = marts
        self._numbers = {e.name: number for number, e in enumerate(experiments)}
        self._cohorts = self._query(cohorts, _COHORTS, experiments)
        groups = batches(experiments, self._users, _USERS_AT_ONCE)
        self._groups = {experiment.name: group for group in groups for experiment in group}
        self._loaded: dict[str, Observations] = {}

    def _users(self, experiment: Experiment) -> int:
        return int(self._cohorts[self._numbers[experiment.name]]["users"].to_numpy().sum())

    def _query(
        self, mart: str, query: str, experiments: Sequence[Experiment]
    ) -> Mapping[int, pa.Table]:
        rows = ", ".join(
            f"({self._numbers[e.name]}, {literal(e.name)}, "
            f"date '{e.start}', {e.has_one_even_split and not self._keeps_crossers})"
            for e in experiments
        )
        rules = f"rules (number, experiment, start, drops_crossovers) as (values {rows})"
        try:
            found = self._db.sql(f"with mart as ({self._marts[mart]}), {rules} {query}")
            return split_by_first_column(found.to_arrow_table())
        except (duckdb.OutOfMemoryException, MemoryError) as error:
            raise TableError(mart, error) from error

    def __contains__(self, experiment: Experiment) -> bool:
        return experiment.name in self._numbers

    def load(self, experiment: Experiment) -> Observations:
        if experiment.name not in self._loaded:
            group = self._groups[experiment.name]
            by_unit = "unit," if any(member.unit for member in group) else ""
            events = self._query(self._events, _EVENTS.format(by_unit), group)
            for member in group:
                number = self._numbers[member.name]
                rows, users = events[number], _user_numbers(events[number], member)
                self._loaded[member.name] = Observations(
                    _frame(self._cohorts[number], member),
                    _frame(rows, member, user=users),
                ).skipping(member.day_numbers(member.skip_days), member.longest_window)
        return self._loaded[experiment.name]


def check_columns(experiment: Experiment, cleaned: Logs) -> None:
    """An attribute, a unit or a factor that no file has would silently be blank."""
    for fault in absent_attributes(experiment, cleaned):
        raise InputError(fault)
    clicks = cleaned["clicks"]
    logs = [log for log in clicks.logs if experiment.name in log.contents.experiments]
    needed = [experiment.unit] if experiment.unit else []
    if not any(log.has_variant_column for log in logs):
        needed += experiment.factors or ["variant"]
    for name in needed if logs else ():
        if name == "variant" or not any(log.has_column(name) for log in logs):
            others = set(clicks.columns) - {"variant"}
            raise InputError(
                f"no clicks file of this experiment has a column '{name}'; "
                f"the nearest is '{nearest(name, sorted(others))}'"
            )


def _user_numbers(events: pa.Table, experiment: Experiment) -> np.ndarray[Any, Any]:
    users, spans = events["user_hash"].to_numpy(), events["valid_from"].to_numpy()
    is_new = np.zeros(len(events), dtype=bool)
    is_new[1:] = (users[1:] != users[:-1]) | (spans[1:] != spans[:-1])
    if experiment.unit:
        is_new[1:] |= np.diff(_categorical(events["unit"]).codes) != 0
    return np.cumsum(is_new)


def _frame(rows: pa.Table, experiment: Experiment, **more: object) -> pd.DataFrame:
    columns = dict(more)
    for name in rows.column_names[1:]:
        if name == "segments":
            columns |= _segments(rows[name], experiment.segments)
        elif name == "unit":
            columns |= {name: _categorical(rows[name])} if experiment.unit else {}
        elif name == "readings":
            columns |= _readings(rows[name], experiment.readings)
        elif name in ("variant", "event"):
            columns[name] = _categorical(rows[name])
        else:
            columns[name] = rows[name].to_numpy()
    return pd.DataFrame(columns, copy=False)


def _categorical(values: pa.ChunkedArray) -> pd.Categorical:
    encoded = values.combine_chunks().dictionary_encode()
    names = np.array(encoded.dictionary.to_pylist(), dtype=object)
    order = np.argsort(names)
    rank = np.append(np.argsort(order), -1)
    codes = rank[encoded.indices.fill_null(-1).to_numpy()]
    return pd.Categorical.from_codes(codes, pd.Index(names[order], dtype="str"), validate=False)


def _readings(lists: pa.ChunkedArray, readings: Sequence[Reading]) -> dict[str, Any]:
    if not readings:
        return {}
    parts = pa.Table.from_struct_array(lists.combine_chunks().flatten())
    return {
        f"{reading.key}:{name}": parts[name].to_numpy()[place :: len(readings)]
        for place, reading in enumerate(readings)
        for name in parts.column_names
    }


def _segments(values: pa.ChunkedArray, names: Sequence[str]) -> dict[str, pd.Categorical]:
    if not names:
        return {}
    combinations = _categorical(values)
    parsed = [json.loads(text) for text in combinations.categories]
    return {
        f"segment:{name}": pd.Categorical([row[i] or _NO_VALUE for row in parsed])[
            combinations.codes
        ]
        for i, name in enumerate(names)
    }
