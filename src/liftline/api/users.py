"""Metrics of a table with one row a user, from one aggregate query."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from liftline.api import arguments
from liftline.api.data import Data, column, opened
from liftline.api.result import Result
from liftline.api.summary import Sides, summarise
from liftline.api.units import UnitTotals
from liftline.common.errors import InputError, UsageError
from liftline.common.sql import Connection
from liftline.stats.adjustments import adjusted, adjusted_level, fit_covariate, ratios
from liftline.stats.arrays import Floats, divide
from liftline.stats.bayes import FLAT, BetaPrior
from liftline.stats.clusters import clustered
from liftline.stats.estimate import Estimate
from liftline.stats.lag_weights import Moments


@dataclass(frozen=True)
class Mean:
    """A column's mean. A column of only 0 and 1 is treated as a rate."""

    column: str
    covariate: str | None = None
    """The same user's figure from before the test, which takes noise out (CUPED)."""

    @property
    def series(self) -> tuple[str, ...]:
        return (self.column, self.covariate) if self.covariate else (self.column,)


@dataclass(frozen=True)
class Rate(Mean):
    """The share of users with 1 or true in a column that may hold nothing but that and 0."""


@dataclass(frozen=True)
class Ratio:
    """One column's total over another's, such as orders per session."""

    numerator: str
    denominator: str
    covariate: tuple[str, str] | None = None
    """The same ratio's two columns from before the test (CUPED)."""

    @property
    def series(self) -> tuple[str, ...]:
        return (self.numerator, self.denominator, *(self.covariate or ()))


Metric = Mean | Ratio
Aggregates = Mapping[tuple[str, ...], Floats]
"""By arm: users under (), a mean under (column,), and a covariance under two columns."""


def analyze(
    data: Data,
    metrics: str | Sequence[str] | Mapping[str, Metric | str],
    *,
    variant: str = "variant",
    unit: str | None = None,
    control: object = None,
    prior: tuple[float, float] | None = None,
    expect: tuple[float, float] | None = None,
    alpha: float = 0.05,
) -> dict[str, Result]:
    """Compares the variants on each metric, at one look at users whose outcomes are final.

    Args:
        data: One row a user: a data frame, an Arrow table, or a Parquet path or glob.
        metrics: Columns to take the mean of, or `Mean`, `Rate` and `Ratio` by name.
        variant: The column that holds the variant. Rows without one are left out.
        unit: The column that was randomised, such as an account, if it was not each row.
        control: By default the variant named `control`, or else the first in sorted order.
        prior: The shapes of a Beta prior on rates; flat by default.
        expect: In place of `prior`: a range that you are 95% sure holds the rates.
        alpha: One minus the level of the intervals.
    """
    declared = _declared(metrics)
    shapes, alpha = arguments.beta_prior(prior, expect), arguments.level(alpha)
    columns = sorted({name for metric in declared.values() for name in metric.series})
    with opened(data=data) as db:
        names, aggregates = _aggregate(db, declared.values(), columns, variant, control)
        units = None if unit is None else UnitTotals.read(db, unit, variant, names, columns)
    return {
        name: _result(name, metric, names, aggregates, units, shapes, alpha)
        for name, metric in declared.items()
    }


def _declared(metrics: str | Sequence[str] | Mapping[str, Metric | str]) -> dict[str, Metric]:
    if not isinstance(metrics, Mapping):
        metrics = {name: name for name in ([metrics] if isinstance(metrics, str) else metrics)}
    if not metrics or not all(isinstance(name, str) for name in metrics):
        raise UsageError(
            "give columns' names as metrics, or a mapping such as {'spend': Mean('x')}"
        )
    return {name: Mean(m) if isinstance(m, str) else m for name, m in metrics.items()}


