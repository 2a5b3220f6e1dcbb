"""The experiments' settings, as tables that models can ref."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from liftline.common.fingerprint import fingerprint
from liftline.experiments.settings import Experiment
from liftline.sources.logs.cleaned import CleanedLog
from liftline.store.relation import listed_rows


@dataclass(frozen=True)
class SeedShape:
    types: Mapping[str, str]
    rows: Callable[[Experiment], Iterable[Sequence[object]]]
    """An experiment's rows, less its name."""
    bearing: Callable[[Experiment], object]
    """Which of its settings can change a day's result, beside whether the day is in its period."""

    def select(self, experiments: Sequence[Experiment]) -> str:
        types = {"experiment": "VARCHAR", **self.types}
        return listed_rows(types, ((e.name, *row) for e in experiments for row in self.rows(e)))


def _activation_rules(experiment: Experiment) -> list[tuple[str, date, date, int]]:
    """A click and its activation must fall under one split.

    Otherwise a variant that has just gained traffic would hold more of the quick activators.
    """
    if not (activation := experiment.activation):
        return []
    last = experiment.enrols_until or date.max
    changes = {*experiment.splits, *experiment.traffic.added}
    starts = sorted({experiment.start, *(day for day in changes if experiment.start < day <= last)})
    ends = [*(day - timedelta(1) for day in starts[1:]), last]
    wait = 0 if experiment.traffic.served else activation.within_days
    periods = list(zip(starts, ends, strict=True))
    return [(event, *period, wait) for event in sorted({*activation.event}) for period in periods]


SEEDS = {
    "enrolment_rules": SeedShape(
        {
            "first_day": "DATE",
            "last_day": "DATE",
            "is_multivariate": "BOOLEAN",
            "has_unit": "BOOLEAN",
        },
        lambda e: [(e.start, e.enrols_until or date.max, bool(e.factors), bool(e.unit))],
        lambda e: (e.factors, e.segments, e.unit),
    ),
    "declared_variants": SeedShape(
        {"variant": "VARCHAR"},
        lambda e: [(variant,) for variant in e.variants],
        lambda e: sorted(e.variants),
    ),
    "screening_rules": SeedShape(
        {"has_activation": "BOOLEAN"},
        lambda e: [(bool(e.activation),)] if e.is_screened else [],
        lambda e: e.is_screened and (e.exclude, e.where, e.activation, e.segments),
    ),
    "activation_rules": SeedShape(
        {"event": "VARCHAR", "first_day": "DATE", "last_day": "DATE", "within_days": "INTEGER"},
        _activation_rules,
        _activation_rules,
    ),
    "attribution_rules": SeedShape(
        {"window_days": "INTEGER", "cuped_days": "INTEGER"},
        lambda e: [(e.longest_window, e.cuped_days)],
        lambda e: (e.longest_window, e.cuped_days, e.readings, e.unmeasured_activations),
    ),
}


class Seed:
    """A day depends only on the experiments that its clicks mention, so adding one is cheap."""

    def __init__(
        self, shape: SeedShape, experiments: Sequence[Experiment], clicks: CleanedLog
    ) -> None:
        self._shape = shape
        self._experiments = [experiment for experiment in experiments if shape.rows(experiment)]
        self._clicks = clicks
        self._bearing = [fingerprint(e.name, shape.bearing(e)) for e in self._experiments]

    @cached_property
    def rules(self) -> dict[str, str]:
        """By experiment, a fingerprint of all that it brings to this seed."""
        return {
            e.name: fingerprint(bearing, list(self._shape.rows(e)))
            for e, bearing in zip(self._experiments, self._bearing, strict=True)
        }

    def select(self, days: Collection[date] | None = None) -> str:
        return self._sql

    @cached_property
    def _sql(self) -> str:
        return self._shape.select(self._experiments)

    def version(self, day: date | None = None) -> str:
        if day is None:
            return fingerprint(self._sql, self._bearing)
        mentioned = self._clicks.experiments(day)
        return "".join(
            f"{bearing}{first <= day <= last:d}"
            for name, bearing, first, last in self._periods
            if name in mentioned
        )

    @cached_property
    def _periods(self) -> list[tuple[str, str, date, date]]:
        return [
            (e.name, bearing, e.start, e.enrols_until or date.max)
            for e, bearing in zip(self._experiments, self._bearing, strict=True)
        ]

    def rows(self, day: date) -> int:
        return 0
