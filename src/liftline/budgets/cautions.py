"""What a reader must know before acting on a plan."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from liftline.budgets.outlook import Outlook
from liftline.budgets.stats.backtest import Backtest, relative_error, summed
from liftline.budgets.stats.channel import Channel
from liftline.budgets.stats.fitting import FEWEST_ROWS
from liftline.budgets.stats.settling import USUAL_WAIT
from liftline.budgets.strategies import StrategyPlan
from liftline.stats.calendar import day_number, to_date

_FAR_AHEAD_DAYS = 120
_MOSTLY = 0.9
_VAGUE_ELASTICITY_SD = 0.15

_HOW_TO_VARY = "Set `jitter` to get such amounts."
_NO_CURVE = {
    "never_varied": "Spend has hardly varied from its pattern, so nothing shows what more or less "
    "would earn. It keeps that pattern. Moving it up and down at random would show that. "
    + _HOW_TO_VARY,
    "too_short": f"Fewer than {FEWEST_ROWS} rows have spend and settled revenue, which is too few "
    "for a curve. It keeps its usual pattern.",
    "no_revenue": "No revenue is logged for it, so it gets the least allowed. If it earns in ways "
    "that the log misses, set a `min` under `daily_limits`.",
    "unmeasured": "Its revenue is not known: the log gives none, or no click names it. It keeps "
    "its usual pattern, and the plan's revenue leaves it out.",
}


class Caution(NamedTuple):
    warning: str
    detail: str
    channel: str | None = None
    strategy: str | None = None


def cautions(outlook: Outlook, plans: Sequence[StrategyPlan], as_of: date) -> Iterator[Caution]:
    yield from _about_dates(outlook, as_of)
    for name, log in outlook.logs.items():
        if channel := outlook.channels.get(name):
            found = [*_about_curve(channel), *_about_data(outlook, channel)]
            if not channel.group and channel.evidence != "unmeasured":
                found += _about_backtest(outlook.backtests.get(name))
            yield from (caution._replace(channel=name) for caution in found)
        if log.history and log.stopped(outlook.logged_to):
            fate = "its plan rests on older days" if channel else "it is not planned"
            detail = f"It has spent nothing since {to_date(log.last_spend)}, so {fate}."
            yield Caution("stopped", detail, name)
    yield from _about_groups(outlook)
    for plan in plans:
        yield from _about_plan(outlook, plan)


def _about_dates(outlook: Outlook, as_of: date) -> Iterator[Caution]:
    last = to_date(outlook.logged_to)
    if day_number(as_of) - outlook.logged_to > USUAL_WAIT:
        yield Caution("stale_log", f"The spend log ends on {last}; later days count as unspent.")
    if (ahead := outlook.days[-1] - outlook.logged_to) > _FAR_AHEAD_DAYS:
        yield Caution(
            "far_ahead", f"The period ends {ahead} days after the log. Plan again nearer the time."
        )


def _about_groups(outlook: Outlook) -> Iterator[Caution]:
    """A small campaign's own backtest is mostly luck, so those of a group are judged together."""
    tests: dict[str, list[Backtest]] = {}
    for name, test in outlook.backtests.items():
        if group := outlook.channels[name].group:
            tests.setdefault(group, []).append(test)
    for group, own in tests.items():
        yield from (found._replace(channel=group) for found in _about_backtest(summed(own)))


def _about_curve(channel: Channel) -> Iterator[Caution]:
    if channel.evidence in _NO_CURVE:
        yield Caution(channel.evidence, _NO_CURVE[channel.evidence])
    elif channel.jitter_disagrees:
        yield Caution(
            "jitter_disagrees",
            "Its random moves in spend shift revenue on later days in a way that its curve does "
            "not explain, so the curve does not count as randomised. If `carry_over_days` is set, "
            "remove it.",
        )
    elif channel.discount > 0.02:
        yield Caution(
            "follows_demand",
            "Revenue rises almost in step with spend, as it does when spend follows demand. The "
            "return on extra spend has been marked down. Moving spend up and down at random "
            f"would measure it. {_HOW_TO_VARY}",
        )
    elif not channel.group and channel.elasticity[1] > _VAGUE_ELASTICITY_SD:
        yield Caution(
            "uncertain_curve",
            "The history says little about what extra spend earns. Keep the bounds on, and move "
            f"spend up and down at random to learn more. {_HOW_TO_VARY}",
        )


def _about_data(outlook: Outlook, channel: Channel) -> Iterator[Caution]:
    history = channel.settled
    if outlook.budget.settle_days is None and channel.days_left_out > USUAL_WAIT:
        yield Caution(
            "incomplete_revenue",
            f"The latest revenue looks incomplete, so {channel.days_left_out} days were left out. "
            "If it has really fallen, set `settle_days` to the days that it takes to arrive.",
        )
    recent = np.arange(max(history.days[0], history.last_day - 55), history.last_day + 1)
    expected = recent[np.isin(recent % 7, history.days % 7)]
    if history.period == 1 and (missing := len(np.setdiff1d(expected, history.days))):
        yield Caution(
            "missing_days",
            f"{missing} of the last {len(expected)} settled days have no usable row. They are "
            "treated as unknown; log a cost of 0 for a day without spend.",
        )
    if 0 < (chance := channel.habit.chance.max()) < _MOSTLY:
        yield Caution(
            "pauses",
            f"It runs on about {chance:.0%} of days, with no fixed rhythm, so its usual spend is "
            "spread over all of them.",
        )


def _about_backtest(test: Backtest | None) -> Iterator[Caution]:
    if test is None:
        yield Caution("no_backtest", "A backtest needs eight weeks of settled history.")
        return
    model, ratio = (relative_error(forecast, test.actual) for forecast in (test.model, test.ratio))
    if model > ratio + 0.005:
        yield Caution(
            "backtest_lost",
            f"The last 28 days' ratio forecast revenue better than the model did: its errors were "
            f"{ratio:.0%} of revenue, against {model:.0%}.",
        )


def _about_plan(outlook: Outlook, plan: StrategyPlan) -> Iterator[Caution]:
    for name, spend, usual in zip(outlook.logs, plan.spend, outlook.portfolio.usual, strict=True):
        channel = outlook.channels.get(name)
        if channel and (days := np.count_nonzero(channel.unseen(spend) & (usual > 0))):
            least, most = map(outlook.money, channel.habit.seen)
            detail = (
                f"On {days} of the days, spend is outside the range seen ({least} to "
                f"{most} a day). Revenue there rests on the curve's assumed shape."
            )
            yield Caution("extrapolation", detail, name, plan.strategy)
