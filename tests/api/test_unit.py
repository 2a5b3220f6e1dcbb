import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import tea_tasting as tt

import liftline
from liftline import Mean, Rate, Ratio
from tests.simulators.units import accounts, ramp_logs, switchback


@pytest.fixture(scope="module")
def users():
    rng, count = np.random.default_rng(0), 400
    account = np.repeat(np.arange(count), np.ceil(rng.lognormal(2.5, 1, count)).astype(int))
    habit = rng.gamma(3, 0.2, count)[account]
    orders = rng.poisson(habit)
    columns = {"account": account, "variant": rng.choice(["A", "B"], count)[account], "one": 1}
    spend = orders * rng.gamma(4, 10, count)[account]
    return pd.DataFrame(columns).assign(
        orders=orders, bought=(orders > 0) * 1, spend=spend, before=rng.poisson(3 * habit)
    )


@pytest.mark.parametrize("column", ["bought", "spend"])
def test_errors_agree_with_statsmodels(users, column):
    found = liftline.analyze(users, column, unit="account")[column].comparisons["B"]
    fit = smf.ols(f"{column} ~ variant", users).fit(
        cov_type="cluster", cov_kwds={"groups": users["account"]}
    )
    assert found.diff == pytest.approx(fit.params.iloc[1])
    assert found.diff_se == pytest.approx(fit.bse.iloc[1], rel=0.005)
    assert 1.96 < (found.diff_high - found.diff) / found.diff_se < 2.2


@pytest.mark.parametrize(
    ("ours", "theirs", "within"),
    [
        (Rate("bought"), ("bought", "one"), 1e-9),
        (Ratio("spend", "orders"), ("spend", "orders"), 1e-3),
        (Mean("orders", covariate="before"), ("orders", "one", "before", "users"), 0.03),
    ],
)
def test_errors_agree_with_tea_tasting(users, ours, theirs, within):
    found = liftline.analyze(users, {"m": ours}, unit="account")["m"].comparisons["B"]
    totals = users.assign(users=1).groupby(["variant", "account"], as_index=False).sum()
    expected = tt.Experiment(m=tt.RatioOfMeans(*theirs)).analyze(totals)["m"]
    assert found.diff == pytest.approx(expected.effect_size, abs=within * found.diff_se)
    assert found.diff_se == pytest.approx(expected.effect_size / expected.statistic, rel=within)


def test_units_are_counted_and_one_is_too_few(users):
    some = users[
        (users["variant"] == "A")
        | (users["account"] == users.query("variant == 'B'")["account"].min())
    ]
    result = liftline.analyze(some, "bought", unit="account")["bought"]
    assert result.arms["A"].units == users.query("variant == 'A'")["account"].nunique()
    assert " in 1 unit\n" in str(result)
    assert "fewer than two units" in result.verdict


def test_a_units_spellings_are_one_and_a_blank_variant_is_none(users):
    respelt = users["account"].astype(str) + np.where(users.index % 2, ".0", "")
    untidy = pd.concat([users.assign(account=respelt), users[:5].assign(variant="")])
    found, expected = (
        liftline.analyze(rows.rename(columns={"account": "unit"}), "spend", unit="unit")["spend"]
        for rows in (untidy, users)
    )
    assert list(found.arms) == ["A", "B"]
    assert found.comparisons["B"].diff_low == pytest.approx(expected.comparisons["B"].diff_low)


def test_a_blank_or_a_divided_unit_is_refused(users):
    with pytest.raises(liftline.LiftlineError, match="'account' is blank for 3 of the users"):
        liftline.analyze(users.assign(account=users["account"][3:]), "bought", unit="account")
    with pytest.raises(liftline.LiftlineError, match="values of 'orders' have users in more"):
        liftline.analyze(users, "bought", unit="orders")


@pytest.mark.parametrize(
    "draw",
    [
        accounts(np.random.default_rng(0), 60, users=3000, days=7, window=2),
        switchback(np.random.default_rng(0), hours=24, users=3000, days=14),
    ],
)
def test_matured_logs_give_what_their_users_do(draw):
    clicks, orders = draw.logs("lp", "2026-03-01")
    found = liftline.analyze_logs(clicks, orders, as_of="2026-04-20", unit="account_id")
    users = clicks.assign(revenue=orders["revenue"]).fillna({"revenue": 0})
    expected = liftline.analyze(users, "revenue", unit="account_id")
    ours, theirs = (vars(each["revenue"].comparisons["B"]) for each in (found, expected))
    for figure in ("diff", "diff_se", "diff_low"):
        assert ours[figure] == pytest.approx(theirs[figure], rel=0.02)


def test_a_changed_split_is_found_in_the_logs():
    logs, given = ramp_logs("2026-03-01"), {"as_of": "2026-04-20", "unit": "account_id"}
    found, pooled = (
        liftline.analyze_logs(*logs, split=split, **given)["conversion"].comparisons["B"]
        for split in ("changing", "fixed")
    )
    assert found.diff == pytest.approx(0, abs=1e-9)
    assert pooled.diff_low > 0.05


def test_a_click_with_no_unit_is_refused():
    clicks, orders = ramp_logs("2026-03-01")
    clicks["account_id"] = clicks["account_id"][2:]
    with pytest.raises(liftline.LiftlineError, match="2 of the clicks have no account_id"):
        liftline.analyze_logs(clicks, orders, as_of="2026-04-20", unit="account_id")
