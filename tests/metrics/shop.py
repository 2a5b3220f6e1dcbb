"""Conversions written out row by row, for users whose clicks are all alike."""

from io import StringIO
from textwrap import dedent

import pandas as pd

from tests.experiments.scenes import START, Scenes

NOON = pd.Timestamp(START) + pd.Timedelta(hours=12)


class Shop(Scenes):
    def add_rows(self, name, settings, rows, users=10):
        """`rows` is CSV with `user` and `hours` since the click. Users a0, a1… see A; b0… see B."""
        ids = [f"{arm}{number}" for arm in "ab" for number in range(users)]
        clicks = pd.DataFrame({"user_id": [f"{name}-{user}" for user in ids]}).assign(
            timestamp=NOON, experiment=name, variant=[user[0].upper() for user in ids]
        )
        rows = pd.read_csv(StringIO(dedent(rows)), dtype=str, keep_default_na=False)
        hours = rows.pop("hours")
        times = NOON + pd.to_timedelta(pd.to_numeric(hours, errors="coerce"), "h")
        rows["timestamp"] = times.astype(str).where(times.notna(), hours)
        rows["user_id"] = f"{name}-" + rows.pop("user")
        self.add(name, f"variants: [A, B]\n{settings}", clicks, rows)

    def value(self, name, metric, column="estimate", variant="A"):
        rows = self.last(
            "variant_estimates", name, f"metric = '{metric}' and variant = '{variant}'"
        )
        return rows[column].item()

    def check(self, name):
        return self.last("health_checks", name, "check_name = 'metric_matches'").iloc[0]
