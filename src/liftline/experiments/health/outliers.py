"""One user, or a handful, who outweigh all the rest: a bot, a test account or a mistyped order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from liftline.common.wording import amount, gain, listed, plural
from liftline.engine.analysis import Inputs
from liftline.experiments.decision.analysis import daily_calls
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.reasons import Explanation
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.heavy_users import KINDS, largest_share, watched_totals
from liftline.metrics.observations import Observations
from liftline.stats.arrays import Floats, Ints

_MOST_USERS = 10
_GAP = 10
"""An outlier's total is this many times that of any ordinary user…"""
_LEAST_SHARE = 0.05
"""…and the outliers together have this share of everyone's."""
_FEWEST_CONVERTERS = 20

Users = tuple[int, ...]
"""Their numbers in the observations' events."""


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    found: dict[int, set[int]] = defaultdict(set)
    for places, amounts in _suspects(data):
        totals = _totals(data, amounts, data.timeline.computed[places])
        for place, of_day in zip(places.tolist(), totals, strict=True):
            found[place].update(_outliers(of_day))
    days_of: dict[Users, list[date]] = defaultdict(list)
    for day, source in zip(data.days, data.timeline.sources, strict=True):
        if found[source]:
            days_of[tuple(sorted(found[source]))].append(day)
    findings = {}
    calls = _calls(data) if days_of else {}
    for users, days in days_of.items():
        span = [day for day in data.days if days[0] <= day <= days[-1]]
        rest = _calls(replace(data, observations=_without(data.observations, users), days=span))
        ids = _ids(data, users)
        for day in days:
            findings[day] = _finding(_described(data, ids, users, day), calls[day], rest[day])
    for day in data.days:
        yield findings.get(day, Finding("pass", "No user outweighs the others."))


def _suspects(data: ExperimentData) -> Iterator[tuple[Ints, Floats]]:
    """Places among the computed days, and what each event adds to a total that is in doubt there.

    Once a total dwarfs all that any user ever adds, nobody need be sought.
    """
    for metric, totals in watched_totals(data.metrics):
        sample = metric.narrowed(data.sample)
        counts = sample.count(totals)
        for kind in KINDS:
            share = largest_share(counts, kind, data.timeline.computed, _MOST_USERS)
            if len(places := np.flatnonzero(share >= _LEAST_SHARE)):
                yield places, totals.added(sample)[kind]


def _totals(data: ExperimentData, amounts: Floats, days: Ints) -> Iterator[Floats]:
    """The size of each user's total on each of these days, kept as a running sum."""
    cells = data.sample.cells
    counted = (cells.known_on <= days[-1]) & (cells.known_on < cells.left_on)
    leaves = counted & (cells.left_on <= days[-1])
    changed_on = np.append(cells.known_on[counted], cells.left_on[leaves])
    users = np.append(data.sample.events.user[counted], data.sample.events.user[leaves])
    changes = np.append(amounts[counted], -amounts[leaves])
    order = np.argsort(changed_on, kind="stable")
    totals = np.zeros(users.max(initial=0) + 1)
    for new in np.split(order, np.searchsorted(changed_on[order], days[:-1], side="right")):
        np.add.at(totals, users[new], changes[new])
        # What is added and taken away again must come to nothing.
        yield np.abs(totals).round(6)


def _outliers(totals: Floats) -> list[int]:
    sizes = np.sort(totals[totals > 0])[::-1]
    if len(sizes) < _FEWEST_CONVERTERS:
        return []
    above_a_gap = np.flatnonzero(sizes[:_MOST_USERS] >= _GAP * sizes[1 : _MOST_USERS + 1])
    top = sizes[: above_a_gap.max(initial=-1) + 1]
    if top.sum() < _LEAST_SHARE * sizes.sum():
        return []
    return [int(user) for user in np.flatnonzero(totals >= top[-1])]


def _without(observations: Observations, users: Users) -> Observations:
    """They stay enrolled, as users who did not convert: a few more of those change nothing."""
    events = observations.events
    return observations.instead(events[~events["user"].isin(users)])


def _calls(data: ExperimentData) -> dict[date, Explanation]:
    """What each day's evidence says by itself, with no call held from an earlier day."""
    calls = daily_calls(data, Held(), dict.fromkeys(data.days))
    return {call.day: call.explanation for call in calls}


def _events_of(data: ExperimentData, users: Users) -> pd.DataFrame:
    events = data.observations.events
    return events[events["user"].isin(users)]


def _ids(data: ExperimentData, users: Users) -> list[str]:
    return [f"'{user_id}'" for user_id in sorted(set(_events_of(data, users)["user_id"]))]


def _described(data: ExperimentData, ids: list[str], users: Users, day: date) -> str:
    events = _events_of(data, users)
    number = data.experiment.day_number(day)
    events = events[(events["elapsed_days"] >= 0) & (events["day"] + events["lag"] <= number)]
    who = (
        f"The user {ids[0]} has" if len(ids) == 1 else f"The users {listed(ids, _MOST_USERS)} have"
    )
    worth = f" worth {amount(total, data.currency)}" if (total := events["revenue"].sum()) else ""
    return f"{who} {plural(len(events), 'conversion')}{worth}, far beyond anyone else."


def _finding(described: str, everyone: Explanation, rest: Explanation) -> Finding:
    call, other = _call(everyone), _call(rest)
    money = rest.money.get("gain_per_30_days")
    currency = rest.data.currency
    worth = "" if money is None else f", with the leader worth {gain(money, currency)} over 30 days"
    detail = f"{described} Without them the call is to {other}{worth}."
    if call == other and (everyone.call.decision == "continue" or not _moves_money(everyone, rest)):
        return Finding("warn", detail)
    way_on = "Leave them out with `where` in the source, or give the metric a `cap`."
    return Finding("fail", f"{detail} {way_on}")


def _call(explanation: Explanation) -> str:
    call, variants = explanation.call, explanation.primary.group.variants
    if call.decision == "continue":
        return "keep running"
    return f"{'ship' if call.arm else 'keep'} {variants[call.arm or 0]}"


def _moves_money(everyone: Explanation, rest: Explanation) -> bool:
    """Whether the gain that everyone shows is one that the others rule out."""
    if "gain_low" not in everyone.money or "gain_low" not in rest.money:
        return False
    middle = (everyone.money["gain_low"] + everyone.money["gain_high"]) / 2
    return not rest.money["gain_low"] <= middle <= rest.money["gain_high"]


OUTLIERS = HealthCheck("outliers", "No call rests on a handful of users.", _check, can_fail=True)
