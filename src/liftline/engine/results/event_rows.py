"""The queries for experiments' cohorts and events, and their rows as `Observations` has them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftline.common.sql import literal
from liftline.experiments.settings import Experiment
from liftline.metrics.observations import NEVER
from liftline.metrics.readings import Reading
from liftline.stats.arrays import Bools

_NO_VALUE = "(none)"


def _day(column: str) -> str:
    return f"coalesce({column} - rules.start, {NEVER})::integer"


_LEFT_ON = _day("least(merged_on, excluded_on, if(rules.drops_crossovers, crossed_on, null){})")


def cohorts_query(mart: str, experiments: Sequence[Experiment], keeps_crossers: bool) -> str:
    """The first column is each experiment's place in the list, and the rows are sorted by it."""
    return f"""
        select rules.number, variant, segments, unit, {_day("day")} as day, users,
            {_day("crossed_on")} as crossed_on, {_day("excluded_on")} as excluded_on,
            {_LEFT_ON.format("")} as left_on
        from {_with_rules(mart, experiments, keeps_crossers)}
        order by all
    """


def events_query(mart: str, experiments: Sequence[Experiment], keeps_crossers: bool) -> str:
    """The same for events. A user's are together, and in the order of time."""
    by_unit = "unit," if any(experiment.unit for experiment in experiments) else ""
    return f"""
        select rules.number, user_id, variant, segments, unit, {_day("day")} as day,
            {_day("valid_from")} as valid_from, {_LEFT_ON.format(", valid_until")} as left_on,
            lag, elapsed_days, event, revenue, unconverted_sign, readings
        from {_with_rules(mart, experiments, keeps_crossers)}
        order by number, user_id, {by_unit} valid_from, elapsed_days, revenue desc, event
    """


def _with_rules(mart: str, experiments: Sequence[Experiment], keeps_crossers: bool) -> str:
    rules = ", ".join(
        f"({number}, {literal(e.name)}, date '{e.start}', "
        f"{e.has_one_even_split and not keeps_crossers})"
        for number, e in enumerate(experiments)
    )
    columns = "number, experiment, start, drops_crossovers"
    return f"({mart}) join (values {rules}) as rules ({columns}) using (experiment)"


def whole_users(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Cuts a stream of events only between users."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        starts = np.flatnonzero(_differs(batch, "number", "user_id"))
        if len(starts):
            yield pa.Table.from_batches([*held, batch.slice(0, starts[-1])])
            held = []
        held.append(batch.slice(starts[-1]) if len(starts) else batch)
    if held:
        yield pa.Table.from_batches(held)


def _differs(rows: pa.Table | pa.RecordBatch, *columns: str) -> Bools:
    """For each row, whether it is unlike the one before."""
    differs = np.full(len(rows), False)
    for name in columns if len(rows) else ():
        unlike = pc.not_equal(rows[name].slice(1), rows[name].slice(0, len(rows) - 1))
        differs[1:] |= unlike.to_numpy(zero_copy_only=False)
    return differs


def events_frame(rows: pa.Table, experiment: Experiment) -> pd.DataFrame:
    is_new = _differs(rows, "user_id", "valid_from", *["unit"] * bool(experiment.unit))
    return frame(rows, experiment, user=np.cumsum(is_new))


def frame(rows: pa.Table, experiment: Experiment, **more: object) -> pd.DataFrame:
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
        elif name == "user_id":
            columns[name] = pd.arrays.ArrowExtensionArray(rows[name])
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
