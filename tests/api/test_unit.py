import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import tea_tasting as tt

import liftline
from liftline import Mean, Rate, Ratio


@pytest.fixture(scope="module")
def users():
    rng, accounts = np.random.default_rng(0), 400
    account = np.repeat(np.arange(accounts), np.ceil(rng.lognormal(2.5, 1, accounts)).astype(int))
    habit = rng.gamma(3, 0.2, accounts)[account]
    orders = rng.poisson(habit)
    columns = {"account": account, "variant": rng.choice(["A", "B"], accounts)[account], "one": 1}
    spend = orders * rng.gamma(4, 10, accounts)[account]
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


def test_a_blank_or_a_divided_unit_is_refused(users):
    with pytest.raises(liftline.LiftlineError, match="'account' is blank for 3 of the users"):
        liftline.analyze(users.assign(account=users["account"][3:]), "bought", unit="account")
    with pytest.raises(liftline.LiftlineError, match="values of 'orders' have users in more"):
        liftline.analyze(users, "bought", unit="orders")
