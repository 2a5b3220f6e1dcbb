"""Each channel's revenue from the team's own conversions, by last paid click."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from liftline.budgets.broken_days import BrokenDays
from liftline.budgets.cautions import Caution
from liftline.budgets.grouping import groups_of
from liftline.budgets.settings import Budget
from liftline.budgets.spend_log import ATTRIBUTED_DAYS, ChannelLog, days_of, merged
from liftline.budgets.stats.arrival import completed
from liftline.common.errors import InputError
from liftline.common.settings import nearest
from liftline.common.wording import listed, plural
from liftline.engine.analysis import Inputs
from liftline.engine.sales import Sales
from liftline.engine.screened_clicks import kept_clicks
from liftline.sources.reading.rows import key
from liftline.sources.schema import SourceKind
from liftline.stats.arrays import Bools, Floats, Ints, divide
from liftline.stats.calendar import day_number, day_numbers

_CLICKS_NEVER_NONE = 10
"""Spend that should have brought this many clicks, and brought none, had lost its tags."""


def attribute(paid: "PaidClicks", logs: Mapping[str, ChannelLog]) -> dict[str, ChannelLog]:
    """The logs with attributed revenue. A group that the clicks name becomes one channel."""
    budget = paid.budget
    labels = paid.by_label["label"].dropna().unique().tolist()
    logs = _with_named_groups_merged(logs, groups_of(budget, logs), labels)
    channel_of = _channels_named(labels, logs)
    if not channel_of:
        seen = paid.by_label.groupby("label")["clicks"].sum().nlargest(5).index.tolist()
        raise paid.error(
            f"no click's {budget.attribute_by} names a channel of the spend log. The clicks have "
            f"{listed(seen, 5) if seen else 'no values'}; the log has {listed(list(logs), 5)}"
        )
    named = sorted(set(channel_of.values()))
    revenue = dict.fromkeys(logs, np.full(len(paid.days), np.nan))
    for name, clicks, earned in zip(named, *paid.by_day(named, channel_of), strict=True):
        revenue[name] = np.where(_is_tagged(logs[name], paid.days, clicks), earned, np.nan)
    return {name: log.with_revenue(paid.days, revenue[name]) for name, log in logs.items()}


def _channels_named(labels: Collection[str], names: Collection[str]) -> dict[str, str]:
    """A label need not have its channel's case and spacing, unless only those tell two apart."""
    by_key = {key(name): name for name in names}
    named = {label: label if label in names else by_key.get(key(label)) for label in labels}
    return {label: name for label, name in named.items() if name is not None}


def _with_named_groups_merged(
    logs: Mapping[str, ChannelLog], groups: Mapping[str, str], labels: Collection[str]
) -> dict[str, ChannelLog]:
    """Those that the clicks name as a whole, and not campaign by campaign."""
    named = set(_channels_named(labels, set(groups.values())).values())
    named -= {groups.get(name) for name in set(_channels_named(labels, logs).values()) - named}
    parts: dict[str, list[ChannelLog]] = {}
    for name, log in logs.items():
        parts.setdefault(groups[name] if groups.get(name) in named else name, []).append(log)
    return {name: merged(parts[name]) for name in sorted(parts)}


def _is_tagged(log: ChannelLog, days: Ints, clicks: Floats) -> Bools:
    """The days on which the channel's clicks named it. On the others its revenue is not known."""
    cost = log.by_day("cost", days)
    expected = cost * divide(clicks.sum(), cost[clicks > 0].sum(), 0)
    has_begun = np.cumsum(clicks) > 0
    tagged: Bools = (clicks > 0) | (has_begun & (expected < _CLICKS_NEVER_NONE))
    return tagged


