"""The few figures under an experiment's call: the money, the lift, and the wait."""

from functools import partial
from typing import NamedTuple

from liftline.common import wording as say
from liftline.report.content import Figure, Quote, quotes
from liftline.report.rows import Row


class _Gain(NamedTuple):
    label: str
    value: float
    low: float | None
    high: float | None


def figures(call: Row) -> list[Figure]:
    if call.decision == "invalid":
        return []
    found = [*_money(call), *_lift(call)]
    if call.decision == "continue" and not call.outcome_day:
        found = [*_wait(call), *found]
    if call.users_analysed is not None:
        units = f"Randomised in {say.plural(call.units, 'group')}" if call.units else ""
        found.append(Figure("Users analysed", say.count(call.users_analysed), units))
    return found


def quoted(call: Row) -> list[Quote]:
    if call.provisional:
        return []
    found = quotes(say.lift, f"The lift in {call.metric}", call.lift, call.low, call.high)
    if gain := _gain(call):
        found += quotes(say.gain_scale(call.currency).text, *gain)
    return found


def _gain(call: Row) -> _Gain | None:
    if call.provisional or not call.gain_per_user:
        return None
    users = (call.gain_per_30_days or call.gain_per_user) / call.gain_per_user
    label = "Profit" if call.has_profit else "Revenue"
    label += " per 30 days" if call.gain_per_30_days else " per user"
    low, high = (end and end * users for end in (call.gain_low, call.gain_high))
    return _Gain(label, call.gain_per_user * users, low, high)


def _money(call: Row) -> list[Figure]:
    """A large number draws the eye, so a gain that may be a loss is given only as a range."""
    if not (gain := _gain(call)):
        return []
    form, is_shipped = say.gain_scale(call.currency).text, call.decision == "ship"
    if gain.low is None or gain.high is None:
        return [Figure(gain.label, form(gain.value), "Allowing for luck")] * is_shipped
    label = gain.label + ", if shipped" * (not is_shipped)
    value = say.UNCLEAR if gain.low < 0 < gain.high else form(gain.value)
    return [Figure(label, value, say.plausibly(gain.low, gain.high, form))]


def _lift(call: Row) -> list[Figure]:
    if call.lift is None:
        return []
    ends = say.plausibly(call.low, call.high, say.lift)
    if call.decision == "ship" and call.expected_lift not in (None, call.lift):
        detail = f"Allowing for luck. The test measured {say.lift(call.lift)}"
        detail += f", {ends.lower()}" * bool(ends)
        return [Figure(f"Lift to expect in {call.metric}", say.lift(call.expected_lift), detail)]
    label = f"Lift in {call.metric}" + " so far" * bool(call.provisional)
    if call.is_unbounded:
        return [Figure(label, say.UNCLEAR, "The control has too few conversions to compare with")]
    value, detail = say.lift(call.lift), f"{call.leader} against the control"
    if call.decision == "continue" and ends and call.low < 0 < call.high:
        value, detail = say.UNCLEAR, f"{detail} measured {value}"
    return [Figure(label, value, detail + f". {ends}" * bool(ends))]


def _wait(call: Row) -> list[Figure]:
    until_firm = (call.firm_on - call.as_of).days if call.provisional and call.firm_on else 0
    firm = Figure("Firm on", say.day(call.firm_on), "Only a large lead is called sooner")
    return [_still_needed(call, until_firm), *[firm] * (until_firm > 0)]


def _still_needed(call: Row, until_firm: int) -> Figure:
    needed = partial(Figure, "Still needed")
    lift = f"a lift of {(call.target_lift or 0) * 100:g}%"
    if (call.days_left or 0) > max(until_firm, 0):
        return needed(say.plural(call.days_left, "day"), f"To show {lift}, if there is one")
    if call.days_left is None and call.closes_on and call.closes_on > call.as_of:
        detail = f"Until the last conversions are in, on {say.day(call.closes_on)}"
        return Figure("Still to run", say.plural((call.closes_on - call.as_of).days, "day"), detail)
    if until_firm > 0:
        least = "At least " * (call.days_left is None)
        detail = "Until the first users have had their whole window"
        return needed(least + say.plural(until_firm, "day"), detail)
    if call.ends_too_soon:
        return needed("Years", f"To show {lift} at this traffic")
    if call.days_left == 0:
        return needed("Not known", f"There are users enough for {lift}; a smaller one takes longer")
    return needed("Not known", (call.no_forecast or "").rstrip("."))
