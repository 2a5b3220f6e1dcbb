"""How much of a channel's apparent response may be demand that drew out the spend."""

from liftline.budgets.stats.habit import Habit

LEAST_VARIATION = 0.03
_UNSEEN_DEMAND_SD = 0.1
_CREDIBLE_ELASTICITY = 0.7
HIGHEST_ELASTICITY = 0.9


def bias_sd(habit: Habit) -> float:
    """Of an elasticity that rests on past spend alone."""
    return min(_possible_bias(habit), 0.5) / 2


def discount_for(apparent: float, habit: Habit) -> float:
    """Revenue that rises nearly in step with spend is the mark of spend that follows demand.

    Taken at its word, such a curve is almost straight, and sends every day to one of its bounds.
    """
    if habit.variation < LEAST_VARIATION:
        return 0.0
    explainable = min(apparent - _CREDIBLE_ELASTICITY, _possible_bias(habit))
    return max(0.0, explainable, apparent - HIGHEST_ELASTICITY)


def _possible_bias(habit: Habit) -> float:
    """The elasticity that unseen demand would add, if spend followed it one for one."""
    return _UNSEEN_DEMAND_SD**2 / max(habit.variation, _UNSEEN_DEMAND_SD) ** 2
