"""Compares each clicker with users who were on the site that day and had not yet clicked."""

from dataclasses import dataclass, replace

import numpy as np

from liftline.stats.arrays import Bools, Floats, Ints
from liftline.studies.stats.units import Units

_MIN_VISITORS = 5
_MIN_MATCHED_SHARE = 0.8


@dataclass(frozen=True)
class Visits:
    """A row for each first click, and for each day on the site of a user yet to click."""

    person: Ints
    """The user's row among all users."""
    day: Ints
    """From 0, the first day of the period."""
    click_day: Ints
    """Of the user's first click; the period's length if there is none."""
    outcome: Floats
    """The total from that day to the end of the period, divided by the period's length."""

    @property
    def clicked(self) -> Bools:
        return np.asarray(self.day == self.click_day)


def same_day_visitors(users: Units, visits: Visits, days: int) -> Units | None:
    """A stratum for each day, or None if too many clickers have nobody to be compared with."""
    visitors = np.bincount(visits.day[~visits.clicked], minlength=days)
    clickers = np.bincount(visits.day[visits.clicked], minlength=days)
    usable = (visitors >= _MIN_VISITORS) & (clickers > 0)
    if clickers[usable].sum() < max(_MIN_MATCHED_SHARE * clickers.sum(), 1):
        return None
    # In a log of the clickers alone, the only controls are those picked by their coming back.
    if len(np.unique(visits.person[visits.click_day >= days])) < _MIN_VISITORS:
        return None
    rows = usable[visits.day]
    person, day, clicked = visits.person[rows], visits.day[rows], visits.clicked[rows]
    # A day that is not usable, and never, come after the last stratum.
    stratum_of = np.where(np.append(usable, False), np.append(usable, 0).cumsum() - 1, usable.sum())
    stratum, clicked_in = stratum_of[day], stratum_of[visits.click_day[rows].clip(max=days)]
    credit = _credit(stratum, clicked_in, clicked)[stratum]
    return replace(
        users,
        outcome=visits.outcome[rows] * credit,
        treated=clicked,
        history=users.history[person] * (credit * (days - day) / days)[:, None],
        stratum=stratum,
        person=person,
        covariates={name: values[person] for name, values in users.covariates.items()},
        activity={name: values[person] for name, values in users.activity.items()},
    )


def _credit(stratum: Ints, clicked_in: Ints, clicked: Bools) -> Floats:
    """How much each day's contrast must count for the sum to be the whole effect.

    Some of a day's controls click later, so its contrast lacks that share of later days' effects.
    Counting those days more restores it. Dropping such controls instead would drop the users
    who come back most, and invent an effect.
    """
    strata = int(stratum.max()) + 1
    later = np.zeros((strata, strata + 1))
    np.add.at(later, (stratum[~clicked], clicked_in[~clicked]), 1)
    shares = later[:, :strata] / later.sum(axis=1, keepdims=True)
    clickers = np.bincount(stratum[clicked])
    return np.asarray(np.linalg.solve(np.eye(strata) - shares.T, clickers) / clickers, float)
