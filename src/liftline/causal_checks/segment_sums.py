"""A trial's users by combination of segments. Their events are read a batch at a time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from liftline.causal_checks.outcomes import Trial
from liftline.causal_checks.stats.harm import Drawn
from liftline.engine.analysis import Inputs
from liftline.engine.results.event_rows import events_frame, events_query, whole_users
from liftline.metrics.observations import Observations
from liftline.metrics.sample import Sample
from liftline.stats.arrays import Floats, Ints

_MAX_DRAWN = 30_000
"""Users of each side, for the X-Learner."""
_EVENTS_AT_ONCE = 200_000


def sum_by_segments(trial: Trial, inputs: Inputs) -> tuple[pd.DataFrame, Drawn]:
    """`Trial.cohorts`, split by the columns `segment:NAME`; and a sample of their users."""
    users = _enrolled(trial, inputs.observations())
    sums, rng = users.reset_index(), np.random.default_rng(0)
    chance = (_MAX_DRAWN / users.groupby("variant").transform("sum")).clip(upper=1).to_numpy(float)
    converters, total, squares = np.zeros((3, len(users)))
    drawn = []
    for group, outcome in _converters(trial, inputs, users.index):
        converters += np.bincount(group, minlength=len(users))
        total += np.bincount(group, outcome, len(users))
        squares += np.bincount(group, outcome**2, len(users))
        # They come in the order of their ids, so every route draws the same ones.
        is_drawn = rng.random(len(group)) < chance[group]
        drawn.append((group[is_drawn], outcome[is_drawn]))
    others = rng.binomial((users - converters).to_numpy(np.int64), chance)
    drawn.append((np.arange(len(users)).repeat(others), np.zeros(others.sum())))
    group, outcome = (np.concatenate(column) for column in zip(*drawn, strict=True))
    order = np.lexsort((outcome, group))
    sample = Drawn(group[order], trial.gains(sums["variant"].iloc[group], outcome)[order])
    return sums.assign(total=total, squares=squares), sample


def _enrolled(trial: Trial, observations: Observations) -> pd.Series:
    rows = observations.cohorts[observations.cohorts["left_on"] > trial.last_day]
    names = ["variant", *rows.filter(like="segment:")]
    rows = rows.astype(dict.fromkeys(names, "str")).merge(trial.cohorts[["variant", "day"]])
    return rows.groupby(["variant", "day", *names[1:]])["users"].sum()


def _converters(trial: Trial, inputs: Inputs, groups: pd.Index) -> Iterator[tuple[Ints, Floats]]:
    """Of the users whose outcome is not zero: their places in `groups`, and their outcomes."""
    experiment, metric, today = trial.experiment, trial.metric, trial.last_day
    window, skipped = experiment.longest_window, experiment.day_numbers(experiment.skip_days)
    matured_by = experiment.date_of(today - metric.window)
    wanted = f"from converter_events where elapsed_days >= 0 and day <= '{matured_by}'"
    query = events_query(wanted, [experiment], keeps_crossers=False)
    for batch in whole_users(inputs.db.sql(query).to_arrow_reader(_EVENTS_AT_ONCE)):
        events = events_frame(batch, experiment)
        seen = Observations(events.iloc[:0].assign(users=0), events).skipping(skipped, window)
        sample = Sample.of(seen, [], window, experiment.value_per_conversion)
        amounts = metric.narrowed(sample).outcomes(metric.definition, metric.definition.fixed_cap)
        counts = (seen.events["valid_from"] <= today) & (seen.events["left_on"] > today)
        _, first, user = np.unique(sample.events.user, return_index=True, return_inverse=True)
        outcome = np.asarray(np.bincount(user, np.where(counts, amounts, 0)), float)
        group = groups.get_indexer(pd.MultiIndex.from_frame(events[groups.names].iloc[first]))
        is_kept = (group >= 0) & (outcome != 0)
        yield group[is_kept], outcome[is_kept]
