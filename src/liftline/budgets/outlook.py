"""A budget's channels, fitted and laid out over its period."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from liftline.budgets.grouping import groups_of
from liftline.budgets.settings import Budget, DailyLimits
from liftline.budgets.spend_log import ChannelLog
from liftline.budgets.stats.backtest import Backtest, backtest, refit_alone
from liftline.budgets.stats.channel import Channel
from liftline.budgets.stats.fitting import Options, fit_channel
from liftline.budgets.stats.groups import can_pool, fit_group, is_small
from liftline.budgets.stats.history import ChannelHistory
from liftline.budgets.stats.portfolio import Portfolio
from liftline.common.errors import InputError
from liftline.common.settings import nearest
from liftline.common.wording import amount, listed
from liftline.sources.settings import MARKET_PREFIX
from liftline.stats.arrays import Ints, stack
from liftline.stats.calendar import day_number, days_off

MOST_CHANNELS = 500
UNGROUPED = "(small campaigns)"
_FEWEST_UNGROUPED = 10


@dataclass(frozen=True)
class Outlook:
    budget: Budget
    logs: Mapping[str, ChannelLog]
    """In the order of the portfolio's rows."""
    days: Ints
    logged_to: int
    channels: Mapping[str, Channel]
    """Those that are planned."""
    backtests: Mapping[str, Backtest]
    portfolio: Portfolio
    groups: Mapping[str, str]
    """By channel, for those that the budget puts in one."""
    currency: str | None = None

    def money(self, value: float) -> str:
        return amount(value, self.currency)


def build_outlook(budget: Budget, logs: Mapping[str, ChannelLog], as_of: date) -> Outlook | None:
    """None if none of the budget's channels has spent anything."""
    if not any(log.history for log in logs.values()):
        return None
    _check_names(budget, logs)
    groups = groups_of(budget, logs)
    chosen = set(budget.channels or logs)
    logs = {name: log for name, log in logs.items() if {name, groups.get(name)} & chosen}
    if not logs:
        raise InputError(
            f"budgets/{budget.name}.yaml: channels: every campaign of {listed(budget.channels)} is "
            "in an earlier group; a campaign belongs to the first group that matches it"
        )
    logged_to = min(day_number(as_of), max(log.last_day for log in logs.values()))
    days = np.arange(day_number(budget.start), day_number(budget.end) + 1)
    planned = _planned(budget, logs, logged_to)
    histories = {name: history for name in planned if (history := logs[name].history)}
    if not histories:
        return None

    first = min(int(log.days[0]) for log in logs.values())
    options = _options(budget, min(first, int(days[0])), max(logged_to, int(days[-1])))
    channels: dict[str, Channel] = {}
    windows: dict[str, list[Backtest]] = {}
    for group, members in _pools(histories, groups).items():
        pooled, tests = fit_group(group, members, days, logged_to, options, budget.backtests)
        channels |= pooled
        windows |= tests
    for name in histories.keys() - channels.keys():
        channels[name] = fit_channel(histories[name], days, logged_to, options)
        windows[name] = backtest(channels[name].settled, refit_alone(options), budget.backtests)
    channels = {name: channels[name] for name in histories}
    if budget.total and not any(c.habit.usual[days > logged_to].any() for c in channels.values()):
        # A total for days on which nothing would run is a new flight.
        channels = {name: channel.running_every_day() for name, channel in channels.items()}
    backtests = {name: stack(windows[name]) for name in histories if windows[name]}
    portfolio = _portfolio(budget, logs, channels, days, logged_to)
    return Outlook(budget, logs, days, logged_to, channels, backtests, portfolio, groups)


def _pools(
    histories: Mapping[str, ChannelHistory], groups: Mapping[str, str]
) -> dict[str, dict[str, ChannelHistory]]:
    """The budget's groups, and one of the small campaigns outside them if those are many."""
    pools: dict[str, dict[str, ChannelHistory]] = defaultdict(dict)
    for name, history in histories.items():
        if can_pool(history) and (name in groups or is_small(history)):
            pools[groups.get(name, UNGROUPED)][name] = history
    if len(pools[UNGROUPED]) < _FEWEST_UNGROUPED:
        del pools[UNGROUPED]
    return pools


def _check_names(budget: Budget, logs: Mapping[str, ChannelLog]) -> None:
    columns = next(iter(logs.values())).rows.columns
    checks: list[tuple[str, str, Iterable[str], Collection[str]]] = [
        ("channels", "channel", budget.channels, [*logs, *budget.groups]),
        ("daily_limits", "channel", budget.daily_limits, logs),
        ("markets", "column", (MARKET_PREFIX + name.lower() for name in budget.markets), columns),
    ]
    for key, kind, names, known in checks:
        for name in names:
            if name not in known:
                raise InputError(
                    f"budgets/{budget.name}.yaml: {key}: the spend log has no {kind} '{name}'; "
                    f"the nearest is '{nearest(name, known)}'"
                )


def _planned(budget: Budget, logs: Mapping[str, ChannelLog], logged_to: int) -> list[str]:
    known = [name for name, log in logs.items() if log.history]
    running = [name for name in known if not logs[name].stopped(logged_to)]
    planned = known if budget.channels or not running else running
    if len(planned) > MOST_CHANNELS:
        raise InputError(
            f"budgets/{budget.name}.yaml: {len(planned):,} channels are running, and the limit is "
            f"{MOST_CHANNELS}; name some under `channels`, or merge them with `computed`"
        )
    return planned


def _options(budget: Budget, first: int, last: int) -> Options:
    def holidays(place: str | None) -> Ints:
        return days_off(place, first, last, budget.special_days)

    by_market = {market.lower(): holidays(place) for market, place in budget.markets.items()}
    # Attributed revenue is already corrected for what has still to come.
    settle_days = budget.settle_days or 0 if budget.attribute_by else budget.settle_days
    return Options(settle_days, budget.carry_over_days, holidays(budget.country), by_market)


def _portfolio(
    budget: Budget,
    logs: Mapping[str, ChannelLog],
    channels: Mapping[str, Channel],
    days: Ints,
    logged_to: int,
) -> Portfolio:
    gone = days <= logged_to
    spent, earned = (
        np.where(gone, [log.by_day(column, days) for log in logs.values()], 0)
        for column in ("cost", "revenue")
    )
    settled_to = [channels[name].settled.last_day if name in channels else np.inf for name in logs]
    limits = [budget.daily_limits.get(name, DailyLimits()) for name in logs]
    return Portfolio(
        channels=[channels.get(name) for name in logs],
        open_days=~gone,
        spent=spent,
        earned=earned,
        settled=gone & ~np.isnan(earned) & ((days <= np.array(settled_to)[:, None]) | (spent <= 0)),
        max_change=budget.max_change,
        limits=np.array([(own.min, np.inf if own.max is None else own.max) for own in limits]),
    )
