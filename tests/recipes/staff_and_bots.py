import numpy as np
import pandas as pd


def write_logs(site):
    number = np.arange(2000)
    clicks = pd.DataFrame(
        {
            "timestamp": pd.Timestamp("2026-03-01") + pd.to_timedelta(3 * number, "min"),
            "user_id": [f"user-{n}" for n in number],
            "experiment": "checkout",
            "variant": np.where(number % 2, "B", "A"),
            "user_agent": np.where(
                number % 40 < 2, "Googlebot/2.1", np.take(["Firefox", "Safari", ""], number % 3)
            ),
        }
    )
    is_staff = (number % 200 >= 2) & (number % 200 < 6)
    buys = (is_staff & (number % 2 == 1)) | (number % 40 >= 36)
    site.write("clicks.csv", clicks)
    site.write("orders.csv", clicks.loc[buys, ["timestamp", "user_id"]].assign(revenue=30))
    site.write("staff.csv", clicks.loc[is_staff, ["user_id"]].assign(is_staff="yes"))


def check(site):
    rates = site.sql("from variant_estimates where as_of = '2026-03-10' and metric = 'conversion'")
    assert np.allclose(rates.observed, [100 / 930, 100 / 930])
