"""Each feature of a large experiment, from sums: no rows are held, and the results are the same."""

import numpy as np
import pandas as pd
import pytest

from liftline.engine.results import running_sums, summing
from liftline.engine.results.observations import ObservationLoader
from tests.pipeline.sites import START, day
from tests.support import Site, assert_same_tables

DAYS, USERS = 3, 24_000
SETTINGS = f"""
start: {START}
sources:
  clicks: {{path: clicks.parquet}}
  conversions: {{path: conversions.parquet}}
metrics:
  capped: {{kind: sum, cap: 50}}
  trimmed: {{kind: sum, cap_quantile: 0.9}}
  basket: {{kind: ratio, numerator: {{kind: sum}}, denominator: {{kind: count}}}}
  orders: {{kind: count, window_days: 1}}
"""
PAIR = "variants: [A, B]\n"
STORED = {
    "patterns": "factors: {x: [A, B], y: [C, D]}\nsegments: [device]\ncuped_days: 1\n"
    "secondary: [orders]",
    "bandit": f"{PAIR}primary: capped\ntraffic: {{policy: thompson}}",
    "accounts": f"{PAIR}unit: account\nsegments: [device]\ncuped_days: 1\nguardrails: [basket]",
}
STREAMED = {"bot": f"{PAIR}secondary: [trimmed]"}


def write(root):
    random, site = np.random.default_rng(0), Site(root)
    user = np.arange(USERS)
    came = pd.Timestamp(START) + pd.to_timedelta(random.uniform(0, DAYS, USERS), "D").floor("s")
    account = random.integers(0, 24, USERS)
    seen = pd.DataFrame(
        {
            "timestamp": came,
            "user_id": user.astype(str),
            "account": account,
            "device": random.choice(["phone", "desktop"], USERS),
        }
    )
    crossers = seen[:300].assign(timestamp=came[:300] + pd.Timedelta("1D"))
    clicks = []
    for name, settings in (STORED | STREAMED).items():
        site.write(f"experiments/{name}.yaml", f"start: {START}\nwindow_days: 2\n{settings}")
        for rows in (seen, crossers):
            variant = random.choice(["A", "B"], len(rows))
            if "unit" in settings:
                variant = np.array(["A", "B"])[rows["account"] % 2]
            shown = {"x": variant, "y": random.choice(["C", "D"], len(rows))}
            if "factors" not in settings:
                shown = {"variant": variant}
            clicks.append(rows.assign(experiment=name, **shown))
    buyer = random.choice(user, USERS)
    delay = pd.to_timedelta(random.exponential(1, USERS) - 0.2, "D").floor("s")
    revenue = random.uniform(-10, 60, USERS).round(2)
    bought = pd.DataFrame(
        {"timestamp": came[buyer] + delay, "user_id": buyer.astype(str), "revenue": revenue}
    )
    bot = {"timestamp": pd.Timestamp(day(2)), "user_id": "bot"}
    clicks.append(pd.DataFrame([bot | {"experiment": "bot", "variant": "A"}]))
    bought = pd.concat([bought, pd.DataFrame([bot | {"revenue": 1e12}])])
    site.write("liftline.yaml", SETTINGS)
    for name, rows in {"clicks": pd.concat(clicks), "conversions": bought}.items():
        site.write(f"{name}.parquet", rows[rows["timestamp"] < pd.Timestamp(day(DAYS + 1))])
    return site


@pytest.fixture(scope="module")
def summed(tmp_path_factory):
    """The site, the experiments whose rows were loaded, and those whose rows were streamed."""
    site, loaded, streamed = write(tmp_path_factory.mktemp("summed")), set(), set()
    load, stream = ObservationLoader.load, running_sums.RunningSums.stream

    def watched_load(self, experiment, **options):
        found = load(self, experiment, **options)
        loaded.update([experiment.name] if len(found.events) else [])
        return found

    def watched_stream(self, records, events, experiment, *arguments):
        streamed.add(experiment.name)
        return stream(self, records, events, experiment, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running_sums, "_LARGE", 1)
        patch.setattr(summing, "_ROWS_AT_ONCE", 10_000)
        patch.setattr(ObservationLoader, "load", watched_load)
        patch.setattr(running_sums.RunningSums, "stream", watched_stream)
        assert site.run(day(DAYS + 1)).problems == ()
    return site, loaded, streamed


def test_no_experiment_loads_its_conversions(summed):
    _, loaded, streamed = summed
    assert loaded == set()
    assert streamed == set(STREAMED)


def test_the_results_are_those_from_rows(summed, tmp_path, monkeypatch):
    monkeypatch.setattr(running_sums, "_LARGE", 10**9)
    from_rows = write(tmp_path)
    assert from_rows.run(day(DAYS + 1)).problems == ()
    expected = from_rows.tables()
    assert {"orders", "revenue"} < set(expected["segment_factor_effects"]["metric"])
    assert expected["health_checks"]["detail"].str.contains("The user 'bot' has 1 conv").any()
    assert expected["decisions"]["reason"].str.contains("the results go no further").any()
    assert_same_tables(summed[0].tables(), expected)
