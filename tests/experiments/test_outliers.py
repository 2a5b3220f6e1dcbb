import numpy as np
import pandas as pd
import pytest

from liftline.engine.results import running_sums
from tests.experiments.scenes import Scenes, day, exact_logs

PAIR = "variants: [A, B]\nwindow_days: 1\n"
METRICS = "metrics: {capped: {kind: sum, cap: 100}}"


def add(site, name, settings, buyers, orders, revenue):
    """One buyer of A has so many more orders."""
    clicks, bought = exact_logs(name, (0, "A", 200, 2000), (0, "B", buyers, 2000))
    bought["revenue"] = np.random.default_rng(0).uniform(40, 60, len(bought)).round(2)
    times = pd.Timestamp(day(0)) + pd.to_timedelta(7200 + np.arange(orders), "s")
    more = pd.DataFrame({"timestamp": times, "user_id": f"{name}-0-A-7", "revenue": revenue})
    site.add(name, PAIR + settings, clicks, pd.concat([bought, more]))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Scenes(tmp_path_factory.mktemp("outliers"), METRICS)
    add(site, "bot", "", 400, 3000, 50)
    add(site, "undecided", "", 205, 3000, 50)
    add(site, "regular", "", 400, 4, 50)
    add(site, "refund", "secondary: capped", 400, 1, -5000)
    assert not site.run(day(2)).problems
    return site


def check(site, name):
    return site.last("health_checks", name, "check_name = 'outliers'").iloc[0]


def test_no_call_rests_on_a_bot(site):
    decision = site.last("decisions", "bot").iloc[0]
    assert decision.decision == "invalid"
    assert "'bot-0-A-7' has 3,001 conversions" in decision.reason
    assert "Without them the call is to ship B" in decision.reason


def test_a_test_that_is_kept_as_sums_finds_the_same_bot(site, tmp_path, monkeypatch):
    monkeypatch.setattr(running_sums, "_LARGE", 1)
    large = Scenes(tmp_path, METRICS)
    add(large, "bot", "", 400, 3000, 50)
    assert not large.run(day(2)).problems
    assert check(large, "bot").detail == check(site, "bot").detail


@pytest.mark.parametrize(("name", "status"), [("undecided", "warn"), ("regular", "pass")])
def test_a_user_who_sways_no_call_fails_nothing(site, name, status):
    assert check(site, name).status == status


def test_a_cap_holds_on_both_sides(site):
    others = site.rows(
        "select sum(revenue) from conversions "
        "where user_id like 'refund-0-A-%' and user_id <> 'refund-0-A-7'"
    )[0][0]
    [estimate] = site.last("variant_estimates", "refund", "metric = 'capped' and variant = 'A'")[
        "estimate"
    ]
    assert estimate == pytest.approx((others - 100) / 2000)
