"""Each plan in plain words."""

from collections.abc import Sequence

import numpy as np

from liftline.budgets.outlook import Outlook
from liftline.budgets.stats.gain import NEGLIGIBLE
from liftline.budgets.stats.portfolio import CEILING
from liftline.budgets.strategies import StrategyPlan
from liftline.common.wording import gain_scale, span

NO_DATA = "The spend log shows no spend for this budget yet, so there is nothing to plan from."

_FREE = {
    "fixed_total": "This is the split of the total that earns most.",
    "max_profit": "This is the most profitable plan.",
    "break_even": "This is the largest plan that makes no loss.",
    "target_revenue": "This is the cheapest plan that reaches the target.",
    "target_roas": "This is the largest plan that reaches the target.",
}
_BOUNDED = {
    "fixed_total": "This is the best split allowed.",
    "max_profit": "This is the most profitable plan within its bounds.",
    "break_even": "This is the largest plan within its bounds that makes no loss.",
    "target_revenue": "This is the cheapest plan within its bounds that reaches the target.",
    "target_roas": "This is the largest plan within its bounds that reaches the target.",
}
_PINNED = _BOUNDED | {
    "break_even": "Even the largest plan allowed makes no loss.",
    "target_revenue": "Even the smallest plan allowed reaches the target.",
    "target_roas": "Even the largest plan allowed reaches the target.",
}


def explain(outlook: Outlook, plan: StrategyPlan, plans: Sequence[StrategyPlan]) -> str:
    """`plans` are all of the budget's."""
    portfolio, money = outlook.portfolio, outlook.money
    spend, revenue = float(plan.spend.sum()), portfolio.curves.total(plan.spend)
    if plan.status == "ended":
        return f"The period is over. It cost {money(spend)} and earned about {money(revenue)}."
    spent = portfolio.spent.sum()
    rest = f", of which {money(spent)} is already spent," if spent else ""
    reached = plan.status in ("ok", "held_back")
    sentences = [
        f"Spend {money(spend)}{rest} for an expected revenue of {money(revenue)}.",
        _aim(outlook, plan) if reached else _miss(outlook, plan, spend, revenue),
        _gain(outlook, plan, revenue),
        _restraint(outlook, plan),
        *(_outdone(outlook, plan, other) for other in plans if other.strategy == "fixed_total"),
        _change(plan),
    ]
    return " ".join(filter(None, sentences))


def _aim(outlook: Outlook, plan: StrategyPlan) -> str:
    if not outlook.portfolio.movable.any() or (
        plan.keeps_usual_split and plan.strategy == "fixed_total"
    ):
        return ""
    bound = plan.bounds[outlook.portfolio.usual > 0] != ""
    return (_PINNED if bound.all() else _BOUNDED if bound.any() else _FREE)[plan.strategy]


def _miss(outlook: Outlook, plan: StrategyPlan, spend: float, revenue: float) -> str:
    target, money = plan.target or 0, outlook.money
    match plan.strategy:
        case "fixed_total" if plan.status == "overspent":
            return f"The total of {money(target)} is used up, and exceeded."
        case "fixed_total":
            return f"The days that are left cannot be brought to the total of {money(target)}."
        case "target_revenue":
            return f"The target of {money(target)} is out of reach; this is the nearest."
        case "target_roas" if spend > 0:
            return f"A ROAS of {target:.3g} is out of reach; the best is {revenue / spend:.3g}."
        case "target_roas":
            first = outlook.portfolio.curves.marginal(plan.spend).max()
            return f"A ROAS of {target:.3g} is out of reach; the first unit returns {first:.3g}."
        case _ if spend > 0:
            loss = spend - outlook.budget.margin * revenue
            return f"No plan breaks even; this one loses least, {money(loss)}."
        case _:
            return "No spend pays for itself."


def _gain(outlook: Outlook, plan: StrategyPlan, revenue: float) -> str:
    if plan.keeps_usual_split:
        return "No other split can be expected to earn more, so keep the usual split."
    if plan.gain.estimate <= NEGLIGIBLE * abs(revenue):
        return ""
    ends = span(*plan.gain.interval(outlook.budget.confidence), gain_scale(outlook.currency).text)
    return (
        f"It should earn {outlook.money(plan.gain.estimate)} more than the same total in the usual "
        f"pattern (plausibly {ends})."
    )


def _restraint(outlook: Outlook, plan: StrategyPlan) -> str:
    budget, cells = outlook.budget, np.count_nonzero(outlook.portfolio.usual)
    bounded = np.isin(plan.bounds, ("lower", "upper")).sum()
    held = np.count_nonzero(plan.bounds == "held")
    rules = [f"the ceiling of {CEILING} times the channel's highest day"]
    if budget.max_change is not None:
        bound = f"the limit on change ({budget.max_change:.0%} of usual spend)"
        rules = [bound] if budget.max_change <= CEILING - 1 else [bound, *rules]
    rule = " or ".join([*rules, *(["your daily limits"] if budget.daily_limits else [])])
    sentences = [
        bounded and f"{bounded} of its {cells} daily amounts are held back by {rule}.",
        held
        and f"{held} of its {cells} daily amounts keep the usual pattern, for want of a curve.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _outdone(outlook: Outlook, plan: StrategyPlan, fixed: StrategyPlan) -> str:
    """A stated total takes its bounds with it, and so may go where no other plan can."""
    spend = np.array([plan.spend.sum(), fixed.spend.sum()])
    revenue = np.array([outlook.portfolio.curves.total(each.spend) for each in (plan, fixed)])
    own, theirs = outlook.budget.margin * revenue - spend
    target, missed = plan.target or 0, plan.status == "unreachable"
    match plan.strategy:
        case "max_profit" if theirs - own > NEGLIGIBLE * abs(revenue[0]):
            feat = f"should make {outlook.money(theirs - own)} more profit"
        case "break_even" if missed and theirs > 0:
            feat = "should make a profit"
        case "target_revenue" if missed and revenue[1] >= target:
            feat = "should reach the target"
        case "target_roas" if missed and revenue[1] > target * spend[1]:
            feat = "should reach the target"
        case _:
            return ""
    return f"The plan for your stated total {feat}, because its bounds move with that total."


def _change(plan: StrategyPlan) -> str:
    if not plan.step_to_test:
        return ""
    return (
        f"It is {abs(plan.change):.0%} {'above' if plan.change > 0 else 'below'} usual spend. "
        "Treat that as a step to test, not as a gain: until spend is varied at random, what it "
        "causes cannot be told from the demand that draws it out."
    )
