"""Loads experiments' cohorts and converters, in one query for many small ones."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from liftline.analysis.contract import NEVER, Observations
from liftline.errors import InputError
from liftline.logs.cleaned import CleanedLog
from liftline.relation import Relation, batches
from liftline.results.arrow import split_by_first_column
from liftline.settings.base import nearest
from liftline.settings.experiments import Experiment
from liftline.sql import Connection, literal

_NO_VALUE = "(none)"
_USERS_AT_ONCE = 20_000_000


def _day(column: str) -> str:
    return f"coalesce({column} - rules.start, {NEVER})::integer"


_LEFT_ON = _day("least(merged_on, if(rules.drops_crossovers, crossed_on, null){})")

_COHORTS = f"""
    select rules.number, variant, segments, {_day("day")} as day, users,
        {_day("crossed_on")} as crossed_on, {_LEFT_ON.format("")} as left_on
    from cohorts join rules using (experiment)
    order by all
"""

# A short key sorts much faster, so ids are hashed. Two converters of one day share a hash
# in under one of ten million experiments with a million converters.
_EVENTS = f"""
    select rules.number, variant, segments, {_day("day")} as day,
        {_day("valid_from")} as valid_from, {_LEFT_ON.format(", valid_until")} as left_on,
        lag, elapsed_days, event, revenue, hash(user_id) as user_hash
    from converter_events join rules using (experiment)
    order by (number * 32768::bigint + (valid_from - rules.start))::uinteger,
        user_hash, elapsed_days
"""


class ObservationLoader:
    def __init__(
        self,
        db: Connection,
        relations: Mapping[str, Relation],
        clicks: CleanedLog,
        experiments: Sequence[Experiment],
    ) -> None:
        self._db = db.cursor()
        self._marts = ", ".join(
            f"{name} as ({relations[name].select()})" for name in ("cohorts", "converter_events")
        )
        self._clicks = clicks
        self._numbers = {e.name: number for number, e in enumerate(experiments)}
        self._cohorts = self._query(_COHORTS, experiments)
        # The next group is fetched while Python, on one core, works on the last.
        fetcher = ThreadPoolExecutor(1)
        self._events: dict[str, Future[Mapping[int, pa.Table]]] = {}
        for group in batches(experiments, self._users, _USERS_AT_ONCE):
            fetched = fetcher.submit(self._query, _EVENTS, group)
            self._events |= {experiment.name: fetched for experiment in group}
        fetcher.shutdown(wait=False)
        self._loaded: dict[str, Observations] = {}

    def _users(self, experiment: Experiment) -> int:
        return int(self._cohorts[self._numbers[experiment.name]]["users"].to_numpy().sum())

    def _query(self, query: str, experiments: Sequence[Experiment]) -> Mapping[int, pa.Table]:
        rows = ", ".join(
            f"({self._numbers[e.name]}, {literal(e.name)}, "
            f"date '{e.start}', {e.has_one_even_split})"
            for e in experiments
        )
        rules = f"rules (number, experiment, start, drops_crossovers) as (values {rows})"
        return split_by_first_column(
            self._db.sql(f"with {self._marts}, {rules} {query}").to_arrow_table()
        )

    def __contains__(self, experiment: Experiment) -> bool:
        return experiment.name in self._numbers

    def load(self, experiment: Experiment) -> Observations:
        if experiment.name not in self._loaded:
            self._check_columns(experiment)
            number = self._numbers[experiment.name]
            events = self._events.pop(experiment.name).result()[number]
            self._loaded[experiment.name] = Observations(
                _frame(self._cohorts[number], experiment),
                _frame(events.drop_columns("user_hash"), experiment, user=_user_numbers(events)),
            )
        return self._loaded[experiment.name]

    def _check_columns(self, experiment: Experiment) -> None:
        logs = [log for log in self._clicks.logs if experiment.name in log.contents.experiments]
        needed = list(experiment.segments)
        if not any(log.has_variant_column for log in logs):
            needed += experiment.factors or ["variant"]
        for name in needed if logs else ():
            if name == "variant" or not any(log.has_column(name) for log in logs):
                others = set(self._clicks.columns) - {"variant"}
                raise InputError(
                    f"no clicks file of this experiment has a column '{name}'; "
                    f"the nearest is '{nearest(name, sorted(others))}'"
                )


def _user_numbers(events: pa.Table) -> np.ndarray[Any, Any]:
    users, spans = events["user_hash"].to_numpy(), events["valid_from"].to_numpy()
    is_new = np.zeros(len(events), dtype=bool)
    is_new[1:] = (users[1:] != users[:-1]) | (spans[1:] != spans[:-1])
    return np.cumsum(is_new)


def _frame(rows: pa.Table, experiment: Experiment, **more: object) -> pd.DataFrame:
    columns = dict(more)
    for name in rows.column_names[1:]:
        if name == "segments":
            columns |= _segments(rows[name], experiment.segments)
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
