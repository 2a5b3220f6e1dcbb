"""python -m benchmarks.speed [PART...]: Liftline beside plain DuckDB, process against process.

It needs about 40 GB of disk under $TMPDIR, 20 GB of memory for full SQL, and a quiet machine.
"""

import sys
from dataclasses import replace

from benchmarks.speed import settled
from benchmarks.speed.against_sql import check_agreement, run_sql
from benchmarks.speed.busy import time_busy_site
from benchmarks.speed.features import time_features
from benchmarks.speed.measure import report
from benchmarks.speed.site import new_site
from benchmarks.speed.workload import BUSY, Workload


def busy() -> None:
    with new_site(BUSY) as site:
        time_busy_site(site)


def plain() -> None:
    with new_site(Workload()) as site:
        full = run_sql(site, "full")
        _, daily = site.last_day()
        check_agreement(site, full)
        report("Day 90", daily, f"{full.last_day.seconds / daily.seconds:.1f}× as fast as full SQL")


def settled_experiments() -> None:
    with new_site(settled.LIVE) as site:
        _, alone = site.last_day()
        report("20 live experiments", alone)
        site.forget()
        settled.add_settled(site.root)
        _, beside = site.last_day()
        report("…beside 500 settled ones", beside, f"{beside.seconds / alone.seconds:.2f}×")


def bot() -> None:
    ordinary = Workload(days=10, clicks_a_day=555_556, users=5_000_000)
    for workload in (ordinary, replace(ordinary, has_a_bot=True)):
        with new_site(workload) as site:
            name = "One id with 5 million clicks" if workload.has_a_bot else "Ordinary clicks"
            report(name, site.run(workload.days))
            site.forget()
            site.add_setting("fsiw: {window_days: 3}")
            report(f"{name}, with FSIW", site.run(workload.days))


def _shapes(named: dict[str, Workload]) -> None:
    for name, workload in named.items():
        with new_site(workload) as site:
            build, daily = site.last_day()
            report(f"{name}: the last day", daily, f"the earlier days: {build}")


def ten_million() -> None:
    _shapes({"10 million clicks a day": replace(BUSY, days=14, clicks_a_day=10_000_000)})


def shapes() -> None:
    small = {"clicks_a_day": 1_000, "users": 500_000}
    _shapes(
        {
            "200 experiments": Workload(clicks_a_day=20_000, users=900_000, experiments=200),
            "Three years of small logs": Workload(days=1095, **small),
            "3,000 small files": Workload(days=30, files_a_day=100, **small),
            "1,000 heavy users": Workload(days=10, users=1_000),
            "30 attributes": Workload(days=3, attributes=30),
        }
    )


def dask() -> None:
    """CPU and memory are the client's."""
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    for days, sizes in ((5, [2]), (15, [1, 2])):
        with new_site(replace(BUSY, days=days)) as site:
            for workers in sizes:
                site.forget()
                site.workload.write_settings(site.root)
                with LocalCluster(n_workers=workers, threads_per_worker=1, **loopback) as cluster:
                    site.add_setting(f"compute: {{dask_scheduler: '{cluster.scheduler_address}'}}")
                    report(f"{days} days, {workers} one-thread workers", site.run(days))


PARTS = {
    "busy": busy,
    "plain": plain,
    "settled": settled_experiments,
    "bot": bot,
    "ten_million": ten_million,
    "shapes": shapes,
    "dask": dask,
    "features": time_features,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
