"""Whether a test's users come back, and so meet the variant that everyone now has."""

import numpy as np
import pandas as pd

from liftline.stats.calendar import WEEK

_FEW_RETURN = 0.02
_NONE_RETURN = 0.001
"""Even a landing page has more, unless its log keeps only each user's first click."""


def logs_returns(rows: pd.DataFrame, last: int) -> bool:
    """Whether the clicks up to day `last` of enrolment are of a log that can show a return."""
    totals = rows[rows["day"] <= last].groupby("variant")[["newcomers", "visitors"]].sum()
    new, visitors = totals[totals["newcomers"] > 0].sum()
    return bool(new < (1 - _NONE_RETURN) * visitors)


def first_return(rows: pd.DataFrame, began: int, last: int) -> int | None:
    """The first day from `began` to `last` by which more than a few visitors were not new.

    The rows are those of `daily_traffic.sql`. The week before counts too, since a site may log no
    click once the test is over.
    """
    rows = rows[rows["day"].between(began - WEEK, last)]
    visitors, new = (
        np.bincount(rows["day"], counts, last + 1).cumsum()[began:]
        for counts in (rows["visitors"], rows["newcomers"] + rows["latecomers"])
    )
    days = np.flatnonzero(new < (1 - _FEW_RETURN) * visitors)
    return began + int(days[0]) if len(days) else None
