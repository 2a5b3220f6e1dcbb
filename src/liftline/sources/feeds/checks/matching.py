"""Conversions that no longer match the users who clicked."""

from collections.abc import Iterator

from liftline.sources.feeds.findings import Fault
from liftline.sources.feeds.like_days import (
    Day,
    LikeDays,
    clicks,
    clicks_on,
    deviance,
    falls_short,
    users,
)

MATCHES = Fault("matches")
_COLLAPSED, _MOSTLY_GONE, _FALLEN = 0.1, 0.25, 0.75
_CORROBORATES = 9
"""A deviance. The fall in matches must be beyond chance too, so this can be lower."""
_FEWEST_IDS = 20
_CAUSE = "have the ids changed their form, or one log's clock its time zone?"


def unmatched(day: Day) -> float:
    return day.conversions.users - day.conversions.matched


def _newly_unmatched(today: Day, like: LikeDays) -> float:
    """How many more users than usual converted with no click; zero if that may be noise."""
    last = like.sound[-1]
    # Slow buyers pass out of the week that is searched, in numbers after a busy day.
    usual = max(like.high(unmatched), unmatched(last) + last.conversions.ageing) + 0.25
    # One busy or broken day must not blind the check for a week.
    second_most = sorted(map(unmatched, like.recent))[-2:][0]
    noise = (1.2 + 0.6 / len(like.recent)) * max(second_most, like.high(unmatched))
    found = unmatched(today)
    has_risen = found > max(usual, noise) and deviance(found, usual) > _CORROBORATES
    return found - usual if has_risen else 0


def _fresh_lost(today: Day, like: LikeDays) -> dict[str, float]:
    """By experiment, the share of a usual day's fresh buyers that its fall in clicks takes away."""
    names = sorted({name for day in like.recent for name in day.conversions.fresh_by_experiment})
    buyers = {
        name: sum(day.conversions.fresh_by_experiment.get(name, 0) for day in like.recent)
        for name in names
    }
    total = sum(buyers.values())
    return {n: buyers[n] / total * (1 - like.scale(clicks_on(n), today)) for n in names}


def fresh_matches(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    """Those who convert on the day of their click show a change in either log at once."""
    expected, fresh = _expected_fresh(today, like), today.own.fresh
    has_moved = _has_moved(today, like, expected - fresh)
    if falls_short(fresh, expected, _FALLEN if has_moved else _COLLAPSED):
        yield MATCHES, _detail(today, fresh, expected, "that day")


def matches(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    """Once the clicks stop, matches fade by themselves, so yesterday's count bounds today's."""
    last = like.recent[-1]
    expected = fresh = _expected_fresh(today, like)
    clicked = like.scale(clicks, today) if today.clicks.rows else 0
    in_reach = min(today.recent_clicks / last.recent_clicks, 1) if last.recent_clicks else 0
    if clicked > 0.5 or (last.own.matched > last.own.users / 2 and last.clicks.rows):
        earlier = min(like.ripe.low(_earlier), _earlier(last))
        expected += earlier * in_reach * min(like.scale(users, today), users(today) / users(last))
    # Only while the clicks are as usual can a smaller fall be put down to the ids.
    is_steady = clicked > 0.6 and in_reach > 0.9 and today.own.fresh <= _FALLEN * fresh
    has_moved = is_steady and _has_moved(today, like, expected - today.own.matched)
    if falls_short(today.own.matched, expected, _FALLEN if has_moved else _COLLAPSED):
        yield MATCHES, _detail(today, today.own.matched, expected, "that week")


def earlier_matches(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    """Ids that change in both logs at once still match within the day."""
    last = like.sound[-1]
    is_busy = last.own.fresh and min(like.scale(clicks, day) for day in (today, last)) > 0.5
    if not (is_busy and like.is_established):
        return
    scale = min(like.scale(users, today), like.scale(lambda day: day.own.fresh, last))
    # After a rush, yesterday's slow buyers were those of a far busier day.
    before = like.sound[-2].own.fresh
    fading = _earlier(last) * min(last.own.fresh / before, 1) if before else _earlier(last)
    expected = min(like.ripe.least(_earlier) * scale, _earlier(last) * scale, fading)
    has_moved = _has_moved(today, like, expected - _earlier(today))
    if falls_short(_earlier(today), expected, _MOSTLY_GONE if has_moved else _COLLAPSED):
        yield MATCHES, _detail(today, _earlier(today), expected, "on an earlier day")


def id_lengths(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    """Ids that are cut short in both logs still match, but stand for several people."""
    usual, longest = like.recent[-1].own.id_lengths[1], today.own.id_lengths[1]
    is_fixed = like.is_established and all(
        day.own.id_lengths == (usual, usual) for day in like.recent
    )
    if is_fixed and longest < usual and min(today.own.rows, like.usual(users)) >= _FEWEST_IDS:
        yield (
            Fault("id lengths"),
            f"no id has more than {longest} characters, and on like days all have {usual}: "
            "were they cut short?",
        )


def distinct_users(today: Day, like: LikeDays) -> Iterator[tuple[Fault, str]]:
    rows_kept = like.scale(lambda day: day.own.rows, today)
    if falls_short(users(today), like.least(users) * rows_kept, 0.25):
        yield (
            Fault("users"),
            f"{today.own.rows:,} rows have only {today.own.users:,} ids, against "
            f"{like.usual(users):,.0f} on like days: does a placeholder stand for the id?",
        )


def _has_moved(today: Day, like: LikeDays, missing: float) -> bool:
    return len(like.recent) > 1 and _newly_unmatched(today, like) > missing / 2


def _earlier(day: Day) -> float:
    return day.own.matched - day.own.fresh


def _expected_fresh(today: Day, like: LikeDays) -> float:
    clicked = 1 - sum(_fresh_lost(today, like).values())
    return like.low(lambda day: day.own.fresh) * clicked * like.scale(users, today)


def _detail(today: Day, found: float, expected: float, when: str) -> str:
    return (
        f"{found:,.0f} of {today.own.users:,} users had clicked {when}, "
        f"where like days suggest {expected:,.0f}: {_CAUSE}"
    )
