import numpy as np
import pytest

from benchmarks.budgets.campaigns import GROUPS, score_alone, small_campaigns
from benchmarks.budgets.carry_over import score_plan
from liftline.common.errors import InputError
from tests.budgets.planning import plan, rows, simulate

CAMPAIGNS = small_campaigns(24, seed=0, days=120, daily_spend=30)
LOGS = [campaign.log for campaign in CAMPAIGNS]


def test_small_campaigns_are_planned_better_in_their_groups_than_alone():
    grouped, alone = score_plan(CAMPAIGNS, groups=GROUPS), score_alone(CAMPAIGNS)
    assert grouped["Plan loses"] < 0.7 * alone["Plan loses"]
    assert grouped["Interval covers"]


def test_a_campaign_borrows_only_what_it_lacks():
    large = simulate(days=120, channel="search brand", jitter=0.15).log
    unlucky = LOGS[0].assign(channel="search unlucky", cost=LOGS[0]["cost"] / 30, revenue=0.0)
    new = LOGS[1][-3:].assign(channel="search new")
    tables = plan(*LOGS, large, unlucky, new, groups=GROUPS, channels=["search"], total=45_000)
    channels = tables.channels.set_index("channel")
    assert set(channels["channel_group"]) == {"search"}
    assert channels["evidence"].pop("search brand") == "randomised"
    assert set(channels["evidence"].drop("search brand")) == {"pooled"}
    sums = rows(tables).groupby("channel")[["spend", "revenue"]].sum()
    roas = sums["revenue"] / sums["spend"]
    for name in ("search unlucky", "search new"):
        assert 0.3 * roas.median() < roas[name] < 2 * roas.median()
    assert sums["spend"].sum() == pytest.approx(45_000)
    tested = tables.backtests.query("channel != 'search brand'")
    assert tested["model"].sum() == pytest.approx(tested["actual"].sum(), rel=0.25)


def test_a_group_that_an_earlier_one_has_emptied_cannot_be_planned_alone():
    with pytest.raises(InputError, match="channels: every campaign of late is in an earlier group"):
        plan(*LOGS[:2], groups={"early": "*", "late": "*"}, channels=["late"])


def test_many_small_campaigns_form_a_group_unasked():
    channels = plan(*LOGS).channels
    assert set(channels["channel_group"]) == {"(small campaigns)"}
    assert np.ptp(channels["elasticity"]) < 0.25


def test_a_group_finds_the_carry_over_that_none_of_its_campaigns_could():
    logs = [
        log.assign(revenue=log["revenue"].ewm(halflife=3, adjust=False).mean() * noise)
        for n, noise in enumerate(np.random.default_rng(0).gamma(3, 1 / 3, (20, 200)))
        for log in [simulate(n, days=200, channel=f"c{n}", seasonality=0, variation=0.5).log]
    ]
    half_lives = plan(*logs, total=600_000).channels["half_life_days"]
    assert 1 < half_lives.min() == half_lives.max() < 7
