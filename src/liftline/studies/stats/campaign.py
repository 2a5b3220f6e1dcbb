"""From a campaign's users and visits to its evidence."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from liftline.stats.arrays import Bools, Floats
from liftline.stats.calendar import WEEK
from liftline.studies.stats.diagnostics import Diagnostic, grade
from liftline.studies.stats.methods import Methods
from liftline.studies.stats.regressors import Series
from liftline.studies.stats.risk_sets import Visits, same_day_visitors
from liftline.studies.stats.units import Units
from liftline.studies.stats.verdict import Verdict

_WINDOWS = 6
_SEASONS = (WEEK,)

DailyTotals = Callable[[Floats], Floats]
"""Takes weights, person × group, and gives the weighted outcome, day × group."""


def history_windows(pre_days: int) -> list[tuple[int, int]]:
    """Each window's first day and the day after its last, counted from the campaign's start."""
    count = min(_WINDOWS, pre_days)
    return list(pairwise(-(pre_days * left // count) for left in range(count, -1, -1)))


def campaign_methods(
    users: Units,
    visits: Visits,
    daily_totals: DailyTotals,
    pre_days: int,
    days: int,
    is_drawn: Bools | None = None,
) -> tuple[Methods, bool]:
    """The evidence, and whether it compares clickers with the same day's other visitors.

    `is_drawn` marks the users who stand for the whole population, if not all do.
    """
    matched = same_day_visitors(users, visits, days)
    units = matched or (users if is_drawn is None else users.only(is_drawn))
    if units.smaller_group < 2:
        return Methods(units), matched is not None
    weights = units.weights()
    sides = [np.bincount(units.person, weights * side) for side in (units.treated, ~units.treated)]
    treated, controls = daily_totals(np.column_stack(sides)).T
    if matched:
        # Same-day visitors share the clickers' burst of activity, which no forecast could foresee.
        series = Series(
            treated,
            np.empty((len(treated), 0)),
            pre_days,
            _SEASONS,
            offset=controls,
            may_multiply=False,
        )
    else:
        series = Series(treated, controls[:, None], pre_days, _SEASONS)
    return Methods(units, series if np.ptp(treated[:pre_days]) else None), matched is not None


def check_comparison(verdict: Verdict, *, same_day: bool, is_off_site: bool) -> Diagnostic:
    """Without other visitors to compare with, merely being on the site looks like an effect."""
    if same_day:
        detail = "Each clicker is compared with users who were also on the site that day."
    elif is_off_site:
        detail = (
            "With `visits` empty, the campaign is taken to have reached people off the site. "
            "Whether they would have come anyway was not checked."
        )
    else:
        detail = (
            "Clickers may have bought more only because they were on the site anyway, and the "
            "log shows too few other visits to check. Log the other users' visits; or, if the "
            "campaign reached people off the site, as a mailing does, set `visits: []`."
        )
    is_unfounded = not (same_day or is_off_site) and verdict.call == "effect"
    return Diagnostic("same_day_visitors", grade(not same_day, is_unfounded), None, detail)
