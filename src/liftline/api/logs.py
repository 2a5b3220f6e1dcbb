"""Delay-corrected results straight from tables of clicks and conversions."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Literal, get_args

import numpy as np

from liftline.api import arguments
from liftline.api.data import Data, column, opened
from liftline.api.result import Result
from liftline.api.summary import Sides, summarise
from liftline.common.errors import InputError, UsageError
from liftline.common.sql import Connection, literal
from liftline.engine.models.in_memory import Rules, observe
from liftline.metrics.kinds.rate import Rate
from liftline.metrics.kinds.sum import Sum
from liftline.metrics.metric import Metric
from liftline.metrics.observations import Observations
from liftline.metrics.sample import Sample
from liftline.stats.adjustments import as_estimate
from liftline.stats.arrays import pick
from liftline.stats.bayes import FLAT, BetaPrior
from liftline.stats.estimate import Estimate
from liftline.stats.lag_weights import Moments, pooled_moments, stratified_moments
from liftline.stats.triangle import Triangle
from liftline.stats.weekly import arrives_weekly

Split = Literal["even", "fixed", "changing"]

_EPOCH = date(1900, 1, 1)
"""Days count from here, so that none is negative."""


def analyze_logs(
    clicks: Data,
    conversions: Data,
    *,
    as_of: date | str,
    window_days: int = 30,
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
        _check_columns(db)
        has_revenue = "revenue" in db.table("conversions").columns
        if has_revenue and "currency" in db.table("conversions").columns:
            _check_one_currency(db)
        observations = _observe(db, day, window, split, has_revenue)
    today = (day - _EPOCH).days
    cohorts = observations.cohorts
    names = cohorts["variant"][cohorts["left_on"] > today].unique().tolist()
    names = arguments.control_first(names, control)
    sample = Sample.of(observations, names, window)
    metrics: dict[str, Metric] = {"conversion": Rate()}
    if has_revenue:
        metrics["revenue"] = Sum()

    [weekly] = arrives_weekly(sample.triangle(Rate()), np.array([today]), len(names))
    results = {}
    for name, metric in metrics.items():
        belief = shapes if metric.is_rate else FLAT
        result, first_day = _result(
            name, names, sample.triangle(metric), today, split, weekly, belief, alpha
        )
        days_left = first_day + window - today
        firm_on = day + timedelta(days=days_left) if days_left > 0 else None
        results[name] = replace(result, provisional_until=firm_on)
    return results


def _day(value: date | str) -> date:
    try:
        return date.fromisoformat(str(value)[:10])
    except ValueError as error:
        raise UsageError(f"as_of: '{value}' is not a day such as 2026-03-01") from error


def _check_columns(db: Connection) -> None:
    column(db, "clicks", "variant")
    for table in ("clicks", "conversions"):
        user, time = column(db, table, "user_id"), column(db, table, "timestamp")
        blank = f"select count(*) from {table} where {user} is null or {time} is null"
        if count := db.execute(blank).fetchall()[0][0]:
            raise InputError(f"{count:,} of the {table} have no user_id or no timestamp")


def _check_one_currency(db: Connection) -> None:
    found = db.execute(
        "select distinct upper(currency::varchar) from conversions "
        "where revenue::double <> 0 and currency::varchar <> '' order by 1 limit 5"
    ).fetchall()
    if len(found) > 1:
        raise InputError(
            f"the conversions' revenue is in {', '.join(code for (code,) in found)}; convert it "
            "to one currency and drop the column `currency`, or drop `revenue`"
        )


def _observe(
    db: Connection, as_of: date, window: int, split: Split, has_revenue: bool
) -> Observations:
    """The connection's time zone defines a day."""

    def events(table: str, columns: str) -> str:
        return f"""
            select user_id::varchar as user_id, timestamp::timestamptz as timestamp,
                timestamp::timestamptz::date as day, len(timestamp::varchar) = 10 as _date_only,
                {columns}
            from {table} where timestamp::timestamptz::date <= '{as_of}'
        """

    clicks = events("clicks", "'test' as experiment, variant::varchar as variant")
    revenue = "revenue" if has_revenue else "null"
    conversions = events("conversions", f"null::varchar as event, {revenue}::double as revenue")
    rules = Rules(_EPOCH, window, keeps_crossers=split != "even")
    return observe(db, ["test"], rules, f"{clicks} and variant::varchar <> ''", conversions)[0]


def _result(
    metric: str,
    names: list[str],
    triangle: Triangle,
    today: int,
    split: Split,
    weekly: bool,
    prior: BetaPrior,
    alpha: float,
) -> tuple[Result, int]:
    """Also the first day on which the last arm to start had users who count."""

    def estimate(moments: Moments) -> Estimate:
        return pick(as_estimate(moments, 1 if metric == "conversion" else np.nan), 0)

    as_of, sides = np.array([today]), None
    if split == "changing" and len(names) > 1:
        against, own = stratified_moments(triangle, as_of, len(names), weekly)
        sides = Sides.of(estimate(against), estimate(own))
    else:
        own = pooled_moments(triangle, as_of, weekly)
    observed = own.observed[0, :, 0]
    result = summarise(metric, names, estimate(own), alpha, prior, observed=observed, sides=sides)
    return result, int(np.nan_to_num(own.first_day).max())
