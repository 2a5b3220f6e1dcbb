"""Writes a project with one experiment, `lp`, from a table of users."""

from datetime import date, timedelta
from itertools import product

import numpy as np
import pandas as pd
import yaml

from liftline.multivariate.stats.outcomes import Outcomes
from liftline.multivariate.stats.sample import PatternSample
from tests.support import Site

START = date(2026, 3, 1)


def on(day):
    return START + timedelta(days=day)


def patterns_of(factors):
    return ["/".join(levels) for levels in product(*factors.values())]


def counted_users(counts, day=0, lag=0):
    """From {variant: (conversions, users)}."""
    rows = [
        (variant, day, lag if user < conversions else np.nan)
        for variant, (conversions, users) in counts.items()
        for user in range(users)
    ]
    return pd.DataFrame(rows, columns=["variant", "day", "lag"])


def drawn_users(rates, days, per_day, lags=None, seed=0):
    """`per_day` users of each variant; `lags` gives a variant's fixed delay in days."""
    rng = np.random.default_rng(seed)
    return pd.concat(
        counted_users(
            {name: (rng.binomial(per_day, rate), per_day)}, day, (lags or {}).get(name, 0)
        )
        for day in days
        for name, rate in rates.items()
    )


def write_site(root, users, **experiment):
    """`users` has `variant`, `day` and `lag` (NaN for no conversion), and may have `revenue`."""
    site, users = Site(root), users.reset_index(drop=True)
    site.write(
        "liftline.yaml",
        f"""
        start: {START}
        sources:
          clicks: {{path: clicks.parquet}}
          conversions: {{path: conversions.parquet}}
        """,
    )
    noon = pd.Timestamp(START) + pd.to_timedelta(users["day"] + 0.5, "D")
    users = users.assign(user_id=users.index.astype(str), timestamp=noon, experiment="lp")
    site.write("clicks.parquet", users.drop(columns=["day", "lag", "revenue"], errors="ignore"))
    converted = users.assign(timestamp=noon + pd.to_timedelta(users["lag"], "D"))
    columns = converted.columns.intersection(["timestamp", "user_id", "revenue"])
    site.write("conversions.parquet", converted.loc[users["lag"].notna(), columns])
    settings = {"start": START, "window_days": 0} | experiment
    site.write("experiments/lp.yaml", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
    return site


def run_site(root, users, day=0, **experiment):
    site = write_site(root, users, **experiment)
    assert not site.run(on(day)).problems
    return site


def latest(site, table, where="true"):
    return site.sql(f"from {table} where as_of = (select max(as_of) from {table}) and {where}")


def sample_of(levels, patterns, outcomes, *, stratum=0, age=0, lag=0):
    """A sample from one row a user."""
    outcomes = np.asarray(outcomes, dtype=float)
    stratum, age, lag = (np.broadcast_to(column, len(outcomes)) for column in (stratum, age, lag))
    shown, pattern = np.unique(patterns, axis=0, return_inverse=True)
    cells, cell, users = np.unique(
        np.column_stack([pattern, stratum, age]), axis=0, return_inverse=True, return_counts=True
    )
    rows = np.flatnonzero(outcomes)
    events = Outcomes.single(cell[rows], lag[rows], np.ones(len(rows)), outcomes[rows])
    return PatternSample(levels, int(age.max()), shown, *cells.T, users.astype(float), events)
