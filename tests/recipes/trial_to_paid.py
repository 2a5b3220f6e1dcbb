import numpy as np
import pandas as pd


def write_logs(site):
    user = np.arange(22 * 200)
    is_b, place = user % 2, user // 2 % 100
    clicked = pd.Timestamp("2026-03-01 09:00") + pd.to_timedelta(user // 200, "D")
    users = pd.DataFrame({"timestamp": clicked, "user_id": user})
    trials = users[place < np.where(is_b, 30, 20)].assign(event="trial")
    payments = users.assign(timestamp=clicked + pd.Timedelta(days=14), event="payment", revenue=29)
    site.write("clicks.csv", users.assign(experiment="no_card", variant=np.where(is_b, "B", "A")))
    site.write("events.csv", pd.concat([trials, payments[place < 10]]))


def check(site):
    assert not site.rows("from decisions where decision in ('ship', 'invalid')")
    early = "as_of < '2026-03-15' and metric in ('conversion', 'revenue')"
    assert site.rows(f"select distinct estimate from variant_estimates where {early}") == [(None,)]