@dataclass(frozen=True)
class PaidClicks:
    """The logs' sums by the label that a click has under `attribute_by`."""

    budget: Budget
    inputs: Inputs

    @cached_property
    def days(self) -> Ints:
        return np.arange(day_number(self._first_day), day_number(self.inputs.days[-1]) + 1)

    @cached_property
    def by_label(self) -> pd.DataFrame:
        return self.inputs.query(
            "paid_clicks", clicks=self._clicks, named_by=self._attribute, first_day=self._first_day
        )

    def by_day(
        self, channels: Sequence[str], channel_of: Mapping[str, str]
    ) -> tuple[Floats, Floats]:
        """Channels × days: clicks, and revenue once it has all come in."""
        sums = self.inputs.query(
            "paid_revenue",
            clicks=self._clicks,
            named_by=self._attribute,
            labels=list(channel_of),
            sales=self._sales().sql(less_refunds=True),
            first_day=self._first_day,
            window_days=self.budget.window_days,
        )
        row_of = {label: channels.index(name) for label, name in channel_of.items()}
        clicks = np.zeros((len(channels), len(self.days)))
        revenue, orders = np.zeros((2, *clicks.shape, self.budget.window_days + 1))
        paid = self.by_label[self.by_label["label"].isin(channel_of)]
        np.add.at(clicks, self._cells(paid, row_of), paid["clicks"].to_numpy())
        cells = (*self._cells(sums, row_of), sums["lag"].to_numpy(np.int64))
        for name, amounts in (("revenue", revenue), ("orders", orders)):
            np.add.at(amounts, cells, sums[name].to_numpy(np.float64))
        return clicks, completed(clicks, revenue, orders, self._seen)

    def cautions(self) -> list[Caution]:
        """Nothing can stand in for lags that no click has lived through."""
        longest = int(np.flatnonzero(self._seen.any(axis=0)).max(initial=0))
        if longest == self.budget.window_days:
            return []
        detail = (
            f"No click has had more than {plural(longest, 'day')} of its {self.budget.window_days} "
            "to convert, so later orders are unknown. Revenue and returns are too low by that "
            "much: do not cut spend on them. Older logs of clicks and conversions would mend this."
        )
        return [Caution("short_logs", detail)]

    def error(self, cause: str) -> InputError:
        return InputError(f"budgets/{self.budget.name}.yaml: attribute_by: {cause}")

    @property
    def _first_day(self) -> date:
        earliest = self.inputs.days[-1] - timedelta(ATTRIBUTED_DAYS)
        return max(earliest, self.inputs.project.settings.start)

    @cached_property
    def _clicks(self) -> str:
        return kept_clicks(self.inputs)

    @cached_property
    def _attribute(self) -> str:
        for source in ("clicks", "conversions"):
            if not self.inputs.project.settings.sources.blocks(source):
                raise self.error(f"liftline.yaml declares no `{source}` source")
        name = self.budget.attribute_by or ""
        clicks = self.inputs.db.sql("from clicks")
        kinds = zip(clicks.columns, clicks.types, strict=True)
        known = [column for column, kind in kinds if kind == "VARCHAR" and column[0] != "_"]
        if key(name) not in known:
            raise self.error(
                f"the clicks have no column '{name}'; the nearest is '{nearest(name, known)}'"
            )
        return key(name)

    @cached_property
    def _conversions(self) -> Sales:
        last_day = self.inputs.days[-1]
        return Sales(self.inputs, self.budget.event, self._first_day, last_day, adds_money=True)

    @property
    def _events(self) -> pd.DataFrame:
        return self._conversions.events

    def _sales(self) -> Sales:
        """Refused unless their revenue can be held against the spend."""
        chosen, events = self.budget.sales(self.inputs.project.settings.metrics), self._events
        counted = events[events["event"].isin(chosen)] if chosen else events
        if currencies := counted["unconverted"].dropna().tolist():
            raise self.error(
                f"some conversions are in {currencies[0]}, which has no exchange rate; set "
                "`currency` and `sources.exchange_rates` in liftline.yaml"
            )
        spent_in, earned_in = self.inputs.currency("spend"), self.inputs.currency("conversions")
        if spent_in and earned_in and spent_in != earned_in:
            raise self.error(
                f"the spend is in {spent_in} and the conversions are in {earned_in}; set "
                "`currency` and `sources.exchange_rates` in liftline.yaml"
            )
        earning = events.loc[events["earns"], "event"].dropna().tolist()
        if not counted["earns"].any():
            which = f" of the event {listed(chosen)}" if chosen else ""
            others = f"; those of {listed(earning)} do" if earning else ""
            raise self.error(f"no conversion{which} has revenue{others}")
        if not self._conversions.selection.is_chosen and len(earning) > 1:
            raise self.error(
                f"the events {listed(earning, 5)} each have revenue; name those that are sales "
                "under `event`"
            )
        if fault := self._conversions.fault:
            raise self.error(fault)
        return self._conversions

    def _cells(self, rows: pd.DataFrame, row_of: Mapping[str, int]) -> tuple[Ints, Ints]:
        days = days_of(rows["day"])
        return rows["label"].map(row_of).to_numpy(np.int64), days - self.days[0]

    @cached_property
    def _seen(self) -> Bools:
        """Days × lags."""
        lags = np.arange(self.budget.window_days + 1)
        return self._has_clicks[:, None] & self._has_conversions(self.days[:, None] + lags)

    @property
    def _has_clicks(self) -> Bools:
        logged = days_of(self.by_label["day"])
        return np.isin(self.days, logged) & ~np.isin(self.days, self._broken("clicks"))

    def _has_conversions(self, days: Ints) -> Bools:
        first, last = self._events["first_day"].min().date(), self._events["last_day"].max().date()
        logged = (day_number(first) <= days) & (days <= day_number(last))
        return logged & ~np.isin(days, self._broken("conversions"))

    def _broken(self, source: SourceKind) -> Ints:
        return day_numbers(BrokenDays(self.budget, self.inputs).of(source))
