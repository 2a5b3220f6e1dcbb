"""How many users and days a test needs, and what it can detect."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from liftline.api import arguments
from liftline.api.designs import Design, Factors, named_design
from liftline.api.sizing import Contrast, Need, Traffic, lag_shares, need_for, need_with_end
from liftline.common.errors import UsageError
from liftline.common.wording import plural
from liftline.stats.power import threshold


@dataclass(frozen=True)
class Plan:
    """Printing it gives the plan in plain words."""

    rate: float | None
    lift: float
    alpha: float
    power: float
    comparisons: int
    """How many differences from a control share `alpha`."""
    users_per_day: float | None
    window_days: int
    one_look: Need | None
    """For a test that is read once. None without a rate, or if factors are confounded."""
    daily_looks: Need | None
    """For a test that is read every day, as the pipeline reads one that has no `end`."""
    with_end: Need | None
    """The most that the pipeline needs once `end` is set. Its `days` are those of enrolment, and
    `days_matured_only` those until the last look. None for a multivariate design."""
    design: Design | None

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [str(self.design or ""), "\n".join(self._sizes())]))

    def _sizes(self) -> Iterator[str]:
        if self.rate is None:
            yield "Give a rate to learn the traffic that it needs."
            return
        if not (self.one_look and self.daily_looks):
            return
        yield (
            f"To find a lift of {100 * self.lift:+.4g}% {'in any one level ' * bool(self.design)}"
            f"({100 * self.rate:.4g}% to {100 * self.rate * (1 + self.lift):.4g}%) "
            f"with {100 * self.power:.4g}% power at alpha {self.alpha:g}"
            + (f", shared by {self.comparisons} comparisons:" if self.comparisons > 1 else ":")
        )
        for name, need in ("Read once", self.one_look), ("Read every day", self.daily_looks):
            yield f"{name}: {need.users:,} users in all"
            waited = f"if you waited out each {self.window_days}-day window"
            yield from self._details(need, f", allowing for delay; {{:,}} {waited}")
        if self.with_end:
            yield f"Read every day, with an end set: at most {self.with_end.users:,} users in all"
            yield from self._details(self.with_end, "; the call comes by day {:,}")

    def _details(self, need: Need, on_delay: str) -> Iterator[str]:
        if self.users_per_day:
            days = plural(need.days, "day") if need.days else "over ten years"
            line = f"  {days} at {self.users_per_day:,.10g} users a day"
            if self.window_days and need.days_matured_only:
                line += on_delay.format(need.days_matured_only)
            yield line
        if need.power is not None:
            lift = need.detectable_lift
            smallest = "none" if lift is None else f"{100 * lift:+.3g}%"
            power = f"power {need.power:.0%}"
            yield f"  with what you have: {power}; smallest detectable lift {smallest}"


def plan(
    rate: float | None = None,
    lift: float = 0.1,
    *,
    users_per_day: float | None = None,
    days: int | None = None,
    users: int | None = None,
    variants: int | Sequence[float] | None = None,
    factors: Factors | None = None,
    max_patterns: int | None = None,
    forbidden: Sequence[Mapping[str, str]] = (),
    window_days: int = 30,
    same_day: float = 0.45,
    alpha: float = 0.05,
    power: float = 0.8,
) -> Plan:
    """Sizes a test of conversion rates and, given factors, designs it.

    Args:
        rate: The control's conversion rate. Only a design can do without it.
        lift: The relative change to find: 0.1 takes 5% to 5.5%.
        users_per_day: New users a day in all variants together; adds the days needed.
        days: The days of traffic available; adds their power and smallest detectable lift. If
            they are fewer than the window, that is for the day after it closes.
        users: In place of `days`: the matured users available, in all variants together.
        variants: How many share the traffic evenly (default 2), or their weights, control first.
        factors: In place of `variants`: each factor's levels, control first, or their number.
        max_patterns: The most patterns that the site can serve.
        forbidden: Pairs of levels never to show together, such as {"text": "t2", "image": "i3"}.
        window_days: How long after the first click a conversion counts.
        same_day: The share of conversions that come on the day of the click.
        alpha: The two-sided chance of a false finding, over all comparisons.
        power: The chance of finding a real lift.
    """
    alpha, power = arguments.level(alpha), arguments.within("power", power, 0.5, 0.9999)
    window = arguments.whole("the window in days", window_days, 0, 365)
    traffic = Traffic(users_per_day, days, users, lag_shares(window, same_day))
    if factors and variants is not None:
        raise UsageError("give variants or factors, not both")
    if not factors and (max_patterns is not None or forbidden):
        raise UsageError("a limit on patterns and forbidden pairs need factors")
    if not factors and rate is None:
        raise UsageError("give the control's conversion rate, such as 5%, or factors to design")
    design = named_design(factors, max_patterns, forbidden) if factors else None
    comparisons, shares = _design_shares(design) if design else _variant_shares(variants)
    once = daily = with_end = None
    if rate is not None and shares:
        contrast = Contrast(arguments.fraction("the rate", rate), shares)
        arguments.within("the size of the lift", abs(lift), 0.00001, 1e6)
        arguments.fraction("the rate after the lift", rate * (1 + lift))
        criticals = (threshold(alpha, comparisons, sequential=s) for s in (False, True))
        once, daily = (need_for(contrast, lift, traffic, critical, power) for critical in criticals)
        if not design:
            with_end = need_with_end(contrast, lift, traffic, alpha / comparisons, power)
    return Plan(
        rate, lift, alpha, power, comparisons, users_per_day, window, once, daily, with_end, design
    )


def _variant_shares(variants: int | Sequence[float] | None) -> tuple[int, tuple[float, float]]:
    """The comparisons, and the traffic of the control and of the smallest variant."""
    if variants is None or isinstance(variants, int):
        count = 2 if variants is None else variants
        variants = [1] * arguments.whole("variants", count, 2, arguments.MOST_VARIANTS)
    arguments.within("the number of variants", len(variants), 2, arguments.MOST_VARIANTS)
    control, *others = (arguments.within("a weight", w, 0.000001, 1e9) for w in variants)
    total = control + sum(others)
    return len(others), (control / total, min(others) / total)


def _design_shares(design: Design) -> tuple[int, tuple[float, float] | None]:
    """The least precise level is as well measured as two equal arms with these shares."""
    comparisons = sum(len(levels) - 1 for levels in design.factors.values())
    return comparisons, (2 / design.variance, 2 / design.variance) if design.variance else None
