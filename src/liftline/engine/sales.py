"""The conversions that count for analyses that read the log, and have no metrics of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pandas as pd

from liftline.common.settings import nearest
from liftline.common.sql_templates import analysis_sql
from liftline.common.wording import listed
from liftline.engine.analysis import Inputs
from liftline.metrics.catalogue import Catalogue
from liftline.metrics.names import NAMES_A_CART, kinds_of_event, names_a_sale
from liftline.metrics.readings import Reading
from liftline.metrics.scope import Selection
from liftline.metrics.unmeasured import described


@dataclass(frozen=True)
class Sales:
    """The events that a subject names or, without any, those of the project's `conversion`."""

    inputs: Inputs
    named: Sequence[str]
    first_day: date
    last_day: date
    adds_money: bool = False

    @cached_property
    def selection(self) -> Selection:
        if self.named:
            return Selection(event=tuple(self.named))
        chosen = Catalogue(self.inputs.project.settings.metrics).sales(self.adds_money)
        # Sign-ups may be the conversions of a project whose money is in another event.
        earns = self.events.loc[self.events["event"].isin(chosen.event), "earns"]
        return Selection() if self.adds_money and len(earns) and not earns.any() else chosen

    def sql(self, less_refunds: bool = False) -> str:
        """`conversions`, with `_is_sale`. A refund is a conversion only under a name of its own."""
        event, where = self.selection.event, self.selection.where
        return analysis_sql(
            "sales",
            event=event,
            own_refunds=[name for name in event if self.adds_money or not names_a_sale(name)],
            reading=where and Reading(where, None).key,
            less_refunds=less_refunds,
            names_a_cart=NAMES_A_CART,
        )

    @cached_property
    def fault(self) -> str | None:
        """Why they cannot be taken for the sales, if they cannot."""
        chosen, events = self.selection, self.events
        if not chosen.is_chosen:
            counted = events[events["earns" if self.adds_money else "converts"]]
            if len(kinds := kinds_of_event(counted["event"].dropna())) < 2:
                return None
            return (
                f"The conversions are of several events: {listed(kinds)}. Choose one with "
                "`event`, or for the whole project with `metrics: {conversion: {event: NAME}}`."
            )
        found = f"select 1 from ({self.sql()}) where _is_sale and day between ? and ? limit 1"
        days = [self.first_day, self.last_day]
        if events.empty or self.inputs.db.execute(found, days).fetchall():
            return None
        fault, logged = f"No user has had {described(chosen)}.", events["event"].dropna().tolist()
        if logged and chosen.event and set(logged).isdisjoint(chosen.event):
            fault += f" The nearest event in the log is '{nearest(chosen.event[0], logged)}'."
        return fault

    @cached_property
    def events(self) -> pd.DataFrame:
        """One row for each in the log."""
        return self.inputs.query("valued_events", first_day=self.first_day, last_day=self.last_day)
