"""One user, or a handful, who outweigh all the rest: a bot, a test account or a mistyped order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from liftline.common.wording import amount, gain, listed, plural
from liftline.engine.analysis import Inputs
from liftline.experiments.decision.analysis import daily_calls
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.reasons import Explanation
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.heavy_users import KINDS, Totals, largest_share, watched_totals
from liftline.experiments.roles import ReportedMetric
from liftline.metrics.observations import Observations
from liftline.metrics.sample import Sample
from liftline.stats.arrays import Floats, Ints

_MOST_USERS = 10
_GAP = 10
"""An outlier's total is this many times that of any ordinary user…"""
_LEAST_SHARE = 0.05
"""…and the outliers together have this share of everyone's."""
_FEWEST_CONVERTERS = 20

Users = tuple[str, ...]
"""Their ids."""


def _check(data: ExperimentData, inputs: Inputs) -> Iterator[Finding]:
    found: dict[int, set[str]] = defaultdict(set)
    for place, ids in _search(data):
        found[place].update(ids)
    days_of: dict[Users, list[date]] = defaultdict(list)
    for day, source in zip(data.days, data.timeline.sources, strict=True):
        if found[source]:
            days_of[tuple(sorted(found[source]))].append(day)
    findings = {}
    calls = _calls(data) if days_of else {}
    for users, days in days_of.items():
        span = [day for day in data.days if days[0] <= day <= days[-1]]
        rest = _calls(replace(data, observations=_without(data.observations, users), days=span))
        for day in days:
            findings[day] = _finding(_described(data, users, day), calls[day], rest[day])
    for day in data.days:
        yield findings.get(day, Finding("pass", "No user outweighs the others."))


def _search(data: ExperimentData) -> Iterator[tuple[int, Iterable[str]]]:
    """Places among the computed days, each with the ids that outweigh the rest in some total."""
    if not (doubts := list(_doubts(data))):
        return
    days = data.timeline.computed
    # A large test is in doubt only on its first days, whose rows are few.
    rows = data.observations.enough_for(max(int(days[places[-1]]) for *_, places in doubts))
    sample = (data if rows is data.observations else replace(data, observations=rows)).sample
    for metric, totals, kind, places in doubts:
        amounts = totals.added(metric.narrowed(sample))[kind]
        for place, sizes in zip(
            places.tolist(), _sizes(sample, amounts, days[places]), strict=True
        ):
            if users := _outliers(sizes):
                yield place, rows.events["user_id"][rows.events["user"].isin(users)]


def _doubts(data: ExperimentData) -> Iterator[tuple[ReportedMetric, Totals, str, Ints]]:
    """Once a total dwarfs all that any user ever adds, nobody need be sought."""
    for metric, totals in watched_totals(data.metrics):
        counts = metric.narrowed(data.sample).count(totals)
        for kind in KINDS:
            share = largest_share(counts, kind, data.timeline.computed, _MOST_USERS)
            if len(places := np.flatnonzero(share >= _LEAST_SHARE)):
                yield metric, totals, kind, places


def _sizes(sample: Sample, amounts: Floats, days: Ints) -> Iterator[Floats]:
    """The size of each user's total on each of these days, kept as a running sum."""
    cells = sample.cells
    counted = (cells.known_on <= days[-1]) & (cells.known_on < cells.left_on)
    leaves = counted & (cells.left_on <= days[-1])
    changed_on = np.append(cells.known_on[counted], cells.left_on[leaves])
    users = np.append(sample.events.user[counted], sample.events.user[leaves])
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
    return observations.instead(events[~events["user_id"].isin(users)])


def _calls(data: ExperimentData) -> dict[date, Explanation]:
    """What each day's evidence says by itself, with no call held from an earlier day."""
    calls = daily_calls(data, Held(), dict.fromkeys(data.days))
    return {call.day: call.explanation for call in calls}


def _described(data: ExperimentData, users: Users, day: date) -> str:
    events, number = data.observations.events, data.experiment.day_number(day)
    events = events[events["user_id"].isin(users)].query(
        f"elapsed_days >= 0 and day + lag <= {number} and valid_from <= {number} < left_on"
    )
    ids = [f"'{user_id}'" for user_id in users]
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
