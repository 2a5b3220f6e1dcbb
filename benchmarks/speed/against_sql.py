"""Times the SQL pipelines on a site, and checks that they count as Liftline does."""

import sys
from typing import NamedTuple

import duckdb
import numpy as np

from benchmarks.speed.measure import Cost, measure, report
from benchmarks.speed.site import Site

_TIMED_DAYS = (1, 30, 60, 90)
_DAYS_AN_APPEND = 15


class Baseline(NamedTuple):
    last_day: Cost
    replay_seconds: float
    """For every day in turn, interpolated from the timed ones."""
    counts: list[tuple[str, str, int, int]]
    """Each experiment's and variant's users and converters."""


def run_sql(site: Site, kind: str) -> Baseline:
    workload, costs, reached = site.workload, [], 0
    command = (sys.executable, "-m", "benchmarks.speed.sql_pipelines", kind, site.root)
    site.arrive(workload.days)
    for number in _TIMED_DAYS:
        skipped = [workload.day(n) for n in range(reached + 1, number)]
        for first in range(0, len(skipped), _DAYS_AN_APPEND):
            measure(*command, "--catch-up", *skipped[first : first + _DAYS_AN_APPEND])
        costs.append(measure(*command, workload.day(number)))
        report(f"{kind.capitalize()} SQL, day {number}", costs[-1])
        reached = number
    seconds = np.interp(range(1, workload.days + 1), _TIMED_DAYS, [c.seconds for c in costs])
    file = site.root / f"{kind}.duckdb"
    with duckdb.connect(file, read_only=True) as db:
        query = "select experiment, variant, sum(users), sum(converters) from results"
        counts = db.execute(f"{query} group by all order by all").fetchall()
    file.unlink()
    return Baseline(costs[-1], float(seconds.sum()), counts)


def check_agreement(site: Site, *baselines: Baseline) -> None:
    with duckdb.connect(site.root / "warehouse.duckdb", read_only=True) as db:
        found = db.execute(
            """
            select experiment, variant, users, round(users * observed) from variant_estimates
            where metric = 'conversion' and as_of = ? order by all
            """,
            [site.workload.day(site.workload.days)],
        ).fetchall()
    for baseline in baselines:
        if found != baseline.counts:
            raise SystemExit(f"Liftline and the SQL disagree:\n{found}\n{baseline.counts}")
