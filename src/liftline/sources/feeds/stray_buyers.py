"""Whether the buyers that a fall in clicks takes from the matches turn up with no click."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from math import sqrt
from statistics import median
from typing import NamedTuple

from liftline.sources.feeds.checks.matching import unmatched
from liftline.sources.feeds.like_days import SATURDAY, Day, Figure

_WEEK, _LATEST = 7, 3
_LEAST_SWING, _MOST_SWING, _UNKNOWN_SWING = 0.07, 0.2, 1.0
"""By what share a healthy day differs from its forecast. The last is for a new kind of day."""
_FEWEST_PAIRS = 4
_SHARED = 0.25
"""The share of a forecast's variance that all days have in common, which pooling leaves."""
_GROWING = 1.2
_CHANCE = 1.5
"""The variance of a count's difference from its forecast, for each user."""
_SURGE = 2


class Strays(NamedTuple):
    """The evidence of all days up to one."""

    day: Day
    a_day: float
    """How many more users than forecast converted with no click."""
    found: float
    """Those as a share of the users that the matches lack."""
    z: float


def strays(before: Sequence[Day], after: Sequence[Day]) -> Iterator[Strays]:
    """`after` begins with the day of the fall."""
    sound = _sound(before)
    if not sound:
        return
    usual_swing = _swing(sound)
    weights = gained = missing = shared = 0.0
    for day in (day for day in after if day.conversions.rows):
        alike = _alike(sound, day.date)
        rest = _forecast(unmatched, sound, day.date)
        rest += _newly_aged([*before, *after], (alike or sound)[-1].date, day.date)
        # A log's first days had no earlier clicks to match.
        traffic = min((alike or sound)[-1].own.rows / max(sound[-1].own.rows, 1), 1)
        matched = max(_forecast(_matched, sound, day.date), traffic * _matched(sound[-1]))
        swing = usual_swing if alike else _UNKNOWN_SWING
        variance = _CHANCE * rest + 1 + (swing * rest) ** 2
        gain, lack = unmatched(day) - rest, matched - _matched(day)
        noise = sqrt(variance + _CHANCE * matched + (usual_swing * matched) ** 2)
        if gain > 2 * sqrt(variance) and gain - lack > _SURGE * noise:
            return  # More buy than the site ever had, so something real has happened.
        weights += 1 / variance
        gained += gain / variance
        missing += lack / variance
        shared += 1 / sqrt(variance)
        if missing > 0:
            error = sqrt((1 - _SHARED) * weights + _SHARED * shared**2)
            yield Strays(day, gained / weights, gained / missing, gained / error)


def _sound(days: Sequence[Day]) -> list[Day]:
    """Less those whose buyers had strayed already, as when ids were broken."""
    days = [day for day in days if day.conversions.rows]
    if not days:
        return []
    rest, matched = (median(map(figure, days)) for figure in (unmatched, _matched))
    return [
        day for day in days if _matched(day) >= matched / 2 or unmatched(day) <= rest + matched / 2
    ]


def _forecast(figure: Figure, sound: Sequence[Day], day: date) -> float:
    """The higher of what the latest days of its kind had, and of its weekday grown as they have."""
    by_date = {each.date.toordinal(): figure(each) + 1 for each in sound}
    latest = (_alike(sound, day) or sound)[-_LATEST:]
    forecasts = [median(map(figure, latest)), (figure(latest[-1]) + figure(latest[-2:][0])) / 2]
    weekly = [
        by_date[n] / by_date[n - _WEEK] for n in [*by_date][-_LATEST:] if n - _WEEK in by_date
    ]
    if weekdays := [each for each in sound if each.date.weekday() == day.weekday()]:
        forecasts.append(median(map(figure, weekdays)))
        if weekly and (growth := median(weekly)) > _GROWING:
            grown = figure(weekdays[-1]) * growth ** ((day - weekdays[-1].date).days / _WEEK)
            # That day may have been broken, or a sale.
            forecasts.append(min(grown, growth * max(map(figure, latest))))
    return max(forecasts)


def _newly_aged(days: Sequence[Day], last: date, day: date) -> float:
    """In a young or growing log, ever more slow buyers pass out of the week that is searched."""
    before = [each.conversions for each in days if each.date <= last]
    usual = median([each.ageing for each in before[:-1][-_WEEK:]] or [0])
    # They thin out at least as quickly as buyers come on the day of their click.
    fading = 1 - before[-1].fresh / max(before[-1].matched, 1)
    return sum(
        max(each.conversions.ageing - usual, 0) * fading ** (day - each.date).days
        for each in days
        if last <= each.date < day
    )


def is_calm(before: Sequence[Day]) -> bool:
    """Whether the users with no click have lately been steady enough for a small rise to tell."""
    return _swing(_sound(before)) < _MOST_SWING


def _swing(sound: Sequence[Day]) -> float:
    """From the steps between days of one kind, beyond what chance gives."""
    steps = [
        ((unmatched(a) - unmatched(b)) ** 2 - total) / (total**2 / 2) if total else 0
        for a, b in pairwise(sound[-2 * _WEEK :])
        for total in [unmatched(a) + unmatched(b)]
        if _alike([a], b.date)
    ]
    if len(steps) < _FEWEST_PAIRS:
        return _MOST_SWING
    return min(sqrt(max(sum(steps) / len(steps), _LEAST_SWING**2)), _MOST_SWING)


def _alike(days: Sequence[Day], day: date) -> list[Day]:
    return [each for each in days if (each.date.weekday() < SATURDAY) == (day.weekday() < SATURDAY)]


def _matched(day: Day) -> float:
    return day.conversions.matched
