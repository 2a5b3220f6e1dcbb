"""Enrolment and attribution for one day, written as plainly as possible and from scratch."""

from collections import Counter, defaultdict
from datetime import timedelta
from typing import NamedTuple


class Event(NamedTuple):
    time: object
    anonymous_id: str
    user_id: str
    variant: str = ""
    revenue: float = 0

    @property
    def id(self):
        return self.user_id or self.anonymous_id


def as_of(day, clicks, conversions, *, first_day, last_day, window_days, even):
    """Gives (users, converters, revenue) by variant, and the count of ids in the log."""
    clicks = sorted((c for c in clicks if c.time.date() <= day), key=lambda c: c.time)
    conversions = [c for c in conversions if c.time.date() <= day]
    owner = {}
    for event in sorted(clicks + conversions, key=lambda e: (e.time, e.user_id)):
        if event.anonymous_id and event.user_id:
            owner.setdefault(event.anonymous_id, event.user_id)

    def person_of(id_):
        """The end of its chain of logins, or the least id of the cycle that it ends in."""
        path = [id_]
        while path[-1] in owner:
            if (following := owner[path[-1]]) in path:
                return min(path[path.index(following) :])
            path.append(following)
        return path[-1]

    seen = defaultdict(list)
    for click in clicks:
        if click.variant in ("A", "B") and first_day <= click.time.date() <= last_day:
            seen[person_of(click.id)].append(click)

    users, converters, revenue = Counter(), Counter(), Counter()
    for person, (first, *later) in seen.items():
        if even and any(click.variant != first.variant for click in later):
            continue
        bought = [
            c.revenue
            for c in conversions
            if person_of(c.id) == person
            and timedelta(0) <= c.time - first.time <= timedelta(days=window_days)
        ]
        users[first.variant] += 1
        converters[first.variant] += any(amount >= 0 for amount in bought)  # Not a refund.
        revenue[first.variant] += sum(bought)
    figures = {v: (users[v], converters[v], revenue[v]) for v in users}
    return figures, len({click.id for click in clicks})
