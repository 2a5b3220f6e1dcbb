"""python -m benchmarks.speed [PART...]: Liftline beside plain DuckDB, process against process.

It needs about 25 GB of disk under $TMPDIR, 12 GB of memory for the baseline, and a quiet machine.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.speed.measure import LIFTLINE, Cost, liftline, measure, report
from benchmarks.speed.workload import START, Workload

BASELINE_DAYS = (1, 30, 60, 90)


@contextmanager
def project(workload: Workload) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        # In another process, so that its memory is not counted as that of later children.
        script = f"from {Workload.__module__} import *; {workload!r}.write(Path({folder!r}))"
        subprocess.run([sys.executable, "-c", script], check=True)
        yield Path(folder)


@contextmanager
def withheld(root: Path, day: object) -> Iterator[None]:
    """As if the day's files had not arrived yet."""
    files = list(root.glob(f"logs/*/{day}*.csv"))
    for file in files:
        file.rename(file.with_suffix(".later"))
    yield
    for file in files:
        file.with_suffix(".later").rename(file)


def last_day(root: Path, workload: Workload) -> tuple[Cost, Cost]:
    """The costs of building all days but the last, and then of the last."""
    with withheld(root, workload.day(workload.days)):
        build = liftline(root, "run", "--day", workload.day(workload.days - 1))
    return build, liftline(root, "run", "--day", workload.day(workload.days))


def baseline(root: Path, workload: Workload) -> tuple[Cost, float]:
    """Its last day's cost, and the seconds to replay all days, interpolated from a few."""
    command = (sys.executable, "-m", "benchmarks.speed.baseline", root)
    costs, reached = [], 0
    for number in BASELINE_DAYS:
        if skipped := [workload.day(n) for n in range(reached + 1, number)]:
            measure(*command, "--append-only", *skipped)
        costs.append(measure(*command, workload.day(number)))
        report(f"Baseline, day {number}", costs[-1])
        reached = number
    seconds = np.interp(range(1, workload.days + 1), BASELINE_DAYS, [c.seconds for c in costs])
    return costs[-1], float(seconds.sum())


def check_agreement(root: Path, workload: Workload) -> None:
    with duckdb.connect(root / "baseline.duckdb", read_only=True) as db:
        expected = db.execute(
            "select experiment, variant, users, converters from results order by all"
        ).fetchall()
    with duckdb.connect(root / "warehouse.duckdb", read_only=True) as db:
        found = db.execute(
            """
            select experiment, variant, users, round(users * observed) from variant_estimates
            where metric = 'conversion' and as_of = ? order by all
            """,
            [workload.day(workload.days)],
        ).fetchall()
    if found != expected:
        raise SystemExit(f"Liftline and the baseline disagree:\n{found}\n{expected}")


def main_workload() -> None:
    workload = Workload()
    end = workload.day(workload.days)
    with project(workload) as root:
        plain, replay = baseline(root, workload)
        build = liftline(root, "backfill", "--from", START, "--to", end)
        report("All 90 days", build, f"{replay / build.seconds:.1f}× the replay's {replay:.0f} s")
        check_agreement(root, workload)
        shutil.rmtree(root / ".liftline")
        _, daily = last_day(root, workload)
        report("Day 90", daily, f"{plain.seconds / daily.seconds:.1f}× the baseline")
        check_agreement(root, workload)
        old = root / f"logs/conversions/{workload.day(30)}.csv"
        old.write_text("".join(old.read_text().splitlines(keepends=True)[:-1000]))
        restated = liftline(root, "run", "--day", end)
        report(
            "An old file restated", restated, f"{restated.seconds / daily.seconds:.2f} daily runs"
        )
        report("Nothing new", liftline(root, "run", "--day", end))
        report("`show`", liftline(root, "show"))
        report("`--help`", measure(LIFTLINE, "--help"))


def shapes(named: dict[str, Workload]) -> None:
    for name, workload in named.items():
        with project(workload) as root:
            build, daily = last_day(root, workload)
            report(f"{name}: the last day", daily, f"the earlier days: {build}")


def click_ids() -> None:
    shapes({"With click ids": Workload(click_ids=True)})


def other_shapes() -> None:
    small = {"clicks_a_day": 1_000, "users": 500_000}
    medium = {"days": 10, "users": 5_000_000}
    shapes(
        {
            "200 experiments": Workload(clicks_a_day=20_000, users=900_000, experiments=200),
            "Three years of small logs": Workload(days=1095, **small),
            "3,000 small files": Workload(days=30, files_a_day=100, **small),
            "10 days of the workload": Workload(**medium),
            "…with 1,000 heavy users": Workload(days=10, users=1_000),
            "…in one experiment": Workload(experiments=1, **medium),
            "…with 30 attributes, 3 days": Workload(days=3, attributes=30),
            "…10 million clicks a day, 2 days": Workload(days=2, clicks_a_day=10_000_000),
        }
    )


def dask() -> None:
    from distributed import LocalCluster

    workload = Workload(days=20, users=10_000_000)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with project(workload) as root:
        settings = (root / "liftline.yaml").read_text()
        report("20 days, no Dask", liftline(root, "run", "--day", workload.day(20)))
        for workers in (1, 2):
            shutil.rmtree(root / ".liftline")
            with LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as cluster:
                compute = f"compute: {{dask_scheduler: '{cluster.scheduler_address}'}}"
                (root / "liftline.yaml").write_text(settings + compute)
                cost = liftline(root, "run", "--day", workload.day(20))
            report(f"20 days, {workers} one-thread workers", cost, "CPU and memory: the client's")


PARTS = {"main": main_workload, "click_ids": click_ids, "shapes": other_shapes, "dask": dask}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
