import numpy as np
import pandas as pd
import pytest

from liftline.metrics.kinds.sum import Sum
from liftline.metrics.observations import NEVER, Observations
from liftline.metrics.summed import SummedObservations, sample_of

DAYS = np.arange(12)


def orders(users):
    """With refunds, repeat buyers and users who leave."""
    random = np.random.default_rng(users)
    user = np.sort(random.integers(0, users, 2 * users))
    day, left_on = random.integers(1, 6, users), random.choice([4, 7, NEVER, NEVER], users)
    events = pd.DataFrame(
        {
            "variant": pd.Categorical(["A"] * len(user)),
            "event": pd.Categorical(["order"] * len(user)),
            "user": user,
            "day": day[user],
            "valid_from": day[user],
            "left_on": left_on[user],
            "lag": random.integers(0, 4, len(user)),
            "revenue": random.lognormal(3, 1, len(user)) - 10,
        }
    )
    return events.assign(elapsed_days=events["lag"]).sort_values(["user", "lag"])


@pytest.mark.parametrize("users", [1, 5, 60, 3000])
@pytest.mark.parametrize("share", [0.5, 0.99])
def test_a_cap_from_counts_is_the_rounded_quantile_of_the_totals(users, share):
    events, expected = orders(users), []
    for today in DAYS:
        totals = events.query(f"day + lag <= {today} < left_on").groupby("user")["revenue"].sum()
        quantile = totals[totals > 0].quantile(share)
        expected.append(float(f"{np.nan_to_num(quantile):.2g}"))

    none = events.iloc[:0]
    chunks = [rows for _, rows in events.groupby(events["user"] % 3)]
    eventless = Observations(none.assign(users=0), none)
    streamed = SummedObservations(eventless, {}, None, lambda day: chunks)
    for observations in (eventless.instead(events), streamed):
        caps = Sum(cap_quantile=share).caps(sample_of(observations, ["A"], 3), DAYS)
        assert caps.tolist() == expected
