"""A budget's tables by channel: what each gets, and what is known of it."""

from collections.abc import Mapping

from liftline.budgets.page.schedule import Schedule
from liftline.common import wording as say
from liftline.report.content import Grid, shown_of
from liftline.report.rows import Row, Rows

MOST_CHANNELS = 50

_EVIDENCE = {
    "randomised": "Randomised",
    "observed": "Past spend",
    "pooled": "Its group's past",
    "never_varied": "Never varied",
    "too_short": "Too little history",
    "no_revenue": "No revenue",
    "unmeasured": "Revenue unknown",
}
_ATTRIBUTED = (
    " Revenue is from your own conversions, each credited to its last paid click. Recent days "
    "include what they have still to earn."
)


def by_group(channels: Rows, left: Schedule, spent: Schedule) -> Grid:
    groups = {name or "In no group": own for name, own in channels.by("channel_group").items()}
    return _totals("Group", groups if channels.having("channel_group") else {}, left, spent)


def by_channel(channels: Rows, left: Schedule, spent: Schedule) -> Grid:
    return _totals("Channel", channels.by("channel"), left, spent)


def _totals(noun: str, groups: Mapping[str, Rows], left: Schedule, spent: Schedule) -> Grid:
    everything = Rows(row for own in groups.values() for row in own)
    total = _cells(everything, left, spent)
    shown = list(groups)[:MOST_CHANNELS]
    rows = [(name, *_cells(groups[name], left, spent).values()) for name in shown]
    note = "Revenue is for the whole period." if spent.units and left.units else ""
    note += _ATTRIBUTED * any(everything.column("attributed_by"))
    note += shown_of(len(rows), len(groups), f"{noun.lower()}s")
    return Grid(f"By {noun.lower()}", note, (noun, *total), rows, totals=("Total", *total.values()))


def _cells(channels: Rows, left: Schedule, spent: Schedule) -> dict[str, str]:
    """By column. Days that are over would dilute the change, so it is of the days left alone."""
    names, cells = channels.column("channel"), {}
    if spent.units:
        cells["Spent"] = spent.total(names)
    if left.units:
        amount, usual = (sum(channels.having(c).column(c)) for c in ("amount", "usual_spend"))
        cells["To spend"] = left.total(names)
        cells["Against usual"] = say.lift(amount / usual - 1 if usual else None)
    revenue = channels.having("revenue").column("revenue")
    return cells | {"Revenue": say.amount(sum(revenue) if revenue else None, left.currency)}


def knowledge(channels: Rows) -> Grid:
    rows = [
        (
            row.channel,
            say.amount(row.marginal_return),
            _lingers(row),
            _runs_on(row),
            _EVIDENCE.get(row.evidence, say.MISSING),
        )
        for row in channels[:MOST_CHANNELS]
    ]
    note = (
        "Money moves to where, at usual spend, one more unit earns the most. Where an ad's effect "
        "lingers, the wait is for half of what it earns."
    )
    columns = ("Channel", "One more unit earns", "Half comes in", "Runs on", "Evidence")
    note += shown_of(len(rows), len(channels), "channels")
    return Grid("What the past shows", note, columns, rows)


def _lingers(channel: Row) -> str:
    if channel.half_life_days is None:
        return say.MISSING
    if not channel.half_life_days:
        return "Same day"
    ends = channel.half_life_low, channel.half_life_high
    doubt = f" ({say.span(*ends, '{:,.1f}'.format)})" if ends[0] != ends[1] else ""
    return f"{channel.half_life_days:,.1f} days{doubt}"


def _runs_on(channel: Row) -> str:
    if channel.running_share is None:
        return say.MISSING
    return "Every day" if channel.running_share == 1 else f"{channel.running_share:.0%} of days"
