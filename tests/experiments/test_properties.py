"""Tiny, awkward experiments: whatever the data, some things always hold."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from benchmarks.experiments.harness import START, MemoryInputs, dates
from benchmarks.experiments.speed import ANALYSES
from liftline.experiments import tables
from liftline.experiments.settings import Experiment
from liftline.metrics.kinds.count import Count
from liftline.metrics.kinds.quantile import Quantile
from liftline.metrics.kinds.ratio import Ratio
from liftline.metrics.kinds.sum import Sum
from liftline.metrics.observations import NEVER, Observations

DAYS = 9
METRICS = {
    "per_buyer": Ratio(numerator={"kind": "sum"}, denominator={"event": "x"}),
    "trimmed": Sum(cap_quantile=0.8),
    "median": Quantile(among="users"),
    "errors": Count(event="x", better="lower"),
}
SETTINGS = SimpleNamespace(
    accepted=(), start=START, metrics=METRICS, sources=SimpleNamespace(conversions=["a source"])
)


def draw(rng):
    size, window = rng.choice([0, 1, 3, 12, 200]), int(rng.choice([0, 1, 3]))
    day = rng.integers(rng.integers(3), 5, size)
    users = pd.DataFrame(
        {
            "variant": rng.choice(list("ABC"), size, p=rng.dirichlet([1, 1, 0.3])),
            "day": day,
            "left_on": np.where(rng.random(size) < 0.1, day + rng.integers(3, size=size), NEVER),
            "segment:s": rng.choice(list("pq"), size),
        }
    )
    user = np.repeat(np.arange(size), rng.poisson(rng.choice([0, 0.3, 5]), size))
    lag = rng.integers(-1, window + 1, len(user))
    events = users.iloc[user].assign(
        user=user,
        user_id=user,
        lag=lag,
        elapsed_days=lag * 1.0,
        valid_from=day[user],
        event=rng.choice(["x", "y", None], len(user)),
        revenue=rng.choice([[np.nan] * 2, [5, 5], [-3, 8]][rng.integers(3)], len(user)),
    )
    experiment = Experiment(
        start=START,
        end=dates(4, 5)[0] if rng.random() < 0.5 else None,
        window_days=window,
        variants={"A": {}, "B": {"cost_per_user": 1} if rng.random() < 0.3 else {}, "C": {}},
        splits={dates(2, 3)[0]: {"A": 1, "B": 2, "C": 1}} if rng.random() < 0.5 else {},
        primary=rng.choice([None, "per_buyer", "trimmed", "median"]),
        secondary=list(METRICS),
        guardrails=["errors"],
        segments=["s"],
        cuped_days=int(rng.integers(2)),
    )
    cohorts = users.assign(users=1, crossed_on=users["left_on"])
    return experiment, cohorts, events.sort_values(["user", "lag"])


def analyse(experiment, cohorts, events, days):
    """Is given only what was known on the last of the days."""
    last = (days[-1] - START).days
    frames = []
    for rows in (cohorts[cohorts.day <= last], events[events.day + events.lag.clip(0) <= last]):
        later = {n: rows[n].where(rows[n] <= last, NEVER) for n in rows if n.endswith("_on")}
        names = [name for name in ("variant", "event", "segment:s") if name in rows]
        frames.append(rows.assign(**later).astype(dict.fromkeys(names, "category")))
    inputs = MemoryInputs(Observations(*frames), days, SimpleNamespace(settings=SETTINGS))
    for analysis in ANALYSES:
        inputs.results.update(analysis.run(experiment, inputs))
    return {table: rows.to_pandas() for table, rows in inputs.results.items() if len(rows)}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(15))
def test_a_day_is_the_same_alone_and_its_gaps_have_reasons(seed):
    rng = np.random.default_rng(seed)
    drawn, day = draw(rng), dates(0, DAYS)[rng.integers(DAYS)]
    whole, alone = analyse(*drawn, dates(0, DAYS)), analyse(*drawn, [day])
    for table in whole.keys() - {tables.DECISIONS}:
        expected = whole[table][whole[table]["as_of"] == day].reset_index(drop=True)
        if len(expected) or table in alone:
            blanks = [
                rows.astype(object).where(rows.notna(), None) for rows in (alone[table], expected)
            ]
            pd.testing.assert_frame_equal(*blanks, rtol=1e-9, atol=1e-9, obj=table.name)

    levels, differences = whole[tables.VARIANT_ESTIMATES], whole[tables.COMPARISONS]
    for rows, figure, prefix in (
        (levels, "estimate", "ci"),
        (differences, "diff", "diff"),
        (differences, "lift", "lift"),
    ):
        low, value, high = rows[[f"{prefix}_low", figure, f"{prefix}_high"]].to_numpy(float).T
        assert rows["reason"][~np.isfinite(low + value + high)].notna().all()
        assert not ((low > value + 1e-9) | (value > high + 1e-9)).any()
    assert not whole[tables.DECISIONS]["reason"].str.contains(r"\b(?:nan|None|NaT|inf)\b").any()
