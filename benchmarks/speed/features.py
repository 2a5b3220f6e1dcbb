"""A daily run with each feature in turn, at two sizes, through each interface."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.speed.measure import Cost, measure
from benchmarks.speed.site import Site, new_site
from benchmarks.speed.workload import BUSY, START
from liftline.common.sql import connect, literal
from liftline.resources.instance import dagster_home

_DAYS = 30
_SIZES = (10_000, 100_000)
_CLICKS = "clicks: {path: 'logs/clicks/{date}*.csv'"


@dataclass(frozen=True)
class Feature:
    metric: str = ""
    experiment: str = ""
    project: str = ""
    source: str = ""
    computed: str = ""
    """Columns of the clicks."""
    files: dict[str, str] = field(default_factory=dict)

    def add_to(self, root: Path) -> None:
        settings = (root / "liftline.yaml").read_text()
        settings = settings.replace(_CLICKS, f"{_CLICKS}, computed: {{{self.computed}}}")
        settings = settings.replace("sources:\n", f"sources:\n  {self.source}\n")
        metric = f"  tried: {self.metric}\n" * bool(self.metric)
        (root / "liftline.yaml").write_text(f"{settings}{metric}{self.project}\n")
        for file in root.glob("experiments/*.yaml"):
            text = file.read_text()
            if self.metric:
                text = text.replace("secondary: [", "secondary: [tried, ")
            if "factors" in self.experiment:
                text = text.replace("control: A\nvariants: [A, B]\n", "")
            file.write_text(f"{text}{self.experiment}\n")
        for name, text in self.files.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text)


FEATURES = {
    "None": Feature(),
    "A filtered sum with its own window": Feature(
        metric="{kind: sum, event: purchase, where: revenue > 50, window_days: 2}"
    ),
    "A funnel": Feature(metric="{kind: funnel, steps: [cart, purchase]}"),
    "A quantile over events": Feature(metric="{kind: quantile, of: events, event: purchase}"),
    "`users`, `exclude` and `where`": Feature(
        source="users: {path: users.csv}", project="exclude: is_staff", experiment="where: age > 20"
    ),
    "`activation`": Feature(experiment="activation: {event: cart}"),
    "`unit`, with 512 accounts": Feature(
        computed='account: "variant || left(user_id, 2)"', experiment="unit: account"
    ),
    "32 patterns": Feature(
        computed="x: variant, y: \"'y' || left(user_id, 1)\"",
        experiment=f"factors: {{x: [A, B], y: {[f'y{digit:x}' for digit in range(16)]}}}",
    ),
    "`thompson`": Feature(experiment="traffic: {policy: thompson}"),
    "The X-Learner's check": Feature(experiment="checks: {harmed_segments: true}"),
    "An outcome, and its roll-out check": Feature(
        experiment=f"outcome: {{variant: B, day: {BUSY.day(20)}}}"
    ),
    "A campaign study": Feature(
        files={
            "studies/sale.yaml": f"kind: campaign\nexposure: test_0\nstart: {BUSY.day(20)}\n"
            f"end: {BUSY.day(40)}\npre_days: 14\n"
        }
    ),
    "A budget of 12 attributed channels": Feature(
        source="spend: {path: spend.csv}",
        files={
            "budgets/next.yaml": f"start: {BUSY.day(31)}\nend: {BUSY.day(60)}\n"
            "attribute_by: country\nwindow_days: 7\n"
        },
    ),
    "Click weights": Feature(project="fsiw: {window_days: 3}"),
    "A model of your own, and `publish`": Feature(
        project="publish: [{path: exports/}]",
        files={"models/sizes.sql": "select day, count(*) from {{ ref('enrolments') }} group by 1"},
    ),
}


def _through_dagster(site: Site) -> Cost:
    os.environ["LIFTLINE_PROJECT"] = str(site.root)
    dagster, day = Path(sys.executable).with_name("dagster"), site.workload.day(_DAYS)
    selection = ("-m", "liftline.pipelines.location", "--select", "*", "--partition", day)
    home = f"DAGSTER_HOME={dagster_home(site.root)}"
    return measure("env", home, dagster, "asset", "materialize", *selection)


def _through_python(site: Site) -> Cost:
    call = f"liftline.run({str(site.root)!r}, '{site.workload.day(_DAYS)}')"
    return measure(sys.executable, "-c", f"import liftline; assert not {call}.problems")


_INTERFACES: list[Callable[[Site], Cost]] = [
    lambda site: site.run(_DAYS),
    _through_dagster,
    _through_python,
]


def _write_users_and_spend(root: Path) -> None:
    clicks = f"read_csv({literal(root / 'logs/clicks/*')})"
    connect().execute(
        f"""
        copy (
            select distinct user_id, hash(user_id) % 100 = 0 as is_staff,
                18 + hash(user_id, 1) % 60 as age
            from {clicks}
        ) to {literal(root / "users.csv")};
        copy (
            select timestamp::date as date, country as channel,
                count(*) * (0.5 + hash(date, channel) % 100 / 100) as cost
            from {clicks} where date >= '{START}' group by date, channel
        ) to {literal(root / "spend.csv")}
        """
    )


def _time(site: Site, feature: Feature) -> list[Cost]:
    costs = []
    with site.trial():
        feature.add_to(site.root)
        site.run(_DAYS - 1)
        site.arrive(_DAYS)
        for interface in _INTERFACES:
            with site.same_store_afterwards():
                costs.append(interface(site))
    for folder in {name.partition("/")[0] for name in feature.files}:
        shutil.rmtree(site.root / folder)
    return costs


def time_features() -> None:
    """Seconds through the command, Dagster and Python, and the most memory of the three."""
    for size in _SIZES:
        workload = replace(BUSY, days=_DAYS, clicks_a_day=size, users=20 * size, experiments=2)
        with new_site(workload) as site:
            _write_users_and_spend(site.root)
            site.run(_DAYS - 1)
            for name, feature in FEATURES.items():
                costs = _time(site, feature)
                seconds = " | ".join(f"{cost.seconds:.1f}" for cost in costs)
                peak = max(cost.peak_gb for cost in costs)
                print(f"| {name} | {size:,} | {seconds} | {peak:.2f} GB |", flush=True)
