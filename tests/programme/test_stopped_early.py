"""Tests that go to everyone before any window has closed. B's buyers are only faster."""

import numpy as np
import pandas as pd
import pytest

from tests.experiments.scenes import START, Scenes, day
from tests.programme.stages import outcome
from tests.report.reading import text_of
from tests.support import assert_same_tables

STOP, WINDOW, LAST = 15, 20, 42
SETTINGS = f"window_days: {WINDOW}\nvariants: [A, B]\n{outcome('B', STOP)}"
FIRST_DAYS = np.repeat(np.arange(LAST + 1), 300)
SEES_B = (np.arange(len(FIRST_DAYS)) % 2 == 1) | (FIRST_DAYS >= STOP)


def logs(name, return_days=(), logged_until=LAST, returns_early=True):
    """A tenth of the users buy: A's on any day of the window, and B's within three."""
    user, rng = np.arange(len(FIRST_DAYS)), np.random.default_rng(0)
    first = pd.DataFrame({"day": FIRST_DAYS, "user": user, "variant": np.where(SEES_B, "B", "A")})
    returns = [first[(on > FIRST_DAYS) & (user % 7 == 0)].assign(day=on) for on in return_days]
    returns += [first[(FIRST_DAYS == 0) & (user < 20)].assign(day=1)] * returns_early
    lags = np.where(SEES_B, rng.integers(3, size=len(user)), rng.integers(WINDOW, size=len(user)))
    orders = first.assign(day=FIRST_DAYS + lags + 0.1, revenue=50.0)[user % 20 < 2]
    clicks = pd.concat([first, *returns]).assign(experiment=name)
    clicks["variant"] = clicks["variant"].where(clicks["day"] < STOP, "B")

    def as_log(rows, last):
        rows = rows[rows["day"] < last + 1]
        timestamp = pd.Timestamp(START) + pd.to_timedelta(rows["day"], "D").dt.round("s")
        rows = rows.assign(timestamp=timestamp, user_id=name + rows["user"].astype(str))
        return rows.drop(columns=["day", "user"])

    return as_log(clicks, logged_until), as_log(orders.drop(columns="variant"), LAST)


def write(root):
    site = Scenes(root)
    site.add("once", SETTINGS, *logs("once"))
    site.add("unlogged", SETTINGS, *logs("unlogged", logged_until=STOP - 1))
    site.add("returning", SETTINGS, *logs("returning", [STOP - 2]))
    site.add("recalled", SETTINGS, *logs("recalled", [STOP + 3]))
    site.add("firsts", SETTINGS, *logs("firsts", returns_early=False))
    said = SETTINGS.replace("}", ", users_return: false}")
    site.add("said", said, *logs("said", returns_early=False))
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = write(tmp_path_factory.mktemp("stopped"))
    assert not site.run(day(LAST)).problems
    return site


@pytest.mark.parametrize("name", ["once", "unlogged", "said"])
def test_late_conversions_count_where_nobody_comes_back(site, name):
    rates = site.last("variant_estimates", name, "metric = 'conversion'")
    assert list(rates["users"]) == [STOP * 150] * 2
    assert list(rates["estimate"]) == pytest.approx([0.1, 0.1])
    [call] = site.last("decisions", name).to_dict("records")
    assert not call["provisional"]
    assert not {"ship", "invalid"} & set(site.daily("decisions", "decision", name))


def test_the_results_stop_when_users_meet_the_winner_and_never_go_back(site):
    assert set(site.daily("rollouts", "counted_through", "returning")) == {day(STOP - 1)}
    stops = site.daily("rollouts", "counted_through", "recalled")
    assert stops == [None] * 3 + [day(STOP + 2)] * (LAST - STOP - 2)


def test_a_log_of_first_clicks_alone_does_not_show_that_nobody_comes_back(site):
    assert set(site.daily("rollouts", "counted_through", "firsts")) == {day(STOP - 1)}


def test_a_lead_that_may_be_speed_is_not_in_the_total_and_nobody_is_told_to_wait(site):
    page = text_of(site.root / "reports/overview-programme.html")
    assert "from 3 tests shipped" in page
    assert "not in the total: firsts, recalled and returning" in page
    [reason] = site.last("decisions", "returning")["reason"]
    assert reason.startswith("It was stopped before any user's window had closed")


def test_the_roll_out_is_checked_although_no_window_had_closed(site):
    [check] = site.last("causal_checks", "returning").to_dict("records")
    assert (check["tested"], check["estimate"]) == pytest.approx((0, 0), abs=0.01)
    assert "Both understate it" in check["detail"]


def test_daily_runs_give_the_tables_of_one_run(site, tmp_path):
    daily = write(tmp_path)
    for number in (STOP + 1, LAST):
        daily.run(day(number))
    assert_same_tables(daily.tables(), site.tables())
