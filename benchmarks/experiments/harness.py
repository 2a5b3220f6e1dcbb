"""Feeds simulated tests to the product's own estimator and rule, skipping only the log files."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property
from types import SimpleNamespace

import numpy as np
import pandas as pd

from liftline.common.sql import Connection, connect
from liftline.demo.simulators.delayed import DelayedTest
from liftline.experiments.decision.analysis import daily_calls
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.timing import NO_DELAYS, Delays
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.roles import reported_metrics
from liftline.experiments.settings import Experiment
from liftline.experiments.splits import served_weights
from liftline.experiments.stats.delay_curves import lag_curves
from liftline.metrics.kinds.rate import Rate
from liftline.metrics.kinds.sum import Sum
from liftline.metrics.observations import NEVER, Observations
from liftline.metrics.sample import Sample
from liftline.project.settings import ProjectSettings
from liftline.sources.feeds.findings import Feeds
from liftline.sources.gaps import Gaps
from liftline.stats.arrays import pick

START = date(2026, 3, 1)
_SOURCES = {"clicks": {"path": "clicks.csv"}, "conversions": {"path": "conversions.csv"}}


def dates(first: int, stop: int) -> list[date]:
    return [START + timedelta(day) for day in range(first, stop)]


def experiment_for(test: DelayedTest, **settings: object) -> Experiment:
    """Unless `settings` say otherwise, its window is as long as the site's delays."""
    given = {"start": START, "window_days": test.longest_delay, "variants": test.variants}
    return Experiment.model_validate(given | settings).named("test")


def observe(test: DelayedTest, rng: np.random.Generator) -> Observations:
    users, orders = np.asarray(test.users), test.orders(rng)
    day, arm = np.divmod(np.arange(users.size), users.shape[1])
    cohorts = {
        "variant": pd.Categorical.from_codes(arm, test.variants),
        "day": day,
        "users": users.ravel(),
        "left_on": NEVER,
        "crossed_on": NEVER,
    }
    delay, first_day = orders["delay"].to_numpy(), orders["day"].to_numpy()
    events = {
        "variant": pd.Categorical.from_codes(orders["arm"], test.variants),
        "user": orders["user"],
        "user_id": orders["user"],
        "day": first_day,
        "valid_from": first_day,
        "left_on": NEVER,
        "lag": (orders["clicked"].to_numpy() + delay).astype(int) - first_day,
        "elapsed_days": delay,
        "event": pd.Categorical.from_codes(np.full(len(delay), -1), []),
        "revenue": orders["revenue"],
    }
    return Observations(pd.DataFrame(cohorts), pd.DataFrame(events))


def matured_only(observations: Observations, window: int) -> Observations:
    """The usual remedy for delay: users appear, complete, when their window closes.

    Analyse the result with a window of zero days.
    """
    cohorts, events = observations.cohorts, observations.events
    closed = events["day"] + window
    return replace(
        observations,
        cohorts=cohorts.assign(day=cohorts["day"] + window),
        events=events.assign(day=closed, valid_from=closed, lag=0),
    )


@dataclass(frozen=True)
class MemoryInputs:
    """The `Inputs` of an experiment with complete logs and no earlier results."""

    observed: Observations
    days: list[date]
    project: SimpleNamespace = field(
        default_factory=lambda: SimpleNamespace(
            settings=ProjectSettings.model_validate({"start": START, "sources": _SOURCES})
        )
    )
    results: dict = field(default_factory=dict)
    built: dict = field(default_factory=dict)

    @cached_property
    def db(self) -> Connection:
        """Its clicks and its users have no attributes."""
        db = connect().execute("create view clicks as select '' as user_id limit 0")
        return db.execute("create view user_attributes as from clicks")

    def observations(self) -> Observations:
        return self.observed

    def followed(self) -> Observations:
        return self.observed

    def shared(self, build, subject):
        if build not in self.built:
            self.built[build] = build(subject, self)
        return self.built[build]

    def result(self, table) -> pd.DataFrame:
        if table in self.results:
            return self.results[table].to_pandas()
        return pd.DataFrame({name: np.array([], object) for name in table.columns})

    def query(self, name: str) -> pd.DataFrame:
        """There are no other experiments to learn from, and no log beyond the observations."""
        if name == "event_names":
            return pd.DataFrame(columns=["event", "first_day"])
        return pd.DataFrame(columns=["experiment", "as_of", "lifts", "errors"])

    def gaps(self, source: str) -> Gaps:
        return Gaps([], [])

    def currency(self, source: str) -> None:
        return None

    def feeds(self) -> Feeds:
        return Feeds()


def within(observed: Observations, window: int) -> Observations:
    return replace(observed, events=observed.events[observed.events["elapsed_days"] <= window])


def primary_data(
    experiment: Experiment, observed: Observations, days: list[date]
) -> ExperimentData:
    """`observed` must hold nothing from after the window."""
    splits = served_weights(experiment, MemoryInputs(observed, days, SimpleNamespace()))
    return ExperimentData(experiment, reported_metrics(experiment, {}), observed, splits, days)


def history_of(earlier: Observations, window: int) -> Delays:
    """The delays of one variant's users, for a test that starts the day after the last of them."""
    sample, today = Sample.of(within(earlier, window), ["A"], window), earlier.cohorts["day"].max()
    curves = {
        name: pick(lag_curves(sample.triangle(metric), np.array([today])), (0, 0))
        for name, metric in (("conversion", Rate()), ("revenue", Sum()))
    }
    return Delays({name: [(0, curve)] for name, curve in curves.items()})


def first_ship(data: ExperimentData, delays: Delays = NO_DELAYS) -> float:
    """The test's age when it first says `ship`; infinite if it never does."""
    calls = daily_calls(data, Held(), {}, delays=delays)
    return next((age for age, call in enumerate(calls, 1) if call.held.decision == "ship"), np.inf)


def median(days: np.ndarray) -> str:
    """With its standard error, by the bootstrap."""
    draws = np.random.default_rng(0).choice(days, (500, len(days)))
    return f"{np.median(days):g} ± {np.median(draws, axis=1).std():.1f}"


def share(outcomes: object) -> str:
    """A rate and its standard error, in percent."""
    rate = np.mean(outcomes)
    return f"{100 * rate:.1f} ± {100 * np.sqrt(rate * (1 - rate) / np.size(outcomes)):.1f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
