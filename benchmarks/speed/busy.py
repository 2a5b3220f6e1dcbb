"""The headline: the busy site, beside both SQL pipelines."""

from collections.abc import Callable

from benchmarks.speed.against_sql import check_agreement, run_sql
from benchmarks.speed.measure import LIFTLINE, Cost, liftline, measure, report
from benchmarks.speed.site import Site

_SIXTH = "experiments/test_5.yaml"


def time_busy_site(site: Site) -> None:
    full, incremental = run_sql(site, "full"), run_sql(site, "incremental")
    build = site.run(90)
    replay = full.replay_seconds
    report("All 90 days", build, f"{replay / build.seconds:.1f}× the replay's {replay:.0f} s")
    check_agreement(site, full, incremental)
    site.forget()
    site.run(29)
    early = site.median_run(30)
    report("Day 30", early)
    site.run(89)
    with site.trial():
        daily = site.median_run(90)
        check_agreement(site, full, incremental)
        report("Nothing new", site.run(90))
        report("`show`", liftline(site.root, "show"))
        report("`--help`", measure(LIFTLINE, "--help"))
    report(
        "Day 90",
        daily,
        f"{full.last_day.seconds / daily.seconds:.1f}× as fast as full SQL; "
        f"{daily.seconds / incremental.last_day.seconds:.2f}× incremental SQL's time; "
        f"{daily.seconds / early.seconds:.2f}× day 30's",
    )
    time_changes(site, daily)


def time_changes(site: Site, daily: Cost) -> None:
    """The store stands at day 89. Each change comes with day 90's files."""
    changes: dict[str, Callable[[Site], Cost]] = {
        "With half the memory": _half_the_memory,
        "With a 60-day-old clicks file restated": _restated_clicks,
        "With a new metric": _new_metric,
        "With a new experiment": _new_experiment,
        "With the default 30-day window": _longer_window,
    }
    for name, change in changes.items():
        with site.trial():
            cost = change(site)
        report(name, cost, f"{cost.seconds / daily.seconds:.2f} daily runs")


def _half_the_memory(site: Site) -> Cost:
    site.add_setting("compute: {memory_limit: 600MB}")
    return site.run(90)


def _restated_clicks(site: Site) -> Cost:
    file = site.root / f"logs/clicks/{site.workload.day(30)}.csv"
    whole = file.read_bytes()
    file.write_bytes(whole[: whole.rindex(b"\n", 0, len(whole) * 99 // 100) + 1])
    try:
        return site.run(90)
    finally:
        file.write_bytes(whole)


def _new_metric(site: Site) -> Cost:
    site.add_setting("  orders: {kind: count, event: purchase}")
    _edit_experiments(site, "secondary: [", "secondary: [orders, ")
    return site.run(90)


def _new_experiment(site: Site) -> Cost:
    """Its file comes with its first day of clicks: a fifth of the day's."""
    day = site.workload.day(90)
    settings = (site.root / "experiments/test_0.yaml").read_text()
    (site.root / _SIXTH).write_text(settings.replace(str(site.workload.day(1)), str(day)))
    site.arrive(90)
    file = site.root / f"logs/clicks/{day}.csv"
    whole = file.read_bytes()
    file.write_bytes(whole.replace(b",test_4,", b",test_5,"))
    try:
        return site.run(90)
    finally:
        file.write_bytes(whole)


def _longer_window(site: Site) -> Cost:
    _edit_experiments(site, "window_days: 7", "window_days: 30")
    site.run(89)
    return site.run(90)


def _edit_experiments(site: Site, old: str, new: str) -> None:
    for file in site.root.glob("experiments/*.yaml"):
        file.write_text(file.read_text().replace(old, new))
