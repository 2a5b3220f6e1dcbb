"""Roll-outs of tests that are not a stream of new users in two variants."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.experiments.scenes import START, Scenes, day
from tests.programme.stages import AB, outcome
from tests.support import assert_same_tables

DAYS = np.repeat(np.arange(20), 600)
IS_OVER = DAYS >= 12
PATTERNS = ["/".join(levels) for levels in product("012345", repeat=2)]


def logs(name, users, variants, rates, **attributes):
    clicks = pd.DataFrame(
        {
            "timestamp": pd.Timestamp(START) + pd.to_timedelta(DAYS + 0.5, "D"),
            "user_id": [f"{name}-{user}" for user in users],
            "experiment": name,
            "variant": variants,
            **attributes,
        }
    )
    buys = np.random.default_rng(1).random(len(DAYS)) < rates
    return clicks, clicks.loc[buys, ["timestamp", "user_id"]].assign(revenue=50.0)


def write(root):
    site, rng, everyone = Scenes(root), np.random.default_rng(0), np.arange(len(DAYS))

    def add_ab(name, settings, users, sees_b, **attributes):
        shown = np.where(sees_b, "B", "A")
        site.add(name, AB + settings, *logs(name, users, shown, 0.1 + 0.1 * sees_b, **attributes))

    members = rng.integers(1000, size=len(DAYS))
    add_ab("members", "", members, IS_OVER | (members % 2 == 0))
    sees_b = IS_OVER | (everyone % 2 == 0)
    add_ab("few", f"where: tier = '0'\n{outcome('B', 12)}", everyone, sees_b, tier=everyone % 3)
    account = rng.zipf(1.5, len(DAYS)) % 60
    add_ab("accounts", "unit: unit", everyone, IS_OVER | (account % 2 == 0), unit=account)
    add_ab("switchback", "unit: unit", everyone, (DAYS % 2 == 0) | (DAYS > 14), unit=DAYS)

    arm = np.where(IS_OVER, 2, rng.integers(3, size=len(DAYS)))
    rows = logs("runner_up", everyone, np.take(list("ABC"), arm), np.take([0.1, 0.3, 0.2], arm))
    site.add("runner_up", f"window_days: 3\nvariants: [A, B, C]\n{outcome('C', 12)}", *rows)

    has_moved = rng.random(len(DAYS)) < (DAYS - 11) / 4
    pattern = np.where(has_moved, 35, rng.integers(36, size=len(DAYS)))
    rates = 0.1 + 0.15 * (pattern % 6 == 5) + 0.15 * (pattern >= 30)
    settings = "window_days: 3\nfactors: {a: [0, 1, 2, 3, 4, 5], b: [0, 1, 2, 3, 4, 5]}"
    site.add("patterns", settings, *logs("patterns", everyone, np.take(PATTERNS, pattern), rates))
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = write(tmp_path_factory.mktemp("designs"))
    assert not site.run(day(19)).problems
    return site


def test_a_roll_out_is_recognised_without_new_users_by_unit_and_by_pattern(site):
    assert site.rows(
        'select experiment, status, decision, outcome_variant, "end" from programme '
        "where not outcome_recorded order by all"
    ) == [
        ("accounts", "shipped", "ship", "B", day(11)),
        ("members", "shipped", "ship", "B", day(11)),
        ("patterns", "shipped", "ship", "5/5", day(11)),
    ]
    assert site.daily("rollouts", "variant", "switchback") == []


def test_the_gain_is_that_of_the_variant_shipped_although_another_won(site):
    [call] = site.last("decisions", "runner_up").to_dict("records")
    assert (call["variant"], call["leader"]) == ("B", "C")
    [(gain,)] = site.rows("select gain_per_30_days from programme where experiment = 'runner_up'")
    assert gain == pytest.approx(0.1 * 50 * 600 * 30, rel=0.25)


def test_a_gain_among_a_few_users_is_checked_among_them(site):
    assert site.rows("select status from causal_checks where experiment = 'few'") == [("pass",)]


def test_daily_runs_through_a_ramp_give_the_tables_of_one_run(site, tmp_path):
    daily = write(tmp_path)
    for number in (14, 15, 19):
        daily.run(day(number))
    assert_same_tables(daily.tables(), site.tables())
