"""Delay-corrected results straight from tables of clicks and conversions."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Literal, get_args

import numpy as np
import pandas as pd

from liftline.analysis.contract import NEVER
from liftline.api import arguments
from liftline.api.data import Data, column, opened
from liftline.api.result import Result
from liftline.api.summary import Sides, summarise
from liftline.errors import InputError, UsageError
from liftline.sql import Connection, literal
from liftline.stats.adjustments import as_estimate
from liftline.stats.arrays import Floats, pick
from liftline.stats.bayes import FLAT, BetaPrior
from liftline.stats.estimate import Estimate
from liftline.stats.lag_weights import Moments, pooled_moments, stratified_moments
from liftline.stats.triangle import Cells, Cohorts, Triangle, build_triangle
from liftline.templates import analysis_sql

Split = Literal["even", "fixed", "changing"]


def analyze_logs(
    clicks: Data,
    conversions: Data,
    *,
    as_of: date | str,
    window_days: int = 7,
    control: object = None,
    split: Split = "changing",
    timezone: str = "UTC",
    prior: tuple[float, float] | None = None,
    expect: tuple[float, float] | None = None,
    alpha: float = 0.05,
) -> dict[str, Result]:
    """One experiment's `conversion`, and `revenue` if it is logged, corrected for delay.

    Args:
        clicks: With `timestamp`, `user_id` and `variant`. A user's first click enrols them.
        conversions: With `timestamp`, `user_id` and optionally `revenue`.
        as_of: The last day for which both logs are complete. Later events are left out.
        window_days: How long after the first click a conversion counts.
        control: By default the variant named `control`, or else the first in sorted order.
        split: `changing` compares day by day, and is safe for any split. `fixed` pools the days
            of one split. `even` also leaves out users seen in two variants.
        timezone: Defines a day, and is the zone of timestamps that carry none.
        prior: The shapes of a Beta prior on the conversion rate; flat by default.
        expect: In place of `prior`: a range that you are 95% sure holds the rate.
        alpha: One minus the level of the intervals.
    """
    arguments.one_of("split", split, get_args(Split))
    window = arguments.whole("window_days", window_days, 0, 365)
    shapes, alpha, day = arguments.beta_prior(prior, expect), arguments.level(alpha), _day(as_of)
    with opened(clicks=clicks, conversions=conversions) as db:
        db.execute(f"set TimeZone = {literal(timezone)}")
        rows, has_revenue = _outcomes(db, day, window, split)
    names = arguments.control_first(rows["variant"].unique().tolist(), control)
    oldest = int(rows["age"].max())
    rows = rows.assign(arm=pd.Index(names).get_indexer(rows["variant"]), day=oldest - rows["age"])
    cohorts, events = rows[rows["user"].isna()], rows[rows["user"].notna()]
    metrics = {"conversion": ~events["user"].duplicated()}
    if has_revenue:
        metrics["revenue"] = events["revenue"]

    results = {}
    for name, values in metrics.items():
        triangle = _triangle(cohorts, events, values.to_numpy(np.float64), len(names), window)
        belief = shapes if name == "conversion" else FLAT
        result, first_day = _result(name, names, triangle, oldest, split, belief, alpha)
        days_left = first_day + window - oldest
        firm_on = day + timedelta(days=days_left) if days_left > 0 else None
        results[name] = replace(result, provisional_until=firm_on)
    return results


def _day(value: date | str) -> date:
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError as error:
        raise UsageError(f"as_of: '{value}' is not a day such as 2026-03-01") from error


def _outcomes(db: Connection, as_of: date, window: int, split: Split) -> tuple[pd.DataFrame, bool]:
    column(db, "clicks", "variant")
    for table in ("clicks", "conversions"):
        user, time = column(db, table, "user_id"), column(db, table, "timestamp")
        blank = f"select count(*) from {table} where {user} is null or {time} is null"
        if count := db.execute(blank).fetchall()[0][0]:
            raise InputError(f"{count:,} of the {table} have no user_id or no timestamp")
    has_revenue = "revenue" in db.table("conversions").columns
    query = analysis_sql(
        "frame_outcomes",
        as_of=as_of,
        window_days=window,
        has_revenue=has_revenue,
        without_crossers=split == "even",
    )
    return db.execute(query).df(), has_revenue


def _triangle(
    cohorts: pd.DataFrame, events: pd.DataFrame, values: Floats, arms: int, window: int
) -> Triangle:
    arm, day, users = cohorts[["arm", "day", "users"]].to_numpy(np.int64).T
    enrolled = Cohorts(arm, day, np.full(len(day), NEVER), users.astype(np.float64))
    arm, day, lag, user = events[["arm", "day", "lag", "user"]].to_numpy(np.int64).T
    cells = Cells(arm, day, lag, day + lag, np.full(len(day), NEVER))
    return build_triangle(enrolled, cells, user, values[:, None], arms=arms, window=window)


def _result(
    metric: str,
    names: list[str],
    triangle: Triangle,
    today: int,
    split: Split,
    prior: BetaPrior,
    alpha: float,
) -> tuple[Result, int]:
    """Also the first day on which the last arm to start had users who count."""

    def estimate(moments: Moments) -> Estimate:
        return pick(as_estimate(moments, 1 if metric == "conversion" else np.nan), 0)

    as_of, sides = np.array([today]), None
    if split == "changing" and len(names) > 1:
        against, own = stratified_moments(triangle, as_of, len(names))
        sides = Sides.of(estimate(against), estimate(own))
    else:
        own = pooled_moments(triangle, as_of)
    observed = own.observed[0, :, 0]
    result = summarise(metric, names, estimate(own), alpha, prior, observed=observed, sides=sides)
    return result, int(np.nan_to_num(own.first_day).max())