def _aggregate(
    db: Connection, metrics: Collection[Metric], columns: list[str], variant: str, control: object
) -> tuple[list[str], Aggregates]:
    arm = column(db, "data", variant)
    quoted = {name: column(db, "data", name) for name in columns}
    terms = _terms(metrics, {name: f"{text}::double" for name, text in quoted.items()})
    selected = [*terms.values(), *(f"count(*) - count({text})" for text in quoted.values())]
    rows = db.execute(
        f"select {arm}::varchar, {', '.join(selected)} from data "
        f"group by {arm} limit {arguments.MOST_VARIANTS + 3}"
    ).fetchall()
    by_name = {name: figures for name, *figures in rows if name}
    names = arguments.control_first([*by_name], control)
    table = np.array([by_name[name] for name in names], dtype=np.float64).T
    aggregates = dict(zip(terms, table, strict=False))
    for name, missing in zip(columns, table[len(terms) :], strict=True):
        if missing.any() or not np.isfinite(aggregates[name,]).all():
            raise InputError(
                f"the column '{name}' has missing or infinite values; "
                "fill in 0 where that is meant, or leave those users out"
            )
    return names, aggregates


def _terms(metrics: Collection[Metric], sql: Mapping[str, str]) -> dict[tuple[str, ...], str]:
    terms: dict[tuple[str, ...], str] = {(): "count(*)"}
    terms |= {(name,): f"sum({x}) / count(*)" for name, x in sql.items()}
    for metric in metrics:
        for a, b in combinations_with_replacement(metric.series, 2):
            terms[a, b] = f"var_samp({sql[a]})" if a == b else f"covar_samp({sql[a]}, {sql[b]})"
        if isinstance(metric, Rate):
            # Sums of 0 and 1 lose no digits, and are quicker than a running variance.
            x = sql[metric.column]
            squares = f"sum({x} * {x}) - sum({x}) ^ 2 / count(*)"
            terms[metric.column, metric.column] = f"({squares}) / nullif(count(*) - 1, 0)"
    return terms


def _result(
    name: str,
    metric: Metric,
    names: Sequence[str],
    aggregates: Aggregates,
    units: UnitTotals | None,
    prior: BetaPrior,
    alpha: float,
) -> Result:
    binary = isinstance(metric, Mean) and _is_binary(metric.column, aggregates)
    if isinstance(metric, Rate) and not binary:
        raise InputError(f"the column '{metric.column}' holds values other than 0 and 1")
    arms, compared, observed = _estimates(metric, aggregates, binary)
    if units:
        rows = units.errors(metric.series)
        rows = rows.ratios() if isinstance(metric, Ratio) else rows
        arms, compared = clustered(rows, compared, len(names))
    prior = prior if arms.is_binary.all() else FLAT
    result = summarise(name, names, arms, alpha, prior, observed=observed, sides=Sides.of(compared))
    return replace(result, is_rate=binary)


def _estimates(
    metric: Metric, aggregates: Aggregates, binary: bool
) -> tuple[Estimate, Estimate, Floats]:
    """If users are independent: the arms' levels, what to compare them by, and the plain means."""
    users = aggregates[()]
    if binary and not metric.covariate:
        rates = Estimate.from_counts((aggregates[metric.series] * users).round(), users)
        return rates, rates, rates.mean

    moments = _moments(metric.series, aggregates)
    if isinstance(metric, Ratio):
        moments = ratios(moments)
    level = moments
    if metric.covariate:
        covariate = fit_covariate(moments, len(users))
        level, moments = adjusted_level(moments, covariate), adjusted(moments, covariate)
    arms, compared = (
        Estimate.of(side.mean[0, :, 0], side.covariance[0, :, 0, 0], users)
        for side in (level, moments)
    )
    return arms, compared, moments.observed[0, :, 0]


def _is_binary(name: str, aggregates: Aggregates) -> bool:
    """Whether the column's total is whole and equals its total of squares, which costs no scan."""
    users, mean = aggregates[()], aggregates[name,]
    total = users * mean
    squares = np.nan_to_num(aggregates[name, name]) * (users - 1) + total * mean
    return bool(np.allclose([total, squares], total.round(), rtol=1e-9, atol=1e-9))


def _moments(series: Sequence[str], aggregates: Aggregates) -> Moments:
    """As for one day on which every user has matured."""
    users = aggregates[()][None]
    mean = np.column_stack([aggregates[name,] for name in series])[None]
    spread = np.empty((*mean.shape, len(series)))
    for (j, a), (k, b) in combinations_with_replacement(enumerate(series), 2):
        spread[..., j, k] = spread[..., k, j] = divide(aggregates[a, b], users)
    return Moments(users, np.zeros_like(users), users, mean, mean, spread)
