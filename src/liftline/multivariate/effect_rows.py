"""Main effects and interactions as rows, with a reason wherever there is no figure."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from liftline.multivariate.daily_rows import Columns
from liftline.multivariate.patterns import Patterns
from liftline.multivariate.stats.basis import Term
from liftline.multivariate.stats.effects import Effects, Estimates
from liftline.multivariate.stats.sample import PatternSample
from liftline.multivariate.wording import creative
from liftline.stats.arrays import Ints
from liftline.stats.intervals import critical_value, holm

_MOST_NAMED = 4
_NOT_MATURED = "has no matured users yet, and a slow creative would look like a bad one."


@dataclass(frozen=True)
class EffectRows:
    patterns: Patterns
    sample: PatternSample
    effects: Effects

    def main_effects(self) -> Iterator[Columns]:
        method = "cell_means" if self.effects.from_cell_means else "regression"
        for number, (factor, levels) in enumerate(self.patterns.factors.items()):
            found = self.effects.terms.get((number,))
            effect, vs_mean = self._estimates((number,))
            margin = self._z * vs_mean.error
            yield {
                "factor": factor,
                "factor_number": number + 1,
                "level": list(levels),
                "users": self.sample.users_by_level[number],
                **self._effect((number,), effect, vs_mean),
                "vs_mean_low": vs_mean.value - margin,
                "vs_mean_high": vs_mean.value + margin,
                "p_value": 2 * ndtr(-np.abs(effect.value) / effect.error),
                "factor_p_value": found.p_value if found else np.nan,
                "method": method,
                "aliased_with": self._named(found.aliased_with) if found else None,
            }

    def interactions(self) -> Iterator[Columns]:
        factors = list(self.patterns.factors.items())
        pairs = list(combinations(range(len(factors)), 2))
        terms = self.effects.terms
        p_values = np.array([terms[pair].p_value if pair in terms else np.nan for pair in pairs])
        for pair, p_value, adjusted in zip(pairs, p_values, holm(p_values), strict=True):
            (factor, levels), (other, other_levels) = (factors[number] for number in pair)
            yield {
                "factor": factor,
                "level": [level for level in levels for _ in other_levels],
                "other_factor": other,
                "other_level": list(other_levels) * len(levels),
                **self._effect(pair, *self._estimates(pair)),
                "p_value": p_value,
                "p_adjusted": adjusted,
            }

    @cached_property
    def _z(self) -> float:
        return float(critical_value(self.patterns.experiment.decision.alpha))

    def _shape(self, term: Term) -> list[int]:
        return [self.sample.levels[factor] for factor in term]

    def _estimates(self, term: Term) -> tuple[Estimates, Estimates]:
        """Against control and against the mean, for every declared combination of levels."""
        values = np.full((4, *self._shape(term)), np.nan)
        if found := self.effects.terms.get(term):
            control, mean = found.vs_control, found.vs_mean
            shown = np.array([control.value, control.error, mean.value, mean.error])
            values[np.ix_(np.arange(4), *found.levels)] = shown.reshape(4, *map(len, found.levels))
        flat = values.reshape(4, -1)
        return Estimates(flat[0], flat[1]), Estimates(flat[2], flat[3])

    def _effect(self, term: Term, effect: Estimates, vs_mean: Estimates) -> Columns:
        levels = np.indices(self._shape(term)).reshape(len(term), -1).T
        is_control = (levels == 0).any(axis=1)
        # A control's zero is a figure only beside some other level's.
        value = np.where(np.isnan(effect.value[~is_control]).all(), np.nan, effect.value)
        margin = np.where(is_control, 0, self._z * effect.error)
        reasons = np.full(len(levels), None)
        for row in np.flatnonzero(np.isnan(value + margin + vs_mean.value)):
            has_figures = not np.isnan(value[row] + vs_mean.value[row])
            reasons[row] = self._reason(term, levels[row], has_figures)
        return {
            "effect": value,
            "ci_low": value - margin,
            "ci_high": value + margin,
            "vs_mean": vs_mean.value,
            "provisional": self.sample.horizon < self.sample.window,
            "reason": reasons,
        }

    def _reason(self, term: Term, levels: Ints, has_figures: bool) -> str:
        if has_figures:
            return "Outcomes do not vary enough yet to give an interval."
        for factor, level in zip(term, levels, strict=True):
            name, names = list(self.patterns.factors.items())[factor]
            for place, role in ((level, ""), (0, ", its control,")):
                subject = f"The {creative(name, names[place])}{role}"
                if not self.sample.users_by_level[factor][place]:
                    return f"{subject} has not been shown."
                if not self.sample.oldest_by_level[factor][place]:
                    return f"{subject} {_NOT_MATURED}"
            if np.count_nonzero(self.sample.oldest_by_level[factor]) == 1:
                return f"No other creative of '{name}' can be compared with it yet."
        return self._why_unknown(term)

    def _why_unknown(self, term: Term) -> str:
        others = self.effects.terms[term].confounded_with
        own = self._named((term,))
        partners = self._named(tuple(other for other in others if not set(other) < set(term)))
        if self.effects.terms[term].awaits_maturity:
            return f"Too few users have matured to separate {own} from the other effects."
        if partners:
            return (
                f"{own} is confounded with {partners}: the patterns served cannot separate them. "
                "Serve patterns in which they vary independently."
            )
        if len(term) == 2:
            return f"Some combinations of {own} have not been served beside the others."
        return f"Some levels of {own} were never served at the same time as the others."

    def _named(self, terms: tuple[Term, ...]) -> str | None:
        factors = list(self.patterns.factors)
        names = [" × ".join(factors[factor] for factor in term) for term in terms[:_MOST_NAMED]]
        more = f" and {len(terms) - _MOST_NAMED} more" if len(terms) > _MOST_NAMED else ""
        return ", ".join(names) + more or None
