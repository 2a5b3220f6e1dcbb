"""One user, or a handful, who outweigh all the rest: a bot, a test account or a mistyped order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

import numpy as np
from pandas.api.extensions import ExtensionArray

from liftline.common.wording import amount, gain, listed, plural
from liftline.engine.analysis import Inputs
from liftline.experiments.decision.analysis import daily_calls
from liftline.experiments.decision.held import Held
from liftline.experiments.decision.reasons import Explanation
from liftline.experiments.experiment_data import ExperimentData
from liftline.experiments.health.check import Finding, HealthCheck
from liftline.experiments.heavy_users import KINDS, Totals, largest_share, watched_totals
from liftline.experiments.roles import ReportedMetric
from liftline.experiments.sums import requests_of
from liftline.metrics.requests import sample_of_events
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


class _Largest:
    """Of the sizes of users' totals on one day: how many there are, their sum, and the top few."""

    def __init__(self) -> None:
        self._users, self._sum = 0, 0.0
        self._top: list[tuple[float, str]] = []

    def add(self, sizes: Floats, user: Ints, ids: ExtensionArray) -> None:
        """`sizes` is by user; the others are by event."""
        users, most = np.flatnonzero(sizes), _MOST_USERS + 1
        self._users, self._sum = self._users + len(users), self._sum + float(sizes.sum())
        if len(users) > most:
            users = users[np.argpartition(-sizes[users], most)[:most]]
        named = zip(sizes[users].tolist(), ids.take(np.searchsorted(user, users)), strict=True)
        self._top = sorted([*self._top, *named], reverse=True)[:most]

    def outliers(self) -> list[str]:
        if self._users < _FEWEST_CONVERTERS:
            return []
        sizes = np.array([size for size, _ in self._top])
        count = np.flatnonzero(sizes[:-1] >= _GAP * sizes[1:]).max(initial=-1) + 1
        if sizes[:count].sum() < _LEAST_SHARE * self._sum:
            return []
        return [user_id for _, user_id in self._top[:count]]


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
        rest = _calls(_without(data, users, span))
        for day, described in zip(days, _described(data, users, days), strict=True):
            findings[day] = _finding(described, calls[day], rest[day])
    for day in data.days:
        yield findings.get(day, Finding("pass", "No user outweighs the others."))


def _search(data: ExperimentData) -> Iterator[tuple[int, Iterable[str]]]:
    """Places among the computed days, each with the ids that outweigh the rest in some total."""
    if not (doubts := list(_doubts(data))):
        return
    days, experiment = data.timeline.computed, data.experiment
    largest: dict[tuple[int, int], _Largest] = defaultdict(_Largest)
    # A large test is in doubt only on its first days, whose rows are few.
    for events in data.observations.chunks(max(int(days[places[-1]]) for *_, places in doubts)):
        sample = sample_of_events(
            events, experiment.longest_window, experiment.value_per_conversion
        )
        for doubt, (metric, totals, kind, places) in enumerate(doubts):
            amounts = totals.added(metric.narrowed(sample))[kind]
            by_day = _sizes(sample, amounts, days[places])
            for place, sizes in zip(places.tolist(), by_day, strict=True):
                largest[doubt, place].add(sizes, sample.events.user, events["user_id"].array)
    for (_, place), found in largest.items():
        yield place, found.outliers()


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


def _without(data: ExperimentData, users: Users, days: list[date]) -> ExperimentData:
    """They stay enrolled, as users who did not convert: a few more of those change nothing."""
    observations = data.observations.without(users, data.experiment.day_number(days[-1]))
    rest, window = replace(data, observations=observations, days=days), data.sample.window
    wanted = requests_of(data.experiment, data.metrics)
    rest.sample.prepare(r for r in wanted if r.view.window <= window and not r.view.segment)
    return rest


def _calls(data: ExperimentData) -> dict[date, Explanation]:
    """What each day's evidence says by itself, with no call held from an earlier day."""
    calls = daily_calls(data, Held(), dict.fromkeys(data.days))
    return {call.day: call.explanation for call in calls}


def _described(data: ExperimentData, users: Users, days: list[date]) -> Iterator[str]:
    numbers = data.experiment.day_numbers(days)
    counts, totals = np.zeros(len(days), np.int64), np.zeros(len(days))
    for events in data.observations.chunks(numbers[-1]):
        own = events[events["user_id"].isin(users) & (events["elapsed_days"] >= 0)]
        known_on = np.maximum(own["day"] + own["lag"], own["valid_from"])
        for place, day in enumerate(numbers if len(own) else ()):
            revenue = own["revenue"][(known_on <= day) & (day < own["left_on"])]
            counts[place] += len(revenue)
            totals[place] += revenue.sum()
    ids = [f"'{user_id}'" for user_id in users]
    who = (
        f"The user {ids[0]} has" if len(ids) == 1 else f"The users {listed(ids, _MOST_USERS)} have"
    )
    for count, total in zip(counts.tolist(), totals.tolist(), strict=True):
        worth = f" worth {amount(total, data.currency)}" if total else ""
        yield f"{who} {plural(count, 'conversion')}{worth}, far beyond anyone else."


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
