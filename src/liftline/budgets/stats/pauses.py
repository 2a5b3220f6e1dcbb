"""On which days a channel runs: always, on some weekdays, in regular flights, or now and then."""

import numpy as np
import scipy

from liftline.budgets.stats.history import ChannelHistory
from liftline.budgets.stats.rhythm import cyclic_means
from liftline.stats.arrays import Bools, Floats, Ints

_TRICKLE = 0.05
"""Spend below this share of the nearby flights' is what a paused campaign is still billed."""
_NEAR_A_TRICKLE = 0.15
_STEADY_DAYS = 56
RECENT_DAYS = 182
_UNEXPLAINED = 0.35
"""A rhythm may leave this share of the variance between running and idle days."""


def running_rows(history: ChannelHistory) -> Bools:
    nearby = scipy.ndimage.percentile_filter(
        history.cost, 95, size=max(91 // history.period, 1), mode="mirror"
    )
    # Among few rows, that percentile would be one mistyped figure.
    nearby = np.minimum(nearby, history.highest_spend)
    running: Bools = history.cost > _TRICKLE * nearby
    # A last trickle that has outlasted a week, and every pause before it, is the new level.
    low = history.cost <= _NEAR_A_TRICKLE * nearby
    starts, ends = runs(low)
    days = (ends - starts) * history.period
    if low[-1] and days[-1] > max(7, days[:-1].max(initial=0)):
        running[starts[-1] :] = history.cost[starts[-1] :] > 0
    return running


def chance_of_running(history: ChannelHistory, running: Bools, ahead: Ints) -> Floats:
    """For each day ahead: 0 or 1 where there is a rhythm, and else the recent share of days."""
    days = history.days
    if not running[days > history.last_day - RECENT_DAYS].all():
        shares = cyclic_means(history, running.astype(np.float64), ahead, _UNEXPLAINED)
        if shares is not None:
            return (shares >= 0.5).astype(np.float64)
    usable = ~_off_weekdays(history, running, days) & (days >= days[running][0])
    share = _recent_share(days[usable], running[usable])
    return np.where(_off_weekdays(history, running, ahead), 0, share)


def _off_weekdays(history: ChannelHistory, running: Bools, days: Ints) -> Bools:
    """Days whose weekday has had no spend in the channel's last eight weeks."""
    if history.period > 1 or history.span < 14:
        return np.zeros(len(days), dtype=bool)
    spent = history.days[running]
    recent = spent[spent > spent[-1] - _STEADY_DAYS]
    return ~np.isin(days % 7, recent % 7) & (len(recent) >= 8)


def _recent_share(days: Ints, running: Bools) -> float:
    """Counted from the end of the last long, steady run. A single pause is no habit."""
    starts, ends = runs(running)
    steady = ends[days[ends - 1] - days[starts] + 1 >= _STEADY_DAYS]
    since = max(steady.max(initial=0), np.searchsorted(days, days[-1] - RECENT_DAYS, "right"))
    pauses, _ = runs(~running[since:])
    if len(pauses) > 1:
        return float(running[since:].mean())
    is_mostly_idle = running.mean() < 0.5 and not len(steady)
    return float(running.mean()) if is_mostly_idle else 1.0


def runs(flags: Bools) -> tuple[Ints, Ints]:
    """The first row of each run of true rows, and the row after its last."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]
