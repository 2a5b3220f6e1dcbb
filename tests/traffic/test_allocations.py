import pandas as pd
import pytest

from tests.simulators.factorial_site import (
    counted_users,
    drawn_users,
    latest,
    on,
    patterns_of,
    run_site,
    write_site,
)
from tests.support import assert_same_tables

FACTORS = {"headline": ["h1", "h2", "h3"], "image": ["i1", "i2"]}
THOMPSON = {"policy": "thompson"}


def shares(site, day):
    return dict(site.rows(f"select variant, share from allocations where as_of = '{on(day)}'"))


def sample_ratio(site):
    return latest(site, "health_checks", "check_name = 'sample_ratio'")["status"].item()


def test_the_default_repeats_the_split_declared_for_the_next_day(tmp_path):
    users = counted_users({"A": (100, 1000), "B": (150, 1000)})
    site = run_site(tmp_path, users, 250, variants=["A", "B"], splits={on(200): {"A": 1, "B": 4}})
    assert shares(site, 0) == shares(site, 198) == {"A": 0.5, "B": 0.5}
    assert shares(site, 199) == shares(site, 250) == {"A": 0.2, "B": 0.8}
    (gain,) = latest(site, "traffic_gains").itertuples()
    assert gain.conversions_gained == pytest.approx(50, rel=1e-4)
    assert gain.ci_high - 50 == pytest.approx(1.96 * (90 + 127.5) ** 0.5, rel=0.01)
    assert site.rows("select level, users from traffic_served order by 1") == [
        ("A", 1000),
        ("B", 1000),
    ]


@pytest.mark.parametrize("policy", ["prune", "prune_levels", "thompson"])
def test_day_by_day_equals_one_run(tmp_path, policy):
    rates = dict(zip(patterns_of(FACTORS), [0.2, 0.22, 0.14, 0.17, 0.05, 0.08], strict=True))
    users = drawn_users(rates, range(3), 250, lags={"h1/i2": 1})
    traffic = {"policy": policy, "patterns_after_levels": 4}
    settings = {"factors": FACTORS, "window_days": 1, "traffic": traffic}
    whole = run_site(tmp_path / "whole", users, 12, **settings)
    daily = write_site(tmp_path / "daily", users, **settings)
    for day in (1, 5, 12):
        daily.run(on(day))
    assert_same_tables(daily.tables(), whole.tables())
    assert shares(whole, 12)["h3/i1"] == 0
    assert sum(shares(whole, 12).values()) == pytest.approx(1)
    assert whole.sql("from traffic_drops").empty == (policy == "thompson")


def test_thompson_keeps_a_floor_for_the_control_until_the_call(tmp_path):
    """The evidence is thin, then enough, then thin again; the call outlasts the dip."""
    days = [(100, 130), (100, 160), (150, 120)]
    users = pd.concat(
        counted_users({"A": (a, 1000), "B": (b, 1000)}, day) for day, (a, b) in enumerate(days)
    )
    whole = run_site(tmp_path / "whole", users, 2, variants=["A", "B"], traffic=THOMPSON)
    assert whole.rows("select variant from decisions order by as_of") == [(None,), ("B",), ("B",)]
    control = [shares(whole, day)["A"] for day in range(3)]
    assert control[0] == pytest.approx(0.25)
    assert max(control[1:]) < 0.05
    assert "25% until the call is made" in whole.sql("from traffic_status order by as_of").reason[0]
    daily = write_site(tmp_path / "daily", users, variants=["A", "B"], traffic=THOMPSON)
    for day in (1, 2):
        daily.run(on(day))
    assert_same_tables(daily.tables(), whole.tables())


def test_the_policy_follows_profit_once_costs_are_given(tmp_path):
    variants = {"A": {"cost_per_user": 30}, "B": {"cost_per_user": 300}}
    users = counted_users({"A": (200, 1000), "B": (300, 1000)})
    site = run_site(tmp_path, users, variants=variants, value_per_conversion=1000, traffic=THOMPSON)
    assert shares(site, 0)["A"] > 0.99


@pytest.mark.parametrize(("policy", "c", "served"), [("thompson", 200, "C"), ("prune", 100, "A")])
def test_a_variant_that_loses_money_is_not_served_though_it_converts_best(
    tmp_path, policy, c, served
):
    users = counted_users({"A": (100, 1000), "B": (300, 1000), "C": (c, 1000)})
    users["revenue"] = users["variant"].map({"A": 50, "B": 5, "C": 50 if served == "C" else 5})
    site = run_site(tmp_path, users, variants=list("ABC"), traffic={"policy": policy})
    assert site.rows("select variant from decisions") == [(served,)]
    assert shares(site, 0)[served] > 0.99
    assert "losing money: B" in latest(site, "traffic_status")["reason"].item()


def test_a_creative_added_later_is_explored_until_it_has_matured(tmp_path):
    users = drawn_users({"A": 0.1, "B": 0.1}, range(6), 300)
    users = pd.concat([users, drawn_users({"C": 0.3}, [3, 4, 5], 300, lags={"C": 2})])
    traffic = THOMPSON | {"added": {on(3): "C"}, "control_floor": 0}
    site = run_site(tmp_path, users, 5, variants=list("ABC"), window_days=2, traffic=traffic)
    new = [shares(site, day)["C"] for day in range(6)]
    assert new[:2] == [0, 0]
    assert min(new[2:5]) >= 1 / 12
    assert new[5] > 0.9
    assert sample_ratio(site) == "pass"


def test_a_forbidden_pair_is_never_recommended(tmp_path):
    counts = {p: (50 + 30 * ("h3" in p) + 30 * ("i2" in p), 400) for p in patterns_of(FACTORS)[:-1]}
    traffic = THOMPSON | {"forbidden": [{"headline": "h3", "image": "i2"}]}
    site = run_site(tmp_path, counted_users(counts), factors=FACTORS, traffic=traffic)
    assert shares(site, 0)["h3/i2"] == 0
    assert latest(site, "pattern_estimates", "variant = 'h3/i2'").empty


def test_only_the_served_log_explains_a_changed_split(tmp_path):
    days = [{"A": (100, 1000), "B": (150, 1000)}, {"A": (20, 200), "B": (270, 1800)}]
    users = pd.concat(counted_users(counts, day) for day, counts in enumerate(days))
    assert (
        sample_ratio(run_site(tmp_path, users, 1, variants=["A", "B"], traffic=THOMPSON)) == "fail"
    )
    site = write_site(tmp_path, users, variants=["A", "B"], traffic=THOMPSON | {"served": "s.csv"})
    for logged, status in ((90, "pass"), (10, "fail")):
        site.write("s.csv", f"date,variant,share\n{on(1)},A,10\n{on(1)},B,{logged}\n")
        assert not site.run(on(1)).problems
        assert sample_ratio(site) == status


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Z,1", "s.csv, line 2: 'Z' is not a declared variant"),
        ("A,-1", "s.csv, line 2: the share -1 is negative"),
        ("A,0", "s.csv, line 2: no share on this date is above zero"),
    ],
)
def test_a_bad_served_log_is_refused_with_its_line(tmp_path, row, message):
    users = counted_users({"A": (1, 2)})
    site = write_site(tmp_path, users, variants=["A", "B"], traffic={"served": "s.csv"})
    site.write("s.csv", f"date,variant,share\n{on(0)},{row}\n")
    (problem,) = site.run(on(0)).problems
    assert message in problem.message
